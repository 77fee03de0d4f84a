//! Pipes. The functions that Clang calls take the same operands, in the same order.

use rspirv::spirv::{AccessQualifier, Op};

use super::groups::group_name;
use super::{Operation, Translated};
use crate::spirv::builder::Builder;
use crate::spirv::ty::Ty;

pub(super) fn translate(build: &mut Builder, inst: &Operation, ty: &Ty) -> Translated {
    let (name, by_group) = match inst.op {
        Op::ReadPipe => ("read_pipe_2", false),
        Op::WritePipe => ("write_pipe_2", false),
        Op::ReservedReadPipe => ("read_pipe_4", false),
        Op::ReservedWritePipe => ("write_pipe_4", false),
        Op::ReserveReadPipePackets => ("reserve_read_pipe", false),
        Op::ReserveWritePipePackets => ("reserve_write_pipe", false),
        Op::CommitReadPipe => ("commit_read_pipe", false),
        Op::CommitWritePipe => ("commit_write_pipe", false),
        Op::GetNumPipePackets => ("get_pipe_num_packets", false),
        Op::GetMaxPipePackets => ("get_pipe_max_packets", false),
        Op::GroupReserveReadPipePackets => ("reserve_read_pipe", true),
        Op::GroupReserveWritePipePackets => ("reserve_write_pipe", true),
        Op::GroupCommitReadPipe => ("commit_read_pipe", true),
        Op::GroupCommitWritePipe => ("commit_write_pipe", true),
        Op::IsValidReserveId => {
            let args = inst.values_from(0)?;
            return Ok(Some(build.overload("is_valid_reserve_id", build.params(&args)?, &Ty::Bool, &args)));
        }
        _ => return Ok(None),
    };
    let mut args = inst.values_from(by_group.into())?;
    for pointer in args.iter_mut().filter(|arg| matches!(arg.ty, Ty::Pointer { .. })) {
        *pointer = build.generic(pointer);
    }
    let symbol = match args.first().map(|pipe| &pipe.ty) {
        Some(Ty::Pipe(_)) if by_group => format!("__{}_{name}", group_name(inst)?),
        Some(Ty::Pipe(AccessQualifier::ReadOnly)) if name.starts_with("get") => format!("__{name}_ro"),
        Some(Ty::Pipe(_)) if name.starts_with("get") => format!("__{name}_wo"),
        Some(Ty::Pipe(_)) => format!("__{name}"),
        _ => return Err("it names no pipe".into()),
    };
    Ok(Some(build.call(&symbol, ty, &args)))
}
