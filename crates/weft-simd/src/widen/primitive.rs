//! The primitives: a work-item's place, and what the lanes of a vector do together.

use weft_llvm::names::*;
use weft_llvm::{Builder, Type, Value};

use super::{Widener, mask, shuffle};
use crate::analysis::shape::Sources;
use crate::primitive::{self, Primitive};

impl Widener<'_> {
    pub(super) fn emit_primitive(&mut self, call: Value, primitive: Primitive, part: usize) -> Value {
        let (build, lanes) = (&self.build, Value::i32(self.tile.lanes as i32));
        match primitive {
            Primitive::Item(dim) => self.first_item(dim, part),
            Primitive::Private => build.offset(
                primitive::private(self.module, build),
                Value::i64(self.part_bytes.wrapping_mul(part as u64) as i64),
            ),
            Primitive::Lane => Value::i32(0),
            // Lanes run in step, so a sub-group has nothing to wait for.
            Primitive::Lanes | Primitive::SubGroupBarrier => lanes,
            Primitive::SubGroupId => {
                let rows = |rows, dim| {
                    build.add(build.mul(rows, primitive::extent(self.module, build, dim)), self.first_item(dim, part))
                };
                build.udiv([1, 0].into_iter().fold(self.first_item(2, part), rows), lanes)
            }
            Primitive::Ballot => {
                let votes = self.votes(call.operand(0), part);
                self.build.zext(mask::bits(&self.build, votes), call.ty())
            }
            Primitive::Any if self.tile.agrees_on(self.shape(call.operand(0))) => self.scalar(call.operand(0), 0),
            Primitive::Any => {
                let votes = (0..self.tile.parts()).map(|part| self.votes(call.operand(0), part)).collect();
                self.any_of(&mask::Mask { parts: votes, occupied: false }, Sources::NONE, 0)
            }
            Primitive::Shuffle => self.emit_shuffle(call, part),
            Primitive::Barrier | Primitive::Yield | Primitive::Extent(_) | Primitive::Fixed => build.copy(call),
        }
    }

    fn first_item(&self, dim: usize, part: usize) -> Value {
        let offset = Value::i32(self.tile.offset(part, dim) as i32);
        self.build.add(primitive::item(self.module, &self.build, dim), offset).set_no_wrap(true, true)
    }

    fn votes(&mut self, vote: Value, part: usize) -> Value {
        let votes = self.vector(vote, part);
        mask::and(&self.build, self.mask.parts[part], self.build.freeze(votes))
    }

    fn emit_shuffle(&mut self, call: Value, part: usize) -> Value {
        let (value, lane, last) = (call.operand(0), call.operand(1), self.tile.lanes as i32 - 1);
        if self.shape(value).is_uniform() {
            return self.scalar(value, part);
        }
        let values = self.frozen_vector(value, part);
        if self.shape(lane).is_uniform() {
            return self.build.extract_element(values, self.build.and(self.scalar(lane, part), Value::i32(last)));
        }
        let sources = self.vector(lane, part);
        let build = &self.build;
        let sources = build.and(sources, sources.ty().const_int(last.into()));
        let constants = (0..self.tile.lanes).map(|lane| Some(sources.const_member(lane)?.as_int()? as i32));
        if let Some(order) = constants.collect::<Option<Vec<_>>>() {
            return build.shuffle(values, values.ty().poison(), order);
        }
        // LLVM finds a permutation by variable indices only within one register, and SSE has none for words.
        let bits = self.options.unit.bits;
        let width = if bits < 256 { self.tile.lanes } else { self.tile.lanes.min(bits / 32) };
        let tables = shuffle::rechunk(build, vec![values], width);
        let look_up = |sources: Value| {
            let constant = |value: u32| sources.ty().const_int(value.into());
            let within = build.and(sources, constant(width - 1));
            let choices = tables.iter().zip(0..).map(|(&table, number)| (permute(build, table, within), number));
            let choose = |(below, _), (chosen, number)| {
                (build.select(build.icmp(LLVMIntSLT, sources, constant(number * width)), below, chosen), number)
            };
            choices.reduce(choose).map_or(sources, |(chosen, _)| chosen)
        };
        let pieces = shuffle::rechunk(build, vec![sources], width).into_iter().map(look_up).collect();
        shuffle::rechunk(build, pieces, self.tile.lanes)[0]
    }
}

fn permute(build: &Builder, table: Value, indices: Value) -> Value {
    let pick = |lane| build.extract_element(table, build.cast(LLVMZExt, build.extract(indices, lane), Type::i64()));
    build.aggregate(table.ty(), (0..table.ty().count() as u32).map(pick))
}
