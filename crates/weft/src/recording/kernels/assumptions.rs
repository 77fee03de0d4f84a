//! What a variant assumes, in the terms of the kernel's author.

use serde::Serialize;
use weft_abi::program::{ArgInfo, ArgKind, KernelInfo};
use weft_abi::target::Variant;

#[derive(Serialize)]
pub struct Assumptions {
    pub local_size: Option<[u64; 3]>,
    pub global_size: Option<[u64; 3]>,
    /// Those that need no value.
    pub facts: Vec<&'static str>,
    pub arguments: Vec<Argument>,
}

/// An argument that is built into the code. Of an image, only the format is.
#[derive(Serialize)]
pub struct Argument {
    pub name: String,
    /// Of an integer that is no secret.
    pub value: Option<i128>,
}

impl Assumptions {
    pub fn of(variant: &Variant, kernel: &KernelInfo, shows_values: bool) -> Self {
        let facts = [
            (variant.narrow_ids, "31-bit ids"),
            (variant.zero_offset, "no offset"),
            (variant.uniform_groups, "whole groups"),
            (variant.aligned_buffers, "aligned buffers"),
            (variant.disjoint_buffers, "separate buffers"),
        ];
        let argument = |index: u32, bytes: Option<&[u8]>| {
            let arg = &kernel.args[index as usize];
            let name = if arg.name.is_empty() { format!("#{index}") } else { arg.name.clone() };
            Argument { name, value: bytes.filter(|_| shows_values).and_then(|bytes| integer(arg, bytes)) }
        };
        let values = variant.constants.iter().map(|(index, bytes)| argument(*index, Some(bytes)));
        Self {
            local_size: variant.local_size.map(|size| size.map(u64::from)),
            global_size: variant.global_size,
            facts: facts.into_iter().filter_map(|(holds, fact)| holds.then_some(fact)).collect(),
            arguments: values.chain(variant.image_formats.iter().map(|&(index, _)| argument(index, None))).collect(),
        }
    }
}

fn integer(arg: &ArgInfo, bytes: &[u8]) -> Option<i128> {
    let signed_name = arg.type_name.trim_start_matches('u');
    if arg.kind != ArgKind::Value || !matches!(signed_name, "char" | "short" | "int" | "long") {
        return None;
    }
    let is_negative = signed_name == arg.type_name && bytes.last()?.cast_signed() < 0;
    Some(bytes.iter().rev().fold(-i128::from(is_negative), |value, &byte| value << 8 | i128::from(byte)))
}
