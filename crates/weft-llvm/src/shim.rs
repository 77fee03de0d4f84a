//! The functions of `shim.cpp`.

use std::ffi::c_char;

use llvm_sys::prelude::{LLVMContextRef, LLVMDiagnosticInfoRef, LLVMModuleRef, LLVMValueRef};

unsafe extern "C" {
    pub fn weft_copy_renumbered(from: LLVMModuleRef, to: LLVMModuleRef, renumber: extern "C" fn(u32) -> u32);
    pub fn weft_skip_pass(context: LLVMContextRef, name: *const c_char);
    pub fn weft_offset_bounds(
        function: LLVMValueRef,
        base: LLVMValueRef,
        pointers: *const LLVMValueRef,
        count: usize,
        bounds: *mut [i64; 2],
    );
    pub fn weft_clear_fast_math(inst: LLVMValueRef);
    pub fn weft_saturating_uint(constant: LLVMValueRef) -> u64;
    pub fn weft_frame_size(info: LLVMDiagnosticInfoRef) -> u64;
}
