//! Kernels that meet the limits and the habits of the card.

use super::require_weft_gpu;
use crate::prelude::*;

tests! {
    Host: inline_ptx, inline_ptx_reaches_tensor_cores_and_dp4a, a_loop_divides_by_any_long,
        a_range_taller_than_the_grid, null_survives_address_space_casts, siblings_of_many_sizes,
        a_tree_wider_than_the_queue, atomic_sums_keep_denormals, contended_halves_lose_no_update,
        queued_launches_keep_their_own_values, repeated_launches_see_each_change;
}

fn inline_ptx(cl: &Cl) {
    require_weft_gpu(cl);
    let words = cl.buffer(&[1_u32, 6]);
    let source = r#"kernel void reverse(global uint *words) {
        __asm__("brev.b32 %0, %1;" : "=r"(words[get_global_id(0)]) : "r"(words[get_global_id(0)]));
    }"#;
    cl.run(&cl.kernel(source), 2, &[&words]);
    assert_eq!(cl.read(&words), [1_u32, 6].map(u32::reverse_bits));
}

fn inline_ptx_reaches_tensor_cores_and_dp4a(cl: &Cl) {
    require_weft_gpu(cl);
    let source = r#"#define EIGHT(kind, x) kind(x[0]), kind(x[1]), kind(x[2]), kind(x[3]), kind(x[4]), kind(x[5]), kind(x[6]), kind(x[7])
    #define FIRST "{%0, %1, %2, %3, %4, %5, %6, %7}"
    kernel void square(global float *c, global const ushort *a, global int *dots) {
        uint left[8], right[8];
        float sums[8] = {0};
        asm("wmma.load.a.sync.aligned.row.m16n16k16.global.f16 " FIRST ", [%8];" : EIGHT("=r", left) : "l"(a));
        asm("wmma.load.b.sync.aligned.row.m16n16k16.global.f16 " FIRST ", [%8];" : EIGHT("=r", right) : "l"(a));
        asm("wmma.mma.sync.aligned.row.row.m16n16k16.f32.f32 " FIRST ", {%8, %9, %10, %11, %12, %13, %14, %15}, "
            "{%16, %17, %18, %19, %20, %21, %22, %23}, " FIRST ";" : EIGHT("+f", sums) : EIGHT("r", left), EIGHT("r", right));
        asm volatile("wmma.store.d.sync.aligned.row.m16n16k16.global.f32 [%8], " FIRST ";" :: EIGHT("f", sums), "l"(c));
        int lane = get_local_id(0);
        asm("dp4a.s32.s32 %0, %1, %2, %3;" : "=r"(dots[lane]) : "r"(0x01fe0304), "r"(lane * 0x01010101), "r"(100));
    }"#;
    let element = |index: usize| (index * index % 11) as f32 - 5.0;
    let a = cl.buffer(&(0..256).map(|index| f16::from_f32(element(index)).to_bits()).collect::<Vec<_>>());
    let (c, dots) = (cl.zeroed::<f32>(256), cl.zeroed::<i32>(32));
    cl.run(&cl.kernel(source), Range::new([32]).local([32]), &[&c, &a, &dots]);
    assert_each(&cl.read(&c), |i| {
        (0..16).fold(0.0, |sum, k| sum + element(i / 16 * 16 + k) * element(k * 16 + i % 16))
    });
    assert_each(&cl.read(&dots), |lane| 100 + 6 * lane as i32);
}

/// The GPU multiplies by a reciprocal there.
fn a_loop_divides_by_any_long(cl: &Cl) {
    let edges = (0..64).flat_map(|bit| [(1_u64 << bit) - 1, 1 << bit, (1 << bit) + 1, !(1 << bit)]);
    let drawn = random::<u64>(1, 128).into_iter().zip(0..).map(|(value, index)| value >> (index % 64));
    let values: Vec<u64> = edges.chain(drawn).chain([u64::MAX]).filter(|&value| value != 0).collect();
    let (count, out) = (values.len(), cl.zeroed::<[u64; 2]>(values.len().pow(2)));
    let kernel = cl.kernel(
        "kernel void divide(global ulong2 *out, global const ulong *values) {
            size_t count = get_global_size(0), divisor = values[get_global_id(0)];
            for (size_t i = 0; i < count; i++)
                out[get_global_id(0) * count + i] = (ulong2)(values[i] / divisor, values[i] % divisor);
        }",
    );
    cl.run(&kernel, count, &[&out, &cl.buffer(&values)]);
    assert_each(&cl.read(&out), |i| [values[i % count] / values[i / count], values[i % count] % values[i / count]]);
}

fn a_range_taller_than_the_grid(cl: &Cl) {
    let out = cl.zeroed::<u32>(70_000);
    let kernel = cl.kernel("kernel void ids(global uint *out) { out[get_global_id(1) - 3] = get_group_id(1); }");
    cl.run(&kernel, Range::new([1, 70_000]).local([1, 1]).offset([0, 3]), &[&out]);
    assert_each(&cl.read(&out), |index| index as u32);
}

fn null_survives_address_space_casts(cl: &Cl) {
    cl.require("__opencl_c_generic_address_space");
    let out = cl.buffer(&[1, 0, 9, 9]);
    let kernel = cl.kernel(
        "kernel void nulls(global int *out) {
            local int first;
            for (int i = 0; i < 2; i++) {
                local int *narrow = out[i] ? &first : (local int *)0;
                int *volatile wide = narrow;
                local int *volatile back = (local int *)wide;
                out[2 + i] = (narrow == 0) + (wide == 0) + (back == 0);
            }
        }",
    );
    cl.run(&kernel, 1, &[&out]);
    assert_eq!(cl.read(&out)[2..], [0, 3]);
}

