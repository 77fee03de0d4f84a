//! Moves loads from global memory above the divisions and square roots of their block.
//!
//! The assembler makes each of those a branch round a rare path, and moves no load across it. An unrolled loop would
//! then wait for the memory of one iteration after another.
//!
//! A load stays in its block, and passes nothing that could change what it reads, so it is done just as often and gives
//! the same value.

use rustc_hash::FxHashSet;
use weft_ir::effects;
use weft_llvm::names::*;
use weft_llvm::{Builder, Slot, Value};

use super::size;
use super::spaces::{GLOBAL, SHARED};

/// The registers that the loads which move to one place may fill.
const MOST_REGISTERS: u64 = 64;
/// How deep to look into the arithmetic of an address.
const MAX_DEPTH: u32 = 10;

pub fn hoist(function: Value) {
    for block in function.blocks() {
        let mut stretch = None::<Stretch>;
        for inst in block.instructions() {
            stretch.take_if(|stretch| !stretch.takes(inst));
            if stretch.is_none() && hides_a_branch(inst) {
                stretch = Some(Stretch::new(inst));
            }
        }
    }
}

fn hides_a_branch(inst: Value) -> bool {
    let is_wide_division = effects::is_division(inst) && inst.ty().scalar().bits() > 32;
    inst.is(LLVMFDiv)
        || inst.called_intrinsic().as_deref() == Some("llvm.sqrt")
        || is_wide_division && !inst.operand(1).is_constant()
}

/// The instructions from one that hides a branch on.
struct Stretch {
    start: Value,
    /// Those that have not moved above `start`.
    below: FxHashSet<Value>,
    has_stores: bool,
    registers: u64,
}

impl Stretch {
    fn new(start: Value) -> Self {
        Self { start, below: FxHashSet::from_iter([start]), has_stores: false, registers: 0 }
    }

    /// Adds the next instruction, and moves it if it is a load that can. Returns false if the stretch ends here.
    fn takes(&mut self, inst: Value) -> bool {
        self.below.insert(inst);
        let is_access = inst.is(LLVMLoad) || inst.is(LLVMStore);
        if !is_access || inst.is_volatile() || inst.is_atomic() {
            return !is_access && !effects::touches_memory(inst);
        }
        if inst.is(LLVMStore) {
            self.has_stores |= inst.operand(1).ty().address_space() != SHARED;
        } else if inst.operand(0).ty().address_space() == GLOBAL && (!self.has_stores || is_invariant(inst)) {
            self.registers += size::registers(inst);
            if self.registers <= MOST_REGISTERS && self.can_move_operands(inst, MAX_DEPTH) {
                self.raise(inst);
            }
        }
        self.registers <= MOST_REGISTERS
    }

    fn can_move_operands(&self, inst: Value, depth: u32) -> bool {
        let can_move = |operand| depth > 0 && is_arithmetic(operand) && self.can_move_operands(operand, depth - 1);
        inst.operands().into_iter().filter(|operand| self.below.contains(operand)).all(can_move)
    }

    fn raise(&mut self, inst: Value) {
        if self.below.remove(&inst) {
            inst.operands().into_iter().for_each(|operand| self.raise(operand));
            Builder::before(self.start).move_here(inst);
        }
    }
}

fn is_arithmetic(inst: Value) -> bool {
    let is_clamp = inst.called_intrinsic().is_some_and(|name| {
        matches!(name.as_str(), "llvm.smin" | "llvm.smax" | "llvm.umin" | "llvm.umax" | "llvm.abs")
    });
    let is_plain = matches!(inst.opcode(), Some(LLVMGetElementPtr | LLVMSelect | LLVMICmp | LLVMExtractElement));
    (is_plain || is_clamp || inst.is_binary() || inst.is_cast()) && !hides_a_branch(inst)
}

/// Whether the kernel never changes what `load` reads.
fn is_invariant(load: Value) -> bool {
    let (function, buffer) = (load.function(), effects::root(load.operand(0)));
    let is_only_read =
        |index| ["noalias", "readonly"].iter().all(|name| function.has_attribute(Slot::Param(index as u32), name));
    load.metadata("invariant.load").is_some()
        || function.params().iter().position(|&param| param == buffer).is_some_and(is_only_read)
}
