//! Moves small members that fill words, such as a pixel's channels, as those words.

use weft_llvm::{Type, Value};

use super::moves::Move;
use crate::widen::code::Code;
use crate::widen::values::Values;

/// Joins what `job` stores, has `move_words` move the words, and splits what that loads.
pub fn move_joined(values: &mut Values, job: Move, move_words: fn(&mut Values, Move) -> Vec<Value>) -> Vec<Value> {
    let Code { build, tile, .. } = values.code;
    let (each, bits, element) = (job.access.joined, job.element.bits(), job.access.element());
    let [narrow, wide] = [Type::int(bits), element].map(|ty| ty.vector(tile.lanes));
    let word_of = |distance: u32| (distance / each) as usize;
    let place = |distance: u32| wide.const_int((distance % each * bits).into());

    let mut stored = vec![wide.zero(); job.stored.len() / each as usize];
    for (&vector, distance) in job.stored.iter().zip(job.distances()) {
        // One member's poison must not spread to the others.
        let piece = build.shl(build.zext(build.bitcast(build.freeze(vector), narrow), wide), place(distance));
        stored[word_of(distance)] = build.or(stored[word_of(distance)], piece);
    }
    let distances: Vec<_> = (0..job.length() / each).collect();
    let words = move_words(values, Move { distances: &distances, element, stored: &stored, ..job });
    let member = |distance: u32| {
        let bits = build.zext(build.lshr(*words.get(word_of(distance))?, place(distance)), narrow);
        Some(build.bitcast(bits, job.element.vector(tile.lanes)))
    };
    job.distances().filter_map(member).collect()
}
