//! Guesses whether another launch will come right behind this one.
//!
//! A *run* is the launches that come without a pause or a cut between them. More is expected if runs that began with
//! the same kernels went on, the last several times.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::Fingerprint;

/// A program that takes longer than this many nanoseconds between two launches has other work to do.
static PAUSE: LazyLock<u64> = LazyLock::new(|| {
    let given = weft_runtime::settings::parsed("WEFT_GPU_BATCH_GAP", "a number of microseconds", |_| true);
    given.unwrap_or(20_u64).saturating_mul(1000)
});
/// Longer graphs gain little more, and start later.
const LONGEST_RUN: usize = 16;
/// How often in a row a run must have gone on.
const CONFIDENCE: u8 = 8;
const MOST_BEGINNINGS: usize = 8192;

#[derive(Default)]
pub struct Predictor {
    run: Fingerprint,
    length: usize,
    /// The launches since the stream was last idle, before this run.
    ahead: usize,
    returned_at: u64,
    /// For the beginning of a run, how often in a row it went on.
    streaks: FxHashMap<Fingerprint, u8>,
}

impl Predictor {
    pub fn has_paused(&self, now: u64) -> bool {
        now.saturating_sub(self.returned_at) >= *PAUSE
    }

    /// Notes when the program got control back after a launch.
    pub fn note_return(&mut self, now: u64) {
        self.returned_at = now;
    }

    /// Notes a launch, and says whether to hold it back for the next.
    pub fn note_launch(&mut self, kernel: usize, is_idle: bool) -> bool {
        if self.length > 0 {
            if self.streaks.len() == MOST_BEGINNINGS {
                self.streaks.clear();
            }
            let streak = self.streaks.entry(self.run).or_default();
            *streak = streak.saturating_add(1);
        } else if is_idle {
            self.ahead = 0;
        }
        (self.run, self.length) = (self.run.then(kernel), self.length + 1);
        // An idle card must not wait while a long run gathers, so runs start short and double.
        if self.length >= self.ahead.min(LONGEST_RUN) {
            self.end_run();
            return false;
        }
        self.streaks.get(&self.run).is_some_and(|&streak| streak >= CONFIDENCE)
    }

    pub fn note_cut(&mut self) {
        if self.length > 0 {
            self.streaks.remove(&self.run);
            self.end_run();
        }
    }

    fn end_run(&mut self) {
        self.ahead += self.length;
        (self.run, self.length) = (Fingerprint::default(), 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Launches a kernel for each letter and then cuts. A space in the result shows where launches were let go.
    fn batches(predictor: &mut Predictor, kernels: &str, from_idle: bool) -> String {
        let mut result = String::new();
        for (index, kernel) in kernels.char_indices() {
            result.push(kernel);
            if !predictor.note_launch(kernel as usize, from_idle && index == 0) {
                result.push(' ');
            }
        }
        predictor.note_cut();
        result
    }

    fn trained(kernels: &str, from_idle: bool) -> Predictor {
        let mut predictor = Predictor::default();
        (0..20).for_each(|_| _ = batches(&mut predictor, kernels, from_idle));
        predictor
    }

    #[test]
    fn a_known_sequence_goes_as_one_as_soon_as_it_is_whole() {
        assert_eq!(batches(&mut Predictor::default(), "abcd", false), "a b c d ");
        assert_eq!(batches(&mut trained("abcd", false), "abcd", false), "abcd ");
    }

    #[test]
    fn a_run_that_ended_early_is_not_held_there_again() {
        let mut predictor = trained("abcd", false);
        assert_eq!(batches(&mut predictor, "ab", false), "ab");
        assert_eq!(batches(&mut predictor, "abcd", false), "ab cd ");
        assert_eq!(batches(&mut predictor, "axy", false), "ax y ");
    }

    #[test]
    fn an_idle_card_gets_its_first_launches_at_once() {
        let kernels = "a".repeat(48);
        let lengths: Vec<_> = batches(&mut trained(&kernels, true), &kernels, true).split(' ').map(str::len).collect();
        assert_eq!(lengths, [1, 1, 2, 4, 8, 16, 16, 0]);
    }
}
