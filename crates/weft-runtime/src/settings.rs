//! The environment variables, read once. `docs/environment.md` describes them.

use std::str::FromStr;
use std::sync::OnceLock;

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
}

pub fn settings() -> &'static Settings {
    static SETTINGS: OnceLock<Settings> = OnceLock::new();
    SETTINGS.get_or_init(|| Settings {
        log: flag("WEFT_LOG"),
        as_gpu: flag("WEFT_AS_GPU"),
        sanitize: flag("WEFT_SANITIZE"),
        threads: parsed("WEFT_THREADS", "a number from 1 to 1024", |count| (1..=1024).contains(count)),
    })
}

/// Whether a variable is set to anything but `0` or nothing.
pub fn flag(name: &str) -> bool {
    std::env::var_os(name).is_some_and(|value| !value.is_empty() && value != "0")
}

/// A variable's value. One that is not `expected` is ignored, with a warning.
pub fn parsed<T: FromStr>(name: &str, expected: &str, accept: impl FnOnce(&T) -> bool) -> Option<T> {
    let text = std::env::var_os(name).filter(|text| !text.is_empty())?;
    let value = text.to_str().and_then(|text| text.parse().ok()).filter(accept);
    if value.is_none() {
        crate::error::warn(format_args!("ignoring {name}={}, which is not {expected}", text.display()));
    }
    value
}
