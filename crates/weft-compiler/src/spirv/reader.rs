//! The state of a translation, and the sections of a module before its functions.

use std::collections::{BTreeMap, HashMap, HashSet};

use rspirv::spirv::{AddressingModel, Capability, ExecutionMode, ExecutionModel, MemoryModel, Op};
use weft_abi::protocol::CompileOptions;
use weft_abi::spirv::{CAPABILITIES, EXTENSIONS};

use super::Result;
use super::binary::{self, Id, Instruction};
use super::decorations::Decorations;
use super::emit::Val;
use super::function::{Body, Function};
use super::kernel::EntryPoint;
use super::types::Ty;
use super::variables::PerFunction;
use crate::portable;

pub enum InstructionSet {
    OpenCl,
    /// Debug information and the like.
    Ignored,
}

pub struct Reader<'a> {
    pub specialisations: &'a [(u32, Vec<u8>)],
    pub options: &'a CompileOptions,
    pub decorations: Decorations<'a>,
    pub names: HashMap<Id, String>,
    pub instruction_sets: HashMap<Id, InstructionSet>,
    pub entry_points: Vec<EntryPoint>,
    /// The `OpExecutionMode`s of each entry point's function.
    pub modes: HashMap<Id, Vec<Instruction<'a>>>,
    /// Whether a multiplication and an addition may be fused.
    pub contracts: bool,

    pub types: HashMap<Id, Ty>,
    /// By the id of the pointer type.
    pub pointees: HashMap<Id, Ty>,
    pub values: HashMap<Id, Val>,
    pub per_function: HashMap<Id, PerFunction>,
    pub functions: HashMap<Id, Function>,
    /// The function being written.
    pub body: Body,

    pub struct_text: String,
    /// Variables and functions.
    pub text: String,
    /// Declarations of built-in functions and the kernels of blocks, by symbol.
    pub support: BTreeMap<String, String>,
    /// The bytes of all composite constants' text.
    pub constant_bytes: usize,
}

impl<'a> Reader<'a> {
    pub fn new(specialisations: &'a [(u32, Vec<u8>)], options: &'a CompileOptions) -> Self {
        Self {
            specialisations,
            options,
            decorations: Decorations::default(),
            names: HashMap::new(),
            instruction_sets: HashMap::new(),
            entry_points: Vec::new(),
            modes: HashMap::new(),
            contracts: true,
            types: HashMap::new(),
            pointees: HashMap::new(),
            values: HashMap::new(),
            per_function: HashMap::new(),
            functions: HashMap::new(),
            body: Body::default(),
            struct_text: String::new(),
            text: String::new(),
            support: BTreeMap::new(),
            constant_bytes: 0,
        }
    }

