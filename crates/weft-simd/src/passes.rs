//! The vectoriser's pipeline.

use weft_ir::{Pass, edit, pipeline};
use weft_llvm::{Module, Value};

use crate::candidates::{self, Candidate};
use crate::options::{Effort, Extent, Options};
use crate::plan::calls::Callees;
use crate::plan::{Plan, Ranking};
use crate::prepare::Prepared;
use crate::remark::Remark;
use crate::tile::Tile;
use crate::widen::{self, Widened};
use crate::{analysis, item_loops, plan, prepare, regions, remark};

/// A function that runs a group range.
pub struct RangeFunction {
    pub function: Value,
    pub tile: Tile,
    /// Bytes of private memory for one tile.
    pub private_bytes: u64,
    /// Whether each tile of the range needs those bytes for itself.
    pub private_per_tile: bool,
    /// What is slow in vectors. If there are none, given debug information, what would be.
    pub remarks: Vec<Remark>,
    /// How many values of [`Options::candidate`] give different code.
    pub candidates: u32,
}

/// Replaces `function`. An error is a fault of the compiler.
pub fn vectorise(module: &Module, function: Value, options: &Options) -> Result<RangeFunction, String> {
    let result = run_passes(module, function, options, Input::Kernel)?;
    pipeline::step("scalar-callees", module, || {
        module.functions().into_iter().for_each(prepare::answer_any);
        Ok(result)
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Input {
    Kernel,
    LoopBody,
}

fn run_passes(module: &Module, function: Value, options: &Options, input: Input) -> Result<RangeFunction, String> {
    let result = RangeFunction {
        function,
        tile: Tile::SCALAR,
        private_bytes: 0,
        private_per_tile: false,
        remarks: Vec::new(),
        candidates: 1,
    };
    let mut job = Job {
        module,
        options,
        input,
        result,
        prepared: None,
        plan: None,
        versions: Vec::new(),
        has_interior: false,
        chosen: Candidate::of(Tile::SCALAR),
    };
    let passes = [
        Pass::fallible("check-primitives", |job: &mut Job| analysis::primitive::check(job.result.function)),
        Pass::fallible("prepare", Job::prepare).only_if(Job::may_widen),
        Pass::fallible("plan", Job::plan),
        Pass::new("widen", Job::widen).only_if(|job| job.plan.is_some()),
        Pass::fallible("promote-variables", Job::promote_variables).only_if(|job| !job.is_scalar()),
        Pass::fallible("item-loops", Job::item_loops).only_if(Job::may_widen_loops),
        Pass::new("scalar-path", Job::scalar_path).only_if(Job::is_scalar),
        Pass::fallible("regions", Job::regions),
    ];
    pipeline::run(&passes, &mut job)?;
    Ok(job.result)
}

struct Job<'a> {
    module: &'a Module,
    options: &'a Options<'a>,
    input: Input,
    /// What the passes have made so far.
    result: RangeFunction,
    /// A copy of the function, until it is widened or the scalar path has won.
    prepared: Option<Prepared>,
    plan: Option<(Plan, Callees)>,
    /// The vector versions of called functions.
    versions: Vec<Value>,
    has_interior: bool,
    chosen: Candidate,
}

impl pipeline::Unit for Job<'_> {
    type Error = String;

    fn module(&self) -> &Module {
        self.module
    }
}

impl Job<'_> {
    fn is_scalar(&self) -> bool {
        self.result.tile == Tile::SCALAR
    }

    fn may_widen(&self) -> bool {
        let (function, options) = (self.result.function, self.options);
        if let Some(lanes) = options.lanes {
            return lanes > 1;
        }
        // On the scalar path, even work-items of one vector can take turns at a lock.
        let alone = options.extents == [Extent::Exactly(1); 3] || analysis::primitive::yields(function);
        !(options.effort == Effort::None || alone || plan::is_wide_already(function))
    }

    fn prepare(&mut self) -> Result<(), String> {
        let copy = edit::copy_function(self.module, self.result.function);
        let prepared = prepare::for_vectors(self.module, copy, self.options)?;
        self.prepared = Some(prepared);
        self.has_interior = prepared.has_interior;
        if prepared.has_interior && self.options.candidate == candidates::WITHOUT_INTERIOR {
            copy.erase();
            let (copy, options) = (edit::copy_function(self.module, self.result.function), self.options);
            self.prepared = Some(prepare::for_vectors(self.module, copy, &Options { launch: None, ..*options })?);
        }
        Ok(())
    }

    /// Chooses between the tiles and the scalar path.
    fn plan(&mut self) -> Result<(), String> {
        let (Some(prepared), module, options) = (self.prepared, self.module, self.options) else {
            return self.choose(vec![Tile::SCALAR]);
        };
        let mut callees = Callees::of(module, self.result.function, options)?;
        let ranking = Ranking::new(module, prepared.function, &mut callees, options)?;
        self.choose(ranking.candidates(module, self.result.function, prepared.private, &callees, options)?)?;
        if !self.is_scalar() {
            let plan = ranking.into_plan(self.result.tile, options);
            self.result.remarks = remark::collect(&plan, &callees);
            self.plan = Some((plan, callees));
            return Ok(());
        }
        if self.result.function.metadata("dbg").is_some() {
            let best = ranking.best().tile;
            self.result.remarks = remark::collect(&ranking.into_plan(best, options), &callees);
        }
        self.erase_copies(callees);
        Ok(())
    }

    /// Takes the candidate that the options ask for, or else the last.
    fn choose(&mut self, mut tiles: Vec<Tile>) -> Result<(), String> {
        let function = self.result.function;
        let sees_schedule =
            analysis::primitive::sees_schedule(self.prepared.map_or(function, |prepared| prepared.function));
        if sees_schedule {
            tiles.truncate(1);
        }
        let races_loops = tiles[0] == Tile::SCALAR
            && !sees_schedule
            && self.wants_loops_widened()
            && item_loops::may_apply(function, self.options)?;
        let all = candidates::list(&tiles, races_loops, self.has_interior);
        self.chosen = all[(self.options.candidate as usize).min(all.len() - 1)];
        (self.result.tile, self.result.candidates) = (self.chosen.tile, all.len() as u32);
        Ok(())
    }

    fn erase_copies(&mut self, callees: Callees) {
        self.prepared.take().inspect(|prepared| prepared.function.erase());
        callees.erase_copies();
    }

    fn widen(&mut self) {
        let (Some(prepared), Some((plan, callees))) = (self.prepared, self.plan.take()) else { return };
        let Widened { function, versions } = widen::widen(self.module, prepared, &plan, &callees, self.options);
        self.erase_copies(callees);
        edit::succeed(self.result.function, function);
        (self.result.function, self.versions) = (function, versions);
        self.result.private_bytes = prepared.private.bytes(plan.tile.lanes).saturating_mul(plan.tile.parts() as u64);
    }

    fn promote_variables(&mut self) -> Result<(), String> {
        let mut widened = self.versions.iter().chain([&self.result.function]);
        widened.try_for_each(|function| function.run_passes(widen::PROMOTE_VARIABLES, Some(self.options.machine)))
    }

    fn wants_loops_widened(&self) -> bool {
        self.options.effort == Effort::Full && self.options.lanes.is_none() && self.input == Input::Kernel
    }

    fn may_widen_loops(&self) -> bool {
        self.wants_loops_widened() && self.is_scalar()
    }

    fn item_loops(&mut self) -> Result<(), String> {
        let vectorise_body =
            |module: &Module, body, options: &Options| run_passes(module, body, options, Input::LoopBody);
        let options = Options { candidate: self.chosen.loop_tile, ..*self.options };
        let remarks = item_loops::run(self.module, self.result.function, self.chosen.loops, &options, vectorise_body)?;
        if !remarks.is_empty() {
            self.result.remarks = remarks;
        }
        Ok(())
    }

    fn scalar_path(&mut self) {
        self.result.private_bytes = prepare::for_scalar_path(self.module, self.result.function, self.options);
    }

    fn regions(&mut self) -> Result<(), String> {
        let RangeFunction { function, tile, private_bytes, .. } = self.result;
        let private = regions::loop_over_range(self.module, function, tile, private_bytes, self.options)?;
        (self.result.private_bytes, self.result.private_per_tile) = (private.bytes, private.per_tile);
        Ok(())
    }
}
