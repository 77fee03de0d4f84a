//! The choices that only a measurement can make. None of them changes a result.
//!
//! A pass *offers* an alternative wherever that would give this kernel other code. Candidate `n` takes the `n`th offer
//! and no other. Up to there it is compiled as candidate 0 is, so all candidates count the offers alike.

use weft_abi::target::{GpuTarget, Variant};

/// Tests' seeds draw among this many candidates. One that a kernel lacks is candidate 0.
const DRAWN: u32 = 4;

pub struct Choices {
    wanted: u8,
    offers: u8,
    is_forced: bool,
}

impl Choices {
    pub fn new(target: &GpuTarget, variant: &Variant) -> Self {
        let drawn = target.candidate_seed.filter(|_| is_hot(variant)).map(|seed| (1 + seed % DRAWN) as u8);
        Self { wanted: drawn.unwrap_or(variant.candidate), offers: 0, is_forced: drawn.is_some() }
    }

    /// Whether to take the alternative.
    pub fn offer(&mut self) -> bool {
        self.offers += 1;
        self.offers == self.wanted
    }

    /// Whether a test's seed has drawn the candidate.
    pub fn is_forced(&self) -> bool {
        self.is_forced
    }

    pub fn candidates(&self) -> u8 {
        if self.is_forced { 1 } else { self.offers + 1 }
    }
}

/// A first launch's code never assumes the size of local memory.
pub fn is_hot(variant: &Variant) -> bool {
    variant.local_memory.is_some()
}
