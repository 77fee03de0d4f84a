//! NVIDIA's GPUs: one isolated kernel to PTX.
//!
//! [`weft_abi::gpu`] says how the result is called.

mod atomics;
mod choices;
mod divisions;
mod early_loads;
mod entry;
mod geometry;
mod hoisting;
mod in_step;
mod local_regions;
mod members;
mod merge;
mod numbers;
mod passes;
mod primitives;
mod reciprocals;
mod registers;
mod size;
mod spaces;
mod sub_groups;
mod uniform;
mod unroll;

use weft_abi::gpu::{MAX_GROUP_SIZE, Merged, OLDEST_SM, WARP_SIZE};
use weft_abi::program::KernelInfo;
use weft_abi::protocol::{Emit, GpuCode, Output};
use weft_abi::target::{GpuTarget, Target as Request, Variant};
use weft_ir::pipeline;
use weft_llvm::names::LLVMCall;
use weft_llvm::{Emitted, FileKind, Machine, Module, Value};

use self::choices::Choices;
use super::Target;
use crate::lower::Isolated;
use crate::lower::semantics::Arithmetic;
use crate::lower::together::lock_step::LocalObjects;
use crate::{Error, Result, portable};

const TRIPLE: &str = "nvptx64-nvidia-cuda";

/// Each compute capability that LLVM knows, with the PTX version to write for it. Version 8.1 lifts the limit of
/// 4 KiB on parameters.
const PROCESSORS: [(u32, u32); 12] = [
    (70, 81),
    (72, 81),
    (75, 81),
    (80, 81),
    (86, 81),
    (87, 81),
    (89, 81),
    (90, 81),
    (100, 86),
    (103, 88),
    (120, 87),
    (121, 88),
];

pub fn select(request: &Request) -> Option<Box<dyn Target>> {
    let Request::Gpu(card) = request else { return None };
    Some(Box::new(Nvptx(card.clone())))
}

struct Nvptx(GpuTarget);

impl Target for Nvptx {
    fn arithmetic(&self) -> Arithmetic {
        Arithmetic { fuses_from_bits: 16, orders_zeros: true, approximates: true }
    }

    fn generate(&self, isolated: Isolated, variant: &Variant, emit: Emit) -> Result<Output> {
        let mut kernel = Kernel::new(isolated, &self.0, variant)?;
        pipeline::run(passes::ALL, &mut kernel)?;
        if emit == Emit::Llvm {
            return Ok(Output::Text(kernel.module.to_string()));
        }
        let emitted = pipeline::timed("emit", || kernel.emit());
        let ptx = numbers::avoid_abs(&String::from_utf8_lossy(&emitted.map_err(Error::Diagnostics)?.bytes));
        let (symbol, merged) = (kernel.function.name(), kernel.merged);
        let (uses_textures, candidates) = (uses_textures(&kernel.module), kernel.choices.candidates());
        Ok(if emit == Emit::Code {
            Output::Gpu(GpuCode { ptx, symbol, merged, uses_textures, candidates })
        } else {
            Output::Text(ptx)
        })
    }
}

/// See `cl/gpu/texture_unit.cl`.
fn uses_textures(module: &Module) -> bool {
    let calls = module.instructions().into_iter().filter(|inst| inst.is(LLVMCall));
    calls.filter_map(Value::inline_assembly).any(|(code, _)| code.starts_with("tex.3d"))
}

/// The driver compiles PTX for any later card, so an unknown one gets the nearest before it.
fn machine(target: &GpuTarget) -> Result<Machine> {
    let Some((sm, ptx)) = PROCESSORS.iter().rfind(|(sm, _)| *sm <= target.sm) else {
        return Err(Error::Program(format!("sm_{} is too old: Weft needs sm_{OLDEST_SM} or later", target.sm)));
    };
    Machine::new(TRIPLE, &format!("sm_{sm}"), &format!("+ptx{ptx}"), 3).map_err(Error::Internal)
}

/// One variant of one kernel, on its way through the passes.
struct Kernel {
    module: Module,
    machine: Machine,
    /// The kernel's body, and then the entry function that it was inlined into.
    function: Value,
    info: KernelInfo,
    variant: Variant,
    local_objects: LocalObjects,
    merged: Merged,
    /// The most that a group may have.
    threads: u32,
    choices: Choices,
}

impl pipeline::Unit for Kernel {
    type Error = Error;

    fn module(&self) -> &Module {
        &self.module
    }

    fn machine(&self) -> Option<&Machine> {
        Some(&self.machine)
    }
}

impl Kernel {
    fn new(Isolated { module, kernel, info }: Isolated, target: &GpuTarget, variant: &Variant) -> Result<Self> {
        const BODY: &str = "weft.body";
        let (machine, choices) = (machine(target)?, Choices::new(target, variant));
        kernel.set_name(BODY);
        module.strip_debug_info();
        let local_objects = LocalObjects::of(&module);
        let module = pipeline::timed("address-spaces", || spaces::renumber(module));
        module.set_target(TRIPLE, &machine.layout_text());
        module.functions().into_iter().for_each(portable::forget_target);
        let function = module.function(BODY).ok_or_else(|| Error::Internal("the kernel was lost".into()))?;
        Ok(Self {
            module,
            machine,
            function,
            info,
            variant: variant.clone(),
            local_objects,
            merged: Merged::ONE,
            threads: MAX_GROUP_SIZE,
            choices,
        })
    }

    /// LLVM's straight-line strength reduction compares each sum with all before it. That takes minutes for an unrolled
    /// cipher, and gains nothing there.
    fn emit(&self) -> std::result::Result<Emitted, String> {
        const LONGEST_TO_REDUCE: usize = 2000;
        match self.module.instructions().len() {
            ..=LONGEST_TO_REDUCE => self.machine.emit(&self.module, FileKind::Assembly),
            _ => self.machine.emit_without(&self.module, FileKind::Assembly, "slsr"),
        }
    }

    /// A smaller sub-group is an aligned part of a warp.
    fn sub_group_size(&self) -> u32 {
        self.info.required_sub_group_size.unwrap_or(WARP_SIZE)
    }
}
