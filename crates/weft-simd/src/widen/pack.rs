//! Emits [packs](crate::plan::packs), and converts between their order and one vector for each member.
//!
//! A pack is held as chunks. Each is recorded under the member of its number, in place of that member's own vector.

use weft_llvm::Value;

use super::{Widener, shuffle};
use crate::plan::packs::{Pack, Varies, columns, varies};

impl Widener<'_> {
    /// The members that hold a chunk.
    pub(super) fn holders<'p>(&self, pack: &'p Pack) -> &'p [Value] {
        &pack.members[..pack.members.len() * self.tile.lanes as usize / pack.width as usize]
    }

    pub(super) fn define_chunks(&mut self, pack: &Pack, part: usize, chunks: Vec<Value>) {
        for (&holder, chunk) in pack.members.iter().zip(chunks) {
            self.define(holder, self.shape(holder).sources, part, chunk);
        }
    }

    fn held(&self, pack: &Pack, part: usize) -> Vec<Value> {
        self.holders(pack).iter().map(|holder| self.values[holder][part]).collect()
    }

    /// The vector of each member.
    pub(super) fn unpack(&self, pack: &Pack, part: usize) -> Vec<Value> {
        shuffle::deinterleave(&self.build, &shuffle::rechunk(&self.build, self.held(pack, part), self.tile.lanes))
    }

    /// Chunks in which `element` finds each element in `vector`, from its place in the pack.
    fn deal(&self, pack: &Pack, vector: Value, element: impl Fn(i32) -> i32) -> Vec<Value> {
        let (width, poison) = (pack.width as i32, vector.ty().poison());
        let chunk = |at: i32| self.build.shuffle(vector, poison, (at * width..(at + 1) * width).map(&element));
        (0..self.holders(pack).len() as i32).map(chunk).collect()
    }

    /// Chunks that have each lane of `vector` once for each member.
    pub(super) fn repeat_lanes(&self, pack: &Pack, vector: Value) -> Vec<Value> {
        self.deal(pack, vector, |at| at / pack.members.len() as i32)
    }

    /// `column`, which has a value for each member, in the order of `pack`.
    pub(super) fn chunks(&mut self, pack: &Pack, column: &[Value], part: usize) -> Vec<Value> {
        if let Some(source) = self.packs.holding(column) {
            return self.held(source, part);
        }
        let (first, count) = (column[0], column.len() as u32);
        match varies(column, |value| self.shape(value)) {
            Varies::Never => vec![self.build.splat(self.scalar(first, part), pack.width); self.holders(pack).len()],
            Varies::ByMember => {
                let insert =
                    |vector, (&value, at)| self.build.insert_element(vector, self.scalar(value, part), Value::i32(at));
                let once = column.iter().zip(0..).fold(first.ty().vector(count).poison(), insert);
                self.deal(pack, once, |at| at % count as i32)
            }
            Varies::ByLane => {
                let vector = self.vector(first, part);
                self.repeat_lanes(pack, vector)
            }
            Varies::ByBoth => {
                let vectors: Vec<_> = column.iter().map(|&value| self.vector(value, part)).collect();
                shuffle::rechunk(&self.build, shuffle::interleave(&self.build, &vectors), pack.width)
            }
        }
    }

    /// For a pack that neither moves memory nor is of phis.
    pub(super) fn emit_pack(&mut self, pack: &Pack) {
        let (inst, columns) = (pack.anchor, columns(&pack.members));
        for part in self.leaders(self.shape(inst).sources) {
            let inputs: Vec<_> = columns.iter().map(|column| self.chunks(pack, column, part)).collect();
            let chunk = |at: usize| {
                let operands: Vec<_> = inputs.iter().map(|chunks| chunks[at]).collect();
                self.operate(inst, inst.ty().vector(pack.width), &operands)
            };
            let chunks = (0..self.holders(pack).len()).map(chunk).collect();
            self.define_chunks(pack, part, chunks);
        }
    }
}
