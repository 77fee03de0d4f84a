//! Why a request failed.

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Each error's text is its entry in the build log.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Diagnostics that are ready for the log.
    #[error("{0}")]
    Diagnostics(String),
    /// The program is faulty, or needs what the device lacks.
    #[error("error: {0}")]
    Program(String),
    /// The program passes a limit, so that no further attempt is made on it.
    #[error("error: {0}")]
    Limit(String),
    /// A fault of the compiler itself.
    #[error("internal compiler error: {0}")]
    Internal(String),
}

impl From<weft_ir::pipeline::Broken> for Error {
    fn from(broken: weft_ir::pipeline::Broken) -> Self {
        Self::Internal(broken.0)
    }
}
