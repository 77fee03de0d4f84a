//! The environment variables, read once. `docs/environment.md` describes them. A set-id process ignores them all.

use std::str::FromStr;

use weft_system::environment::variable;
use weft_system::io::write_to_stderr;
use weft_system::sync::OnceLock;

#[derive(Debug)]
pub struct Settings {
    /// `WEFT_LOG`: the reason for each error goes to stderr.
    pub log: bool,
    /// `WEFT_AS_GPU`: the CPU device answers to `CL_DEVICE_TYPE_GPU`.
    pub as_gpu: bool,
    /// `WEFT_SANITIZE`: kernels check themselves, and the CPU is the only device.
    pub sanitize: bool,
    /// `WEFT_THREADS`: the number of workers.
    pub threads: Option<usize>,
    /// `WEFT_SPECIALISE`.
    pub specialise: Specialise,
    /// Unless `WEFT_TUNE` is `0`: a hot variant's candidates race.
    pub tune: bool,
    /// `WEFT_CACHE_ARGUMENTS`.
    pub cached_arguments: CachedArguments,
    /// Whether `weft run --explain` wants to know what ran.
    pub journal: bool,
}

/// Which variants of a kernel are made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Specialise {
    /// Only code that assumes nothing.
    Never,
    /// Only what a first launch gets.
    First,
    Hot,
    /// Each launch waits for code that assumes all it can.
    Always,
}

/// Which values of by-value arguments the cache may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CachedArguments {
    None,
    /// Integers that follow from the shape of the launch and of its buffers.
    Sizes,
    All,
}

pub fn settings() -> &'static Settings {
    static SETTINGS: OnceLock<Settings> = OnceLock::new();
    SETTINGS.get_or_init(|| Settings {
        log: flag("WEFT_LOG"),
        as_gpu: flag("WEFT_AS_GPU"),
        sanitize: flag("WEFT_SANITIZE"),
        threads: parsed("WEFT_THREADS", "a number from 1 to 1024", |count| (1..=1024).contains(count)),
        specialise: specialise(),
        tune: choice("WEFT_TUNE", &[("0", false), ("1", true)]).unwrap_or(true),
        cached_arguments: cached_arguments(),
        journal: flag(weft_abi::journal::VARIABLE),
    })
}

fn specialise() -> Specialise {
    use Specialise::*;
    // The sanitizer traces pointers to the arguments, which a variant may have replaced.
    if flag("WEFT_SANITIZE") {
        return Never;
    }
    choice("WEFT_SPECIALISE", &[("never", Never), ("first", First), ("hot", Hot), ("always", Always)]).unwrap_or(Hot)
}

fn cached_arguments() -> CachedArguments {
    use CachedArguments::{All, None, Sizes};
    choice("WEFT_CACHE_ARGUMENTS", &[("none", None), ("sizes", Sizes), ("all", All)]).unwrap_or(Sizes)
}

/// The value that a variable names among `choices`.
fn choice<T: Copy>(name: &str, choices: &[(&str, T)]) -> Option<T> {
    let named = |text: &String| choices.iter().find(|(word, _)| word == text).map(|&(_, value)| value);
    let words: Vec<_> = choices.iter().map(|(word, _)| *word).collect();
    let (last, others) = words.split_last()?;
    named(&parsed(name, &format!("{} or {last}", others.join(", ")), |text| named(text).is_some())?)
}

/// Whether a variable is set to anything but `0` or nothing.
pub fn flag(name: &str) -> bool {
    variable(name).is_some_and(|value| !value.is_empty() && value != "0")
}

/// A variable's value. One that is not `expected` is ignored, with a warning.
pub fn parsed<T: FromStr>(name: &str, expected: &str, accept: impl FnOnce(&T) -> bool) -> Option<T> {
    let text = variable(name).filter(|text| !text.is_empty())?;
    let value = text.to_str().and_then(|text| text.parse().ok()).filter(accept);
    if value.is_none() {
        write_to_stderr(&format!("weft: ignoring {name}={}, which is not {expected}\n", text.display()));
    }
    value
}
