//! Operations of whole work-groups and sub-groups.

use rspirv::spirv::{GroupOperation, Op, Scope};
use weft_builtins::{Param, Scalar};
use weft_llvm::space;

use super::Translated;
use crate::spirv::Result;
use crate::spirv::binary::{Id, Instruction};
use crate::spirv::emit::{Val, width_suffix};
use crate::spirv::reader::Reader;
use crate::spirv::types::Ty;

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

impl Reader<'_> {
    /// What the names of functions on the scope `id` start with.
    pub(super) fn group_name(&self, id: Id) -> Result<&'static str> {
        match Scope::from_u32(self.number(id)? as u32) {
            Some(Scope::Workgroup) => Ok("work_group"),
            Some(Scope::Subgroup) => Ok("sub_group"),
            _ => Err("its scope is neither the work-group nor the sub-group".into()),
        }
    }

    pub(super) fn group(&mut self, inst: &Instruction, ty: &Ty) -> Translated {
        if let Some((combiner, signed)) = combiner(inst.op) {
            return self.combine(inst, combiner, signed, ty).map(Some);
        }
        if let Some(name) = sub_group_function(inst.op) {
            let args = self.lane_arguments(inst.rest(1))?;
            return self.builtin(&format!("{}_{name}", self.group_name(inst.word(0)?)?), ty, &args).map(Some);
        }
        if let Some(name) = intel_function(inst.op) {
            return self.intel_sub_group(inst, name, ty).map(Some);
        }
        let group = || self.group_name(inst.word(0)?);
        let (name, args) = match inst.op {
            Op::GroupAll => (format!("{}_all", group()?), self.values_of(inst.rest(1))?),
            Op::GroupAny => (format!("{}_any", group()?), self.values_of(inst.rest(1))?),
            Op::GroupBroadcast if group()? == "sub_group" => {
                ("sub_group_broadcast".into(), self.lane_arguments(inst.rest(1))?)
            }
            Op::GroupBroadcast => {
                let [value, place] = self.operands(inst, 1)?;
                let place = self.elements(&place)?.iter().map(|id| self.size(id)).collect::<Result<Vec<_>>>()?;
                ("work_group_broadcast".into(), [vec![value], place].concat())
            }
            Op::GroupNonUniformBallotBitCount => {
                let names = ["bit_count", "inclusive_scan", "exclusive_scan"];
                let name = names.get(inst.word(1)? as usize).ok_or("its group operation is not supported")?;
                (format!("{}_ballot_{name}", group()?), self.lane_arguments(inst.rest(2))?)
            }
            Op::GroupNonUniformRotateKHR => {
                let name = format!("{}{}_rotate", group()?, if inst.operands.len() > 3 { "_clustered" } else { "" });
                let mut args = self.lane_arguments(inst.rest(1))?;
                args.get_mut(1).ok_or("it has no distance")?.unsigned = false;
                (name, args)
            }
            Op::GroupAsyncCopy => return self.async_copy(inst).map(Some),
            Op::GroupWaitEvents => {
                let [count, events] = self.operands(inst, 1)?;
                let params = vec![
                    Param::Scalar(Scalar::Int),
                    Param::Pointer(space::GENERIC, Param::Named("ocl_event".into()).into()),
                ];
                let args = [count, self.generic(&events)];
                return Ok(Some(self.overload("wait_group_events", params, ty, &args)));
            }
            Op::ReadClockKHR => {
                let scope = if self.number(inst.word(0)?)? == Scope::Device as u64 { "device" } else { group()? };
                (format!("clock_read_{}{scope}", if ty.length() == 2 { "hilo_" } else { "" }), Vec::new())
            }
            _ => return Ok(None),
        };
        self.builtin(&name, ty, &args).map(Some)
    }

    /// A value, then numbers of lanes.
    fn lane_arguments(&mut self, ids: &[Id]) -> Result<Vec<Val>> {
        let mut args: Vec<_> = self.values_of(ids)?.into_iter().map(Val::unsigned).collect();
        for number in args.iter_mut().skip(1) {
            *number = self.resize(number, &Ty::I32, false)?;
        }
        Ok(args)
    }

    fn combine(&mut self, inst: &Instruction, combiner: &str, signed: bool, ty: &Ty) -> Result<Val> {
        let non_uniform = if format!("{:?}", inst.op).contains("NonUniform") { "non_uniform_" } else { "" };
        let operation = match GroupOperation::from_u32(inst.word(1)?) {
            Some(GroupOperation::Reduce) => format!("{non_uniform}reduce"),
            Some(GroupOperation::InclusiveScan) => format!("{non_uniform}scan_inclusive"),
            Some(GroupOperation::ExclusiveScan) => format!("{non_uniform}scan_exclusive"),
            Some(GroupOperation::ClusteredReduce) => "clustered_reduce".into(),
            _ => return Err("its group operation is not supported".into()),
        };
        let mut args = self.lane_arguments(inst.rest(2))?;
        args.first_mut().ok_or("it has no value")?.unsigned = !signed;
        self.builtin(&format!("{}_{operation}_{combiner}", self.group_name(inst.word(0)?)?), ty, &args)
    }

    fn intel_sub_group(&mut self, inst: &Instruction, name: &str, ty: &Ty) -> Result<Val> {
        let mut args: Vec<_> = self.values_of(inst.operands)?.into_iter().map(Val::unsigned).collect();
        if let [Val { ty: Ty::Image(_), .. }, coordinate, ..] = args.as_mut_slice() {
            coordinate.unsigned = false;
        }
        let mut name = format!("intel_sub_group_{name}");
        if name.contains("block") {
            let data = args.last().filter(|_| matches!(ty, Ty::Void)).map_or(ty, |data| &data.ty);
            let element = ["_uc", "_us", "", "_ul"][data.bits()?.ilog2() as usize - 3];
            name = format!("{name}{element}{}", width_suffix(data));
        }
        self.builtin(&name, ty, &args)
    }

    fn async_copy(&mut self, inst: &Instruction) -> Result<Val> {
        let [to, from, count, stride, event] = self.operands(inst, 1)?;
        let is_dense = stride.as_number() == Some(1);
        let mut args = vec![to, from, self.size(&count)?];
        if !is_dense {
            args.push(self.size(&stride)?);
        }
        args.push(event.retyped(&Ty::EVENT));
        let kind = if is_dense { "copy" } else { "strided_copy" };
        self.builtin(&format!("async_{}_{kind}", self.group_name(inst.word(0)?)?), &Ty::EVENT, &args)
    }
}
