//! What makes a kernel slow in vectors, for its author.

use weft_llvm::Value;
use weft_llvm::names::*;

use crate::analysis::access::Pattern;
use crate::analysis::{Facts, effects};
use crate::tile::Tile;
use crate::widen::runs_lane_by_lane;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RemarkKind {
    Gather,
    Scatter,
    DivergentLoop,
    /// An atomic or volatile access, made by one lane after another.
    SerialAccess,
    /// A call, made by one lane after another.
    SerialCall,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remark {
    /// The file, line and column, given debug information.
    pub location: Option<(String, u32, u32)>,
    pub kind: RemarkKind,
}

pub(crate) fn collect(facts: &Facts, tile: &Tile) -> Vec<Remark> {
    let remark = |inst: Value, kind| Remark {
        location: inst.source_line().map(|(file, line)| (file, line, inst.source_column())),
        kind,
    };
    let rare = crate::plan::rare_nodes(&facts.cfg);
    let mut remarks = Vec::new();
    for inst in facts.cfg.blocks().filter(|&(node, _)| !rare[node]).flat_map(|(_, block)| block.instructions()) {
        let kind = match facts.accesses.of(inst) {
            Some(bundle) if bundle.pattern != Pattern::Scattered => continue,
            Some(_) if inst.is(LLVMLoad) => RemarkKind::Gather,
            Some(_) => RemarkKind::Scatter,
            None if !runs_lane_by_lane(facts, inst) => continue,
            None if effects::pointer(inst).is_some() => RemarkKind::SerialAccess,
            None if inst.is(LLVMCall) => RemarkKind::SerialCall,
            None => continue,
        };
        remarks.push(remark(inst, kind));
    }
    for (header, _) in facts.cfg.loops().filter(|&(header, _)| !rare[header]) {
        let diverges =
            |&node: &usize| facts.cfg.condition(node).is_some_and(|test| !tile.agrees_on(facts.shapes.of(test)));
        let branch =
            facts.cfg.loop_controls(header).find(diverges).and_then(|node| facts.cfg.block(node)?.terminator());
        remarks.extend(branch.map(|branch| remark(branch, RemarkKind::DivergentLoop)));
    }
    remarks.sort();
    remarks.dedup();
    remarks
}
