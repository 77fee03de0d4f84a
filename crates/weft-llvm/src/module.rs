//! Modules, and the sizes of types in them.

use std::fmt;
use std::ptr::null_mut;

use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::bit_reader::{LLVMGetBitcodeModuleInContext2, LLVMParseBitcodeInContext2};
use llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMMemoryBufferRef, LLVMModuleRef};
use llvm_sys::target::*;

use crate::context::take_diagnostics;
use crate::value::list;
use crate::{Type, Value, raw_context, text};

pub struct Module(pub(crate) LLVMModuleRef);

/// Copies and frees a buffer that LLVM made.
pub(crate) fn take_buffer(buffer: LLVMMemoryBufferRef) -> Vec<u8> {
    let bytes = text::bytes(ffi!(LLVMGetBufferStart(buffer)), ffi!(LLVMGetBufferSize(buffer)));
    ffi!(LLVMDisposeMemoryBuffer(buffer));
    bytes
}

fn copy_to_buffer(bytes: &[u8]) -> LLVMMemoryBufferRef {
    ffi!(LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes.as_ptr().cast(), bytes.len(), c"".as_ptr()))
}

impl Module {
    pub fn new(name: &str) -> Self {
        Self(ffi!(LLVMModuleCreateWithNameInContext(text::c_string(name).as_ptr(), raw_context())))
    }

    /// Takes over a module of the current context.
    pub fn from_raw(raw: LLVMModuleRef) -> Option<Self> {
        (!raw.is_null()).then(|| Self(raw))
    }

    pub fn from_bitcode(bitcode: &[u8]) -> Result<Self, String> {
        let (buffer, mut module) = (copy_to_buffer(bitcode), null_mut());
        ffi!(LLVMParseBitcodeInContext2(raw_context(), buffer, &mut module));
        ffi!(LLVMDisposeMemoryBuffer(buffer));
        Self::from_raw(module).ok_or_else(take_diagnostics)
    }

    /// Reads function bodies only when [`Self::link`] needs them.
    pub fn lazily_from_bitcode(bitcode: &'static [u8]) -> Result<Self, String> {
        let buffer =
            ffi!(LLVMCreateMemoryBufferWithMemoryRange(bitcode.as_ptr().cast(), bitcode.len(), c"".as_ptr(), 0));
        let mut module = null_mut();
        ffi!(LLVMGetBitcodeModuleInContext2(raw_context(), buffer, &mut module));
        Self::from_raw(module).ok_or_else(take_diagnostics)
    }

    /// Like [`Self::link`], but reads only the function bodies that come along. `choose` sees the module first,
    /// without them, and may change linkages.
    pub fn link_bitcode(&self, bitcode: &[u8], choose: impl FnOnce(&Self)) -> Result<(), String> {
        // SAFETY: linking destroys the lazy module, so nothing reads the bytes after this call.
        let bitcode = unsafe { &*std::ptr::from_ref(bitcode) };
        let other = Self::lazily_from_bitcode(bitcode)?;
        choose(&other);
        self.link(other)
    }

    pub fn from_text(ir: &str) -> Result<Self, String> {
        let (buffer, mut module, mut error) = (copy_to_buffer(ir.as_bytes()), null_mut(), null_mut());
        // The parser needs names, which Clang tells the context to discard.
        let discarded = ffi!(LLVMContextShouldDiscardValueNames(raw_context()));
        ffi!(LLVMContextSetDiscardValueNames(raw_context(), 0));
        ffi!(llvm_sys::ir_reader::LLVMParseIRInContext2(raw_context(), buffer, &mut module, &mut error));
        ffi!(LLVMContextSetDiscardValueNames(raw_context(), discarded));
        ffi!(LLVMDisposeMemoryBuffer(buffer));
        Self::from_raw(module).ok_or_else(|| text::message(error))
    }

    pub fn to_bitcode(&self) -> Vec<u8> {
        take_buffer(ffi!(LLVMWriteBitcodeToMemoryBuffer(self.0)))
    }

    pub fn verify(&self) -> Result<(), String> {
        let mut message = null_mut();
        let broken = ffi!(LLVMVerifyModule(self.0, LLVMVerifierFailureAction::LLVMReturnStatusAction, &mut message));
        let message = text::message(message);
        if broken == 0 { Ok(()) } else { Err(message) }
    }

