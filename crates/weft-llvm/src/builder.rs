//! Emitting instructions. LLVM folds those whose operands are all constant.

use std::ffi::c_char;
use std::ptr::null_mut;

use llvm_sys::core::*;
use llvm_sys::debuginfo::LLVMInstructionGetDebugLoc;
use llvm_sys::prelude::LLVMBuilderRef;

use crate::names::*;
use crate::types::raw_types;
use crate::value::raw_values;
use crate::{AtomicOp, Block, IntPredicate, Opcode, Ordering, RealPredicate, Type, Value, raw_context};

const UNNAMED: *const c_char = c"".as_ptr();

pub struct Builder(LLVMBuilderRef);

macro_rules! binary {
    ($($name:ident $opcode:ident),*) => {$(
        pub fn $name(&self, a: Value, b: Value) -> Value {
            self.binary($opcode, a, b)
        }
    )*};
}

/// Position.
impl Builder {
    fn new() -> Self {
        Self(ffi!(LLVMCreateBuilderInContext(raw_context())))
    }

    pub fn at_end(block: Block) -> Self {
        let build = Self::new();
        build.seek_end(block);
        build
    }

    /// New instructions take the source location of `inst`.
    pub fn before(inst: Value) -> Self {
        let build = Self::new();
        build.seek_before(inst);
        build
    }

    /// After the phis of `block`.
    pub fn at_start(block: Block) -> Self {
        block.first_non_phi().map_or_else(|| Self::at_end(block), Self::before)
    }

    /// The first place where `value`, an instruction or an argument, can be used.
    pub fn after(value: Value) -> Self {
        if value.is_argument() {
            Self::at_start(value.function().entry())
        } else if value.is(LLVMPHI) {
            Self::at_start(value.block())
        } else {
            value.next().map_or_else(|| Self::at_end(value.block()), Self::before)
        }
    }

    pub fn seek_end(&self, block: Block) {
        ffi!(LLVMPositionBuilderAtEnd(self.0, block.0));
    }

    pub fn seek_before(&self, inst: Value) {
        ffi!(LLVMPositionBuilderBefore(self.0, inst.raw_instruction()));
        self.locate(Some(inst));
    }

    /// Gives new instructions the source location of `like`, or none.
    pub fn locate(&self, like: Option<Value>) {
        let location = like.map_or(null_mut(), |inst| ffi!(LLVMInstructionGetDebugLoc(inst.raw_instruction())));
        ffi!(LLVMSetCurrentDebugLocation2(self.0, location));
    }

    pub fn block(&self) -> Block {
        Block(ffi!(LLVMGetInsertBlock(self.0)))
    }

    /// Moves an instruction, with its name and source location.
    pub fn move_here(&self, inst: Value) {
        let (name, location) =
            (crate::text::c_string(&inst.name()), ffi!(LLVMInstructionGetDebugLoc(inst.raw_instruction())));
        ffi!(LLVMInstructionRemoveFromParent(inst.0));
        ffi!(LLVMInsertIntoBuilderWithName(self.0, inst.0, name.as_ptr()));
        ffi!(llvm_sys::debuginfo::LLVMInstructionSetDebugLoc(inst.0, location));
    }

    /// Inserts a copy of an instruction, with the same operands.
    pub fn copy(&self, inst: Value) -> Value {
        let copy = ffi!(LLVMInstructionClone(inst.raw_instruction()));
        ffi!(LLVMInsertIntoBuilder(self.0, copy));
        Value(copy)
    }
}

/// Arithmetic.
impl Builder {
    pub fn binary(&self, opcode: Opcode, a: Value, b: Value) -> Value {
        Value(ffi!(LLVMBuildBinOp(self.0, opcode, a.0, b.0, UNNAMED)))
    }

    binary!(add LLVMAdd, sub LLVMSub, mul LLVMMul, udiv LLVMUDiv, urem LLVMURem, and LLVMAnd, or LLVMOr, xor LLVMXor);
    binary!(shl LLVMShl, lshr LLVMLShr, fadd LLVMFAdd, fsub LLVMFSub, fmul LLVMFMul, fdiv LLVMFDiv);

    pub fn not(&self, value: Value) -> Value {
        self.xor(value, value.ty().ones())
    }

    pub fn fneg(&self, value: Value) -> Value {
        Value(ffi!(LLVMBuildFNeg(self.0, value.0, UNNAMED)))
    }

    pub fn freeze(&self, value: Value) -> Value {
        Value(ffi!(LLVMBuildFreeze(self.0, value.0, UNNAMED)))
    }

    pub fn icmp(&self, predicate: IntPredicate, a: Value, b: Value) -> Value {
        Value(ffi!(LLVMBuildICmp(self.0, predicate, a.0, b.0, UNNAMED)))
    }

