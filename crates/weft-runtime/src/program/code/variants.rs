//! The compiled forms of one kernel: made when first needed, added to when the kernel is hot.
//!
//! Loaded variants are only ever added, so a launch finds its code without a lock.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::time::Duration;

use weft_abi::journal::Standing;
use weft_abi::target::Variant;
use weft_system::fork::PerProcess;

use super::assumptions::{keep_common, strength};
use super::confidential::Confidential;
use super::heat::{self, Heat, MAX_PROPOSALS, Verdict};
use super::remembered::{self, Remembered};
use super::tuner::Tuner;
use super::{Executable, Storage, journal};
use crate::error::log;
use crate::program::{Code, Launch, TimeReport};
use crate::settings::{Specialise, settings};
use crate::sync::{BlockingMutex, OnceLock};
use crate::{Execution, Result, cache, clock, compiler};

/// The nanoseconds for which launches go unwatched after a window with nothing to gain.
const REST: u64 = 80_000_000;

/// Room for the hot variants, and for those that launches waited for.
const MAX_SPECIAL: usize = MAX_PROPOSALS + 8;
/// How many sets of image formats get code of their own before the kernel is hot.
const FORMAT_SETS: usize = 3;

fn policy() -> Specialise {
    settings().specialise
}

pub(crate) struct Loaded {
    code: Arc<dyn Code>,
    variant: Variant,
    strength: usize,
    /// For a hot variant that has several candidates. It has the best code then.
    tuner: Option<Arc<Tuner>>,
}

impl Loaded {
    fn new(variant: Variant, code: Arc<dyn Code>) -> Self {
        Self { code, strength: strength(&variant), variant, tuner: None }
    }

    pub fn variant(&self) -> &Variant {
        &self.variant
    }

    /// Which of the variant's candidates `code` is.
    pub fn candidate_of(&self, code: &Arc<dyn Code>) -> u8 {
        self.tuner.as_ref().and_then(|tuner| tuner.candidate_of(code)).unwrap_or(self.variant.candidate)
    }

    /// The best code, or a challenger's. A launch that is part of a race must report its time.
    pub fn code_for(&self, launch: &Launch, execution: &Execution) -> (&Arc<dyn Code>, Option<TimeReport>) {
        match &self.tuner {
            None => (&self.code, None),
            Some(tuner) if tuner.wants_to_time(execution) => {
                let (code, report) = tuner.enter(launch, execution);
                (code, Some(report))
            }
            Some(tuner) => (tuner.holder(), None),
        }
    }
}

#[derive(Default)]
pub(crate) struct Variants {
    /// Assumes nothing, and so serves any launch that the others do not.
    general: OnceLock<Box<Loaded>>,
    special: [OnceLock<Box<Loaded>>; MAX_SPECIAL],
    progress: PerProcess<Progress>,
    nothing_remembered: AtomicBool,
    /// The running time that repays compiling the kernel again, in nanoseconds.
    price: AtomicU64,
    unwatched_until: AtomicU64,
    /// The bits of an `f32`; zero until a launch has been timed.
    nanoseconds_per_item: AtomicU32,
}

/// What threads are doing for the kernel. A forked child lacks those threads, and so starts afresh.
#[derive(Default)]
struct Progress {
    /// Held while a launch waits for code. It guards the variants that launches have waited for.
    waiting: BlockingMutex<Vec<Variant>>,
    /// What was hot in earlier runs and is not loaded yet; `None` until the cache has been asked.
    remembered: BlockingMutex<Option<Vec<Remembered>>>,
    heat: BlockingMutex<Heat>,
}

impl Variants {
    /// The most special code that is loaded and right for `launch`.
    pub fn best(&self, launch: &Launch) -> Option<&Loaded> {
        let mut best = self.general.get();
        for loaded in self.special.iter().map_while(OnceLock::get) {
            if best.is_none_or(|best| loaded.strength > best.strength) && launch.satisfies(&loaded.variant) {
                best = Some(loaded);
            }
        }
        best.map(Box::as_ref)
    }

