//! Signal processing, written for a CPU.

use weft_client::Range;

use super::Maker;
use crate::workload::{Workload, inputs, output};

pub fn vector_filter(maker: &mut Maker) -> Workload {
    const CHANNELS: usize = 8;
    const BLOCK: usize = 6;
    const TAPS: usize = 128;
    let (cl, blocks) = (maker.cl, maker.scale << 13);
    let [frames, weights] = [blocks * BLOCK + TAPS, TAPS].map(|length| maker.floats(CHANNELS * length, -1.0, 1.0));
    let inputs = inputs![cl.buffer(&frames), cl.buffer(&weights), TAPS as i32];
    let output = output::<f32>(cl, blocks * BLOCK * CHANNELS, 1e-5, move |at| {
        let term = |tap| f64::from(weights[tap * CHANNELS + at % CHANNELS]) * f64::from(frames[at + tap * CHANNELS]);
        (0..TAPS).map(term).sum()
    });
    Workload { range: Range::new([blocks]).local([64]), output, inputs }
}

pub fn long_spectra(maker: &mut Maker) -> Workload {
    const SPECTRA: usize = 32;
    let (cl, bins) = (maker.cl, maker.scale << 15);
    let [real, imaginary] = [(); 2].map(|()| maker.floats(SPECTRA * bins, -10.0, 10.0));
    let inputs = inputs![cl.buffer(&real), cl.buffer(&imaginary), bins as i32];
    let output = output::<f32>(cl, real.len(), 1e-5, move |at| {
        10.0 * (f64::from(real[at]).powi(2) + f64::from(imaginary[at]).powi(2) + 1e-3).log10()
    });
    Workload { range: Range::new([SPECTRA]).local([1]), output, inputs }
}
