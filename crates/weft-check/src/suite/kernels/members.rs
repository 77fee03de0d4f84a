//! Work-items that write different members of one vector.

use crate::prelude::*;

tests! {
    Kernel: by_index, by_name_in_local_memory, by_swizzle_of_three, in_a_stored_binary;
}

const ITEMS: usize = 1024;

fn assert_counts_up(cl: &Cl, kernel: &Kernel) {
    let out = cl.zeroed::<u32>(ITEMS);
    cl.run(kernel, Range::new([ITEMS]).local([64]), &[&out]);
    assert_each(&cl.read(&out), |i| i as u32);
}

fn by_index(cl: &Cl) {
    cl.require_weft();
    for ty in ["global uint16", "volatile global uint16"] {
        let source = format!("kernel void test({ty} *v) {{ uint i = get_global_id(0); v[i / 16][i % 16] += i; }}");
        assert_counts_up(cl, &cl.kernel(&source));
    }
}

fn by_name_in_local_memory(cl: &Cl) {
    let source = "kernel void test(global uint *out) {
        local uint2 pairs[32];
        uint i = get_global_id(0), at = get_local_id(0);
        if (at < 32) pairs[at].x = i + at; else pairs[at - 32].y = i + at - 63;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = ((local uint *)pairs)[at];
    }";
    assert_counts_up(cl, &cl.kernel(source));
}

fn by_swizzle_of_three(cl: &Cl) {
    let source = "kernel void test(global uint3 *v) {
        uint i = get_global_id(0), first = i / 4 * 4;
        if (i % 4 == 0) v[i / 4].zx = (uint2)(first + 2, first);
        if (i % 4 == 1) v[i / 4].y = i;
        if (i % 4 == 3) ((global uint *)v)[i] = i;
    }";
    assert_counts_up(cl, &cl.kernel(source));
}

fn in_a_stored_binary(cl: &Cl) {
    cl.require_weft();
    let binary = include_bytes!("../../../fixtures/format-1/members.bin");
    let (context, device) = (cl.context.raw(), cl.device.raw());
    let program =
        create!(clCreateProgramWithBinary(context, 1, &device, &binary.len(), &mut binary.as_ptr(), null_mut()));
    let program = Program::own(program);
    program.build(cl.device, "").unwrap_or_else(|error| panic!("{error}"));
    assert_counts_up(cl, &program.kernel("members"));
    // The binary no longer says what was cast, so any value in the range will do.
    let out = cl.buffer(&[-1]);
    cl.run(&program.kernel("folded"), 1, &[&out]);
    assert!((4..=200).contains(&cl.read(&out)[0]));
}
