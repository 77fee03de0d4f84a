//! Functions that stay calls: what they cost, and their vector versions.
//!
//! A *version* runs the function for one vector of work-items under a mask. There is one for each [`Signature`], so
//! that an argument which the lanes share, or hold evenly spaced, keeps that shape inside.

use rustc_hash::FxHashMap;
use weft_ir::{Primitive, effects};
use weft_llvm::{Module, Value};

use super::cost::{VectorModel, scalar_cost};
use super::{Direction, Plan, is_wide_already};
use crate::costs::Slots;
use crate::options::{Effort, Extent, Options, TestSwitches};
use crate::prepare::{self, Prepared};
use crate::tile::Tile;

/// A version keeps its lanes' variables on the stack, up to this many bytes.
const MAX_FRAME: u64 = 32 << 10;

/// Past this many versions of a function, further calls share one that assumes nothing of its arguments.
fn most_versions(effort: Effort) -> usize {
    if effort == Effort::Full { 6 } else { 2 }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Signature {
    pub callee: Value,
    pub lanes: u32,
    /// For each argument, the step from lane to lane, if it has one. Then only lane 0 is passed.
    pub steps: Vec<Option<i64>>,
}

pub struct Version {
    pub signature: Signature,
    pub prepared: Prepared,
    pub plan: Plan,
    /// Of one call, without the cost of calling.
    pub cost: Slots,
}

/// What is known of one function.
#[derive(Clone, Copy)]
struct Callee {
    scalar_cost: Slots,
    /// Whether lanes can run it in step. One that polls memory might wait for another lane.
    runs_in_step: bool,
}

/// The functions that a kernel calls, however indirectly.
#[derive(Default)]
pub struct Callees {
    known: FxHashMap<Value, Callee>,
    prepared: FxHashMap<Value, Prepared>,
    pub versions: Vec<Version>,
    numbers: FxHashMap<Signature, usize>,
}

/// The function that `inst` calls, if it has a body.
pub fn defined_callee(inst: Value) -> Option<Value> {
    inst.callee().filter(|callee| !callee.is_declaration())
}

impl Callees {
    pub fn of(module: &Module, function: Value, options: &Options) -> Result<Self, String> {
        let mut callees = Self::default();
        callees.visit_calls(module, function, options)?;
        Ok(callees)
    }

    fn visit_calls(&mut self, module: &Module, function: Value, options: &Options) -> Result<(), String> {
        for callee in function.instructions().into_iter().filter_map(defined_callee) {
            if self.known.contains_key(&callee) {
                continue;
            }
            // This stands while the function's own calls are visited, and so ends any recursion.
            let size = callee.instructions().len() as Slots;
            self.known.insert(callee, Callee { scalar_cost: size, runs_in_step: false });
            self.visit_calls(module, callee, options)?;
            let runs_in_step = callee.instructions().into_iter().all(|inst| self.runs_in_step(inst));
            let scalar_cost = scalar_cost(module, callee, self, options)?.unwrap_or(size);
            self.known.insert(callee, Callee { scalar_cost, runs_in_step });
        }
        Ok(())
    }

    fn runs_in_step(&self, inst: Value) -> bool {
        if let Some(callee) = defined_callee(inst) {
            return self.known[&callee].runs_in_step;
        }
        let polls = effects::pointer(inst).is_some() && (inst.is_atomic() || inst.is_volatile());
        !polls && !Primitive::of(inst).is_some_and(Primitive::needs_inlining)
    }

    /// What the function that `inst` calls costs for one work-item. Nothing, if `inst` is no such call.
    pub fn scalar_cost(&self, inst: Value) -> Slots {
        defined_callee(inst).and_then(|callee| self.known.get(&callee)).map_or(0.0, |callee| callee.scalar_cost)
    }

    /// The number of a version that serves `signature`, if one is possible and costs less than a call for each lane.
    pub fn version(
        &mut self,
        module: &Module,
        mut signature: Signature,
        options: &Options,
    ) -> Result<Option<usize>, String> {
        let Signature { callee, lanes, .. } = signature;
        let Some(prepared) = self.prepare(module, callee, options)? else { return Ok(None) };
        if prepared.private.bytes(lanes) > MAX_FRAME {
            return Ok(None);
        }
        let siblings = self.numbers.keys().filter(|other| (other.callee, other.lanes) == (callee, lanes));
        if !self.numbers.contains_key(&signature) && siblings.count() >= most_versions(options.effort) {
            signature.steps.fill(None);
        }
        let number = match self.numbers.get(&signature) {
            Some(&number) => number,
            None => self.add_version(module, signature, prepared, options)?,
        };
        let prices = &options.costs;
        let lane_by_lane = f64::from(lanes) * (prices.operations.call + self.known[&callee].scalar_cost);
        let pays = prices.vectors.call + self.versions[number].cost < lane_by_lane;
        Ok((pays || options.switches.tile_seed.is_some()).then_some(number))
    }

    fn prepare(&mut self, module: &Module, callee: Value, options: &Options) -> Result<Option<Prepared>, String> {
        if !self.prepared.contains_key(&callee) {
            let is_possible =
                self.known.get(&callee).is_some_and(|known| known.runs_in_step) && !callee.value_type().is_variadic();
            if options.effort == Effort::None || !is_possible || is_wide_already(callee) {
                return Ok(None);
            }
            self.prepared.insert(callee, prepare::callee_for_vectors(module, callee, options)?);
        }
        Ok(Some(self.prepared[&callee]))
    }

    fn add_version(
        &mut self,
        module: &Module,
        signature: Signature,
        prepared: Prepared,
        options: &Options,
    ) -> Result<usize, String> {
        // Any lanes may be off, and only the kernel's own function orders streaming stores at its end.
        let switches = TestSwitches { always_stream: false, ..options.switches };
        let options = &Options { extents: [Extent::Unknown; 3], items: None, switches, ..*options };
        let tile = Tile { lanes: signature.lanes, ..Tile::SCALAR };
        let direction = Direction::new(module, prepared.function, tile, &signature.steps, self, options)?;
        let cost = VectorModel::new(&direction, self, options).cost(&tile);
        self.numbers.insert(signature.clone(), self.versions.len());
        self.versions.push(Version { signature, prepared, plan: Plan::new(direction, tile, options), cost });
        Ok(self.versions.len() - 1)
    }

    /// Removes the prepared copies from the module.
    pub fn erase_copies(self) {
        self.prepared.into_values().for_each(|prepared| prepared.function.erase());
    }
}
