//! What the driver records for `weft run --explain`: where each kernel's code came from, and what ran in it.
//!
//! Entries lie among the spans of [`crate::trace`]. They name things by their contents, so they mean the same in every
//! process of the program.

use blake3::Hash;
use serde::{Deserialize, Serialize};

use crate::explanation::Tile;
use crate::program::KernelInfo;
use crate::protocol::{ByteBuf, Request};
use crate::target::{Target, Variant};

/// If it is set, the driver writes entries.
pub const VARIABLE: &str = "WEFT_RECORD_KERNELS";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Entry {
    Module(Module),
    Program(Program),
    Code(CodeId, Code),
    /// The code is that of a hot variant. Its race, if it has one, goes on from there.
    Hot(CodeId, Standing),
    /// The code has ended its trial as a challenger.
    Trial(CodeId, Trial),
    Launch(CodeId, Launch),
}

/// How some portable bitcode was made.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Module {
    /// Of the bitcode.
    pub hash: Hash,
    pub request: Request,
    /// As the application gave them.
    pub options: String,
    /// The absolute path and the contents of each file that was included, since it may not outlast the program.
    pub included: Vec<(String, ByteBuf)>,
}

/// An executable program on one kind of device.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Program {
    pub identity: Hash,
    pub bitcode: ByteBuf,
    pub target: Target,
    pub kernels: Vec<KernelInfo>,
}

/// One candidate of one variant of one kernel.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CodeId {
    /// A [`Program::identity`].
    pub program: Hash,
    pub kernel: u32,
    pub variant: Variant,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Code {
    /// The program's, unless the compiler failed on that.
    pub target: Target,
    /// On the CPU.
    pub tile: Option<Tile>,
    /// On the GPU, what the code takes of the card.
    pub resources: Option<String>,
    /// Whether the variant holds an argument that may be a secret.
    pub is_confidential: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Standing {
    /// One if there is no race.
    pub candidates: u8,
    /// The candidates before this one need no trial: the first, and those that earlier runs tried.
    pub tried: u8,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Trial {
    /// The holder that the challenger met.
    pub against: u8,
    /// The challenger's time over the holder's, if any launches were alike.
    pub ratio: Option<f64>,
    pub won: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Launch {
    /// The process and the id of its command's span, which follows.
    pub span: (u32, u64),
    pub global_size: [u64; 3],
    pub local_size: [u64; 3],
    /// `None` where only the span can tell: on a stream, or for a kernel that waits for its children.
    pub nanoseconds: Option<u64>,
}
