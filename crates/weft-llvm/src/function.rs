//! Functions, and the attributes of functions and calls.

use std::ptr::null_mut;

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMAttributeRef;

use crate::{Block, Type, Value, raw_context, text};

/// Where an attribute sits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Function,
    Result,
    Param(u32),
}

impl Slot {
    fn index(self) -> u32 {
        match self {
            Self::Function => u32::MAX,
            Self::Result => 0,
            Self::Param(index) => index + 1,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Attribute(LLVMAttributeRef);

/// Zero for the key of a string attribute.
fn kind_of(name: &str) -> u32 {
    ffi!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}

impl Attribute {
    /// One without a value, such as `noalias`.
    pub fn flag(name: &str) -> Self {
        Self::number(name, 0)
    }

    /// One such as `align`. `memory` with 0 is `memory(none)`.
    pub fn number(name: &str, value: u64) -> Self {
        assert_ne!(kind_of(name), 0, "LLVM has no attribute `{name}`");
        Self(ffi!(LLVMCreateEnumAttribute(raw_context(), kind_of(name), value)))
    }

    /// One such as `byval`.
    pub fn typed(name: &str, ty: Type) -> Self {
        Self(ffi!(LLVMCreateTypeAttribute(raw_context(), kind_of(name), ty.0)))
    }

    pub fn string(key: &str, value: &str) -> Self {
        let (k, v) = (key.as_ptr().cast(), value.as_ptr().cast());
        Self(ffi!(LLVMCreateStringAttribute(raw_context(), k, key.len() as u32, v, value.len() as u32)))
    }

    /// `range(low, high)` of an integer type up to 64 bits, `high` excluded.
    pub fn range(ty: Type, low: u64, high: u64) -> Self {
        Self(ffi!(LLVMCreateConstantRangeAttribute(raw_context(), kind_of("range"), ty.bits(), &low, &high)))
    }

    pub fn as_number(self) -> u64 {
        ffi!(LLVMGetEnumAttributeValue(self.0))
    }

    /// The value of a string attribute.
    pub fn as_string(self) -> String {
        let mut length = 0;
        let data = ffi!(LLVMGetStringAttributeValue(self.0, &mut length));
        text::string(data, length as usize)
    }

    pub fn as_type(self) -> Type {
        Type(ffi!(LLVMGetTypeAttributeValue(self.0)))
    }
}

/// Functions.
impl Value {
    pub fn params(self) -> Vec<Self> {
        (0..ffi!(LLVMCountParams(self.raw_function()))).map(|index| self.param(index)).collect()
    }

    pub fn param(self, index: u32) -> Self {
        assert!(index < ffi!(LLVMCountParams(self.raw_function())), "{} has no parameter {index}", self.name());
        Self(ffi!(LLVMGetParam(self.0, index)))
    }

    /// For each of this function's `pointers`, the least and the greatest number of bytes that it can lie after the
    /// variable `base`. Where nothing is known, those are the ends of `i64`.
    pub fn offset_bounds(self, base: Self, pointers: &[Self]) -> Vec<[i64; 2]> {
        assert!(!self.blocks().is_empty(), "{} has no body", self.name());
        let (base, mut bounds) = (base.raw_variable(), vec![[i64::MIN, i64::MAX]; pointers.len()]);
        let pointers: Vec<_> = pointers.iter().map(|pointer| pointer.raw_pointer()).collect();
        ffi!(crate::shim::weft_offset_bounds(self.0, base, pointers.as_ptr(), pointers.len(), bounds.as_mut_ptr()));
        bounds
    }

    pub fn blocks(self) -> Vec<Block> {
        std::iter::successors(Block::from_raw(ffi!(LLVMGetFirstBasicBlock(self.raw_function()))), |block| block.next())
            .collect()
    }

    pub fn entry(self) -> Block {
        Block::from_raw(ffi!(LLVMGetFirstBasicBlock(self.raw_function()))).expect("the function has a body")
    }

    pub fn instructions(self) -> Vec<Self> {
        self.blocks().into_iter().flat_map(Block::instructions).collect()
    }

    pub fn append_block(self, name: &str) -> Block {
        Block(ffi!(LLVMAppendBasicBlockInContext(raw_context(), self.raw_function(), text::c_string(name).as_ptr())))
    }

    /// Moves every block of `from` to the end of this function. The caller replaces `from`'s parameters.
    pub fn take_body(self, from: Self) {
        for block in from.blocks() {
            ffi!(LLVMRemoveBasicBlockFromParent(block.0));
            ffi!(LLVMAppendExistingBasicBlock(self.raw_function(), block.0));
        }
    }

    pub fn is_intrinsic(self) -> bool {
        ffi!(LLVMGetIntrinsicID(self.0)) != 0
    }

    /// The name without type suffixes, such as `llvm.fma`, if this is an intrinsic.
    pub fn intrinsic_name(self) -> Option<String> {
        let id = ffi!(LLVMGetIntrinsicID(self.0));
        (id != 0).then(|| {
            let mut length = 0;
            let data = ffi!(LLVMIntrinsicGetName(id, &mut length));
            text::string(data, length)
        })
    }

    /// The name of the intrinsic that this value calls, if it is such a call.
    pub fn called_intrinsic(self) -> Option<String> {
        self.callee()?.intrinsic_name()
    }

    /// The calls of this function.
    pub fn calls(self) -> Vec<Self> {
        let mut calls: Vec<_> = self.users().into_iter().filter(|user| user.callee() == Some(self)).collect();
        calls.dedup();
        calls
    }
}

/// Functions and calls alike.
impl Value {
    pub fn calling_convention(self) -> u32 {
        if self.is_function() {
            ffi!(LLVMGetFunctionCallConv(self.0))
        } else {
            ffi!(LLVMGetInstructionCallConv(self.raw_call()))
        }
    }

    pub fn set_calling_convention(self, convention: u32) {
        if self.is_function() {
            ffi!(LLVMSetFunctionCallConv(self.0, convention));
        } else {
            ffi!(LLVMSetInstructionCallConv(self.raw_call(), convention));
        }
    }

    pub fn add_attribute(self, slot: Slot, attribute: Attribute) {
        if self.is_function() {
            ffi!(LLVMAddAttributeAtIndex(self.0, slot.index(), attribute.0));
        } else {
            ffi!(LLVMAddCallSiteAttribute(self.raw_call(), slot.index(), attribute.0));
        }
    }

    /// By LLVM's name for it, or by a string attribute's key.
    pub fn attribute(self, slot: Slot, name: &str) -> Option<Attribute> {
        let (index, key, length) = (slot.index(), name.as_ptr().cast(), name.len() as u32);
        let raw = match (self.is_function(), kind_of(name)) {
            (true, 0) => ffi!(LLVMGetStringAttributeAtIndex(self.0, index, key, length)),
            (true, kind) => ffi!(LLVMGetEnumAttributeAtIndex(self.0, index, kind)),
            (false, 0) => ffi!(LLVMGetCallSiteStringAttribute(self.raw_call(), index, key, length)),
            (false, kind) => ffi!(LLVMGetCallSiteEnumAttribute(self.raw_call(), index, kind)),
        };
        (!raw.is_null()).then_some(Attribute(raw))
    }

    pub fn has_attribute(self, slot: Slot, name: &str) -> bool {
        self.attribute(slot, name).is_some()
    }

    pub fn remove_attribute(self, slot: Slot, name: &str) {
        let (index, key, length) = (slot.index(), name.as_ptr().cast(), name.len() as u32);
        match (self.is_function(), kind_of(name)) {
            (true, 0) => ffi!(LLVMRemoveStringAttributeAtIndex(self.0, index, key, length)),
            (true, kind) => ffi!(LLVMRemoveEnumAttributeAtIndex(self.0, index, kind)),
            (false, 0) => ffi!(LLVMRemoveCallSiteStringAttribute(self.raw_call(), index, key, length)),
            (false, kind) => ffi!(LLVMRemoveCallSiteEnumAttribute(self.raw_call(), index, kind)),
        }
    }

    pub fn attributes(self, slot: Slot) -> Vec<Attribute> {
        let index = slot.index();
        if self.is_function() {
            let mut all = vec![Attribute(null_mut()); ffi!(LLVMGetAttributeCountAtIndex(self.0, index)) as usize];
            ffi!(LLVMGetAttributesAtIndex(self.0, index, all.as_mut_ptr().cast()));
            all
        } else {
            let mut all =
                vec![Attribute(null_mut()); ffi!(LLVMGetCallSiteAttributeCount(self.raw_call(), index)) as usize];
            ffi!(LLVMGetCallSiteAttributes(self.0, index, all.as_mut_ptr().cast()));
            all
        }
    }

    pub fn copy_attributes(self, slot: Slot, from: Self, from_slot: Slot) {
        from.attributes(from_slot).into_iter().for_each(|attribute| self.add_attribute(slot, attribute));
    }
}
