//! Defines the functions that LLVM calls for operations on `half` that the instruction set lacks.
//!
//! Left undefined, they would come from whichever libraries the application happens to have loaded.

use weft_builtins::Device;
use weft_llvm::names::*;
use weft_llvm::{Builder, Module, Type, Value};

use crate::{Error, Result};

/// Must come after the last pass, which would remove them as unused.
pub fn link(module: &Module) -> Result<()> {
    let (half, float, double) = (Type::half(), Type::float(), Type::double());
    let runtime: [(_, _, &[_]); 5] = [
        ("__extendhfsf2", float, &[half]),
        ("__truncsfhf2", half, &[float]),
        ("__truncdfhf2", half, &[double]),
        ("fmaxf", float, &[float, float]),
        ("fminf", float, &[float, float]),
    ];
    // Only what is called gets linked.
    let caller = module.add_function("", Type::function(Type::void(), &[]));
    let build = Builder::at_end(caller.append_block(""));
    for (name, result, params) in runtime {
        module.function(name).inspect(|namesake| namesake.set_name(&format!("{name}.user")));
        let args: Vec<_> = params.iter().map(|ty| ty.poison()).collect();
        build.call(module.declare(name, Type::function(result, params)), &args);
    }
    build.ret(None);
    weft_builtins::link(module, Device::Cpu).map_err(Error::Internal)?;
    caller.erase();
    Ok(())
}

pub fn uses_halves(module: &Module) -> bool {
    module.instructions().into_iter().any(|inst| inst.ty().scalar() == Type::half())
}

/// Whether the module does something with halves that the conversions of F16C are not enough for.
pub fn needs_more_than_f16c(module: &Module) -> bool {
    let needs_more = |inst: &Value| {
        inst.is(LLVMAtomicRMW) || inst.is(LLVMFPTrunc) && inst.operand(0).ty().scalar() == Type::double()
    };
    module.instructions().into_iter().filter(needs_more).any(|inst| inst.ty().scalar() == Type::half())
}
