//! From a prepared program to one variant of one kernel.

use weft_abi::program::KernelInfo;
use weft_abi::target::{Target, Variant};
use weft_builtins::Device;
use weft_llvm::names::*;
use weft_llvm::{Module, Type, Value};

use super::prepare::{Prepared, kernel_symbol};
use super::{aliasing, approximations, check, library_calls, locals, specialise};
use crate::{Error, Result, portable};

/// One variant of one kernel, with all that it calls.
///
/// The module has the portable triple and address spaces, and is not optimised. Only `__weft_*` functions and
/// intrinsics are undefined. Its variables are all read-only, in the constant or the global address space.
pub struct Isolated {
    pub module: Module,
    /// The only external definition: a plain function with a parameter for each of `info.args`.
    ///
    /// A struct is a `byval` pointer, a `local` argument a pointer (not the offset of its slot), and a sampler a
    /// pointer that holds its bits. A parameter that the variant fixes is still there, unused.
    pub kernel: Value,
    pub info: KernelInfo,
}

pub(super) fn device(target: &Target) -> Device {
    match target {
        Target::Cpu(_) => Device::Cpu,
        Target::Gpu(_) => Device::Gpu,
    }
}

pub fn isolate(prepared: &[u8], index: u32, target: &Target, variant: &Variant) -> Result<Isolated> {
    let Isolated { module, kernel, info } = extract(prepared, index as usize)?;
    if let Some(fault) = check::launch_fault(&info, target) {
        return Err(Error::Program(fault));
    }
    locals::lower(&module);
    approximations::apply(&module, device(target))?;
    specialise::arguments(&module, kernel, &info, variant)?;
    library_calls::lower(&module);
    link_builtins(&module, target)?;
    aliasing::respect_synchronisation(&module, kernel)?;
    specialise::image_formats(&module, kernel, variant)?;
    if cfg!(debug_assertions) {
        module.verify().map_err(Error::Internal)?;
    }
    Ok(Isolated { module, kernel, info })
}

fn link_builtins(module: &Module, target: &Target) -> Result<()> {
    weft_builtins::link(module, device(target)).map_err(Error::Program)?;
    // A symbol says nothing of the result, which SPIR-V or a user's own declaration may have got wrong.
    let is_miscalled =
        |function: &Value| function.calls().iter().any(|call| call.called_type() != function.value_type());
    match module.functions().into_iter().find(is_miscalled) {
        Some(function) => Err(Error::Program(format!("'{}' is called with the wrong type", function.name()))),
        None => Ok(()),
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
