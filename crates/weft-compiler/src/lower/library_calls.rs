//! Replaces the operations for which LLVM would call the C library with the built-in functions that do the same.
//!
//! They come from Clang's own `__builtin_sinf` and the like. The GPU has no C library, and on the CPU a call would
//! run one work-item at a time. Must run before the built-in functions are linked, since `fma` uses `llvm.fma`.

use weft_builtins::{Param, Scalar, Signature};
use weft_llvm::names::*;
use weft_llvm::{Builder, Module, Type, Value};

/// Intrinsics that bear the name of a built-in function.
const NAMESAKES: &str = "sin cos tan asin acos atan atan2 sinh cosh tanh exp exp2 exp10 log log2 log10 pow ldexp fma";

pub fn lower(module: &Module) {
    for function in module.functions() {
        if let Some(builtin) = function.intrinsic_name().as_deref().and_then(builtin_for) {
            function.calls().into_iter().for_each(|call| replace(module, call, builtin, &call.args()));
        }
        for inst in function.instructions().into_iter().filter(|inst| inst.is(LLVMFRem)) {
            replace(module, inst, "fmod", &inst.operands());
        }
    }
}

fn builtin_for(intrinsic: &str) -> Option<&'static str> {
    match intrinsic.strip_prefix("llvm.")? {
        "powi" => Some("pown"),
        name => NAMESAKES.split(' ').find(|&namesake| namesake == name),
    }
}

fn replace(module: &Module, inst: Value, name: &str, args: &[Value]) {
    let types: Vec<_> = args.iter().map(|arg| arg.ty()).collect();
    let Some(params) = types.iter().map(|&ty| param(ty)).collect() else { return };
    let symbol = Signature { name: name.into(), params }.mangle();
    // A program may define a function of this name in terms of the very intrinsic.
    if module.function(&symbol).is_none_or(Value::is_declaration) {
        let builtin = module.declare(&symbol, Type::function(inst.ty(), &types));
        inst.replace_and_erase(Builder::before(inst).call(builtin, args));
    }
}

fn param(ty: Type) -> Option<Param> {
    let scalars = [
        (Type::half(), Scalar::Half),
        (Type::float(), Scalar::Float),
        (Type::double(), Scalar::Double),
        (Type::i32(), Scalar::Int),
    ];
    let (_, scalar) = scalars.into_iter().find(|&(candidate, _)| candidate == ty.scalar())?;
    Some(if ty.is_vector() { Param::Vector(scalar, ty.count() as u32) } else { Param::Scalar(scalar) })
}