    pub fn fcmp(&self, predicate: RealPredicate, a: Value, b: Value) -> Value {
        Value(ffi!(LLVMBuildFCmp(self.0, predicate, a.0, b.0, UNNAMED)))
    }

    pub fn select(&self, condition: Value, then: Value, otherwise: Value) -> Value {
        Value(ffi!(LLVMBuildSelect(self.0, condition.0, then.0, otherwise.0, UNNAMED)))
    }

    /// Gives `value` itself when it has the type already.
    pub fn cast(&self, opcode: Opcode, value: Value, to: Type) -> Value {
        Value(ffi!(LLVMBuildCast(self.0, opcode, value.0, to.0, UNNAMED)))
    }

    pub fn bitcast(&self, value: Value, to: Type) -> Value {
        self.cast(LLVMBitCast, value, to)
    }

    /// Extends with zeros, or truncates.
    pub fn zext(&self, value: Value, to: Type) -> Value {
        Value(ffi!(LLVMBuildIntCast2(self.0, value.0, to.0, 0, UNNAMED)))
    }

    /// Extends with the sign, or truncates.
    pub fn sext(&self, value: Value, to: Type) -> Value {
        Value(ffi!(LLVMBuildIntCast2(self.0, value.0, to.0, 1, UNNAMED)))
    }

    /// Between address spaces, or between pointers and integers.
    pub fn pointer_cast(&self, value: Value, to: Type) -> Value {
        match (value.ty().scalar().is_ptr(), to.scalar().is_ptr()) {
            (true, true) => self.cast(LLVMAddrSpaceCast, value, to),
            (true, false) => self.cast(LLVMPtrToInt, value, to),
            (false, true) => self.cast(LLVMIntToPtr, value, to),
            (false, false) => self.zext(value, to),
        }
    }
}

/// Vectors and aggregates.
impl Builder {
    pub fn extract_element(&self, vector: Value, index: Value) -> Value {
        Value(ffi!(LLVMBuildExtractElement(self.0, vector.0, index.0, UNNAMED)))
    }

    pub fn insert_element(&self, vector: Value, element: Value, index: Value) -> Value {
        Value(ffi!(LLVMBuildInsertElement(self.0, vector.0, element.0, index.0, UNNAMED)))
    }

    /// A negative index gives poison.
    pub fn shuffle(&self, a: Value, b: Value, mask: impl IntoIterator<Item = i32>) -> Value {
        let mask: Vec<_> = mask.into_iter().map(|i| if i < 0 { Type::i32().poison() } else { Value::i32(i) }).collect();
        Value(ffi!(LLVMBuildShuffleVector(self.0, a.0, b.0, Value::const_vector(&mask).0, UNNAMED)))
    }

    pub fn splat(&self, scalar: Value, length: u32) -> Value {
        let ty = scalar.ty().vector(length);
        let first = self.insert_element(ty.poison(), scalar, Value::i32(0));
        Value(ffi!(LLVMBuildShuffleVector(
            self.0,
            first.0,
            ty.poison().0,
            Type::i32().vector(length).zero().0,
            UNNAMED
        )))
    }

    /// A member of a vector, an array or a struct.
    pub fn extract(&self, whole: Value, index: u32) -> Value {
        if whole.ty().is_vector() {
            self.extract_element(whole, Value::i32(index as i32))
        } else {
            Value(ffi!(LLVMBuildExtractValue(self.0, whole.0, index, UNNAMED)))
        }
    }

    /// Replaces a member of a vector, an array or a struct.
    pub fn insert(&self, whole: Value, member: Value, index: u32) -> Value {
        if whole.ty().is_vector() {
            self.insert_element(whole, member, Value::i32(index as i32))
        } else {
            Value(ffi!(LLVMBuildInsertValue(self.0, whole.0, member.0, index, UNNAMED)))
        }
    }

    /// A vector, an array or a struct of type `ty`.
    pub fn aggregate(&self, ty: Type, members: impl IntoIterator<Item = Value>) -> Value {
        members.into_iter().zip(0..).fold(ty.poison(), |whole, (member, index)| self.insert(whole, member, index))
    }
}

/// Memory. Accesses have their type's alignment until `set_alignment` says otherwise.
impl Builder {
    pub fn alloca(&self, ty: Type) -> Value {
        Value(ffi!(LLVMBuildAlloca(self.0, ty.0, UNNAMED)))
    }

    pub fn load(&self, ty: Type, pointer: Value) -> Value {
        Value(ffi!(LLVMBuildLoad2(self.0, ty.0, pointer.0, UNNAMED)))
    }

    pub fn store(&self, value: Value, pointer: Value) -> Value {
        Value(ffi!(LLVMBuildStore(self.0, value.0, pointer.0)))
    }

