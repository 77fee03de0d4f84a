//! What the driver records for `weft run --profile`, `--trace` and `--explain`.
//!
//! Each process appends [`Record`]s to the file that [`VARIABLE`] names, as messages of [`crate::protocol::send`].

use serde::{Deserialize, Serialize};

use crate::journal;

pub const VARIABLE: &str = "WEFT_RECORD";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Record {
    Span(Span),
    Journal(Box<journal::Entry>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Activity {
    Kernel,
    /// A launch that a kernel enqueued.
    Child,
    Transfer,
    Build,
    Other,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Span {
    pub activity: Activity,
    pub name: String,
    /// Where it took place, as a timeline should label it.
    pub place: String,
    pub process: u32,
    /// Unique within the process.
    pub id: u64,
    /// The span that enqueued this one.
    pub parent: Option<u64>,
    /// Nanoseconds of `CLOCK_MONOTONIC`.
    pub start: u64,
    pub end: u64,
    pub bytes: u64,
}
