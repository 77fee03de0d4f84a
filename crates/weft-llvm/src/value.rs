//! What all values share: names, types, operands and uses.

use std::fmt;

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMValueRef;

use crate::names::*;
use crate::{Type, ValueKind, text};

/// Any value: a constant, a global, a function, an argument, an instruction or metadata.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value(pub(crate) LLVMValueRef);

pub(crate) fn raw_values(values: &[Value]) -> *mut LLVMValueRef {
    values.as_ptr().cast_mut().cast()
}

/// Collects one of LLVM's linked lists, so that the caller may change it while it walks.
pub(crate) fn list(first: LLVMValueRef, next: unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef) -> Vec<Value> {
    std::iter::successors(Value::from_raw(first), |value| Value::from_raw(ffi!(next(value.0)))).collect()
}

impl Value {
    pub fn from_raw(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw))
    }

    pub fn raw(self) -> LLVMValueRef {
        self.0
    }

    pub fn ty(self) -> Type {
        Type(ffi!(LLVMTypeOf(self.0)))
    }

    pub fn kind(self) -> ValueKind {
        ffi!(LLVMGetValueKind(self.0))
    }

    pub fn is_instruction(self) -> bool {
        self.kind() == LLVMInstructionValueKind
    }

    pub fn is_argument(self) -> bool {
        self.kind() == LLVMArgumentValueKind
    }

    pub fn is_function(self) -> bool {
        self.kind() == LLVMFunctionValueKind
    }

    pub fn is_variable(self) -> bool {
        self.kind() == LLVMGlobalVariableValueKind
    }

    pub fn is_constant(self) -> bool {
        ffi!(LLVMIsConstant(self.0)) != 0
    }

    pub fn name(self) -> String {
        let mut length = 0;
        let data = ffi!(LLVMGetValueName2(self.0, &mut length));
        text::string(data, length)
    }

    pub fn set_name(self, name: &str) {
        ffi!(LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()));
    }

    /// Only instructions and constants have any.
    pub fn operand_count(self) -> u32 {
        if self.is_user() { ffi!(LLVMGetNumOperands(self.0)) as u32 } else { 0 }
    }

    pub fn operand(self, index: u32) -> Self {
        Self(ffi!(LLVMGetOperand(self.raw_with_operand(index), index)))
    }

    pub fn operands(self) -> Vec<Self> {
        (0..self.operand_count()).map(|index| Self(ffi!(LLVMGetOperand(self.0, index)))).collect()
    }

    /// Of an instruction.
    pub fn set_operand(self, index: u32, value: Self) {
        ffi!(LLVMSetOperand(self.raw_with_operand(index), index, value.0));
    }

    /// Of an instruction: replaces each operand that is `old`.
    pub fn replace_operand(self, old: Self, new: Self) {
        (0..self.operand_count()).filter(|&i| self.operand(i) == old).for_each(|i| self.set_operand(i, new));
    }

    /// One entry for each use. LLVM keeps no uses of plain numbers.
    pub fn users(self) -> Vec<Self> {
        let mut users = Vec::new();
        let mut next = ffi!(LLVMGetFirstUse(self.0));
        while !next.is_null() {
            users.push(Self(ffi!(LLVMGetUser(next))));
            next = ffi!(LLVMGetNextUse(next));
        }
        users
    }

    pub fn is_used(self) -> bool {
        !ffi!(LLVMGetFirstUse(self.0)).is_null()
    }

    pub fn replace_uses(self, with: Self) {
        assert!(self.ty() == with.ty(), "{with:?} cannot stand for {self:?}");
        ffi!(LLVMReplaceAllUsesWith(self.0, with.0));
    }

    /// Of a global, an `alloca` or a memory access.
    pub fn alignment(self) -> u32 {
        ffi!(LLVMGetAlignment(self.raw_aligned()))
    }

    pub fn set_alignment(self, bytes: u32) -> Self {
        ffi!(LLVMSetAlignment(self.raw_aligned(), bytes));
        self
    }

    /// Deletes an unused instruction, function or variable.
    pub fn erase(self) {
        match self.kind() {
            LLVMFunctionValueKind => ffi!(LLVMDeleteFunction(self.0)),
            LLVMGlobalVariableValueKind => ffi!(LLVMDeleteGlobal(self.0)),
            _ => ffi!(LLVMInstructionEraseFromParent(self.raw_instruction())),
        }
    }

    /// Replaces the uses, then erases.
    pub fn replace_and_erase(self, with: Self) {
        self.replace_uses(with);
        self.erase();
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(text::message(ffi!(LLVMPrintValueToString(self.0))).trim_start())
    }
}
