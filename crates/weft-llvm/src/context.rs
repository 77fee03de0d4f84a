//! The thread's current context, and what LLVM reports through it.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::ptr::null_mut;

use llvm_sys::LLVMDiagnosticSeverity::LLVMDSError;
use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMContextRef, LLVMDiagnosticInfoRef};

use crate::{shim, text};

thread_local! {
    static CURRENT: Cell<LLVMContextRef> = const { Cell::new(null_mut()) };
    static ERRORS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
    static FRAMES: RefCell<Vec<u64>> = const { RefCell::new(Vec::new()) };
}

/// The current context. Outside [`with_context`] it is one that lasts as long as the process.
pub fn raw_context() -> LLVMContextRef {
    if CURRENT.get().is_null() {
        let context = ffi!(LLVMContextCreate());
        // Without a handler, LLVM exits at the first error.
        ffi!(LLVMContextSetDiagnosticHandler(context, Some(record), null_mut()));
        CURRENT.set(context);
    }
    CURRENT.get()
}

/// Runs `work` in a fresh context. No module or handle may outlive it.
pub fn with_context<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(LLVMContextRef);
    impl Drop for Restore {
        fn drop(&mut self) {
            let used = CURRENT.replace(self.0);
            if !used.is_null() {
                ffi!(LLVMContextDispose(used));
            }
        }
    }
    let _restore = Restore(CURRENT.replace(null_mut()));
    work()
}

/// The errors that LLVM reported since the last call, a line each.
pub fn take_diagnostics() -> String {
    ERRORS.take().join("\n")
}

/// The sizes of the stack frames that LLVM reported since the last call.
pub fn take_frames() -> Vec<u64> {
    FRAMES.take()
}

extern "C" fn record(info: LLVMDiagnosticInfoRef, _: *mut c_void) {
    let frame = ffi!(shim::weft_frame_size(info));
    if frame > 0 {
        FRAMES.with_borrow_mut(|frames| frames.push(frame));
    }
    if ffi!(LLVMGetDiagInfoSeverity(info)) == LLVMDSError {
        ERRORS.with_borrow_mut(|errors| errors.push(text::message(ffi!(LLVMGetDiagInfoDescription(info)))));
    }
}
