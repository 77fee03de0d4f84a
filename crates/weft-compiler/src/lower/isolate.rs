//! From a prepared program to one variant of one kernel.

use weft_abi::program::KernelInfo;
use weft_abi::target::{Target, Variant};
use weft_builtins::Device;
use weft_ir::{Pass, Primitive, Property, pipeline, primitive};
use weft_llvm::names::*;
use weft_llvm::{Module, Type, Value};

use super::prepare::{Prepared, kernel_symbol};
use super::semantics::floats::{self, SETTLED};
use super::semantics::members::{self, NARROW_STORES};
use super::semantics::undefined::{self, ALL_DEFINED};
use super::semantics::{Arithmetic, half_range, overflow};
use super::together::iterations;
use super::{aliasing, approximations, check, columns, library_calls, locals, specialise, volatile};
use crate::{Error, Result, portable};

/// One variant of one kernel, with all that it calls.
///
/// The module has the portable triple and address spaces, and is not optimised, but each operation has one result.
/// Only primitives and intrinsics are undefined. Its variables are all read-only, in the constant or the global space.
pub struct Isolated {
    pub module: Module,
    /// The only external definition: a plain function with a parameter for each of `info.args`.
    ///
    /// A struct is a `byval` pointer, a `local` argument a pointer (not the offset of its slot), and a sampler a
    /// pointer that holds its bits. A parameter that the variant fixes is still there, unused.
    pub kernel: Value,
    pub info: KernelInfo,
}

/// All before `constant-arguments` is the same in each variant, and fixes what the kernel computes.
const PASSES: &[Pass<Lowering>] = &[
    Pass::new("member-stores", |unit: &mut Lowering| members::narrow_stores(&unit.module)).leaves(&[NARROW_STORES]),
    Pass::new("struct-columns", |unit: &mut Lowering| columns::transpose_struct_arrays(&unit.module))
        .only_if(Lowering::optimises_for_cpu),
    Pass::new("locals", |unit: &mut Lowering| locals::lower(&unit.module)),
    Pass::new("volatile-constants", |unit: &mut Lowering| volatile::relax_constants(&unit.own))
        .only_if(Lowering::promotes),
    Pass::new("member-loads", |unit: &mut Lowering| members::narrow_loads(&unit.module)).only_if(|unit| unit.sanitizes),
    Pass::new("zero-variables", |unit| undefined::zero_variables(&unit.own)),
    Pass::fallible("approximations", |unit| approximations::apply(&unit.module, unit.device)),
    Pass::new("hardware-filters", |unit: &mut Lowering| {
        approximations::filter_in_hardware(&unit.module, unit.filters_in_hardware)
    })
    .only_if(|unit| unit.device == Device::Gpu),
    Pass::new("library-calls", |unit| library_calls::lower(&unit.module)),
    Pass::fallible("link-built-ins", link_builtins).leaves(&[Property::Linked]),
    Pass::fallible("pin-iterations", |unit| iterations::pin(&unit.module, &unit.own).map_err(Error::Internal)),
    Pass::new("define", |unit: &mut Lowering| undefined::define(&unit.module)).leaves(&[ALL_DEFINED]),
    Pass::new("half-range", |unit: &mut Lowering| half_range::clamp_casts(&unit.module)),
    Pass::fallible("single-latch", join_back_edges).only_if(Lowering::optimises_for_cpu),
    Pass::fallible("promote-variables", promote_variables).needs(&[ALL_DEFINED]).only_if(Lowering::promotes),
    Pass::new("signed-overflow", wrap_signed_overflow),
    Pass::new("settle-floats", |unit: &mut Lowering| floats::settle(&unit.module, unit.arithmetic)).leaves(&[SETTLED]),
    Pass::fallible("constant-arguments", |unit| {
        specialise::arguments(&unit.module, unit.kernel, &unit.info, &unit.variant)
    }),
    Pass::fallible("restrict", |unit| aliasing::respect_synchronisation(&unit.module, unit.kernel)),
    Pass::fallible("image-formats", |unit| specialise::image_formats(&unit.module, unit.kernel, &unit.variant)),
];

