//! Work-item and work-group functions.

use crate::prelude::*;

tests! {
    Kernel: ids_in_any_dimension, collectives, uniform_arithmetic;
}

fn ids_in_any_dimension(cl: &Cl) {
    let kernel = cl.kernel(
        "kernel void ids(global ulong8 *out, uint d) {
            out[get_global_linear_id()] = (ulong8)(get_global_id(d), get_global_size(d), get_global_offset(d),
                get_local_id(d), get_local_size(d), get_group_id(d), get_num_groups(d), get_local_linear_id());
        }",
    );
    let (global, local, offset) = ([10, 6, 4, 1], [5, 3, 2, 1], [7, 8, 9, 0]);
    let out = cl.zeroed::<[usize; 8]>(240);
    for d in 0..4 {
        cl.run(&kernel, Range::new(&global[..3]).local(&local[..3]).offset(&offset[..3]), &[&out, &(d as u32)]);
        assert_each(&cl.read(&out), |i| {
            let id = [i % 10, i / 10 % 6, i / 60, 0];
            let (size, linear) = (local[d], (id[2] % 2 * 3 + id[1] % 3) * 5 + id[0] % 5);
            [id[d] + offset[d], global[d], offset[d], id[d] % size, size, id[d] / size, global[d] / size, linear]
        });
    }
}

/// An expression of `int x`, and its value from the group's `x` and the local id.
type Case = (&'static str, fn(&[i64], usize) -> i64);

fn check(cl: &Cl, cases: &[Case]) {
    let stores: String = cases.iter().map(|(expression, _)| format!("*out++ = {expression};\n")).collect();
    let kernel = cl.kernel(&format!(
        "kernel void evaluate(global long *out, global const int *in) {{
            int x = in[get_global_linear_id()];
            out += get_global_linear_id() * {};
            {stores}
        }}",
        cases.len()
    ));
    let largest = info!(usize, clGetKernelWorkGroupInfo(kernel.raw(), cl.device.raw(), CL_KERNEL_WORK_GROUP_SIZE));
    for [width, height] in [[1, 1], [5, 1], [13, 7], [64, 2], [largest.min(1024) - 1, 1]] {
        let size = width * height;
        let input = random::<i32>(size as u64, 3 * size);
        let out = cl.zeroed::<i64>(input.len() * cases.len());
        cl.run(&kernel, Range::new([width, 3 * height]).local([width, height]), &[&out, &cl.buffer(&input)]);
        let xs: Vec<i64> = input.iter().map(|&x| x.into()).collect();
        for (item, results) in cl.read(&out).chunks(cases.len()).enumerate() {
            for (&got, (expression, reference)) in results.iter().zip(cases) {
                let expected = reference(&xs[item / size * size..][..size], item % size);
                assert_eq!(got, expected, "{expression} in work-item {item}, in groups of {width} by {height}");
            }
        }
    }
}

fn collectives(cl: &Cl) {
    cl.require("__opencl_c_work_group_collective_functions");
    let cases: &[Case] = &[
        ("work_group_reduce_add((long)x)", |xs, _| xs.iter().sum()),
        ("work_group_reduce_max((float)(x >> 8))", |xs, _| xs.iter().max().unwrap() >> 8),
        ("work_group_scan_inclusive_add((uint)x)", |xs, id| xs[..=id].iter().sum::<i64>() & 0xffff_ffff),
        ("work_group_scan_exclusive_min(x)", |xs, id| xs[..id].iter().copied().min().unwrap_or(i32::MAX.into())),
        ("work_group_broadcast(x, get_local_size(0) - 1, get_local_size(1) - 1)", |xs, _| xs[xs.len() - 1]),
        ("!!work_group_any(x % 64 == 0)", |xs, _| xs.iter().any(|x| x % 64 == 0).into()),
        ("!!work_group_all(x % 64)", |xs, _| xs.iter().all(|x| x % 64 != 0).into()),
    ];
    check(cl, cases);
}

fn uniform_arithmetic(cl: &Cl) {
    cl.require_weft();
    let cases: &[Case] = &[
        ("work_group_reduce_xor(x)", |xs, _| xs.iter().fold(0, |a, b| a ^ b)),
        ("work_group_scan_exclusive_mul((long)x | 1)", |xs, id| xs[..id].iter().fold(1, |a, b| a.wrapping_mul(b | 1))),
        ("!!work_group_scan_exclusive_logical_and(x % 16)", |xs, id| xs[..id].iter().all(|x| x % 16 != 0).into()),
    ];
    check(cl, cases);
}
