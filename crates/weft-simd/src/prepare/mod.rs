//! Changes to a work-item function before it is analysed.

mod bulk;
mod interior;
mod narrow;
mod phis;
mod private;
mod unroll;

use weft_ir::cfg::Cfg;
use weft_ir::{Pass, Primitive, edit, effects, pipeline, primitive};
use weft_llvm::{Module, Value};

pub use self::private::{Private, is_interleaved};
pub use self::unroll::unrolled_by;
use crate::analysis::primitive::{only_orders_lanes, waits_in, yields};
use crate::options::{Effort, Options};

/// The form that the analyses need.
pub const CANONICAL: &str = "unreachableblockelim,loop-simplify,lcssa";
const SCALARISE: &str = "sroa,scalarizer<load-store;variable-insert-extract>,instsimplify,early-cse,adce,simplifycfg";
const TIDY_COPIES: &str = "unreachableblockelim,sroa,simplifycfg,instsimplify,early-cse,adce,simplifycfg";
const UNROLL_MARKED: &str = "loop-unroll<O2;no-partial;no-runtime;no-upperbound>,instsimplify,early-cse,simplifycfg";

/// A function with scalar operations, no stack variables, and natural loops in LCSSA form.
#[derive(Clone, Copy)]
pub struct Prepared {
    pub function: Value,
    pub private: Private,
    /// Whether the inside of the launch has code of its own.
    pub has_interior: bool,
}

/// Changes `function` in place.
pub fn for_vectors(module: &Module, function: Value, options: &Options) -> Result<Prepared, String> {
    let mut job = Job { module, options, function, private: Private::default(), has_interior: false };
    let passes = [
        Pass::new("drop-hints", Job::drop_hints),
        Pass::new("expand-copies", |job| bulk::expand(job.module, job.function)),
        Pass::fallible("scalarise", |job| job.llvm(SCALARISE)),
        Pass::fallible("narrow", Job::narrow).only_if(|job| job.options.effort == Effort::Full),
        Pass::fallible("interior", Job::copy_interior).only_if(|job| job.options.effort == Effort::Full),
        Pass::new("interleave-private", |job| job.private = private::spread(job.module, job.function)),
        Pass::fallible("natural-loops", Job::natural_loops),
        Pass::fallible("unroll-row-walks", Job::unroll_row_walks).only_if(|job| job.options.effort == Effort::Full),
    ];
    pipeline::run(&passes, &mut job)?;
    Ok(Prepared { function, private: job.private, has_interior: job.has_interior })
}

/// The same for a copy of a function that stays a call.
pub fn callee_for_vectors(module: &Module, callee: Value, options: &Options) -> Result<Prepared, String> {
    let copy = edit::copy_function(module, callee);
    private::copy_by_value_arguments(module, copy);
    for_vectors(module, copy, &Options { launch: None, ..*options })
}

/// For code that runs one work-item at a time, in which no other lane can need the rare path.
pub fn answer_any(function: Value) {
    for (call, _) in primitive::calls_in(function).into_iter().filter(|&(_, found)| found == Primitive::Any) {
        call.replace_and_erase(call.operand(0));
    }
}

struct Job<'a> {
    module: &'a Module,
    options: &'a Options<'a>,
    function: Value,
    private: Private,
    has_interior: bool,
}

impl pipeline::Unit for Job<'_> {
    type Error = String;

    fn module(&self) -> &Module {
        self.module
    }
}

impl Job<'_> {
    fn llvm(&self, passes: &str) -> Result<(), String> {
        self.function.run_passes(passes, Some(self.options.machine))
    }

    fn drop_hints(&mut self) {
        self.function.instructions().into_iter().filter(|&inst| effects::is_hint(inst)).for_each(Value::erase);
    }

    fn narrow(&mut self) -> Result<(), String> {
        narrow::shorten(self.function);
        self.llvm("adce")
    }

    fn copy_interior(&mut self) -> Result<(), String> {
        let Some(launch) = self.options.launch.filter(|_| !yields(self.function)) else { return Ok(()) };
        self.llvm(CANONICAL)?;
        self.has_interior = interior::add_copies(self.module, self.function, launch, self.options);
        self.llvm(TIDY_COPIES)?;
        self.llvm(CANONICAL)?;
        self.has_interior |= interior::split_last_iterations(self.module, self.function);
        self.llvm(TIDY_COPIES)
    }

    fn natural_loops(&mut self) -> Result<(), String> {
        self.llvm(CANONICAL)?;
        if Cfg::new(self.function).is_none() {
            self.llvm("lower-switch,fix-irreducible")?;
            self.llvm(CANONICAL)?;
        }
        Ok(())
    }

    fn unroll_row_walks(&mut self) -> Result<(), String> {
        if unroll::mark_row_walks(self.module, self.function)? {
            self.llvm(UNROLL_MARKED)?;
            self.llvm(CANONICAL)?;
        }
        Ok(())
    }
}

/// Readies `function` to run one work-item at a time, and returns the bytes of private memory that one needs.
pub fn for_scalar_path(module: &Module, function: Value, options: &Options) -> u64 {
    answer_any(function);
    for (call, _) in primitive::calls_in(function).into_iter().filter(|&(_, found)| only_orders_lanes(found)) {
        call.erase();
    }
    if options.effort > Effort::None {
        phis::split_vectors(function);
    }
    if options.effort == Effort::None && !options.no_stack && function.metadata("dbg").is_some() {
        return private::swap_at_waits(module, function);
    }
    private::off_stack(module, function, options.no_stack || !waits_in(function).is_empty())
}
