//! Vector loads and stores, asynchronous copies, and address spaces.

use crate::prelude::*;

tests! {
    Kernel: loads_and_stores_unaligned_vectors, copies_with_strides, copies_boxes,
        writes_second_results_to_each_space, stores_parts_of_a_computed_float;
}

fn loads_and_stores_unaligned_vectors(cl: &Cl) {
    let source = "kernel void relay(global short *out, constant short *in, local short *tile) {
        size_t i = get_global_id(0);
        short own[9];
        vstore8(vload8(i, in + 1), 0, own + 1);
        vstore4(vload4(1, own + 1), i, tile + 1);
        vstore3(vload3(0, tile + 4 * i + 2), i, out + 1);
    }";
    let input = random::<i16>(1, 8 * 21 + 1);
    for options in ["-cl-std=CL1.2", cl.newest_standard()] {
        let out = cl.zeroed::<i16>(3 * 21 + 2);
        let kernel = cl.build(source, options).kernel("relay");
        cl.run(&kernel, Range::new([21]).local([21]), &[&out, &cl.buffer(&input), &Local(2 * (4 * 21 + 1))]);
        assert_each(&cl.read(&out), |i| if i % 64 == 0 { 0 } else { input[(i - 1) / 3 * 8 + 6 + (i - 1) % 3] });
    }
}

fn copies_with_strides(cl: &Cl) {
    let kernel = cl.kernel(
        "kernel void copy(global int3 *out, global const int3 *in) {
            local int3 tile[50];
            size_t group = get_group_id(0);
            prefetch(in, 4);
            event_t event = async_work_group_strided_copy(tile, in + 100 * group, 20, 2, 0);
            event = async_work_group_copy(tile + 20, in + 100 * group + 70, 30, event);
            wait_group_events(1, &event);
            event = async_work_group_strided_copy(out + group, tile, 50, 2, 0);
            wait_group_events(1, &event);
        }",
    );
    let input = random::<[i32; 4]>(2, 200);
    let out = cl.zeroed::<[i32; 4]>(100);
    cl.run(&kernel, Range::new([14, 3]).local([7, 3]), &[&out, &cl.buffer(&input)]);
    let got = cl.read(&out);
    assert_each(&got.iter().map(|v| &v[..3]).collect::<Vec<_>>(), |i| {
        &input[100 * (i % 2) + if i / 2 < 20 { i / 2 * 2 } else { 50 + i / 2 }][..3]
    });
}

fn copies_boxes(cl: &Cl) {
    cl.require("cl_khr_extended_async_copies");
    let kernel = cl.kernel(
        "kernel void copy(global uchar *out, global const uchar *in) {
            local uchar tile[3 * 2 * 4 * 5];
            event_t event = async_work_group_copy_3D3D(tile, 0, in, 7, 3, 5, 4, 2, 10, 60, 5, 20, 0);
            wait_group_events(1, &event);
            event = async_work_group_copy_2D2D(out, 0, tile, 0, 3, 5, 8, 5, 6, 0);
            wait_group_events(1, &event);
        }",
    );
    let input = random::<[u8; 3]>(3, 120);
    let out = cl.zeroed::<[u8; 3]>(48);
    cl.run(&kernel, Range::new([9]).local([9]), &[&out, &cl.buffer(&input)]);
    assert_each(&cl.read(&out), |i| if i % 6 == 5 { [0; 3] } else { input[7 + i / 24 * 60 + i / 6 % 4 * 10 + i % 6] });
}

fn writes_second_results_to_each_space(cl: &Cl) {
    let source = "kernel void split(global float4 *out, local float3 *tile) {
        size_t i = get_global_id(0);
        float4 x = (float4)(0.25f, 1.5f, 2.75f, 3) + i;
        int2 exponents;
        float4 fractions = modf(x, out + 2 * i);
        modf(x.xyz, tile + i);
        frexp((float2)(1 << i, 0.25f), &exponents);
        out[2 * i + 1] = (float4)(fractions.z, tile[i].z, convert_float2(exponents));
    }";
    for options in ["-cl-std=CL1.2", cl.newest_standard()] {
        let out = cl.zeroed::<[f32; 8]>(19);
        cl.run(&cl.build(source, options).kernel("split"), Range::new([19]).local([19]), &[&out, &Local(19 * 16)]);
        assert_each(&cl.read(&out), |i| {
            let i = i as f32;
            [i, i + 1.0, i + 2.0, i + 3.0, 0.75, i + 2.0, i + 1.0, -1.0]
        });
    }
}

fn stores_parts_of_a_computed_float(cl: &Cl) {
    cl.require("cl_khr_fp64");
    let kernel = cl.kernel(
        "struct __attribute__((packed)) loose { double value; };
        kernel void parts(global uint *words, global ushort *shorts, global uchar *bytes, global const float *in) {
            size_t i = get_global_id(0);
            float narrow = in[i] * 3;
            double wide = in[i] / 3.0;
            words[i] = as_ulong(wide);
            shorts[i] = as_uint(narrow);
            bytes[9 * i] = as_uint(narrow);
            ((global struct loose *)(bytes + 9 * i + 1))->value = wide;
        }",
    );
    let input: Vec<_> = (0..40).map(|i| i as f32 + 0.1).collect();
    let (words, shorts, bytes) = (cl.zeroed::<u32>(40), cl.zeroed::<u16>(40), cl.zeroed::<u8>(9 * 40));
    cl.run(&kernel, 40, &[&words, &shorts, &bytes, &cl.buffer(&input)]);
    let (narrow, wide) = (|i: usize| (input[i] * 3.0).to_bits(), |i: usize| (f64::from(input[i]) / 3.0).to_bits());
    assert_each(&cl.read(&words), |i| wide(i) as u32);
    assert_each(&cl.read(&shorts), |i| narrow(i) as u16);
    assert_each(&cl.read(&bytes), |at| match at % 9 {
        0 => narrow(at / 9) as u8,
        byte => wide(at / 9).to_le_bytes()[byte - 1],
    });
}
