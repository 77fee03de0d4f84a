//! Constants, with the values that the host gave to specialisation constants.

use rspirv::spirv::{Decoration, Op};
use weft_llvm::Module;

use super::binary::Instruction;
use super::builder::{Builder, Support};
use super::declarations::Declarations;
use super::globals::{Derived, Global};
use super::scope::Scope;
use super::ty::Ty;
use super::value::{Val, list};
use super::{Result, instructions};

/// A composite's text repeats that of its members, so a few instructions could ask for any amount.
const MAX_CONSTANT_BYTES: usize = 512 << 20;
/// Each step lists all those before it.
const MAX_DERIVATIONS: usize = 64;

pub struct Constants<'a> {
    specialisations: &'a [(u32, Vec<u8>)],
    /// Of the text of all composites.
    composite_bytes: usize,
}

impl<'a> Constants<'a> {
    pub fn new(specialisations: &'a [(u32, Vec<u8>)]) -> Self {
        Self { specialisations, composite_bytes: 0 }
    }

    pub fn read(&mut self, inst: &Instruction<'a>, module: &Declarations) -> Result<Global<'a>> {
        let ty = module.types.get(inst.type_id)?;
        let given = module.preamble.decorations.literal(inst.id, Decoration::SpecId).and_then(|id| self.given(id));
        let given_truth = given.as_ref().map(|words| words.iter().any(|&word| word != 0));
        Ok(Global::Constant(match inst.op {
            Op::Undef => Val::new(&ty, "undef"),
            Op::ConstantNull => Val::zero(&ty),
            Op::ConstantTrue | Op::SpecConstantTrue => Val::new(&ty, given_truth.unwrap_or(true)),
            Op::ConstantFalse | Op::SpecConstantFalse => Val::new(&ty, given_truth.unwrap_or(false)),
            Op::Constant | Op::SpecConstant => Val::literal(&ty, given.as_deref().unwrap_or(inst.operands))?,
            Op::ConstantComposite | Op::SpecConstantComposite => self.composite(&ty, inst, module)?,
            Op::SpecConstantOp => return evaluate(&ty, inst, module),
            Op::ConstantSampler => return sampler_bits(inst).map(Global::Sampler),
            _ => return Err("it is not supported".into()),
        }))
    }

    /// The host's value for a specialisation constant, as the words of a literal.
    fn given(&self, id: u32) -> Option<Vec<u32>> {
        let (_, bytes) = self.specialisations.iter().rev().find(|(own, _)| *own == id)?;
        Some(bytes.chunks(4).map(|word| word.iter().rev().fold(0, |bits, &byte| bits << 8 | u32::from(byte))).collect())
    }

    fn composite(&mut self, ty: &Ty, inst: &Instruction, module: &Declarations) -> Result<Val> {
        let members = inst.operands.iter().map(|&id| module.globals.constant(id)).collect::<Result<Vec<_>>>()?;
        self.composite_bytes += members.iter().map(|member| member.text.len()).sum::<usize>();
        if self.composite_bytes > MAX_CONSTANT_BYTES {
            return Err("the module's constants are too large".into());
        }
        if ty.count() != Some(members.len() as u64) {
            return Err(format!("{} members do not make a {ty}", members.len()));
        }
        let (open, close) = match ty {
            Ty::Vector(..) => ("<", ">"),
            Ty::Struct(layout) => layout.brackets(),
            _ => ("[", "]"),
        };
        Ok(Val::new(ty, format_args!("{open} {} {close}", list(&members))))
    }
}

/// The `CLK_*` bits.
fn sampler_bits(inst: &Instruction) -> Result<u32> {
    const FILTER_NEAREST: u32 = 0x10;
    let &[addressing @ 0..=4, normalized @ 0..=1, filter @ 0..=1] = inst.operands else {
        return Err("OpenCL has no such sampler".into());
    };
    Ok(normalized | addressing << 1 | FILTER_NEAREST << filter)
}

/// Writes the operation as a function's body, and has LLVM fold that.
fn evaluate<'a>(ty: &Ty, inst: &Instruction<'a>, module: &Declarations) -> Result<Global<'a>> {
    let mut inner = *inst;
    inner.op = Op::from_u32(inst.word(0)?).ok_or("its operation is unknown")?;
    inner.operands = &inst.operands[1..];
    let mut support = Support::new();
    let mut build = Builder::new(&module.types, &mut support);
    let scope = Scope::new(module);
    let result = instructions::translate(&mut build, &scope, &inner, ty)?;
    match scope.into_prologue() {
        needs if needs.len() > MAX_DERIVATIONS => {
            return Err(format!("it is over the limit of {MAX_DERIVATIONS} steps from a built-in variable"));
        }
        needs if !needs.is_empty() => {
            return Ok(Global::Derived(Derived { operation: inner, result: result.ty, needs }));
        }
        _ if result.is_constant() => return Ok(Global::Constant(result)),
        _ => {}
    }
    let text = format!("{}define {ty} @f() {{\n{}  ret {result}\n}}", module.types.text(), build.take_text());
    // In the current context the structs' names would be taken for good.
    // SAFETY: only text goes in and comes out, and the parser and the verifier check it.
    let folded = unsafe { weft_llvm::with_context(|| fold(&text)) }?;
    let without_type = folded.strip_prefix(&format!("{ty} ")).ok_or("its value is not a plain constant")?;
    Ok(Global::Constant(Val::new(ty, without_type)))
}

/// What the function `f` of a module's text returns.
fn fold(text: &str) -> Result<String> {
    let module = Module::from_text(text).map_err(|message| super::parser_complaint(&message))?;
    module.verify()?;
    module.run_passes("instsimplify", None)?;
    let returned = module.function("f").and_then(|f| f.entry().terminator()?.operands().pop());
    let constant = returned.filter(|value| value.is_constant()).ok_or("its value is not a constant")?;
    Ok(format!("{constant:?}"))
}