    pub fn gep(&self, source: Type, pointer: Value, indices: &[Value]) -> Value {
        Value(ffi!(LLVMBuildGEP2(self.0, source.0, pointer.0, raw_values(indices), indices.len() as u32, UNNAMED)))
    }

    pub fn inbounds_gep(&self, source: Type, pointer: Value, indices: &[Value]) -> Value {
        let count = indices.len() as u32;
        Value(ffi!(LLVMBuildInBoundsGEP2(self.0, source.0, pointer.0, raw_values(indices), count, UNNAMED)))
    }

    /// `pointer` plus a number of bytes.
    pub fn offset(&self, pointer: Value, bytes: Value) -> Value {
        if bytes.as_int() == Some(0) { pointer } else { self.gep(Type::i8(), pointer, &[bytes]) }
    }

    pub fn memcpy(&self, to: Value, from: Value, size: Value, align: u32) -> Value {
        Value(ffi!(LLVMBuildMemCpy(self.0, to.0, align, from.0, align, size.0)))
    }

    pub fn fence(&self, ordering: Ordering) -> Value {
        Value(ffi!(LLVMBuildFence(self.0, ordering, 0, UNNAMED)))
    }

    pub fn atomic_rmw(&self, op: AtomicOp, pointer: Value, value: Value, ordering: Ordering) -> Value {
        Value(ffi!(LLVMBuildAtomicRMW(self.0, op, pointer.0, value.0, ordering, 0)))
    }

    /// Gives the old value, and whether it was replaced.
    pub fn cmpxchg(&self, pointer: Value, expected: Value, new: Value, success: Ordering, failure: Ordering) -> Value {
        Value(ffi!(LLVMBuildAtomicCmpXchg(self.0, pointer.0, expected.0, new.0, success, failure, 0)))
    }
}

/// Control.
impl Builder {
    /// Uses the function's calling convention.
    pub fn call(&self, function: Value, args: &[Value]) -> Value {
        let call = self.call_indirect(function.value_type(), function, args);
        call.set_calling_convention(function.calling_convention());
        call
    }

    pub fn call_indirect(&self, ty: Type, callee: Value, args: &[Value]) -> Value {
        Value(ffi!(LLVMBuildCall2(self.0, ty.0, callee.0, raw_values(args), args.len() as u32, UNNAMED)))
    }

    /// Calls an intrinsic such as `llvm.fma`, for the types that it is overloaded on.
    pub fn intrinsic(&self, name: &str, overloads: &[Type], args: &[Value]) -> Value {
        let module = ffi!(LLVMGetGlobalParent(self.block().function().0));
        let id = ffi!(LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()));
        assert_ne!(id, 0, "LLVM has no intrinsic `{name}`");
        self.call(Value(ffi!(LLVMGetIntrinsicDeclaration(module, id, raw_types(overloads), overloads.len()))), args)
    }

    pub fn inline_asm(&self, result: Type, code: &str, constraints: &str, args: &[Value], effects: bool) -> Value {
        let ty = Type::function(result, &args.iter().map(|arg| arg.ty()).collect::<Vec<_>>());
        let asm = ffi!(LLVMGetInlineAsm(
            ty.0,
            code.as_ptr().cast(),
            code.len(),
            constraints.as_ptr().cast(),
            constraints.len(),
            effects.into(),
            0,
            llvm_sys::LLVMInlineAsmDialect::LLVMInlineAsmDialectATT,
            0,
        ));
        self.call_indirect(ty, Value(asm), args)
    }

    pub fn phi(&self, ty: Type, incoming: &[(Value, Block)]) -> Value {
        let phi = Value(ffi!(LLVMBuildPhi(self.0, ty.0, UNNAMED)));
        incoming.iter().for_each(|&(value, from)| phi.add_incoming(value, from));
        phi
    }

    pub fn br(&self, to: Block) -> Value {
        Value(ffi!(LLVMBuildBr(self.0, to.0)))
    }

    pub fn cond_br(&self, condition: Value, then: Block, otherwise: Block) -> Value {
        Value(ffi!(LLVMBuildCondBr(self.0, condition.0, then.0, otherwise.0)))
    }

    pub fn switch(&self, value: Value, default: Block, cases: &[(Value, Block)]) -> Value {
        let switch = Value(ffi!(LLVMBuildSwitch(self.0, value.0, default.0, cases.len() as u32)));
        cases.iter().for_each(|&(case, to)| switch.add_case(case, to));
        switch
    }

    pub fn ret(&self, value: Option<Value>) -> Value {
        Value(value.map_or_else(|| ffi!(LLVMBuildRetVoid(self.0)), |value| ffi!(LLVMBuildRet(self.0, value.0))))
    }

    pub fn unreachable(&self) -> Value {
        Value(ffi!(LLVMBuildUnreachable(self.0)))
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        ffi!(LLVMDisposeBuilder(self.0));
    }
}
