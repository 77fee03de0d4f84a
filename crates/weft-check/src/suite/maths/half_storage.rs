//! `vload_half` and `vstore_half`, which need no `cl_khr_fp16`.

use super::conversions::MODES;
use super::real::{Real, edge_values, preamble, same, sample};
use crate::prelude::*;

tests! {
    Kernel: loads_every_half, stores_round_as_asked, three_halves_are_padded_only_when_aligned;
}

fn loads_every_half(cl: &Cl) {
    let kernel = cl.kernel(
        "kernel void load(global float4 *floats, global const half *halves) {
            floats[get_global_id(0)] = vload_half4(get_global_id(0), halves);
        }",
    );
    let halves: Vec<_> = (0..=u16::MAX).map(f16::from_bits).collect();
    let floats = cl.zeroed::<f32>(halves.len());
    cl.run(&kernel, halves.len() / 4, &[&floats, &cl.buffer(&halves)]);
    for (half, float) in halves.iter().zip(cl.read(&floats)) {
        assert!(same(half.value(), float.value()), "{half} became {float}");
    }
}

fn stores_round_as_asked(cl: &Cl) {
    fn store<T: Real>(cl: &Cl) {
        let kernel = cl.kernel(&format!(
            "{}kernel void store(global half *halves, global const T *values) {{
                size_t i = get_global_id(0);
                vstore_half_rte(values[i], 4 * i, halves);
                vstore_half_rtz(values[i], 4 * i + 1, halves);
                vstore_half_rtp(values[i], 4 * i + 2, halves);
                vstore_half_rtn(values[i], 4 * i + 3, halves);
            }}",
            preamble::<T>(cl)
        ));
        // Ties between halves, and their neighbours.
        let ties = (0..0x7c00).step_by(37).map(|bits| f16::from_bits(bits).value() + f16::from_bits(bits + 1).value());
        let near_ties = ties.flat_map(|sum| [0.5, 0.5 + 6e-8, 0.5 - 1e-13, -0.5].map(|half| T::nearest(sum * half)));
        let values: Vec<T> = edge_values().into_iter().chain(sample(1, 1000)).chain(near_ties).collect();
        let halves = cl.zeroed::<[f16; 4]>(values.len());
        cl.run(&kernel, values.len(), &[&halves, &cl.buffer(&values)]);
        for (value, stored) in values.iter().zip(cl.read(&halves)) {
            for (mode, got) in MODES.iter().zip(stored) {
                assert!(same(got.value(), mode.convert::<f16>(value.value())), "{value:?} {} is {got}", mode.suffix);
            }
        }
    }
    store::<f32>(cl);
    store::<f64>(cl);
}

fn three_halves_are_padded_only_when_aligned(cl: &Cl) {
    let kernel = cl.kernel(
        "kernel void repack(global half *padded, global half *packed, constant half *source) {
            size_t i = get_global_id(0);
            vstorea_half3(vload_half3(i, source), i, padded);
            vstore_half3(vloada_half3(i, source), i, packed);
        }",
    );
    let source: Vec<_> = (1..=200u8).map(f16::from).collect();
    let (padded, packed) = (cl.zeroed::<f16>(200), cl.zeroed::<f16>(150));
    cl.run(&kernel, 50, &[&padded, &packed, &cl.buffer(&source)]);
    assert_each(&cl.read(&padded), |i| if i % 4 == 3 { f16::ZERO } else { source[i / 4 * 3 + i % 4] });
    assert_each(&cl.read(&packed), |i| source[i / 3 * 4 + i % 3]);
}
