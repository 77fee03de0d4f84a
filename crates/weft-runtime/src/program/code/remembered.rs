//! The cache's list of the variants that earlier runs found worth making.

use serde::{Deserialize, Serialize};
use weft_abi::target::Variant;

use super::Executable;
use super::heat::MAX_PROPOSALS;
use crate::cache;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Remembered {
    /// With the best candidate so far, whose code is in the cache.
    pub variant: Variant,
    /// The candidates before this one have been tried.
    pub tried: u8,
}

impl Remembered {
    pub fn untried(variant: Variant) -> Self {
        Self { variant, tried: 1 }
    }

    fn assumes_the_same(&self, other: &Self) -> bool {
        self.variant == Variant { candidate: self.variant.candidate, ..other.variant.clone() }
    }
}

/// The newest first.
pub(super) fn list(executable: &Executable, kernel: u32) -> Vec<Remembered> {
    cache::global().and_then(|cache| cache.get(&executable.key(("hot", kernel)))).unwrap_or_default()
}

/// Puts a variant first. If the list has it already, its race keeps what has been found.
pub(super) fn add(executable: &Executable, kernel: u32, variant: Variant) {
    let fresh = Remembered::untried(variant);
    let known = list(executable, kernel).into_iter().find(|entry| entry.assumes_the_same(&fresh));
    let is_whole = |entry: &Remembered| executable.store(kernel, &entry.variant);
    put(executable, kernel, known.filter(is_whole).unwrap_or(fresh));
}

/// Puts `entry` first, in place of any other candidate of its variant.
pub(super) fn put(executable: &Executable, kernel: u32, entry: Remembered) {
    let Some(cache) = cache::global() else { return };
    let mut list = list(executable, kernel);
    list.retain(|other| !other.assumes_the_same(&entry));
    list.insert(0, entry);
    list.truncate(MAX_PROPOSALS);
    cache.put(&executable.key(("hot", kernel)), &list);
}
