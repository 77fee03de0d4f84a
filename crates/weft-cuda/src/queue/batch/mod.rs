//! Combines a stream's launches into graphs.
//!
//! A graph of ten kernels costs the host less than one plain launch, and leaves shorter gaps between them on the card.
//! So a launch is *held back* if more are expected right behind it, and those that are held go to the driver together.
//! Anything else that enters the stream, a flush and a wait all [`Batch::cut`] the run of launches first.

mod graphs;
mod predictor;

use graphs::Graphs;
use predictor::Predictor;

use crate::driver::{Current, Launch, Outcome, Stream};

#[derive(Default)]
pub struct Batch {
    held: Vec<Launch>,
    predictor: Predictor,
    graphs: Graphs,
}

impl Batch {
    pub fn is_holding(&self) -> bool {
        !self.held.is_empty()
    }

    /// Whether launches are held for others that have not come.
    pub fn is_overdue(&self) -> bool {
        self.is_holding() && self.predictor.has_paused(weft_runtime::clock::now())
    }

    /// `is_idle` says that the card has no other work from this stream. A failure is also that of the held launches.
    ///
    /// # Safety
    /// As for [`Stream::launch`].
    pub unsafe fn add(&mut self, current: &Current, stream: &Stream, launch: Launch, is_idle: bool) -> Outcome {
        let now = weft_runtime::clock::now();
        if self.predictor.has_paused(now) {
            self.cut(current, stream)?;
        }
        let expects_more = self.predictor.note_launch(launch.kernel().id(), is_idle);
        self.held.push(launch);
        let submitted = if expects_more { Ok(()) } else { self.submit(current, stream) };
        // The driver's time is no pause of the program's.
        self.predictor.note_return(if expects_more { now } else { weft_runtime::clock::now() });
        submitted
    }

    /// Ends the run of launches, and gives the driver those that are held.
    pub fn cut(&mut self, current: &Current, stream: &Stream) -> Outcome {
        self.predictor.note_cut();
        self.submit(current, stream)
    }

    fn submit(&mut self, current: &Current, stream: &Stream) -> Outcome {
        if self.held.is_empty() {
            return Ok(());
        }
        // SAFETY: the promise of those who added the launches.
        let submitted = unsafe {
            match self.graphs.set_to(current, &self.held) {
                Some(graph) => graph.launch(current, stream),
                None => self.held.iter().try_for_each(|launch| stream.launch(current, launch)),
            }
        };
        self.held.clear();
        submitted
    }
}

/// Stands for a sequence of kernels. Two sequences that share one cost time, never a result.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Fingerprint(u64);

impl Fingerprint {
    fn then(self, kernel: usize) -> Self {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        Self((self.0.rotate_left(23) ^ kernel as u64).wrapping_mul(GOLDEN_RATIO))
    }
}
