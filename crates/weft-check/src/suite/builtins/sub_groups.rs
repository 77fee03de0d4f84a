//! Sub-group functions, in groups whose last sub-group is short.

use std::collections::BTreeMap;

use crate::prelude::*;

tests! {
    Kernel: sizes, reductions_and_scans, non_uniform_arithmetic, votes_and_ballots, shuffles, intel_shuffles_and_blocks,
        barrier_orders_memory, clock_never_goes_back;
    Host: sub_groups_of_8, sub_groups_of_16, sub_groups_of_32, sub_groups_of_64;
}

/// What a work-item sees of its sub-group.
struct View<'a> {
    lane: usize,
    /// `get_max_sub_group_size`.
    width: usize,
    /// The `x` of each lane.
    xs: &'a [i64],
}

impl View<'_> {
    fn x(&self) -> i64 {
        self.xs[self.lane]
    }

    fn of(&self, lane: usize) -> Option<i64> {
        self.xs.get(lane).copied()
    }

    /// The `x` of the lanes that take the same side of `x & 4` as this one, among `lanes`.
    fn beside(&self, lanes: std::ops::Range<usize>) -> impl Iterator<Item = i64> {
        lanes.filter_map(|lane| self.of(lane)).filter(|x| x & 4 == self.x() & 4)
    }

    fn ballot(&self, vote: impl Fn(i64) -> bool) -> i64 {
        self.xs.iter().enumerate().map(|(lane, &x)| i64::from(vote(x)) << lane).sum()
    }
}

