//! Machine learning.

use weft_client::Range;

use super::Maker;
use crate::workload::{Workload, inputs, output};

pub fn convolution(maker: &mut Maker) -> Workload {
    let (cl, side, channels, filters) = (maker.cl, 56, 32, 48 * maker.scale);
    let image = maker.floats(channels * side * side, -1.0, 1.0);
    let weights = maker.floats(filters * channels * 9, -1.0, 1.0);
    let inputs = inputs![cl.buffer(&image), cl.buffer(&weights), side as i32, channels as i32];
    let output = output::<f32>(cl, filters * side * side, 1e-5, move |at| {
        let term = |tap: usize| {
            let [x, y] = [at % side + tap % 3, at / side % side + tap / 3 % 3].map(|it| it.wrapping_sub(1));
            let value = if x < side && y < side { image[(tap / 9 * side + y) * side + x] } else { 0.0 };
            f64::from(value) * f64::from(weights[at / (side * side) * channels * 9 + tap])
        };
        (0..channels * 9).map(term).sum::<f64>().max(0.0)
    });
    Workload { range: [side, side, filters].into(), output, inputs }
}

pub fn softmax(maker: &mut Maker) -> Workload {
    let (cl, rows, columns) = (maker.cl, 2048 * maker.scale, 1000);
    let scores = maker.floats(rows * columns, -4.0, 4.0);
    let inputs = inputs![cl.buffer(&scores), columns as i32];
    let output = output::<f32>(cl, scores.len(), 1e-4, move |at| {
        let row = &scores[at / columns * columns..][..columns];
        f64::from(scores[at]).exp() / row.iter().map(|&score| f64::from(score).exp()).sum::<f64>()
    });
    Workload { range: Range::new([rows * 64]).local([64]), output, inputs }
}

pub fn nearest_colour(maker: &mut Maker) -> Workload {
    let (cl, count, colours) = (maker.cl, 500_000 * maker.scale, 64);
    let [pixels, palette] = [count, colours].map(|length| maker.bytes(4 * length, 0..=255));
    let inputs = inputs![cl.buffer(&pixels), cl.buffer(&palette), colours as i32, count as i32];
    let output = output::<u32>(cl, count, 0.0, move |i| {
        let distance = |&c: &usize| {
            (0..3).map(|it| u32::from(pixels[4 * i + it].abs_diff(palette[4 * c + it])).pow(2)).sum::<u32>()
        };
        (0..colours).min_by_key(distance).unwrap_or(0) as f64
    });
    Workload { range: Range::new([count.next_multiple_of(256)]).local([256]), output, inputs }
}
