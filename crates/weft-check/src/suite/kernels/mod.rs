//! Control flow, barriers and memory access inside kernels.

mod addressing;
mod barriers;
mod control_flow;
mod first;
mod progress;
mod whole_vectors;

use crate::prelude::*;

/// Runs `body`, which computes `uint result` from `uint i`, the work-item's place in the range, or stores `out[i]`.
#[track_caller]
fn assert_body(cl: &Cl, body: &str, range: impl Into<Range>, expected: impl Fn(u32) -> u32) {
    let source = format!(
        "#define ID(d) (get_global_id(d) - get_global_offset(d))
        kernel void test(global uint *out) {{
            uint i = (ID(2) * get_global_size(1) + ID(1)) * get_global_size(0) + ID(0), result = 0;
            {body}
            out[i] = result;
        }}"
    );
    let range = range.into();
    let out = cl.buffer(&vec![u32::MAX; range.work_items()]);
    cl.run(&cl.kernel(&source), range, &[&out]);
    assert_each(&cl.read(&out), |i| expected(i as u32));
}