/// An expression of `int x`, `uint lane` and `global uint *scratch`, and its value where that is defined.
type Case = (&'static str, fn(&View) -> Option<i64>);

/// `APART(e)` is `e` in both arms of a divergent branch.
fn check(cl: &Cl, local: usize, cases: &[Case]) {
    check_with(cl, "", local, cases);
}

/// The same for a kernel with these attributes, which it gives back.
fn check_with(cl: &Cl, attributes: &str, local: usize, cases: &[Case]) -> Kernel {
    let stores: String = cases.iter().map(|(expression, _)| format!("*out++ = {expression};\n")).collect();
    let kernel = cl.kernel(&format!(
        "#define APART(e) (x & 4 ? (long)(e) + zero : (long)(e) - zero)
        {attributes}
        kernel void evaluate(global long *out, global uint4 *ids, global const int *in, global uint *scratch, int zero) {{
            size_t i = get_global_id(0);
            int x = in[i];
            uint lane = get_sub_group_local_id();
            ids[i] = (uint4)(get_group_id(0), get_sub_group_id(), lane, get_max_sub_group_size());
            scratch += 1024 * (get_group_id(0) * get_num_sub_groups() + get_sub_group_id());
            out += i * {};
            {stores}
        }}",
        cases.len()
    ));
    let input = random::<i32>(local as u64, 2 * local);
    let (out, ids) = (cl.zeroed::<i64>(input.len() * cases.len()), cl.zeroed::<[u32; 4]>(input.len()));
    let scratch = cl.zeroed::<u32>(1024 * input.len());
    cl.run(&kernel, Range::new([input.len()]).local([local]), &[&out, &ids, &cl.buffer(&input), &scratch, &0i32]);

    let (out, ids) = (cl.read(&out), cl.read(&ids));
    let mut sub_groups: BTreeMap<[u32; 2], BTreeMap<u32, usize>> = BTreeMap::new();
    for (item, &[group, sub_group, lane, _]) in ids.iter().enumerate() {
        assert_eq!(sub_groups.entry([group, sub_group]).or_default().insert(lane, item), None);
    }
    for lanes in sub_groups.values() {
        let xs: Vec<i64> = lanes.values().map(|&item| input[item].into()).collect();
        for (&lane, &item) in lanes {
            let view = View { lane: lane as usize, width: ids[item][3] as usize, xs: &xs };
            for (&got, (expression, reference)) in out[item * cases.len()..].iter().zip(cases) {
                assert_eq!(got, reference(&view).unwrap_or(got), "{expression} in lane {lane} of {xs:?}");
            }
        }
    }
    kernel
}

fn sizes(cl: &Cl) {
    cl.require("__opencl_c_subgroups");
    let cases: &[Case] = &[
        ("get_sub_group_size()", |v| Some(v.xs.len() as i64)),
        ("get_num_sub_groups()", |v| Some(75usize.div_ceil(v.width) as i64)),
        ("get_enqueued_num_sub_groups()", |v| Some(75usize.div_ceil(v.width) as i64)),
    ];
    check(cl, 75, cases);
}

fn reductions_and_scans(cl: &Cl) {
    cl.require("__opencl_c_subgroups");
    let cases: &[Case] = &[
        ("sub_group_reduce_add((long)x)", |v| Some(v.xs.iter().sum())),
        ("sub_group_reduce_min(x)", |v| v.xs.iter().copied().min()),
        ("sub_group_reduce_max((float)(x >> 8))", |v| v.xs.iter().map(|x| x >> 8).max()),
        ("sub_group_scan_inclusive_add((uint)x)", |v| Some(v.xs[..=v.lane].iter().sum::<i64>() & 0xffff_ffff)),
        ("sub_group_scan_exclusive_add((long)x)", |v| Some(v.xs[..v.lane].iter().sum())),
        ("sub_group_scan_exclusive_max(x)", |v| v.xs[..v.lane].iter().copied().max().or(Some(i32::MIN.into()))),
        ("sub_group_broadcast((long)x, 2)", |v| v.of(2)),
        ("!!sub_group_any(x % 16 == 0)", |v| Some(v.xs.iter().any(|x| x % 16 == 0).into())),
        ("!!sub_group_all(x % 16)", |v| Some(v.xs.iter().all(|x| x % 16 != 0).into())),
    ];
    check(cl, 75, cases);
}

fn non_uniform_arithmetic(cl: &Cl) {
    cl.require("cl_khr_subgroup_non_uniform_arithmetic cl_khr_subgroup_clustered_reduce");
    let cases: &[Case] = &[
        ("APART(sub_group_non_uniform_reduce_add((long)x))", |v| Some(v.beside(0..v.width).sum())),
        ("APART(sub_group_non_uniform_scan_inclusive_mul((uchar)x))", |v| {
            Some(v.beside(0..v.lane + 1).fold(1, |product, x| (product * x) & 0xff))
        }),
        ("APART(sub_group_non_uniform_scan_exclusive_and(x))", |v| Some(v.beside(0..v.lane).fold(-1, |a, b| a & b))),
        ("APART(!!sub_group_non_uniform_reduce_logical_xor(x & 3))", |v| {
            Some(v.beside(0..v.width).filter(|x| x & 3 != 0).count() as i64 % 2)
        }),
        ("APART(sub_group_clustered_reduce_max(x, 4))", |v| v.beside(v.lane & !3..(v.lane | 3) + 1).max()),
    ];
    check(cl, 75, cases);
}

fn votes_and_ballots(cl: &Cl) {
    cl.require("cl_khr_subgroup_non_uniform_vote cl_khr_subgroup_ballot");
    let cases: &[Case] = &[
        ("APART(!!sub_group_elect())", |v| Some((v.beside(0..v.lane).count() == 0).into())),
        ("APART(sub_group_broadcast_first(x))", |v| v.beside(0..v.width).next()),
        ("APART(!!sub_group_non_uniform_all_equal(x & 4))", |_| Some(1)),
        ("APART(sub_group_ballot(x & 1).x)", |v| Some(v.ballot(|x| x & 5 == v.x() & 4 | 1))),
        ("sub_group_ballot_bit_count(sub_group_ballot(x < 0))", |v| Some(v.ballot(|x| x < 0).count_ones().into())),
        ("sub_group_ballot_exclusive_scan((uint4)0x55555555)", |v| Some((v.lane as i64 + 1) / 2)),
        ("sub_group_ballot_find_msb(sub_group_ballot(1))", |v| Some(v.xs.len() as i64 - 1)),
        ("!!sub_group_inverse_ballot((uint4)6)", |v| Some(matches!(v.lane, 1 | 2).into())),
        ("get_sub_group_le_mask().x", |v| Some((2 << v.lane) - 1)),
    ];
    check(cl, 75, cases);
}

fn shuffles(cl: &Cl) {
    cl.require("cl_khr_subgroup_shuffle cl_khr_subgroup_shuffle_relative cl_khr_subgroup_rotate");
    let cases: &[Case] = &[
        ("sub_group_shuffle((short)x, x & 3)", |v| v.of(v.x() as usize & 3).map(|x| (x as i16).into())),
        ("sub_group_shuffle_xor((long)x, 3)", |v| v.of(v.lane ^ 3)),
        ("sub_group_shuffle_up(x, 2)", |v| v.of(v.lane.checked_sub(2)?)),
        ("sub_group_shuffle_down(x, 1)", |v| v.of(v.lane + 1)),
        ("sub_group_rotate(x, -1)", |v| v.of((v.lane + v.width - 1) % v.width)),
        ("sub_group_clustered_rotate(x, 1, 4)", |v| v.of(v.lane & !3 | (v.lane + 1) & 3)),
    ];
    check(cl, 75, cases);
}

fn intel_shuffles_and_blocks(cl: &Cl) {
    cl.require("cl_intel_subgroups");
    let cases: &[Case] = &[
        ("intel_sub_group_shuffle((int3)(1, 2, x), 3).z", |v| v.of(3)),
        ("intel_sub_group_shuffle_down(x, ~x, 3)", |v| v.of(v.lane + 3).or_else(|| Some(!v.of(v.lane + 3 - v.width)?))),
        ("intel_sub_group_shuffle_up(~x, x, 1)", |v| {
            if v.lane == 0 { Some(!v.of(v.width - 1)?) } else { v.of(v.lane - 1) }
        }),
        (
            "(intel_sub_group_block_write2(scratch, (uint2)(7, x)), sub_group_barrier(CLK_GLOBAL_MEM_FENCE),
              (int)scratch[get_max_sub_group_size() + 1])",
            |v| v.of(1),
        ),
        ("(int)intel_sub_group_block_read4(scratch).y", |v| Some(v.x())),
    ];
    check(cl, 64, cases);
}

