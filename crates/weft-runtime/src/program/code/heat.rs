//! Decides when a kernel deserves a new variant, and what that may assume.
//!
//! Launches are watched in windows. A window that has run for long enough proposes what all its launches had in common.
//! Each local size has a window of its own, since the passes of a reduction often alternate between two.

use std::time::Duration;

use weft_abi::target::Variant;

use super::assumptions::{keep_common, strength};

/// The most variants that one kernel gets by being hot.
pub(super) const MAX_PROPOSALS: usize = 8;
/// After this many, a proposal assumes only what the earlier ones had in common, so that arguments which change now
/// and then do not use up the rest.
const EXACT_PROPOSALS: usize = 4;
/// Launches of further local sizes share the last window.
const MAX_WINDOWS: usize = 4;
/// The running time that makes repeated launches of a small kernel hot.
const HOT: Duration = Duration::from_millis(10);
/// What compiling a kernel again costs one core, for each byte of its code.
const COST_PER_BYTE: Duration = Duration::from_micros(8);
/// A variant may save half the time, so a kernel must run for two compilations to repay one.
pub(super) const PRICE_IN_COMPILATIONS: u32 = 2;
/// With more compute units than this, the compiler's core is not missed.
const MANY_UNITS: u32 = 32;
/// How much longer a single launch must run, since it says less about the next.
const ALONE: u32 = 4;
/// This many launches in so short a time have nothing to gain, and watching them costs more than running them.
const TRIVIAL: (u32, Duration) = (256, Duration::from_micros(256));

#[derive(Default)]
pub(super) struct Heat {
    windows: Vec<Window>,
    proposed: Vec<Variant>,
    /// How long a kernel must run to repay the time that compiling a variant takes from the device.
    pub price: Duration,
}

struct Window {
    common: Variant,
    /// The strength of the most general code that ran.
    weakest: usize,
    launches: u32,
    time: Duration,
}

#[derive(Debug, PartialEq)]
pub(super) enum Verdict {
    Undecided,
    Specialise(Variant),
    /// The window already had the best code, or nothing to gain.
    Content,
}

/// The [`Heat::price`] of a kernel whose newest code has `bytes`, on a device of `units` compute units.
pub(super) fn price(bytes: usize, units: u32) -> Duration {
    PRICE_IN_COMPILATIONS * cost_to_device(COST_PER_BYTE * bytes as u32, units)
}

/// What a device of `units` compute units loses while one core compiles for `time`.
pub(super) fn cost_to_device(time: Duration, units: u32) -> Duration {
    time / units.clamp(1, MANY_UNITS)
}

impl Heat {
    /// Counts a launch that allowed `exact` and ran for `time` in code of strength `used`.
    pub fn record(&mut self, exact: Variant, used: usize, time: Duration) -> Verdict {
        let own = self.windows.iter().position(|window| window.common.local_size == exact.local_size);
        let at = own.unwrap_or(self.windows.len().min(MAX_WINDOWS - 1));
        match self.windows.get_mut(at) {
            Some(window) => keep_common(&mut window.common, &exact),
            None => self.windows.push(Window { common: exact, weakest: used, launches: 0, time: Duration::ZERO }),
        }
        let window = &mut self.windows[at];
        window.weakest = window.weakest.min(used);
        window.launches = window.launches.saturating_add(1);
        window.time += time;
        if window.launches == TRIVIAL.0 && window.time < TRIVIAL.1 {
            self.windows.remove(at);
            return Verdict::Content;
        }
        let hot = HOT.max(self.price);
        if window.time < if window.launches > 1 { hot } else { ALONE * hot } {
            return Verdict::Undecided;
        }
        let Window { mut common, weakest, .. } = self.windows.remove(at);
        if self.proposed.len() >= EXACT_PROPOSALS && !self.proposed.contains(&common) {
            self.proposed.iter().for_each(|earlier| keep_common(&mut common, earlier));
        }
        if strength(&common) <= weakest || self.proposed.contains(&common) || self.proposed.len() == MAX_PROPOSALS {
            return Verdict::Content;
        }
        Verdict::Specialise(common)
    }

