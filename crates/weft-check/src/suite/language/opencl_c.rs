//! Parts of OpenCL C that the compiler lowers itself, and what other drivers let programs get away with.

use crate::prelude::*;

tests! {
    Kernel: takes_structs_and_vectors_by_value, kernels_share_program_variables, variables_point_to_each_other,
        a_kernel_calls_a_kernel, calls_blocks, tells_address_spaces_apart, restrict_allows_barriers, puns_types,
        aligns_variables_as_they_ask, empty_assembly_changes_nothing, empty_assembly_keeps_a_product_rounded;
    Host: reads_constant_tables, inline_needs_no_second_definition, functions_may_have_c_library_names,
        overloads_extend_built_in_functions, takes_a_very_long_kernel_name, reads_any_line_ends_and_comments,
        refuses_recursion, refuses_an_alignment_past_a_page, a_missing_sub_group_size_fails_one_kernel;
}

fn takes_structs_and_vectors_by_value(cl: &Cl) {
    let kernel = cl.kernel(
        "typedef struct { int items[5]; } Five;
        kernel void k(char c, Five five, short s, int3 v, global int *out) {
            int i = get_global_id(0);
            five.items[i % 5] += i;
            out[i] = five.items[i % 5] + five.items[(i + 1) % 5] + c * s + v.z;
        }",
    );
    let (five, out) = ([10, 20, 30, 40, 50], cl.zeroed::<i32>(37));
    cl.run(&kernel, 37, &[&-2i8, &five, &300i16, &[1, 2, 3, 0], &out]);
    assert_each(&cl.read(&out), |i| five[i % 5] + i as i32 + five[(i + 1) % 5] - 600 + 3);
}

fn kernels_share_program_variables(cl: &Cl) {
    cl.require("__opencl_c_program_scope_global_variables");
    let source = "global int total = 5;
        global long squares[40];
        int calls(void) { static global int count; return ++count; }
        kernel void fill(void) { size_t i = get_global_id(0); squares[i] = i * i; if (i == 0) total += calls(); }
        kernel void show(global long *out) { out[get_global_id(0)] = squares[get_global_id(0)] + total; }";
    // Each program has its own.
    for _ in 0..2 {
        let (program, out) = (cl.build(source, cl.newest_standard()), cl.zeroed::<i64>(40));
        cl.run(&program.kernel("fill"), 40, &[]);
        cl.run(&program.kernel("fill"), 40, &[]);
        cl.run(&program.kernel("show"), 40, &[&out]);
        assert_each(&cl.read(&out), |i| (i * i + 5 + 1 + 2) as i64);
    }
}

fn aligns_variables_as_they_ask(cl: &Cl) {
    cl.require("__opencl_c_program_scope_global_variables");
    for align in [256, 4096] {
        // The addresses go to the host, since a compiler would fold a test of them.
        let kernel = cl.kernel(&format!(
            "#define ALIGNED __attribute__((aligned({align})))
            global char before = 1, shared[3] ALIGNED = {{2}};
            constant char table[3] ALIGNED = {{3, 4, 5}};
            kernel void k(global ulong *addresses, global int *out, local int *given) {{
                local int plain[32], first[32] ALIGNED, second[32] ALIGNED;
                int i = get_global_id(0), own = get_local_id(0), mine[3] ALIGNED = {{i, i, i}};
                plain[own] = own, first[own] = own << 8, second[own] = own << 16, given[own] = own << 24;
                ulong all[] = {{(ulong)first, (ulong)second, (ulong)mine, (ulong)shared, (ulong)table}};
                for (int at = 0; at < 5; at++) addresses[5 * i + at] = all[at];
                barrier(CLK_LOCAL_MEM_FENCE);
                own = 31 - own;
                out[i] = plain[own] + first[own] + second[own] + given[own] + mine[i % 3] + before;
            }}"
        ));
        let (addresses, out) = (cl.zeroed::<u64>(5 * 96), cl.zeroed::<i32>(96));
        cl.run(&kernel, Range::new([96]).local([32]), &[&addresses, &out, &Local(128)]);
        assert_each(&cl.read(&addresses).iter().map(|address| address % align).collect::<Vec<_>>(), |_| 0);
        assert_each(&cl.read(&out), |i| (31 - i as i32 % 32) * 0x0101_0101 + i as i32 + 1);
    }
}

fn refuses_an_alignment_past_a_page(cl: &Cl) {
    cl.require_weft();
    for (space, subject) in [("local", "'k.v'"), ("constant", "'k.v'"), ("private", "a private variable of 'k'")] {
        let value = if space == "constant" { "= {1, 2}" } else { "" };
        let source = format!(
            "kernel void k(global int *p) {{ {space} int v[2] __attribute__((aligned(8192))) {value}; *p = v[*p]; }}"
        );
        let log = cl.try_build(&source, "").unwrap_err().log;
        assert!(log.contains(&format!("{subject} is aligned to 8192 bytes, over the limit of 4096")), "{log}");
    }
}

