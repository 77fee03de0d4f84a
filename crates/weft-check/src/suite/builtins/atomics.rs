//! Atomic functions, under contention from many groups.

use crate::prelude::*;

tests! {
    Kernel: of_opencl_1, return_each_old_value_once, old_values_form_a_chain, in_local_memory, of_64_bits,
        compare_and_exchange, of_floats, floats_round_one_by_one, half_sums_of_special_values,
        exchanged_halves_form_chains;
}

const ITEMS: usize = 50 * 61;

fn range() -> Range {
    Range::new([ITEMS]).local([61])
}

fn of_opencl_1(cl: &Cl) {
    let source = "kernel void update(global int *s, global const int *in) {
        int x = in[get_global_id(0)];
        global uint *u = (global uint *)s;
        atomic_add(s, x), atomic_sub(s + 1, x), atomic_inc(s + 2), atom_dec(s + 3), atomic_xor(s + 4, x);
        atomic_min(s + 5, x), atomic_max(s + 6, x), atomic_min(u + 7, x), atomic_max(u + 8, x);
        atomic_and(s + 9, x | 0xf0), atomic_or(s + 10, x & 0xf0);
        int seen = 0, old;
        while ((old = atomic_cmpxchg(s + 11, seen, seen + 3)) != seen) seen = old;
    }";
    let input = random::<i32>(1, ITEMS);
    let sums = cl.buffer(&[0, 0, 0, 0, 0, 0, 0, -1, 0, -1, 0, 0]);
    cl.run(&cl.build(source, "").kernel("update"), range(), &[&sums, &cl.buffer(&input)]);
    let fold = |combine: fn(i32, i32) -> i32| input.iter().copied().reduce(combine).unwrap();
    let (sum, count) = (fold(i32::wrapping_add), ITEMS as i32);
    let unsigned = [fold(|x, y| (x as u32).min(y as u32) as i32), fold(|x, y| (x as u32).max(y as u32) as i32)];
    let signed = [sum, -sum, count, -count, fold(|x, y| x ^ y), fold(i32::min), fold(i32::max)];
    assert_same(&cl.read(&sums), &[&signed[..], &unsigned, &[0xf0, 0xf0, 3 * count]].concat());
}

fn return_each_old_value_once(cl: &Cl) {
    let kernel = cl.kernel(
        "kernel void draw(global uint *tickets, global uint *passed, global uint *state) {
            size_t i = get_global_id(0);
            tickets[i] = i % 3 ? atomic_inc(state) : atomic_add(state, 1);
            passed[i + 1] = atomic_xchg(state + 1, i + 1);
        }",
    );
    let (tickets, passed, state) = (cl.zeroed::<u32>(ITEMS), cl.zeroed::<u32>(ITEMS + 1), cl.zeroed::<u32>(2));
    cl.run(&kernel, range(), &[&tickets, &passed, &state]);
    let (tickets, mut passed) = (cl.read(&tickets), cl.read(&passed));
    passed[0] = cl.read(&state)[1];
    for mut values in [tickets, passed] {
        values.sort_unstable();
        assert_each(&values, |i| i as u32);
    }
}

/// Some work-items of each group update the group's word. Any order of theirs is right, so one must exist.
fn old_values_form_a_chain(cl: &Cl) {
    type Update = fn(i32, i32) -> i32;
    let updates: [(&str, &str, Update); 10] = [
        ("int", "add", i32::wrapping_add),
        ("int", "sub", i32::wrapping_sub),
        ("int", "xchg", |_, x| x),
        ("int", "and", |old, x| old & x),
        ("int", "or", |old, x| old | x),
        ("int", "xor", |old, x| old ^ x),
        ("int", "min", i32::min),
        ("int", "max", i32::max),
        ("uint", "min", |old, x| (old as u32).min(x as u32) as i32),
        ("uint", "max", |old, x| (old as u32).max(x as u32) as i32),
    ];
    let (input, first) = (random::<i32>(5, ITEMS), random::<i32>(6, ITEMS / 61));
    for (ty, name, update) in updates {
        let kernel = cl.kernel(&format!(
            "kernel void update(global {ty} *words, global {ty} *old, global const {ty} *in) {{
                size_t i = get_global_id(0);
                if (in[i] & 16) old[i] = atomic_{name}(words + get_group_id(0), in[i]);
            }}"
        ));
        let (words, old) = (cl.buffer(&first), cl.zeroed::<i32>(ITEMS));
        cl.run(&kernel, range(), &[&words, &old, &cl.buffer(&input)]);
        let (last, old) = (cl.read(&words), cl.read(&old));
        for group in 0..first.len() {
            let active = || (group * 61..(group + 1) * 61).filter(|&i| input[i] & 16 != 0);
            // Each value that the word took was replaced once, but for the last.
            let mut taken: Vec<_> = active().map(|i| update(old[i], input[i])).chain([first[group]]).collect();
            let mut replaced: Vec<_> = active().map(|i| old[i]).chain([last[group]]).collect();
            taken.sort_unstable();
            replaced.sort_unstable();
            assert_eq!(taken, replaced, "atomic_{name} of {ty}");
        }
    }
}

