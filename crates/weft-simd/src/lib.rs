//! Turns a function that runs one work-item into one that runs a *group range*: a work-group, or a row of groups that
//! the kernel cannot tell apart. LLVM IR goes in and comes out.
//!
//! 1. `prepare` splits vectors into scalars and lays private arrays out by lane.
//! 2. `plan` prices each [`Tile`] of work-items, and the scalar path, from what `analysis` finds.
//! 3. `widen` emits a function that runs one tile, with barriers still calls.
//! 4. `regions` cuts that function, or the scalar one, at its barriers and loops over the range.
//!
//! `passes` lists the steps. The input has everything inlined that [needs it](weft_ir::Primitive::needs_inlining). In
//! the output, the only primitives left are `Private`, the elementwise ones and those that a whole group agrees on.

mod analysis;
mod candidates;
pub mod costs;
mod item_loops;
mod options;
mod passes;
mod plan;
mod prepare;
mod regions;
mod remark;
mod tile;
mod widen;
mod wrapping;

pub use crate::costs::Costs;
pub use crate::options::{Effort, Extent, Launch, Options, TestSwitches, Unit};
pub use crate::passes::{RangeFunction, vectorise};
pub use crate::remark::{Irregular, Remark, RemarkKind, When};
pub use crate::tile::Tile;
pub use crate::widen::{atomic_result, rechunk};
pub use crate::wrapping::keep_wrapping_loops_scalar;

/// The alignment of private memory.
const PRIVATE_ALIGN: u64 = 128;
