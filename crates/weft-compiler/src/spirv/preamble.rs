//! What a module says about itself and its ids, before it defines them.

use std::collections::{HashMap, HashSet};

use rspirv::spirv::{AddressingModel, Capability, ExecutionModel, MemoryModel, Op};

use super::binary::{self, Id, Instruction};
use super::decorations::Decorations;
use super::{Result, extensions};

/// A module, without its notes and hints.
pub struct Sections<'a> {
    pub preamble: Preamble<'a>,
    /// Types, constants and variables.
    pub declarations: Vec<Instruction<'a>>,
    pub functions: Vec<Instruction<'a>>,
}

impl<'a> Sections<'a> {
    pub fn read(instructions: impl Iterator<Item = Result<Instruction<'a>>>) -> Result<Self> {
        let (mut preamble, mut declarations, mut functions) = (Preamble::default(), Vec::new(), Vec::new());
        let mut defined = HashSet::new();
        for inst in instructions {
            let inst = inst?;
            if inst.id != 0 && !defined.insert(inst.id) {
                return Err(inst.blame(format!("%{} is defined twice", inst.id)));
            }
            if preamble.is_ignored(&inst) {
                continue;
            }
            if inst.op == Op::Function || !functions.is_empty() {
                functions.push(inst);
            } else if !preamble.take(&inst).map_err(|reason| inst.blame(reason))? {
                declarations.push(inst);
            }
        }
        preamble.check()?;
        Ok(Self { preamble, declarations, functions })
    }
}

#[derive(PartialEq)]
enum InstructionSet {
    OpenCl,
    /// Debug information and the like.
    Ignored,
}

pub struct EntryPoint {
    pub function: Id,
    pub name: String,
}

#[derive(Default)]
pub struct Preamble<'a> {
    pub decorations: Decorations<'a>,
    pub entry_points: Vec<EntryPoint>,
    /// The `OpExecutionMode`s of each entry point's function.
    modes: HashMap<Id, Vec<Instruction<'a>>>,
    names: HashMap<Id, String>,
    instruction_sets: HashMap<Id, InstructionSet>,
    capabilities: Vec<u32>,
    has_opencl_models: bool,
}

impl<'a> Preamble<'a> {
    pub fn name(&self, id: Id) -> Option<&str> {
        self.names.get(&id).map(String::as_str)
    }

    pub fn modes_of(&self, function: Id) -> &[Instruction<'a>] {
        self.modes.get(&function).map_or(&[], Vec::as_slice)
    }

    pub fn all_modes(&self) -> impl Iterator<Item = &Instruction<'a>> {
        self.modes.values().flatten()
    }

    pub fn has_capability(&self, capability: Capability) -> bool {
        self.capabilities.contains(&(capability as u32))
    }

    pub fn is_opencl_std(&self, set: Id) -> bool {
        self.instruction_sets.get(&set) == Some(&InstructionSet::OpenCl)
    }

    /// False for an instruction of a later section.
    fn take(&mut self, inst: &Instruction<'a>) -> Result<bool> {
        match inst.op {
            Op::Capability => self.capabilities.push(inst.word(0)?),
            Op::Extension => extensions::check_extension(&binary::string(inst.operands)?.0)?,
            Op::ExtInstImport => _ = self.instruction_sets.insert(inst.id, instruction_set(inst)?),
            Op::MemoryModel => {
                // The extensions have been checked by now, whose names say more than those of their capabilities.
                self.has_opencl_models =
                    inst.operands == [AddressingModel::Physical64 as u32, MemoryModel::OpenCL as u32];
                self.check()?;
            }
            Op::EntryPoint if inst.word(0)? != ExecutionModel::Kernel as u32 => return Err("it is no kernel".into()),
            Op::EntryPoint => {
                self.entry_points.push(EntryPoint { function: inst.word(1)?, name: binary::string(inst.rest(2))?.0 });
            }
            Op::ExecutionMode | Op::ExecutionModeId => self.modes.entry(inst.word(0)?).or_default().push(*inst),
            Op::Name => _ = self.names.insert(inst.word(0)?, binary::string(inst.rest(1))?.0),
            Op::Decorate | Op::DecorateString | Op::GroupDecorate => self.decorations.add(inst)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn check(&self) -> Result<()> {
        if !self.has_opencl_models {
            return Err("it does not declare the Physical64 addressing model and the OpenCL memory model".into());
        }
        self.capabilities.iter().copied().try_for_each(extensions::check_capability)
    }

    /// Whether an instruction is only a note or a hint.
    fn is_ignored(&self, inst: &Instruction) -> bool {
        use Op::*;
        match inst.op {
            Nop | Source | SourceContinued | SourceExtension | String | MemberName | ModuleProcessed | Line
            | NoLine => true,
            DecorationGroup | DecorateId | MemberDecorate | MemberDecorateString | GroupMemberDecorate => true,
            SelectionMerge | LoopMerge | LoopControlINTEL | LifetimeStart | LifetimeStop | AssumeTrueKHR => true,
            AliasDomainDeclINTEL | AliasScopeDeclINTEL | AliasScopeListDeclINTEL => true,
            AsmTargetINTEL | SubgroupBlockPrefetchINTEL => true,
            // The wait that follows it is a whole barrier.
            ControlBarrierArriveINTEL => true,
            ExtInst | ExtInstWithForwardRefsKHR => {
                inst.operands.first().and_then(|set| self.instruction_sets.get(set)) == Some(&InstructionSet::Ignored)
            }
            _ => false,
        }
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
