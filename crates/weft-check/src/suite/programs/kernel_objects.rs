//! Kernel objects: their arguments and queries.

use crate::prelude::*;

tests! {
    Host: creates_every_kernel, describes_arguments, a_refused_argument_changes_nothing, a_clone_is_independent,
        a_launch_keeps_its_arguments, counts_local_memory, sub_group_queries_match_the_kernel,
        a_released_argument_is_refused;
}

const SET: &str = "kernel void set(global int *out, int value) { out[get_global_id(0)] = value; }";

fn creates_every_kernel(cl: &Cl) {
    let program = cl.build("void helper() {} kernel void one() {} kernel void two(int a) { one(); }", "");
    let (mut kernels, mut count) = ([null_mut(); 2], 0);
    expect!(CL_INVALID_VALUE, clCreateKernelsInProgram(program.raw(), 1, kernels.as_mut_ptr(), null_mut()));
    call!(clCreateKernelsInProgram(program.raw(), 2, kernels.as_mut_ptr(), &mut count));
    let mut names =
        kernels.map(Kernel::own).map(|it| info!(String, clGetKernelInfo(it.raw(), CL_KERNEL_FUNCTION_NAME)));
    names.sort();
    assert_eq!((count, names), (2, ["one".to_owned(), "two".to_owned()]));
    assert_eq!(program.try_kernel("helper").err(), Some(Status(CL_INVALID_KERNEL_NAME)));
}

fn describes_arguments(cl: &Cl) {
    let source =
        "kernel void k(global const float4 *restrict in, constant unsigned int *table, local volatile int *tile,
                                short step) {}";
    let kernel = cl.build(source, "-cl-kernel-arg-info").kernel("k");
    let expected = [
        ("in", "float4*", CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT),
        ("table", "uint*", CL_KERNEL_ARG_ADDRESS_CONSTANT, CL_KERNEL_ARG_TYPE_CONST),
        ("tile", "int*", CL_KERNEL_ARG_ADDRESS_LOCAL, CL_KERNEL_ARG_TYPE_VOLATILE),
        ("step", "short", CL_KERNEL_ARG_ADDRESS_PRIVATE, CL_KERNEL_ARG_TYPE_NONE),
    ];
    for (index, (name, type_name, space, qualifiers)) in (0..).zip(expected) {
        assert_eq!(info!(String, clGetKernelArgInfo(kernel.raw(), index, CL_KERNEL_ARG_NAME)), name);
        assert_eq!(info!(String, clGetKernelArgInfo(kernel.raw(), index, CL_KERNEL_ARG_TYPE_NAME)), type_name);
        assert_eq!(info!(cl_uint, clGetKernelArgInfo(kernel.raw(), index, CL_KERNEL_ARG_ADDRESS_QUALIFIER)), space);
        assert_eq!(
            info!(u64, clGetKernelArgInfo(kernel.raw(), index, CL_KERNEL_ARG_TYPE_QUALIFIER)),
            u64::from(qualifiers)
        );
    }
}

fn a_refused_argument_changes_nothing(cl: &Cl) {
    let (kernel, out) = (cl.kernel(SET), cl.zeroed::<i32>(4));
    kernel.set_args(&[&out, &9]);
    assert_eq!(1u64.set(&kernel, 1), Status(CL_INVALID_ARG_SIZE));
    assert_eq!(1u32.set(&kernel, 0), Status(CL_INVALID_ARG_SIZE));
    assert_eq!(Local(4).set(&kernel, 1), Status(CL_INVALID_ARG_VALUE));
    cl.run(&kernel, 4, &[]);
    assert_eq!(cl.read(&out), [9; 4]);
}

fn a_clone_is_independent(cl: &Cl) {
    cl.require_version(210);
    let (kernel, out) = (cl.kernel(SET), cl.zeroed::<i32>(4));
    kernel.set_args(&[&out, &1]);
    let clone = Kernel::own(create!(clCloneKernel(kernel.raw())));
    cl.run(&kernel, 4, &[&out, &2]);
    drop(kernel);
    cl.run(&clone, 2, &[]);
    assert_eq!(cl.read(&out), [1, 1, 2, 2]);
}

fn a_launch_keeps_its_arguments(cl: &Cl) {
    let (kernel, out, gate) = (cl.kernel(SET), cl.zeroed::<i32>(3), cl.context.user_event());
    for count in [3, 2, 1] {
        kernel.set_args(&[&out, &(count as i32)]);
        cl.queue.launch(&kernel, count, &[&gate]);
    }
    drop(kernel);
    gate.set(CL_COMPLETE);
    assert_eq!(cl.read(&out), [1, 2, 3]);
}

fn counts_local_memory(cl: &Cl) {
    let kernel = cl.kernel("kernel void k(local int *given) { volatile local int own[100]; own[*given] = 1; }");
    let used = || info!(u64, clGetKernelWorkGroupInfo(kernel.raw(), cl.device.raw(), CL_KERNEL_LOCAL_MEM_SIZE));
    assert!(used() >= 400);
    kernel.set_args(&[&Local(1000)]);
    assert!(used() >= 1400);
    for size in [cl.device.info::<usize>(CL_DEVICE_LOCAL_MEM_SIZE), usize::MAX - 3] {
        if Local(size).set(&kernel, 0) == Status(CL_SUCCESS) {
            assert_eq!(cl.queue.try_launch(&kernel, 1, &[]).err(), Some(Status(CL_OUT_OF_RESOURCES)));
        }
    }
}

fn sub_group_queries_match_the_kernel(cl: &Cl) {
    cl.require("__opencl_c_subgroups");
    let kernel = cl.kernel(
        "kernel void k(global ulong2 *out) { *out = (ulong2)(get_max_sub_group_size(), get_num_sub_groups()); }",
    );
    let ask = |name, input: usize| {
        info!(usize, clGetKernelSubGroupInfo(kernel.raw(), cl.device.raw(), name, 8, (&raw const input).cast()))
    };
    let (out, three) = (cl.zeroed::<usize>(2), ask(CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, 3));
    assert_eq!(ask(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, three), 3);
    for size in [three, 70] {
        cl.run(&kernel, Range::new([size]).local([size]), &[&out]);
        let names = [CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE];
        assert_eq!(cl.read(&out), names.map(|name| ask(name, size)));
    }
}

fn a_released_argument_is_refused(cl: &Cl) {
    cl.require_no_sanitizer();
    cl.require_weft();
    let kernel = cl.kernel(SET);
    kernel.set_args(&[&cl.zeroed::<i32>(4), &1]);
    assert_eq!(cl.queue.try_launch(&kernel, 4, &[]).err(), Some(Status(CL_INVALID_KERNEL_ARGS)));
}
