//! Lowers the primitives through which work-items act together.

use weft_abi::gpu::WARP_SIZE;
use weft_ir::{Primitive, primitive};
use weft_llvm::names::*;
use weft_llvm::{Block, Builder, Module, Value};

use super::in_step;
use super::members::{Members, vote};
use super::primitives::nvvm;
use crate::lower::together::waits;

const CANONICAL: &str = "sroa<preserve-cfg>,instsimplify,simplifycfg,unreachableblockelim,loop-simplify";
/// Leaves only nested regions with one entry and one exit, in which all members follow from branches.
const STRUCTURED: &str = "lower-switch,fix-irreducible,mergereturn,unify-loop-exits,structurizecfg,loop-simplify";

/// Needs everything inlined into `entry`, and its control flow not optimised yet.
pub fn lower(module: &Module, entry: Value, size: u32) -> Result<(), String> {
    let mut plan = plan_members(entry)?;
    let rejoins = size == WARP_SIZE && plan_lock_step(module, entry, &mut plan)?;
    let sub_group = SubGroup { rejoins, ..SubGroup::new(entry, size) };
    let members = plan.map(|plan| plan.emit(sub_group.lanes)).unwrap_or_default();
    for function in module.definitions() {
        for (call, primitive) in primitive::calls_in(function) {
            // Another function is one that only a block literal names, and that nothing calls.
            let value =
                (function == entry).then(|| sub_group.emit(call, primitive, members.get(&call.block()).copied()));
            if !call.ty().is_void() {
                call.replace_uses(value.flatten().unwrap_or(call.ty().zero()));
            }
            call.erase();
        }
    }
    Ok(())
}

/// The blocks that need their members.
fn askers(function: Value) -> Vec<Block> {
    let calls = primitive::calls_in(function).into_iter();
    calls
        .filter(|(_, found)| matches!(found, Primitive::Ballot | Primitive::Shuffle))
        .map(|(call, _)| call.block())
        .collect()
}

/// `None` if none are needed, or if a loop has no exit at all. Its members are then the lanes that are active.
fn plan_members(entry: Value) -> Result<Option<Members>, String> {
    if askers(entry).is_empty() {
        return Ok(None);
    }
    entry.run_passes(CANONICAL, None)?;
    if let Some(plan) = Members::plan(entry, &askers(entry)) {
        return Ok(Some(plan));
    }
    for end in entry.instructions().into_iter().filter(|inst| inst.is(LLVMUnreachable)) {
        Builder::before(end).ret(None);
        end.erase();
    }
    entry.run_passes(STRUCTURED, None)?;
    Ok(Members::plan(entry, &askers(entry)))
}

/// Adds the blocks that keep a warp in step, and returns whether it did.
///
/// Sound kernels get such calls too, so not where a lane might wait there for one that waits for it.
fn plan_lock_step(module: &Module, entry: Value, plan: &mut Option<Members>) -> Result<bool, String> {
    if in_step::blocks(entry).is_empty() {
        return Ok(false);
    }
    if plan.is_none() {
        entry.run_passes(CANONICAL, None)?;
    }
    if waits::may_wait(module) {
        return Ok(false);
    }
    let blocks = in_step::rejoin(module, entry);
    *plan = plan.take().or_else(|| Members::plan(entry, &[]));
    plan.iter_mut().for_each(|plan| blocks.iter().for_each(|&block| _ = plan.add(block)));
    Ok(true)
}

/// A sub-group's place in its warp.
struct SubGroup {
    size: u32,
    first_lane: Value,
    /// A bit for each of its lanes. Those that have ended, or that a short warp lacks, are not waited for.
    lanes: Value,
    /// Whether lock step waits for a block's members, and not only for the lanes that are running together.
    rejoins: bool,
}

impl SubGroup {
    fn new(entry: Value, size: u32) -> Self {
        if size == WARP_SIZE {
            return Self { size, first_lane: Value::i32(0), lanes: Value::i32(-1), rejoins: false };
        }
        let build = Builder::at_start(entry.entry());
        let first_lane = build.and(nvvm(&build, "read.ptx.sreg.laneid", &[]), Value::i32(-(size as i32)));
        Self { size, first_lane, lanes: build.shl(Value::i32((1 << size) - 1), first_lane), rejoins: false }
    }

    fn emit(&self, call: Value, primitive: Primitive, members: Option<Value>) -> Option<Value> {
        let build = Builder::before(call);
        let active = || build.and(nvvm(&build, "activemask", &[]), self.lanes);
        let members = || members.unwrap_or_else(active);
        Some(match primitive {
            Primitive::Barrier => nvvm(&build, "barrier.cta.sync.aligned.all", &[Value::i32(0)]),
            Primitive::SubGroupBarrier => nvvm(&build, "bar.warp.sync", &[self.lanes]),
            Primitive::InStep if self.rejoins => nvvm(&build, "bar.warp.sync", &[members()]),
            Primitive::InStep => nvvm(&build, "bar.warp.sync", &[nvvm(&build, "activemask", &[])]),
            Primitive::Ballot => {
                build.zext(build.lshr(vote(&build, members(), call.operand(0)), self.first_lane), call.ty())
            }
            Primitive::Shuffle => {
                // The upper byte has the bits of a lane's number that choose its sub-group.
                let bounds = Value::i32(((WARP_SIZE - self.size) << 8 | (WARP_SIZE - 1)) as i32);
                nvvm(&build, "shfl.sync.idx.i32", &[members(), call.operand(0), call.operand(1), bounds])
            }
            _ => return None,
        })
    }
}
