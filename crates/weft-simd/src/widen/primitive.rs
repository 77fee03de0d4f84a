//! The primitives: a work-item's place, and what the lanes of a vector do together.

use weft_ir::Primitive;
use weft_llvm::names::*;
use weft_llvm::{Builder, Type, Value};

use super::Context;
use super::code::Code;
use super::values::Values;
use super::{any, mask, shuffle};

/// Narrower registers have no permutation of words by variable indices.
const LEAST_PERMUTED_BITS: u32 = 256;

pub fn emit(values: &mut Values, context: &Context, call: Value, primitive: Primitive, part: usize) -> Value {
    let (code, build) = (values.code, &values.code.build);
    let lanes = Value::i32(code.tile.lanes as i32);
    match primitive {
        Primitive::Item => first_item(code, weft_ir::primitive::dimension(call), part),
        Primitive::Private => {
            let offset = Value::i64(context.part_bytes.wrapping_mul(part as u64) as i64);
            build.offset(Primitive::Private.call(code.module, build, &[]), offset)
        }
        Primitive::Lane => Value::i32(0),
        Primitive::Lanes => lanes,
        Primitive::SubGroupId => build.udiv(linear_id(code, part), lanes),
        Primitive::Ballot => build.zext(mask::bits(build, votes(values, call.operand(0), part)), call.ty()),
        Primitive::Any => any::emit(values, call.operand(0)),
        Primitive::Shuffle => emit_shuffle(values, call, part, context.register_bits),
        Primitive::Barrier | Primitive::Yield => build.copy(call),
        _ => unreachable!("the plan leaves {primitive:?} to the back end"),
    }
}

fn emit_shuffle(values: &mut Values, call: Value, part: usize, register_bits: u32) -> Value {
    let Code { build, tile, .. } = values.code;
    let (value, lane, last) = (call.operand(0), call.operand(1), tile.lanes as i32 - 1);
    if values.shape(value).is_uniform() {
        return values.scalar(value, part);
    }
    let table = values.frozen_vector(value, part);
    if values.shape(lane).is_uniform() {
        return build.extract_element(table, build.and(values.scalar(lane, part), Value::i32(last)));
    }
    let sources = values.vector(lane, part);
    let sources = build.and(sources, sources.ty().const_int(last.into()));
    let constants = (0..tile.lanes).map(|lane| Some(sources.const_member(lane)?.as_int()? as i32));
    if let Some(order) = constants.collect::<Option<Vec<_>>>() {
        return build.shuffle(table, table.ty().poison(), order);
    }
    // LLVM finds a permutation by variable indices only within one register.
    let width = if register_bits < LEAST_PERMUTED_BITS { tile.lanes } else { tile.lanes.min(register_bits / 32) };
    let tables = shuffle::rechunk(build, vec![table], width);
    let pieces = shuffle::rechunk(build, vec![sources], width).into_iter();
    shuffle::rechunk(build, pieces.map(|sources| look_up(build, &tables, sources)).collect(), tile.lanes)[0]
}

fn first_item(code: &Code, dim: usize, part: usize) -> Value {
    let offset = Value::i32(code.tile.offset(part, dim) as i32);
    code.build.add(Primitive::Item.call_for(code.module, &code.build, dim), offset).set_no_wrap(true, true)
}

/// Of the part's first work-item, in the group range.
fn linear_id(code: &Code, part: usize) -> Value {
    let build = &code.build;
    let rows = |rows, dim| {
        build.add(build.mul(rows, Primitive::Extent.call_for(code.module, build, dim)), first_item(code, dim, part))
    };
    [1, 0].into_iter().fold(first_item(code, 2, part), rows)
}

fn votes(values: &mut Values, vote: Value, part: usize) -> Value {
    let (build, votes) = (&values.code.build, values.vector(vote, part));
    mask::and(build, values.mask.parts[part], build.freeze(votes))
}

/// The elements at `indices` of `tables`, which are as long as `indices` and lie end to end.
fn look_up(build: &Builder, tables: &[Value], indices: Value) -> Value {
    let (width, constant) = (indices.ty().count() as i64, |value| indices.ty().const_int(value));
    let within = build.and(indices, constant(width - 1));
    let choose = |below, (&table, number): (&Value, i64)| {
        let chosen = permute(build, table, within);
        build.select(build.icmp(LLVMIntSLT, indices, constant(number * width)), below, chosen)
    };
    tables[1..].iter().zip(1..).fold(permute(build, tables[0], within), choose)
}

fn permute(build: &Builder, table: Value, indices: Value) -> Value {
    let pick = |lane| build.extract_element(table, build.cast(LLVMZExt, build.extract(indices, lane), Type::i64()));
    build.aggregate(table.ty(), (0..table.ty().count() as u32).map(pick))
}
