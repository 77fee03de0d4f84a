//! A kernel with all that is needed to run it, and its form as a file.

use fastrand::Rng;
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
/// These follow if the kernel has [`SpecialArguments`]. It may take the same bits as integers.
pub const SPECIAL_PARAMETERS: &str = ",\nfloat x, float y, double z, int s, int t, long l";
pub const SPECIAL_PARAMETERS_AS_BITS: &str = ",\nuint x_bits, uint y_bits, ulong z_bits, int s, int t, long l";
/// These come last if the kernel has [`Setup::links`].
pub const LINK_PARAMETERS: &str = ",\nglobal uint *global *links, ulong address";

/// This word of `shared` starts as zero. All other memory starts as [`noise`].
pub const LOCK_WORD: usize = 0;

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
    /// Whether Weft defines every bit of the result, and the evaluator can compute it.
    #[serde(default)]
    pub exact: bool,
    /// Whether the address of `out` is also in the first word of a buffer `links`, and in the integer `address`.
    #[serde(default)]
    pub links: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    pub u: u32,
    pub w: u64,
    pub twin_is_out: bool,
    pub special: Option<SpecialArguments>,
}

/// Values at the edges of their types. Floating-point ones are held as bits, since JSON has no NaN.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SpecialArguments {
    pub floats: [u32; 2],
    pub double: u64,
    pub ints: [i32; 2],
    pub long: i64,
}

pub fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    Rng::with_seed(length as u64).fill(&mut bytes);
    bytes
}

impl Setup {
    /// The names and sizes of the buffers that hold the results.
    pub fn outputs(&self) -> [(&'static str, usize); 4] {
        [("out", self.out_bytes), ("twin", self.out_bytes), ("typed", self.typed_bytes), ("shared", self.shared_bytes)]
    }

    /// What those buffers hold before the first launch.
    pub fn initial_outputs(&self) -> [Vec<u8>; 4] {
        let [out, twin, typed, mut shared] = self.outputs().map(|(_, bytes)| noise(bytes));
        shared.chunks_mut(4).skip(LOCK_WORD).take(1).for_each(|lock| lock.fill(0));
        [out, twin, typed, shared]
    }
}

pub fn kernel_name(seed: u64) -> String {
    format!("k{seed}")
}

impl Case {
    pub fn name(&self) -> String {
        kernel_name(self.setup.seed)
    }

    pub fn uses_sub_groups(&self) -> bool {
        self.source.contains("sub_group")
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
