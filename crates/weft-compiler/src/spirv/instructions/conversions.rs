//! Conversions of numbers and pointers.

use rspirv::spirv::{Decoration, Op};
use weft_llvm::space;

use super::Translated;
use crate::spirv::Result;
use crate::spirv::binary::Instruction;
use crate::spirv::emit::{Val, type_name};
use crate::spirv::reader::Reader;
use crate::spirv::types::Ty;

/// What the name of a built-in function ends in.
pub(super) fn rounding_suffix(mode: u32) -> Result<&'static str> {
    ["_rte", "_rtz", "_rtp", "_rtn"].get(mode as usize).copied().ok_or_else(|| "its rounding mode is unknown".into())
}

impl Reader<'_> {
    pub(super) fn conversion(&mut self, inst: &Instruction, ty: &Ty) -> Translated {
        use Op::*;
        Ok(Some(match inst.op {
            SConvert | FConvert | ConvertFToS | ConvertSToF => self.convert(inst, true, true, ty)?,
            UConvert | ConvertFToU | ConvertUToF => self.convert(inst, false, false, ty)?,
            SatConvertSToU => self.convert(inst, true, false, ty)?,
            SatConvertUToS => self.convert(inst, false, true, ty)?,
            Bitcast | ConvertPtrToU | ConvertUToPtr | PtrCastToGeneric | GenericCastToPtr => {
                let value = self.operand(inst, 0)?;
                self.reinterpret(&value, ty)
            }
            GenericCastToPtrExplicit => {
                let function = match ty.address_space() {
                    Some(space::GLOBAL) => "__to_global",
                    Some(space::LOCAL) => "__to_local",
                    Some(space::PRIVATE) => "__to_private",
                    _ => return Err("a generic pointer cannot become such a pointer".into()),
                };
                let pointer = self.operand(inst, 0).map(|pointer| self.generic(&pointer))?;
                self.call(function, ty, &[pointer])
            }
            _ => return Ok(None),
        }))
    }

    fn convert(&mut self, inst: &Instruction, from_signed: bool, to_signed: bool, to: &Ty) -> Result<Val> {
        let value = self.operand(inst, 0)?.with_sign(from_signed);
        let saturates = from_signed != to_signed || self.decorations.has(inst.id, Decoration::SaturatedConversion);
        let rounding =
            self.decorations.literal(inst.id, Decoration::FPRoundingMode).map(rounding_suffix).transpose()?;
        if saturates || rounding.is_some() {
            let saturation = if saturates && !to.is_float() { "_sat" } else { "" };
            let name = format!("convert_{}{saturation}{}", type_name(to, !to_signed)?, rounding.unwrap_or_default());
            return self.builtin(&name, to, &[value]);
        }
        let operation = match (value.ty.is_float(), to.is_float(), from_signed) {
            (false, false, _) => return self.resize(&value, to, from_signed),
            (true, true, _) if to.bits()? < value.ty.bits()? => "fptrunc",
            (true, true, _) => "fpext",
            (true, false, true) => "fptosi",
            (true, false, false) => "fptoui",
            (false, true, true) => "sitofp",
            (false, true, false) => "uitofp",
        };
        Ok(self.cast(operation, &value, to))
    }

    /// Handles count as pointers: translators make the null ones from integers.
    fn reinterpret(&mut self, value: &Val, to: &Ty) -> Val {
        let whole = |ty: &Ty| if matches!(ty, Ty::Int(_)) { ty.clone() } else { Ty::I64 };
        match (value.ty.address_space(), to.address_space()) {
            (Some(_), Some(_)) => self.cast("addrspacecast", value, to),
            (None, None) => self.cast("bitcast", value, to),
            (Some(_), None) => {
                let address = self.cast("ptrtoint", value, &whole(to));
                self.cast("bitcast", &address, to)
            }
            (None, Some(_)) => {
                let address = self.cast("bitcast", value, &whole(&value.ty));
                self.cast("inttoptr", &address, to)
            }
        }
    }
}
