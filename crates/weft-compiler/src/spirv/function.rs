//! The bodies of functions, and their control flow.
//!
//! Each block of SPIR-V stays one block, so phis keep their predecessors.

use std::collections::HashMap;
use std::fmt::Write;

use rspirv::spirv::Op;

use super::binary::{Id, Instruction};
use super::builder::{Builder, Support};
use super::declarations::Declarations;
use super::lines::Lines;
use super::scope::Scope;
use super::ty::Ty;
use super::value::{Val, list};
use super::{Result, instructions};

/// The instructions of one function.
pub struct Function<'a> {
    pub head: &'a Instruction<'a>,
    pub parameters: &'a [Instruction<'a>],
    /// Empty for an imported function.
    blocks: &'a [Instruction<'a>],
}

pub fn split<'a>(all: &'a [Instruction<'a>]) -> Result<Vec<Function<'a>>> {
    let one = |whole: &'a [Instruction<'a>]| {
        let [head @ Instruction { op: Op::Function, .. }, rest @ .., Instruction { op: Op::FunctionEnd, .. }] = whole
        else {
            return Err(whole[0].blame("it does not start a whole function".into()));
        };
        let (parameters, blocks) = rest.split_at(rest.iter().take_while(|i| i.op == Op::FunctionParameter).count());
        Ok(Function { head, parameters, blocks })
    };
    all.split_inclusive(|inst| inst.op == Op::FunctionEnd).map(one).collect()
}

impl Function<'_> {
    /// Gives the text of the function's definition or declaration.
    pub fn write(&self, module: &Declarations, support: &mut Support, lines: &mut Lines) -> Result<String> {
        let signature = module.signature(self.head.id)?;
        let Some(first) = self.blocks.first().filter(|_| !signature.is_supplied()) else {
            return Ok(format!("declare {}\n", signature.head()));
        };
        let (mut scope, mut build) = (Scope::new(module), Builder::new(&module.types, support));
        signature.parameters.iter().for_each(|parameter| scope.define(parameter.id, parameter.value()));

        let (debug_scope, attached) = lines.add_function(&signature.symbol);
        let blocks =
            write_blocks(self.blocks, &mut scope, &mut build, |inst| lines.attachment(debug_scope, Some(inst)))?;
        build.attachment = lines.attachment(debug_scope, None);
        scope.write_prologue(&mut build).map_err(|reason| self.head.blame(reason))?;
        let (head, prologue, allocations) = (signature.head(), build.take_text(), build.into_allocations());
        Ok(format!("define {head}{attached} {{\n{allocations}{prologue}  br label %b{}\n{blocks}}}\n", first.id))
    }
}

fn write_blocks(
    blocks: &[Instruction],
    scope: &mut Scope,
    build: &mut Builder,
    attachment: impl Fn(&Instruction) -> String,
) -> Result<String> {
    let mut flow = Flow::default();
    for inst in blocks {
        build.attachment = attachment(inst);
        write_instruction(inst, &mut flow, scope, build).map_err(|reason| inst.blame(reason))?;
    }
    flow.insert_phis(&build.take_text(), scope)
}

fn write_instruction<'a>(
    inst: &Instruction<'a>,
    flow: &mut Flow<'a>,
    scope: &mut Scope,
    build: &mut Builder,
) -> Result<()> {
    // LLVM's parser would start a block by itself.
    if flow.is_in_block == (inst.op == Op::Label) {
        return Err("each block must start with one label and end with one branch".into());
    }
    if inst.op == Op::Label {
        (flow.block, flow.is_in_block) = (inst.id, true);
        build.start_block(format_args!("b{}", inst.id));
    } else if let Some(terminator) = flow.terminator(inst, scope)? {
        flow.is_in_block = false;
        build.emit(&Ty::Void, terminator);
    } else {
        let ty = if inst.type_id == 0 { Ty::Void } else { scope.module.types.get(inst.type_id)? };
        let result = if inst.op == Op::Phi {
            flow.phis.push(Phi { inst: *inst, block: flow.block, position: build.position() });
            Val::named(&ty, inst.id)
        } else {
            instructions::translate(build, scope, inst, &ty)?
        };
        scope.define(inst.id, result);
    }
    Ok(())
}

/// A phi that is written last, since it may name later values.
struct Phi<'a> {
    inst: Instruction<'a>,
    block: Id,
    /// In the text of the blocks.
    position: usize,
}

/// The blocks and edges of a function.
#[derive(Default)]
struct Flow<'a> {
    block: Id,
    is_in_block: bool,
    /// How many edges go from one block to another. LLVM wants a phi entry for each.
    edges: HashMap<(Id, Id), usize>,
    phis: Vec<Phi<'a>>,
}

impl Flow<'_> {
    fn edge(&mut self, to: Id) -> String {
        *self.edges.entry((self.block, to)).or_default() += 1;
        format!("label %b{to}")
    }

    /// `None` for an instruction that does not end its block.
    fn terminator(&mut self, inst: &Instruction, scope: &Scope) -> Result<Option<String>> {
        let first = || scope.value(inst.word(0)?);
        Ok(Some(match inst.op {
            Op::Return => "ret void".into(),
            Op::ReturnValue => format!("ret {}", first()?),
            Op::Unreachable => "unreachable".into(),
            Op::Branch => format!("br {}", self.edge(inst.word(0)?)),
            Op::BranchConditional => {
                format!("br {}, {}, {}", first()?, self.edge(inst.word(1)?), self.edge(inst.word(2)?))
            }
            Op::Switch => self.switch(&first()?, inst)?,
            _ => return Ok(None),
        }))
    }

    fn switch(&mut self, selector: &Val, inst: &Instruction) -> Result<String> {
        let literal_words = selector.ty.bits()?.div_ceil(32) as usize;
        let mut text = format!("switch {selector}, {} [", self.edge(inst.word(1)?));
        for case in inst.rest(2).chunks(literal_words + 1) {
            let (literal, &[to]) = case.split_at(literal_words.min(case.len())) else {
                return Err("a case has no label".into());
            };
            let _ = write!(text, " {}, {}", Val::literal(&selector.ty, literal)?, self.edge(to));
        }
        Ok(text + " ]")
    }

    fn insert_phis(&self, blocks: &str, scope: &Scope) -> Result<String> {
        let (mut whole, mut copied) = (String::new(), 0);
        for phi in &self.phis {
            whole += &blocks[copied..phi.position];
            whole += &self.write_phi(phi, scope).map_err(|reason| phi.inst.blame(reason))?;
            copied = phi.position;
        }
        Ok(whole + &blocks[copied..])
    }

    fn write_phi(&self, phi: &Phi, scope: &Scope) -> Result<String> {
        let mut entries = Vec::new();
        for &[value, from] in phi.inst.operands.as_chunks().0 {
            let edges = self.edges.get(&(from, phi.block)).copied().unwrap_or(0);
            entries.extend(std::iter::repeat_n(format!("[ {}, %b{from} ]", scope.value(value)?.text), edges));
        }
        let result = scope.value(phi.inst.id)?;
        Ok(format!("  {} = phi {} {}\n", result.text, result.ty, list(entries)))
    }
}
