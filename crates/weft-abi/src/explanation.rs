//! What the CPU back end decided for a kernel, for `weft explain`.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Explanation {
    /// Work-items in one vector; 1 on the scalar path.
    pub lanes: u32,
    /// The dimension that a vector runs along.
    pub dimension: u32,
    /// How many vectors run interleaved, in each dimension.
    pub vectors: [u32; 3],
    pub remarks: Vec<Remark>,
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
    /// No fault: work-items run one at a time, but the iterations of this loop run in vectors.
    VectorLoop,
}
