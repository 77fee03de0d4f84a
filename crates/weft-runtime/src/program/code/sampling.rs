//! Chooses which launches of a race a device with streams times.
//!
//! There the host runs ahead of the device, so the race must hear of one launch before it can give out the next. And
//! timing a launch takes some microseconds and keeps it out of a graph, so between trials it is done seldom.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::race::{Candidate, Race, Shape, Step};

/// Between trials, the kernel's running time from one timed launch to the next.
const INTERVAL: Duration = Duration::from_millis(2);
/// In a shorter launch no difference between candidates stands out from the noise, so it starts no trial.
const SHORTEST: Duration = Duration::from_micros(20);
/// After such a launch, this many go untimed.
const SHORT_LAUNCHES: u32 = 4096;
/// Stands for a timed launch that has not ended. If that fails, the holder stays.
const AWAITING: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Sampling {
    untimed: AtomicU32,
    /// How many launches must go untimed before the next is timed.
    gap: AtomicU32,
}

impl Sampling {
    /// Whether to time the launch that is starting. If so, [`Self::record`] must hear of it.
    pub fn admits(&self) -> bool {
        let is_due = |gap| (gap != AWAITING && self.untimed.load(Relaxed) >= gap).then_some(AWAITING);
        let admits = self.gap.fetch_update(Relaxed, Relaxed, is_due).is_ok();
        self.untimed.fetch_add((!admits).into(), Relaxed);
        admits
    }

    /// Passes a timed launch on to [`Race::record`], with those that were not timed.
    pub fn record(
        &self,
        race: &mut Race,
        challenger: Option<Candidate>,
        shape: Shape,
        time: Duration,
        funds: Duration,
    ) -> Option<Step> {
        let untimed = self.untimed.swap(0, Relaxed);
        if time < SHORTEST && !race.is_trying() {
            self.gap.store(SHORT_LAUNCHES, Relaxed);
            return None;
        }
        race.count_holder_launches(untimed);
        let step = race.record(challenger, shape, time, funds);
        self.gap.store(if race.is_trying() { 0 } else { INTERVAL.div_duration_f64(time) as u32 }, Relaxed);
        step
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use super::*;

    /// Races a challenger that takes half the time, with `depth` launches in the stream at once. Gives whether it won,
    /// and how many launches were timed until then.
    fn simulate(time: Duration, depth: usize) -> (bool, u32) {
        let (sampling, mut race) = (Sampling::default(), Race::new(1, 2, Duration::from_millis(100)));
        let (shape, mut stream, mut timed) = ([[1; 3]; 2], VecDeque::new(), 0);
        for _ in 0..20_000 {
            stream.push_back(sampling.admits().then(|| race.challenger_for(shape)));
            let ended = if stream.len() >= depth { stream.pop_front().flatten() } else { None };
            let Some(challenger) = ended else { continue };
            timed += 1;
            let time = if challenger.is_some() { time / 2 } else { time };
            match sampling.record(&mut race, challenger, shape, time, Duration::MAX) {
                Some(Step::Compile(_)) => race.start_trial(Duration::ZERO),
                Some(Step::Decided { won, .. }) => return (won, timed),
                None => {}
            }
        }
        (false, timed)
    }

    #[test]
    fn a_race_ends_however_far_the_host_runs_ahead() {
        for depth in [1, 10, 500] {
            let (won, timed) = simulate(Duration::from_micros(100), depth);
            assert!(won && timed < 250, "at a depth of {depth}, {timed} launches were timed");
        }
    }

    #[test]
    fn short_launches_are_hardly_timed() {
        assert_eq!(simulate(Duration::from_micros(5), 1), (false, 5));
    }
}
