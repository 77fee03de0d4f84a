//! Decides by measurement which of a variant's candidates is the fastest.
//!
//! Candidates give the same bits, so the application's own launches serve as trials. One *challenger* at a time
//! alternates with the *holder* on like launches, and replaces it only if it wins by more than the noise.

use std::time::Duration;

/// Compiling challengers, and the time that they lose, may take one part in this many of the kernel's own time. So a
/// kernel that hardly runs leaves the process's [allowance](super::allowance) to the others.
const SHARE: u32 = 4;
/// A challenger starts only if the budget would also bear a launch that is this many times the holder's.
const USUAL_SLOWDOWN: u32 = 4;
/// A rare challenger is far slower, which a user would notice in launches that are long already.
const WORST_SLOWDOWN: u32 = 32;
const LONG_LAUNCH: Duration = Duration::from_millis(50);

/// To win, a challenger's time must be below this part of the holder's, by this many standard errors.
const WINNING_RATIO: f64 = 0.97;
const STANDARD_ERRORS: f64 = 3.0;
/// The pairs of launches that a win takes: at least, and at most.
const MIN_PAIRS: usize = 5;
const MAX_PAIRS: usize = 16;
/// A challenger whose time is over a ratio after that many pairs has lost.
const LOSING_RATIOS: [(usize, f64); 3] = [(1, 2.0), (2, 1.15), (4, WINNING_RATIO)];
/// A first launch also pays for loading the code, so it counts only if it is hopeless: this slow, and this long.
const HOPELESS: (u32, Duration) = (3, Duration::from_millis(2));
/// The launches after which a trial ends, if too few of them were alike.
const MAX_LAUNCHES: u32 = 128;

/// Launches with equal shapes are alike: the global size and the local size.
pub type Shape = [[u64; 3]; 2];

/// An index of the compiler's ranking, in which 0 is the cost model's choice.
pub type Candidate = u8;

#[derive(Debug, PartialEq)]
pub enum Step {
    /// The caller compiles it, and then calls [`Race::start_trial`] or [`Race::skip`].
    Compile(Candidate),
    /// `ratio` is the challenger's time over the holder's, if any launches were alike.
    Decided { challenger: Candidate, ratio: Option<f64>, won: bool },
}

pub struct Race {
    /// The challenger that is being tried, or will be.
    next: Candidate,
    count: Candidate,
    phase: Phase,
    used: Duration,
    spent: Duration,
    /// What the last compilation took from the device.
    compile_cost: Duration,
    holder_time: Duration,
    /// The first holder's time over the present one's.
    speed_up: f64,
    /// What the winners have saved so far.
    saved: Duration,
}

enum Phase {
    /// Until the budget allows the next challenger.
    Saving,
    Compiling,
    Trying(Trial),
}

#[derive(Default)]
struct Trial {
    launches: u32,
    is_warm: bool,
    /// The first launch of each open pair: its shape, whether the challenger ran it, and its time.
    unpaired: Vec<(Shape, bool, Duration)>,
    log_ratios: Vec<f64>,
}

impl Race {
    /// Candidates from `next` up to `count` are still to be tried.
    pub fn new(next: Candidate, count: Candidate, compile_cost: Duration) -> Self {
        let zero = Duration::ZERO;
        Self {
            next,
            count,
            phase: Phase::Saving,
            used: zero,
            spent: zero,
            compile_cost,
            holder_time: zero,
            speed_up: 1.0,
            saved: zero,
        }
    }

    /// The challenger, if it should run a launch of `shape`.
    pub fn challenger_for(&self, shape: Shape) -> Option<Candidate> {
        let Phase::Trying(trial) = &self.phase else { return None };
        let its_turn = match trial.unpaired.iter().find(|(other, ..)| *other == shape) {
            Some(&(_, by_challenger, _)) => !by_challenger,
            // Who goes first follows no period, so that launches which alternate in their work favour neither.
            None => !trial.is_warm || trial.log_ratios.len().count_ones() % 2 == 1,
        };
        its_turn.then_some(self.next)
    }

