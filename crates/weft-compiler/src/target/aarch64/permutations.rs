//! Makes table look-ups of a sub-group's shuffles by variable lanes.
//!
//! LLVM would take each lane through the stack, and a block of many such shuffles takes its scheduler minutes.

use weft_llvm::names::*;
use weft_llvm::{Builder, Type, Value};
use weft_simd::rechunk;

use super::REGISTER_BITS;

const REGISTER_WORDS: u32 = REGISTER_BITS / 32;
/// The registers of one `tbl`.
const MAX_TABLE_REGISTERS: usize = 4;
/// A byte must be able to name each byte of the table.
const MAX_WORDS: u32 = 64;

/// Needs shuffles as the vectoriser left them.
pub fn look_up_in_tables(function: Value) {
    for inst in function.instructions() {
        if let Some((table, sources)) = permutation(inst) {
            inst.replace_uses(look_up(&Builder::before(inst), table, sources));
        }
    }
}

/// The table and the sources, if `last` ends a chain that puts `table[sources[lane]]` into each lane.
fn permutation(last: Value) -> Option<(Value, Value)> {
    let lanes = last.is(LLVMInsertElement).then(|| last.ty().count() as u32)?;
    let is_regular = last.ty().element() == Type::i32() && lanes.is_power_of_two();
    if !(is_regular && (REGISTER_WORDS..=MAX_WORDS).contains(&lanes)) {
        return None;
    }
    let (mut link, mut found) = (last, None);
    for lane in (0..u64::from(lanes)).rev() {
        let element =
            (link.is(LLVMInsertElement) && link.operand(2).as_uint() == Some(lane)).then(|| link.operand(1))?;
        let source = element.is(LLVMExtractElement).then(|| element.operand(1))?;
        let source = if source.is(LLVMZExt) { source.operand(0) } else { source };
        let is_own = source.is(LLVMExtractElement) && source.operand(1).as_uint() == Some(lane);
        let vectors = is_own.then(|| (element.operand(0), source.operand(0)))?;
        if *found.get_or_insert(vectors) != vectors {
            return None;
        }
        link = link.operand(0);
    }
    found.filter(|(table, sources)| table.ty() == last.ty() && sources.ty() == last.ty())
}

fn look_up(build: &Builder, table: Value, sources: Value) -> Value {
    let (ty, bytes) = (table.ty(), Type::i8().vector(REGISTER_BITS / 8));
    // To LLVM the instruction is opaque, so poison in one lane would spoil the others.
    let registers = |words| -> Vec<_> {
        let pieces = rechunk(build, vec![build.freeze(words)], REGISTER_WORDS);
        pieces.into_iter().map(|piece| build.bitcast(piece, bytes)).collect()
    };
    // Word `n` is the bytes from `4n` to `4n + 3`.
    let places = build.add(build.mul(sources, ty.const_int(0x0404_0404)), ty.const_int(0x0302_0100));
    let table = registers(table);
    let one_register = |places: Value| {
        let mut parts = table.chunks(MAX_TABLE_REGISTERS);
        let first = parts.next().expect("a table has a register");
        let call = |name, args: &[&[Value]]| {
            build.intrinsic(&format!("llvm.aarch64.neon.{name}{}", first.len()), &[bytes], &args.concat())
        };
        // `tbx` keeps the bytes whose places lie outside its part.
        let extend = |found, (part, number): (&[Value], i64)| {
            let start = bytes.const_int(number * part.len() as i64 * bytes.count() as i64);
            call("tbx", &[&[found], part, &[build.sub(places, start)]])
        };
        let found = parts.zip(1..).fold(call("tbl", &[first, &[places]]), extend);
        build.bitcast(found, Type::i32().vector(REGISTER_WORDS))
    };
    rechunk(build, registers(places).into_iter().map(one_register).collect(), ty.count() as u32)[0]
}
