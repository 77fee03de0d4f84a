//! Large launches of a specialised kernel, in which one thread of the GPU serves several groups.

use crate::prelude::*;

tests! {
    Process: each_group_keeps_its_local_memory, rows_share_their_loads;
}

fn open_specialising() -> Cl {
    // SAFETY: the process has one thread.
    unsafe { std::env::set_var("WEFT_SPECIALISE", "always") };
    open()
}

fn each_group_keeps_its_local_memory() {
    let cl = open_specialising();
    let values = random::<u32>(1, 1 << 20);
    let (words, count) = (cl.buffer(&values), cl.zeroed::<u32>(1));
    let kernel = cl.kernel(
        "kernel void mirror(global uint *words, global uint *count, local uint *tile) {
            local uint group;
            uint id = get_local_id(0);
            tile[id] = words[get_global_id(0)];
            if (id == 5) group = get_group_id(0), atomic_inc(count);
            barrier(CLK_LOCAL_MEM_FENCE);
            words[get_global_id(0)] = tile[127 - id] ^ group;
        }",
    );
    cl.run(&kernel, Range::new([values.len()]).local([128]), &[&words, &count, &Local(512)]);
    assert_each(&cl.read(&words), |index| values[index ^ 127] ^ (index / 128) as u32);
    assert_eq!(cl.read(&count), [values.len() as u32 / 128]);
}

fn rows_share_their_loads() {
    const SIDE: usize = 1024;
    const DEPTH: usize = 3;
    let cl = open_specialising();
    let (left, right) = (random::<u32>(2, SIDE * DEPTH), random::<u32>(3, SIDE * DEPTH));
    let product = cl.zeroed::<u32>(SIDE * SIDE);
    let kernel = cl.kernel(
        "kernel void multiply(global uint *c, global const uint *a, global const uint *b, int depth) {
            int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0);
            uint sum = 0;
            #pragma unroll 1
            for (int k = 0; k < depth; k++) sum += a[y * depth + k] * b[k * width + x];
            c[y * width + x] = sum;
        }",
    );
    cl.run(&kernel, [SIDE, SIDE], &[&product, &cl.buffer(&left), &cl.buffer(&right), &(DEPTH as i32)]);
    assert_each(&cl.read(&product), |index| {
        let term = |k: usize| left[index / SIDE * DEPTH + k].wrapping_mul(right[k * SIDE + index % SIDE]);
        (0..DEPTH).map(term).fold(0, u32::wrapping_add)
    });
}
