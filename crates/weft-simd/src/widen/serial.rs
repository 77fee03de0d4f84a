//! Runs an instruction for one lane after another, with its operands and results in stack arrays.

use weft_llvm::names::*;
use weft_llvm::{Builder, Type, Value};

use super::code::{Code, TEMPORARY_ALIGN};
use super::mask;
use super::memory::address::Indexed;
use super::values::Values;

/// If `unrolled`, a vector with all lanes on gets a copy of `inst` for each, in place of the loop.
pub fn emit(values: &mut Values, inst: Value, part: usize, unrolled: bool) -> Value {
    let (code, build) = (values.code, &values.code.build);
    let mut arrays = Arrays { code, used: 0 };
    let operands: Vec<_> = inst.operands().into_iter().map(|operand| arrays.operand(values, operand, part)).collect();
    let result = (!inst.ty().is_void() && inst.is_used()).then(|| arrays.reserve(inst.ty()));
    let run = |lane: Value| {
        let operands: Vec<_> = operands.iter().map(|operand| operand.lane(build, lane)).collect();
        let copy = code.copy_with(inst, &operands);
        result.iter().for_each(|result| result.store_lane(build, lane, copy));
    };

    let lanes = values.lanes_on(values.shape(inst).sources, part);
    let straight = |_: &mut Values| {
        (0..code.tile.lanes).for_each(|lane| run(Value::i64(lane.into())));
        Vec::new()
    };
    let looped = |_: &mut Values| {
        for_each_lane(code, lanes, run);
        Vec::new()
    };
    values.either(if unrolled { mask::all(build, lanes) } else { Value::bool(false) }, straight, looped);
    result.map_or(lanes, |result| result.load(code))
}

fn for_each_lane(code: &Code, lanes: Value, run: impl Fn(Value)) {
    let build = &code.build;
    let [body, after] = [(); 2].map(|()| code.new_block());
    let (bits, zero) = (build.zext(mask::bits(build, lanes), Type::i64()), Value::i64(0));
    let before = build.cond_br(build.icmp(LLVMIntNE, bits, zero), body, after).block();
    build.seek_end(body);
    let left = build.phi(Type::i64(), &[(bits, before)]);
    run(build.intrinsic("llvm.cttz", &[Type::i64()], &[left, Value::bool(true)]));
    let rest = build.and(left, build.sub(left, Value::i64(1)));
    left.add_incoming(rest, body);
    let repeat = build.cond_br(build.icmp(LLVMIntNE, rest, zero), body, after);
    repeat.set_metadata("llvm.loop", Some(weft_ir::edit::never_unroll()));
    build.seek_end(after);
}

/// Hands out the stack arrays of one instruction.
struct Arrays<'a> {
    code: &'a Code<'a>,
    used: usize,
}

impl Arrays<'_> {
    fn reserve(&mut self, ty: Type) -> Spilled {
        if ty.bits() == 0 {
            let members = (0..ty.count() as u32).map(|at| self.reserve(ty.member(at))).collect();
            return Spilled::Members { members, ty };
        }
        self.used += 1;
        let array = self.code.temporary(stored_type(ty).array(self.code.tile.lanes.into()), self.used);
        Spilled::Lanes { array, element: ty }
    }

    fn spill(&mut self, wide: Value, ty: Type) -> Spilled {
        let spilled = self.reserve(ty);
        spilled.store(&self.code.build, wide);
        spilled
    }

    fn operand(&mut self, values: &mut Values, value: Value, part: usize) -> Operand {
        if let Some(step) = values.shape(value).step() {
            Operand::Strided(values.scalar(value, part), step)
        } else if value.ty().is_ptr()
            && let Some(indexed) = Indexed::of(values, value, part)
        {
            Operand::Indexed(indexed, self.spill(indexed.index, indexed.index.ty().element()))
        } else {
            Operand::Varying(self.spill(values.vector(value, part), value.ty()))
        }
    }
}

enum Operand {
    Strided(Value, i64),
    Indexed(Indexed, Spilled),
    Varying(Spilled),
}

impl Operand {
    fn lane(&self, build: &Builder, lane: Value) -> Value {
        match *self {
            Self::Strided(base, 0) => base,
            Self::Strided(base, step) => {
                let distance = build.mul(lane, Value::i64(step));
                if base.ty().is_ptr() {
                    build.offset(base, distance)
                } else {
                    build.add(base, build.sext(distance, base.ty()))
                }
            }
            Self::Indexed(indexed, ref index) => {
                // LLVM would extract the indices from the vector instead. Zen 4 then guesses that each access hits the
                // one before it, and a histogram takes ten times as long.
                let index = index.load_lane(build, lane);
                indexed.at(build, if index.is(LLVMLoad) { index.set_volatile(true) } else { index })
            }
            Self::Varying(ref spilled) => spilled.load_lane(build, lane),
        }
    }
}

/// A widened value on the stack.
enum Spilled {
    Lanes { array: Value, element: Type },
    Members { members: Vec<Spilled>, ty: Type },
}

/// What arrays hold of `ty`: vectors pack odd integers, and arrays do not.
fn stored_type(ty: Type) -> Type {
    if ty.is_int() { Type::int(ty.bits().next_power_of_two().max(8)) } else { ty }
}

fn convert(build: &Builder, value: Value, element: Type) -> Value {
    if element.is_int() { build.zext(value, value.ty().with_scalar(element)) } else { value }
}

impl Spilled {
    fn store(&self, build: &Builder, wide: Value) {
        match *self {
            Self::Lanes { array, element } => {
                build.store(convert(build, wide, stored_type(element)), array).set_alignment(TEMPORARY_ALIGN);
            }
            Self::Members { ref members, .. } => {
                members.iter().zip(0..).for_each(|(to, at)| to.store(build, build.extract(wide, at)))
            }
        }
    }

    fn load(&self, code: &Code) -> Value {
        let build = &code.build;
        match *self {
            Self::Lanes { array, element } => {
                let stored = stored_type(element).vector(code.tile.lanes);
                convert(build, build.load(stored, array).set_alignment(TEMPORARY_ALIGN), element)
            }
            Self::Members { ref members, ty } => {
                build.aggregate(code.wide_type(ty), members.iter().map(|from| from.load(code)))
            }
        }
    }

    fn store_lane(&self, build: &Builder, lane: Value, value: Value) {
        match *self {
            Self::Lanes { array, element } => {
                let stored = stored_type(element);
                build.store(convert(build, value, stored), build.inbounds_gep(stored, array, &[lane]));
            }
            Self::Members { ref members, .. } => {
                members.iter().zip(0..).for_each(|(to, at)| to.store_lane(build, lane, build.extract(value, at)));
            }
        }
    }

    fn load_lane(&self, build: &Builder, lane: Value) -> Value {
        match *self {
            Self::Lanes { array, element } => {
                let stored = stored_type(element);
                convert(build, build.load(stored, build.inbounds_gep(stored, array, &[lane])), element)
            }
            Self::Members { ref members, ty } => {
                build.aggregate(ty, members.iter().map(|from| from.load_lane(build, lane)))
            }
        }
    }
}
