//! What the CPU back end decided for a kernel, for `weft explain`.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Explanation {
    pub tile: Tile,
    pub remarks: Vec<Remark>,
}

/// The work-items that one pass through the code runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tile {
    /// Work-items in one vector; 1 on the scalar path.
    pub lanes: u32,
    /// The dimension that a vector runs along.
    pub dimension: u32,
    /// How many vectors run interleaved, in each dimension.
    pub vectors: [u32; 3],
    pub reach: Reach,
}

/// Where a tile finds its work-items.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    /// In one group, along each dimension.
    Group,
    /// In one group, by linear local id.
    LinearGroup,
    /// In a row of groups along dimension 0, which the kernel cannot tell apart.
    RowOfGroups,
}

/// An operation that costs more than its source suggests.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Remark {
    /// Known only in a program that was built with `-g`.
    pub place: Option<Place>,
    pub kind: RemarkKind,
    pub when: When,
    /// Whether a gather or a scatter takes a load or a store for each work-item, and not one instruction.
    pub emulated: bool,
    /// For [`RemarkKind::Spill`].
    pub spills: Option<Spills>,
}

impl Remark {
    pub fn new(place: Option<Place>, kind: RemarkKind) -> Self {
        Self { place, kind, when: When::Always, emulated: false, spills: None }
    }
}

/// Counts of a loop's machine code, without its inner loops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Spills {
    /// The instructions that put a register on the stack, or fetch it from there.
    pub moves: u32,
    pub instructions: u32,
}

/// Which vectors pay the cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum When {
    Always,
    /// Those whose addresses turn out not to be evenly spaced.
    GuessFails,
    /// Those in which some work-items do not take part.
    LanesOff,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RemarkKind {
    Gather,
    Scatter,
    DivergentLoop,
    /// A call that runs once for each work-item.
    ScalarCall,
    /// An atomic or volatile access that runs once for each work-item.
    ScalarAccess,
    /// Arithmetic that has no form for vectors.
    ScalarOperation,
    /// A loop has more values than the processor has registers.
    Spill,
    /// The launch has too few work-items in a row to fill the vectors.
    IdleLanes,
    /// No fault: work-items run one at a time, but the iterations of this loop run in vectors.
    VectorLoop,
}
