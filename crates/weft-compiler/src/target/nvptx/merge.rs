//! Lets each thread do its work-item in several neighbouring groups at once.
//!
//! A short kernel leaves the card waiting: each thread has one load in flight, and its group lives hardly longer than
//! it took to start. Merged groups overlap their loads, pass their barriers together, and share whatever does not
//! depend on the group, such as a row of a matrix that all of them read, or a tile that all copy to local memory.
//!
//! Needs a fixed range, and control flow that is the same in the merged groups. Each instruction that may differ is
//! then repeated in place, once for each group. That is one of the interleavings that OpenCL allows, and each group
//! computes the same bits as it would alone.

use std::collections::{HashMap, HashSet};

use weft_abi::gpu::{LOCAL_MEMORY, Merged};
use weft_llvm::names::*;
use weft_llvm::{Attribute, Builder, Module, Slot, Type, Value};

use super::choices::Choices;
use super::local_regions::{self, Copies, Region};
use super::size::{self, registers};
use super::spaces::SHARED;

#[derive(Clone, Copy)]
struct Limits {
    /// What must be left to run side by side.
    fewest_threads: u64,
    /// The registers that a merged thread carries round a loop, or loads before it first stores.
    most_carried: u64,
    /// The local memory for a thread that still lets as many run as their registers allow.
    most_local_bytes: u64,
}

/// These keep the threads that a large card holds at once.
const USUAL: Limits = Limits { fewest_threads: 1 << 18, most_carried: 40, most_local_bytes: 96 };
/// Fewer threads with more registers each win if the groups share much.
const BOLD: Limits = Limits { fewest_threads: 1 << 15, most_carried: 96, most_local_bytes: 192 };
/// The most instructions of a merged kernel.
const LONGEST: usize = 2400;

/// A launch that a variant fixes.
pub struct Shape {
    pub groups: [u64; 3],
    pub group_size: u64,
    /// The bytes of one group, padded.
    pub local_memory: u64,
}

pub fn merge_groups(module: &Module, function: Value, shape: &Shape, choices: &mut Choices) -> Merged {
    let mut merged = Merged::ONE;
    let instructions = function.instructions();
    if !instructions.iter().all(|&inst| can_repeat(inst)) {
        return merged;
    }
    let regions = local_regions::find(module, function, shape.local_memory);
    let best = |limits: Limits| {
        // Tests' launches are small.
        let limits = if choices.is_forced() { Limits { fewest_threads: 1, ..limits } } else { limits };
        let plans = (0..3).rev().filter_map(|dim| Plan::new(&instructions, &regions, shape, dim, limits));
        plans.max_by_key(|plan| (plan.shared_loads, plan.factor))
    };
    let (mut plan, bold) = (best(USUAL), best(BOLD));
    let factor = |plan: &Option<Plan>| plan.as_ref().map(|plan| plan.factor);
    if factor(&bold) != factor(&plan) && choices.offer() {
        plan = bold;
    } else if plan.is_some() && choices.offer() {
        plan = None;
    }
    if let Some(plan) = plan {
        plan.apply(&instructions, shape);
        merged.groups[plan.dim] = plan.factor;
        merged.further_local_memory = plan.copies.further_bytes(plan.factor.into()) as u32;
    }
    merged
}

/// Private memory, and local memory behind a generic pointer, would need more than an offset to keep apart.
fn can_repeat(inst: Value) -> bool {
    fn leaves_local_memory(value: Value) -> bool {
        let is_cast = value.opcode() == Some(LLVMAddrSpaceCast);
        is_cast && [value, value.operand(0)].iter().any(|end| end.ty().address_space() == SHARED)
            || value.is_variable() && value.ty().address_space() == SHARED && !value.is_declaration()
            || value.is_const_expr() && value.operands().into_iter().any(leaves_local_memory)
    }
    let is_opaque_call = inst.is(LLVMCall) && !inst.callee().is_some_and(Value::is_intrinsic);
    let mut values = inst.operands().into_iter().chain([inst]);
    !inst.is(LLVMAlloca) && !is_opaque_call && !values.any(leaves_local_memory)
}

fn calls(inst: Value, prefix: &str) -> bool {
    inst.callee().is_some_and(|callee| callee.name().starts_with(prefix))
}

fn reads_register(inst: Value, name: &str, dim: usize) -> bool {
    calls(inst, &format!("llvm.nvvm.read.ptx.sreg.{name}.{}", ["x", "y", "z"][dim]))
}

/// Whether each group must do this itself, whatever its operands.
fn has_effect(inst: Value) -> bool {
    match inst.opcode() {
        Some(LLVMAtomicRMW | LLVMAtomicCmpXchg) => true,
        Some(LLVMLoad | LLVMStore) if inst.is_volatile() || inst.is_atomic() => true,
        Some(LLVMStore) => inst.operand(1).ty().address_space() != SHARED,
        Some(LLVMCall) => inst.args().iter().any(|arg| arg.ty().is_ptr()),
        _ => false,
    }
}