    /// Of `other`'s `linkonce` definitions, only those that are needed come along.
    pub fn link(&self, other: Self) -> Result<(), String> {
        let other = std::mem::ManuallyDrop::new(other);
        if ffi!(llvm_sys::linker::LLVMLinkModules2(self.0, other.0)) == 0 { Ok(()) } else { Err(take_diagnostics()) }
    }

    /// A copy in which each address space `n` is `renumber(n)`. It has no named metadata, so no debug information.
    pub fn with_address_spaces(&self, renumber: extern "C" fn(u32) -> u32) -> Self {
        let copy = Self::new("");
        copy.set_target(&self.triple(), &self.layout_text());
        ffi!(crate::shim::weft_copy_renumbered(self.0, copy.0, renumber));
        copy
    }

    pub fn triple(&self) -> String {
        text::terminated(ffi!(LLVMGetTarget(self.0)))
    }

    pub fn layout_text(&self) -> String {
        text::terminated(ffi!(LLVMGetDataLayoutStr(self.0)))
    }

    pub fn set_target(&self, triple: &str, layout: &str) {
        ffi!(LLVMSetTarget(self.0, text::c_string(triple).as_ptr()));
        ffi!(LLVMSetDataLayout(self.0, text::c_string(layout).as_ptr()));
    }

    pub fn layout(&self) -> Layout {
        Layout(ffi!(LLVMGetModuleDataLayout(self.0)))
    }

    pub fn strip_debug_info(&self) {
        ffi!(llvm_sys::debuginfo::LLVMStripModuleDebugInfo(self.0));
    }

    pub fn functions(&self) -> Vec<Value> {
        list(ffi!(LLVMGetFirstFunction(self.0)), LLVMGetNextFunction)
    }

    /// The functions that have a body.
    pub fn definitions(&self) -> Vec<Value> {
        self.functions().into_iter().filter(|function| !function.is_declaration()).collect()
    }

    pub fn instructions(&self) -> Vec<Value> {
        self.functions().into_iter().flat_map(Value::instructions).collect()
    }

    pub fn function(&self, name: &str) -> Option<Value> {
        Value::from_raw(ffi!(LLVMGetNamedFunctionWithLength(self.0, name.as_ptr().cast(), name.len())))
    }

    /// LLVM changes a name that is taken.
    pub fn add_function(&self, name: &str, ty: Type) -> Value {
        Value(ffi!(LLVMAddFunction(self.0, text::c_string(name).as_ptr(), ty.0)))
    }

    /// The function of that name, declared with `ty` if there is none.
    pub fn declare(&self, name: &str, ty: Type) -> Value {
        self.function(name).unwrap_or_else(|| self.add_function(name, ty))
    }

    pub fn variables(&self) -> Vec<Value> {
        list(ffi!(LLVMGetFirstGlobal(self.0)), LLVMGetNextGlobal)
    }

    pub fn variable(&self, name: &str) -> Option<Value> {
        Value::from_raw(ffi!(LLVMGetNamedGlobalWithLength(self.0, name.as_ptr().cast(), name.len())))
    }

    pub fn add_variable(&self, name: &str, ty: Type, address_space: u32) -> Value {
        Value(ffi!(LLVMAddGlobalInAddressSpace(self.0, ty.0, text::c_string(name).as_ptr(), address_space)))
    }
}

impl Clone for Module {
    fn clone(&self) -> Self {
        Self(ffi!(LLVMCloneModule(self.0)))
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        ffi!(LLVMDisposeModule(self.0));
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&text::message(ffi!(LLVMPrintModuleToString(self.0))))
    }
}

/// A module's data layout, in bytes.
#[derive(Clone, Copy)]
pub struct Layout(LLVMTargetDataRef);

impl Layout {
    /// The distance between elements of an array.
    pub fn size(self, ty: Type) -> u64 {
        ffi!(LLVMABISizeOfType(self.0, ty.0))
    }

    /// What a store writes: 12 for three floats.
    pub fn store_size(self, ty: Type) -> u64 {
        ffi!(LLVMStoreSizeOfType(self.0, ty.0))
    }

    pub fn align(self, ty: Type) -> u32 {
        ffi!(LLVMABIAlignmentOfType(self.0, ty.0))
    }

    /// Of a member of a struct, an array or a vector.
    pub fn offset(self, ty: Type, index: u32) -> u64 {
        if ty.is_struct() {
            ffi!(LLVMOffsetOfElement(self.0, ty.0, index))
        } else {
            self.size(ty.element()) * u64::from(index)
        }
    }
}
