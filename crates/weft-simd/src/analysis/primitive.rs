//! What the primitives are to the vectoriser.

use weft_ir::Primitive;
use weft_ir::primitive::{Effects, Shape, calls_in};
use weft_llvm::Value;

/// Whether the answer depends only on the arguments throughout a group range, so that the call is like arithmetic.
pub fn is_query(primitive: Primitive) -> bool {
    primitive.shape() == Shape::Group && primitive.effects() == Effects::None && primitive != Primitive::Lanes
}

/// Whether it only keeps the lanes of a vector in step, which they are anyway once the code is final.
pub fn only_orders_lanes(primitive: Primitive) -> bool {
    matches!(primitive, Primitive::SubGroupBarrier | Primitive::InStep | Primitive::Anchor | Primitive::Converge)
}

/// Whether the widener must answer it, and cannot leave it to the back end.
pub fn is_about_lanes(primitive: Primitive) -> bool {
    use Primitive::*;
    matches!(primitive, Item | Private | Lanes | Lane | SubGroupId | Ballot | Shuffle | Any | Barrier | Yield)
        || only_orders_lanes(primitive)
}

/// Refuses a primitive whose answer differs between work-items in a way that the shapes do not know.
pub fn check(function: Value) -> Result<(), String> {
    let is_known = |found| is_query(found) || is_about_lanes(found) || found.shape() == Shape::Elementwise;
    match calls_in(function).into_iter().find(|&(_, found)| !is_known(found)) {
        Some((_, found)) => Err(format!("the vectoriser cannot answer the primitive {found:?}")),
        None => Ok(()),
    }
}

/// The calls at which `function` lets other tiles run.
pub fn waits_in(function: Value) -> Vec<(Value, Primitive)> {
    calls_in(function).into_iter().filter(|(_, primitive)| primitive.suspends()).collect()
}

pub fn yields(function: Value) -> bool {
    calls_in(function).iter().any(|&(_, found)| found == Primitive::Yield)
}

/// Whether the results may depend on the order in which work-items run, because some wait for others or count on lock
/// step. Such a kernel must keep one tile.
pub fn sees_schedule(function: Value) -> bool {
    calls_in(function).iter().any(|&(_, found)| matches!(found, Primitive::Yield | Primitive::InStep))
}
