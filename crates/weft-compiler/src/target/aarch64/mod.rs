//! 64-bit Arm. Vectors are NEON's 128 bits, and SVE adds its masks and gathers to them.

mod bounds;
mod constants;
mod features;
mod full_tiles;
mod instructions;
mod lane_moves;
mod lanes;
mod masks;
mod order;
mod permutations;
mod sve;

use weft_abi::target::{CpuTarget, Target as Request};
use weft_ir::{Pass, Primitive, Property};
use weft_simd::costs::{LatencyCosts, MemoryCosts, OperationCosts, VectorCosts};
use weft_simd::{Costs, Unit};

use super::Target;
use crate::backend::cpu::{Cpu, Kernel, Processor};
use crate::lower::semantics::Arithmetic;

const REGISTER_BITS: u32 = 128;

pub fn select(request: &Request) -> Option<Box<dyn Target>> {
    let Request::Cpu(request) = request else { return None };
    let processor = match (request.isa.as_str(), features::has_halves_and_dots(request)) {
        ("neon", false) => &EARLY_NEON,
        ("neon", true) => &NEON,
        ("sve", false) => &EARLY_SVE,
        ("sve", true) => &SVE,
        _ => return None,
    };
    // The cores notice by themselves when stores fill whole lines, so no launch is large enough to stream.
    Some(Box::new(Cpu { processor, request: CpuTarget { useful_cache: u64::MAX, ..request.clone() } }))
}

/// Armv8.0, which computes halves as floats, where fusing would round twice.
const EARLY_NEON: Processor = Processor {
    triple: "aarch64-unknown-linux-gnu",
    cpu: "generic",
    features: features::for_llvm,
    tuning: |_| Some("neoverse-n1"),
    without_gathers: None,
    linker_flags: &["--fix-cortex-a53-843419"],
    hidden_stack: |_| 0,
    unit: Unit {
        bits: REGISTER_BITS,
        registers: 32,
        narrowest_masked: u32::MAX,
        gathers: false,
        gathers_words: false,
        scatters: false,
        most_interleaved: 4,
    },
    costs: NEON_COSTS,
    arithmetic: Arithmetic { fuses_from_bits: 32, orders_zeros: false, approximates: false },
    has: &[Primitive::HasFma],
    after_widening: &[IMPLIED_ORDER, PERMUTATIONS, FULL_TILES, LANE_MOVES],
    before_emitting: &[MASKED_LANE_MOVES, OFFSETS, INSTRUCTIONS, CONSTANTS, BOUNDS, WIDEN_MASKS],
};

const NEON: Processor = Processor {
    arithmetic: Arithmetic { fuses_from_bits: 16, ..EARLY_NEON.arithmetic },
    has: &[Primitive::HasFma, Primitive::HasHalfFma, Primitive::HasDot],
    ..EARLY_NEON
};

/// Fujitsu's A64FX has SVE, but not NEON's dot products.
const EARLY_SVE: Processor = Processor {
    tuning: |_| Some("neoverse-v2"),
    linker_flags: &[],
    hidden_stack: sve::scalable_stack,
    unit: Unit { narrowest_masked: 8, gathers: true, scatters: true, ..EARLY_NEON.unit },
    costs: SVE_COSTS,
    before_emitting: &[MASKED_LANE_MOVES, OFFSETS, INSTRUCTIONS, CONSTANTS, BOUNDS, PREDICATED_MOVES, WIDEN_MASKS],
    ..EARLY_NEON
};

const SVE: Processor = Processor { arithmetic: NEON.arithmetic, has: NEON.has, ..EARLY_SVE };

/// Neoverse N1, by LLVM's model of it: four instructions a cycle, of which two may be on vectors.
const NEON_COSTS: Costs = Costs {
    slots_per_cycle: 3.0,
    reorder_window: 128.0,
    operations: OperationCosts { root: 14.0, saturating_cast: 2.0, call: 8.0, ..Costs::X86.operations },
    memory: MemoryCosts {
        // Two registers move as a pair.
        wide_access: 1.2,
        // Each lane's index leaves a vector, and its element enters one.
        run_per_lane: 3.0,
        gather_per_lane: 4.0,
        scatter: 1.0,
        transpose: 3.0,
        stride_test: 3.0,
        ..Costs::X86.memory
    },
    vectors: VectorCosts {
        operation: 1.5,
        // A test of a mask is a pairwise maximum, a move to an integer register and a branch.
        divergent_branch: 5.0,
        call: 32.0,
        // No instruction takes a constant from memory.
        reserved_registers: 6.0,
        ..Costs::X86.vectors
    },
    latencies: LatencyCosts {
        load: 5.0,
        gather: 8.0,
        gather_per_lane: 2.0,
        division: 11.0,
        integer_multiply: 2.0,
        vector_integer_multiply: 5.0,
        float_add: 2.0,
        float_multiply: 3.5,
        other: 2.0,
        ..Costs::X86.latencies
    },
    assumptions: Costs::X86.assumptions,
};

/// Neoverse V1 and V2, which are twice as wide.
const SVE_COSTS: Costs = Costs {
    slots_per_cycle: 5.0,
    reorder_window: 256.0,
    memory: MemoryCosts { scatter: 1.4, ..NEON_COSTS.memory },
    vectors: VectorCosts { operation: 1.25, ..NEON_COSTS.vectors },
    latencies: LatencyCosts { gather: 10.0, gather_per_lane: 0.5, ..NEON_COSTS.latencies },
    ..NEON_COSTS
};

const IMPLIED_ORDER: Pass<Kernel> = Pass::new("implied-order", |kernel| {
    kernel.for_each_function(order::strengthen_legacy_atomics);
    if kernel.waits() {
        kernel.for_each_function(order::fence_volatile_accesses);
    }
});
const PERMUTATIONS: Pass<Kernel> =
    Pass::new("permutations", |kernel| kernel.for_each_function(permutations::look_up_in_tables));
const FULL_TILES: Pass<Kernel> =
    Pass::new("full-tiles", |kernel: &mut Kernel| full_tiles::copy_guarded_code(kernel.function()))
        .only_if(Kernel::is_hot);
const LANE_MOVES: Pass<Kernel> = Pass::new("lane-moves", |kernel| {
    kernel.for_each_function(|function| lane_moves::expand_unmasked(function, kernel.processor.unit))
});
const MASKED_LANE_MOVES: Pass<Kernel> = Pass::new("masked-lane-moves", |kernel| {
    kernel.for_each_function(|function| lane_moves::expand_all(function, kernel.processor.unit))
});
/// Lets the vectors of a tile share one address, and so move in pairs.
const OFFSETS: Pass<Kernel> =
    Pass::llvm("offsets", "function(separate-const-offset-from-gep,early-cse)").only_if(Kernel::is_hot);
const CONSTANTS: Pass<Kernel> = Pass::new("constant-table", |kernel| constants::load_from_table(&kernel.module));
const BOUNDS: Pass<Kernel> = Pass::new("bounds", |kernel| kernel.for_each_function(bounds::test_by_scalars));
const INSTRUCTIONS: Pass<Kernel> =
    Pass::new("instructions", |kernel: &mut Kernel| instructions::lower(&kernel.module)).leaves(&[Property::Lowered]);
const PREDICATED_MOVES: Pass<Kernel> = Pass::new("predicated-moves", |kernel| {
    let features = features::with_sve(&kernel.request);
    kernel.for_each_function(|function| sve::lower(function, &features))
});
const WIDEN_MASKS: Pass<Kernel> = Pass::new("widen-masks", |kernel| kernel.for_each_function(masks::widen));
