//! The extended instructions of `OpenCL.std`, whose names are nearly those of OpenCL C.

use rspirv::spirv::{Op, OpenclStd100Op as Std};
use weft_llvm::space;

use super::Translated;
use super::conversions::rounding_suffix;
use crate::spirv::Result;
use crate::spirv::binary::Instruction;
use crate::spirv::emit::{Val, list, width_suffix};
use crate::spirv::reader::Reader;
use crate::spirv::types::Ty;

impl Reader<'_> {
    pub(super) fn opencl_std(&mut self, inst: &Instruction, ty: &Ty) -> Translated {
        if inst.op != Op::ExtInst {
            return Ok(None);
        }
        let known_set = self.instruction_sets.contains_key(&inst.word(0)?);
        let op = Std::from_u32(inst.word(1)?).filter(|_| known_set).ok_or("the extended instruction is unknown")?;
        let name = format!("{op:?}");
        Ok(Some(match op {
            Std::prefetch => Val::new(&Ty::Void, "poison"),
            Std::printf => self.printf(inst)?,
            _ if name.starts_with("vload") => {
                let [offset, pointer] = self.operands(inst, 2)?;
                let name = format!("{}{}", name.trim_end_matches('n'), width_suffix(ty));
                let args = [self.size(&offset)?, pointer];
                self.builtin(&name, ty, &args)?
            }
            _ if name.starts_with("vstore") => {
                let [data, offset, pointer] = self.operands(inst, 2)?;
                let rounding = if name.ends_with("_r") { rounding_suffix(inst.word(5)?)? } else { "" };
                let stem = name.trim_end_matches("_r").trim_end_matches('n');
                let name = format!("{stem}{}{rounding}", width_suffix(&data.ty));
                let args = [data, self.size(&offset)?, pointer];
                self.builtin(&name, ty, &args)?
            }
            _ => {
                let mut args = self.values_of(inst.rest(2))?;
                let count = args.len();
                for (index, arg) in args.iter_mut().enumerate() {
                    let only_last = matches!(op, Std::s_upsample | Std::shuffle | Std::shuffle2 | Std::nan);
                    arg.unsigned = name.starts_with("u_") || only_last && index + 1 == count;
                }
                let name = match op {
                    Std::fclamp => "clamp",
                    Std::fmax_common => "max",
                    Std::fmin_common => "min",
                    _ => name.strip_prefix("s_").or(name.strip_prefix("u_")).unwrap_or(&name),
                };
                self.builtin(name, ty, &args)?
            }
        }))
    }

    fn printf(&mut self, inst: &Instruction) -> Result<Val> {
        let format = self.operand(inst, 2)?;
        let mut args = vec![self.in_space(&format, space::CONSTANT)];
        args.extend(self.values_of(inst.rest(3))?);
        let params = format!("({}, ...)", args[0].ty);
        self.support.insert("printf".into(), format!("declare i32 @printf{params}\n"));
        Ok(self.emit(&Ty::I32, format_args!("call i32 {params} @printf({})", list(args))))
    }
}
