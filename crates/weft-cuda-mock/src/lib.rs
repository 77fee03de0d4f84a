//! A stand-in for `libcuda.so.1` and `libnvidia-ml.so.1`, so that tests of the GPU device need no card.
//!
//! It has the functions that Weft calls, with the rules that Weft could break: a stream is a thread that runs its work
//! in order, each piece after a random delay, and a fault ends all work on its card. It runs no PTX. The few kernels
//! that tests launch on it are written again in [`kernels`].
//!
//! | Variable | Meaning |
//! | --- | --- |
//! | `MOCK_CUDA_CARDS` | The cards in the order of the PCI bus, with commas between: see [`cards::Card`] |
//! | `MOCK_CUDA_LOG` | A file that gets a line for each call: see [`log_call`] |

mod arrays;
mod cards;
mod kernels;
mod launches;
mod memory;
mod nvml;
mod streams;

use std::fs::File;
use std::io::Write;
use std::sync::LazyLock;

/// CUDA's error codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Error {
    InvalidValue = 1,
    OutOfMemory = 2,
    NoDevice = 100,
    InvalidContext = 201,
    NotFound = 500,
    NotReady = 600,
    IllegalAddress = 700,
    NotSupported = 801,
    CaptureUnsupported = 900,
    CaptureInvalidated = 901,
}

type Outcome<T = ()> = Result<T, Error>;

/// Defines C functions. Each logs its call, and returns its body's [`Outcome`] as a status.
///
/// A body is one `unsafe` block, whose reason is the same for all: the caller passes the pointers and handles that
/// NVIDIA's documentation of that function asks for.
macro_rules! export {
    ($(fn $name:ident($($parameter:ident: $type:ty),* $(,)?) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(non_snake_case, unused_unsafe, clippy::too_many_arguments, clippy::redundant_closure_call)]
        unsafe extern "C" fn $name($($parameter: $type),*) -> u32 {
            $crate::log_call(stringify!($name));
            // SAFETY: see above.
            let outcome = (|| -> $crate::Outcome { unsafe { $body }; Ok(()) })();
            outcome.map_or_else(|error| error as u32, |()| 0)
        }
    )*};
}
use export;

/// Logs the function's name, and the calling thread: `main`, or whether it is `open` or `deaf` to the host's signals.
fn log_call(name: &str) {
    static LOG: LazyLock<Option<File>> =
        LazyLock::new(|| File::options().create(true).append(true).open(std::env::var_os("MOCK_CUDA_LOG")?).ok());
    let Some(mut log) = LOG.as_ref() else { return };
    // SAFETY: all zeros is an empty set, and without a new mask the call only reads the thread's own.
    let thread = unsafe {
        let mut blocked = std::mem::zeroed();
        libc::pthread_sigmask(libc::SIG_BLOCK, std::ptr::null(), &mut blocked);
        match (libc::gettid() == libc::getpid(), libc::sigismember(&blocked, libc::SIGINT)) {
            (true, _) => "main",
            (_, 0) => "open",
            _ => "deaf",
        }
    };
    log.write_all(format!("{name} {thread}\n").as_bytes()).expect("the log can be written");
}
