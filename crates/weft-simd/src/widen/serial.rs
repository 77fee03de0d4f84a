//! Runs an instruction for one lane after another, with its operands and results in stack arrays.

use weft_llvm::names::*;
use weft_llvm::{Type, Value};

use super::address::Indexed;
use super::{Widener, mask};
use crate::Effort;
use crate::analysis::effects;

/// A widened value on the stack.
enum Spilled {
    Lanes { array: Value, element: Type },
    Members { members: Vec<Spilled>, ty: Type },
}

enum Operand {
    Strided(Value, i64),
    Indexed(Indexed, Spilled),
    Varying(Spilled),
}

/// What arrays hold of `ty`: vectors pack odd integers, and arrays do not.
fn stored_type(ty: Type) -> Type {
    if ty.is_int() { Type::int(ty.bits().next_power_of_two().max(8)) } else { ty }
}

impl Widener<'_> {
    pub(super) fn emit_lane_by_lane(&mut self, inst: Value, part: usize) -> Value {
        let mut used = 0;
        let operands: Vec<_> =
            inst.operands().into_iter().map(|operand| self.operand(operand, part, &mut used)).collect();
        let result = (!inst.ty().is_void() && inst.is_used()).then(|| self.reserve(inst.ty(), &mut used));
        let run = |this: &Self, lane: Value| {
            let operands: Vec<_> = operands.iter().map(|operand| this.lane_of(operand, lane)).collect();
            let copy = this.with_operands(inst, &operands);
            result.iter().for_each(|result| this.store_lane(result, lane, copy));
        };

        let lanes = self.lanes_of(&self.mask, self.shape(inst).sources, part);
        let unrolls = self.options.effort == Effort::Full && effects::pointer(inst).is_some() && self.tile.lanes <= 16;
        let straight = if unrolls { mask::all(&self.build, lanes) } else { Value::bool(false) };
        let each = |this: &mut Self| {
            (0..this.tile.lanes).for_each(|lane| run(this, Value::i64(lane.into())));
            Vec::new()
        };
        self.either(straight, each, |this| {
            this.for_each_lane(lanes, run);
            Vec::new()
        });
        result.map_or(lanes, |result| self.reload(&result))
    }

    fn for_each_lane(&self, lanes: Value, run: impl Fn(&Self, Value)) {
        let build = &self.build;
        let [body, after] = [(); 2].map(|()| self.function.append_block(""));
        let (bits, zero) = (build.zext(mask::bits(build, lanes), Type::i64()), Value::i64(0));
        let before = build.cond_br(build.icmp(LLVMIntNE, bits, zero), body, after).block();
        build.seek_end(body);
        let left = build.phi(Type::i64(), &[(bits, before)]);
        run(self, build.intrinsic("llvm.cttz", &[Type::i64()], &[left, Value::bool(true)]));
        let rest = build.and(left, build.sub(left, Value::i64(1)));
        left.add_incoming(rest, body);
        build
            .cond_br(build.icmp(LLVMIntNE, rest, zero), body, after)
            .set_metadata("llvm.loop", Some(crate::edit::never_unroll()));
        build.seek_end(after);
    }

    fn operand(&mut self, value: Value, part: usize, used: &mut usize) -> Operand {
        if let Some(step) = self.shape(value).step() {
            return Operand::Strided(self.scalar(value, part), step);
        }
        let indexed = if value.ty().is_ptr() { self.indexed(value, part) } else { None };
        let (vector, ty) = match indexed {
            Some(indexed) => (indexed.index, indexed.index.ty().element()),
            None => (self.vector(value, part), value.ty()),
        };
        let spilled = self.reserve(ty, used);
        self.spill(&spilled, vector);
        match indexed {
            Some(indexed) => Operand::Indexed(indexed, spilled),
            None => Operand::Varying(spilled),
        }
    }

    fn lane_of(&self, operand: &Operand, lane: Value) -> Value {
        match operand {
            Operand::Strided(base, 0) => *base,
            Operand::Strided(base, step) => self.advance(*base, self.build.mul(lane, Value::i64(*step))),
            Operand::Indexed(indexed, spilled) => indexed.at(&self.build, self.load_lane(spilled, lane)),
            Operand::Varying(spilled) => self.load_lane(spilled, lane),
        }
    }

    fn reserve(&mut self, ty: Type, used: &mut usize) -> Spilled {
        if ty.bits() == 0 {
            return Spilled::Members {
                members: (0..ty.count() as u32).map(|at| self.reserve(ty.member(at), used)).collect(),
                ty,
            };
        }
        *used += 1;
        Spilled::Lanes { array: self.temporary(stored_type(ty).array(self.tile.lanes.into()), *used), element: ty }
    }

    fn convert(&self, value: Value, element: Type) -> Value {
        if element.is_int() { self.build.zext(value, value.ty().with_scalar(element)) } else { value }
    }

    fn spill(&self, to: &Spilled, wide: Value) {
        match *to {
            Spilled::Lanes { array, element } => {
                _ = self.build.store(self.convert(wide, stored_type(element)), array).set_alignment(64)
            }
            Spilled::Members { ref members, .. } => {
                members.iter().zip(0..).for_each(|(to, at)| self.spill(to, self.build.extract(wide, at)))
            }
        }
    }

    fn reload(&self, from: &Spilled) -> Value {
        match *from {
            Spilled::Lanes { array, element } => self.convert(
                self.build.load(stored_type(element).vector(self.tile.lanes), array).set_alignment(64),
                element,
            ),
            Spilled::Members { ref members, ty } => {
                self.build.aggregate(self.wide_type(ty), members.iter().map(|from| self.reload(from)))
            }
        }
    }

    fn load_lane(&self, from: &Spilled, lane: Value) -> Value {
        match *from {
            Spilled::Lanes { array, element } => {
                let stored = stored_type(element);
                self.convert(self.build.load(stored, self.build.inbounds_gep(stored, array, &[lane])), element)
            }
            Spilled::Members { ref members, ty } => {
                self.build.aggregate(ty, members.iter().map(|from| self.load_lane(from, lane)))
            }
        }
    }

    fn store_lane(&self, to: &Spilled, lane: Value, value: Value) {
        match *to {
            Spilled::Lanes { array, element } => {
                let stored = stored_type(element);
                self.build.store(self.convert(value, stored), self.build.inbounds_gep(stored, array, &[lane]));
            }
            Spilled::Members { ref members, .. } => {
                members.iter().zip(0..).for_each(|(to, at)| self.store_lane(to, lane, self.build.extract(value, at)));
            }
        }
    }
}
