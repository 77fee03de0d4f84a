//! Photographs, rendering and signals.

use std::f64::consts::TAU;

use weft_client::Range;

use super::Maker;
use crate::workload::{Workload, inputs, output};

pub fn bilateral(maker: &mut Maker) -> Workload {
    let (cl, width, height, radius) = (maker.cl, 600, 400 * maker.scale, 2isize);
    let image = maker.floats(4 * width * height, 0.0, 1.0);
    let inputs = inputs![cl.buffer(&image), width as i32, height as i32, radius as i32];
    let output = output::<f32>(cl, image.len(), 1e-4, move |at| {
        let (x, y) = (at / 4 % width, at / 4 / width);
        let pixel = |dx: isize, dy: isize| {
            let (x, y) = (x.saturating_add_signed(dx).min(width - 1), y.saturating_add_signed(dy).min(height - 1));
            [0, 1, 2, 3].map(|channel| f64::from(image[4 * (y * width + x) + channel]))
        };
        let (mut sum, mut total) = (0.0, 0.0);
        for (dx, dy) in (-radius..=radius).flat_map(|dy| (-radius..=radius).map(move |dx| (dx, dy))) {
            let gap: f64 = pixel(dx, dy).iter().zip(pixel(0, 0)).map(|(other, centre)| (other - centre).powi(2)).sum();
            let weight = (-0.2 * (dx * dx + dy * dy) as f64 - 4.0 * gap).exp();
            (sum, total) = (sum + weight * pixel(dx, dy)[at % 4], total + weight);
        }
        sum / total
    });
    Workload {
        range: Range::new([width, height].map(|size| size.next_multiple_of(16))).local([16, 16]),
        output,
        inputs,
    }
}

pub fn fog_rays(maker: &mut Maker) -> Workload {
    let (cl, width, height, count) = (maker.cl, 640, 480 * maker.scale, 64);
    let ranges = [(-2.0, 2.0), (-2.0, 2.0), (3.0, 6.0), (0.1, 0.5)];
    let balls: Vec<_> = (0..count).map(|_| ranges.map(|(least, most)| maker.floats(1, least, most)[0])).collect();
    let inputs = inputs![cl.buffer(&balls), count];
    let output = output::<f32>(cl, width * height, 1e-3, move |at| {
        let (u, v) = ((at % width) as f64 / width as f64 - 0.5, (at / width) as f64 / height as f64 - 0.5);
        let depth = |ball: &[f32; 4]| {
            let [x, y, z, radius] = ball.map(f64::from);
            let miss_squared = x * x + y * y + z * z - (x * u + y * v + z).powi(2) / (u * u + v * v + 1.0);
            (radius * radius - miss_squared).max(0.0).powf(1.5)
        };
        (-20.0 * balls.iter().map(depth).sum::<f64>()).exp()
    });
    Workload { range: Range::new([width, height]).local([8, 8]), output, inputs }
}

pub fn fft(maker: &mut Maker) -> Workload {
    const POINTS: usize = 256;
    let (cl, transforms) = (maker.cl, 2048 * maker.scale);
    let signal = maker.floats(2 * POINTS * transforms, -1.0, 1.0);
    let inputs = inputs![cl.buffer(&signal)];
    let output = output::<f32>(cl, signal.len(), 1e-4, move |at| {
        let (first, frequency) = (at / (2 * POINTS) * 2 * POINTS, at / 2 % POINTS);
        let term = |time: usize| {
            let (sine, cosine) = (-TAU * (time * frequency) as f64 / POINTS as f64).sin_cos();
            let [real, imaginary] = [0, 1].map(|part| f64::from(signal[first + 2 * time + part]));
            [real * cosine - imaginary * sine, real * sine + imaginary * cosine][at % 2]
        };
        (0..POINTS).map(term).sum()
    });
    Workload { range: Range::new([transforms * POINTS / 2]).local([POINTS / 2]), output, inputs }
}

pub fn dilate_bytes(maker: &mut Maker) -> Workload {
    const RADIUS: isize = 2;
    let (cl, width, height) = (maker.cl, 1920, 1088 * maker.scale);
    let picture = maker.bytes(width * height, 0..=255);
    let inputs = inputs![cl.buffer(&picture), width as i32, height as i32];
    let output = output::<u8>(cl, picture.len(), 0.0, move |at| {
        let around = |centre: usize, length: usize| {
            (-RADIUS..=RADIUS)
                .map(move |step| length - 1 - (length - 1).abs_diff((centre as isize + step).unsigned_abs()))
        };
        let pixels = around(at / width, height).flat_map(|y| around(at % width, width).map(move |x| y * width + x));
        pixels.map(|pixel| picture[pixel]).fold(0, u8::max).into()
    });
    Workload { range: Range::new([width, height]).local([16, 16]), output, inputs }
}
