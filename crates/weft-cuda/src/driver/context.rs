//! A card's primary context, which Weft shares with any other CUDA code in the process.

use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use super::api::{Api, Failure, Handle, Outcome, call};
use super::exit;
use super::nvml::Card;

const KERNEL_EXEC_TIMEOUT: u32 = 17;
const ASYNC_ENGINE_COUNT: u32 = 40;
const MANAGED_MEMORY: u32 = 83;
const CONCURRENT_MANAGED_ACCESS: u32 = 89;
const CAPTURE_MODE_RELAXED: u32 = 2;

static FORKED: AtomicBool = AtomicBool::new(false);

extern "C" fn note_fork() {
    FORKED.store(true, Ordering::Relaxed);
}

pub(super) fn has_forked() -> bool {
    FORKED.load(Ordering::Relaxed)
}

pub fn check_not_forked() -> Outcome {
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

/// The handle and the UUID of each card that CUDA offers, in its order.
fn devices(api: &Api) -> Outcome<Vec<(i32, [u8; 16])>> {
    let mut count = 0;
    // SAFETY: `count` is a live integer.
    unsafe { call!(api, cuDeviceGetCount(&mut count))? };
    let describe = |ordinal| {
        let (mut device, mut uuid) = (0, [0; 16]);
        // SAFETY: each pointer is to a live local of the type that the function stores.
        unsafe {
            call!(api, cuDeviceGet(&mut device, ordinal))?;
            call!(api, cuDeviceGetUuid(&mut uuid, device))?;
        }
        Ok((device, uuid))
    };
    (0..count).map(describe).collect()
}

/// The UUIDs of the cards that CUDA offers, in its order. This starts CUDA.
pub fn visible_cards() -> Outcome<Vec<[u8; 16]>> {
    Ok(devices(start_driver()?)?.into_iter().map(|(_, uuid)| uuid).collect())
}

/// What only CUDA can tell of a card.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Abilities {
    /// Whether it has managed memory, which the host may touch while a kernel runs.
    pub shares_memory: bool,
    /// Whether the driver stops a kernel that runs for long, as it does on a card with a display.
    pub limits_run_time: bool,
    pub copy_engines: u32,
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
        let found = devices(api)?.into_iter().find(|(_, uuid)| *uuid == card.uuid_bytes());
        let (device, _) =
            found.ok_or_else(|| Failure::new("the CUDA driver does not offer this card to the process"))?;
        let mut handle = Handle(0);
        // SAFETY: `handle` is live.
        unsafe { call!(api, cuDevicePrimaryCtxRetain(&mut handle, device))? };
        exit::prepare();
        let compiler_identity = format!("CUDA driver {} sm_{}\n", card.driver_version, card.sm).leak();
        Ok(Self { api, device, handle, compiler_identity })
    }

    /// All that the driver's compiled code depends on, beside the PTX.
    pub fn compiler_identity(&self) -> &str {
        self.compiler_identity
    }

    /// Makes the context the thread's own until the result is dropped. The host's is left as it was.
    pub fn enter(&self) -> Outcome<Current> {
        check_not_forked()?;
        // While another library captures a stream into a graph, any other mode would forbid this thread to wait or
        // allocate, and spoil that capture too.
        let mut capture_mode = CAPTURE_MODE_RELAXED;
        // SAFETY: the context is never released, and the mode is a valid one.
        unsafe {
            call!(self.api, cuCtxPushCurrent_v2(self.handle))?;
            (self.api.cuThreadExchangeStreamCaptureMode)(&mut capture_mode);
        }
        Ok(Current { context: *self, capture_mode, _on_one_thread: PhantomData })
    }

    pub fn abilities(&self) -> Outcome<Abilities> {
        check_not_forked()?;
        let attribute = |name| {
            let mut value = 0;
            // SAFETY: `value` is a live integer.
            unsafe { call!(self.api, cuDeviceGetAttribute(&mut value, name, self.device)).map(|()| value as u32) }
        };
        Ok(Abilities {
            shares_memory: attribute(MANAGED_MEMORY)? != 0 && attribute(CONCURRENT_MANAGED_ACCESS)? != 0,
            limits_run_time: attribute(KERNEL_EXEC_TIMEOUT)? != 0,
            copy_engines: attribute(ASYNC_ENGINE_COUNT)?,
        })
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
    /// The thread's mode before.
    capture_mode: u32,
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
        let api = self.api;
        // SAFETY: this undoes what `enter` did on the same thread.
        unsafe {
            (api.cuThreadExchangeStreamCaptureMode)(&mut self.capture_mode);
            (api.cuCtxPopCurrent_v2)(&mut Handle(0));
        }
    }
}