fn in_local_memory(cl: &Cl) {
    let kernel = cl.kernel(
        "kernel void histogram(global uint *bins, global const uchar *in) {
            local atomic_uint own[8];
            size_t id = get_local_id(0);
            if (id < 8) atomic_init(own + id, 0);
            barrier(CLK_LOCAL_MEM_FENCE);
            atomic_fetch_add_explicit(own + in[get_global_id(0)] % 8, 1, memory_order_relaxed, memory_scope_work_group);
            barrier(CLK_LOCAL_MEM_FENCE);
            if (id < 8) atomic_add(bins + id, atomic_load_explicit(own + id, memory_order_relaxed, memory_scope_work_group));
        }",
    );
    let (input, bins) = (random::<u8>(2, ITEMS), cl.zeroed::<u32>(8));
    cl.run(&kernel, range(), &[&bins, &cl.buffer(&input)]);
    assert_each(&cl.read(&bins), |bin| input.iter().filter(|&&x| usize::from(x % 8) == bin).count() as u32);
}

fn of_64_bits(cl: &Cl) {
    cl.require("cl_khr_int64_base_atomics cl_khr_int64_extended_atomics __opencl_c_atomic_order_seq_cst");
    let kernel = cl.kernel(
        "kernel void update(global long *s, global const long *in, int order) {
            long x = in[get_global_id(0)];
            atom_add(s, x);
            atomic_fetch_min((global atomic_long *)s + 1, x);
            atomic_fetch_max_explicit((global atomic_ulong *)s + 2, (ulong)x, (memory_order)order);
        }",
    );
    let (input, sums) = (random::<i64>(3, ITEMS), cl.zeroed::<i64>(3));
    cl.run(&kernel, range(), &[&sums, &cl.buffer(&input), &0i32]);
    let fold = |combine: fn(i64, i64) -> i64| input.iter().copied().reduce(combine).unwrap();
    let greatest = fold(|x, y| (x as u64).max(y as u64) as i64);
    assert_same(&cl.read(&sums), &[fold(i64::wrapping_add), fold(i64::min), greatest]);
}

fn compare_and_exchange(cl: &Cl) {
    cl.require("__opencl_c_atomic_order_seq_cst __opencl_c_atomic_scope_device");
    let kernel = cl.kernel(
        "kernel void link(global atomic_int *head, global int *next, global atomic_float *sum, global atomic_flag *flag) {
            int i = get_global_id(0);
            while (!atomic_compare_exchange_weak(head, next + i, i + 1)) {}
            float seen = atomic_load(sum);
            bool first = !atomic_flag_test_and_set(flag);
            while (!atomic_compare_exchange_strong(sum, &seen, seen + (first ? 1.5f : 1))) {}
        }",
    );
    let (head, next, sum) = (cl.zeroed::<u32>(1), cl.zeroed::<u32>(ITEMS), cl.zeroed::<f32>(1));
    cl.run(&kernel, range(), &[&head, &next, &sum, &cl.zeroed::<u32>(1)]);
    let next = cl.read(&next);
    let list = std::iter::successors(Some(cl.read(&head)[0]), |&node| Some(next[node.checked_sub(1)? as usize]));
    assert_eq!(list.take(2 * ITEMS).count(), ITEMS + 1);
    assert_eq!(cl.read(&sum), [ITEMS as f32 + 0.5]);
}

