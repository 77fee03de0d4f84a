//! Chooses the local size of a launch that gives none.

use std::cell::Cell;

use crate::program::GroupShape;

/// All that the choice depends on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Question {
    pub global: [u64; 3],
    pub shape: GroupShape,
    pub compute_units: u64,
    pub max_size: u64,
    pub max_sizes: [u64; 3],
    /// Whether the local size must divide the global size.
    pub uniform: bool,
}

/// A local size that is wide in dimension 0, where neighbours usually touch neighbouring memory.
pub(super) fn choose(question: Question) -> [u64; 3] {
    thread_local! {
        /// Searching for divisors costs more than a small launch, and launches repeat.
        static LAST: Cell<Option<(Question, [u64; 3])>> = const { Cell::new(None) };
    }
    let answer = LAST.get().filter(|(last, _)| *last == question).map_or_else(|| search(question), |(_, size)| size);
    LAST.set(Some((question, answer)));
    answer
}

fn search(Question { global, shape, compute_units, max_size, max_sizes, uniform }: Question) -> [u64; 3] {
    let items = global.into_iter().fold(1, u64::saturating_mul);
    // The largest size that leaves enough groups for every compute unit.
    let shared = (items / (compute_units * shape.groups_per_unit).max(1)).max(shape.lanes);
    let wanted = shared.min(shape.best_size).min(max_size);
    let whole_vectors = (wanted / shape.lanes * shape.lanes).max(1);

    let with_width = |x: u64| {
        let y = largest_divisor(global[1], (wanted / x).min(max_sizes[1]));
        [x, y, largest_divisor(global[2], (wanted / (x * y)).min(max_sizes[2]))]
    };
    let efficiency = |[x, y, z]: [u64; 3]| {
        let size = x * y * z;
        let run = if shape.lanes_span_rows { size } else { x };
        let lanes_on = run as f64 / run.next_multiple_of(shape.lanes) as f64;
        let units_on = (shared as f64 / size as f64).min(1.0);
        let fit = size.min(wanted) as f64 / size.max(wanted) as f64;
        // Full vectors and busy units come first; the size and the width only settle close calls.
        lanes_on * units_on * fit.powf(0.1) * (x as f64).powf(0.02)
    };

    let widest = global[0].min(max_size).min(max_sizes[0]);
    let power_of_two = 1 << whole_vectors.ilog2();
    if power_of_two <= widest && global[0].is_multiple_of(power_of_two) {
        let (row, tile) = (with_width(power_of_two), with_width(power_of_two.min(shape.best_width)));
        return if tile.iter().product::<u64>() >= row.iter().product() { tile } else { row };
    }
    let divisors = (1..=widest).filter(|&x| global[0].is_multiple_of(x));
    let ragged = (!uniform).then_some(whole_vectors.min(widest));
    // Short groups need more general code, so they must be clearly better.
    let scored = |x, weight: f64| (weight * efficiency(with_width(x)), x);
    let candidates = divisors.map(|x| scored(x, 1.0)).chain(ragged.map(|x| scored(x, 0.8)));
    with_width(candidates.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(1, |(_, x)| x))
}

fn largest_divisor(number: u64, limit: u64) -> u64 {
    (1..=limit.min(number)).rfind(|&divisor| number.is_multiple_of(divisor)).unwrap_or(1)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn question(global: [u64; 3], uniform: bool) -> Question {
        let shape =
            GroupShape { lanes: 16, lanes_span_rows: false, best_size: 1024, best_width: 1024, groups_per_unit: 4 };
        Question { global, shape, compute_units: 8, max_size: 4096, max_sizes: [4096, 4096, 64], uniform }
    }

    #[test]
    fn groups_are_wide_and_plentiful() {
        assert_eq!(choose(question([1 << 20, 1, 1], true)), [1024, 1, 1]);
        assert_eq!(choose(question([1024, 1, 1], true)), [32, 1, 1]);
        assert_eq!(choose(question([1920, 1080, 1], true)), [960, 1, 1]);
        assert_eq!(choose(question([1009, 1009, 1], true)), [1009, 1, 1]);
        assert_eq!(choose(question([4, 1 << 16, 1], true)), [4, 256, 1]);
    }

    #[test]
    fn a_prime_gets_short_groups_where_they_are_allowed() {
        assert_eq!(choose(question([1_000_003, 1, 1], false)), [1024, 1, 1]);
        assert_eq!(choose(question([1_000_003, 1, 1], true)), [1, 1, 1]);
    }

    proptest! {
        #[test]
        fn every_choice_is_valid(x in 1..100_000u64, y in 1..300u64, z in 1..300u64, max_size in 1..=4096u64) {
            let question = Question { max_size, ..question([x, y, z], true) };
            let local = choose(question);
            prop_assert!(local.iter().product::<u64>() <= max_size);
            prop_assert!((0..3).all(|d| question.global[d].is_multiple_of(local[d]) && local[d] <= question.max_sizes[d]));
        }
    }
}
