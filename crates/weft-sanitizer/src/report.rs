//! What the user reads.

use std::fmt;
use std::fs::OpenOptions;

use serde::{Deserialize, Serialize};
use weft_abi::protocol;
use weft_abi::sanitizer::Location;
use weft_system::environment;
use weft_system::io::write_to_stderr;

/// How `weft run` names a file to which each report is appended, as by [`protocol::send`].
pub const REPORT_VARIABLE: &str = "WEFT_SANITIZE_REPORT";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    OutOfBounds,
    UseAfterFree,
    DataRace,
    DivergentBarrier,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub fault: Fault,
    pub kernel: String,
    /// `None` for a program that was built without its source.
    pub location: Option<Location>,
    /// The global id, with an element for each dimension of the launch.
    pub work_item: Vec<u64>,
    pub detail: String,
}

/// Shows a global id as `(1, 2)`.
pub(crate) fn show_id(id: &[u64]) -> String {
    format!("({})", id.iter().map(u64::to_string).collect::<Vec<_>>().join(", "))
}

pub(crate) fn show_place(location: Option<&Location>) -> String {
    location.map_or("an unknown line".into(), |Location { file, line, column, .. }| format!("{file}:{line}:{column}"))
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::OutOfBounds => "access out of bounds",
            Self::UseAfterFree => "use after free",
            Self::DataRace => "data race",
            Self::DivergentBarrier => "divergent barrier",
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (place, item) = (show_place(self.location.as_ref()), show_id(&self.work_item));
        writeln!(f, "weft: {} in kernel {} at {place}, work-item {item}", self.fault, self.kernel)?;
        if let Some(Location { line, text: Some(text), .. }) = &self.location {
            writeln!(f, "  {line} | {}", text.replace('\t', " "))?;
        }
        writeln!(f, "  {}", self.detail)
    }
}

impl Report {
    /// Each goes out in one write, so that threads and processes do not mix theirs.
    pub(crate) fn publish(&self) {
        // Names and source lines are the user's text, not commands to the terminal.
        let text = self.to_string().replace(|c: char| c.is_control() && c != '\n', "\u{fffd}");
        write_to_stderr(&text);
        let Some(path) = environment::variable(REPORT_VARIABLE) else { return };
        let file = OpenOptions::new().append(true).open(&path);
        if let Err(error) = file.and_then(|mut file| protocol::send(&mut file, self)) {
            write_to_stderr(&format!("weft: cannot write to {}: {error}\n", path.display()));
        }
    }
}
