//! What makes a kernel slow in vectors, for its author. All of it is read from the plan.

use std::collections::BTreeSet;

use weft_ir::effects;
use weft_llvm::Value;
use weft_llvm::names::*;

use crate::analysis::rare::rare_nodes;
use crate::plan::Plan;
use crate::plan::access::{Access, Fallback, Method, Partial};
use crate::plan::calls::Callees;
use crate::plan::control::LoopStrategy;
use crate::plan::strategy::Strategy;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RemarkKind {
    Gather(Irregular),
    Scatter(Irregular),
    DivergentLoop,
    /// An atomic or volatile access, made by one lane after another.
    SerialAccess,
    /// A call, made by one lane after another.
    SerialCall,
    /// Any other instruction that runs so.
    SerialOperation,
    /// On the scalar path, a loop of the work-item that runs in vectors.
    VectorLoop,
}

/// An access that goes to each lane's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Irregular {
    pub when: When,
    /// Whether that takes a load or a store for each lane, and not one instruction.
    pub emulated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum When {
    Always,
    /// Where the lanes turn out not to have the guessed stride.
    GuessFails,
    /// Where some lanes are off.
    LanesOff,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remark {
    /// The file, line and column, given debug information.
    pub location: Option<(String, u32, u32)>,
    pub kind: RemarkKind,
}

impl Remark {
    pub(crate) fn at(inst: Value, kind: RemarkKind) -> Self {
        Self { location: inst.source_line().map(|(file, line)| (file, line, inst.source_column())), kind }
    }
}

/// Of a plan and the vector versions that it calls. Leaves out the code for inputs that hardly ever occur.
pub(crate) fn collect(plan: &Plan, callees: &Callees) -> Vec<Remark> {
    let (mut remarks, mut called) = (Vec::new(), BTreeSet::new());
    collect_in(plan, &mut remarks, &mut called);
    // A version calls only versions with lower numbers.
    while let Some(number) = called.pop_last() {
        collect_in(&callees.versions[number].plan, &mut remarks, &mut called);
    }
    remarks.sort();
    remarks.dedup();
    remarks
}

fn collect_in(plan: &Plan, remarks: &mut Vec<Remark>, called: &mut BTreeSet<usize>) {
    let (cfg, rare) = (&plan.facts.cfg, rare_nodes(&plan.facts.cfg));
    for (node, block) in cfg.blocks().filter(|&(node, _)| !rare[node]) {
        for inst in block.instructions() {
            if let Strategy::VectorCall(number) = plan.strategies.of(inst) {
                called.insert(number);
            }
            remarks.extend(of_instruction(plan, node, inst).map(|kind| Remark::at(inst, kind)));
        }
    }
    for found in plan.control.loops.iter().filter(|found| !rare[found.header]) {
        if let LoopStrategy::Masked { exit, .. } = found.strategy {
            let branch = cfg.block(exit).and_then(|block| block.terminator());
            remarks.extend(branch.map(|branch| Remark::at(branch, RemarkKind::DivergentLoop)));
        }
    }
}

fn of_instruction(plan: &Plan, node: usize, inst: Value) -> Option<RemarkKind> {
    match plan.strategies.of(inst) {
        Strategy::Access(number) => {
            let irregular = irregular(&plan.strategies.accesses[number], plan.runs_full(node))?;
            Some(if inst.is(LLVMLoad) { RemarkKind::Gather(irregular) } else { RemarkKind::Scatter(irregular) })
        }
        Strategy::LaneByLane { .. } if effects::pointer(inst).is_some() => Some(RemarkKind::SerialAccess),
        Strategy::LaneByLane { .. } if inst.is(LLVMCall) => Some(RemarkKind::SerialCall),
        Strategy::LaneByLane { .. } => Some(RemarkKind::SerialOperation),
        _ => None,
    }
}

fn irregular(access: &Access, all_lanes_on: bool) -> Option<Irregular> {
    let is_native = access.native_gather || access.gathers_words;
    let falls_back = |when| Irregular { when, emulated: access.fallback == Fallback::Runs || !is_native };
    match access.method {
        Method::Scalar => None,
        Method::Gather => Some(Irregular { when: When::Always, emulated: !is_native }),
        Method::Runs { .. } | Method::Transposed { .. } => Some(Irregular { when: When::Always, emulated: true }),
        Method::Wide { partial: Partial::FallsBack, .. } if !all_lanes_on => Some(falls_back(When::LanesOff)),
        Method::Wide { .. } | Method::OneAddress => access.guessed.then(|| falls_back(When::GuessFails)),
    }
}
