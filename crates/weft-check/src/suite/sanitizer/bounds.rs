//! Accesses out of bounds, in each kind of memory.

use super::{build, kernel_twins, twins};
use crate::prelude::*;

tests! {
    Process: buffer, sub_buffer, local_argument, local_variable, constant_table, program_scope_variable, private_array,
        chosen_pointer, vector_load, struct_copy, atomic, shared_memory_behind_a_pointer, null_pointer, child_kernel;
}

fn buffer() {
    let source = "kernel void k(global int *data, local int *tile) {
        data[get_global_id(0) + FAULTY] = 7;
    }";
    let expected = [
        "access out of bounds in kernel k at ",
        ":2:",
        "work-item (63)",
        "2 | data[get_global_id(0) + FAULTY] = 7;",
        "It writes 4 bytes at offset 256 of global argument 'data', which has 256 bytes.",
    ];
    kernel_twins(source, &expected);
}

fn sub_buffer() {
    twins(&["work-item (0, 0)", "writes 4 bytes at offset -4 of global argument 'part'"], |cl, faulty| {
        let whole = cl.zeroed::<i32>(3072);
        let region = cl_buffer_region { origin: 4096, size: 24 };
        let part = create!(clCreateSubBuffer(whole.raw(), 0, CL_BUFFER_CREATE_TYPE_REGION, (&raw const region).cast()));
        let source = "kernel void k(global int *part) { part[(int)get_global_linear_id() - FAULTY] = 1; }";
        cl.run(&build(cl, source, faulty), [3, 2], &[&Mem::own(part)]);
        assert_eq!(cl.read(&whole)[1023..1025], [0, 1]);
    });
}

fn local_argument() {
    let source = "kernel void k(global int *data, local int *tile) {
        tile[get_local_id(0) * (1 + FAULTY)] = 1;
    }";
    kernel_twins(source, &["work-item (8)", "offset 64 of local argument 'tile', which has 64 bytes"]);
}

fn local_variable() {
    let source = "void clear(local int *row) { row[get_local_id(0) + FAULTY] = 0; }
    kernel void k(global int *data, local int *tile) {
        local int first[16], second[16];
        second[get_local_id(0)] = 0;
        clear(first);
    }";
    kernel_twins(source, &[":1:", "work-item (15)", "offset 64 of local variable 'first', which has 64 bytes"]);
}

fn constant_table() {
    let source = "constant short table[3] = {1, 2, 3};
    kernel void k(global int *data, local int *tile) {
        data[get_global_id(0)] = table[get_global_id(0) % (3 + FAULTY)];
    }";
    kernel_twins(source, &["work-item (3)", "reads 2 bytes at offset 6 of constant variable 'table'"]);
}

fn program_scope_variable() {
    let source = "global int counts[64], totals[64];
    kernel void k(global int *data, local int *tile) {
        counts[get_global_id(0) + FAULTY] = totals[get_global_id(0)];
    }";
    kernel_twins(source, &["work-item (63)", "offset 256 of global variable 'counts'"]);
}

fn private_array() {
    let source = "kernel void k(global int *data, local int *tile) {
        int own[4] = {1, 2, 3, 4}, sum = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < 4 + FAULTY; i++) sum += own[i];
        data[get_global_id(0)] = sum;
    }";
    kernel_twins(source, &[":4:", "reads 4 bytes at offset 16 of private variable 'own', which has 16 bytes"]);
}

fn chosen_pointer() {
    let source = "kernel void k(global int *data, local int *tile) {
        int own[2], *p = own;
        if (get_global_id(0) == 5) p = tile + 14 + FAULTY;
        for (int *end = p + 2; p < end; p++) *p = 0;
    }";
    kernel_twins(source, &["work-item (5)", "offset 64 of local argument 'tile'"]);
}

fn vector_load() {
    let source = "kernel void k(global int *data, local int *tile) {
        tile[get_local_id(0)] = vload4(15, data + FAULTY).x;
    }";
    kernel_twins(source, &[":2:", "reads 16 bytes at offset 244 of global argument 'data'"]);
}

fn struct_copy() {
    let source = "typedef struct { int a[32]; } row;
    kernel void k(global row *rows, local int *tile) {
        if (get_global_id(0) == 9) rows[1 + FAULTY] = rows[0];
    }";
    kernel_twins(source, &["work-item (9)", "writes 128 bytes at offset 256 of global argument 'rows'"]);
}

fn atomic() {
    let source = "kernel void k(global int *data, local int *tile) { atomic_inc(data + 63 + FAULTY); }";
    kernel_twins(source, &["writes 4 bytes at offset 256 of global argument 'data'"]);
}

fn shared_memory_behind_a_pointer() {
    twins(&["work-item (9)", "offset 40 of a block of global memory, which has 40 bytes"], |cl, faulty| {
        let shared = raw!(clSVMAlloc(cl.context.raw(), 0, 40, 0));
        let source = "kernel void k(global ulong *link) { ((global int *)*link)[get_global_id(0) + FAULTY] = 1; }";
        cl.run(&build(cl, source, faulty), 10, &[&cl.buffer(&[shared])]);
    });
}

fn null_pointer() {
    twins(&["reads 4 bytes at address 0x8, through a null pointer"], |cl, faulty| {
        let (mut host, out) = ([0, 0, 5i32], cl.zeroed::<i32>(1));
        let pointer = if faulty { null_mut() } else { host.as_mut_ptr() };
        let source = "kernel void k(global int *out, global int *in) { *out = in[2]; }";
        cl.run(&build(cl, source, faulty), 1, &[&out, &Svm(pointer)]);
        assert_eq!(cl.read(&out), [if faulty { 0 } else { 5 }]);
    });
}

fn child_kernel() {
    twins(&[":3:", "work-item (7)", "offset 32 of a block of global memory"], |cl, faulty| {
        let _queue = cl.default_device_queue();
        let source = "kernel void k(global int *data) {
            enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(8),
                           ^{ data[get_global_id(0) + FAULTY] = 1; });
        }";
        cl.run(&build(cl, source, faulty), 1, &[&cl.zeroed::<i32>(8)]);
    });
}
