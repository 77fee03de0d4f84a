//! Basic blocks.

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMBasicBlockRef;

use crate::names::*;
use crate::value::list;
use crate::{Builder, Value, raw_context};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Block(pub(crate) LLVMBasicBlockRef);

impl Block {
    pub(crate) fn from_raw(raw: LLVMBasicBlockRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw))
    }

    pub fn as_value(self) -> Value {
        Value(ffi!(LLVMBasicBlockAsValue(self.0)))
    }

    pub fn function(self) -> Value {
        Value(ffi!(LLVMGetBasicBlockParent(self.0)))
    }

    pub fn next(self) -> Option<Self> {
        Self::from_raw(ffi!(LLVMGetNextBasicBlock(self.0)))
    }

    pub fn first(self) -> Option<Value> {
        Value::from_raw(ffi!(LLVMGetFirstInstruction(self.0)))
    }

    pub fn instructions(self) -> Vec<Value> {
        list(ffi!(LLVMGetFirstInstruction(self.0)), LLVMGetNextInstruction)
    }

    pub fn phis(self) -> Vec<Value> {
        std::iter::successors(self.first(), |inst| inst.next()).take_while(|inst| inst.is(LLVMPHI)).collect()
    }

    pub fn first_non_phi(self) -> Option<Value> {
        std::iter::successors(self.first(), |inst| inst.next()).find(|inst| !inst.is(LLVMPHI))
    }

    pub fn terminator(self) -> Option<Value> {
        Value::from_raw(ffi!(LLVMGetBasicBlockTerminator(self.0)))
    }

    /// One entry for each edge.
    pub fn successors(self) -> Vec<Self> {
        self.terminator().map(Value::successors).unwrap_or_default()
    }

    /// One entry for each edge.
    pub fn predecessors(self) -> Vec<Self> {
        self.as_value().users().into_iter().filter(|user| user.is_instruction()).map(Value::block).collect()
    }

    pub fn move_after(self, other: Self) {
        ffi!(LLVMMoveBasicBlockAfter(self.0, other.0));
    }

    pub fn move_before(self, other: Self) {
        ffi!(LLVMMoveBasicBlockBefore(self.0, other.0));
    }

    /// Deletes a block that nothing refers to.
    pub fn erase(self) {
        ffi!(LLVMDeleteBasicBlock(self.0));
    }

    /// Moves what precedes `at` into a new block, which takes over this block's predecessors and branches to it.
    ///
    /// Splitting this way round leaves the phis of successors right.
    pub fn split_off_head(self, at: Value) -> Self {
        let head = Self(ffi!(LLVMInsertBasicBlockInContext(raw_context(), self.0, c"".as_ptr())));
        for predecessor in self.predecessors() {
            predecessor.terminator().inspect(|end| end.replace_operand(self.as_value(), head.as_value()));
        }
        let build = Builder::at_end(head);
        self.instructions().into_iter().take_while(|&inst| inst != at).for_each(|inst| build.move_here(inst));
        build.br(self);
        head
    }
}

impl Value {
    pub fn as_block(self) -> Option<Block> {
        (self.kind() == LLVMBasicBlockValueKind).then(|| Block(ffi!(LLVMValueAsBasicBlock(self.0))))
    }
}
