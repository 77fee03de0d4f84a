//! Why a call was refused or a command failed.

use std::borrow::Cow;
use std::fmt;

use crate::cl::cl_int;
use crate::settings::settings;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An OpenCL error code, and one sentence that names the argument and the rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    code: cl_int,
    reason: Cow<'static, str>,
}

impl Error {
    #[cold]
    pub fn new(code: cl_int, reason: impl Into<Cow<'static, str>>) -> Self {
        Self { code, reason: reason.into() }
    }

    pub fn code(&self) -> cl_int {
        self.code
    }

    pub fn reason(&self) -> &str {
        &self.reason
    }

    /// The same reason under the code that another entry point prescribes.
    pub fn with_code(self, code: cl_int) -> Self {
        Self { code, ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (error {})", self.reason, self.code)
    }
}

impl std::error::Error for Error {}

/// Writes one line to stderr under `WEFT_LOG`. Unlike `eprintln!` it does not panic if it cannot.
pub fn log(message: impl fmt::Display) {
    if settings().log {
        weft_system::io::write_to_stderr(&format!("weft: {message}\n"));
    }
}

/// Runs `work`, and turns a panic into an error.
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(crate::error!(CL_OUT_OF_RESOURCES, "internal error: {}", text.unwrap_or("no message")))
    })
}

/// An [`Error`] from a code's name and a format: `error!(CL_INVALID_VALUE, "size {size} is odd")`.
#[macro_export]
macro_rules! error {
    ($code:ident, $($reason:tt)+) => {
        $crate::Error::new($crate::cl::$code, format!($($reason)+))
    };
}

/// Returns an [`error!`].
#[macro_export]
macro_rules! fail {
    ($($error:tt)+) => {
        return Err($crate::error!($($error)+))
    };
}

/// Returns an [`error!`] unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            $crate::fail!($($error)+);
        }
    };
}
