//! Kernels that are specialised at launch must still serve every launch.

use super::{compilations, log_of};
use crate::prelude::*;

tests! {
    Host: columns_may_change_their_shape, large_launches_may_change_their_groups;
    Process: each_assumption_is_checked, a_hot_kernel_is_specialised_and_remembered,
        a_race_changes_no_result_and_is_run_once;
}

/// Stores twice, so that the result tells whether `to` and `from` are one buffer.
const STEP: &str = "kernel void step_all(global uint *to, global const uint *from, uint factor, local uint *tile) {
    size_t i = get_global_id(0);
    tile[get_local_id(0)] = from[i];
    to[i] = factor * tile[get_local_id(0)];
    to[i] += from[i] + get_local_size(0) + 1000 * get_global_size(0);
}";

#[derive(Clone, Copy)]
struct Step {
    size: usize,
    local: usize,
    offset: usize,
    factor: u32,
    in_place: bool,
}

const USUAL: Step = Step { size: 256, local: 32, offset: 0, factor: 3, in_place: false };

fn check(cl: &Cl, kernel: &Kernel, Step { size, local, offset, factor, in_place }: Step) {
    let values = random::<u32>(1, offset + size);
    let (to, other) = (cl.buffer(&values), cl.buffer(&values));
    let range = Range::new([size]).local([local]).offset([offset]);
    cl.run(kernel, range, &[&to, if in_place { &to } else { &other }, &factor, &Local(4 * local)]);
    assert_each(&cl.read(&to)[offset..], |i| {
        let scaled = values[offset + i].wrapping_mul(factor);
        let group = local.min(size - i / local * local);
        scaled
            .wrapping_add(if in_place { scaled } else { values[offset + i] })
            .wrapping_add((group + 1000 * size) as u32)
    });
}

fn each_assumption_is_checked() {
    let cl = open_weft();
    if role().is_none() {
        for policy in ["always", "first", "never"] {
            log_of(rerun(policy).env("WEFT_SPECIALISE", policy));
        }
        return;
    }
    let kernel = cl.kernel(STEP);
    let changes = [
        Step { in_place: true, ..USUAL },
        Step { factor: 5, ..USUAL },
        Step { local: 16, ..USUAL },
        Step { size: 512, ..USUAL },
        Step { size: 250, ..USUAL },
        Step { offset: 7, ..USUAL },
    ];
    for step in changes.into_iter().flat_map(|changed| [USUAL, changed]) {
        check(&cl, &kernel, step);
    }
}

fn columns_may_change_their_shape(cl: &Cl) {
    let kernel = cl.kernel(
        "kernel void place(global uint *out) {
            out[get_global_id(1) * 256 + get_global_id(0)] = get_local_id(1) * 1000 + get_local_id(0);
        }",
    );
    for [x, y] in [[1, 64], [2, 32], [32, 2], [1, 64]] {
        let out = cl.zeroed::<u32>(256 * 256);
        cl.run(&kernel, Range::new([256, 256]).local([x, y]), &[&out]);
        assert_each(&cl.read(&out), |i| (i / 256 % y * 1000 + i % x) as u32);
    }
}

fn large_launches_may_change_their_groups(cl: &Cl) {
    cl.require_no_sanitizer();
    const ITEMS: usize = 1 << 20;
    let kernel = cl.kernel(
        "kernel void mirror(global uint *out) {
            local uint ids[256];
            ids[get_local_id(0)] = get_global_id(0);
            barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_id(0)] = ids[get_local_size(0) - 1 - get_local_id(0)];
        }",
    );
    for size in [256, 32, 4, 256] {
        let out = cl.zeroed::<u32>(ITEMS);
        cl.run(&kernel, Range::new([ITEMS]).local([size]), &[&out]);
        assert_each(&cl.read(&out), |item| (item ^ (size - 1)) as u32);
    }
}

fn a_hot_kernel_is_specialised_and_remembered() {
    let cl = open_weft();
    cl.require_no_sanitizer();
    let log = scratch().join("log");
    let specialised = || std::fs::read_to_string(&log).unwrap().contains("is specialised");
    match role().as_deref() {
        None => {
            let first = rerun("first").env("WEFT_LOG", "1").stderr(std::fs::File::create(&log).unwrap()).status();
            assert!(first.unwrap().success(), "{:?}", std::fs::read_to_string(&log));
            let later = log_of(&mut rerun("later"));
            assert!(later.contains("is specialised") && compilations(&later) == 0, "{later}");
        }
        Some("first") => {
            let kernel = cl.kernel(STEP);
            while !specialised() {
                check(&cl, &kernel, Step { size: 1 << 15, ..USUAL });
            }
            check(&cl, &kernel, Step { size: 1 << 15, ..USUAL });
            check(&cl, &kernel, Step { size: 1 << 15, in_place: true, ..USUAL });
        }
        Some(_) => check(&cl, &cl.kernel(STEP), Step { size: 1 << 15, ..USUAL }),
    }
}

fn a_race_changes_no_result_and_is_run_once() {
    const SIZE: usize = 128;
    let cl = open_weft();
    cl.require_cpu();
    cl.require_no_sanitizer();
    let log = scratch().join("log");
    let verdicts = || -> Vec<String> {
        let text = std::fs::read_to_string(&log).unwrap();
        text.split_inclusive('\n').filter_map(|line| Some(line.split_once(": challenger ")?.1.to_owned())).collect()
    };
    if role().is_none() {
        if ["WEFT_LANES", "WEFT_TILE_SEED", "WEFT_TUNE"].iter().any(|name| std::env::var_os(name).is_some()) {
            skip("the choice of code is forced");
        }
        let first = rerun("first").env("WEFT_LOG", "1").stderr(std::fs::File::create(&log).unwrap()).status();
        assert!(first.unwrap().success(), "{:?}", std::fs::read_to_string(&log));
        let last_win = verdicts().into_iter().rfind(|verdict| verdict.contains("replaces it"));
        let winner = last_win.as_deref().and_then(|verdict| verdict.split(' ').next()).unwrap_or("0");
        let later = log_of(&mut rerun("later"));
        assert!(later.contains(&format!("in candidate {winner}")) && !later.contains("challenger"), "{later}");
        return assert_eq!(compilations(&later), 0, "{later}");
    }
    let kernel = cl.kernel(
        "kernel void smear(global uint *out, global const uint *in, uint size) {
            uint x = get_global_id(0), y = get_global_id(1), sum = 0;
            for (uint k = 0; k < size; k++) sum += in[y * size + k] * in[k * size + x];
            out[y * size + x] = sum;
        }",
    );
    let values = random::<u32>(1, SIZE * SIZE);
    let product = |i: usize| {
        (0..SIZE)
            .map(|k| values[i / SIZE * SIZE + k].wrapping_mul(values[k * SIZE + i % SIZE]))
            .fold(0, u32::wrapping_add)
    };
    let (input, expected): (_, Vec<_>) = (cl.buffer(&values), (0..SIZE * SIZE).map(product).collect());
    let is_last =
        |verdict: &String| matches!(verdict.split(' ').collect::<Vec<_>>()[..], [this, "of", last, ..] if this == last);
    for launches in 0.. {
        let out = cl.zeroed::<u32>(SIZE * SIZE);
        cl.run(&kernel, Range::new([SIZE, SIZE]).local([32, 8]), &[&out, &input, &(SIZE as u32)]);
        assert!(cl.read(&out) == expected, "launch {launches}");
        if launches >= 200 && verdicts().last().is_some_and(is_last) {
            break;
        }
    }
}