    /// Counts a launch that `challenger` ran, or else the holder. A new challenger may cost no more than `funds`.
    pub fn record(
        &mut self,
        challenger: Option<Candidate>,
        shape: Shape,
        time: Duration,
        funds: Duration,
    ) -> Option<Step> {
        match challenger {
            None => {
                self.holder_time = time;
                self.count_holder_launches(1);
            }
            Some(_) => self.spent += time.saturating_sub(self.holder_time),
        }
        let price = self.compile_cost + self.risk();
        let is_affordable = price <= funds && self.spent + price <= self.used / SHARE;
        match &mut self.phase {
            Phase::Saving if is_affordable && self.next < self.count => {
                self.phase = Phase::Compiling;
                Some(Step::Compile(self.next))
            }
            // A launch of another queue may outlast its own trial.
            Phase::Trying(trial) if challenger.is_none_or(|ran| ran == self.next) => {
                let (ratio, won) = trial.record(challenger.is_some(), shape, time, self.holder_time)?;
                let challenger = self.next;
                self.speed_up /= ratio.filter(|_| won).unwrap_or(1.0);
                self.skip();
                Some(Step::Decided { challenger, ratio, won })
            }
            _ => None,
        }
    }

    /// Each counts as long as the last that was timed.
    pub fn count_holder_launches(&mut self, launches: u32) {
        let time = self.holder_time * launches;
        self.used += time;
        self.saved += time.mul_f64(self.speed_up - 1.0);
    }

    /// The nanoseconds that the race has cost or may cost in its present trial, less those that it has saved.
    pub fn net_cost(&self) -> i64 {
        let set_aside = match self.phase {
            Phase::Saving => Duration::ZERO,
            Phase::Compiling => self.compile_cost + self.risk(),
            Phase::Trying(_) => self.risk(),
        };
        (self.spent + set_aside).as_nanos() as i64 - self.saved.as_nanos() as i64
    }

    /// What a slow challenger may lose in its trial.
    fn risk(&self) -> Duration {
        self.holder_time * if self.holder_time < LONG_LAUNCH { USUAL_SLOWDOWN } else { WORST_SLOWDOWN }
    }

    pub fn is_trying(&self) -> bool {
        matches!(self.phase, Phase::Trying(_))
    }

    /// The challenger has been compiled, which took `cost` from the device.
    pub fn start_trial(&mut self, cost: Duration) {
        (self.spent, self.compile_cost, self.phase) = (self.spent + cost, cost, Phase::Trying(Trial::default()));
    }

    /// No compiler is free. A later launch asks again.
    pub fn postpone(&mut self) {
        self.phase = Phase::Saving;
    }

    /// Goes on to the next challenger.
    pub fn skip(&mut self) {
        (self.next, self.phase) = (self.next + 1, Phase::Saving);
    }
}

impl Trial {
    /// Once the trial is decided, gives the ratio of the times and whether the challenger has won.
    fn record(
        &mut self,
        by_challenger: bool,
        shape: Shape,
        time: Duration,
        usual: Duration,
    ) -> Option<(Option<f64>, bool)> {
        self.launches += 1;
        if by_challenger && !std::mem::replace(&mut self.is_warm, true) {
            let is_hopeless = time > (HOPELESS.0 * usual).max(HOPELESS.1);
            return is_hopeless.then(|| (Some(time.div_duration_f64(usual)), false));
        }
        match self.unpaired.iter().position(|&(other, by, _)| other == shape && by != by_challenger) {
            Some(index) => {
                let log_ratio = time.div_duration_f64(self.unpaired.swap_remove(index).2).ln();
                self.log_ratios.push(if by_challenger { log_ratio } else { -log_ratio });
            }
            None if self.is_warm => self.unpaired.push((shape, by_challenger, time)),
            None => {}
        }
        self.verdict()
    }

    fn verdict(&self) -> Option<(Option<f64>, bool)> {
        let pairs = self.log_ratios.len();
        let is_last = pairs == MAX_PAIRS || self.launches >= MAX_LAUNCHES;
        if pairs == 0 {
            return is_last.then_some((None, false));
        }
        let mean = self.log_ratios.iter().sum::<f64>() / pairs as f64;
        let squares: f64 = self.log_ratios.iter().map(|log_ratio| (log_ratio - mean).powi(2)).sum();
        let standard_error = || (squares / (pairs * (pairs - 1)) as f64).sqrt();
        let won = pairs >= MIN_PAIRS && mean + STANDARD_ERRORS * standard_error() < WINNING_RATIO.ln();
        let lost = LOSING_RATIOS.iter().any(|&(after, ratio)| pairs >= after && mean > ratio.ln());
        (won || lost || is_last).then_some((Some(mean.exp()), won))
    }
}

