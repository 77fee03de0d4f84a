//! What a launch lets a [`Variant`] assume.

use weft_abi::program::{ArgInfo, ArgKind};
use weft_abi::target::Variant;

use crate::program::{FirstCode, Launch};

/// The largest argument whose value is worth building into code.
const MAX_CONSTANT_SIZE: u32 = 256;

impl Launch {
    /// Whether code that assumes `variant` is right for this launch.
    pub(super) fn satisfies(&self, variant: &Variant) -> bool {
        let args = &self.info().args;
        variant.local_size.is_none_or(|size| size.map(u64::from) == self.range.local_size)
            && variant.local_memory.is_none_or(|bytes| bytes == self.local_memory)
            && variant.global_size.is_none_or(|size| size == self.range.global_size)
            && (!variant.narrow_ids || self.has_narrow_ids())
            && (!variant.uniform_groups || self.has_uniform_groups())
            && (!variant.zero_offset || self.range.global_offset == [0; 3])
            && (!variant.aligned_buffers || self.buffers.aligned)
            && (!variant.disjoint_buffers || self.buffers.disjoint)
            && variant.constants.iter().all(|(index, bytes)| self.slot(&args[*index as usize]) == bytes)
            && variant.image_formats.iter().all(|format| self.buffers.image_formats.contains(format))
    }

    /// Assumes only what later launches are very likely to satisfy too.
    pub(super) fn usual_variant(&self) -> Variant {
        let first_code = self.executable.backend.code().first_code(self);
        Variant {
            narrow_ids: self.has_narrow_ids(),
            uniform_groups: self.has_uniform_groups(),
            zero_offset: self.range.global_offset == [0; 3],
            aligned_buffers: self.buffers.aligned,
            local_size: (first_code != FirstCode::AnyLocalSize).then(|| self.range.local_size.map(|size| size as u32)),
            quick_build: first_code == FirstCode::ThisLocalSizeQuickly,
            // Code for any format is ten times the size.
            image_formats: self.buffers.image_formats.to_vec(),
            ..Variant::default()
        }
    }

    /// Assumes all that this launch allows.
    pub(super) fn exact_variant(&self) -> Variant {
        let is_constant = |arg: &ArgInfo| {
            let is_value = arg.kind == ArgKind::Value && !is_floating_point(arg);
            (is_value || matches!(arg.kind, ArgKind::Sampler | ArgKind::Local)) && arg.size <= MAX_CONSTANT_SIZE
        };
        let constants = (0..).zip(&self.info().args).filter(|(_, arg)| is_constant(arg));
        Variant {
            local_size: Some(self.range.local_size.map(|size| size as u32)),
            global_size: Some(self.range.global_size),
            local_memory: Some(self.local_memory),
            disjoint_buffers: self.buffers.disjoint,
            constants: constants.map(|(index, arg)| (index, self.slot(arg).to_vec())).collect(),
            quick_build: false,
            ..self.usual_variant()
        }
    }

    pub(super) fn slot(&self, arg: &ArgInfo) -> &[u8] {
        &self.args[arg.offset as usize..][..arg.size as usize]
    }

    fn has_narrow_ids(&self) -> bool {
        let range = &self.range;
        // The lanes of a short last group count on past the global size.
        let end =
            |d: usize| range.global_offset[d].saturating_add(range.num_groups[d].saturating_mul(range.local_size[d]));
        (0..3).all(|d| end(d) < 1 << 31) && range.num_groups.into_iter().fold(1, u64::saturating_mul) < 1 << 31
    }

    fn has_uniform_groups(&self) -> bool {
        let range = &self.range;
        (0..3).all(|d| range.num_groups[d].wrapping_mul(range.local_size[d]) == range.global_size[d])
    }
}

/// The compiler builds no such value into code, so assuming one would only make a second variant of the same code.
fn is_floating_point(arg: &ArgInfo) -> bool {
    matches!(arg.type_name.trim_end_matches(|c: char| c.is_ascii_digit()), "half" | "float" | "double")
}

/// Leaves in `variant` only what `other` assumes too.
pub(super) fn keep_common(variant: &mut Variant, other: &Variant) {
    variant.narrow_ids &= other.narrow_ids;
    variant.uniform_groups &= other.uniform_groups;
    variant.zero_offset &= other.zero_offset;
    variant.aligned_buffers &= other.aligned_buffers;
    variant.disjoint_buffers &= other.disjoint_buffers;
    variant.local_size.take_if(|size| Some(*size) != other.local_size);
    variant.quick_build &= variant.local_size.is_some();
    variant.local_memory.take_if(|bytes| Some(*bytes) != other.local_memory);
    variant.global_size.take_if(|size| Some(*size) != other.global_size);
    variant.constants.retain(|constant| other.constants.contains(constant));
    variant.image_formats.retain(|format| other.image_formats.contains(format));
}

/// The number of assumptions. A quick build gets no credit for its local size, so that thorough code replaces it.
pub(super) fn strength(variant: &Variant) -> usize {
    let flags = [
        variant.narrow_ids,
        variant.uniform_groups,
        variant.zero_offset,
        variant.aligned_buffers,
        variant.disjoint_buffers,
        variant.local_size.is_some() && !variant.quick_build,
        variant.global_size.is_some(),
    ];
    flags.into_iter().filter(|&flag| flag).count() + variant.constants.len() + variant.image_formats.len()
}