fn barrier_orders_memory(cl: &Cl) {
    cl.require("__opencl_c_subgroups");
    let reverse =
        "(scratch[lane] = x, sub_group_barrier(CLK_GLOBAL_MEM_FENCE), (int)scratch[get_sub_group_size() - 1 - lane])";
    check(cl, 75, &[(reverse, |v| v.of(v.xs.len() - 1 - v.lane))]);
}

/// Each kind of function, and the host's queries, in a kernel that requires sub-groups of `size`.
fn required_size(cl: &Cl, size: usize) {
    cl.require_weft();
    if size == 64 {
        cl.require_cpu();
    }
    const LOCAL: usize = 150;
    let cases: &[Case] = &[
        ("get_num_sub_groups()", |v| Some(LOCAL.div_ceil(v.width) as i64)),
        ("sub_group_reduce_add((long)x)", |v| Some(v.xs.iter().sum())),
        ("sub_group_scan_exclusive_add((long)x)", |v| Some(v.xs[..v.lane].iter().sum())),
        ("sub_group_shuffle(x, get_sub_group_size() - 1 - lane)", |v| v.of(v.xs.len() - 1 - v.lane)),
        ("APART(sub_group_non_uniform_scan_inclusive_add((long)x))", |v| Some(v.beside(0..v.lane + 1).sum())),
        ("APART(sub_group_clustered_reduce_max(x, 4))", |v| v.beside(v.lane & !3..(v.lane | 3) + 1).max()),
        ("APART(as_long(sub_group_ballot(x & 1).xy))", |v| Some(v.ballot(|x| x & 5 == v.x() & 4 | 1))),
        ("sub_group_ballot_inclusive_scan((uint4)0x55555555)", |v| Some(v.lane as i64 / 2 + 1)),
        ("sub_group_ballot_find_msb(sub_group_ballot(1))", |v| Some(v.xs.len() as i64 - 1)),
        ("sub_group_ballot_find_lsb(get_sub_group_eq_mask())", |v| Some(v.lane as i64)),
        ("sub_group_ballot_bit_count(get_sub_group_gt_mask())", |v| Some((v.width - 1 - v.lane) as i64)),
        ("!!sub_group_inverse_ballot((uint4)(2, 4, 0, 0))", |v| Some(matches!(v.lane, 1 | 34).into())),
        ("work_group_scan_inclusive_add(1) - get_local_id(0)", |_| Some(1)),
    ];
    let kernel = check_with(cl, &format!("__attribute__((intel_reqd_sub_group_size({size})))"), LOCAL, cases);
    let local = std::ptr::from_ref(&LOCAL).cast();
    let query = |name| info!(usize, clGetKernelSubGroupInfo(kernel.raw(), cl.device.raw(), name, 8, local));
    assert_eq!(query(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE), size);
    assert_eq!(query(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE), LOCAL.div_ceil(size));
    let sized = format!(
        "__attribute__((intel_reqd_sub_group_size({size})))
        kernel void k(global int *out) {{ out[get_global_id(0)] = sub_group_reduce_add(1); }}"
    );
    let out = cl.zeroed::<i32>(128);
    cl.run(&cl.kernel(&sized), Range::new([128]).local([128]), &[&out]);
    assert_each(&cl.read(&out), |_| size as i32);
}

fn sub_groups_of_8(cl: &Cl) {
    required_size(cl, 8);
}

fn sub_groups_of_16(cl: &Cl) {
    required_size(cl, 16);
}

fn sub_groups_of_32(cl: &Cl) {
    required_size(cl, 32);
}

fn sub_groups_of_64(cl: &Cl) {
    required_size(cl, 64);
}

fn clock_never_goes_back(cl: &Cl) {
    cl.require("cl_khr_kernel_clock __opencl_c_kernel_clock_scope_device");
    let kernel = cl.kernel(
        "kernel void stamp(global ulong *out) {
            out[0] = clock_read_device();
            out[1] = as_ulong(clock_read_hilo_device());
        }",
    );
    let out = cl.zeroed::<u64>(2);
    let stamps = [(); 2].map(|()| {
        cl.run(&kernel, 1, &[&out]);
        cl.read(&out)
    });
    assert!(stamps.concat().is_sorted() && stamps[0][1] < stamps[1][0], "{stamps:?}");
}
