//! Walks through trees, graphs and heaps, on which neighbouring work-items part.

use std::collections::VecDeque;

use weft_client::Range;

use super::Maker;
use crate::workload::{Workload, inputs, output};

pub fn decision_forest(maker: &mut Maker) -> Workload {
    const FEATURES: usize = 16;
    const TREES: usize = 24;
    const DEPTHS: std::ops::Range<u32> = 3..14;
    let (cl, count) = (maker.cl, maker.scale << 14);
    // Nodes are numbered in the order in which they are made, the roots first.
    let (mut children, mut depths) = (Vec::new(), VecDeque::from([0; TREES]));
    while let Some(depth) = depths.pop_front() {
        let splits = depth < DEPTHS.start || depth < DEPTHS.end && maker.rng.u8(..4) > 0;
        children.push(if splits { (children.len() + 1 + depths.len()) as u32 } else { 0 });
        depths.extend(splits.then_some([depth + 1; 2]).into_iter().flatten());
    }
    let features = maker.bytes(children.len(), 0..=FEATURES as u8 - 1);
    let [samples, values] = [count * FEATURES, children.len()].map(|length| maker.floats(length, 0.0, 1.0));
    let inputs =
        inputs![cl.buffer(&samples), cl.buffer(&children), cl.buffer(&features), cl.buffer(&values), TREES as i32];
    let output = output::<f32>(cl, count, 1e-5, move |sample| {
        let vote = |mut node: usize| {
            while children[node] != 0 {
                let goes_right = samples[sample * FEATURES + usize::from(features[node])] > values[node];
                node = children[node] as usize + usize::from(goes_right);
            }
            f64::from(values[node])
        };
        (0..TREES).map(vote).sum()
    });
    Workload { range: Range::new([count]).local([64]), output, inputs }
}

pub fn shortest_paths(maker: &mut Maker) -> Workload {
    let (cl, towns, rng) = (maker.cl, maker.scale << 17, &mut maker.rng);
    let (mut first_roads, mut roads) = (vec![0], Vec::new());
    for _ in 0..towns {
        // A power law, from 2 to 2,000.
        let degree = (2.0 / rng.f64().max(1e-4).powf(0.75)) as usize;
        roads.extend((0..degree).map(|_| [rng.u32(..towns as u32), rng.u32(1..1000)]));
        first_roads.push(roads.len() as u32);
    }
    let distances: Vec<_> = (0..towns).map(|_| rng.u32(..100_000)).collect();
    let inputs = inputs![cl.buffer(&distances), cl.buffer(&first_roads), cl.buffer(&roads)];
    let output = output::<u32>(cl, towns, 0.0, move |town| {
        let own = &roads[first_roads[town] as usize..first_roads[town + 1] as usize];
        own.iter().map(|&[from, length]| distances[from as usize] + length).fold(distances[town], u32::min).into()
    });
    Workload { range: Range::new([towns]).local([64]), output, inputs }
}

pub fn nearest_few(maker: &mut Maker) -> Workload {
    const KEPT: usize = 8;
    const POINTS: usize = 200;
    let (cl, count) = (maker.cl, maker.scale << 13);
    let [queries, points] = [count, POINTS].map(|length| maker.floats(2 * length, 0.0, 1.0));
    let inputs = inputs![cl.buffer(&queries), cl.buffer(&points), POINTS as i32];
    let output = output::<f32>(cl, count, 1e-5, move |query| {
        let distance = |point: &[f32]| (point[0] - queries[2 * query]).hypot(point[1] - queries[2 * query + 1]);
        let mut distances: Vec<_> = points.chunks(2).map(distance).collect();
        (*distances.select_nth_unstable_by(KEPT - 1, f32::total_cmp).1).into()
    });
    Workload { range: Range::new([count]).local([64]), output, inputs }
}