fn variables_point_to_each_other(cl: &Cl) {
    cl.require("__opencl_c_program_scope_global_variables");
    let kernel = cl.kernel(
        "typedef struct Node { const global struct Node *next; constant char *name; float3 weight; } Node;
        global Node ring[3] = {{&ring[1], \"abc\", 1}, {&ring[2], \"def\" + 1, 2}, {ring, \"g\", (float3)(0, 0, 4)}};
        kernel void k(global int *out) {
            const global Node *node = ring;
            for (size_t step = 0; step < get_global_id(0); step++) node = node->next;
            out[get_global_id(0)] = node->name[0] * node->weight.z;
        }",
    );
    let out = cl.zeroed::<i32>(20);
    cl.run(&kernel, 20, &[&out]);
    assert_each(&cl.read(&out), |i| i32::from(b"aeg"[i % 3]) << (i % 3));
}

fn a_kernel_calls_a_kernel(cl: &Cl) {
    let source = "kernel void inner(global int *out, int base) { out[get_global_id(0)] = base + get_local_id(0); }
        kernel void outer(global int *out) {
            local int ids[8];
            ids[get_local_id(0)] = get_global_id(0);
            barrier(CLK_LOCAL_MEM_FENCE);
            inner(out, 100 * ids[7]);
        }";
    let out = cl.zeroed::<i32>(24);
    cl.run(&cl.build(source, "").kernel("outer"), Range::new([24]).local([8]), &[&out]);
    assert_each(&cl.read(&out), |i| (100 * (i | 7) + i % 8) as i32);
}

fn calls_blocks(cl: &Cl) {
    cl.require("__opencl_c_device_enqueue");
    let kernel = cl.kernel(
        "int (^const twice)(int) = ^(int x) { return 2 * x; };
        kernel void k(global int *out) {
            int i = get_global_id(0);
            int (^plus_id)(int) = ^(int x) { return x + i; };
            out[i] = twice(plus_id(3));
        }",
    );
    let out = cl.zeroed::<i32>(19);
    cl.run(&kernel, 19, &[&out]);
    assert_each(&cl.read(&out), |i| 2 * (i as i32 + 3));
}

fn tells_address_spaces_apart(cl: &Cl) {
    cl.require("__opencl_c_generic_address_space");
    let kernel = cl.kernel(
        "kernel void k(global int *out) {
            local int shared[12];
            int i = get_global_id(0), own;
            int *p = i % 3 == 0 ? (int *)&out[i] : i % 3 == 1 ? (int *)&shared[i] : (int *)&own;
            *p = 8 * i;
            out[i] = *p + (to_global(p) != NULL) + 2 * (to_local(p) != NULL) + 4 * (to_private(p) != NULL);
        }",
    );
    let out = cl.zeroed::<i32>(12);
    cl.run(&kernel, 12, &[&out]);
    assert_each(&cl.read(&out), |i| 8 * i as i32 + (1 << (i % 3)));
}

fn restrict_allows_barriers(cl: &Cl) {
    let kernel = cl.kernel(
        "kernel void k(global int *restrict cell, global int *restrict out) {
            int before = *cell;
            barrier(CLK_GLOBAL_MEM_FENCE);
            if (get_local_id(0) == 20) *cell = 7;
            barrier(CLK_GLOBAL_MEM_FENCE);
            out[get_local_id(0)] = *cell - before;
        }",
    );
    let (cell, out) = (cl.buffer(&[2]), cl.zeroed::<i32>(40));
    cl.run(&kernel, Range::new([40]).local([40]), &[&cell, &out]);
    assert_each(&cl.read(&out), |_| 5);
}

fn puns_types(cl: &Cl) {
    cl.require_weft();
    let kernel = cl.kernel(
        "kernel void k(global int *words, global float *same) {
            size_t i = get_global_id(0);
            words[i] = 1;
            same[i] = 1;
            words[i] += 1;
        }",
    );
    let words = cl.zeroed::<u32>(16);
    cl.run(&kernel, 16, &[&words, &words]);
    assert_each(&cl.read(&words), |_| 1f32.to_bits() + 1);
}

/// What one work-item of the kernel `name` stores.
fn stored(cl: &Cl, source: impl AsRef<[u8]>, name: &str) -> i32 {
    let (program, out) = (cl.context.program(source), cl.buffer(&[3]));
    program.build(cl.device, "").unwrap();
    cl.run(&program.kernel(name), 1, &[&out]);
    cl.read(&out)[0]
}

fn reads_constant_tables(cl: &Cl) {
    let source = "constant short odd[] = {1, 3, 5, 7}, even[] = {0, 2, 4, 6};
        constant short *constant rows[] = {even, odd};
        kernel void k(global int *out) { *out = rows[*out & 1][*out]; }";
    assert_eq!(stored(cl, source, "k"), 7);
}

