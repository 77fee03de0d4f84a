//! Pipes, as kernels use them.

use crate::prelude::*;

tests! {
    Kernel: keep_order_and_refuse_when_full_or_empty, reservations_stay_whole, groups_reserve_together;
}

fn pipe(cl: &Cl, packet_size: u32, packets: u32) -> Mem {
    cl.require("__opencl_c_pipes");
    Mem::own(create!(clCreatePipe(cl.context.raw(), 0, packet_size, packets, null())))
}

fn keep_order_and_refuse_when_full_or_empty(cl: &Cl) {
    let pipe = pipe(cl, 12, 7);
    let source = "typedef struct { int a[3]; } packet;
    kernel void put(write_only pipe packet p, global int *out, int first) {
        packet next = {{0, 0, first}};
        while (next.a[2] < first + 100 && write_pipe(p, &next) == 0) next.a[2]++;
        out[0] = next.a[2], out[1] = get_pipe_num_packets(p), out[2] = get_pipe_max_packets(p);
    }
    kernel void take(read_only pipe packet p, global int *out) {
        packet got;
        for (int i = 0; i < 8; i++) out[i] = i < out[8] && read_pipe(p, &got) == 0 ? got.a[2] : -1;
    }";
    let program = cl.build(source, cl.newest_standard());
    let put = |first: i32| {
        let out = cl.zeroed::<i32>(3);
        cl.run(&program.kernel("put"), 1, &[&pipe, &out, &first]);
        cl.read(&out)
    };
    let take = |count| {
        let out = cl.buffer(&[count; 9]);
        cl.run(&program.kernel("take"), 1, &[&pipe, &out]);
        cl.read(&out)
    };
    assert_eq!(put(0), [7, 7, 7]);
    assert_eq!(take(3)[..4], [0, 1, 2, -1]);
    assert_eq!(put(7), [10, 7, 7]);
    assert_eq!(take(8)[..8], [3, 4, 5, 6, 7, 8, 9, -1]);
}

/// Passes runs of `run` numbers through a pipe, twice so that they wrap around its end. Each run must arrive whole.
fn pass_runs(cl: &Cl, put: &str, take: &str, run: usize) {
    const PACKETS: usize = 3 * 40 * 10;
    let pipe = pipe(cl, 4, PACKETS as u32 + 5);
    let source = format!(
        "kernel void put(write_only pipe uint p) {{ uint i = get_global_id(0); {put} }}
        kernel void take(read_only pipe uint p, global uint *out) {{ uint i = get_global_id(0); {take} }}"
    );
    let program = cl.build(&source, cl.newest_standard());
    for _ in 0..2 {
        let (range, out) = (Range::new([PACKETS / 3]).local([40]), cl.zeroed::<u32>(PACKETS));
        cl.run(&program.kernel("put"), &range, &[&pipe]);
        cl.run(&program.kernel("take"), &range, &[&pipe, &out]);
        let got = cl.read(&out);
        let mut runs: Vec<_> = got.chunks(run).collect();
        runs.sort_unstable();
        assert_each(&runs.concat(), |i| i as u32);
    }
}

fn reservations_stay_whole(cl: &Cl) {
    let put = "reserve_id_t id = reserve_write_pipe(p, 3);
        if (!is_valid_reserve_id(id) || is_valid_reserve_id(CLK_NULL_RESERVE_ID)) return;
        for (uint k = 0, value = 3 * i; k < 3; k++, value++) write_pipe(p, id, k, &value);
        commit_write_pipe(p, id);";
    let take = "if (is_valid_reserve_id(reserve_read_pipe(p, 5000))) return;
        reserve_id_t id = reserve_read_pipe(p, 3);
        for (uint k = 0; k < 3; k++) read_pipe(p, id, k, out + 3 * i + k);
        commit_read_pipe(p, id);";
    pass_runs(cl, put, take, 3);
}

fn groups_reserve_together(cl: &Cl) {
    let put = "reserve_id_t id = work_group_reserve_write_pipe(p, 120);
        for (uint k = 0, value = 3 * i; k < 3; k++, value++) write_pipe(p, id, 3 * get_local_id(0) + k, &value);
        work_group_commit_write_pipe(p, id);";
    let take = "reserve_id_t id = work_group_reserve_read_pipe(p, 120);
        for (uint k = 0; k < 3; k++) read_pipe(p, id, 3 * get_local_id(0) + k, out + 3 * i + k);
        work_group_commit_read_pipe(p, id);";
    pass_runs(cl, put, take, 120);

    cl.require("cl_khr_subgroups");
    let by_sub_group = |text: &str| {
        let text = text.replace("work_group", "sub_group").replace("120", "3 * get_sub_group_size()");
        text.replace("get_local_id(0)", "get_sub_group_local_id()")
    };
    pass_runs(cl, &by_sub_group(put), &by_sub_group(take), 3);
}
