//! Reading and changing instructions.

use llvm_sys::core::*;

use crate::names::*;
use crate::{AtomicOp, Block, IntPredicate, Opcode, Ordering, RealPredicate, Type, Value};

/// A set of `sys::LLVMFastMath*` bits.
pub type FastMath = llvm_sys::LLVMFastMathFlags;

impl Value {
    /// Of an instruction or a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        match self.kind() {
            LLVMInstructionValueKind => Some(ffi!(LLVMGetInstructionOpcode(self.0))),
            LLVMConstantExprValueKind => Some(ffi!(LLVMGetConstOpcode(self.0))),
            _ => None,
        }
    }

    /// Whether this is an instruction with `opcode`.
    pub fn is(self, opcode: Opcode) -> bool {
        self.is_instruction() && self.opcode() == Some(opcode)
    }

    pub fn is_cast(self) -> bool {
        !ffi!(LLVMIsACastInst(self.0)).is_null()
    }

    pub fn is_binary(self) -> bool {
        !ffi!(LLVMIsABinaryOperator(self.0)).is_null()
    }

    pub fn is_terminator(self) -> bool {
        !ffi!(LLVMIsATerminatorInst(self.0)).is_null()
    }

    pub fn block(self) -> Block {
        Block(ffi!(LLVMGetInstructionParent(self.raw_instruction())))
    }

    /// The function of an instruction or an argument.
    pub fn function(self) -> Self {
        if self.is_argument() { Self(ffi!(LLVMGetParamParent(self.0))) } else { self.block().function() }
    }

    pub fn next(self) -> Option<Self> {
        Self::from_raw(ffi!(LLVMGetNextInstruction(self.raw_instruction())))
    }

    /// The function that this value calls directly, if it is such a call.
    pub fn callee(self) -> Option<Self> {
        self.is(LLVMCall).then(|| self.called_value()).filter(|callee| callee.is_function())
    }

    /// Of a call.
    pub fn called_value(self) -> Self {
        Self(ffi!(LLVMGetCalledValue(self.raw_call())))
    }

    /// Of a call.
    pub fn called_type(self) -> Type {
        Type(ffi!(LLVMGetCalledFunctionType(self.raw_call())))
    }

    /// Of a call.
    pub fn args(self) -> Vec<Self> {
        (0..ffi!(LLVMGetNumArgOperands(self.raw_call()))).map(|index| self.operand(index)).collect()
    }

    /// The template and the constraints, if this is a call of inline assembly.
    pub fn inline_assembly(self) -> Option<(String, String)> {
        let assembly = self.is(LLVMCall).then(|| self.called_value())?;
        (assembly.kind() == LLVMInlineAsmValueKind).then(|| {
            let [template, constraints] = [LLVMGetInlineAsmAsmString, LLVMGetInlineAsmConstraintString].map(|read| {
                let mut length = 0;
                let data = ffi!(read(assembly.0, &mut length));
                crate::text::string(data, length)
            });
            (template, constraints)
        })
    }

    /// Of a phi.
    pub fn incoming(self) -> Vec<(Self, Block)> {
        let edge =
            |index| (self.operand(index), Block(ffi!(LLVMGetIncomingBlock(self.raw_with_opcode(&[LLVMPHI]), index))));
        (0..self.operand_count()).map(edge).collect()
    }

    pub fn incoming_from(self, from: Block) -> Option<Self> {
        self.incoming().into_iter().find(|&(_, block)| block == from).map(|(value, _)| value)
    }

    pub fn add_incoming(self, mut value: Self, mut from: Block) {
        ffi!(LLVMAddIncoming(self.raw_with_opcode(&[LLVMPHI]), &mut value.0, &mut from.0, 1));
    }

    /// Of a terminator. A conditional branch gives the true side first, and a switch its default.
    pub fn successors(self) -> Vec<Block> {
        (0..ffi!(LLVMGetNumSuccessors(self.raw_terminator())))
            .map(|index| Block(ffi!(LLVMGetSuccessor(self.0, index))))
            .collect()
    }

    pub fn set_successor(self, index: u32, to: Block) {
        assert!((index as usize) < self.successors().len(), "{self:?} has no successor {index}");
        ffi!(LLVMSetSuccessor(self.0, index, to.0));
    }

    /// What a conditional branch or a switch tests.
    pub fn condition(self) -> Option<Self> {
        let tests = self.is(LLVMSwitch) || self.is(LLVMBr) && ffi!(LLVMIsConditional(self.0)) != 0;
        tests.then(|| self.operand(0))
    }

    /// Of a switch.
    pub fn cases(self) -> Vec<(Self, Block)> {
        let case =
            |(index, to)| (Self(ffi!(LLVMGetSwitchCaseValue(self.raw_with_opcode(&[LLVMSwitch]), index as u32))), to);
        self.successors().into_iter().enumerate().skip(1).map(case).collect()
    }

    pub fn add_case(self, value: Self, to: Block) {
        ffi!(LLVMAddCase(self.raw_with_opcode(&[LLVMSwitch]), value.0, to.0));
    }

    pub fn int_predicate(self) -> IntPredicate {
        ffi!(LLVMGetICmpPredicate(self.raw_with_opcode(&[LLVMICmp])))
    }

    pub fn real_predicate(self) -> RealPredicate {
        ffi!(LLVMGetFCmpPredicate(self.raw_with_opcode(&[LLVMFCmp])))
    }

    /// Of an `alloca`.
    pub fn allocated_type(self) -> Type {
        Type(ffi!(LLVMGetAllocatedType(self.raw_with_opcode(&[LLVMAlloca]))))
    }

    /// Of a `getelementptr`, constant or not.
    pub fn gep_source(self) -> Type {
        Type(ffi!(LLVMGetGEPSourceElementType(self.raw_with_opcode(&[LLVMGetElementPtr]))))
    }

    /// Of an `extractvalue` or an `insertvalue`.
    pub fn indices(self) -> Vec<u32> {
        ffi!(std::slice::from_raw_parts(
            LLVMGetIndices(self.raw_with_opcode(&[LLVMExtractValue, LLVMInsertValue])),
            LLVMGetNumIndices(self.0) as usize
        ))
        .to_vec()
    }

    /// Of a `shufflevector`; negative where the element is poison.
    pub fn shuffle_mask(self) -> Vec<i32> {
        (0..ffi!(LLVMGetNumMaskElements(self.raw_with_opcode(&[LLVMShuffleVector]))))
            .map(|index| ffi!(LLVMGetMaskValue(self.0, index)))
            .collect()
    }

    /// Of a memory access.
    pub fn is_volatile(self) -> bool {
        ffi!(LLVMGetVolatile(self.raw_access())) != 0
    }

    pub fn set_volatile(self, volatile: bool) -> Self {
        ffi!(LLVMSetVolatile(self.raw_access(), volatile.into()));
        self
    }

    pub fn is_atomic(self) -> bool {
        self.is_instruction() && ffi!(LLVMIsAtomic(self.0)) != 0
    }

    /// Of a load, a store, a fence or an `atomicrmw`.
    pub fn ordering(self) -> Ordering {
        ffi!(LLVMGetOrdering(self.raw_ordered()))
    }

    pub fn set_ordering(self, ordering: Ordering) -> Self {
        ffi!(LLVMSetOrdering(self.raw_ordered(), ordering));
        self
    }

    /// Of an `atomicrmw`.
    pub fn atomic_op(self) -> AtomicOp {
        ffi!(LLVMGetAtomicRMWBinOp(self.raw_with_opcode(&[LLVMAtomicRMW])))
    }

    /// Whether an atomic instruction has the synchronisation scope `name`. The system's is "".
    pub fn has_sync_scope(self, name: &str) -> bool {
        ffi!(LLVMGetAtomicSyncScopeID(self.raw_ordered())) == sync_scope(name)
    }

    pub fn set_sync_scope(self, name: &str) -> Self {
        ffi!(LLVMSetAtomicSyncScopeID(self.raw_ordered(), sync_scope(name)));
        self
    }
}

