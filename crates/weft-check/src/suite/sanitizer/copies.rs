//! Memory that an asynchronous copy may still be using.

use super::kernel_twins;

tests! {
    Process: own_element_before_the_wait, a_barrier_is_no_wait, another_event_is_awaited, source_is_overwritten,
        source_is_not_ready, buffers_take_turns;
}

const UNAWAITED: [&str; 2] = ["which an asynchronous copy ", "with no wait_group_events for it between them"];

/// `body` has the work-item's id in `i`, and the group's part of the buffer in `part`.
fn copy_twins(body: &str, expected: &[&str]) {
    let source = format!(
        "kernel void k(global int *data, local int *tile) {{
            int i = get_local_id(0);
            global int *part = data + 16 * get_group_id(0);
            {body}
        }}"
    );
    kernel_twins(&source, expected);
}

fn own_element_before_the_wait() {
    let body = "event_t event = async_work_group_copy(tile, part, 16, 0);
        volatile int x = FAULTY ? tile[i] : 0;
        wait_group_events(1, &event);
        part[i] = tile[15 - i];";
    copy_twins(body, &[&UNAWAITED[..], &[":5:", "local argument 'tile'", "wrote at ", ":4:"]].concat());
}

fn a_barrier_is_no_wait() {
    let body = "event_t event = async_work_group_strided_copy(tile, part, 8, 2, 0);
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        if (!FAULTY) wait_group_events(1, &event);
        part[i | 1] = tile[i / 2] * 0;";
    copy_twins(body, &UNAWAITED);
}

fn another_event_is_awaited() {
    let body = "event_t events[2];
        events[0] = async_work_group_copy(tile, part, 4, 0);
        events[1] = async_work_group_copy(tile + 8, part + 8, 8, 0);
        async_work_group_copy(tile + 4, part + 4, 4, events[0]);
        wait_group_events(1, events);
        volatile int x = tile[i % 8 + 8 * FAULTY];
        wait_group_events(1, events + 1);";
    copy_twins(body, &UNAWAITED);
}

fn source_is_overwritten() {
    let body = "tile[i] = i;
        barrier(CLK_LOCAL_MEM_FENCE);
        event_t event = async_work_group_copy(part, tile, 16, 0);
        if (!FAULTY) wait_group_events(1, &event);
        tile[i] = -1;
        if (FAULTY) wait_group_events(1, &event);";
    copy_twins(body, &UNAWAITED);
}

fn source_is_not_ready() {
    let body = "tile[i] = i;
        if (!FAULTY) barrier(CLK_LOCAL_MEM_FENCE);
        event_t event = async_work_group_copy(part, tile, 16, 0);
        wait_group_events(1, &event);";
    copy_twins(body, &["no barrier(CLK_LOCAL_MEM_FENCE)"]);
}

fn buffers_take_turns() {
    let body = "event_t next = async_work_group_copy(tile, data, 8, 0);
        for (int step = 0; step < 7; step++) {
            wait_group_events(1, &next);
            next = async_work_group_copy(tile + 8 * (~step & 1), data + 8 * step + 8, 8, 0);
            volatile int x = tile[8 * ((step + (FAULTY && step == 5)) & 1) + i % 8 * !FAULTY];
        }
        wait_group_events(1, &next);";
    copy_twins(body, &UNAWAITED);
}
