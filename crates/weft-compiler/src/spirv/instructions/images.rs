//! Reads, writes and queries of images.

use rspirv::spirv::{ImageOperands, Op};

use super::{Operation, Translated};
use crate::spirv::Result;
use crate::spirv::builder::Builder;
use crate::spirv::ty::{Image, Ty};
use crate::spirv::value::Val;

/// SPIR-V numbers channel types and orders from 0, OpenCL from `CL_SNORM_INT8` and `CL_R`.
const FIRST_CHANNEL_TYPE: u32 = 0x10d0;
const FIRST_CHANNEL_ORDER: u32 = 0x10b0;

fn image_of(value: &Val) -> Result<Image> {
    match value.ty {
        Ty::Image(image) | Ty::SampledImage(image) => Ok(image),
        _ => Err("its first operand is not an image".into()),
    }
}

/// The end of the name of `read_image` or `write_image`.
fn colour_suffix(colour: &Ty, operands: ImageOperands) -> &'static str {
    match colour.scalar() {
        Ty::Float(16) => "h",
        Ty::Float(_) => "f",
        _ if operands.contains(ImageOperands::ZERO_EXTEND) => "ui",
        _ => "i",
    }
}

pub(super) fn translate(build: &mut Builder, inst: &Operation, ty: &Ty) -> Translated {
    Ok(Some(match inst.op {
        Op::SampledImage => inst.values::<2>(0).and_then(|pair| build.compose(ty, &pair))?,
        Op::Image => inst.value(0).map(|pair| build.emit(ty, format_args!("extractvalue {pair}, 0")))?,
        Op::ImageRead | Op::ImageFetch | Op::ImageSampleExplicitLod => {
            let (args, operands) = locate(build, inst, 2)?;
            let colour = ty.scalar().vector(if image_of(&args[0])?.depth { 1 } else { 4 });
            let texel = build.builtin(&format!("read_image{}", colour_suffix(ty, operands)), &colour, &args)?;
            with_length(build, &texel, ty.length())?
        }
        Op::ImageWrite => {
            let ((mut args, operands), texel) = (locate(build, inst, 3)?, inst.value(2)?);
            let suffix = colour_suffix(&texel.ty, operands);
            let length = if image_of(&args[0])?.depth { 1 } else { 4 };
            args.push(with_length(build, &texel, length)?.with_sign(suffix != "ui"));
            build.builtin(&format!("write_image{suffix}"), ty, &args)?
        }
        Op::ImageQueryFormat => query(build, inst, "channel_data_type", FIRST_CHANNEL_TYPE, ty)?,
        Op::ImageQueryOrder => query(build, inst, "channel_order", FIRST_CHANNEL_ORDER, ty)?,
        Op::ImageQueryLevels => query(build, inst, "num_mip_levels", 0, ty)?,
        Op::ImageQuerySize | Op::ImageQuerySizeLod => image_size(build, inst, ty)?,
        _ => return Ok(None),
    }))
}

/// The arguments that say which texel is meant, and the image operands, whose mask is operand `mask_index`.
fn locate(build: &mut Builder, inst: &Operation, mask_index: usize) -> Result<(Vec<Val>, ImageOperands)> {
    let [first, coordinate] = inst.values(0)?;
    let image = image_of(&first)?;
    let mut args = match first.ty {
        Ty::SampledImage(_) => [(Ty::Image(image), 0), (Ty::Sampler, 1)]
            .map(|(ty, index)| build.emit(&ty, format_args!("extractvalue {first}, {index}")))
            .into(),
        _ => vec![first],
    };
    args.push(with_length(build, &coordinate, (image.dimensions + u32::from(image.arrayed)).next_power_of_two())?);

    let operands = ImageOperands::from_bits_retain(inst.word(mask_index).unwrap_or(0));
    let hints = ImageOperands::SIGN_EXTEND | ImageOperands::ZERO_EXTEND | ImageOperands::NONTEMPORAL;
    match operands - hints {
        ImageOperands::LOD => {
            let level = inst.value(mask_index + 1)?;
            // Sampling always names a level, also where the image has none.
            let is_zero = ["0", "zeroinitializer", "bitcast (i32 0 to float)"].contains(&&*level.text);
            args.extend((!is_zero).then_some(level));
        }
        ImageOperands::GRAD => {
            for gradient in inst.values::<2>(mask_index + 1)? {
                args.push(with_length(build, &gradient, image.dimensions.next_power_of_two())?);
            }
        }
        others if others.is_empty() => {}
        others => return Err(format!("OpenCL has no {others:?}")),
    }
    Ok((args, operands))
}

/// Drops elements, or adds zeros.
fn with_length(build: &mut Builder, value: &Val, length: u32) -> Result<Val> {
    if value.ty.length() == length {
        return Ok(value.clone());
    }
    let mut elements = build.elements(value)?;
    elements.truncate(length as usize);
    build.compose(&value.ty.scalar().vector(length), &elements)
}

fn query(build: &mut Builder, inst: &Operation, what: &str, first: u32, ty: &Ty) -> Result<Val> {
    let image = inst.value(0)?;
    let answer = build.builtin(&format!("get_image_{what}"), &Ty::I32, &[image])?;
    let answer = build.binary("sub", &answer, &Val::i32(first));
    build.resize(&answer, ty, false)
}

fn image_size(build: &mut Builder, inst: &Operation, ty: &Ty) -> Result<Val> {
    let (value, element) = (inst.value(0)?, ty.scalar());
    let image = image_of(&value)?;
    let mut sizes = Vec::new();
    for what in &["width", "height", "depth"][..image.dimensions as usize] {
        let mut size = query(build, inst, what, 0, element)?;
        if inst.op == Op::ImageQuerySizeLod {
            let level = inst.value(1).and_then(|level| build.resize(&level, element, false))?;
            let halved = build.binary("lshr", &size, &level);
            size = build.builtin("max", element, &[halved, Val::new(element, 1)])?;
        }
        sizes.push(size);
    }
    if image.arrayed {
        let layers = build.builtin("get_image_array_size", &Ty::I64, &[value])?;
        sizes.push(build.resize(&layers, element, false)?);
    }
    build.compose(ty, &sizes)
}
