//! Runs a tile's function over the whole group range, cutting it where tiles wait for each other.
//!
//! A *region* is what a tile runs from the start, a barrier or a yield up to the next one. Where all tiles provably
//! meet the same barriers, each region is a loop over the range (`lockstep`). Otherwise each tile has a state of its own
//! (`independent`), which is right for any control flow, work-items that return early included.

mod independent;
mod lockstep;
mod save;
mod walk;

use rustc_hash::FxHashSet;
use weft_ir::cfg::Cfg;
use weft_ir::{Primitive, edit, effects};
use weft_llvm::names::*;
use weft_llvm::{Block, Builder, Module, Value, space};

use self::walk::{Space, Walk};
use crate::analysis::primitive::waits_in;
use crate::analysis::shape::{Shapes, Sources, UNCHANGING};
use crate::options::{Effort, Extent, Options};
use crate::tile::Tile;

/// LLVM's time grows much faster than the number of loops in a row, so past this many tiles run independently.
const MAX_LOOPS: usize = 120;

pub struct PrivateUse {
    pub bytes: u64,
    pub per_tile: bool,
}

/// A block that starts a region. Its only predecessor ends the regions that lead here.
#[derive(Clone, Copy)]
struct Resume {
    block: Block,
    is_barrier: bool,
}

pub fn loop_over_range(
    module: &Module,
    function: Value,
    tile: Tile,
    bytes: u64,
    options: &Options,
) -> Result<PrivateUse, String> {
    let mut space = Space { module, tile, extents: options.extents, stride: 0 };
    let walked = |&dim: &usize| !matches!(options.extents[dim], Extent::Exactly(size) if size <= tile.size(dim));
    let dimensions = (0..3).filter(walked).count();
    if dimensions == 0 {
        waits_in(function).into_iter().for_each(|(call, _)| call.erase());
    }
    if waits_in(function).is_empty() {
        without_waits(function, &space);
        return Ok(PrivateUse { bytes, per_tile: false });
    }

    function.run_passes(crate::prepare::CANONICAL, Some(options.machine))?;
    // Backwards, since a split gives the start of its block to a new one.
    let resumes: Vec<_> =
        waits_in(function).into_iter().rev().map(|(call, primitive)| split(call, primitive)).collect();
    let affordable = options.effort > Effort::None && resumes.len() * dimensions <= MAX_LOOPS;
    let regions = affordable.then(|| lockstep::regions(function, &resumes)).flatten();
    regions.as_deref().inspect(|regions| mark_broadcasts(regions));
    let facts = regions.as_ref().and(Cfg::new(function)).map(|cfg| (Shapes::new(&cfg, module.layout(), 0, []), cfg));
    let shapes = facts.filter(|(shapes, cfg)| in_lockstep(cfg, shapes, &resumes)).map(|(shapes, _)| shapes);
    let regions = regions.filter(|_| shapes.is_some());

    let mut saved = save::save(module, function, &resumes, shapes.as_ref(), bytes);
    let state = saved.reserve(4, 4);
    space.stride = saved.stride();
    match regions {
        Some(regions) => lockstep::emit(function, &space, &regions, &saved.shared),
        None => independent::emit(function, &space, &resumes, state),
    }
    if options.effort > Effort::None {
        // Now, before an outer loop makes the variables look alive from one range to the next.
        function.run_passes("simplifycfg,sroa", Some(options.machine))?;
    }
    Ok(PrivateUse { bytes: space.stride, per_tile: true })
}

fn split(call: Value, primitive: Primitive) -> Resume {
    let block = call.block();
    block.split_off_head(call);
    call.erase();
    Resume { block, is_barrier: primitive == Primitive::Barrier }
}

/// Marks the loads of local memory in regions that write none of it. One address gives each tile the same there.
fn mark_broadcasts(regions: &[Vec<Block>]) {
    let space = |inst: Value| effects::pointer(inst).and_then(effects::address_space);
    let writes_local = |inst: Value| {
        effects::writes(inst) && !effects::is_hint(inst) && space(inst).is_none_or(|space| space == space::LOCAL)
    };
    let changes = |region: &&Vec<Block>| region.iter().flat_map(|block| block.instructions()).any(writes_local);
    let changing: FxHashSet<_> = regions.iter().filter(changes).flatten().collect();
    let still = regions.iter().flatten().filter(|block| !changing.contains(block));
    for inst in still.flat_map(|block| block.instructions()) {
        if inst.is(LLVMLoad) && space(inst) == Some(space::LOCAL) {
            inst.set_metadata(UNCHANGING, Some(Value::md_node(&[])));
        }
    }
}

/// Whether no barrier depends on a branch that tiles may take differently.
fn in_lockstep(cfg: &Cfg, shapes: &Shapes, resumes: &[Resume]) -> bool {
    let resumes_at: FxHashSet<_> = resumes.iter().filter_map(|resume| cfg.node_of(resume.block)).collect();
    let differs = |&node: &usize| cfg.condition(node).is_some_and(|test| shapes.of(test).sources.meets(Sources::ITEM));
    resumes.iter().all(|resume| resume.is_barrier)
        && !(0..cfg.end())
            .filter(differs)
            .flat_map(|node| cfg.controlled_by(node))
            .any(|node| resumes_at.contains(&node))
}

fn without_waits(function: Value, space: &Space) {
    let body = function.blocks();
    let build = Builder::at_end(edit::prepend_entry(function));
    let walk = Walk::open(space, &build);
    build.br(body[0]);
    let done = function.append_block("");
    edit::redirect_returns(&body, done);
    walk.enter(&body);
    build.seek_end(done);
    walk.close(&build);
    build.ret(None);
}
