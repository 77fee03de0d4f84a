//! The loops over the tiles of a group range.

use weft_ir::Primitive;
use weft_ir::edit::CountedLoop;
use weft_llvm::{Block, Builder, Module, Type, Value};

use crate::options::Extent;
use crate::tile::Tile;

pub struct Space<'a> {
    pub module: &'a Module,
    pub tile: Tile,
    pub extents: [Extent; 3],
    /// The bytes between two tiles' private memory.
    pub stride: u64,
}

pub struct Walk {
    /// Outermost first, each with its number of tiles.
    loops: Vec<(CountedLoop, Value)>,
    first_item: [Value; 3],
    pub private: Value,
}

impl Walk {
    /// Leaves `build` where one tile runs.
    pub fn open(space: &Space, build: &Builder) -> Self {
        let mut walk = Self {
            loops: Vec::new(),
            first_item: [Value::i32(0); 3],
            private: Primitive::Private.call(space.module, build, &[]),
        };
        let mut number = Value::i32(0);
        for dim in (0..3).rev() {
            let step = Value::i32(space.tile.size(dim) as i32);
            let end = match space.extents[dim] {
                Extent::Exactly(size) if size <= space.tile.size(dim) => continue,
                Extent::Exactly(size) => Value::i32(size as i32),
                _ => Primitive::Extent.call_for(space.module, build, dim),
            };
            let count = build.udiv(build.add(end, build.sub(step, Value::i32(1))), step);
            let before = build.mul(number, count).set_no_wrap(true, true);
            let each = CountedLoop::open(build, Type::i32());
            walk.first_item[dim] = build.mul(each.index, step).set_no_wrap(true, true);
            number = build.add(before, each.index).set_no_wrap(true, true);
            walk.loops.push((each, count));
        }
        let offset = build.mul(build.zext(number, Type::i64()), Value::i64(space.stride as i64));
        walk.private = build.offset(walk.private, offset);
        walk
    }

    /// Makes `blocks` speak of the current tile.
    pub fn enter(&self, blocks: &[Block]) {
        for inst in blocks.iter().flat_map(|block| block.instructions()) {
            match Primitive::of(inst) {
                Some(Primitive::Item) => inst.replace_and_erase(self.first_item[weft_ir::primitive::dimension(inst)]),
                Some(Primitive::Private) => inst.replace_and_erase(self.private),
                _ => {}
            }
        }
    }

    /// Goes on to the next tile, and leaves `build` after the last.
    pub fn close(self, build: &Builder) {
        self.loops.into_iter().rev().for_each(|(each, count)| each.close(build, count));
    }
}
