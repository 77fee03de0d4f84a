//! Calls that need a larger stack than a thread starts with.

use crate::prelude::*;

tests! {
    Host: a_deep_chain_of_large_frames;
}

fn a_deep_chain_of_large_frames(cl: &Cl) {
    cl.require_cpu();
    cl.require_no_sanitizer();
    const DEPTH: u32 = 200;
    let level = |n: u32| {
        format!(
            "__attribute__((noinline)) uint f{n}(uint x) {{
                volatile uint frame[4000];
                frame[x] = x, frame[3999 - x] = 0;
                uint below = f{}(x);
                return below + frame[x];
            }}\n",
            n - 1
        )
    };
    let functions: String = (1..=DEPTH).map(level).collect();
    let kernel = cl.kernel(&format!(
        "uint f0(uint x) {{ return x; }}
        {functions}
        kernel void test(global uint *out) {{ out[get_global_id(0)] = f{DEPTH}(get_global_id(0)); }}"
    ));
    let out = cl.zeroed::<u32>(4);
    cl.run(&kernel, Range::new([4]).local([1]), &[&out]);
    assert_each(&cl.read(&out), |i| i as u32 * (DEPTH + 1));
}
