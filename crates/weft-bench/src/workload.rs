//! What one benchmark is made of.

use weft_client::{Arg, Cl, Plain, Range};

/// How many elements of a result are checked at most; the host's references are slow.
const SAMPLE: usize = 3000;

pub struct Workload {
    pub range: Range,
    pub output: Box<dyn Output>,
    /// The arguments after the first, which is the output.
    pub inputs: Vec<Box<dyn Arg>>,
}

pub trait Output {
    fn arg(&self) -> &dyn Arg;
    fn clear(&self, cl: &Cl);
    /// Describes the first wrong element.
    fn check(&self, cl: &Cl) -> Result<(), String>;
}

struct Expected<T, F> {
    buffer: weft_client::Buffer<T>,
    tolerance: f64,
    element: F,
}

/// An output of `length` elements. Each must be near `element(index)`, within `tolerance` of the largest of them.
pub fn output<T: Plain + Into<f64>>(
    cl: &Cl,
    length: usize,
    tolerance: f64,
    element: impl Fn(usize) -> f64 + 'static,
) -> Box<dyn Output> {
    Box::new(Expected { buffer: cl.zeroed::<T>(length), tolerance, element })
}

impl<T: Plain + Into<f64>, F: Fn(usize) -> f64> Output for Expected<T, F> {
    fn arg(&self) -> &dyn Arg {
        &self.buffer
    }

    fn clear(&self, cl: &Cl) {
        cl.write(&self.buffer, &vec![T::zeroed(); self.buffer.length()]);
    }

    fn check(&self, cl: &Cl) -> Result<(), String> {
        let got = cl.read(&self.buffer);
        let mut rng = fastrand::Rng::new();
        let indices = [0, got.len() - 1].into_iter().chain((0..SAMPLE).map(|_| rng.usize(..got.len())));
        let sample: Vec<_> = indices.map(|index| (index, got[index].into(), (self.element)(index))).collect();
        let slack = self.tolerance * sample.iter().fold(0.0, |largest, (.., expected)| expected.abs().max(largest));
        let is_right = |(_, got, expected): &&(usize, f64, f64)| (got - expected).abs() <= slack;
        let wrong = sample.iter().find(|element| !is_right(element));
        wrong.map_or(Ok(()), |(index, got, expected)| Err(format!("element {index} is {got}, not {expected}")))
    }
}

/// Boxes kernel arguments of different types.
macro_rules! inputs {
    ($($value:expr),* $(,)?) => { vec![$(Box::new($value) as Box<dyn weft_client::Arg>),*] };
}
pub(crate) use inputs;
