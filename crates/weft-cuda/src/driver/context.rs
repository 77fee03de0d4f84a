//! A card's primary context, which Weft shares with any other CUDA code in the process.

use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use super::api::{Api, Failure, Handle, Outcome, call};
use super::exit;
use super::nvml::Card;

const CONCURRENT_MANAGED_ACCESS: u32 = 89;

static FORKED: AtomicBool = AtomicBool::new(false);

extern "C" fn note_fork() {
    FORKED.store(true, Ordering::Relaxed);
}

pub(super) fn has_forked() -> bool {
    FORKED.load(Ordering::Relaxed)
}

fn check_not_forked() -> Outcome {
    if has_forked() {
        return Err(Failure::new("CUDA cannot be used in a process that forked after its first GPU context"));
    }
    Ok(())
}

fn start_driver() -> Outcome<&'static Api> {
    static API: OnceLock<Outcome<Api>> = OnceLock::new();
    check_not_forked()?;
    let started = API.get_or_init(|| {
        let api = Api::load().map_err(|error| Failure::new(format!("libcuda.so.1 did not load: {error}")))?;
        // SAFETY: the handler only stores to an atomic, and `cuInit` takes no pointer.
        unsafe {
            libc::pthread_atfork(None, None, Some(note_fork));
            call!(api, cuInit(0))?;
        }
        Ok(api)
    });
    started.as_ref().map_err(Failure::clone)
}

/// Never released: a later OpenCL context would pay for the start again.
#[derive(Clone, Copy)]
pub struct Context {
    pub(super) api: &'static Api,
    pub(super) device: i32,
    handle: Handle,
    compiler_identity: &'static str,
}

impl Context {
    pub fn open(card: &Card) -> Outcome<Self> {
        let api = start_driver()?;
        let (mut count, mut device, mut found, mut handle) = (0, 0, [0; 16], Handle(0));
        // SAFETY: each pointer is to a live local of the type that the function stores.
        unsafe {
            call!(api, cuDeviceGetCount(&mut count))?;
            for ordinal in 0..count {
                call!(api, cuDeviceGet(&mut device, ordinal))?;
                call!(api, cuDeviceGetUuid(&mut found, device))?;
                if found == card.uuid_bytes() {
                    call!(api, cuDevicePrimaryCtxRetain(&mut handle, device))?;
                    exit::prepare();
                    let compiler_identity = format!("CUDA driver {} sm_{}\n", card.driver_version, card.sm).leak();
                    return Ok(Self { api, device, handle, compiler_identity });
                }
            }
        }
        Err(Failure::new("the CUDA driver does not offer this card to the process"))
    }

    /// All that the driver's compiled code depends on, beside the PTX.
    pub fn compiler_identity(&self) -> &str {
        self.compiler_identity
    }

    /// Makes the context the thread's own until the result is dropped. The host's is left as it was.
    pub fn enter(&self) -> Outcome<Current> {
        check_not_forked()?;
        // SAFETY: the context is never released.
        unsafe { call!(self.api, cuCtxPushCurrent_v2(self.handle))? };
        Ok(Current { context: *self, _on_one_thread: PhantomData })
    }

    /// Whether the host may touch managed memory while a kernel runs.
    pub fn has_concurrent_managed_access(&self) -> Outcome<bool> {
        let mut value = 0;
        // SAFETY: `value` is a live integer.
        unsafe { call!(self.api, cuDeviceGetAttribute(&mut value, CONCURRENT_MANAGED_ACCESS, self.device))? };
        Ok(value != 0)
    }

    /// For `Drop`. It fails only where the context is lost, and the handle with it.
    pub(super) fn release(&self, destroy: impl FnOnce(&Api) -> u32) {
        if !has_forked() {
            exit::unless_exiting(|| self.enter().map(|_current| destroy(self.api)));
        }
    }
}

/// Proof that a context is current on this thread.
pub struct Current {
    context: Context,
    _on_one_thread: PhantomData<*const ()>,
}

impl Deref for Current {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.context
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        // SAFETY: this pops what `enter` pushed on the same thread.
        unsafe { (self.api.cuCtxPopCurrent_v2)(&mut Handle(0)) };
    }
}
