//! Operations of whole work-groups and sub-groups.

use rspirv::spirv::{GroupOperation, Op, Scope};
use weft_builtins::{Param, Scalar};
use weft_llvm::space;

use super::{Operation, Translated};
use crate::spirv::Result;
use crate::spirv::builder::Builder;
use crate::spirv::opencl_c::width_suffix;
use crate::spirv::ty::Ty;
use crate::spirv::value::Val;

/// Of a reduction or a scan: the end of the function's name, and whether integers are signed.
fn combiner(op: Op) -> Option<(&'static str, bool)> {
    use Op::*;
    Some(match op {
        GroupIAdd | GroupFAdd | GroupNonUniformIAdd | GroupNonUniformFAdd => ("add", true),
        GroupIMulKHR | GroupFMulKHR | GroupNonUniformIMul | GroupNonUniformFMul => ("mul", true),
        GroupSMin | GroupFMin | GroupNonUniformSMin | GroupNonUniformFMin => ("min", true),
        GroupSMax | GroupFMax | GroupNonUniformSMax | GroupNonUniformFMax => ("max", true),
        GroupUMin | GroupNonUniformUMin => ("min", false),
        GroupUMax | GroupNonUniformUMax => ("max", false),
        GroupBitwiseAndKHR | GroupNonUniformBitwiseAnd => ("and", true),
        GroupBitwiseOrKHR | GroupNonUniformBitwiseOr => ("or", true),
        GroupBitwiseXorKHR | GroupNonUniformBitwiseXor => ("xor", true),
        GroupLogicalAndKHR | GroupNonUniformLogicalAnd => ("logical_and", true),
        GroupLogicalOrKHR | GroupNonUniformLogicalOr => ("logical_or", true),
        GroupLogicalXorKHR | GroupNonUniformLogicalXor => ("logical_xor", true),
        _ => return None,
    })
}

/// The functions whose arguments are the operands after the scope, all unsigned.
fn sub_group_function(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::GroupNonUniformElect => "elect",
        Op::GroupNonUniformAll => "non_uniform_all",
        Op::GroupNonUniformAny => "non_uniform_any",
        Op::GroupNonUniformAllEqual => "non_uniform_all_equal",
        Op::GroupNonUniformBroadcast => "non_uniform_broadcast",
        Op::GroupNonUniformBroadcastFirst => "broadcast_first",
        Op::GroupNonUniformBallot => "ballot",
        Op::GroupNonUniformInverseBallot => "inverse_ballot",
        Op::GroupNonUniformBallotBitExtract => "ballot_bit_extract",
        Op::GroupNonUniformBallotFindLSB => "ballot_find_lsb",
        Op::GroupNonUniformBallotFindMSB => "ballot_find_msb",
        Op::GroupNonUniformShuffle => "shuffle",
        Op::GroupNonUniformShuffleXor => "shuffle_xor",
        Op::GroupNonUniformShuffleUp => "shuffle_up",
        Op::GroupNonUniformShuffleDown => "shuffle_down",
        _ => return None,
    })
}

/// The functions of `cl_intel_subgroups`, whose arguments are the operands.
fn intel_function(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::SubgroupShuffleINTEL => "shuffle",
        Op::SubgroupShuffleXorINTEL => "shuffle_xor",
        Op::SubgroupShuffleUpINTEL => "shuffle_up",
        Op::SubgroupShuffleDownINTEL => "shuffle_down",
        Op::SubgroupBlockReadINTEL | Op::SubgroupImageBlockReadINTEL => "block_read",
        Op::SubgroupBlockWriteINTEL | Op::SubgroupImageBlockWriteINTEL => "block_write",
        _ => return None,
    })
}

/// What the names of functions on the instruction's scope start with.
pub(super) fn group_name(inst: &Operation) -> Result<&'static str> {
    match Scope::from_u32(inst.number(0)? as u32) {
        Some(Scope::Workgroup) => Ok("work_group"),
        Some(Scope::Subgroup) => Ok("sub_group"),
        _ => Err("its scope is neither the work-group nor the sub-group".into()),
    }
}

