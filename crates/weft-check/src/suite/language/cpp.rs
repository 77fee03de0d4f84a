//! C++ for OpenCL.

use crate::prelude::*;

tests! {
    Kernel: instantiates_templates_and_lambdas;
    Host: constructs_program_variables_once;
}

fn build(cl: &Cl, source: &str) -> Kernel {
    cl.require("cl_ext_cxx_for_opencl");
    cl.build(source, "-cl-std=CLC++").kernel("k")
}

fn instantiates_templates_and_lambdas(cl: &Cl) {
    let kernel = build(
        cl,
        "template <class T> struct Range { T low, high; T clamp(T x) const { return ::clamp(x, low, high); } };
        template <int N, class F> int repeat(F step, int x) { for (int i = 0; i < N; i++) x = step(x); return x; }
        kernel void k(global int *out) {
            int i = get_global_id(0);
            out[i] = Range<int>{5, 40}.clamp(repeat<3>([&](int x) { return x + i; }, 0));
        }",
    );
    let out = cl.zeroed::<i32>(21);
    cl.run(&kernel, 21, &[&out]);
    assert_each(&cl.read(&out), |i| (3 * i as i32).clamp(5, 40));
}

fn constructs_program_variables_once(cl: &Cl) {
    let kernel = build(
        cl,
        "int made;
        struct Ticket { int number; Ticket() : number(++made * 10) {} ~Ticket() { made = 0; } };
        Ticket first, second;
        kernel void k(global int *out) { *out = first.number + second.number++; }",
    );
    let out = cl.zeroed::<i32>(1);
    for expected in [30, 31] {
        cl.run(&kernel, 1, &[&out]);
        assert_eq!(cl.read(&out), [expected]);
    }
}
