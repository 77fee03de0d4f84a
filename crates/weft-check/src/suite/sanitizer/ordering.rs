//! Data races, and barriers that only some work-items reach.

use super::kernel_twins;

tests! {
    Process: missing_barrier, wrong_fence, between_groups, plain_beside_atomic, different_values, neighbouring_bytes,
        unpublished_result, missing_sub_group_barrier, early_return, different_barriers, uneven_loop;
}

fn missing_barrier() {
    let source = "kernel void k(global int *data, local int *tile) {
        tile[get_local_id(0)] = data[get_global_id(0)];
        if (!FAULTY) barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 15) data[get_global_id(0)] = tile[3];
    }";
    let expected = [
        "data race in kernel k at ",
        ":4:",
        "work-item (15)",
        "reads 4 bytes at offset 12 of local argument 'tile', which work-item (3) wrote at ",
        ":2:",
    ];
    kernel_twins(source, &expected);
}

fn wrong_fence() {
    let source = "kernel void k(global int *data, local int *tile) {
        int x = data[get_global_id(0) ^ 1];
        barrier(FAULTY ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE);
        data[get_global_id(0)] = x;
    }";
    kernel_twins(source, &["which work-item (1) read at", "no barrier(CLK_GLOBAL_MEM_FENCE) between them"]);
}

fn between_groups() {
    let source = "kernel void k(global int *data, local int *tile) {
        if (get_local_id(0) == 0) data[FAULTY ? 0 : get_group_id(0)] = get_group_id(0);
    }";
    kernel_twins(source, &["work-item (16)", "which work-item (0) wrote at", "in another work-group"]);
}

fn plain_beside_atomic() {
    let source = "kernel void k(global int *data, local int *tile) {
        if (FAULTY && get_global_id(0) == 63) data[0] = 0; else atomic_add(data, 2);
    }";
    kernel_twins(source, &["data race", "work-item (63)"]);
}

/// Many kernels set a flag from several work-items, which does no harm.
fn different_values() {
    kernel_twins(
        "kernel void k(global int *data, local int *tile) { *data = 1 + FAULTY * get_local_id(0); }",
        &["race"],
    );
}

fn neighbouring_bytes() {
    let source = "kernel void k(global char *data, local int *tile) {
        data[get_global_id(0) >> FAULTY] = get_global_id(0);
    }";
    kernel_twins(source, &["work-item (1)", "writes 1 byte at offset 0"]);
}

fn unpublished_result() {
    let source = "kernel void k(global int *data, local int *tile) {
        if (get_local_id(0)) return;
        data[1 + get_group_id(0)] = 5;
        memory_order order = FAULTY ? memory_order_relaxed : memory_order_acq_rel;
        if (atomic_fetch_add_explicit((global atomic_int *)data, 1, FAULTY ? memory_order_relaxed : order) == 3)
            data[9] = data[1];
    }";
    kernel_twins(source, &[":6:", "work-item (48)", "in another work-group"]);
}

fn missing_sub_group_barrier() {
    let source = "kernel void k(global int *data, local int *tile) {
        tile[get_local_id(0)] = 1;
        if (!FAULTY) sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 1) data[get_global_id(0)] = tile[0];
    }";
    kernel_twins(source, &["data race", "work-item (1)"]);
}

fn early_return() {
    let source = "kernel void k(global int *data, local int *tile) {
        if (data[get_global_id(0)] >= (FAULTY ? 60 : 48)) return;
        barrier(CLK_LOCAL_MEM_FENCE);
        data[get_global_id(0)] = 0;
    }";
    let expected = [
        "divergent barrier in kernel k at ",
        ":3:",
        "work-item (48)",
        "Only 12 of the group's 16 work-items reach it; work-item (60) has returned.",
    ];
    kernel_twins(source, &expected);
}

fn different_barriers() {
    let source = "kernel void k(global int *data, local int *tile) {
        if ((FAULTY ? get_local_id(0) : get_group_id(0)) < 2) barrier(CLK_LOCAL_MEM_FENCE);
        else barrier(CLK_LOCAL_MEM_FENCE);
    }";
    kernel_twins(source, &["Only 2 of", "work-item (2) waits at ", ":3:"]);
}

fn uneven_loop() {
    let source = "kernel void k(global int *data, local int *tile) {
        for (int i = get_local_id(0); i < 32 + FAULTY; i += 16) barrier(CLK_LOCAL_MEM_FENCE);
    }";
    kernel_twins(source, &["Only 1 of the group's 16 work-items"]);
}
