//! Pipelines: lists of named passes, with the verifier, the printer and the clock between them.

use std::cell::RefCell;
use std::fmt::Write;
use std::time::{Duration, Instant};

use weft_llvm::{Machine, Module};

use crate::Property;

/// What a pipeline works on.
pub trait Unit {
    type Error: From<Broken>;

    fn module(&self) -> &Module;

    /// The machine whose costs LLVM's passes use.
    fn machine(&self) -> Option<&Machine> {
        None
    }
}

/// A fault of the compiler itself: a pass that LLVM refused to run, or IR that the verifier refused.
#[derive(Debug)]
pub struct Broken(pub String);

impl From<Broken> for String {
    fn from(broken: Broken) -> Self {
        broken.0
    }
}

enum Work<U: Unit> {
    Infallible(fn(&mut U)),
    Fallible(fn(&mut U) -> Result<(), U::Error>),
    /// As written for `opt -passes`.
    Llvm(&'static str),
}

pub struct Pass<U: Unit> {
    pub name: &'static str,
    work: Work<U>,
    applies: fn(&U) -> bool,
    needs: &'static [Property],
    leaves: &'static [Property],
}

impl<U: Unit> Pass<U> {
    const fn of(name: &'static str, work: Work<U>) -> Self {
        Self { name, work, applies: |_| true, needs: &[], leaves: &[] }
    }

    pub const fn new(name: &'static str, run: fn(&mut U)) -> Self {
        Self::of(name, Work::Infallible(run))
    }

    pub const fn fallible(name: &'static str, run: fn(&mut U) -> Result<(), U::Error>) -> Self {
        Self::of(name, Work::Fallible(run))
    }

    /// LLVM's own passes over the whole module, as written for `opt -passes`.
    pub const fn llvm(name: &'static str, passes: &'static str) -> Self {
        Self::of(name, Work::Llvm(passes))
    }

    pub const fn only_if(mut self, applies: fn(&U) -> bool) -> Self {
        self.applies = applies;
        self
    }

    /// What the verifier checks before the pass.
    pub const fn needs(mut self, properties: &'static [Property]) -> Self {
        self.needs = properties;
        self
    }

    /// What the verifier checks after the pass.
    pub const fn leaves(mut self, properties: &'static [Property]) -> Self {
        self.leaves = properties;
        self
    }

    pub fn run(&self, unit: &mut U) -> Result<(), U::Error> {
        if !(self.applies)(unit) {
            return Ok(());
        }
        if is_verifying() {
            check(unit.module(), self.needs).map_err(|fault| Broken(format!("before {}: {fault}", self.name)))?;
        }
        let clock = Stopwatch::start();
        match self.work {
            Work::Infallible(run) => run(unit),
            Work::Fallible(run) => run(unit)?,
            Work::Llvm(passes) => unit.module().run_passes(passes, unit.machine()).map_err(Broken)?,
        }
        Ok(conclude(self.name, unit.module(), clock, self.leaves)?)
    }
}

pub fn run<U: Unit>(passes: &[Pass<U>], unit: &mut U) -> Result<(), U::Error> {
    passes.iter().try_for_each(|pass| pass.run(unit))
}

/// Runs, as a pass, a step that has a result.
pub fn step<T, E: From<Broken>>(
    name: &'static str,
    module: &Module,
    work: impl FnOnce() -> Result<T, E>,
) -> Result<T, E> {
    let clock = Stopwatch::start();
    let result = work()?;
    conclude(name, module, clock, &[])?;
    Ok(result)
}

/// Times a step that leaves no IR to verify or print.
pub fn timed<T>(name: &'static str, work: impl FnOnce() -> T) -> T {
    let clock = Stopwatch::start();
    let result = work();
    clock.stop(name);
    result
}

/// What to do between passes.
#[derive(Clone, Debug, Default)]
pub struct Watch {
    pub verify: bool,
    /// The passes after which the IR goes into the report. `all` stands for every one.
    pub print_after: Vec<String>,
    pub time_passes: bool,
}

#[derive(Default)]
struct Watcher {
    watch: Watch,
    report: String,
    /// Each pass that ran, and the time that it took without the passes inside it.
    times: Vec<(&'static str, Duration)>,
}

thread_local!(static WATCHER: RefCell<Watcher> = RefCell::default());

/// Watches the passes that `work` runs on this thread, and gives what they printed.
pub fn watching<T>(watch: Watch, work: impl FnOnce() -> T) -> (T, String) {
    let outer = WATCHER.replace(Watcher { watch, ..Watcher::default() });
    let result = work();
    let Watcher { watch, mut report, times } = WATCHER.replace(outer);
    if watch.time_passes && !times.is_empty() {
        let total = ("total", times.iter().map(|&(_, time)| time).sum());
        for (name, time) in times.into_iter().chain([total]) {
            let _ = writeln!(report, "{:10.3} ms  {name}", time.as_secs_f64() * 1e3);
        }
    }
    (result, report)
}

pub fn is_verifying() -> bool {
    WATCHER.with_borrow(|watcher| watcher.watch.verify)
}

struct Stopwatch {
    start: Instant,
    passes_before: usize,
}

impl Stopwatch {
    fn start() -> Self {
        Self { start: Instant::now(), passes_before: WATCHER.with_borrow(|watcher| watcher.times.len()) }
    }

