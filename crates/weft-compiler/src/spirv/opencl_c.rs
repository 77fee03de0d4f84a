//! What OpenCL C calls a type, in the names and signatures of built-in functions.

use rspirv::spirv::AccessQualifier;
use weft_builtins::{Param, Scalar};

use super::Result;
use super::ty::Ty;

pub fn scalar(ty: &Ty, unsigned: bool) -> Result<Scalar> {
    let either = |signed, without_sign| Ok(if unsigned { without_sign } else { signed });
    match ty {
        Ty::Int(8) => either(Scalar::Char, Scalar::UChar),
        Ty::Int(16) => either(Scalar::Short, Scalar::UShort),
        Ty::Int(32) => either(Scalar::Int, Scalar::UInt),
        Ty::Int(64) => either(Scalar::Long, Scalar::ULong),
        Ty::Float(16) => Ok(Scalar::Half),
        Ty::Float(32) => Ok(Scalar::Float),
        Ty::Float(_) => Ok(Scalar::Double),
        _ => Err(format!("{ty} is not a numeric type of OpenCL C")),
    }
}

/// A numeric type's name in OpenCL C.
pub fn type_name(ty: &Ty, unsigned: bool) -> Result<String> {
    Ok(format!("{:?}{}", scalar(ty.scalar(), unsigned)?, width_suffix(ty)).to_lowercase())
}

/// What names such as `vload4` end in.
pub fn width_suffix(ty: &Ty) -> String {
    if ty.length() == 1 { String::new() } else { ty.length().to_string() }
}

/// A parameter that is no pointer.
pub fn plain_param(ty: &Ty, unsigned: bool) -> Result<Param> {
    Ok(match ty {
        Ty::Vector(element, length) => Param::Vector(scalar(element, unsigned)?, *length),
        Ty::Sampler => Param::Named("ocl_sampler".into()),
        Ty::Handle(name) => Param::Named((*name).into()),
        Ty::Image(image) => {
            let access = match image.access {
                AccessQualifier::ReadOnly => "ro",
                AccessQualifier::WriteOnly => "wo",
                AccessQualifier::ReadWrite => "rw",
            };
            Param::Named(format!("ocl_{}_{access}", image.name()))
        }
        _ => Param::Scalar(scalar(ty, unsigned)?),
    })
}
