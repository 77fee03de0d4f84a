//! Emits [packs](crate::plan::packs), and converts between their order and one vector for each member.
//!
//! A pack is held as chunks. Each is recorded under the member of its number, in place of that member's own vector.

use weft_llvm::Value;

use super::Values;
use crate::plan::packs::{Pack, Varies, columns, varies};
use crate::widen::code::Code;
use crate::widen::{operation, shuffle};

/// The members that hold a chunk.
pub fn holders<'p>(code: &Code, pack: &'p Pack) -> &'p [Value] {
    &pack.members[..pack.members.len() * code.tile.lanes as usize / pack.width as usize]
}

pub fn define(values: &mut Values, pack: &Pack, part: usize, chunks: Vec<Value>) {
    for (&holder, chunk) in pack.members.iter().zip(chunks) {
        values.define(holder, values.shape(holder).sources, part, chunk);
    }
}

fn held(values: &Values, pack: &Pack, part: usize) -> Vec<Value> {
    holders(values.code, pack).iter().map(|holder| values.defined[holder][part]).collect()
}

/// The vector of each member.
pub fn unpack(values: &Values, pack: &Pack, part: usize) -> Vec<Value> {
    let Code { build, tile, .. } = values.code;
    shuffle::deinterleave(build, &shuffle::rechunk(build, held(values, pack, part), tile.lanes))
}

/// Chunks in which `element` finds each element in `vector`, from its place in the pack.
fn deal(code: &Code, pack: &Pack, vector: Value, element: impl Fn(i32) -> i32) -> Vec<Value> {
    let (width, poison) = (pack.width as i32, vector.ty().poison());
    let chunk = |at: i32| code.build.shuffle(vector, poison, (at * width..(at + 1) * width).map(&element));
    (0..holders(code, pack).len() as i32).map(chunk).collect()
}

/// Chunks that have each lane of `vector` once for each member.
pub fn repeat_lanes(code: &Code, pack: &Pack, vector: Value) -> Vec<Value> {
    deal(code, pack, vector, |at| at / pack.members.len() as i32)
}

/// `column`, which has a value for each member, in the order of `pack`.
pub fn chunks(values: &mut Values, pack: &Pack, column: &[Value], part: usize) -> Vec<Value> {
    if let Some(source) = values.plan.packs.holding(column) {
        return held(values, source, part);
    }
    let (code, build) = (values.code, &values.code.build);
    let (first, count) = (column[0], column.len() as u32);
    match varies(column, |value| values.shape(value)) {
        Varies::Never => vec![build.splat(values.scalar(first, part), pack.width); holders(code, pack).len()],
        Varies::ByMember => {
            let insert =
                |vector, (&value, at)| build.insert_element(vector, values.scalar(value, part), Value::i32(at));
            let once = column.iter().zip(0..).fold(first.ty().vector(count).poison(), insert);
            deal(code, pack, once, |at| at % count as i32)
        }
        Varies::ByLane => repeat_lanes(code, pack, values.vector(first, part)),
        Varies::ByBoth => {
            let vectors: Vec<_> = column.iter().map(|&value| values.vector(value, part)).collect();
            shuffle::rechunk(build, shuffle::interleave(build, &vectors), pack.width)
        }
    }
}

/// For a pack that neither moves memory nor is of phis.
pub fn emit(values: &mut Values, pack: &Pack) {
    let (code, inst, columns) = (values.code, pack.anchor, columns(&pack.members));
    for part in code.tile.leaders(values.shape(inst).sources) {
        let inputs: Vec<_> = columns.iter().map(|column| chunks(values, pack, column, part)).collect();
        let chunk = |at: usize| {
            let operands: Vec<_> = inputs.iter().map(|chunks| chunks[at]).collect();
            operation::on_vectors(code, inst, inst.ty().vector(pack.width), &operands)
        };
        define(values, pack, part, (0..holders(code, pack).len()).map(chunk).collect());
    }
}
