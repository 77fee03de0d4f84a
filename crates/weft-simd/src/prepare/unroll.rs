//! Unrolls loops in which each lane walks a row of its own.
//!
//! One step of such a loop is a gather or a scatter. Several are a run for each lane, which `analysis::access` bundles.

use weft_ir::effects;
use weft_llvm::{Block, Module, Value};

use crate::analysis::access::{Pattern, conflict};
use crate::analysis::{Facts, slope};
use crate::tile::Tile;

/// A loop property that outlives the unrolling.
const FACTOR: &str = "weft.unrolled";
const MAX_BODY: usize = 64;
/// The bytes of a row that one unrolled step covers.
const RUN: u32 = 32;

/// Asks LLVM to unroll each such loop, and returns whether there is one.
pub fn mark_row_walks(module: &Module, function: Value) -> Result<bool, String> {
    let facts = Facts::new(module, function, &Tile { lanes: 16, ..Tile::SCALAR })?;
    let mut found = false;
    for (header, _) in facts.cfg.loops().filter(|&(header, repeat)| repeat == header + 1) {
        let Some(block) = facts.cfg.block(header) else { continue };
        let body = block.instructions();
        let can_move = |access: Value| {
            let mut others = body.iter().filter(|&&other| other != access && effects::touches_memory(other));
            !others.any(|&other| conflict(access, other, effects::is_plain_access(other)))
        };
        let walks = |&access: &Value| {
            facts.accesses.of(access).filter(|bundle| bundle.pattern == Pattern::Scattered)?;
            let size = effects::accessed_type(access).bits() / 8;
            let step = slope::per_iteration(&facts, effects::pointer(access)?, header)?;
            (step == size.into() && can_move(access)).then_some(size)
        };
        let uniform = facts.cfg.condition(header).is_some_and(|condition| facts.shapes.of(condition).is_uniform());
        if uniform
            && body.len() <= MAX_BODY
            && let (Some(size), Some(end)) = (body.iter().find_map(walks), block.terminator())
        {
            let count = Value::i32((RUN / size).min(16) as i32);
            let property = |name| Value::md_node(&[Value::md_string(name), count]);
            end.set_metadata("llvm.loop", Some(Value::md_loop(&["llvm.loop.unroll.count", FACTOR].map(property))));
            found = true;
        }
    }
    Ok(found)
}

/// The steps of the source that one pass through the loop with this latch makes.
pub fn unrolled_by(latch: Block) -> Option<u64> {
    let properties = latch.terminator()?.metadata("llvm.loop")?.md_members();
    properties.into_iter().skip(1).find_map(|property| match property.md_members()[..] {
        [name, count] if name.as_md_string().as_deref() == Some(FACTOR) => count.as_uint(),
        _ => None,
    })
}