    /// Makes sure that [`Self::best`] will find code for `launch`.
    pub fn provide(&self, launch: &Launch) -> Result<()> {
        if policy() == Specialise::Hot && !self.nothing_remembered.load(Relaxed) {
            self.load_remembered(launch);
        }
        let is_served = || match policy() {
            Specialise::Always if !self.is_full() => {
                self.best(launch).is_some_and(|l| l.variant == launch.exact_variant())
            }
            _ => self.general.get().is_some() || self.special_ones().any(|loaded| launch.satisfies(&loaded.variant)),
        };
        if is_served() {
            return Ok(());
        }
        let mut waited_for = self.progress.get().waiting.lock();
        if is_served() {
            return Ok(());
        }
        let variant = match policy() {
            Specialise::Always => launch.exact_variant(),
            Specialise::Never => Variant::default(),
            Specialise::First | Specialise::Hot => widened(launch.usual_variant(), &waited_for),
        };
        if variant != Variant::default() && !self.is_full() {
            let storage = storage_for(&variant, &Confidential::of(launch));
            let code = first_code(&launch.executable, launch.kernel, &variant, storage)?;
            waited_for.push(variant.clone());
            if self.add(Loaded::new(variant, code)) {
                return Ok(());
            }
        }
        self.load_general(&launch.executable, launch.kernel).map(drop)
    }

    pub fn general(&self, executable: &Executable, kernel: u32) -> Result<&Arc<dyn Code>> {
        match self.general.get() {
            Some(loaded) => Ok(&loaded.code),
            None => {
                let _turn = self.progress.get().waiting.lock();
                self.load_general(executable, kernel)
            }
        }
    }

    /// Whether the launch that is starting should be timed and made an [`Observation`].
    pub fn watches(&self) -> bool {
        clock::coarse() >= self.unwatched_until.load(Relaxed)
    }

    pub fn note_size(&self, bytes: usize, units: u32) {
        self.price.store(heat::price(bytes, units).as_nanos() as u64, Relaxed);
    }

    pub fn expected_time(&self, items: u64) -> Option<Duration> {
        let each = f32::from_bits(self.nanoseconds_per_item.load(Relaxed));
        (each > 0.0).then(|| Duration::from_nanos((each * items as f32) as u64))
    }

    fn special_ones(&self) -> impl Iterator<Item = &Loaded> {
        self.special.iter().map_while(OnceLock::get).map(Box::as_ref)
    }

    fn is_full(&self) -> bool {
        self.special[MAX_SPECIAL - 1].get().is_some()
    }

    /// Returns whether there was room.
    fn add(&self, loaded: Loaded) -> bool {
        self.special.iter().try_fold(Box::new(loaded), |loaded, slot| slot.set(loaded).err()).is_none()
    }

    /// The same for a hot variant, whose race goes on from `start`.
    fn add_hot(
        &self,
        executable: &Executable,
        kernel: u32,
        start: Remembered,
        code: Arc<dyn Code>,
        storage: Storage,
    ) -> bool {
        let loaded = Loaded::new(start.variant.clone(), code.clone());
        let compile_cost = Duration::from_nanos(self.price.load(Relaxed)) / heat::PRICE_IN_COMPILATIONS;
        let has_race = settings().tune && code.candidates() > 1;
        let candidates = if has_race { code.candidates() } else { 1 };
        journal::hot(executable, kernel, &start.variant, Standing { candidates, tried: start.tried });
        self.add(Loaded { tuner: has_race.then(|| Tuner::new(start, code, storage, compile_cost)), ..loaded })
    }

    /// The caller holds `waiting`.
    fn load_general(&self, executable: &Executable, kernel: u32) -> Result<&Arc<dyn Code>> {
        let loaded = match self.general.get() {
            Some(loaded) => loaded,
            None => {
                let variant = Variant::default();
                let code = first_code(executable, kernel, &variant, Storage::Cache)?;
                self.general.get_or_init(|| Box::new(Loaded::new(variant, code)))
            }
        };
        Ok(&loaded.code)
    }

    /// Loads the most special variant of earlier runs that suits `launch`, if its code is still in the cache.
    fn load_remembered(&self, launch: &Launch) {
        let Launch { executable, kernel, .. } = launch;
        let mut remembered = self.progress.get().remembered.lock();
        let remembered = remembered.get_or_insert_with(|| remembered::list(executable, *kernel));
        let suiting = remembered.iter().enumerate().filter(|(_, entry)| launch.satisfies(&entry.variant));
        if let Some((assumptions, index)) = suiting.map(|(index, entry)| (strength(&entry.variant), index)).max()
            && self.best(launch).is_none_or(|best| best.strength < assumptions)
        {
            let entry = remembered.remove(index);
            let candidate = entry.variant.candidate;
            let code = executable.recall(*kernel, &entry.variant);
            if code.is_some_and(|code| self.add_hot(executable, *kernel, entry, code, Storage::Cache)) {
                log_specialised(executable, *kernel, assumptions, candidate);
            }
        }
        self.nothing_remembered.store(remembered.is_empty() || self.is_full(), Relaxed);
    }
}