fn inline_needs_no_second_definition(cl: &Cl) {
    let source = "inline int twice(int x) { return 2 * x; }
        kernel void k(global int *out) { *out = twice(*out); }";
    assert_eq!(stored(cl, source, "k"), 6);
}

fn functions_may_have_c_library_names(cl: &Cl) {
    cl.require_weft();
    let source = "__attribute__((noinline)) float sqrtf(float x) { return x + 1; }
        __attribute__((noinline)) int memcpy(int x) { return x * 10; }
        kernel void memset(global int *out) { *out = memcpy(*out) + sqrtf(4); }";
    assert_eq!(stored(cl, source, "memset"), 35);
}

fn overloads_extend_built_in_functions(cl: &Cl) {
    let source = "typedef struct { int a, b; } Pair;
        __attribute__((overloadable)) int abs(Pair pair) { return abs(pair.a) + abs(pair.b); }
        kernel void k(global int *out) { Pair pair = {-*out, 4}; *out = abs(pair); }";
    assert_eq!(stored(cl, source, "k"), 7);
}

fn takes_a_very_long_kernel_name(cl: &Cl) {
    let name = "long_name_".repeat(1000);
    assert_eq!(stored(cl, format!("kernel void {name}(global int *out) {{ ++*out; }}"), &name), 4);
}

fn reads_any_line_ends_and_comments(cl: &Cl) {
    cl.require_weft();
    let source = b"\xef\xbb\xbf// caf\xe9\r\n#define N \\\r\n 9\r\nkernel void k(global int *out) { *out = N; }\r\n\0";
    assert_eq!(stored(cl, source, "k"), 9);
}

fn refuses_recursion(cl: &Cl) {
    cl.require_weft();
    let source = "int depth(int n) { return n ? depth(n - 1) + depth(n / 2) : 1; }
        kernel void k(global int *out) { *out = depth(*out); }";
    let error = cl.try_build(source, "").unwrap_err();
    assert!(error.log.contains("'depth' is recursive"), "{error}");
}

fn empty_assembly_changes_nothing(cl: &Cl) {
    cl.require_weft();
    let kernel = cl.kernel(
        r#"kernel void k(global int *out) {
            int i = get_global_id(0), copy, in_memory = 3 * i, either = 4 * i;
            long wide = (long)i << 32, widened;
            char narrow = i;
            float real = i;
            global int *place = out + i;
            __asm__ volatile("" ::: "memory");
            __asm__ volatile(" /* nothing */ ;\n// at all");
            __asm__("" : "+r"(i));
            __asm__ volatile("" : "+r"(wide), "+r"(narrow), "+f"(real), "+r"(place) : "r"(either) : "memory");
            __asm__("" : "=r"(copy) : "0"(2 * i));
            __asm__("" : "=r"(widened) : "0"(7u));
            __asm__("" : "+m"(in_memory));
            __asm__ volatile("" : "+r,m"(either) : : "memory");
            *place = i + (wide >> 32) + narrow + (int)real + copy + in_memory + either + widened;
        }"#,
    );
    let out = cl.zeroed::<i32>(100);
    cl.run(&kernel, 100, &[&out]);
    assert_each(&cl.read(&out), |i| 13 * i as i32 + 7);
}

fn empty_assembly_keeps_a_product_rounded(cl: &Cl) {
    cl.require_weft();
    cl.require_cpu();
    let source = r#"kernel void k(global float *v) {
        float x = v[get_global_id(0)], square = x * x;
        __asm__("" : "+f"(square));
        v[get_global_id(0)] = square - 1;
    }"#;
    let input = |i| 1.0 + (2 * i + 1) as f32 / 65536.0;
    let values = cl.buffer(&(0..40).map(input).collect::<Vec<_>>());
    cl.run(&cl.build(source, "-cl-fast-relaxed-math").kernel("k"), 40, &[&values]);
    assert_each(&cl.read(&values), |i| input(i) * input(i) - 1.0);
}

fn a_missing_sub_group_size_fails_one_kernel(cl: &Cl) {
    cl.require_weft();
    let source = "kernel void plain(global int *out) { *out = 42; }
        kernel __attribute__((intel_reqd_sub_group_size(256))) void wide(global int *out) { *out = 7; }";
    let (program, out) = (cl.build(source, cl.newest_standard()), cl.zeroed::<i32>(1));
    assert!(program.log(cl.device).contains("'wide' cannot be launched: it requires sub-groups of 256"));
    cl.run(&program.kernel("plain"), 1, &[&out]);
    let wide = program.kernel("wide");
    wide.set_args(&[&out]);
    assert_eq!(cl.queue.try_launch(&wide, 256, &[]).err(), Some(Status(CL_INVALID_WORK_GROUP_SIZE)));
    assert_eq!(cl.read(&out), [42]);
}
