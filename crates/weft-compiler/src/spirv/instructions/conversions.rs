//! Conversions of numbers and pointers.

use rspirv::spirv::{Decoration, Op};
use weft_llvm::space;

use super::{Operation, Translated};
use crate::spirv::Result;
use crate::spirv::builder::Builder;
use crate::spirv::opencl_c::type_name;
use crate::spirv::ty::Ty;
use crate::spirv::value::Val;

/// What the name of a built-in function ends in.
pub(super) fn rounding_suffix(mode: u32) -> Result<&'static str> {
    ["_rte", "_rtz", "_rtp", "_rtn"].get(mode as usize).copied().ok_or_else(|| "its rounding mode is unknown".into())
}

pub(super) fn translate(build: &mut Builder, inst: &Operation, ty: &Ty) -> Translated {
    use Op::*;
    Ok(Some(match inst.op {
        SConvert | FConvert | ConvertFToS | ConvertSToF => convert(build, inst, true, true, ty)?,
        UConvert | ConvertFToU | ConvertUToF => convert(build, inst, false, false, ty)?,
        SatConvertSToU => convert(build, inst, true, false, ty)?,
        SatConvertUToS => convert(build, inst, false, true, ty)?,
        ConvertFToBF16INTEL => to_bfloat16(build, &inst.value(0)?, ty)?,
        ConvertBF16ToFINTEL => from_bfloat16(build, &inst.value(0)?, ty)?,
        Bitcast
        | ConvertPtrToU
        | ConvertUToPtr
        | PtrCastToGeneric
        | GenericCastToPtr
        | PtrCastToCrossWorkgroupALTERA
        | CrossWorkgroupCastToPtrALTERA => {
            let value = inst.value(0)?;
            reinterpret(build, &value, ty)
        }
        GenericCastToPtrExplicit => {
            let function = match ty.address_space() {
                Some(space::GLOBAL) => "__to_global",
                Some(space::LOCAL) => "__to_local",
                Some(space::PRIVATE) => "__to_private",
                _ => return Err("a generic pointer cannot become such a pointer".into()),
            };
            let pointer = inst.value(0).map(|pointer| build.generic(&pointer))?;
            build.call(function, ty, &[pointer])
        }
        _ => return Ok(None),
    }))
}

fn convert(build: &mut Builder, inst: &Operation, from_signed: bool, to_signed: bool, to: &Ty) -> Result<Val> {
    let value = inst.value(0)?.with_sign(from_signed);
    let saturates = from_signed != to_signed || inst.is_decorated(Decoration::SaturatedConversion);
    let rounding = inst.decoration(Decoration::FPRoundingMode).map(rounding_suffix).transpose()?;
    if saturates || rounding.is_some() {
        let saturation = if saturates && !to.is_float() { "_sat" } else { "" };
        let name = format!("convert_{}{saturation}{}", type_name(to, !to_signed)?, rounding.unwrap_or_default());
        return build.builtin(&name, to, &[value]);
    }
    let operation = match (value.ty.is_float(), to.is_float(), from_signed) {
        (false, false, _) => return build.resize(&value, to, from_signed),
        (true, true, _) if to.bits()? < value.ty.bits()? => "fptrunc",
        (true, true, _) => "fpext",
        (true, false, true) => "fptosi",
        (true, false, false) => "fptoui",
        (false, true, true) => "sitofp",
        (false, true, false) => "uitofp",
    };
    Ok(build.cast(operation, &value, to))
}

/// The high half of a `float`, rounded to the nearest even. A NaN stays one.
fn to_bfloat16(build: &mut Builder, value: &Val, to: &Ty) -> Result<Val> {
    const QUIET: u32 = 0x0040_0000;
    let words = value.ty.with_scalar(Ty::I32);
    let number = |number: u32| Val::splat(&words, number);
    let bits = build.cast("bitcast", value, &words);
    let high = build.binary("lshr", &bits, &number(16));
    let odd = build.binary("and", &high, &number(1));
    let bias = build.binary("add", &odd, &number(0x7fff));
    let (rounded, quiet) = (build.binary("add", &bits, &bias), build.binary("or", &bits, &number(QUIET)));
    let is_nan = build.compare("fcmp uno", value, value);
    let chosen = build.select(&is_nan, &quiet, &rounded);
    let result = build.binary("lshr", &chosen, &number(16));
    build.resize(&result, to, false)
}

fn from_bfloat16(build: &mut Builder, value: &Val, to: &Ty) -> Result<Val> {
    let wide = build.resize(value, &value.ty.with_scalar(Ty::I32), false)?;
    let bits = build.binary("shl", &wide, &Val::splat(&wide.ty, 16));
    Ok(build.cast("bitcast", &bits, to))
}

/// Handles count as pointers: translators make the null ones from integers.
fn reinterpret(build: &mut Builder, value: &Val, to: &Ty) -> Val {
    let whole = |ty: &Ty| if matches!(ty, Ty::Int(_)) { ty.clone() } else { Ty::I64 };
    match (value.ty.address_space(), to.address_space()) {
        (Some(_), Some(_)) => build.cast("addrspacecast", value, to),
        (None, None) => build.cast("bitcast", value, to),
        (Some(_), None) => {
            let address = build.cast("ptrtoint", value, &whole(to));
            build.cast("bitcast", &address, to)
        }
        (None, Some(_)) => {
            let address = build.cast("bitcast", value, &whole(&value.ty));
            build.cast("inttoptr", &address, to)
        }
    }
}
