//! Moves loads from global memory above the divisions and square roots of their block.
//!
//! The assembler makes each of those a branch round a rare path, and moves no load across it. An unrolled loop would
//! then wait for the memory of one iteration after another.
//!
//! A load stays in its block, and passes nothing that could change what it reads, so it is done just as often and gives
//! the same value.

use weft_ir::effects;
use weft_llvm::names::*;
use weft_llvm::{Slot, Value};

use super::hoisting::{Place, hides_a_branch};
use super::size;
use super::spaces::{GLOBAL, SHARED};

/// The registers that the loads which move to one place may fill.
const MOST_REGISTERS: u64 = 64;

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

/// The instructions from one that hides a branch on.
struct Stretch {
    place: Place,
    has_stores: bool,
    registers: u64,
}

impl Stretch {
    fn new(start: Value) -> Self {
        Self { place: Place::before(start), has_stores: false, registers: 0 }
    }

    /// Adds the next instruction, and moves it if it is a load that can. Returns false if the stretch ends here.
    fn takes(&mut self, inst: Value) -> bool {
        self.place.see(inst);
        let is_access = inst.is(LLVMLoad) || inst.is(LLVMStore);
        if !is_access || inst.is_volatile() || inst.is_atomic() {
            return !is_access && !effects::touches_memory(inst);
        }
        if inst.is(LLVMStore) {
            self.has_stores |= inst.operand(1).ty().address_space() != SHARED;
        } else if inst.operand(0).ty().address_space() == GLOBAL && (!self.has_stores || is_invariant(inst)) {
            self.registers += size::registers(inst);
            if self.registers <= MOST_REGISTERS && self.place.raise_operands(inst) {
                self.place.raise(inst);
            }
        }
        self.registers <= MOST_REGISTERS
    }
}

/// Whether the kernel never changes what `load` reads.
fn is_invariant(load: Value) -> bool {
    let (function, buffer) = (load.function(), effects::root(load.operand(0)));
    let is_only_read =
        |index| ["noalias", "readonly"].iter().all(|name| function.has_attribute(Slot::Param(index as u32), name));
    load.metadata("invariant.load").is_some()
        || function.params().iter().position(|&param| param == buffer).is_some_and(is_only_read)
}
