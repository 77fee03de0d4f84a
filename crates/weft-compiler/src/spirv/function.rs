//! Functions, calls and control flow.
//!
//! Each block of SPIR-V stays one block, so phis keep their predecessors.

use std::collections::HashMap;
use std::fmt::Write;

use rspirv::spirv::{FunctionParameterAttribute, LinkageType, Op};
use weft_llvm::space;

use super::Result;
use super::binary::{Id, Instruction};
use super::emit::{Val, list, quoted};
use super::reader::Reader;
use super::types::Ty;
use crate::portable::KERNEL_BODY_PREFIX;

#[derive(Clone)]
pub struct Function {
    pub symbol: String,
    linkage: &'static str,
    result: Ty,
    pub parameters: Vec<Parameter>,
}

#[derive(Clone)]
pub struct Parameter {
    pub id: Id,
    pub ty: Ty,
    /// What a pointer points to, if the callee gets its own copy.
    pub by_value: Option<Ty>,
    pub no_alias: bool,
}

impl Parameter {
    /// `value` as this parameter, or as an argument for it.
    pub fn with(&self, value: &Val) -> String {
        let by_value = self.by_value.as_ref().map(|ty| format!("byval({ty}) ")).unwrap_or_default();
        format!("{} {}{by_value}{}", value.ty, if self.no_alias { "noalias " } else { "" }, value.text)
    }

    pub fn value(&self) -> Val {
        Val::new(&self.ty, format_args!("%v{}", self.id))
    }
}

impl Function {
    /// The text of a call.
    pub fn call(&self, args: &[Val]) -> Result<String> {
        if args.len() != self.parameters.len() {
            return Err(format!("the function takes {} arguments, not {}", self.parameters.len(), args.len()));
        }
        let args = list(self.parameters.iter().zip(args).map(|(parameter, arg)| parameter.with(arg)));
        Ok(format!("call {} @{}({args})", self.result, quoted(&self.symbol)))
    }
}

#[derive(Default)]
pub struct Body {
    pub values: HashMap<Id, Val>,
    allocations: String,
    /// What runs before the first block.
    pub prologue: String,
    pub text: String,
    temporaries: u32,
}

impl Body {
    pub fn temporary(&mut self, ty: &Ty) -> Val {
        self.temporaries += 1;
        Val::new(ty, format_args!("%t{}", self.temporaries))
    }

    pub fn allocate(&mut self, ty: &Ty, align: Option<u32>) -> Val {
        let memory = self.temporary(&Ty::pointer(space::PRIVATE));
        let align = align.map(|align| format!(", align {align}")).unwrap_or_default();
        let _ = writeln!(self.allocations, "  {} = alloca {ty}{align}", memory.text);
        memory
    }
}

/// What the phis of a function need, since they may name later values.
#[derive(Default)]
struct Flow<'a> {
    block: Id,
    /// How many edges go from one block to another. LLVM wants a phi entry for each.
    edges: HashMap<(Id, Id), usize>,
    /// Each with its block, and its position in the body's text.
    phis: Vec<(Instruction<'a>, Id, usize)>,
}

impl Flow<'_> {
    fn edge(&mut self, to: Id) -> String {
        *self.edges.entry((self.block, to)).or_default() += 1;
        format!("label %b{to}")
    }
}