    /// Gives the text of the portable module.
    pub fn read(mut self, all: &[Instruction<'a>]) -> Result<String> {
        let mut defined = HashSet::new();
        if let Some(again) = all.iter().find(|inst| inst.id != 0 && !defined.insert(inst.id)) {
            return Err(again.blame(format!("%{} is defined twice", again.id)));
        }
        let models = [AddressingModel::Physical64 as u32, MemoryModel::OpenCL as u32];
        if !all.iter().any(|inst| inst.op == Op::MemoryModel && inst.operands == models) {
            return Err("it does not declare the Physical64 addressing model and the OpenCL memory model".into());
        }
        let (sections, functions) = all.split_at(all.iter().take_while(|inst| inst.op != Op::Function).count());
        for inst in sections {
            self.declare(inst).map_err(|reason| inst.blame(reason))?;
        }
        self.read_functions(functions)?;
        self.write_kernels()?;

        // A module may import a built-in function that the reader calls too.
        for function in self.functions.values() {
            self.support.remove(&function.symbol);
        }
        let target =
            format!("target datalayout = \"{}\"\ntarget triple = \"{}\"\n", portable::LAYOUT, portable::TRIPLE);
        Ok([target, self.struct_text, self.text].into_iter().chain(self.support.into_values()).collect())
    }

    fn declare(&mut self, inst: &Instruction<'a>) -> Result<()> {
        match inst.op {
            Op::Capability => check_capability(inst.word(0)?)?,
            Op::Extension => {
                let (name, _) = binary::string(inst.operands)?;
                if !EXTENSIONS.iter().any(|known| known.to_bytes() == name.as_bytes()) {
                    return Err(format!("the extension {name} is not supported"));
                }
            }
            Op::ExtInstImport => _ = self.instruction_sets.insert(inst.id, instruction_set(inst)?),
            Op::EntryPoint if inst.word(0)? != ExecutionModel::Kernel as u32 => return Err("it is no kernel".into()),
            Op::EntryPoint => {
                self.entry_points.push(EntryPoint { function: inst.word(1)?, name: binary::string(inst.rest(2))?.0 });
            }
            Op::ExecutionMode | Op::ExecutionModeId => {
                // Kernels share functions, so one that forbids fusing decides for all.
                self.contracts &= inst.word(1)? != ExecutionMode::ContractionOff as u32;
                self.modes.entry(inst.word(0)?).or_default().push(*inst);
            }
            Op::Name => _ = self.names.insert(inst.word(0)?, binary::string(inst.rest(1))?.0),
            Op::Decorate | Op::GroupDecorate => self.decorations.add(inst)?,
            Op::Variable => self.declare_variable(inst)?,
            _ if self.is_ignored(inst) => {}
            op if op.is_type() || op == Op::TypeForwardPointer => self.declare_type(inst)?,
            _ => self.declare_constant(inst)?,
        }
        Ok(())
    }

    /// Whether an instruction is only a note or a hint.
    pub fn is_ignored(&self, inst: &Instruction) -> bool {
        use Op::*;
        match inst.op {
            Nop | MemoryModel | Source | SourceContinued | SourceExtension | String | MemberName | ModuleProcessed
            | Line | NoLine | DecorationGroup | DecorateId | DecorateString | MemberDecorate | MemberDecorateString
            | GroupMemberDecorate | SelectionMerge | LoopMerge | LifetimeStart | LifetimeStop | AssumeTrueKHR => true,
            ExtInst => {
                let set = inst.operands.first().and_then(|set| self.instruction_sets.get(set));
                matches!(set, Some(InstructionSet::Ignored))
            }
            _ => false,
        }
    }

    pub fn ty(&self, id: Id) -> Result<Ty> {
        self.types.get(&id).cloned().ok_or_else(|| format!("%{id} is not a type"))
    }

    pub fn value(&mut self, id: Id) -> Result<Val> {
        match self.values.get(&id).or_else(|| self.body.values.get(&id)) {
            Some(value) => Ok(value.clone()),
            None => self.instantiate(id),
        }
    }

    pub fn operand(&mut self, inst: &Instruction, index: usize) -> Result<Val> {
        self.value(inst.word(index)?)
    }

    /// The values of `N` operands, starting at `first`.
    pub fn operands<const N: usize>(&mut self, inst: &Instruction, first: usize) -> Result<[Val; N]> {
        let values = (first..first + N).map(|index| self.operand(inst, index)).collect::<Result<Vec<_>>>()?;
        Ok(values.try_into().unwrap_or_else(|_| unreachable!("the range has N items")))
    }

    pub fn values_of(&mut self, ids: &[Id]) -> Result<Vec<Val>> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    /// The value of an integer constant.
    pub fn number(&self, id: Id) -> Result<u64> {
        self.values.get(&id).and_then(Val::as_number).ok_or_else(|| format!("%{id} is not an integer constant"))
    }
}

fn check_capability(number: u32) -> Result<()> {
    match Capability::from_u32(number) {
        _ if CAPABILITIES.iter().any(|&(supported, _)| supported == number) => Ok(()),
        Some(capability) => Err(format!("the capability {capability:?} is not supported")),
        None => Err(format!("the capability {number} is unknown")),
    }
}

fn instruction_set(inst: &Instruction) -> Result<InstructionSet> {
    match binary::string(inst.operands)?.0.as_str() {
        "OpenCL.std" => Ok(InstructionSet::OpenCl),
        "OpenCL.DebugInfo.100" | "SPIRV.debug" | "DebugInfo" => Ok(InstructionSet::Ignored),
        name if name.starts_with("NonSemantic.") => Ok(InstructionSet::Ignored),
        name => Err(format!("the instruction set {name} is not supported")),
    }
}