fn of_floats(cl: &Cl) {
    cl.require("cl_ext_float_atomics __opencl_c_ext_fp64_global_atomic_add __opencl_c_ext_fp16_local_atomic_add");
    let kernel = cl.kernel(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void update(global atomic_float *s, global atomic_double *wide, global const char *in) {
            local atomic_half count;
            if (get_local_id(0) == 0) atomic_store(&count, 0.0h);
            barrier(CLK_LOCAL_MEM_FENCE);
            float x = in[get_global_id(0)];
            atomic_fetch_add(s, x), atomic_fetch_min(s + 1, x), atomic_fetch_max(s + 2, x);
            atomic_fetch_sub(wide, (double)x), atomic_fetch_add(&count, 0.5h);
            barrier(CLK_LOCAL_MEM_FENCE);
            if (get_local_id(0) == 0) atomic_fetch_add(s + 3, (float)atomic_load(&count));
        }",
    );
    let (input, sums, wide) = (random::<i8>(4, ITEMS), cl.zeroed::<f32>(4), cl.zeroed::<f64>(1));
    cl.run(&kernel, range(), &[&sums, &wide, &cl.buffer(&input)]);
    let fold = |combine: fn(f32, f32) -> f32| input.iter().map(|&x| f32::from(x)).reduce(combine).unwrap();
    assert_same(&cl.read(&sums), &[fold(|x, y| x + y), fold(f32::min), fold(f32::max), ITEMS as f32 / 2.0]);
    assert_eq!(cl.read(&wide), [-f64::from(fold(|x, y| x + y))]);
}

/// Each addend alone is too small to change the first sum, though two together are not.
fn floats_round_one_by_one(cl: &Cl) {
    cl.require("cl_ext_float_atomics __opencl_c_ext_fp32_global_atomic_add");
    let kernel = cl.kernel(
        "kernel void add(global atomic_float *sums) {
            atomic_fetch_add(sums, 0.75f);
            if (get_global_id(0) % 5 == 0) atomic_fetch_sub(sums + 1, 2.0f);
        }",
    );
    let sums = cl.buffer(&[16_777_216f32, 0.0]);
    cl.run(&kernel, range(), &[&sums]);
    assert_eq!(cl.read(&sums), [16_777_216.0, -2.0 * (ITEMS / 5) as f32]);
}

fn half_sums_of_special_values(cl: &Cl) {
    cl.require("cl_ext_float_atomics __opencl_c_ext_fp16_global_atomic_add");
    let kernel = cl.kernel(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void add(global atomic_half *sums, global half *terms) {
            size_t i = get_global_id(0);
            terms[i] = atomic_fetch_add(sums + i, terms[i]);
        }",
    );
    let (one, largest, infinity, nan, minus) = (0x3c00, 0x7bff, 0x7c00, 0x7e00, 0x8000);
    let cases: [[u16; 3]; 8] = [
        [one, one, 0x4000],
        [1, 2, 3],
        [largest, largest, infinity],
        [infinity, one, infinity],
        [one, minus | infinity, minus | infinity],
        [infinity, minus | infinity, nan],
        [0xffff, one, nan],
        [one, 0x7c01, nan],
    ];
    let [first, terms, expected] = [0, 1, 2].map(|column| cases.map(|case| case[column]));
    let (sums, terms) = (cl.buffer(&first), cl.buffer(&terms));
    cl.run(&kernel, Range::new([cases.len()]), &[&sums, &terms]);
    assert_same(&cl.read(&terms), &first);
    let sums: Vec<_> = cl.read(&sums).into_iter().map(|sum| if sum & !minus > infinity { nan } else { sum }).collect();
    assert_same(&sums, &expected);
}

/// Neighbours share some cells and not others, and every seventh work-item stays out.
fn exchanged_halves_form_chains(cl: &Cl) {
    cl.require("cl_ext_float_atomics __opencl_c_ext_fp16_global_atomic_load_store");
    let kernel = cl.kernel(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void push(global atomic_half *heads, global half *next) {
            int i = get_global_id(0);
            if (i % 7) next[i] = atomic_exchange(heads + i % 3, as_half((ushort)i));
        }",
    );
    let (heads, next) = (cl.zeroed::<u16>(3), cl.zeroed::<u16>(ITEMS));
    cl.run(&kernel, range(), &[&heads, &next]);
    let next = cl.read(&next);
    for (cell, head) in cl.read(&heads).into_iter().enumerate() {
        let chain = std::iter::successors(Some(usize::from(head)), |&node| Some(next[node].into()));
        let mut nodes: Vec<_> = chain.take_while(|&node| node != 0).take(ITEMS).collect();
        nodes.sort_unstable();
        assert_eq!(nodes, (cell..ITEMS).step_by(3).filter(|item| item % 7 != 0).collect::<Vec<_>>());
    }
}
