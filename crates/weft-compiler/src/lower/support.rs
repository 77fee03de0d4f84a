//! What Clang can emit and no back end can run. Left alone, it would become a call of a function that nothing defines.

use weft_ir::effects;
use weft_llvm::names::*;
use weft_llvm::{Type, Value};

/// Intrinsics that need a C library, and that `library_calls` does not replace.
const NEED_A_LIBRARY: [&str; 8] = [
    "llvm.sincospi",
    "llvm.clear_cache",
    "llvm.get.fpenv",
    "llvm.set.fpenv",
    "llvm.reset.fpenv",
    "llvm.get.fpmode",
    "llvm.set.fpmode",
    "llvm.reset.fpmode",
];
/// Starts of intrinsics about a stack, exceptions or threads, of which kernels have none to speak of.
const NEED_A_HOST: [&str; 9] = [
    "llvm.eh.",
    "llvm.va_",
    "llvm.coro.",
    "llvm.frameaddress",
    "llvm.returnaddress",
    "llvm.addressofreturnaddress",
    "llvm.thread.pointer",
    "llvm.experimental.constrained.",
    "llvm.set.rounding",
];
/// The widest atomic access, in bits.
const WIDEST_ATOMIC: u32 = 64;

/// Why `inst` cannot be compiled.
pub fn unsupported(inst: Value) -> Option<String> {
    let is_foreign =
        |ty: Type| matches!(ty.scalar().kind(), LLVMFP128TypeKind | LLVMX86_FP80TypeKind | LLVMBFloatTypeKind);
    let computes = inst.is_binary()
        || inst.is(LLVMFCmp)
        || inst.is_cast() && !inst.is(LLVMBitCast)
        || inst.called_intrinsic().is_some();
    if computes && (is_foreign(inst.ty()) || inst.operands().into_iter().any(|operand| is_foreign(operand.ty()))) {
        return Some("only half, float and double have arithmetic".into());
    }
    if inst.is_atomic() && !inst.is(LLVMFence) {
        let moved = effects::accessed_type(inst);
        let bits = moved.scalar().bits() * moved.count() as u32;
        return (bits > WIDEST_ATOMIC || inst.alignment() * 8 < bits)
            .then(|| format!("an atomic access must be aligned, and of {WIDEST_ATOMIC} bits at most"));
    }
    let name = inst.called_intrinsic()?;
    let is_missing = NEED_A_LIBRARY.contains(&name.as_str()) || NEED_A_HOST.iter().any(|start| name.starts_with(start));
    is_missing.then(|| format!("kernels cannot use Clang's built-in for '{name}'"))
}
