//! Raw handles for the C functions that take one kind of value or type. LLVM would not check, so these do, and panic.

use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMTypeRef, LLVMValueRef};

use crate::names::*;
use crate::{Opcode, Type, TypeKind, Value, ValueKind};

impl Value {
    #[track_caller]
    fn expect(self, holds: bool, what: &str) -> LLVMValueRef {
        assert!(holds, "expected {what}, but found {self:?}");
        self.0
    }

    #[track_caller]
    pub(crate) fn raw_of_kind(self, kinds: &[ValueKind]) -> LLVMValueRef {
        self.expect(kinds.contains(&self.kind()), "another kind of value")
    }

    #[track_caller]
    pub(crate) fn raw_instruction(self) -> LLVMValueRef {
        self.expect(self.is_instruction(), "an instruction")
    }

    /// An instruction or a constant expression.
    #[track_caller]
    pub(crate) fn raw_with_opcode(self, opcodes: &[Opcode]) -> LLVMValueRef {
        self.expect(self.opcode().is_some_and(|opcode| opcodes.contains(&opcode)), "another instruction")
    }

    #[track_caller]
    pub(crate) fn raw_call(self) -> LLVMValueRef {
        self.raw_with_opcode(&[LLVMCall])
    }

    #[track_caller]
    pub(crate) fn raw_terminator(self) -> LLVMValueRef {
        self.expect(self.is_terminator(), "a terminator")
    }

    #[track_caller]
    pub(crate) fn raw_access(self) -> LLVMValueRef {
        self.raw_with_opcode(&[LLVMLoad, LLVMStore, LLVMAtomicRMW, LLVMAtomicCmpXchg])
    }

    #[track_caller]
    pub(crate) fn raw_ordered(self) -> LLVMValueRef {
        self.raw_with_opcode(&[LLVMLoad, LLVMStore, LLVMAtomicRMW, LLVMAtomicCmpXchg, LLVMFence])
    }

    #[track_caller]
    pub(crate) fn raw_aligned(self) -> LLVMValueRef {
        if self.is_variable() || self.is_function() || self.is(LLVMAlloca) { self.0 } else { self.raw_access() }
    }

    #[track_caller]
    pub(crate) fn raw_function(self) -> LLVMValueRef {
        self.expect(self.is_function(), "a function")
    }

    #[track_caller]
    pub(crate) fn raw_variable(self) -> LLVMValueRef {
        self.expect(self.is_variable(), "a global variable")
    }

    #[track_caller]
    pub(crate) fn raw_global(self) -> LLVMValueRef {
        self.raw_of_kind(&[LLVMFunctionValueKind, LLVMGlobalVariableValueKind, LLVMGlobalAliasValueKind])
    }

    #[track_caller]
    pub(crate) fn raw_constant(self) -> LLVMValueRef {
        self.expect(self.is_constant(), "a constant")
    }

    #[track_caller]
    pub(crate) fn raw_pointer(self) -> LLVMValueRef {
        self.expect(self.ty().is_ptr(), "a pointer")
    }

    #[track_caller]
    pub(crate) fn raw_metadata(self) -> LLVMValueRef {
        self.raw_of_kind(&[LLVMMetadataAsValueValueKind])
    }

    /// A value that has an operand at `index`.
    #[track_caller]
    pub(crate) fn raw_with_operand(self, index: u32) -> LLVMValueRef {
        self.expect(index < self.operand_count(), "more operands")
    }

    /// Whether LLVM may be asked for operands.
    pub(crate) fn is_user(self) -> bool {
        !ffi!(LLVMIsAUser(self.0)).is_null()
    }
}

impl Type {
    #[track_caller]
    pub(crate) fn raw_of_kind(self, kinds: &[TypeKind]) -> LLVMTypeRef {
        assert!(kinds.contains(&self.kind()), "expected one of {kinds:?}, but found {self:?}");
        self.0
    }
}

#[cfg(test)]
mod tests {
    use std::panic::catch_unwind;

    use crate::{Module, Type, Value, with_context};

    #[test]
    fn a_wrong_kind_or_index_is_a_panic() {
        let misuses: [fn(Value); 6] = [
            |function| _ = function.param(1),
            |function| _ = function.param(0).operand(0),
            |function| _ = function.param(0).blocks(),
            |function| _ = function.entry().terminator().unwrap().args(),
            |function| _ = function.initializer(),
            |_| _ = Type::i32().element(),
        ];
        for misuse in misuses {
            let work = || misuse(Module::from_text("define void @f(i32) {\n ret void\n}").unwrap().functions()[0]);
            // SAFETY: nothing is erased, and the module outlives its handles.
            assert!(catch_unwind(|| unsafe { with_context(work) }).is_err());
        }
    }

    #[test]
    fn there_are_no_handles_outside_a_context() {
        assert!(catch_unwind(Type::i32).is_err());
    }
}
