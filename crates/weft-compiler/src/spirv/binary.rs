//! From bytes to instructions whose operands are still words.
//!
//! `rspirv` supplies the grammar only: its parser panics on some damaged modules and refuses some valid ones.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind};
use rspirv::spirv::{MAGIC_NUMBER, Op};
use weft_abi::spirv::NEWEST_MINOR_VERSION;

use super::Result;

const HEADER_WORDS: usize = 5;

pub type Id = u32;

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub op: Op,
    /// Zero where there is none, as for `id`.
    pub type_id: Id,
    pub id: Id,
    pub operands: &'a [u32],
    /// The index of its first word in the module.
    pub position: usize,
}

impl Instruction<'_> {
    pub fn word(&self, index: usize) -> Result<u32> {
        self.operands.get(index).copied().ok_or_else(|| "it has too few operands".into())
    }

    /// The operands from `index` on, if any.
    pub fn rest(&self, index: usize) -> &[u32] {
        self.operands.get(index..).unwrap_or_default()
    }

    /// Adds the instruction's place to an error.
    pub fn blame(&self, reason: String) -> String {
        format!("Op{:?} at word {}: {reason}", self.op, self.position)
    }
}

/// A literal string, and the words after it.
pub fn string(words: &[u32]) -> Result<(String, &[u32])> {
    let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
    let rest = words.get(bytes.len() / 4 + 1..).ok_or("a string has no end")?;
    Ok((String::from_utf8_lossy(&bytes).into_owned(), rest))
}

/// The module in the host's byte order.
pub fn words(binary: &[u8]) -> Result<Vec<u32>> {
    let read = match binary.first_chunk() {
        Some(&first) if u32::from_le_bytes(first) == MAGIC_NUMBER => u32::from_le_bytes,
        Some(&first) if u32::from_be_bytes(first) == MAGIC_NUMBER => u32::from_be_bytes,
        _ => return Err("it does not start with the magic number".into()),
    };
    let (words, odd_bytes) = binary.as_chunks();
    if words.len() < HEADER_WORDS || !odd_bytes.is_empty() {
        return Err("it is not a header and whole words".into());
    }
    match read(words[1]).to_be_bytes() {
        [0, 1, minor, 0] if u32::from(minor) <= NEWEST_MINOR_VERSION => Ok(words.iter().copied().map(read).collect()),
        [_, major, minor, _] => Err(format!("it has version {major}.{minor}, not 1.0 to 1.{NEWEST_MINOR_VERSION}")),
    }
}

/// By opcode: the operation, and whether it has a result type and a result.
static GRAMMAR: LazyLock<HashMap<u32, (Op, bool, bool)>> = LazyLock::new(|| {
    let rows = INSTRUCTION_TABLE.iter().map(|row| {
        let has = |kind| row.operands.iter().any(|operand| operand.kind == kind);
        (row.opcode as u32, (row.opcode, has(OperandKind::IdResultType), has(OperandKind::IdResult)))
    });
    rows.collect()
});

/// Joins an instruction that is too long for one word count with those that continue it, which moves their words.
/// An instruction is decoded only when it is asked for, so an unknown extension is met before its opcodes.
pub fn instructions(words: &mut [u32]) -> Result<impl Iterator<Item = Result<Instruction<'_>>>> {
    let mut extents: Vec<Range<usize>> = Vec::new();
    let mut position = HEADER_WORDS;
    while let Some(&first) = words.get(position) {
        let end = position + (first >> 16) as usize;
        if end == position || end > words.len() {
            return Err(wrong_length(position));
        }
        match extents.last_mut() {
            Some(previous) if continues(first & 0xffff, words[previous.start] & 0xffff) => {
                let operands = position + 1..end;
                words.copy_within(operands.clone(), previous.end);
                previous.end += operands.len();
            }
            _ => extents.push(position..end),
        }
        position = end;
    }
    let words = &*words;
    Ok(extents.into_iter().map(|extent| decode(extent.start, &words[extent])))
}

fn continues(opcode: u32, previous: u32) -> bool {
    let pairs = [
        (Op::TypeStructContinuedINTEL, Op::TypeStruct),
        (Op::ConstantCompositeContinuedINTEL, Op::ConstantComposite),
        (Op::SpecConstantCompositeContinuedINTEL, Op::SpecConstantComposite),
    ];
    pairs.into_iter().any(|(continuation, start)| (continuation as u32, start as u32) == (opcode, previous))
}

fn wrong_length(position: usize) -> String {
    format!("the instruction at word {position} has an impossible length")
}

fn decode(position: usize, words: &[u32]) -> Result<Instruction<'_>> {
    let (opcode, mut operands) = (words[0] & 0xffff, &words[1..]);
    let Some(&(op, has_type, has_result)) = GRAMMAR.get(&opcode) else {
        return Err(format!("the opcode {opcode} at word {position} is unknown"));
    };
    let mut take = |present| if present { operands.split_off_first().copied() } else { Some(0) };
    let (type_id, id) = take(has_type).zip(take(has_result)).ok_or_else(|| wrong_length(position))?;
    Ok(Instruction { op, type_id, id, operands, position })
}
