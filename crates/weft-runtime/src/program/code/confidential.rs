//! Which values of arguments may go into the cache.
//!
//! An argument may be a key or a password. A variant that assumes its value has it in its description and in its
//! machine code, and even a hash of a short value can be reversed by trying them all. So such a variant stays in
//! memory, and nothing on disk depends on the value.

use smallvec::SmallVec;
use weft_abi::program::{ArgInfo, ArgKind};
use weft_abi::target::Variant;

use crate::program::Launch;
use crate::settings::{CachedArguments, settings};

/// The arguments of one launch whose values must stay off the disk, by index.
pub(super) struct Confidential(SmallVec<[u32; 8]>);

impl Confidential {
    pub fn of(launch: &Launch) -> Self {
        let is_confidential = |arg: &ArgInfo| match settings().cached_arguments {
            _ if arg.kind != ArgKind::Value => false,
            CachedArguments::None => true,
            CachedArguments::Sizes => !as_integer(launch.slot(arg)).is_some_and(|value| is_size_of(launch, value)),
            CachedArguments::All => false,
        };
        Self((0..).zip(&launch.info().args).filter(|(_, arg)| is_confidential(arg)).map(|(index, _)| index).collect())
    }

    pub fn is_in(&self, variant: &Variant) -> bool {
        variant.constants.iter().any(|(index, _)| self.0.contains(index))
    }

    pub fn removed_from(&self, variant: &Variant) -> Variant {
        let mut public = variant.clone();
        public.constants.retain(|(index, _)| !self.0.contains(index));
        public
    }
}

/// Narrower arguments are more often the letters of a text than sizes.
fn as_integer(bytes: &[u8]) -> Option<u64> {
    let word = bytes.try_into().map(u32::from_ne_bytes).map(u64::from);
    word.or_else(|_| bytes.try_into().map(u64::from_ne_bytes)).ok()
}

/// Whether `value` is a width, a count or a stride that follows from the shape of the launch and of its buffers.
fn is_size_of(launch: &Launch, value: u64) -> bool {
    value == 0
        || launch.range.global_size.contains(&value)
        || launch.range.local_size.contains(&value)
        || launch.buffers.objects.iter().any(|(mem, _)| (mem.size() as u64).is_multiple_of(value))
}
