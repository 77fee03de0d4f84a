//! A kernel with all that is needed to run it, and its form as a file.

use serde::{Deserialize, Serialize};
use weft_client::Range;

/// Bytes of the read-only buffers `in` and `table`, whose contents are the same for every case.
pub const IN_BYTES: usize = 1 << 19;
pub const TABLE_BYTES: usize = 1 << 12;
/// Every buffer's size is a multiple of this, so that it both starts aligned and ends at its guard page.
pub const BUFFER_ALIGN: usize = 128;

/// The parameters of every kernel. `twin` is as large as `out`, and may be the same buffer.
pub const PARAMETERS: &str = "global uint *out, global uint *twin, global void *typed, global uint *shared,\n\
    global const uint *in, constant uint *table, local uint *lent, int n, uint u, ulong w";

const HEADER: &str = "// weft fuzz ";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub setup: Setup,
    pub source: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub seed: u64,
    pub range: Range,
    pub out_bytes: usize,
    pub typed_bytes: usize,
    pub shared_bytes: usize,
    pub lent_bytes: usize,
    pub n: i32,
    /// They run one after another on the same buffers. A second one breaks what a variant may have assumed.
    pub launches: Vec<Launch>,
    pub enqueues: bool,
    /// Whether the specification fixes every bit of the result, so that other drivers must agree.
    pub portable: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    pub u: u32,
    pub w: u64,
    pub twin_is_out: bool,
}

pub fn kernel_name(seed: u64) -> String {
    format!("k{seed}")
}

impl Case {
    pub fn name(&self) -> String {
        kernel_name(self.setup.seed)
    }

    /// OpenCL C whose first line is a comment with the set-up.
    pub fn to_file(&self) -> String {
        format!("{HEADER}{}\n{}", serde_json::to_string(&self.setup).expect("plain data"), self.source)
    }

    pub fn from_file(text: &str) -> Result<Self, String> {
        let parts = text.trim_start_matches('\u{feff}').strip_prefix(HEADER).and_then(|rest| rest.split_once('\n'));
        let (setup, source) = parts.ok_or(format!("the first line does not start with `{}`", HEADER.trim_end()))?;
        let setup = serde_json::from_str(setup).map_err(|error| format!("the first line is damaged: {error}"))?;
        Ok(Self { setup, source: source.into() })
    }
}
