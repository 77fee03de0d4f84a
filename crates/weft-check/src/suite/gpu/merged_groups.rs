//! Large launches of a specialised kernel, in which one thread of the GPU serves several groups.

use super::open_specialising;
use crate::prelude::*;

tests! {
    Process: each_group_keeps_its_local_memory, rows_share_their_loads, rows_share_a_tile,
        a_tile_is_shared_only_if_all_write_the_same;
}

/// The rows and columns of a matrix product.
const SIDE: usize = 1024;

#[track_caller]
fn assert_product(product: &[u32], left: &[u32], right: &[u32], depth: usize) {
    assert_each(product, |index| {
        let term = |k: usize| left[index / SIDE * depth + k].wrapping_mul(right[k * SIDE + index % SIDE]);
        (0..depth).map(term).fold(0, u32::wrapping_add)
    });
}

fn each_group_keeps_its_local_memory() {
    let cl = open_specialising();
    let values = random::<u32>(1, 1 << 20);
    let (words, count) = (cl.buffer(&values), cl.zeroed::<u32>(1));
    let kernel = cl.kernel(
        "kernel void mirror(global uint *words, global uint *count, local uint *tile) {
            local uint group;
            uint id = get_local_id(0);
            tile[id] = words[get_global_id(0)];
            if (id == 5) group = get_group_id(0), atomic_inc(count);
            barrier(CLK_LOCAL_MEM_FENCE);
            words[get_global_id(0)] = tile[127 - id] ^ group;
        }",
    );
    cl.run(&kernel, Range::new([values.len()]).local([128]), &[&words, &count, &Local(512)]);
    assert_each(&cl.read(&words), |index| values[index ^ 127] ^ (index / 128) as u32);
    assert_eq!(cl.read(&count), [values.len() as u32 / 128]);
}

fn rows_share_their_loads() {
    const DEPTH: usize = 3;
    let cl = open_specialising();
    let (left, right) = (random::<u32>(2, SIDE * DEPTH), random::<u32>(3, SIDE * DEPTH));
    let product = cl.zeroed::<u32>(SIDE * SIDE);
    let kernel = cl.kernel(
        "kernel void multiply(global uint *c, global const uint *a, global const uint *b, int depth) {
            int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0);
            uint sum = 0;
            #pragma unroll 1
            for (int k = 0; k < depth; k++) sum += a[y * depth + k] * b[k * width + x];
            c[y * width + x] = sum;
        }",
    );
    cl.run(&kernel, [SIDE, SIDE], &[&product, &cl.buffer(&left), &cl.buffer(&right), &(DEPTH as i32)]);
    assert_product(&cl.read(&product), &left, &right, DEPTH);
}

/// One tile depends on the group's row and the other on its column, so whichever groups merge have one in common.
fn rows_share_a_tile() {
    const DEPTH: usize = 32;
    let cl = open_specialising();
    let (left, right) = (random::<u32>(4, SIDE * DEPTH), random::<u32>(5, SIDE * DEPTH));
    let (a, b) = (cl.buffer(&left), cl.buffer(&right));
    for tiles in ["rows[16][16], columns[16][16]", "columns[16][17], rows[16][17]"] {
        let kernel = cl.kernel(&format!(
            "kernel void multiply(global uint *c, global const uint *a, global const uint *b, int depth) {{
                local uint {tiles};
                int x = get_local_id(0), y = get_local_id(1), width = get_global_size(0);
                uint sum = 0;
                for (int first = 0; first < depth; first += 16) {{
                    rows[y][x] = a[get_global_id(1) * depth + first + x];
                    columns[y][x] = b[(first + y) * width + get_global_id(0)];
                    barrier(CLK_LOCAL_MEM_FENCE);
                    for (int k = 0; k < 16; k++) sum += rows[y][k] * columns[k][x];
                    barrier(CLK_LOCAL_MEM_FENCE);
                }}
                c[get_global_id(1) * width + get_global_id(0)] = sum;
            }}"
        ));
        let product = cl.zeroed::<u32>(SIDE * SIDE);
        cl.run(&kernel, Range::new([SIDE, SIDE]).local([16, 16]), &[&product, &a, &b, &(DEPTH as i32)]);
        assert_product(&cl.read(&product), &left, &right, DEPTH);
    }
}

/// Every group fills a table alike, between two other arrays. Then one work-item changes something.
fn a_tile_is_shared_only_if_all_write_the_same() {
    const ITEMS: usize = 1 << 20;
    const GROUP: usize = 128;
    /// From the table's index and the group, to what the entry has become.
    type Entry = fn(usize, usize) -> Option<usize>;
    let changes: [(&str, Entry); 8] = [
        ("table[3] = 7", |at, _| (at == 3).then_some(7)),
        ("table[127] = group", |at, group| (at == 127).then_some(group)),
        ("table[group % 128] = 7", |at, group| (at == group % GROUP).then_some(7)),
        ("table[0] = mine[9]", |at, group| (at == 0).then_some(group * GROUP + 9)),
        ("table[*place] = group", |at, group| (at == 77).then_some(group)),
        ("atomic_add(table + 2, 100)", |at, _| (at == 2).then_some(110)),
        ("((local ushort *)table)[254] = group", |at, group| (at == 127).then_some(group)),
        ("local uint *either = *place ? table : mine; either[5] = group", |at, group| (at == 5).then_some(group)),
    ];
    let cl = open_specialising();
    let place = cl.buffer(&[77_u32]);
    for (change, changed) in changes {
        let kernel = cl.kernel(&format!(
            "kernel void look_up(global uint2 *out, global const uint *place, local uint *last) {{
                local uint mine[128], table[128];
                uint id = get_local_id(0), group = get_group_id(0);
                mine[id] = get_global_id(0), table[id] = 5 * id, last[id] = id;
                barrier(CLK_LOCAL_MEM_FENCE);
                if (id == 40) {{ {change}; }}
                barrier(CLK_LOCAL_MEM_FENCE);
                out[get_global_id(0)] = (uint2)(table[(id + group) % 128], mine[last[127 - id] % 128]);
            }}"
        ));
        let out = cl.zeroed::<[u32; 2]>(ITEMS);
        cl.run(&kernel, Range::new([ITEMS]).local([GROUP]), &[&out, &place, &Local(4 * GROUP)]);
        assert_each(&cl.read(&out), |item| {
            let (group, at) = (item / GROUP, (item + item / GROUP) % GROUP);
            [changed(at, group).unwrap_or(5 * at) as u32, (item ^ (GROUP - 1)) as u32]
        });
    }
}
