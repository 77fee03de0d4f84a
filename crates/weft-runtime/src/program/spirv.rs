//! What the driver must know of a SPIR-V module before any build: that it is one, and its specialisation constants.
//!
//! The compiler checks the rest.

use std::collections::{BTreeMap, HashMap};

use weft_abi::spirv::NEWEST_MINOR_VERSION;

const MAGIC: u32 = 0x0723_0203;
const HEADER_WORDS: usize = 5;
const NEWEST_VERSION: u32 = 0x0001_0000 | NEWEST_MINOR_VERSION << 8;

const OP_MEMORY_MODEL: u32 = 14;
const OP_TYPE_INT: u32 = 21;
const OP_TYPE_FLOAT: u32 = 22;
const OP_SPEC_CONSTANT_TRUE: u32 = 48;
const OP_SPEC_CONSTANT_FALSE: u32 = 49;
const OP_SPEC_CONSTANT: u32 = 50;
const OP_FUNCTION: u32 = 54;
const OP_FUNCTION_END: u32 = 56;
const OP_DECORATE: u32 = 71;
const DECORATION_SPEC_ID: u32 = 1;
const ADDRESSING_PHYSICAL_64: u32 = 2;
const MEMORY_MODEL_OPENCL: u32 = 2;

/// The size in bytes of each specialisation constant, by its id; or why `module` cannot be used.
pub(super) fn constant_sizes(module: &[u8]) -> Result<BTreeMap<u32, usize>, String> {
    let words = words(module)?;
    let mut rest = &words[HEADER_WORDS..];
    let (mut ids, mut type_sizes, mut sizes) = (HashMap::new(), HashMap::new(), BTreeMap::new());
    let (mut has_model, mut in_function) = (false, false);
    while let Some(&first) = rest.first() {
        let place = words.len() - rest.len();
        let Some([_, operands @ ..]) = rest.split_off(..(first >> 16) as usize) else {
            return Err(format!("the instruction at word {place} has an impossible length"));
        };
        match (first & 0xffff, operands) {
            (OP_MEMORY_MODEL, [ADDRESSING_PHYSICAL_64, MEMORY_MODEL_OPENCL]) => has_model = true,
            (OP_DECORATE, &[target, DECORATION_SPEC_ID, id]) => _ = ids.insert(target, id),
            (OP_TYPE_INT | OP_TYPE_FLOAT, &[result, bits, ..]) => _ = type_sizes.insert(result, bits as usize / 8),
            (OP_SPEC_CONSTANT_TRUE | OP_SPEC_CONSTANT_FALSE | OP_SPEC_CONSTANT, [kind, result, ..]) => {
                // Only a Boolean has no width, and the API gives it one byte.
                sizes.extend(ids.get(result).map(|&id| (id, *type_sizes.get(kind).unwrap_or(&1))));
            }
            (OP_FUNCTION, _) => in_function = true,
            (OP_FUNCTION_END, _) => in_function = false,
            _ => {}
        }
    }
    match (has_model, in_function) {
        (false, _) => Err("it does not declare the Physical64 addressing model and the OpenCL memory model".into()),
        (_, true) => Err("it ends inside a function".into()),
        _ => Ok(sizes),
    }
}

fn words(module: &[u8]) -> Result<Vec<u32>, String> {
    let read = match module.first_chunk() {
        Some(&first) if u32::from_le_bytes(first) == MAGIC => u32::from_le_bytes,
        Some(&first) if u32::from_be_bytes(first) == MAGIC => u32::from_be_bytes,
        _ => return Err("it does not start with SPIR-V's magic number".into()),
    };
    let (words, odd_bytes) = module.as_chunks();
    if words.len() < HEADER_WORDS || !odd_bytes.is_empty() {
        return Err(format!("its length of {} bytes is not a header and whole words", module.len()));
    }
    match read(words[1]) {
        0x0001_0000..=NEWEST_VERSION => Ok(words.iter().copied().map(read).collect()),
        other => {
            Err(format!("it has version {}.{}, not 1.0 to 1.{NEWEST_MINOR_VERSION}", other >> 16, other >> 8 & 0xff))
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn module(instructions: &[(u32, &[u32])], write: fn(u32) -> [u8; 4]) -> Vec<u8> {
        let mut words = vec![MAGIC, NEWEST_VERSION, 0, 100, 0];
        for (opcode, operands) in instructions {
            words.push((operands.len() as u32 + 1) << 16 | opcode);
            words.extend(*operands);
        }
        words.into_iter().flat_map(write).collect()
    }

    const SAMPLE: &[(u32, &[u32])] = &[
        (OP_MEMORY_MODEL, &[ADDRESSING_PHYSICAL_64, MEMORY_MODEL_OPENCL]),
        (OP_DECORATE, &[10, DECORATION_SPEC_ID, 7]),
        (OP_DECORATE, &[11, DECORATION_SPEC_ID, 8]),
        (OP_TYPE_FLOAT, &[1, 64]),
        (OP_SPEC_CONSTANT, &[1, 10, 0, 0]),
        (OP_SPEC_CONSTANT_TRUE, &[2, 11]),
        (OP_SPEC_CONSTANT_TRUE, &[2, 12]),
    ];

    #[test]
    fn constants_are_found_in_either_byte_order() {
        for write in [u32::to_le_bytes, u32::to_be_bytes] {
            assert_eq!(constant_sizes(&module(SAMPLE, write)), Ok([(7, 8), (8, 1)].into()));
        }
    }

    #[test]
    fn what_is_not_an_opencl_module_is_refused() {
        let whole = module(SAMPLE, u32::to_le_bytes);
        let shader = module(&[(OP_MEMORY_MODEL, &[0, 1])], u32::to_le_bytes);
        let endless = [&whole[..], &[0; 4]].concat();
        for bad in [b"kernel void k() {}", &whole[..whole.len() - 4], &whole[..21], &whole[..8], &shader, &endless] {
            assert!(constant_sizes(bad).is_err());
        }
    }

    proptest! {
        #[test]
        fn damage_invents_no_constants(place: proptest::sample::Index, byte: u8) {
            let mut bytes = module(SAMPLE, u32::to_le_bytes);
            *place.get_mut(&mut bytes) = byte;
            prop_assert!(constant_sizes(&bytes).map_or(true, |sizes| sizes.len() <= 2));
        }
    }
}
