//! An assembler for the SPIR-V of tests.
//!
//! It takes the usual text, except that masks are numbers, a 64-bit literal ends in `L`, a literal with a point is a
//! 32-bit float, and strings have no spaces.

use std::collections::HashMap;

use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind};
use rspirv::spirv::*;

/// Panics on text that it cannot read.
pub fn assemble(text: &str, minor_version: u32) -> Vec<u8> {
    let mut ids = HashMap::new();
    let mut words = vec![MAGIC_NUMBER, 1 << 16 | minor_version << 8, 0, 0, 0];
    for line in text.lines() {
        let tokens: Vec<_> = line.split(';').next().unwrap_or_default().split_whitespace().collect();
        let (result, name, operands) = match *tokens {
            [] => continue,
            [result, "=", name, ref operands @ ..] => (Some(result), name, operands),
            [name, ref operands @ ..] => (None, name, operands),
        };
        let grammar = INSTRUCTION_TABLE.iter().find(|row| Some(row.opname) == name.strip_prefix("Op"));
        let grammar = grammar.unwrap_or_else(|| panic!("there is no instruction {name}"));
        let has_type = grammar.operands.first().is_some_and(|operand| operand.kind == OperandKind::IdResultType);
        let (type_id, operands) = operands.split_at(has_type.into());

        let start = words.len();
        words.push(grammar.opcode as u32);
        for &token in type_id.iter().chain(&result).chain(operands) {
            let next_id = ids.len() as u32 + 1;
            if token.starts_with('%') {
                words.push(*ids.entry(token).or_insert(next_id));
            } else {
                words.extend(literal(token).unwrap_or_else(|| vec![enumerant(grammar.opcode, token)]));
            }
        }
        words[start] |= ((words.len() - start) as u32) << 16;
    }
    words[3] = ids.len() as u32 + 1;
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn literal(token: &str) -> Option<Vec<u32>> {
    if token.starts_with('"') {
        let padded = [token.trim_matches('"').as_bytes(), &[0; 4]].concat();
        Some(padded.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
    } else if token.contains('.') {
        Some(vec![token.parse::<f32>().ok()?.to_bits()])
    } else {
        let number = token.trim_end_matches('L').parse::<i64>().ok()?;
        Some([number as u32, (number >> 32) as u32][..1 + usize::from(token.ends_with('L'))].to_vec())
    }
}

fn enumerant(op: Op, token: &str) -> u32 {
    macro_rules! among {
        ($($kind:ident),*) => {
            (0..7000).find(|&number| $($kind::from_u32(number).is_some_and(|own| format!("{own:?}") == token))||*)
        };
    }
    let number = match op {
        Op::Capability => among!(Capability),
        Op::MemoryModel => among!(AddressingModel, MemoryModel),
        Op::EntryPoint => among!(ExecutionModel),
        Op::ExecutionMode => among!(ExecutionMode),
        Op::Decorate => among!(Decoration, BuiltIn, LinkageType, FunctionParameterAttribute, FPRoundingMode),
        Op::TypePointer | Op::TypeForwardPointer | Op::Variable => among!(StorageClass),
        Op::ExtInst => among!(OpenclStd100Op),
        Op::SpecConstantOp => among!(Op),
        _ => among!(GroupOperation, AccessQualifier),
    };
    number.unwrap_or_else(|| panic!("Op{op:?} has no operand {token}"))
}
