//! Runs the [`Race`] of one hot variant: it compiles challengers, gives them launches, and has the winner remembered.

use std::sync::Arc;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::{Duration, Instant};

use weft_abi::journal::Trial;
use weft_abi::target::Variant;
use weft_system::fork::PerProcess;

use super::allowance::ALLOWANCE;
use super::heat::cost_to_device;
use super::race::{Candidate, Race, Shape, Step};
use super::remembered::{self, Remembered};
use super::sampling::Sampling;
use super::{Executable, Storage, journal};
use crate::Execution;
use crate::compiler::BackgroundTurn;
use crate::error::log;
use crate::program::{Code, Launch, TimeReport};
use crate::sync::{BlockingMutex, OnceLock};

pub(super) struct Tuner {
    /// With the cost model's candidate.
    variant: Variant,
    storage: Storage,
    /// By candidate. Losers stay loaded, as a launch may still be running them.
    codes: Vec<OnceLock<Arc<dyn Code>>>,
    holder: AtomicU8,
    /// The candidates before this one have been tried.
    tried: AtomicU8,
    /// A guess at what compiling a challenger takes from the device.
    compile_cost: Duration,
    race: PerProcess<BlockingMutex<Race>>,
    sampling: Sampling,
}

impl Tuner {
    /// `code` is that of `start.variant`.
    pub fn new(start: Remembered, code: Arc<dyn Code>, storage: Storage, compile_cost: Duration) -> Arc<Self> {
        let holder = start.variant.candidate;
        let codes: Vec<_> = (0..code.candidates().max(holder + 1)).map(|_| OnceLock::new()).collect();
        let _ = codes[usize::from(holder)].set(code);
        Arc::new(Self {
            variant: Variant { candidate: 0, ..start.variant },
            storage,
            codes,
            holder: holder.into(),
            tried: start.tried.into(),
            compile_cost,
            race: PerProcess::new(),
            sampling: Sampling::default(),
        })
    }

    /// The best code so far.
    pub fn holder(&self) -> &Arc<dyn Code> {
        self.code(self.holder.load(Acquire))
    }

    pub fn candidate_of(&self, code: &Arc<dyn Code>) -> Option<Candidate> {
        let is_it = |slot: &OnceLock<_>| slot.get().is_some_and(|loaded| Arc::ptr_eq(loaded, code));
        self.codes.iter().position(is_it).map(|index| index as Candidate)
    }

    /// Whether the launch that is starting must go to [`Self::enter`].
    pub fn wants_to_time(&self, execution: &Execution) -> bool {
        let is_racing = usize::from(self.tried.load(Relaxed)) < self.codes.len();
        is_racing && (!execution.is_on_stream() || self.sampling.admits())
    }

    /// Gives the launch the holder's code or a challenger's, and what must hear of its time.
    pub fn enter(self: &Arc<Self>, launch: &Launch, execution: &Execution) -> (&Arc<dyn Code>, TimeReport) {
        let shape: Shape = [launch.range.global_size, launch.range.local_size];
        let challenger = self.race().lock().challenger_for(shape).filter(|&next| self.code(next).can_run(launch));
        let code = challenger.map_or_else(|| self.holder(), |challenger| self.code(challenger));
        let (tuner, executable, kernel) = (self.clone(), launch.executable.clone(), launch.kernel);
        let is_sample = execution.is_on_stream();
        let report = move |time: Duration| {
            let time = time.max(Duration::from_nanos(1));
            let step = tuner.update_race(|race| match is_sample {
                true => tuner.sampling.record(race, challenger, shape, time, ALLOWANCE.left()),
                false => race.record(challenger, shape, time, ALLOWANCE.left()),
            });
            match step {
                Some(Step::Compile(challenger)) => tuner.start_compiling(&executable, kernel, challenger),
                Some(Step::Decided { challenger, ratio, won }) => {
                    tuner.conclude(&executable, kernel, challenger, ratio, won);
                }
                None => {}
            }
        };
        (code, Box::new(report))
    }

    fn code(&self, candidate: Candidate) -> &Arc<dyn Code> {
        self.codes[usize::from(candidate)].get().expect("a candidate is loaded before it runs")
    }

    fn race(&self) -> &BlockingMutex<Race> {
        self.race.get_or_init(|| {
            BlockingMutex::new(Race::new(self.tried.load(Relaxed), self.codes.len() as u8, self.compile_cost))
        })
    }

    /// Charges the process's allowance with what the change costs.
    fn update_race<T>(&self, change: impl FnOnce(&mut Race) -> T) -> T {
        let mut race = self.race().lock();
        let before = race.net_cost();
        let result = change(&mut race);
        ALLOWANCE.charge(race.net_cost() - before);
        result
    }

    fn start_compiling(self: &Arc<Self>, executable: &Arc<Executable>, kernel: u32, challenger: Candidate) {
        let (tuner, executable) = (self.clone(), executable.clone());
        let started = BackgroundTurn::take().is_some_and(|turn| {
            let compile = move || {
                tuner.compile(&executable, kernel, challenger);
                drop(turn);
            };
            weft_system::thread::spawn("weft-specialise", compile).is_ok()
        });
        if !started {
            self.update_race(Race::postpone);
        }
    }

    fn compile(&self, executable: &Executable, kernel: u32, challenger: Candidate) {
        let start = Instant::now();
        match executable.generate(kernel, &Variant { candidate: challenger, ..self.variant.clone() }, self.storage) {
            Ok(code) => {
                let _ = self.codes[usize::from(challenger)].set(code);
                let units = executable.backend.info().compute_units;
                self.update_race(|race| race.start_trial(cost_to_device(start.elapsed(), units)));
            }
            Err(error) => {
                log(format_args!("candidate {challenger} is left out, as there is {error}"));
                self.tried.store(challenger + 1, Relaxed);
                self.update_race(Race::skip);
            }
        }
    }

    fn conclude(&self, executable: &Executable, kernel: u32, challenger: Candidate, ratio: Option<f64>, won: bool) {
        let old = self.holder.load(Acquire);
        let holder = if won { challenger } else { old };
        self.holder.store(holder, Release);
        self.tried.store(challenger + 1, Relaxed);
        if matches!(self.storage, Storage::Cache) {
            let variant = Variant { candidate: holder, ..self.variant.clone() };
            remembered::put(executable, kernel, Remembered { variant, tried: challenger + 1 });
        }
        let tried = Variant { candidate: challenger, ..self.variant.clone() };
        journal::trial(executable, kernel, tried, Trial { against: old, ratio, won });
        let (name, last) = (&executable.kernel(kernel).name, self.codes.len() - 1);
        let time =
            ratio.map_or("had no like launches to meet".into(), |ratio| format!("takes {ratio:.2} times as long as"));
        let verdict = if won { "replaces it" } else { "is dropped" };
        log(format_args!("kernel {name}: challenger {challenger} of {last} {time} candidate {old}, and {verdict}"));
    }
}
