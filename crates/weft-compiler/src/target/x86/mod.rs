//! x86-64, at three of its levels.

mod casts;
mod constant_masks;
mod contention;
mod gathers;
mod half_runtime;
mod instructions;
mod masked_moves;
mod models;
mod streams;
mod whole_loads;

use weft_abi::target::Target as Request;
use weft_ir::{Pass, Primitive, Property};
use weft_llvm::Type;
use weft_simd::{Costs, Unit};

use super::{Target, wide_masks};
use crate::backend::cpu::{Cpu, Kernel, Processor};
use crate::lower::semantics::Arithmetic;

pub fn select(request: &Request) -> Option<Box<dyn Target>> {
    let Request::Cpu(request) = request else { return None };
    let gathers_words = request.switches.word_gathers != models::has_fast_gathers(request);
    let processor = match request.isa.as_str() {
        "sse4.2" => &SSE42,
        "avx2" if gathers_words => &AVX2_WITH_WORD_GATHERS,
        "avx2" => &AVX2,
        "avx512" if gathers_words => &AVX512_WITH_WORD_GATHERS,
        "avx512" => &AVX512,
        _ => return None,
    };
    Some(Box::new(Cpu { processor, request: request.clone() }))
}

/// Halves are computed as floats, where fusing would round twice.
const WITH_FMA: Arithmetic = Arithmetic { fuses_from_bits: 32, orders_zeros: false, approximates: false };

const SSE42: Processor = Processor {
    triple: "x86_64-unknown-linux-gnu",
    cpu: "x86-64-v2",
    features: |_| String::new(),
    tuning: models::tuning,
    without_gathers: Some("+prefer-no-gather,+prefer-no-scatter"),
    linker_flags: &[],
    hidden_stack: |_| 0,
    unit: Unit {
        bits: 128,
        registers: 16,
        narrowest_masked: u32::MAX,
        gathers: false,
        gathers_words: false,
        scatters: false,
        most_interleaved: 1,
    },
    costs: Costs::X86,
    arithmetic: Arithmetic { fuses_from_bits: u32::MAX, ..WITH_FMA },
    has: &[],
    after_widening: &[SATURATING_CASTS, CONTENTION, STREAMS],
    before_emitting: &[INSTRUCTIONS, WIDEN_MASKS, HALF_CONVERSIONS],
};

const AVX2: Processor = Processor {
    cpu: "x86-64-v3",
    // Otherwise LLVM gathers with a branch for each lane, on most processors.
    features: |_| "+fast-gather".into(),
    unit: Unit {
        bits: 256,
        registers: 16,
        narrowest_masked: 32,
        gathers: true,
        gathers_words: false,
        scatters: false,
        most_interleaved: 1,
    },
    arithmetic: WITH_FMA,
    has: &[Primitive::HasFma],
    after_widening: &[SATURATING_CASTS, CONTENTION, STREAMS, GATHERS],
    before_emitting: &[INSTRUCTIONS, WIDEN_MASKS, SPLIT_MASKED_MOVES, WHOLE_LOADS, RARE_HALF_OPERATIONS],
    ..SSE42
};

const AVX512: Processor = Processor {
    cpu: "x86-64-v4",
    features: |_| String::new(),
    unit: Unit {
        bits: 512,
        registers: 32,
        narrowest_masked: 8,
        gathers: true,
        gathers_words: false,
        scatters: true,
        most_interleaved: 1,
    },
    has: &[Primitive::HasFma, Primitive::HasAvx512],
    before_emitting: &[INSTRUCTIONS, HIDE_CONSTANT_MASKS, RARE_HALF_OPERATIONS],
    ..AVX2
};

const AVX2_WITH_WORD_GATHERS: Processor = Processor { unit: Unit { gathers_words: true, ..AVX2.unit }, ..AVX2 };
const AVX512_WITH_WORD_GATHERS: Processor = Processor { unit: Unit { gathers_words: true, ..AVX512.unit }, ..AVX512 };

const SATURATING_CASTS: Pass<Kernel> = Pass::new("saturating-casts", |kernel| kernel.for_each_function(casts::expand));
const CONTENTION: Pass<Kernel> =
    Pass::new("contention", |kernel| kernel.for_each_function(contention::look_before_swapping));
const STREAMS: Pass<Kernel> = Pass::new("streams", |kernel| streams::drain(kernel.function()));
const GATHERS: Pass<Kernel> =
    Pass::new("gathers", |kernel| kernel.for_each_function(|function| gathers::lower(function, kernel.processor.unit)));
const INSTRUCTIONS: Pass<Kernel> =
    Pass::new("instructions", |kernel: &mut Kernel| instructions::lower(&kernel.module, kernel.processor.unit))
        .leaves(&[Property::Lowered]);
const WIDEN_MASKS: Pass<Kernel> = Pass::new("widen-masks", |kernel| {
    kernel.for_each_function(|function| drop(wide_masks::widen(function, Type::i32())))
});
const SPLIT_MASKED_MOVES: Pass<Kernel> = Pass::new("split-masked-moves", |kernel| {
    kernel.for_each_function(|function| masked_moves::split(function, loads_whole_registers(kernel)))
});
const WHOLE_LOADS: Pass<Kernel> =
    Pass::new("whole-loads", |kernel: &mut Kernel| kernel.for_each_function(whole_loads::replace_masked))
        .only_if(loads_whole_registers);
const HIDE_CONSTANT_MASKS: Pass<Kernel> =
    Pass::new("hide-constant-masks", |kernel| kernel.for_each_function(constant_masks::hide));
const HALF_CONVERSIONS: Pass<Kernel> =
    Pass::fallible("half-runtime", link_half_runtime).only_if(|kernel| half_runtime::uses_halves(&kernel.module));
const RARE_HALF_OPERATIONS: Pass<Kernel> = Pass::fallible("half-runtime", link_half_runtime)
    .only_if(|kernel| half_runtime::needs_more_than_f16c(&kernel.module));

fn loads_whole_registers(kernel: &Kernel) -> bool {
    kernel.request.switches.whole_loads || models::has_slow_masked_loads(&kernel.request)
}

fn link_half_runtime(kernel: &mut Kernel) -> crate::Result<()> {
    half_runtime::link(&kernel.module)
}
