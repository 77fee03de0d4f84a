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

/// The context of the innermost [`with_context`] on this thread.
pub fn raw_context() -> LLVMContextRef {
    let context = CURRENT.get();
    assert!(!context.is_null(), "LLVM is used outside `with_context`");
    context
}

/// Runs `work` in a fresh context.
///
/// # Safety
/// - `work` uses no handle once its value has been erased, by hand or by one of LLVM's passes, or its module dropped.
///   It erases no value that is still used, and lets no module or handle outlive the call.
/// - It gives a [`crate::Builder`] operands of the types that the instruction takes, and LLVM's passes valid IR. The
///   verifier between passes tests this.
pub unsafe fn with_context<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(LLVMContextRef);
    impl Drop for Restore {
        fn drop(&mut self) {
            ffi!(LLVMContextDispose(CURRENT.replace(self.0)));
        }
    }
    let context = ffi!(LLVMContextCreate());
    // Without a handler, LLVM exits at the first error.
    ffi!(LLVMContextSetDiagnosticHandler(context, Some(record), null_mut()));
    let _restore = Restore(CURRENT.replace(context));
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
