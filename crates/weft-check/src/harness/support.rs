//! Skipping, waiting, test data and comparisons.

use std::ffi::CStr;
use std::fmt::{Debug, Display};
use std::time::{Duration, Instant};

use fastrand::Rng;
use weft_client::sys::{Nullable, extension_function};
use weft_client::{Cl, Plain, raw};

use super::child::{SKIP_PREFIX, SKIPPED, open};

/// Ends the test as neither passed nor failed.
pub fn skip(reason: impl Display) -> ! {
    eprintln!("{SKIP_PREFIX}{reason}");
    std::process::exit(SKIPPED)
}

/// Each skips the test unless the device has what it needs.
pub trait Require {
    /// Extensions and `__opencl_c_*` features, separated by spaces.
    fn require(&self, names: &str);
    /// An OpenCL version, as 120 or 300.
    fn require_version(&self, version: u32);
    /// For what Weft promises beyond the specification.
    fn require_weft(&self);
    fn require_cpu(&self);
    /// For what the sanitizer changes, and for faulty kernels that Weft tolerates.
    fn require_no_sanitizer(&self);
}

impl Require for Cl {
    fn require(&self, names: &str) {
        if let Some(missing) = names.split_whitespace().find(|name| !self.device.has(name)) {
            skip(format_args!("needs {missing}"));
        }
    }

    fn require_version(&self, version: u32) {
        if self.device.version() < version {
            skip(format_args!("needs OpenCL {}.{}", version / 100, version / 10 % 10));
        }
    }

    fn require_weft(&self) {
        if !self.platform.is_weft() {
            skip("tests a promise of Weft's own");
        }
    }

    fn require_no_sanitizer(&self) {
        if self.device.text(weft_client::sys::CL_DRIVER_VERSION).ends_with("+sanitize") {
            skip("does not suit the sanitizer");
        }
    }

    fn require_cpu(&self) {
        if self.device.is_gpu() {
            skip("needs a CPU device");
        }
    }
}

/// [`open`], for a test of what only Weft promises.
pub fn open_weft() -> Cl {
    let cl = open();
    cl.require_weft();
    cl
}

/// An extension's function, where `F` is the `Option` that `opencl-sys` declares for it.
pub fn extension<F: Nullable<Function: Copy>>(cl: &Cl, name: &CStr) -> F::Function {
    raw!(extension_function(cl.platform.raw(), name)).unwrap_or_else(|| panic!("the platform has no {name:?}"))
}

/// Waits for what another thread or process must do. The runner's time limit ends a wait in vain.
pub fn until(mut done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !done() {
        std::thread::sleep((start.elapsed() / 4).min(Duration::from_millis(20)));
    }
}

/// Values of random bits, the same for the same seed.
pub fn random<T: Plain>(seed: u64, length: usize) -> Vec<T> {
    let mut values = vec![T::zeroed(); length];
    // SAFETY: the bytes are those of `values`, and every bit pattern is a `T`.
    let bytes = unsafe { std::slice::from_raw_parts_mut(values.as_mut_ptr().cast(), length * size_of::<T>()) };
    Rng::with_seed(seed).fill(bytes);
    values
}

/// Like `assert_eq!`, but prints only the first differences.
#[track_caller]
pub fn assert_same<T: PartialEq + Debug>(got: &[T], expected: &[T]) {
    assert_eq!(got.len(), expected.len(), "the lengths differ");
    let wrong: Vec<_> = (0..got.len()).filter(|&index| got[index] != expected[index]).collect();
    let describe = |&index: &usize| format!("\n  [{index}] is {:?}, not {:?}", got[index], expected[index]);
    let first: String = wrong.iter().take(8).map(describe).collect();
    assert!(wrong.is_empty(), "{} of {} elements are wrong:{first}", wrong.len(), got.len());
}

/// Checks each element against a function of its index.
#[track_caller]
pub fn assert_each<T: PartialEq + Debug>(got: &[T], expected: impl FnMut(usize) -> T) {
    assert_same(got, &(0..got.len()).map(expected).collect::<Vec<_>>());
}
