//! Replaces the operations for which LLVM would call a library with the built-in functions that do the same.
//!
//! They come from Clang's own `__builtin_sinf` and the like, and from `long long`, which has 128 bits. The GPU has no
//! library, and on the CPU a call would run one work-item at a time. Must run before the built-in functions are
//! linked, since `fma` uses `llvm.fma`.

use weft_builtins::{Param, Scalar, Signature};
use weft_ir::{edit, effects};
use weft_llvm::names::*;
use weft_llvm::{Builder, Module, Type, Value, space};

/// Intrinsics that bear the name of a built-in function.
const NAMESAKES: &str = "sin cos tan asin acos atan atan2 sinh cosh tanh exp exp2 exp10 log log2 log10 pow ldexp fma";
/// The integers that `wide.cl` serves. LLVM expands wider ones itself.
const WIDE_BITS: std::ops::RangeInclusive<u32> = 65..=128;

pub fn lower(module: &Module) {
    for inst in module.instructions() {
        let build = || Builder::before(inst);
        let replacement = match inst.opcode() {
            Some(LLVMFRem) => call_builtin(module, &build(), "fmod", inst.ty(), &inst.operands()),
            Some(LLVMCall) => inst.called_intrinsic().and_then(|name| of_intrinsic(module, &build(), inst, &name)),
            _ if effects::is_division(inst) || inst.is_cast() => of_wide_integers(module, inst),
            _ => None,
        };
        replacement.inspect(|&value| inst.replace_and_erase(value));
    }
}

fn of_intrinsic(module: &Module, build: &Builder, call: Value, intrinsic: &str) -> Option<Value> {
    let args = call.args();
    let unary = |name| call_builtin(module, build, name, args[0].ty(), &args);
    let to_integer = |whole: Value| build.intrinsic("llvm.fptosi.sat", &[call.ty(), whole.ty()], &[whole]);
    match intrinsic.strip_prefix("llvm.")? {
        "powi" => call_builtin(module, build, "pown", call.ty(), &args),
        "lrint" | "llrint" => to_integer_through(module, to_integer(unary("rint")?)),
        "lround" | "llround" => to_integer_through(module, to_integer(unary("round")?)),
        "fptosi.sat" | "fptoui.sat" => of_wide_integers(module, call),
        "sincos" => Some(build.aggregate(call.ty(), [unary("sin")?, unary("cos")?])),
        name @ ("frexp" | "modf") => {
            let second = edit::variable(call.function(), call.ty().member(1));
            let params =
                vec![param(args[0].ty())?, Param::Pointer(space::PRIVATE, param(second.allocated_type())?.into())];
            let first = call_symbol(
                module,
                build,
                &Signature { name: name.into(), params }.mangle(),
                args[0].ty(),
                &[args[0], second],
            )?;
            Some(build.aggregate(call.ty(), [first, build.load(second.allocated_type(), second)]))
        }
        name if NAMESAKES.split(' ').any(|namesake| namesake == name) => {
            call_builtin(module, build, name, call.ty(), &args)
        }
        _ => None,
    }
}

/// `cast` may itself be to 128 bits.
fn to_integer_through(module: &Module, cast: Value) -> Option<Value> {
    Some(of_wide_integers(module, cast).inspect(|_| cast.erase()).unwrap_or(cast))
}

fn of_wide_integers(module: &Module, inst: Value) -> Option<Value> {
    let (from, to, wide) = (inst.operand(0).ty(), inst.ty(), Type::int(*WIDE_BITS.end()));
    if ![from, to].iter().any(|ty| ty.is_int() && WIDE_BITS.contains(&ty.bits())) {
        return None;
    }
    let opcode = match inst.called_intrinsic().as_deref() {
        Some("llvm.fptosi.sat") => LLVMFPToSI,
        Some(_) => LLVMFPToUI,
        None => inst.opcode()?,
    };
    // Every half that is not infinite is less than 2^24, so a float holds it exactly.
    let real = if to == Type::double() { Type::double() } else { Type::float() };
    let (name, result) = match opcode {
        LLVMUDiv => ("unsigned_quotient", wide),
        LLVMURem => ("unsigned_remainder", wide),
        LLVMSDiv => ("signed_quotient", wide),
        LLVMSRem => ("signed_remainder", wide),
        LLVMFPToUI => ("unsigned_of_double", wide),
        LLVMFPToSI => ("signed_of_double", wide),
        LLVMUIToFP => (if real == Type::double() { "double_of_unsigned" } else { "float_of_unsigned" }, real),
        LLVMSIToFP => (if real == Type::double() { "double_of_signed" } else { "float_of_signed" }, real),
        _ => return None,
    };
    let build = Builder::before(inst);
    let widen = |value: Value| match opcode {
        LLVMFPToUI | LLVMFPToSI => build.cast(LLVMFPExt, value, Type::double()),
        LLVMSDiv | LLVMSRem | LLVMSIToFP => build.sext(value, wide),
        _ => build.zext(value, wide),
    };
    let args: Vec<_> = (0..if inst.is_binary() { 2 } else { 1 }).map(|index| widen(inst.operand(index))).collect();
    let value = call_symbol(module, &build, &format!("__wide_{name}"), result, &args)?;
    Some(build.cast(if to.is_int() { LLVMTrunc } else { LLVMFPTrunc }, value, to))
}

fn call_builtin(module: &Module, build: &Builder, name: &str, result: Type, args: &[Value]) -> Option<Value> {
    let params = args.iter().map(|arg| param(arg.ty())).collect::<Option<_>>()?;
    call_symbol(module, build, &Signature { name: name.into(), params }.mangle(), result, args)
}

fn call_symbol(module: &Module, build: &Builder, symbol: &str, result: Type, args: &[Value]) -> Option<Value> {
    // A program may define a function of this name in terms of the very intrinsic.
    let is_free = module.function(symbol).is_none_or(Value::is_declaration);
    is_free.then(|| super::primitive::call(module, build, symbol, result, args))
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
