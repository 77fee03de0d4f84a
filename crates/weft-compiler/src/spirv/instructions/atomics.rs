//! Atomic operations, fences and barriers.

use rspirv::spirv::{MemorySemantics, Op, Scope};
use weft_builtins::Param;
use weft_llvm::space;

use super::Translated;
use crate::spirv::Result;
use crate::spirv::binary::{Id, Instruction};
use crate::spirv::emit::{Val, scalar};
use crate::spirv::reader::Reader;
use crate::spirv::types::Ty;

/// From `CLK_LOCAL_MEM_FENCE` and `CLK_GLOBAL_MEM_FENCE` to the bits of memory semantics.
pub(super) const FENCE_FLAGS_SHIFT: u32 = 8;

/// An argument whose type in OpenCL C is an enum.
type Enumerator = (&'static str, u32);

/// The name after `atomic_`, and whether integers are signed.
fn update(op: Op) -> Option<(&'static str, bool)> {
    Some(match op {
        Op::AtomicStore => ("store", true),
        Op::AtomicExchange => ("exchange", true),
        Op::AtomicIAdd | Op::AtomicFAddEXT | Op::AtomicIIncrement => ("fetch_add", true),
        Op::AtomicISub | Op::AtomicIDecrement => ("fetch_sub", true),
        Op::AtomicSMin | Op::AtomicFMinEXT => ("fetch_min", true),
        Op::AtomicSMax | Op::AtomicFMaxEXT => ("fetch_max", true),
        Op::AtomicUMin => ("fetch_min", false),
        Op::AtomicUMax => ("fetch_max", false),
        Op::AtomicAnd => ("fetch_and", true),
        Op::AtomicOr => ("fetch_or", true),
        Op::AtomicXor => ("fetch_xor", true),
        _ => return None,
    })
}

impl Reader<'_> {
    pub(super) fn atomic(&mut self, inst: &Instruction, ty: &Ty) -> Translated {
        if let Some((name, signed)) = update(inst.op) {
            let counts = matches!(inst.op, Op::AtomicIIncrement | Op::AtomicIDecrement);
            let value = if counts { Val::new(ty, 1) } else { self.operand(inst, 3)?.with_sign(signed) };
            return self.access(inst, name, &value.clone(), &[value], ty).map(Some);
        }
        Ok(Some(match inst.op {
            Op::AtomicLoad => self.access(inst, "load", &Val::zero(ty), &[], ty)?,
            Op::AtomicFlagTestAndSet => self.access(inst, "flag_test_and_set", &Val::i32(0), &[], ty)?,
            Op::AtomicFlagClear => self.access(inst, "flag_clear", &Val::i32(0), &[], ty)?,
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
                let [new, expected] = self.operands(inst, 4)?;
                let old = self.spill(&expected);
                self.access(inst, "compare_exchange_strong", &expected, &[old.clone(), new], &Ty::Bool)?;
                self.emit(ty, format_args!("load {ty}, {old}"))
            }
            Op::MemoryBarrier => {
                let (scope, semantics) = (inst.word(0)?, inst.word(1)?);
                self.fence("atomic_work_item_fence", semantics, &[self.order(semantics), self.scope(scope)])?
            }
            Op::ControlBarrier => {
                let name = format!("{}_barrier", self.group_name(inst.word(0)?)?);
                self.fence(&name, inst.word(2)?, &[self.scope(inst.word(1)?)])?
            }
            _ => return Ok(None),
        }))
    }

    /// Calls `atomic_NAME_explicit` on an object with the type and the sign of `like`.
    fn access(&mut self, inst: &Instruction, name: &str, like: &Val, operands: &[Val], result: &Ty) -> Result<Val> {
        let (pointer, scalar) = (self.operand(inst, 0)?, scalar(&like.ty, like.unsigned)?);
        let space = pointer.ty.address_space().ok_or("its first operand is not a pointer")?;
        let param = |operand: &Val| match operand.ty {
            Ty::Pointer { .. } => Param::Pointer(space::PRIVATE, Param::Scalar(scalar).into()),
            _ => Param::Scalar(scalar),
        };
        let params =
            [Param::Pointer(space, Param::Atomic(scalar).into())].into_iter().chain(operands.iter().map(param));
        let mut constraints = vec![self.order(inst.word(2)?), self.scope(inst.word(1)?)];
        if operands.len() == 2 {
            constraints.insert(1, self.order(inst.word(3)?));
        }
        let args = [&[pointer], operands].concat();
        Ok(self.with_enumerators(&format!("atomic_{name}_explicit"), params.collect(), args, &constraints, result))
    }

    fn fence(&mut self, name: &str, semantics: Id, constraints: &[Enumerator]) -> Result<Val> {
        let semantics = self.semantics(semantics);
        let memories =
            [MemorySemantics::WORKGROUP_MEMORY, MemorySemantics::CROSS_WORKGROUP_MEMORY, MemorySemantics::IMAGE_MEMORY];
        let flags: u32 =
            memories.into_iter().zip(0..).map(|(memory, bit)| u32::from(semantics.contains(memory)) << bit).sum();
        let args = vec![Val::i32(flags).unsigned()];
        Ok(self.with_enumerators(name, self.params(&args)?, args, constraints, &Ty::Void))
    }

    fn with_enumerators(
        &mut self,
        name: &str,
        mut params: Vec<Param>,
        mut args: Vec<Val>,
        enumerators: &[Enumerator],
        result: &Ty,
    ) -> Val {
        params.extend(enumerators.iter().map(|&(name, _)| Param::Named(name.into())));
        args.extend(enumerators.iter().map(|(_, value)| Val::i32(value)));
        self.overload(name, params, result, &args)
    }

    /// The strongest, unless they are a constant.
    fn semantics(&self, id: Id) -> MemorySemantics {
        self.number(id).map_or(MemorySemantics::all(), |bits| MemorySemantics::from_bits_truncate(bits as u32))
    }

    fn order(&self, semantics: Id) -> Enumerator {
        let orders = [
            (MemorySemantics::SEQUENTIALLY_CONSISTENT, 5),
            (MemorySemantics::ACQUIRE_RELEASE, 4),
            (MemorySemantics::RELEASE, 3),
            (MemorySemantics::ACQUIRE, 2),
        ];
        let semantics = self.semantics(semantics);
        ("memory_order", orders.into_iter().find(|&(bit, _)| semantics.contains(bit)).map_or(0, |(_, order)| order))
    }

    /// The widest, unless it is a constant.
    fn scope(&self, id: Id) -> Enumerator {
        let scope = match self.number(id).ok().and_then(|scope| Scope::from_u32(scope as u32)) {
            Some(Scope::Invocation) => 0,
            Some(Scope::Workgroup) => 1,
            Some(Scope::Device) => 2,
            Some(Scope::Subgroup) => 4,
            _ => 3,
        };
        ("memory_scope", scope)
    }
}