impl<'a> Reader<'a> {
    pub fn read_functions(&mut self, all: &[Instruction<'a>]) -> Result<()> {
        let all: Vec<_> = all.iter().copied().filter(|inst| !self.is_ignored(inst)).collect();
        let mut bodies = Vec::new();
        for function in all.split_inclusive(|inst| inst.op == Op::FunctionEnd) {
            let [head @ Instruction { op: Op::Function, .. }, rest @ .., Instruction { op: Op::FunctionEnd, .. }] =
                function
            else {
                return Err(function[0].blame("it does not start a whole function".into()));
            };
            let (parameters, body) = rest.split_at(rest.iter().take_while(|i| i.op == Op::FunctionParameter).count());
            let function = self.read_signature(head, parameters).map_err(|reason| head.blame(reason))?;
            self.functions.insert(head.id, function.clone());
            bodies.push((function, body));
        }
        bodies.into_iter().try_for_each(|(function, body)| self.write_function(&function, body))
    }

    fn read_signature(&self, head: &Instruction, parameters: &[Instruction]) -> Result<Function> {
        let parameter = |inst: &Instruction| {
            let (id, ty) = (inst.id, self.ty(inst.type_id)?);
            let has = |attribute| self.decorations.has_attribute(id, attribute);
            let by_value = has(FunctionParameterAttribute::ByVal).then(|| self.pointee(&ty)).transpose()?;
            let no_alias = has(FunctionParameterAttribute::NoAlias) && matches!(ty, Ty::Pointer { .. });
            Ok(Parameter { id, ty, by_value, no_alias })
        };
        let (mut symbol, linkage) = match self.decorations.linkage(head.id)? {
            Some((name, LinkageType::Export | LinkageType::Import)) => (name, ""),
            Some((name, _)) => (name, "linkonce_odr"),
            None => (format!("spirv.{}", head.id), "internal"),
        };
        if self.entry_points.iter().any(|entry| entry.name == symbol) {
            symbol.insert_str(0, KERNEL_BODY_PREFIX);
        }
        let parameters = parameters.iter().map(parameter).collect::<Result<_>>()?;
        Ok(Function { symbol, linkage, result: self.ty(head.type_id)?, parameters })
    }

    fn write_function(&mut self, function: &Function, instructions: &[Instruction<'a>]) -> Result<()> {
        let Function { symbol, linkage, result, parameters } = function;
        let declared = list(parameters.iter().map(|parameter| parameter.with(&parameter.value())));
        let signature = format!("{linkage} {result} @{}({declared}) convergent nounwind", quoted(symbol));
        let Some(first) = instructions.first() else {
            let _ = writeln!(self.text, "declare {signature}");
            return Ok(());
        };
        self.body = Body::default();
        self.body.values.extend(parameters.iter().map(|parameter| (parameter.id, parameter.value())));
        let (mut flow, mut in_block) = (Flow::default(), false);
        for inst in instructions {
            // LLVM's parser would start a block by itself.
            if in_block == (inst.op == Op::Label) {
                return Err(inst.blame("each block must start with one label and end with one branch".into()));
            }
            in_block = self.write_instruction(inst, &mut flow).map_err(|reason| inst.blame(reason))?;
        }
        let blocks = self.with_phis(&flow)?;
        let Body { allocations, prologue, .. } = &self.body;
        let _ =
            writeln!(self.text, "define {signature} {{\n{allocations}{prologue}  br label %b{}\n{blocks}}}", first.id);
        Ok(())
    }

    /// Returns whether the block goes on.
    fn write_instruction(&mut self, inst: &Instruction<'a>, flow: &mut Flow<'a>) -> Result<bool> {
        if let Some(terminator) = self.terminator(inst, flow)? {
            self.emit(&Ty::Void, terminator);
            return Ok(false);
        }
        let ty = if inst.type_id == 0 { Ty::Void } else { self.ty(inst.type_id)? };
        let result = match inst.op {
            Op::Label => {
                flow.block = inst.id;
                let _ = writeln!(self.body.text, "b{}:", inst.id);
                return Ok(true);
            }
            Op::Phi => {
                flow.phis.push((*inst, flow.block, self.body.text.len()));
                Val::new(&ty, format_args!("%v{}", inst.id))
            }
            Op::FunctionCall => {
                let args = self.values_of(inst.rest(1))?;
                let call = self.function(inst.word(0)?)?.call(&args)?;
                self.emit(&ty, call)
            }
            _ => self.translate(inst, &ty)?,
        };
        self.body.values.insert(inst.id, result);
        Ok(true)
    }

    pub fn function(&self, id: Id) -> Result<&Function> {
        self.functions.get(&id).ok_or_else(|| format!("%{id} is not a function"))
    }

    fn terminator(&mut self, inst: &Instruction, flow: &mut Flow) -> Result<Option<String>> {
        Ok(Some(match inst.op {
            Op::Return => "ret void".into(),
            Op::ReturnValue => format!("ret {}", self.operand(inst, 0)?),
            Op::Unreachable => "unreachable".into(),
            Op::Branch => format!("br {}", flow.edge(inst.word(0)?)),
            Op::BranchConditional => {
                format!("br {}, {}, {}", self.operand(inst, 0)?, flow.edge(inst.word(1)?), flow.edge(inst.word(2)?))
            }
            Op::Switch => {
                let selector = self.operand(inst, 0)?;
                let bits = selector.ty.bits()?;
                let mut text = format!("switch {selector}, {} [", flow.edge(inst.word(1)?));
                for case in inst.rest(2).chunks(if bits == 64 { 3 } else { 2 }) {
                    let (number, to) = match *case {
                        [low, high, to] => (u64::from(high) << 32 | u64::from(low), to),
                        [number, to] if bits < 64 => (u64::from(number) & u64::MAX >> (64 - bits), to),
                        _ => return Err("a case has no label".into()),
                    };
                    let _ = write!(text, " {} {number}, {}", selector.ty, flow.edge(to));
                }
                text + " ]"
            }
            _ => return Ok(None),
        }))
    }

    /// The body's text, with each phi in its place.
    fn with_phis(&mut self, flow: &Flow) -> Result<String> {
        let (body, mut whole, mut copied) = (std::mem::take(&mut self.body.text), String::new(), 0);
        for &(phi, block, position) in &flow.phis {
            let mut entries = Vec::new();
            for &[value, from] in phi.operands.as_chunks().0 {
                let entry = format!("[ {}, %b{from} ]", self.value(value).map_err(|reason| phi.blame(reason))?.text);
                entries.extend(std::iter::repeat_n(entry, flow.edges.get(&(from, block)).copied().unwrap_or(0)));
            }
            let (before, ty) = (&body[copied..position], self.ty(phi.type_id)?);
            let _ = writeln!(whole, "{before}  %v{} = phi {ty} {}", phi.id, list(entries));
            copied = position;
        }
        Ok(whole + &body[copied..])
    }
}
