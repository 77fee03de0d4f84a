//! Loads the constants in vectors of doubles from a table.
//!
//! LLVM builds each in an integer register, 16 bits at a time, and then spreads it. That is up to five instructions,
//! and the last needs a vector unit. Polynomials have more coefficients than there are registers to keep them in.

use weft_llvm::names::*;
use weft_llvm::{Builder, Module, Type, Value};

use super::REGISTER_BITS;
use super::lanes::splat_of;

/// The bits of a significand that `fmov` takes as an immediate.
const IMMEDIATE_DIGITS: u32 = 5;

/// Comes after the optimiser, which would fold the loads.
pub fn load_from_table(module: &Module) {
    let mut uses = Vec::new();
    for inst in module.instructions().into_iter().filter(|&inst| computes(inst)) {
        let words = |index| Some((inst, index, long_constant(inst, inst.operand(index))?));
        uses.extend((0..inst.operand_count()).filter_map(words));
    }
    let mut entries: Vec<_> = uses.iter().map(|&(_, _, word)| word).collect();
    entries.sort_unstable();
    entries.dedup();
    if entries.is_empty() {
        return;
    }
    let bytes: Vec<_> = entries.iter().flat_map(|word| [word.to_le_bytes(); 2]).flatten().collect();
    let (contents, entry_bytes) = (Value::const_bytes(&bytes), REGISTER_BITS / 8);
    let table = module.add_variable("", contents.ty(), 0).set_alignment(entry_bytes);
    table.set_initializer(contents);
    table.set_read_only(true);
    table.set_linkage(LLVMPrivateLinkage);
    for (inst, index, word) in uses {
        let (build, ty) = (Builder::before(inst), inst.operand(index).ty());
        let offset = entries.partition_point(|&entry| entry < word) as i64 * i64::from(entry_bytes);
        let lanes = REGISTER_BITS / ty.element().bits();
        let entry = build.load(ty.element().vector(lanes), build.offset(table, Value::i64(offset)));
        inst.set_operand(index, build.shuffle(entry, entry, (0..ty.count() as i32).map(|lane| lane % lanes as i32)));
    }
}

fn computes(inst: Value) -> bool {
    matches!(inst.opcode(), Some(LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFCmp))
        || inst.called_intrinsic().is_some_and(|name| name == "llvm.fma")
}

/// The bits of the double in all lanes of `operand`, if no one instruction makes it.
fn long_constant(user: Value, operand: Value) -> Option<u64> {
    let real = splat_of(operand).filter(|real| real.is_constant() && real.ty() == Type::double())?;
    let bits = Builder::before(user).bitcast(real, Type::i64()).as_uint()?;
    (bits.trailing_zeros() < f64::MANTISSA_DIGITS - IMMEDIATE_DIGITS).then_some(bits)
}