#[cfg(test)]
mod tests {
    use super::super::allowance::Allowance;
    use super::*;

    const COMPILE: Duration = Duration::from_millis(30);

    struct Outcome {
        holder: Candidate,
        is_over: bool,
        /// With the compilations.
        time: Duration,
    }

    /// Runs `launches`, where `launch` gives each one's size and its microseconds in a candidate of speed 1.
    fn simulate(slowness: &[f64], launches: u64, launch: impl Fn(u64) -> (u64, f64)) -> Outcome {
        simulate_in(Duration::ZERO, slowness, launches, launch)
    }

    /// The same in a process that has already run for `earlier`.
    fn simulate_in(earlier: Duration, slowness: &[f64], launches: u64, launch: impl Fn(u64) -> (u64, f64)) -> Outcome {
        let (mut race, mut holder, mut total) = (Race::new(1, slowness.len() as u8, COMPILE), 0, Duration::ZERO);
        let allowance = Allowance::new();
        for (size, microseconds) in (0..launches).map(launch) {
            let shape = [[size, 1, 1], [1; 3]];
            let challenger = race.challenger_for(shape);
            let time = Duration::from_secs_f64(microseconds * 1e-6 * slowness[challenger.unwrap_or(holder) as usize]);
            total += time;
            let before = race.net_cost();
            match race.record(challenger, shape, time, allowance.left_after(earlier + total)) {
                Some(Step::Compile(_)) => {
                    total += COMPILE;
                    race.start_trial(COMPILE);
                }
                Some(Step::Decided { challenger, won: true, .. }) => holder = challenger,
                _ => {}
            }
            allowance.charge(race.net_cost() - before);
        }
        Outcome { holder, is_over: race.next == race.count, time: total }
    }

    /// From 0 to 1.
    fn noise(seed: u64) -> f64 {
        f64::from(blake3::hash(&seed.to_le_bytes()).as_bytes()[0]) / 255.0
    }

    #[test]
    fn the_fastest_wins_through_noise() {
        let outcome = simulate(&[1.0, 3.0, 0.8, 1.1, 0.5, 0.7], 5000, |n| (64, 1000.0 + 100.0 * noise(n)));
        assert_eq!((outcome.holder, outcome.is_over), (4, true));
    }

    #[test]
    fn noise_alone_seldom_unseats_the_holder() {
        let unseats =
            |&run: &u64| simulate(&[1.0, 1.05], 1000, |n| (64, 1000.0 * (1.0 + noise(run << 32 | n)))).holder != 0;
        assert!((0..200).filter(unseats).count() <= 2);
    }

    #[test]
    fn launches_that_alternate_in_their_work_favour_neither() {
        for phase in 0..2 {
            assert_eq!(simulate(&[1.0, 1.0], 1000, |n| (64, [1000.0, 1100.0][(n + phase) as usize % 2])).holder, 0);
        }
    }

    #[test]
    fn only_like_launches_are_compared() {
        assert_eq!(simulate(&[1.0, 0.8], 1000, |n| (1 << (n % 3), f64::from(500 << (n % 3)))).holder, 1);
        let never_alike = simulate(&[1.0, 0.8], 2000, |n| (n, 1000.0));
        assert_eq!((never_alike.holder, never_alike.is_over), (0, true));
    }

    #[test]
    fn losers_cost_a_twentieth_of_the_run_and_a_quarter_of_their_kernel() {
        for (milliseconds, slowness) in [(20, 4.0), (1000, 30.0)] {
            for launches in [10, 20, 50, 130, 700, 3000] {
                let alone = Duration::from_millis(milliseconds * launches);
                let losers = [1.0, slowness, slowness, slowness];
                let time_after =
                    |earlier| simulate_in(earlier, &losers, launches, |_| (64, milliseconds as f64 * 1e3)).time;
                assert!(time_after(Duration::ZERO) <= alone + alone / 20, "{launches} launches");
                assert!(time_after(100 * alone) <= alone + alone / 4, "{launches} launches in a long run");
            }
        }
    }

    #[test]
    fn what_a_winner_saves_pays_for_the_next_challengers() {
        let is_over = |second| simulate(&[1.0, second, 1.5, 1.5, 1.5], 2000, |_| (64, 1000.0)).is_over;
        assert!(is_over(0.5) && !is_over(1.5));
    }
}
