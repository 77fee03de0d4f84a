//! Constants, with the values that the host gave to specialisation constants.

use rspirv::spirv::{Decoration, Op};
use weft_llvm::Module;

use super::Result;
use super::binary::Instruction;
use super::emit::{Val, list};
use super::reader::Reader;
use super::types::Ty;
use super::variables::PerFunction;

/// A composite's text repeats that of its members, so a few instructions could ask for any amount.
const MAX_CONSTANT_BYTES: usize = 512 << 20;

impl Reader<'_> {
    pub fn declare_constant(&mut self, inst: &Instruction) -> Result<()> {
        if !inst.op.is_constant() && inst.op != Op::Undef {
            return Err("it is not supported outside a function".into());
        }
        let ty = self.ty(inst.type_id)?;
        let id = self.decorations.literal(inst.id, Decoration::SpecId);
        let given = self.specialisations.iter().rev().find(|(own, _)| Some(*own) == id);
        let given = given.map(|(_, bytes)| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)));
        let own = || inst.operands.iter().rev().fold(0, |bits, &word| bits << 32 | u64::from(word));
        let value = match inst.op {
            Op::Undef => Val::new(&ty, "undef"),
            Op::ConstantNull => Val::zero(&ty),
            Op::ConstantTrue | Op::SpecConstantTrue => Val::new(&ty, given != Some(0)),
            Op::ConstantFalse | Op::SpecConstantFalse => Val::new(&ty, given.unwrap_or(0) != 0),
            Op::Constant | Op::SpecConstant => number(&ty, given.unwrap_or_else(own))?,
            Op::ConstantComposite | Op::SpecConstantComposite => self.composite(&ty, inst)?,
            Op::SpecConstantOp => self.evaluate(&ty, inst)?,
            Op::ConstantSampler => {
                let &[addressing @ 0..=4, normalized @ 0..=1, filter @ 0..=1] = inst.operands else {
                    return Err("OpenCL has no such sampler".into());
                };
                self.per_function.insert(inst.id, PerFunction::Sampler(normalized | addressing << 1 | 0x10 << filter));
                return Ok(());
            }
            _ => return Err("it is not supported".into()),
        };
        self.values.insert(inst.id, value);
        Ok(())
    }

    fn composite(&mut self, ty: &Ty, inst: &Instruction) -> Result<Val> {
        let members = self.values_of(inst.operands)?;
        self.constant_bytes += members.iter().map(|member| member.text.len()).sum::<usize>();
        if self.constant_bytes > MAX_CONSTANT_BYTES {
            return Err("the module's constants are too large".into());
        }
        if ty.count() != Some(members.len() as u64) {
            return Err(format!("{} members do not make a {ty}", members.len()));
        }
        let (open, close) = match ty {
            Ty::Vector(..) => ("<", ">"),
            Ty::Struct(layout) if layout.packed => ("<{", "}>"),
            Ty::Struct(_) => ("{", "}"),
            _ => ("[", "]"),
        };
        Ok(Val::new(ty, format_args!("{open} {} {close}", list(&members))))
    }

    /// Writes the operation as a function's body, and has LLVM fold that.
    fn evaluate(&mut self, ty: &Ty, inst: &Instruction) -> Result<Val> {
        let mut inner = *inst;
        inner.op = Op::from_u32(inst.word(0)?).ok_or("its operation is unknown")?;
        inner.operands = &inst.operands[1..];
        let result = self.translate(&inner, ty)?;
        let body = std::mem::take(&mut self.body).text;
        if result.is_constant() {
            return Ok(result);
        }
        let text = format!("{}define {ty} @f() {{\n{body}  ret {result}\n}}", self.struct_text);
        // In the current context the structs' names would be taken for good.
        let folded = weft_llvm::with_context(|| {
            let module = Module::from_text(&text).map_err(|message| super::parser_complaint(&message))?;
            module.verify()?;
            module.run_passes("instsimplify", None)?;
            let returned = module.function("f").and_then(|f| f.entry().terminator()?.operands().pop());
            let constant = returned.filter(|value| value.is_constant()).ok_or("its value is not a constant")?;
            Result::Ok(format!("{constant:?}"))
        })?;
        let without_type = folded.strip_prefix(&format!("{ty} ")).ok_or("its value is not a plain constant")?;
        Ok(Val::new(ty, without_type))
    }
}

fn number(ty: &Ty, bits: u64) -> Result<Val> {
    match *ty {
        Ty::Int(width) => Ok(Val::new(ty, bits & u64::MAX >> (64 - width))),
        Ty::Float(width) => {
            Ok(Val::new(ty, format_args!("bitcast (i{width} {} to {ty})", bits & u64::MAX >> (64 - width))))
        }
        _ => Err(format!("{ty} is not a scalar number")),
    }
}