    fn stop(self, name: &'static str) {
        WATCHER.with_borrow_mut(|Watcher { watch, times, .. }| {
            if watch.time_passes {
                let inner = times[self.passes_before..].iter().map(|&(_, time)| time).sum();
                times.push((name, self.start.elapsed().saturating_sub(inner)));
            }
        });
    }
}

fn conclude(name: &'static str, module: &Module, clock: Stopwatch, leaves: &[Property]) -> Result<(), Broken> {
    clock.stop(name);
    WATCHER.with_borrow_mut(|Watcher { watch, report, .. }| {
        if watch.print_after.iter().any(|wanted| wanted == name || wanted == "all") {
            let _ = writeln!(report, "; after {name}\n{module}");
        }
    });
    if !is_verifying() {
        return Ok(());
    }
    module.verify().and_then(|()| check(module, leaves)).map_err(|fault| Broken(format!("after {name}: {fault}")))
}

fn check(module: &Module, properties: &[Property]) -> Result<(), String> {
    properties.iter().try_for_each(|property| property.check(module))
}

#[cfg(test)]
mod tests {
    use weft_llvm::Value;

    use super::*;

    struct Plain(Module);

    impl Unit for Plain {
        type Error = String;

        fn module(&self) -> &Module {
            &self.0
        }
    }

    fn watch(watch: Watch, passes: &[Pass<Plain>]) -> (Result<(), String>, String) {
        let text = "define i32 @f(float %x) {\n %dead = fneg float %x\n %n = fptosi float %x to i32\n ret i32 %n\n}";
        // SAFETY: no handle is kept, and no pass of LLVM's runs after one that breaks the IR.
        unsafe {
            weft_llvm::with_context(|| watching(watch, || run(passes, &mut Plain(Module::from_text(text).unwrap()))))
        }
    }

    #[test]
    fn the_verifier_names_the_pass_that_broke_the_ir() {
        let cut = Pass::<Plain>::new("cut", |unit| unit.0.functions()[0].entry().terminator().unwrap().erase());
        let (outcome, _) = watch(Watch { verify: true, ..Watch::default() }, &[Pass::llvm("tidy", "dce"), cut]);
        assert!(outcome.unwrap_err().starts_with("after cut: "));
    }

    #[test]
    fn a_pass_does_not_run_without_what_it_needs() {
        const NO_CASTS: Property = Property::Forbids("a cast", Value::is_cast);
        let passes = [Pass::llvm("optimise", "dce").needs(&[NO_CASTS])];
        let (outcome, _) = watch(Watch { verify: true, ..Watch::default() }, &passes);
        assert!(outcome.unwrap_err().starts_with("before optimise: "));
    }

    #[test]
    fn passes_are_printed_and_timed_by_name() {
        let passes =
            [Pass::new("idle", |_| ()), Pass::llvm("tidy", "dce"), Pass::new("off", |_| ()).only_if(|_| false)];
        let (_, report) = watch(Watch { print_after: vec!["tidy".into()], time_passes: true, verify: false }, &passes);
        assert!(report.starts_with("; after tidy\n") && !report.contains("fneg"), "{report}");
        assert!(report.contains("ms  idle\n") && report.ends_with("ms  total\n") && !report.contains("ms  off"));
    }
}