struct Lowering {
    module: Module,
    kernel: Value,
    info: KernelInfo,
    /// The program's functions, without the built-in ones.
    own: Vec<Value>,
    variant: Variant,
    device: Device,
    arithmetic: Arithmetic,
    sanitizes: bool,
    filters_in_hardware: bool,
}

impl pipeline::Unit for Lowering {
    type Error = Error;

    fn module(&self) -> &Module {
        &self.module
    }
}

impl Lowering {
    /// Debuggers and the sanitizer need the variables in memory.
    fn promotes(&self) -> bool {
        self.info.optimise && !self.sanitizes
    }

    fn optimises_for_cpu(&self) -> bool {
        self.promotes() && self.device == Device::Cpu
    }
}

pub(super) fn device(target: &Target) -> Device {
    match target {
        Target::Cpu(_) => Device::Cpu,
        Target::Gpu(_) => Device::Gpu,
    }
}

pub fn isolate(
    prepared: &[u8],
    index: u32,
    target: &Target,
    arithmetic: Arithmetic,
    variant: &Variant,
) -> Result<Isolated> {
    let Isolated { module, kernel, info } = pipeline::timed("extract", || extract(prepared, index as usize))?;
    if let Some(fault) = check::launch_fault(&info, target) {
        return Err(Error::Program(fault));
    }
    let sanitizes = matches!(target, Target::Cpu(cpu) if cpu.sanitize);
    let filters_in_hardware = matches!(target, Target::Gpu(gpu) if gpu.filters_in_hardware);
    let (own, variant, device) = (module.definitions(), variant.clone(), device(target));
    let mut unit = Lowering { module, kernel, info, own, variant, device, arithmetic, sanitizes, filters_in_hardware };
    pipeline::run(PASSES, &mut unit)?;
    Ok(Isolated { module: unit.module, kernel, info: unit.info })
}

fn link_builtins(unit: &mut Lowering) -> Result<()> {
    let module = &unit.module;
    weft_builtins::link(module, unit.device).map_err(Error::Program)?;
    // A symbol says nothing of the result, which SPIR-V or a user's own declaration may have got wrong.
    let is_miscalled =
        |function: &Value| function.calls().iter().any(|call| call.called_type() != function.value_type());
    if let Some(function) = module.functions().into_iter().find(is_miscalled) {
        return Err(Error::Program(format!("'{}' is called with the wrong type", function.name())));
    }
    for function in module.functions() {
        Primitive::declared_by(function).inspect(|primitive| primitive.describe_to_llvm(function));
    }
    primitive::check_declarations(module).map_err(Error::Internal)
}

/// Once it had phis, LLVM would make a nest of a loop with `continue`, and lanes would wait for each other in there.
fn join_back_edges(unit: &mut Lowering) -> Result<()> {
    unit.own.iter().try_for_each(|function| function.run_passes("loop-simplify", None)).map_err(Error::Internal)
}

fn promote_variables(unit: &mut Lowering) -> Result<()> {
    unit.own.iter().try_for_each(|function| function.run_passes("sroa<preserve-cfg>", None)).map_err(Error::Internal)
}

fn wrap_signed_overflow(unit: &mut Lowering) {
    if unit.promotes() {
        overflow::wrap_outside_indices(&unit.module, &unit.own);
    } else {
        overflow::wrap_everywhere(&unit.own);
    }
}

fn extract(prepared: &[u8], index: usize) -> Result<Isolated> {
    let damaged = |error| Error::Internal(format!("the prepared program is damaged: {error}"));
    let missing = || Error::Internal(format!("the program has no kernel {index}"));
    let (kernels, bitcode): Prepared = postcard::from_bytes(prepared).map_err(damaged)?;
    let info: KernelInfo = postcard::from_bytes(kernels.get(index).ok_or_else(missing)?).map_err(damaged)?;

    let module = portable::module(&info.name);
    let symbol = kernel_symbol(index);
    module.add_function(&symbol, Type::function(Type::void(), &[]));
    module.link_bitcode(bitcode, |_| ()).map_err(Error::Internal)?;
    let kernel = module.function(&symbol).filter(|kernel| !kernel.is_declaration()).ok_or_else(missing)?;
    kernel.set_linkage(LLVMExternalLinkage);
    Ok(Isolated { module, kernel, info })
}