    /// Notes that a proposal was taken up, so that it is not made again even if it fails.
    pub fn accept(&mut self, variant: Variant) {
        self.proposed.push(variant);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOT_ALONE: Duration = HOT.saturating_mul(ALONE);

    fn launch(size: u8, step: u8) -> Variant {
        Variant { constants: vec![(0, vec![size]), (1, vec![step])], ..Variant::default() }
    }

    fn size_only(size: u8) -> Variant {
        Variant { constants: vec![(0, vec![size])], ..Variant::default() }
    }

    #[test]
    fn a_short_launch_or_two_are_not_hot() {
        let mut heat = Heat::default();
        assert_eq!(heat.record(launch(1, 1), 0, HOT / 4), Verdict::Undecided);
        assert_eq!(heat.record(launch(1, 1), 0, HOT / 4), Verdict::Undecided);
        assert_eq!(heat.record(launch(1, 1), 0, HOT / 2), Verdict::Specialise(launch(1, 1)));
    }

    #[test]
    fn large_code_must_run_for_longer() {
        let mut heat = Heat { price: price(1 << 20, 32), ..Heat::default() };
        assert_eq!(heat.record(launch(1, 1), 0, HOT_ALONE), Verdict::Undecided);
        assert_eq!(heat.record(launch(1, 1), 0, HOT_ALONE), Verdict::Undecided);
        assert_eq!(heat.record(launch(1, 1), 0, Duration::from_secs(1)), Verdict::Specialise(launch(1, 1)));
    }

    #[test]
    fn trivial_launches_are_not_watched_for_long() {
        let first_verdict = |nanoseconds| {
            let mut heat = Heat::default();
            let verdicts = std::iter::repeat_with(|| heat.record(launch(1, 1), 0, Duration::from_nanos(nanoseconds)));
            (1..).zip(verdicts).find(|(_, verdict)| *verdict != Verdict::Undecided)
        };
        assert_eq!(first_verdict(300), Some((256, Verdict::Content)));
        assert_eq!(first_verdict(2000), Some((5000, Verdict::Specialise(launch(1, 1)))));
    }

    #[test]
    fn few_cores_must_run_for_longer() {
        let verdict = |units| {
            let mut heat = Heat { price: price(10_000, units), ..Heat::default() };
            heat.record(launch(1, 1), 0, HOT_ALONE)
        };
        assert_eq!([verdict(2), verdict(16)], [Verdict::Undecided, Verdict::Specialise(launch(1, 1))]);
    }

    #[test]
    fn an_argument_that_changes_is_not_assumed() {
        let mut heat = Heat::default();
        assert_eq!(heat.record(launch(9, 1), 0, HOT), Verdict::Undecided);
        assert_eq!(heat.record(launch(9, 2), 0, HOT), Verdict::Specialise(size_only(9)));
    }

    #[test]
    fn a_short_pass_of_another_size_does_not_blur_a_long_one() {
        let sized = |size: u8| Variant { local_size: Some([size.into(), 1, 1]), ..launch(size, 1) };
        let mut heat = Heat::default();
        assert_eq!(heat.record(sized(64), 0, HOT), Verdict::Undecided);
        assert_eq!(heat.record(sized(8), 0, HOT / 100), Verdict::Undecided);
        assert_eq!(heat.record(sized(64), 0, HOT), Verdict::Specialise(sized(64)));
    }

    #[test]
    fn local_sizes_that_keep_changing_are_not_assumed() {
        let sized = |size: u32| Variant { local_size: Some([size, 1, 1]), ..size_only(9) };
        let mut heat = Heat::default();
        let mut verdicts = (1..100).map(|size| heat.record(sized(size), 0, HOT / 4));
        assert_eq!(verdicts.find(|verdict| *verdict != Verdict::Undecided), Some(Verdict::Specialise(size_only(9))));
    }

    #[test]
    fn the_best_code_is_not_proposed_again() {
        assert_eq!(Heat::default().record(launch(9, 1), 2, HOT_ALONE), Verdict::Content);
    }

    #[test]
    fn an_argument_that_changes_slowly_is_given_up_in_the_end() {
        let mut heat = Heat::default();
        for step in 0..100 {
            if let Verdict::Specialise(variant) = heat.record(launch(9, step), 0, HOT_ALONE) {
                heat.accept(variant);
            }
        }
        assert_eq!(heat.proposed[EXACT_PROPOSALS..], [size_only(9)]);
    }
}
