//! Changes to a work-item function before it is analysed.

mod bulk;
mod private;
mod spin;
mod unroll;

use weft_llvm::{Module, Value};

pub use self::private::Private;
pub use self::spin::{yield_in_spin_loops, yields};
pub use self::unroll::unrolled_by;
use crate::analysis::cfg::Cfg;
use crate::analysis::effects;
use crate::primitive::{self, Primitive};
use crate::{Effort, Options};

/// The form that the analyses need.
pub const CANONICAL: &str = "unreachableblockelim,loop-simplify,lcssa";

/// Leaves `function` with scalar operations, no stack variables, and natural loops in LCSSA form.
pub fn for_vectors(module: &Module, function: Value, options: &Options) -> Result<Private, String> {
    let passes = |pipeline| function.run_passes(pipeline, Some(options.machine));
    function.instructions().into_iter().filter(|&inst| effects::is_hint(inst)).for_each(Value::erase);
    bulk::expand(module, function);
    passes("sroa,scalarizer<load-store;variable-insert-extract>,instsimplify,early-cse,adce,simplifycfg")?;
    let private = private::spread(module, function);
    passes(CANONICAL)?;
    if Cfg::new(function).is_none() {
        passes("lower-switch,fix-irreducible")?;
        passes(CANONICAL)?;
    }
    if options.effort == Effort::Full && unroll::mark_row_walks(module, function)? {
        passes("loop-unroll<O2;no-partial;no-runtime;no-upperbound>,instsimplify,early-cse,simplifycfg")?;
        passes(CANONICAL)?;
    }
    Ok(private)
}

/// Readies `function` to run one work-item at a time, and returns the bytes of private memory that one needs.
pub fn for_scalar_path(module: &Module, function: Value, options: &Options) -> u64 {
    for (call, primitive) in primitive::calls_in(function) {
        if primitive == Primitive::Any {
            call.replace_and_erase(call.operand(0));
        }
    }
    if options.effort == Effort::None && !options.no_stack && function.metadata("dbg").is_some() {
        return private::swap_at_waits(module, function);
    }
    private::off_stack(module, function, options.no_stack || !primitive::waits_in(function).is_empty())
}
