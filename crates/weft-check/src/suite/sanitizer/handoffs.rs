//! Races in kernels that use atomics, some of which order other accesses.

use super::kernel_twins;

tests! {
    Process: counter_is_cleared_without_a_barrier, last_item_stores_after_its_own_atomic, counter_is_read_too_early,
        a_ticket_orders_nothing_later, a_lock_guards_only_what_it_encloses, another_lock_is_held,
        last_group_sums_the_parts, a_volatile_flag_needs_its_fence, a_flag_is_passed_on;
}

/// `body` has the work-item's id in `i`, its group's in `group`, and `data` and `tile` cleared.
fn atomic_twins(body: &str, expected: &[&str]) {
    let source = format!(
        "#define LOCKED(lock, work) for (bool done = 0; !done;) if (!atomic_cmpxchg(lock, 0, 1)) {{ work; atomic_xchg(lock, 0); done = 1; }}
        kernel void k(global int *data, local int *tile) {{
            int i = get_local_id(0), group = get_group_id(0);
            tile[i] = 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            {body}
        }}"
    );
    kernel_twins(&source, expected);
}

fn counter_is_cleared_without_a_barrier() {
    let body = "if (i == 0) tile[0] = 0;
        if (!FAULTY) barrier(CLK_LOCAL_MEM_FENCE);
        atomic_inc(tile);";
    atomic_twins(body, &[":8:", "work-item (1)", "which work-item (0) wrote at ", ":6:"]);
}

fn last_item_stores_after_its_own_atomic() {
    let body = "atomic_or(tile, 0);
        if (!FAULTY) barrier(CLK_LOCAL_MEM_FENCE);
        if (i == 15) tile[0] = 0;";
    atomic_twins(body, &[":8:", "work-item (15)"]);
}

fn counter_is_read_too_early() {
    let body = "atomic_inc(tile);
        if (!FAULTY) barrier(CLK_LOCAL_MEM_FENCE);
        if (i == 15) data[group] = tile[0];";
    atomic_twins(body, &[":8:", "reads 4 bytes"]);
}

fn a_ticket_orders_nothing_later() {
    let body = "int ticket = atomic_fetch_add((global atomic_int *)data, 1);
        tile[i] = ticket + 1;
        if (!FAULTY) barrier(CLK_LOCAL_MEM_FENCE);
        if (i) atomic_fetch_add((global atomic_int *)data + 1, tile[i - 1]);";
    atomic_twins(body, &[":9:", "no barrier(CLK_LOCAL_MEM_FENCE)"]);
}

fn a_lock_guards_only_what_it_encloses() {
    atomic_twins("LOCKED(data, data[1] += 1);\n if (FAULTY) data[2] = i + 3;", &[":7:", "offset 8"]);
}

fn another_lock_is_held() {
    atomic_twins("LOCKED(tile + FAULTY * (i & 1), tile[5] = i + 1);", &["offset 20"]);
}

/// The buffer starts as 0, 1, 2 and so on, so its first element can count.
fn last_group_sums_the_parts() {
    let body = "data[1 + 15 * group + i % 15] = group;
        if (!FAULTY) mem_fence(CLK_GLOBAL_MEM_FENCE);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i == 0) tile[0] = atomic_inc(data) == 3;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (FAULTY) mem_fence(CLK_GLOBAL_MEM_FENCE);
        if (tile[0] && i == 7) data[63] = data[2] + (FAULTY ? 0 : (data[0] = 0));";
    atomic_twins(body, &[":12:", "in another work-group"]);
}

fn a_volatile_flag_needs_its_fence() {
    let body = "volatile global int *flag = data;
        if (group == 0 && i == 3) {
            if (!FAULTY) data[1] = 42;
            mem_fence(CLK_GLOBAL_MEM_FENCE);
            if (FAULTY) data[1] = 42;
            *flag = 1;
        } else if (group == 2 && i == 0 && *flag) data[2] = data[1];";
    atomic_twins(body, &[":12:", "which work-item (3) wrote at ", ":10:"]);
}

fn a_flag_is_passed_on() {
    let body = "global atomic_int *flags = (global atomic_int *)data;
        if (i) return;
        if (group == 0) data[9] = 42, atomic_store(flags, -1);
        if (group == 1 && (FAULTY || atomic_load(flags) == -1)) atomic_store(flags + 1, -1);
        if (group == 2 && atomic_load(flags + 1) == -1) data[10] = data[9];";
    atomic_twins(body, &[":10:", "in another work-group"]);
}
