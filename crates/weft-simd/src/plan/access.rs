//! How each bundle of loads or stores moves.

use weft_ir::effects::{self, accessed_type};
use weft_llvm::names::*;
use weft_llvm::{Type, space};

use super::packs::Packs;
use crate::analysis::access::{Bundle, Pattern};
use crate::analysis::{Facts, slope};
use crate::options::Unit;
use crate::prepare::is_interleaved;
use crate::tile::Tile;

/// Narrower members are joined into words of up to this size, the least that gathers and cheap shuffles take.
pub const WORD_BITS: u32 = 32;
/// The memory that stands in for lanes that are off. No lane moves more at once, and no blended vector.
pub const SINK_BYTES: u64 = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// One scalar access, of a value that all lanes share.
    Scalar,
    /// One scalar access, spread over the lanes or taken from one of them.
    OneAddress,
    /// Wide accesses that cover lanes `pitch` elements apart, downwards if negative.
    Wide { pitch: i64, partial: Partial },
    /// A short vector for each lane, and shuffles. If `tests_mask`, a vector with all lanes on has code of its own.
    Runs { tests_mask: bool },
    /// As runs, whose elements belong to the vectors side by side along `dim`. A gather for each if some lane is off.
    Transposed { dim: usize },
    /// A gather or a scatter.
    Gather,
}

/// What a wide access does where some lanes are off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Partial {
    Masked,
    /// The same, but masks are slow, so that a vector with all lanes on has code of its own.
    MaskedAfterTest,
    /// Masks are slow or missing, but the elements are private: all are loaded, and the others' stored back.
    Blended,
    /// The same in local memory, which only this thread sees, and which has a margin on each side.
    InMargin,
    /// The unit cannot mask such elements.
    FallsBack,
}

/// How lanes that may lie anywhere move, where a regular method turns out not to apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fallback {
    Runs,
    Gather,
}

#[derive(Clone, Copy, Debug)]
pub struct Access {
    /// In elements, which are words if members are joined.
    pub method: Method,
    /// What all members are moved as.
    pub member: Type,
    /// The members in each element: more than one for small members that fill words, such as a pixel's channels.
    pub joined: u32,
    /// Whether the lanes' stride is only guessed. A regular method then tests it, and falls back.
    pub guessed: bool,
    pub fallback: Fallback,
    /// Whether the unit gathers or scatters such elements. If not, each lane moves alone.
    pub native_gather: bool,
    /// Whether one instruction moves and sorts the vectors of a wide access, if all lanes are on.
    pub native_interleave: bool,
    /// Whether narrow elements are gathered as the words that hold them.
    pub gathers_words: bool,
    /// For stores that bypass the caches, the alignment that they need.
    pub stream_align: Option<u32>,
    pub prefetch: Option<Prefetch>,
}

#[derive(Clone, Copy, Debug)]
pub struct Prefetch {
    /// The bytes from the access's address to the one to fetch.
    pub ahead: i64,
    pub line_bytes: u32,
}

impl Access {
    pub(super) fn new(facts: &Facts, packs: &Packs, bundle: &Bundle, single: &Tile, unit: Unit) -> Self {
        let (anchor, pointer) = (bundle.anchor(), bundle.pointer());
        let (stores, first_type) = (anchor.is(LLVMStore), accessed_type(anchor));
        let alike = bundle.instructions().all(|member| accessed_type(member) == first_type);
        let joined = if packs.of(anchor).is_some() { 1 } else { members_per_word(bundle) };
        let (bits, count) = (first_type.bits() * joined, bundle.members.len() as u32 / joined);
        let guessed = facts.guesses.of(pointer).is_some();
        let is_private_row = is_interleaved(anchor) && !guessed && u64::from(single.lanes * bits / 8) <= SINK_BYTES;
        let is_local = effects::address_space(pointer) == Some(space::LOCAL);
        let method = match bundle.pattern {
            _ if facts.shapes.of(anchor).is_uniform() => Method::Scalar,
            Pattern::Same => Method::OneAddress,
            Pattern::Dense(1) if is_private_row && !unit.scatters => {
                Method::Wide { pitch: 1, partial: Partial::Blended }
            }
            Pattern::Dense(pitch) if is_local && Partial::choose(bits, stores, unit) != Partial::Masked => {
                Method::Wide { pitch: pitch / i64::from(joined), partial: Partial::InMargin }
            }
            Pattern::Dense(pitch) => {
                Method::Wide { pitch: pitch / i64::from(joined), partial: Partial::choose(bits, stores, unit) }
            }
            Pattern::Runs if count > 1 => Method::Runs { tests_mask: !facts.shapes.of(pointer).is_varying() },
            Pattern::Runs => Method::Gather,
            Pattern::Scattered => {
                slope::transposed(facts, anchor, single.dim).map_or(Method::Gather, |dim| Method::Transposed { dim })
            }
        };
        let is_run = count > 1 && count.is_power_of_two() && bundle.has_no_gap();
        Self {
            method,
            member: if alike { first_type } else { Type::int(first_type.bits()) },
            joined,
            guessed,
            fallback: if is_run { Fallback::Runs } else { Fallback::Gather },
            native_gather: bits >= WORD_BITS && if stores { unit.scatters } else { unit.gathers },
            native_interleave: packs.of(anchor).is_none()
                && matches!(method, Method::Wide { pitch, .. } if (2..=unit.most_interleaved.into()).contains(&pitch)),
            gathers_words: !stores && bits < WORD_BITS && unit.gathers_words,
            stream_align: None,
            prefetch: None,
        }
    }

    /// What is moved for each lane: a member, or a word of them.
    pub fn element(&self) -> Type {
        if self.joined > 1 { Type::int(self.member.bits() * self.joined) } else { self.member }
    }

    pub(super) fn fit_to(&mut self, tile: &Tile) {
        if matches!(self.method, Method::Transposed { dim } if tile.vectors[dim] == 1) {
            self.method = Method::Gather;
        }
    }
}

impl Partial {
    fn choose(bits: u32, stores: bool, unit: Unit) -> Self {
        if bits < unit.narrowest_masked {
            Self::FallsBack
        } else if stores && !unit.scatters {
            Self::MaskedAfterTest
        } else {
            Self::Masked
        }
    }
}

fn members_per_word(bundle: &Bundle) -> u32 {
    let count = bundle.members.len() as u32;
    let each = (WORD_BITS / accessed_type(bundle.anchor()).bits()).min(count);
    let fills_words = each.is_power_of_two() && count.is_multiple_of(each) && bundle.has_no_gap();
    let lanes_start_words = || !matches!(bundle.pattern, Pattern::Dense(pitch) if pitch % i64::from(each) != 0);
    if fills_words && lanes_start_words() { each } else { 1 }
}