fn sync_scope(name: &str) -> u32 {
    ffi!(LLVMGetSyncScopeID(crate::raw_context(), name.as_ptr().cast(), name.len()))
}

/// Flags. These take any value, since a builder may fold an instruction into a constant.
impl Value {
    fn can_wrap(self) -> bool {
        self.is_instruction() && matches!(self.opcode(), Some(LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMTrunc))
    }

    fn can_be_exact(self) -> bool {
        self.is_instruction() && matches!(self.opcode(), Some(LLVMUDiv | LLVMSDiv | LLVMLShr | LLVMAShr))
    }

    pub fn is_nsw(self) -> bool {
        self.can_wrap() && ffi!(LLVMGetNSW(self.0)) != 0
    }

    pub fn is_nuw(self) -> bool {
        self.can_wrap() && ffi!(LLVMGetNUW(self.0)) != 0
    }

    pub fn is_exact(self) -> bool {
        self.can_be_exact() && ffi!(LLVMGetExact(self.0)) != 0
    }

    pub fn is_disjoint(self) -> bool {
        self.is(LLVMOr) && ffi!(LLVMGetIsDisjoint(self.0)) != 0
    }

    pub fn is_non_negative(self) -> bool {
        (self.is(LLVMZExt) || self.is(LLVMUIToFP)) && ffi!(LLVMGetNNeg(self.0)) != 0
    }

    pub fn set_no_wrap(self, signed: bool, unsigned: bool) -> Self {
        if self.can_wrap() {
            ffi!(LLVMSetNSW(self.0, signed.into()));
            ffi!(LLVMSetNUW(self.0, unsigned.into()));
        }
        self
    }

    /// Removes the integer and pointer flags that make a result poison.
    pub fn drop_poison_flags(self) -> Self {
        self.set_no_wrap(false, false);
        match self.opcode().filter(|_| self.is_instruction()) {
            Some(LLVMOr) => ffi!(LLVMSetIsDisjoint(self.0, 0)),
            Some(LLVMZExt | LLVMUIToFP) => ffi!(LLVMSetNNeg(self.0, 0)),
            Some(LLVMGetElementPtr) => ffi!(LLVMGEPSetNoWrapFlags(self.0, 0)),
            Some(LLVMICmp) => ffi!(LLVMSetICmpSameSign(self.0, 0)),
            _ if self.can_be_exact() => ffi!(LLVMSetExact(self.0, 0)),
            _ => {}
        }
        self
    }

    fn takes_fast_math(self) -> bool {
        self.is_instruction() && ffi!(LLVMCanValueUseFastMathFlags(self.0)) != 0
    }

    pub fn fast_math(self) -> FastMath {
        if self.takes_fast_math() { ffi!(LLVMGetFastMathFlags(self.0)) } else { 0 }
    }

    pub fn set_fast_math(self, flags: FastMath) -> Self {
        if self.takes_fast_math() {
            ffi!(crate::shim::weft_clear_fast_math(self.0));
            ffi!(LLVMSetFastMathFlags(self.0, flags));
        }
        self
    }
}
