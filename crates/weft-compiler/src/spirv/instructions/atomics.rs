//! Atomic operations, fences and barriers.

use rspirv::spirv::{MemorySemantics, Op, Scope};
use weft_builtins::Param;
use weft_llvm::space;

use super::groups::group_name;
use super::{Operation, Translated};
use crate::spirv::Result;
use crate::spirv::builder::Builder;
use crate::spirv::opencl_c::scalar;
use crate::spirv::ty::Ty;
use crate::spirv::value::Val;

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

pub(super) fn translate(build: &mut Builder, inst: &Operation, ty: &Ty) -> Translated {
    if let Some((name, signed)) = update(inst.op) {
        let counts = matches!(inst.op, Op::AtomicIIncrement | Op::AtomicIDecrement);
        let value = if counts { Val::new(ty, 1) } else { inst.value(3)?.with_sign(signed) };
        return access(build, inst, name, &value.clone(), &[value], ty).map(Some);
    }
    Ok(Some(match inst.op {
        Op::AtomicLoad => access(build, inst, "load", &Val::zero(ty), &[], ty)?,
        Op::AtomicFlagTestAndSet => access(build, inst, "flag_test_and_set", &Val::i32(0), &[], ty)?,
        Op::AtomicFlagClear => access(build, inst, "flag_clear", &Val::i32(0), &[], ty)?,
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
            let [new, expected] = inst.values(4)?;
            let old = build.spill(&expected);
            access(build, inst, "compare_exchange_strong", &expected, &[old.clone(), new], &Ty::Bool)?;
            build.emit(ty, format_args!("load {ty}, {old}"))
        }
        Op::MemoryBarrier => {
            fence(build, "atomic_work_item_fence", semantics(inst, 1), &[order(inst, 1), scope(inst, 0)])?
        }
        Op::ControlBarrier => {
            fence(build, &format!("{}_barrier", group_name(inst)?), semantics(inst, 2), &[scope(inst, 1)])?
        }
        // It stands for the arrival too, whose semantics it does not know.
        Op::ControlBarrierWaitINTEL => {
            let memories = MemorySemantics::WORKGROUP_MEMORY | MemorySemantics::CROSS_WORKGROUP_MEMORY;
            fence(build, &format!("{}_barrier", group_name(inst)?), semantics(inst, 2) | memories, &[scope(inst, 1)])?
        }
        _ => return Ok(None),
    }))
}

/// Calls `atomic_NAME_explicit` on an object with the type and the sign of `like`.
fn access(build: &mut Builder, inst: &Operation, name: &str, like: &Val, operands: &[Val], result: &Ty) -> Result<Val> {
    let (pointer, scalar) = (inst.value(0)?, scalar(&like.ty, like.unsigned)?);
    let space = pointer.ty.address_space().ok_or("its first operand is not a pointer")?;
    let param = |operand: &Val| match operand.ty {
        Ty::Pointer { .. } => Param::Pointer(space::PRIVATE, Param::Scalar(scalar).into()),
        _ => Param::Scalar(scalar),
    };
    let params = [Param::Pointer(space, Param::Atomic(scalar).into())].into_iter().chain(operands.iter().map(param));
    let mut constraints = vec![order(inst, 2), scope(inst, 1)];
    if operands.len() == 2 {
        constraints.insert(1, order(inst, 3));
    }
    let args = [&[pointer], operands].concat();
    Ok(with_enumerators(build, &format!("atomic_{name}_explicit"), params.collect(), args, &constraints, result))
}

fn fence(build: &mut Builder, name: &str, semantics: MemorySemantics, constraints: &[Enumerator]) -> Result<Val> {
    let memories =
        [MemorySemantics::WORKGROUP_MEMORY, MemorySemantics::CROSS_WORKGROUP_MEMORY, MemorySemantics::IMAGE_MEMORY];
    let flags: u32 =
        memories.into_iter().zip(0..).map(|(memory, bit)| u32::from(semantics.contains(memory)) << bit).sum();
    let args = vec![Val::i32(flags).unsigned()];
    Ok(with_enumerators(build, name, build.params(&args)?, args, constraints, &Ty::Void))
}

fn with_enumerators(
    build: &mut Builder,
    name: &str,
    mut params: Vec<Param>,
    mut args: Vec<Val>,
    enumerators: &[Enumerator],
    result: &Ty,
) -> Val {
    params.extend(enumerators.iter().map(|&(name, _)| Param::Named(name.into())));
    args.extend(enumerators.iter().map(|(_, value)| Val::i32(value)));
    build.overload(name, params, result, &args)
}

/// The strongest, unless they are a constant.
fn semantics(inst: &Operation, index: usize) -> MemorySemantics {
    inst.number(index).map_or(MemorySemantics::all(), |bits| MemorySemantics::from_bits_truncate(bits as u32))
}

fn order(inst: &Operation, index: usize) -> Enumerator {
    let orders = [
        (MemorySemantics::SEQUENTIALLY_CONSISTENT, 5),
        (MemorySemantics::ACQUIRE_RELEASE, 4),
        (MemorySemantics::RELEASE, 3),
        (MemorySemantics::ACQUIRE, 2),
    ];
    let semantics = semantics(inst, index);
    ("memory_order", orders.into_iter().find(|&(bit, _)| semantics.contains(bit)).map_or(0, |(_, order)| order))
}

/// The widest, unless it is a constant.
fn scope(inst: &Operation, index: usize) -> Enumerator {
    let scope = match inst.number(index).ok().and_then(|scope| Scope::from_u32(scope as u32)) {
        Some(Scope::Invocation) => 0,
        Some(Scope::Workgroup) => 1,
        Some(Scope::Device) => 2,
        Some(Scope::Subgroup) => 4,
        _ => 3,
    };
    ("memory_scope", scope)
}
