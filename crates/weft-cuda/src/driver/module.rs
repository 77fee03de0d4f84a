//! From PTX to the card's own code.

use std::ffi::{CStr, CString};
use std::ptr;
use std::sync::Once;

use super::api::{Failure, Handle, Outcome, call};
use super::{Context, Current, exit};

const JIT_ERROR_LOG_BUFFER: u32 = 5;
const JIT_ERROR_LOG_BUFFER_SIZE: u32 = 6;
const JIT_INPUT_PTX: u32 = 1;

fn c_string(text: &str) -> Outcome<CString> {
    CString::new(text).map_err(|_| Failure::new("the kernel's code holds a zero byte"))
}

fn before_exit<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    exit::unless_exiting(work).unwrap_or_else(|| Err(Failure::new("the process is exiting")))
}

impl Current {
    /// Compiles PTX for this card. A failure holds the assembler's log.
    pub fn assemble(&self, ptx: &str) -> Outcome<Vec<u8>> {
        static FIRST: Once = Once::new();
        before_exit(|| {
            let image = self.link(ptx);
            // The driver has only now loaded its compiler.
            FIRST.call_once(exit::prepare);
            image
        })
    }

    fn link(&self, ptx: &str) -> Outcome<Vec<u8>> {
        let ptx = c_string(ptx)?;
        let mut log = vec![0_u8; 16 << 10];
        let mut options = [JIT_ERROR_LOG_BUFFER, JIT_ERROR_LOG_BUFFER_SIZE];
        let mut values = [log.as_mut_ptr() as usize, log.len() - 1];
        let (api, mut linker, mut image, mut size) = (self.api, Handle(0), ptr::null(), 0);
        // SAFETY: the options and the log outlive the linker, as they must. The image is the linker's, and is copied
        // before that is destroyed.
        let image = unsafe {
            call!(api, cuLinkCreate_v2(2, options.as_mut_ptr(), values.as_mut_ptr(), &mut linker))?;
            let (text, length, name) = (ptx.as_ptr(), ptx.count_bytes() + 1, c"kernel".as_ptr());
            let image = call!(
                api,
                cuLinkAddData_v2(linker, JIT_INPUT_PTX, text, length, name, 0, ptr::null_mut(), ptr::null_mut())
            )
            .and_then(|()| call!(api, cuLinkComplete(linker, &mut image, &mut size)))
            .map(|()| std::slice::from_raw_parts(image, size).to_vec());
            (api.cuLinkDestroy)(linker);
            image
        };
        let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
        image.map_err(|failure| if log.is_empty() { failure } else { Failure::new(format!("{failure}: {log}")) })
    }
}

pub struct Module {
    context: Context,
    handle: Handle,
}

impl Module {
    /// # Safety
    /// `image` must be a whole result of [`Current::assemble`]: the driver takes no length.
    pub unsafe fn load(current: &Current, image: &[u8]) -> Outcome<Self> {
        let mut handle = Handle(0);
        // SAFETY: the caller's promise.
        before_exit(|| unsafe { call!(current.api, cuModuleLoadData(&mut handle, image.as_ptr())) })?;
        Ok(Self { context: **current, handle })
    }

    pub(super) fn function(&self, current: &Current, name: &str) -> Outcome<Handle> {
        let (name, mut handle) = (c_string(name)?, Handle(0));
        // SAFETY: the module is this value's own, and the name ends in a zero.
        before_exit(|| unsafe { call!(current.api, cuModuleGetFunction(&mut handle, self.handle, name.as_ptr())) })?;
        Ok(handle)
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: the module is this value's own.
        self.context.release(|api| unsafe { (api.cuModuleUnload)(self.handle) });
    }
}
