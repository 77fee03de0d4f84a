//! Defines the functions that LLVM calls for operations on `half` that the instruction set lacks.
//!
//! Left undefined, they would come from whichever libraries the application happens to have loaded.

use weft_abi::target::Isa;
use weft_builtins::Device;
use weft_llvm::names::*;
use weft_llvm::{Builder, Module, Type, Value};

use crate::{Error, Result};

/// Must come after the last pass, which would remove them as unused.
pub fn link(module: &Module, isa: Isa) -> Result<()> {
    let mut instructions = module.functions().into_iter().flat_map(Value::instructions);
    if !instructions.any(|inst| inst.ty().scalar() == Type::half() && needs_library(inst, isa)) {
        return Ok(());
    }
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

/// For an instruction that gives halves.
fn needs_library(inst: Value, isa: Isa) -> bool {
    let intrinsic = inst.callee().and_then(Value::intrinsic_name).unwrap_or_default();
    isa == Isa::Sse42
        || inst.is(LLVMFPTrunc) && inst.operand(0).ty().scalar() == Type::double()
        || matches!(intrinsic.as_str(), "llvm.maxnum" | "llvm.minnum")
}