/// The policies for tests let a failure of the compiler show.
fn first_code(executable: &Executable, kernel: u32, variant: &Variant, storage: Storage) -> Result<Arc<dyn Code>> {
    match policy() {
        Specialise::Hot => executable.generate_or_fall_back(kernel, variant, storage),
        _ => executable.generate(kernel, variant, storage),
    }
}

fn storage_for(variant: &Variant, confidential: &Confidential) -> Storage {
    if confidential.is_in(variant) { Storage::MemoryOnly } else { Storage::Cache }
}

/// What a launch that finds no code waits for. Each wait gives up an assumption for good, so there are few.
fn widened(usual: Variant, waited_for: &[Variant]) -> Variant {
    let mut variant = usual.clone();
    waited_for.iter().for_each(|earlier| keep_common(&mut variant, earlier));
    if waited_for.len() < FORMAT_SETS {
        variant.image_formats = usual.image_formats;
    } else {
        variant.image_formats.clear();
    }
    variant
}

/// A launch that is being timed.
pub(super) struct Observation {
    kernel: u32,
    exact: Variant,
    confidential: Confidential,
    /// The strength of the code that runs it.
    used: usize,
    items: u64,
    start: u64,
}

impl Observation {
    pub fn of(launch: &Launch, loaded: &Loaded, start: u64) -> Self {
        let (kernel, items) = (launch.kernel, launch.work_items());
        Self {
            kernel,
            exact: launch.exact_variant(),
            confidential: Confidential::of(launch),
            used: loaded.strength,
            items,
            start,
        }
    }

    pub fn end(self, executable: &Arc<Executable>) {
        let (variants, time) = (executable.variants(self.kernel), clock::now() - self.start);
        variants.nanoseconds_per_item.store((time as f32 / self.items as f32).to_bits(), Relaxed);
        let may_specialise =
            policy() == Specialise::Hot && executable.kernel(self.kernel).optimise && !variants.is_full();
        let mut heat = variants.progress.get().heat.lock();
        heat.price = Duration::from_nanos(variants.price.load(Relaxed));
        match heat.record(self.exact, self.used, Duration::from_nanos(time)) {
            Verdict::Undecided => {}
            Verdict::Specialise(variant) if may_specialise => {
                if start_specialising(executable.clone(), self.kernel, variant.clone(), self.confidential) {
                    heat.accept(variant);
                }
            }
            Verdict::Specialise(_) => {}
            Verdict::Content => variants.unwatched_until.store(clock::coarse() + REST, Relaxed),
        }
    }
}

/// Returns false if enough cores are at this already. A kernel that stays hot asks again.
fn start_specialising(executable: Arc<Executable>, kernel: u32, variant: Variant, confidential: Confidential) -> bool {
    let Some(turn) = compiler::BackgroundTurn::take() else { return false };
    let started = weft_system::thread::spawn("weft-specialise", move || {
        if let Err(error) = specialise(&executable, kernel, variant, &confidential) {
            log(format_args!("a hot kernel keeps its general code: {error}"));
        }
        drop(turn);
    });
    started.is_ok()
}

/// Gives this run the variant, and later runs as much of it as may be stored.
fn specialise(executable: &Executable, kernel: u32, variant: Variant, confidential: &Confidential) -> Result<()> {
    let (public, assumptions) = (confidential.removed_from(&variant), strength(&variant));
    let storage = storage_for(&variant, confidential);
    let code = executable.generate(kernel, &variant, storage)?;
    let added = executable.variants(kernel).add_hot(executable, kernel, Remembered::untried(variant), code, storage);
    if cache::global().is_some() && executable.store(kernel, &public) {
        remembered::add(executable, kernel, public);
    }
    if added {
        log_specialised(executable, kernel, assumptions, 0);
    }
    Ok(())
}

fn log_specialised(executable: &Executable, kernel: u32, assumptions: usize, candidate: u8) {
    let name = &executable.kernel(kernel).name;
    log(format_args!("kernel {name} is specialised on {assumptions} assumptions, in candidate {candidate}"));
}
