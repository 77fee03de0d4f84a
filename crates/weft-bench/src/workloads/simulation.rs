//! Finance, fluids and molecules.

use std::array;

use weft_client::Range;

use super::Maker;
use crate::workload::{Workload, inputs, output};

pub fn black_scholes(maker: &mut Maker) -> Workload {
    let (cl, count, rate, volatility) = (maker.cl, maker.scale << 20, 0.03, 0.3);
    let [spot, strike, years] =
        [(20.0, 60.0), (20.0, 60.0), (0.25, 5.0)].map(|(least, most)| maker.floats(count, least, most));
    let inputs = inputs![cl.buffer(&spot), cl.buffer(&strike), cl.buffer(&years), rate as f32, volatility as f32];
    // The midpoint rule on the density.
    let normal_cdf = |x: f64| {
        let density = |step| (-0.5 * ((f64::from(step) + 0.5) * x / 500.0).powi(2)).exp();
        0.5 + (0..500).map(density).sum::<f64>() * x / 500.0 / std::f64::consts::TAU.sqrt()
    };
    let output = output::<f32>(cl, count, 1e-4, move |i| {
        let [spot, strike, years] = [spot[i], strike[i], years[i]].map(f64::from);
        let spread = volatility * years.sqrt();
        let d = ((spot / strike).ln() + rate * years) / spread + 0.5 * spread;
        spot * normal_cdf(d) - strike * (-rate * years).exp() * normal_cdf(d - spread)
    });
    Workload { range: count.into(), output, inputs }
}

pub fn heat_3d(maker: &mut Maker) -> Workload {
    let (cl, [nx, ny, nz]) = (maker.cl, [160, 128, 96 * maker.scale]);
    let now: Vec<_> = (0..nx * ny * nz).map(|_| maker.rng.f64()).collect();
    let inputs = inputs![cl.buffer(&now), nx as i32, ny as i32, nz as i32];
    let output = output::<f64>(cl, now.len(), 1e-12, move |at| {
        let axes = [(1, nx), (nx, ny), (nx * ny, nz)];
        if axes.iter().any(|(stride, size)| [0, size - 1].contains(&(at / stride % size))) {
            return now[at];
        }
        0.4 * now[at] + 0.1 * axes.iter().map(|(stride, _)| now[at - stride] + now[at + stride]).sum::<f64>()
    });
    Workload { range: [nx, ny, nz].into(), output, inputs }
}

pub fn lattice_boltzmann(maker: &mut Maker) -> Workload {
    const MOVES: [[isize; 2]; 9] = [[0, 0], [1, 0], [0, 1], [-1, 0], [0, -1], [1, 1], [-1, 1], [-1, -1], [1, -1]];
    let (cl, width, height, omega) = (maker.cl, 640, 480 * maker.scale, 0.8);
    let cells = width * height;
    let now = maker.floats(9 * cells, 0.05, 0.15);
    let inputs = inputs![cl.buffer(&now), width as i32, height as i32, omega as f32];
    let output = output::<f32>(cl, now.len(), 1e-5, move |at| {
        let (own, y, x) = (at / cells, at % cells / width, at % width);
        let back = |from: usize, by: isize, size: usize| (from as isize - by).rem_euclid(size as isize) as usize;
        let f: [f64; 9] = array::from_fn(|d| {
            now[d * cells + back(y, MOVES[d][1], height) * width + back(x, MOVES[d][0], width)].into()
        });
        let density: f64 = f.iter().sum();
        let [u, v] = [0, 1].map(|axis| (0..9).map(|d| f[d] * MOVES[d][axis] as f64).sum::<f64>() / density);
        let [dx, dy] = MOVES[own].map(|step| step as f64);
        let (along, weight) = (3.0 * (u * dx + v * dy), 4.0 / 9.0 / 4f64.powf(dx.abs() + dy.abs()));
        let rest = weight * density * (1.0 + along + 0.5 * along * along - 1.5 * (u * u + v * v));
        f[own] + omega * (rest - f[own])
    });
    Workload { range: Range::new([width, height]).local([64, 2]), output, inputs }
}

pub fn neighbour_forces(maker: &mut Maker) -> Workload {
    const MOST: usize = 48;
    let (cl, atoms, cutoff_squared) = (maker.cl, maker.scale << 16, 6.0);
    let position = maker.floats(4 * atoms, 0.0, 3.0);
    let counts: Vec<_> = (0..atoms).map(|_| maker.rng.i32(24..=MOST as i32)).collect();
    // Atoms are sorted in space, so their neighbours are near in memory.
    let neighbours: Vec<_> = (0..MOST * atoms).map(|at| ((at + maker.rng.usize(1..512)) % atoms) as i32).collect();
    let inputs = inputs![cl.buffer(&position), cl.buffer(&neighbours), cl.buffer(&counts), cutoff_squared as f32];
    let output = output::<f32>(cl, 4 * atoms, 1e-4, move |at| {
        let (atom, axis) = (at / 4, at % 4);
        let force = |k: usize| {
            let other = neighbours[k * atoms + atom] as usize;
            let gap: [f64; 4] =
                array::from_fn(
                    |it| if it < 3 { (position[4 * atom + it] - position[4 * other + it]).into() } else { 0.0 },
                );
            let squared: f64 = gap.iter().map(|part| part * part).sum();
            let sixth = (squared + 1.0).powi(-3);
            gap[axis] * sixth * (2.0 * sixth - 1.0) / (squared + 1.0) * f64::max(cutoff_squared - squared, 0.0)
        };
        (0..counts[atom] as usize).map(force).sum()
    });
    Workload { range: Range::new([atoms]).local([128]), output, inputs }
}

pub fn orbit_calls(maker: &mut Maker) -> Workload {
    const STEPS: i32 = 6;
    let (cl, count) = (maker.cl, maker.scale << 17);
    let (mean_anomalies, eccentricities) = (maker.floats(count, -3.0, 3.0), maker.floats(count, 0.0, 0.6));
    let inputs = inputs![cl.buffer(&mean_anomalies), cl.buffer(&eccentricities), STEPS];
    let output = output::<f32>(cl, count, 1e-5, move |body| {
        // Plain iteration reaches the same root.
        let (mean, eccentricity) = (f64::from(mean_anomalies[body]), f64::from(eccentricities[body]));
        (0..50).fold(mean, |anomaly, _| mean + eccentricity * anomaly.sin())
    });
    Workload { range: Range::new([count]).local([64]), output, inputs }
}
