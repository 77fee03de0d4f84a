//! All that a module defines outside the bodies of its functions.

use std::collections::HashMap;

use rspirv::spirv::{Decoration, ExecutionMode, FPFastMathMode, Op};
use weft_abi::protocol::CompileOptions;

use super::Result;
use super::binary::{Id, Instruction};
use super::constants::Constants;
use super::function_pointers::FunctionPointers;
use super::globals::{Global, Globals};
use super::instructions::assembly;
use super::preamble::Preamble;
use super::signature::Signature;
use super::types::Types;
use super::variables::Variables;

/// What bodies and kernels are written from. They change none of it.
pub struct Declarations<'a> {
    pub preamble: Preamble<'a>,
    pub options: &'a CompileOptions,
    pub types: Types,
    pub globals: Globals<'a>,
    /// Whether a multiplication and an addition may be fused where they do not say.
    pub contracts: bool,
    signatures: HashMap<Id, Signature>,
}

impl Declarations<'_> {
    pub fn signature(&self, function: Id) -> Result<&Signature> {
        self.signatures.get(&function).ok_or_else(|| format!("%{function} is not a function"))
    }

    /// Of the module's functions.
    pub fn symbols(&self) -> impl Iterator<Item = &str> {
        self.signatures.values().map(|signature| signature.symbol.as_str())
    }

    fn forbids_contraction(&self, mode: &Instruction) -> bool {
        let allows = |flags| FPFastMathMode::from_bits_truncate(flags as u32).contains(FPFastMathMode::ALLOW_CONTRACT);
        match (mode.word(1).ok().and_then(ExecutionMode::from_u32), mode.rest(2)) {
            (Some(ExecutionMode::ContractionOff), _) => true,
            (Some(ExecutionMode::FPFastMathDefault), &[_, flags]) => !self.globals.number(flags).is_ok_and(allows),
            _ => false,
        }
    }
}

/// Gathers [`Declarations`], with the parts whose state ends with them.
pub struct Reader<'a> {
    module: Declarations<'a>,
    constants: Constants<'a>,
    variables: Variables,
    function_pointers: FunctionPointers<'a>,
}

impl<'a> Reader<'a> {
    pub fn new(
        preamble: Preamble<'a>,
        binary: &'a [u8],
        specialisations: &'a [(u32, Vec<u8>)],
        options: &'a CompileOptions,
    ) -> Self {
        let (types, globals, signatures) = Default::default();
        Self {
            module: Declarations { preamble, options, types, globals, contracts: false, signatures },
            constants: Constants::new(specialisations),
            variables: Variables::default(),
            function_pointers: FunctionPointers::new(binary),
        }
    }

    pub fn declare(&mut self, inst: &Instruction<'a>) -> Result<()> {
        let module = &mut self.module;
        let global = match inst.op {
            Op::Variable => self.variables.declare(inst, module)?,
            Op::AsmINTEL => Global::EmptyAssembly(assembly::constraints(inst)?),
            Op::ConstantFunctionPointerINTEL => {
                let ty = module.types.get(inst.type_id)?;
                Global::Constant(self.function_pointers.take_address(inst.word(0)?, &ty, &module.preamble)?)
            }
            op if op.is_type() || op == Op::TypeForwardPointer => {
                return module.types.declare(inst, &module.globals, &module.preamble.decorations);
            }
            op if op.is_constant() || op == Op::Undef => self.constants.read(inst, module)?,
            _ => return Err("it is not supported outside a function".into()),
        };
        module.globals.insert(inst.id, global);
        Ok(())
    }

    pub fn declare_function(&mut self, head: &Instruction, parameters: &[Instruction]) -> Result<()> {
        let Declarations { preamble, types, signatures, .. } = &mut self.module;
        let signature = Signature::read(head, parameters, preamble, types).map_err(|reason| head.blame(reason))?;
        signatures.insert(head.id, signature);
        if preamble.decorations.has(head.id, Decoration::ReferencedIndirectlyINTEL) {
            self.function_pointers.add(head.id, preamble)?;
        }
        Ok(())
    }

    /// Adds the text of the types and the variables to `text`.
    pub fn finish(self, text: &mut String) -> Declarations<'a> {
        let mut module = self.module;
        // Kernels share functions, so one that forbids fusing decides for all.
        let forbidden = module.preamble.all_modes().any(|mode| module.forbids_contraction(mode));
        module.contracts = !forbidden;
        text.extend([module.types.text(), &self.variables.finish(), &self.function_pointers.table(&module.preamble)]);
        module
    }
}
