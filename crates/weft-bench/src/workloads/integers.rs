//! Cryptography, sorting, strings and databases.

use std::collections::HashMap;

use weft_client::{Local, Range};

use super::Maker;
use crate::workload::{Workload, inputs, output};

pub fn chacha(maker: &mut Maker) -> Workload {
    let (cl, blocks) = (maker.cl, maker.scale << 17);
    let (plain, state) = (maker.words(16 * blocks), maker.words(16));
    let inputs = inputs![cl.buffer(&plain), cl.buffer(&state)];
    let output = output::<u32>(cl, plain.len(), 0.0, move |at| {
        let mut start = state.clone();
        start[12] = (at / 16) as u32;
        let mut x = start.clone();
        for (round, column) in (0..20).flat_map(|round| (0..4).map(move |column| (round, column))) {
            let [a, b, c, d] = [0, 1, 2, 3].map(|row| 4 * row + (column + row * (round % 2)) % 4);
            for (sum, term, mixed, by) in [(a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)] {
                x[sum] = x[sum].wrapping_add(x[term]);
                x[mixed] = (x[mixed] ^ x[sum]).rotate_left(by);
            }
        }
        (plain[at] ^ x[at % 16].wrapping_add(start[at % 16])).into()
    });
    Workload { range: blocks.into(), output, inputs }
}

pub fn bitonic_sort(maker: &mut Maker) -> Workload {
    const RUN: usize = 512;
    let (cl, count) = (maker.cl, maker.scale << 18);
    let mut keys = maker.words(count);
    let inputs = inputs![cl.buffer(&keys), Local(4 * RUN)];
    keys.chunks_mut(RUN).for_each(<[u32]>::sort_unstable);
    let output = output::<u32>(cl, count, 0.0, move |at| keys[at].into());
    Workload { range: Range::new([count / 2]).local([RUN / 2]), output, inputs }
}

pub fn edit_distance(maker: &mut Maker) -> Workload {
    const LONGEST: usize = 48;
    let (cl, count) = (maker.cl, maker.scale << 14);
    let [reads, query] = [count * LONGEST, 40].map(|length| maker.bytes(length, 0..=3));
    let lengths = maker.bytes(count, 30..=LONGEST as u8);
    let inputs = inputs![cl.buffer(&reads), cl.buffer(&lengths), cl.buffer(&query), query.len() as i32];
    let output = output::<u32>(cl, count, 0.0, move |i| {
        let next_row = |above: Vec<u32>, base: &u8| {
            let mut row = vec![above[0] + 1];
            for (q, letter) in query.iter().enumerate() {
                row.push((above[q] + u32::from(letter != base)).min(above[q + 1] + 1).min(row[q] + 1));
            }
            row
        };
        let read = &reads[i * LONGEST..][..lengths[i].into()];
        read.iter().fold((0..=query.len() as u32).collect(), next_row)[query.len()].into()
    });
    Workload { range: Range::new([count]).local([64]), output, inputs }
}

pub fn hash_join(maker: &mut Maker) -> Workload {
    const MASK: u32 = (1 << 16) - 1;
    let (cl, count) = (maker.cl, maker.scale << 20);
    let mut keys = |length| {
        (0..length).map(|_| maker.rng.u32(1..MASK).wrapping_mul(0x2545_f491).rotate_left(9)).collect::<Vec<_>>()
    };
    let (built, probes) = (keys(MASK as usize * 3 / 4), keys(count));
    let (mut table, mut rows) = (vec![[0, 0]; MASK as usize + 1], HashMap::new());
    for (row, key) in (0..).zip(built) {
        rows.entry(key).or_insert_with(|| {
            let places = (key.wrapping_mul(2_654_435_761) >> 8..).map(|at| (at & MASK) as usize);
            let free = places.into_iter().find(|&at| table[at][0] == 0).expect("a table with room");
            table[free] = [key, row];
            row
        });
    }
    let inputs = inputs![cl.buffer(&probes), cl.buffer(&table), MASK];
    let output = output::<u32>(cl, count, 0.0, move |i| rows.get(&probes[i]).map_or(u32::MAX, |&row| row).into());
    Workload { range: count.into(), output, inputs }
}