/// The given instructions, and all that use them.
fn closure(roots: impl Iterator<Item = Value>) -> HashSet<Value> {
    let (mut pending, mut reached) = (roots.collect::<Vec<_>>(), HashSet::new());
    while let Some(inst) = pending.pop() {
        if reached.insert(inst) {
            pending.extend(inst.users());
        }
    }
    reached
}

/// The instructions that may differ between neighbouring groups of a dimension, and the local memory that may.
///
/// A region in which all groups write the same values to the same places holds the same in all, so one serves them.
fn differing<'a>(instructions: &[Value], regions: &'a [Region], dim: usize) -> (HashSet<Value>, Vec<&'a Region>) {
    let differs = |&inst: &Value| has_effect(inst) || reads_register(inst, "ctaid", dim);
    let (mut repeated, mut own) = (closure(instructions.iter().copied().filter(differs)), Vec::new());
    let mut common: Vec<_> = regions.iter().collect();
    while let Some(found) = common.iter().position(|region| region.writes().any(|write| repeated.contains(&write))) {
        let region = common.swap_remove(found);
        repeated.extend(closure(region.accesses.iter().copied()));
        own.push(region);
    }
    (repeated, own)
}

struct Plan {
    dim: usize,
    factor: u32,
    /// The instructions that may differ between the groups.
    repeated: HashSet<Value>,
    copies: Copies,
    /// Loads from memory that one group does for all, and that differ between the lanes of a warp.
    shared_loads: usize,
}

impl Plan {
    fn new(instructions: &[Value], regions: &[Region], shape: &Shape, dim: usize, limits: Limits) -> Option<Self> {
        let all = || instructions.iter().copied();
        let (repeated, own) = differing(instructions, regions, dim);
        let copies = Copies::of(&own, shape.local_memory);
        if repeated.iter().any(|inst| inst.is_terminator()) {
            return None;
        }
        let by_lane = closure(all().filter(|&inst| reads_register(inst, "tid", 0)));
        let shared_loads = by_lane.iter().filter(|inst| inst.is(LLVMLoad) && !repeated.contains(inst)).count();

        let mut carried = HashMap::<_, u64>::new();
        for &phi in repeated.iter().filter(|inst| inst.is(LLVMPHI)) {
            *carried.entry(phi.block()).or_default() += registers(phi);
        }
        let is_fetch = |inst: &Value| inst.is(LLVMLoad) && inst.operand(0).ty().address_space() != SHARED;
        let fetched =
            all().take_while(|inst| !inst.is(LLVMStore)).filter(|inst| repeated.contains(inst) && is_fetch(inst));
        let carried = carried.into_values().fold(fetched.map(registers).sum(), u64::max);

        let threads = shape.groups.into_iter().fold(shape.group_size, u64::saturating_mul);
        let length: usize = repeated.iter().copied().map(size::instructions).sum();
        let fits = |&factor: &u64| {
            shape.groups[dim].is_multiple_of(factor)
                && threads / factor >= limits.fewest_threads
                && length * factor as usize <= LONGEST
                && carried * factor <= limits.most_carried
                && shape.local_memory + copies.further_bytes(factor)
                    <= (limits.most_local_bytes * shape.group_size).min(LOCAL_MEMORY.into())
        };
        let factor = [8, 4, 2].into_iter().find(fits)?;
        Some(Self { dim, factor: factor as u32, repeated, copies, shared_loads })
    }

    fn apply(&self, instructions: &[Value], shape: &Shape) {
        let repeated: Vec<_> = instructions.iter().copied().filter(|inst| self.repeated.contains(inst)).collect();
        let copies: HashMap<_, _> = repeated.iter().map(|&inst| (inst, self.repeat(inst, shape))).collect();
        for inst in repeated.iter().filter(|&&inst| !reads_register(inst, "ctaid", self.dim)) {
            let operands = inst.operands();
            for (group, &copy) in copies[inst].iter().enumerate() {
                for (index, operand) in (0..).zip(&operands) {
                    let mut operand = copies.get(operand).map_or(*operand, |copies| copies[group]);
                    if let Some(distance) = self.copies.distance(*inst, index, group as u64) {
                        operand = Builder::before(copy).offset(operand, Value::i64(distance as i64));
                    }
                    copy.set_operand(index, operand);
                }
            }
        }
    }

    /// The instruction's value in each group. Operands are still those of the original.
    fn repeat(&self, inst: Value, shape: &Shape) -> Vec<Value> {
        let build = Builder::at_end(inst.block());
        build.seek_before(inst.next().expect("no terminator is repeated"));
        if !reads_register(inst, "ctaid", self.dim) {
            return [inst].into_iter().chain((1..self.factor).map(|_| build.copy(inst))).collect();
        }
        let in_grid = shape.groups[self.dim] / u64::from(self.factor);
        inst.add_attribute(Slot::Result, Attribute::range(Type::i32(), 0, in_grid));
        let first = build.mul(inst, Value::i32(self.factor as i32)).set_no_wrap(true, true);
        (0..self.factor as i32).map(|group| build.add(first, Value::i32(group)).set_no_wrap(true, true)).collect()
    }
}
