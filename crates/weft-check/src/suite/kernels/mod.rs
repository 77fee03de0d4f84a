//! Control flow, barriers and memory access inside kernels.

mod addressing;
mod barriers;
mod bounds;
mod control_flow;
mod convergence;
mod defined;
mod first;
mod lock_step;
mod members;
mod progress;
mod stack;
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

/// Runs `test` with general code only, and again with code for each launch's own arguments. For a `Process` test.
fn in_every_variant(test: fn(&Cl)) {
    let cl = open_weft();
    if role().is_some() {
        return test(&cl);
    }
    for policy in ["never", "always"] {
        let output = rerun(policy).env("WEFT_SPECIALISE", policy).output().expect("the test can start itself");
        assert!(output.status.success(), "{policy}: {}", text_of(output.stderr));
    }
}
