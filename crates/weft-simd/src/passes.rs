//! The vectoriser's pipeline.

use weft_ir::{Pass, edit, pipeline};
use weft_llvm::{Module, Value};

use crate::options::{Effort, Extent, Options};
use crate::plan::{Plan, Ranking};
use crate::prepare::Prepared;
use crate::remark::Remark;
use crate::tile::Tile;
use crate::{analysis, plan, prepare, regions, remark, widen};

/// A function that runs a group range.
pub struct RangeFunction {
    pub function: Value,
    pub tile: Tile,
    /// Bytes of private memory for one tile.
    pub private_bytes: u64,
    /// Whether each tile of the range needs those bytes for itself.
    pub private_per_tile: bool,
    /// What is slow in vectors. On the scalar path, given debug information, what would be.
    pub remarks: Vec<Remark>,
    /// How many values of [`Options::candidate`] give different code.
    pub candidates: u32,
}

/// Replaces `function`. An error is a fault of the compiler.
pub fn vectorise(module: &Module, function: Value, options: &Options) -> Result<RangeFunction, String> {
    let result = RangeFunction {
        function,
        tile: Tile::SCALAR,
        private_bytes: 0,
        private_per_tile: false,
        remarks: Vec::new(),
        candidates: 1,
    };
    let mut job = Job { module, options, result, prepared: None, plan: None };
    let passes = [
        Pass::fallible("check-primitives", |job: &mut Job| analysis::primitive::check(job.result.function)),
        Pass::fallible("prepare", Job::prepare).only_if(Job::may_widen),
        Pass::fallible("plan", Job::plan),
        Pass::new("widen", Job::widen).only_if(|job| job.plan.is_some()),
        Pass::fallible("promote-variables", Job::promote_variables).only_if(|job| !job.is_scalar()),
        Pass::new("scalar-path", Job::scalar_path).only_if(Job::is_scalar),
        Pass::fallible("regions", Job::regions),
    ];
    pipeline::run(&passes, &mut job)?;
    Ok(job.result)
}

struct Job<'a> {
    module: &'a Module,
    options: &'a Options<'a>,
    /// What the passes have made so far.
    result: RangeFunction,
    /// A copy of the function, until it is widened or the scalar path has won.
    prepared: Option<Prepared>,
    plan: Option<Plan>,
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
        self.prepared = Some(prepare::for_vectors(self.module, copy, self.options)?);
        Ok(())
    }

    /// Chooses between the tiles and the scalar path.
    fn plan(&mut self) -> Result<(), String> {
        let (Some(prepared), Self { module, options, .. }) = (self.prepared, &*self) else { return Ok(()) };
        let ranking = Ranking::new(module, prepared.function, options)?;
        let candidates = ranking.candidates(module, self.result.function, prepared.private, options)?;
        let tile = candidates[(options.candidate as usize).min(candidates.len() - 1)];
        (self.result.tile, self.result.candidates) = (tile, candidates.len() as u32);
        if !self.is_scalar() {
            let plan = ranking.into_plan(tile, self.options);
            (self.result.remarks, self.plan) = (remark::collect(&plan), Some(plan));
            return Ok(());
        }
        if self.result.function.metadata("dbg").is_some() {
            let best = ranking.best().tile;
            self.result.remarks = remark::collect(&ranking.into_plan(best, self.options));
        }
        prepared.function.erase();
        self.prepared = None;
        Ok(())
    }

    fn widen(&mut self) {
        let (Some(prepared), Some(plan)) = (self.prepared.take(), self.plan.take()) else { return };
        let part_bytes = prepared.private.bytes(plan.tile.lanes);
        let wide = widen::widen(self.module, prepared.function, &plan, part_bytes, self.options);
        prepared.function.erase();
        edit::succeed(self.result.function, wide);
        (self.result.function, self.result.private_bytes) = (wide, part_bytes.saturating_mul(plan.tile.parts() as u64));
    }

    fn promote_variables(&mut self) -> Result<(), String> {
        self.result.function.run_passes(widen::PROMOTE_VARIABLES, Some(self.options.machine))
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