pub(super) fn translate(build: &mut Builder, inst: &Operation, ty: &Ty) -> Translated {
    if let Some((combiner, signed)) = combiner(inst.op) {
        return combine(build, inst, combiner, signed, ty).map(Some);
    }
    if let Some(name) = sub_group_function(inst.op) {
        let args = lane_arguments(build, inst, 1)?;
        return build.builtin(&format!("{}_{name}", group_name(inst)?), ty, &args).map(Some);
    }
    if let Some(name) = intel_function(inst.op) {
        return intel_sub_group(build, inst, name, ty).map(Some);
    }
    let group = || group_name(inst);
    let (name, args) = match inst.op {
        Op::GroupAll => (format!("{}_all", group()?), inst.values_from(1)?),
        Op::GroupAny => (format!("{}_any", group()?), inst.values_from(1)?),
        Op::GroupBroadcast if group()? == "sub_group" => {
            ("sub_group_broadcast".into(), lane_arguments(build, inst, 1)?)
        }
        Op::GroupBroadcast => {
            let [value, place] = inst.values(1)?;
            let place = build.elements(&place)?.iter().map(|id| build.size(id)).collect::<Result<Vec<_>>>()?;
            ("work_group_broadcast".into(), [vec![value], place].concat())
        }
        Op::GroupNonUniformBallotBitCount => {
            let names = ["bit_count", "inclusive_scan", "exclusive_scan"];
            let name = names.get(inst.word(1)? as usize).ok_or("its group operation is not supported")?;
            (format!("{}_ballot_{name}", group()?), lane_arguments(build, inst, 2)?)
        }
        Op::GroupNonUniformRotateKHR => {
            let name = format!("{}{}_rotate", group()?, if inst.operands.len() > 3 { "_clustered" } else { "" });
            let mut args = lane_arguments(build, inst, 1)?;
            args.get_mut(1).ok_or("it has no distance")?.unsigned = false;
            (name, args)
        }
        Op::GroupAsyncCopy => return async_copy(build, inst).map(Some),
        Op::GroupWaitEvents => return wait_for_events(build, inst).map(Some),
        Op::ReadClockKHR => {
            let scope = if inst.number(0)? == Scope::Device as u64 { "device" } else { group()? };
            (format!("clock_read_{}{scope}", if ty.length() == 2 { "hilo_" } else { "" }), Vec::new())
        }
        _ => return Ok(None),
    };
    build.builtin(&name, ty, &args).map(Some)
}

/// A value, then numbers of lanes.
fn lane_arguments(build: &mut Builder, inst: &Operation, first: usize) -> Result<Vec<Val>> {
    let mut args: Vec<_> = inst.values_from(first)?.into_iter().map(Val::unsigned).collect();
    for number in args.iter_mut().skip(1) {
        *number = build.resize(number, &Ty::I32, false)?;
    }
    Ok(args)
}

fn combine(build: &mut Builder, inst: &Operation, combiner: &str, signed: bool, ty: &Ty) -> Result<Val> {
    let non_uniform = if format!("{:?}", inst.op).contains("NonUniform") { "non_uniform_" } else { "" };
    let operation = match GroupOperation::from_u32(inst.word(1)?) {
        Some(GroupOperation::Reduce) => format!("{non_uniform}reduce"),
        Some(GroupOperation::InclusiveScan) => format!("{non_uniform}scan_inclusive"),
        Some(GroupOperation::ExclusiveScan) => format!("{non_uniform}scan_exclusive"),
        Some(GroupOperation::ClusteredReduce) => "clustered_reduce".into(),
        _ => return Err("its group operation is not supported".into()),
    };
    let mut args = lane_arguments(build, inst, 2)?;
    args.first_mut().ok_or("it has no value")?.unsigned = !signed;
    build.builtin(&format!("{}_{operation}_{combiner}", group_name(inst)?), ty, &args)
}

fn intel_sub_group(build: &mut Builder, inst: &Operation, name: &str, ty: &Ty) -> Result<Val> {
    let mut args: Vec<_> = inst.values_from(0)?.into_iter().map(Val::unsigned).collect();
    if let [Val { ty: Ty::Image(_), .. }, coordinate, ..] = args.as_mut_slice() {
        coordinate.unsigned = false;
    }
    let mut name = format!("intel_sub_group_{name}");
    if name.contains("block") {
        let data = args.last().filter(|_| matches!(ty, Ty::Void)).map_or(ty, |data| &data.ty);
        let element = match data.bits()? {
            8 => "_uc",
            16 => "_us",
            32 => "",
            _ => "_ul",
        };
        name = format!("{name}{element}{}", width_suffix(data));
    }
    build.builtin(&name, ty, &args)
}

fn async_copy(build: &mut Builder, inst: &Operation) -> Result<Val> {
    let [to, from, count, stride, event] = inst.values(1)?;
    let is_dense = stride.as_number() == Some(1);
    let mut args = vec![to, from, build.size(&count)?];
    if !is_dense {
        args.push(build.size(&stride)?);
    }
    args.push(event.retyped(&Ty::EVENT));
    let kind = if is_dense { "copy" } else { "strided_copy" };
    build.builtin(&format!("async_{}_{kind}", group_name(inst)?), &Ty::EVENT, &args)
}

fn wait_for_events(build: &mut Builder, inst: &Operation) -> Result<Val> {
    let [count, events] = inst.values(1)?;
    let params =
        vec![Param::Scalar(Scalar::Int), Param::Pointer(space::GENERIC, Param::Named("ocl_event".into()).into())];
    let args = [count, build.generic(&events)];
    Ok(build.overload("wait_group_events", params, &Ty::Void, &args))
}
