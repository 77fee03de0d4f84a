//! The extended instructions of `OpenCL.std`, whose names are nearly those of OpenCL C.

use rspirv::spirv::{Op, OpenclStd100Op as Std};
use weft_llvm::space;

use super::conversions::rounding_suffix;
use super::{Operation, Translated};
use crate::spirv::Result;
use crate::spirv::builder::Builder;
use crate::spirv::opencl_c::width_suffix;
use crate::spirv::ty::Ty;
use crate::spirv::value::{Val, list};

/// The operands before it are the instruction set and the instruction's number.
const FIRST_ARGUMENT: usize = 2;

pub(super) fn translate(build: &mut Builder, inst: &Operation, ty: &Ty) -> Translated {
    if inst.op != Op::ExtInst {
        return Ok(None);
    }
    let known_set = inst.module.preamble.is_opencl_std(inst.word(0)?);
    let op = Std::from_u32(inst.word(1)?).filter(|_| known_set).ok_or("the extended instruction is unknown")?;
    let name = format!("{op:?}");
    Ok(Some(match op {
        Std::prefetch => Val::new(&Ty::Void, "poison"),
        Std::printf => printf(build, inst)?,
        _ if name.starts_with("vload") => load(build, inst, &name, ty)?,
        _ if name.starts_with("vstore") => store(build, inst, &name)?,
        _ if ty.has_odd_width() => on_odd_width(build, op, inst.values_from(FIRST_ARGUMENT)?, ty)?,
        _ => build.builtin(function_name(op, &name), ty, &signed_arguments(inst, op, &name)?)?,
    }))
}

fn function_name(op: Std, name: &str) -> &str {
    match op {
        Std::fclamp => "clamp",
        Std::fmax_common => "max",
        Std::fmin_common => "min",
        _ => name.strip_prefix("s_").or(name.strip_prefix("u_")).unwrap_or(name),
    }
}

/// The arguments, with the signs that choose the overload.
fn signed_arguments(inst: &Operation, op: Std, name: &str) -> Result<Vec<Val>> {
    let mut args = inst.values_from(FIRST_ARGUMENT)?;
    args.iter_mut().for_each(|arg| arg.unsigned = name.starts_with("u_"));
    if let (Std::s_upsample | Std::shuffle | Std::shuffle2 | Std::nan, Some(last)) = (op, args.last_mut()) {
        last.unsigned = true;
    }
    Ok(args)
}

/// Translators make these instructions of LLVM's intrinsics, which have every width.
fn on_odd_width(build: &mut Builder, op: Std, mut args: Vec<Val>, ty: &Ty) -> Result<Val> {
    let intrinsic = match op {
        Std::s_min => "smin",
        Std::s_max => "smax",
        Std::u_min => "umin",
        Std::u_max => "umax",
        Std::s_add_sat => "sadd.sat",
        Std::u_add_sat => "uadd.sat",
        Std::s_sub_sat => "ssub.sat",
        Std::u_sub_sat => "usub.sat",
        Std::popcount => "ctpop",
        Std::s_abs => "abs",
        Std::clz => "ctlz",
        Std::ctz => "cttz",
        _ => return Err(format!("there is no {op:?} of {ty}")),
    };
    if matches!(op, Std::s_abs | Std::clz | Std::ctz) {
        // No argument gives poison.
        args.push(Val::new(&Ty::Bool, false));
    }
    Ok(build.intrinsic(intrinsic, ty, &args))
}

fn load(build: &mut Builder, inst: &Operation, name: &str, ty: &Ty) -> Result<Val> {
    let [offset, pointer] = inst.values(FIRST_ARGUMENT)?;
    let name = format!("{}{}", name.trim_end_matches('n'), width_suffix(ty));
    let args = [build.size(&offset)?, pointer];
    build.builtin(&name, ty, &args)
}

fn store(build: &mut Builder, inst: &Operation, name: &str) -> Result<Val> {
    let [data, offset, pointer] = inst.values(FIRST_ARGUMENT)?;
    let rounding = if name.ends_with("_r") { rounding_suffix(inst.word(FIRST_ARGUMENT + 3)?)? } else { "" };
    let stem = name.trim_end_matches("_r").trim_end_matches('n');
    let name = format!("{stem}{}{rounding}", width_suffix(&data.ty));
    let args = [data, build.size(&offset)?, pointer];
    build.builtin(&name, &Ty::Void, &args)
}

/// The format may be in any address space, so a call need not match the declaration.
fn printf(build: &mut Builder, inst: &Operation) -> Result<Val> {
    let format = inst.value(FIRST_ARGUMENT)?;
    build.require("printf", || format!("declare i32 @printf({}, ...)\n", Ty::pointer(space::CONSTANT)));
    let args = list(inst.values_from(FIRST_ARGUMENT)?);
    Ok(build.emit(&Ty::I32, format_args!("call i32 ({}, ...) @printf({args})", format.ty)))
}
