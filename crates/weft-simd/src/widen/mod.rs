//! Emits the function that runs one tile, as the [`Plan`] says. It decides nothing that the plan prices.
//!
//! A value with a stride is kept as the scalar of its lane 0, which may be off; a varying one as a vector, or for an
//! aggregate as an aggregate of vectors. Each part of the tile has its own, unless the value does not depend on where
//! the parts differ. A lane that is off never loads, stores or traps, and what it holds may be poison.
//!
//! Three parts hold the state, and each uses only those before it:
//! - [`Code`] has the new function and the place in it;
//! - [`Values`] has what became of each value, and the current mask;
//! - [`control::Flow`] has the blocks, and the variables that stand for phis and masks.

mod atomic;
mod code;
mod control;
mod instruction;
mod mask;
mod memory;
mod operation;
mod primitive;
mod serial;
mod shuffle;
mod values;

use weft_ir::edit;
use weft_llvm::{Module, Value};

pub use self::atomic::atomic_result;
use self::code::Code;
use self::mask::Mask;
use self::primitive::Primitives;
pub use self::shuffle::rechunk;
use self::values::Values;
use crate::options::Options;
use crate::plan::Plan;

/// Turns the variables that stand for phis and masks into values.
pub const PROMOTE_VARIABLES: &str = "sroa,early-cse,instsimplify,simplifycfg,adce";

/// Makes a new function from `scalar`, which stays as it is. Each part has `part_bytes` of private memory.
pub fn widen(module: &Module, scalar: Value, plan: &Plan, part_bytes: u64, options: &Options) -> Value {
    let code = Code::new(module, edit::declare_like(module, scalar, &[]), plan.tile);
    let mut values = Values::new(&code, plan, scalar.params().into_iter().zip(code.function.params()));
    let primitives = Primitives { part_bytes, register_bits: options.unit.bits };
    let on = if plan.overhangs { Mask::inside(&code, options.extents[plan.tile.dim]) } else { Mask::full(&code) };
    control::emit_body(&mut values, &primitives, on);
    code.function
}
