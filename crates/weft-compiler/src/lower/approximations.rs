//! Takes a faster way to a `float` result where the program's options allow its error.
//!
//! Must run before a variant's constants are substituted, so that all variants take the same way.

use weft_builtins::{Device, Param, Scalar, Signature};
use weft_llvm::names::*;
use weft_llvm::sys::{LLVMFastMathApproxFunc, LLVMFastMathNoNaNs};
use weft_llvm::{Builder, FastMath, Module, Value};

use crate::{Error, Result};

/// The functions whose `native_` form on the GPU keeps to the bounds of `-cl-unsafe-math-optimizations`.
const RELAXED_ON_GPU: [&str; 9] = ["sin", "cos", "tan", "exp", "exp10", "log", "log2", "log10", "powr"];

pub fn apply(module: &Module, device: Device) -> Result<()> {
    for function in module.functions().into_iter().filter(|&function| function.is_declaration()) {
        let Some(Signature { name, params }) = Signature::parse(&function.name()).filter(takes_floats) else {
            continue;
        };
        let replace = |inst: Value, name: String, args: &[Value]| {
            let symbol = Signature { name, params: params.clone() }.mangle();
            // The program may have a function of its own by that name.
            if module.function(&symbol).is_none_or(Value::is_declaration) {
                let faster = module.declare(&symbol, function.value_type());
                inst.replace_and_erase(Builder::before(inst).call(faster, args));
            }
        };
        if name == "sqrt" {
            for (reciprocal, root) in reciprocals_of(function)? {
                replace(reciprocal, "rsqrt".into(), &root.args());
            }
        } else if device == Device::Gpu && RELAXED_ON_GPU.contains(&name.as_str()) {
            for call in function.calls().into_iter().filter(|call| call.fast_math() & LLVMFastMathApproxFunc != 0) {
                replace(call, format!("native_{name}"), &call.args());
            }
        }
    }
    Ok(())
}

/// Lets the GPU's texture units filter 3D images: `always`, or else under `-cl-fast-relaxed-math`.
pub fn filter_in_hardware(module: &Module, always: bool) {
    const IN_SOFTWARE: &str = "_Z11read_imagef14ocl_image3d_ro11ocl_samplerDv4_f";
    const IN_HARDWARE: &str = "_Z15__filter_volume14ocl_image3d_ro11ocl_samplerDv4_f";
    const FAST_RELAXED: FastMath = LLVMFastMathApproxFunc | LLVMFastMathNoNaNs;
    let Some(read) = module.function(IN_SOFTWARE).filter(|read| read.is_declaration()) else { return };
    for call in read.calls().into_iter().filter(|call| always || call.fast_math() & FAST_RELAXED == FAST_RELAXED) {
        let filter = module.declare(IN_HARDWARE, read.value_type());
        call.replace_and_erase(Builder::before(call).call(filter, &call.args()));
    }
}

fn takes_floats(signature: &Signature) -> bool {
    signature.params.iter().all(|param| matches!(param, Param::Scalar(Scalar::Float) | Param::Vector(Scalar::Float, _)))
}

/// Each division of 1 by a call of `function`, with that call.
fn reciprocals_of(function: Value) -> Result<Vec<(Value, Value)>> {
    let (mut callers, mut found) = (Vec::new(), Vec::new());
    for caller in function.calls().into_iter().map(Value::function) {
        if !callers.contains(&caller) {
            callers.push(caller);
        }
    }
    for caller in callers {
        let reciprocals = || caller.instructions().into_iter().filter(|&inst| is_inexact_reciprocal(inst));
        // The call's result may pass through a variable.
        if reciprocals().any(|inst| inst.operand(1).is(LLVMLoad)) {
            caller.run_passes("mem2reg", None).map_err(Error::Internal)?;
        }
        let pairs = reciprocals().map(|inst| (inst, inst.operand(1)));
        found.extend(pairs.filter(|(_, divisor)| divisor.is(LLVMCall) && divisor.callee() == Some(function)));
    }
    Ok(found)
}

/// Clang notes the error that a division may have, unless the program asks for correct rounding.
fn is_inexact_reciprocal(inst: Value) -> bool {
    inst.is(LLVMFDiv) && inst.operand(0) == inst.ty().const_float(1.0) && inst.metadata("fpmath").is_some()
}