/// The GPU merges these into few launches, in which each must still see its own range.
fn siblings_of_many_sizes(cl: &Cl) {
    cl.require("__opencl_c_device_enqueue __opencl_c_work_group_collective_functions");
    let _default = cl.default_device_queue();
    let out = cl.zeroed::<u32>(200);
    let kernel = cl.kernel(
        "kernel void spawn(global uint *sums) {
            uint n = get_global_id(0) + 1;
            enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(n, n, min(n, 48u)), ^{
                uint sum = work_group_reduce_add((uint)get_global_id(0));
                if (get_local_id(0) == get_local_size(0) - 1) atomic_add(sums + n - 1, sum);
            });
        }",
    );
    cl.run(&kernel, 200, &[&out]);
    assert_each(&cl.read(&out), |index| (index + 1..2 * (index + 1)).sum::<usize>() as u32);
}

fn a_tree_wider_than_the_queue(cl: &Cl) {
    require_weft_gpu(cl);
    let _default = cl.default_device_queue();
    let leaves = cl.zeroed::<u32>(1);
    let kernel = cl.kernel(
        "void grow(global uint *leaves, int depth) {
            if (depth == 0) atomic_inc(leaves);
            else enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(2), ^{ grow(leaves, depth - 1); });
        }
        kernel void tree(global uint *leaves) { grow(leaves, 18); }",
    );
    cl.run(&kernel, 1, &[&leaves]);
    assert_eq!(cl.read(&leaves), [1 << 18]);
}

fn atomic_sums_keep_denormals(cl: &Cl) {
    cl.require("__opencl_c_ext_fp32_global_atomic_add");
    let steps = [f32::from_bits(1), 0.5];
    let sums = cl.zeroed::<f32>(2);
    let kernel = cl.kernel(
        "kernel void add(global atomic_float *sums, global const float *steps) {
            for (int i = 0; i < 2; i++) atomic_fetch_add(sums + i, steps[i]);
        }",
    );
    cl.run(&kernel, 1000, &[&sums, &cl.buffer(&steps)]);
    assert_eq!(cl.read(&sums), steps.map(|step| step * 1000.0));
}

fn contended_halves_lose_no_update(cl: &Cl) {
    cl.require("__opencl_c_ext_fp16_global_atomic_min_max __opencl_c_ext_fp16_global_atomic_add");
    let words = cl.zeroed::<u16>(3);
    let kernel = cl.kernel(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void contend(global atomic_half *words) {
            half mine = get_global_id(0) * 389 % 1024;
            atomic_fetch_max(words, mine), atomic_fetch_min(words + 1, -mine), atomic_fetch_sub(words + 2, 1.0h);
        }",
    );
    cl.run(&kernel, 1024, &[&words]);
    assert_eq!(cl.read(&words), [1023.0, -1023.0, -1024.0].map(|value| f16::from_f32(value).to_bits()));
}

/// The GPU reuses one graph for these, and changes it while earlier launches still wait.
fn queued_launches_keep_their_own_values(cl: &Cl) {
    const LAUNCHES: usize = 500;
    let kernel = cl.kernel(
        "kernel void note(global uint *sums, uint step, local uint *tile) {
            tile[get_local_id(0)] = step;
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int i = 0; i < 100; i++) atomic_add(sums + step, tile[get_local_size(0) - 1 - get_local_id(0)]);
        }",
    );
    let sums = [cl.zeroed::<u32>(LAUNCHES), cl.zeroed::<u32>(LAUNCHES)];
    let shape = |step: usize| (1 + step % 7, 1 + step % 61);
    for step in 0..LAUNCHES {
        let (groups, size) = shape(step);
        kernel.set_args(&[&sums[step % 2], &(step as u32), &Local(4 * size)]);
        cl.queue.launch(&kernel, Range::new([groups * size]).local([size]), &[]);
    }
    for (parity, sums) in sums.iter().enumerate() {
        let total = |step: usize| 100 * step * shape(step).0 * shape(step).1;
        assert_each(&cl.read(sums), |step| if step % 2 == parity { total(step) as u32 } else { 0 });
    }
}

/// The GPU leaves its graph alone while launches are alike. Here each run of them differs from the last in one thing.
fn repeated_launches_see_each_change(cl: &Cl) {
    const REPEATS: usize = 40;
    let kernel = cl.kernel(
        "kernel void add(global uint *sums, uint step) { sums[get_global_id(0)] += step * get_local_size(0); }",
    );
    let (sums, mut expected) = ([(); 2].map(|()| cl.zeroed::<u32>(24)), [[0; 24]; 2]);
    for run in 0..32_usize {
        let gray_code = run ^ run >> 1;
        let [buffer, step, offset, size, local] = std::array::from_fn(|bit| gray_code >> bit & 1);
        let (step, offset, size, local) = (1 + step, 8 * offset, 8 << size, 4 << local);
        kernel.set_args(&[&sums[buffer], &(step as u32)]);
        for _ in 0..REPEATS {
            cl.queue.launch(&kernel, Range::new([size]).local([local]).offset([offset]), &[]);
        }
        expected[buffer][offset..][..size].iter_mut().for_each(|sum| *sum += (REPEATS * step * local) as u32);
    }
    assert_eq!(sums.map(|sums| cl.read(&sums)), expected);
}
