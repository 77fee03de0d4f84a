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

mod any;
mod atomic;
mod call;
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
mod wide_division;

use weft_ir::edit;
use weft_llvm::{Module, Value};

pub use self::atomic::atomic_result;
use self::call::Versions;
use self::code::Code;
pub use self::code::TEMPORARY_ALIGN;
use self::mask::Mask;
pub use self::shuffle::rechunk;
use self::values::Values;
use crate::options::Options;
use crate::plan::Plan;
use crate::plan::calls::Callees;
use crate::prepare::Prepared;

/// Turns the variables that stand for phis and masks into values.
pub const PROMOTE_VARIABLES: &str = "sroa,early-cse,instsimplify,simplifycfg,adce";

/// What the instructions of one function need beside their operands.
struct Context<'a> {
    /// The private memory of one part.
    part_bytes: u64,
    register_bits: u32,
    versions: &'a Versions<'a>,
}

pub struct Widened {
    /// Runs one tile.
    pub function: Value,
    /// The vector versions of the functions that it calls.
    pub versions: Vec<Value>,
}

/// Makes new functions, and leaves the prepared ones as they are.
pub fn widen(module: &Module, prepared: Prepared, plan: &Plan, callees: &Callees, options: &Options) -> Widened {
    let code = Code::new(module, edit::declare_like(module, prepared.function, &[]), plan.tile);
    let (part_bytes, register_bits) = (prepared.private.bytes(plan.tile.lanes), options.unit.bits);
    let versions = Versions::new(callees);
    let on = if plan.overhangs { Mask::inside(&code, options.extents[plan.tile.dim]) } else { Mask::full(&code) };
    emit_function(&code, prepared.function, plan, &Context { part_bytes, register_bits, versions: &versions }, on);
    Widened { function: code.function, versions: versions.define_all(module, register_bits) }
}

/// The lanes of `on` enter the function.
fn emit_function(code: &Code, scalar: Value, plan: &Plan, context: &Context, on: Mask) {
    let mut values = Values::new(code, plan, scalar.params().into_iter().zip(code.function.params()));
    control::emit_body(&mut values, context, on);
}
