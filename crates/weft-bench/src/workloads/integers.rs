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

pub fn wide_fractions(maker: &mut Maker) -> Workload {
    let (cl, count, rng) = (maker.cl, maker.scale << 15, &mut maker.rng);
    let fraction = |_| {
        let factor = rng.u64(1..1 << 16);
        [(); 2].map(|()| factor * rng.u64(1..1 << 48))
    };
    let fractions: Vec<_> = (0..count).map(fraction).collect();
    let inputs = inputs![cl.buffer(&fractions)];
    let output = output::<u32>(cl, count, 0.0, move |at| {
        let [above, below] = fractions[at];
        let (mut divisor, mut rest) = (above, below);
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        (((above / divisor) ^ (below / divisor)) as u32).into()
    });
    Workload { range: Range::new([count]).local([64]), output, inputs }
}

pub fn packet_checksums(maker: &mut Maker) -> Workload {
    const LENGTH: usize = 188;
    const POLYNOMIAL: u32 = 0xedb8_8320;
    let (cl, count) = (maker.cl, maker.scale << 14);
    let divide_byte = |remainder: u32| (0..8).fold(remainder, |it, _| (it >> 1) ^ ((it & 1) * POLYNOMIAL));
    let (packets, table) = (maker.bytes(count * LENGTH, 0..=255), Vec::from_iter((0..256).map(divide_byte)));
    let inputs = inputs![cl.buffer(&packets), cl.buffer(&table), LENGTH as i32];
    let output = output::<u32>(cl, count, 0.0, move |at| {
        let packet = &packets[at * LENGTH..][..LENGTH];
        (!packet.iter().fold(!0, |remainder, &byte| divide_byte(remainder ^ u32::from(byte)))).into()
    });
    Workload { range: Range::new([count]).local([64]), output, inputs }
}

pub fn account_totals(maker: &mut Maker) -> Workload {
    let (cl, payments, count) = (maker.cl, maker.scale << 18, maker.scale << 15);
    let accounts: Vec<_> = (0..payments).map(|_| maker.rng.u32(..count as u32)).collect();
    let (amounts, mut totals) = (maker.floats(payments, -100.0, 100.0), vec![0.0; count]);
    for (&account, &amount) in accounts.iter().zip(&amounts) {
        totals[account as usize] += f64::from(amount);
    }
    let inputs = inputs![cl.buffer(&accounts), cl.buffer(&amounts)];
    Workload { range: payments.into(), output: output::<f32>(cl, count, 1e-5, move |at| totals[at]), inputs }
}
