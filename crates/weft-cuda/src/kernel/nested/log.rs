//! Reads the commands that kernels wrote. A faulty kernel can write anything there, so nothing is trusted.

use weft_abi::gpu::{Command, MAX_GRID, MAX_GROUP_SIZE, QUEUE_COUNTERS};
use weft_abi::launch::Range;

use crate::kernel::grid;

pub struct Entry {
    pub command: Command,
    pub waits: Vec<u64>,
    pub local_sizes: Vec<u64>,
    pub literal: Vec<u64>,
}

/// Takes one command off the front, unless it is damaged.
pub fn take(words: &mut &[u64]) -> Option<Entry> {
    let fixed = words.first_chunk::<{ size_of::<Command>() / 8 }>()?;
    // SAFETY: a `Command` is that many words and nothing else.
    let command: Command = unsafe { std::mem::transmute(*fixed) };
    let (whole, rest) = words.split_at_checked(command.size as usize / 8)?;
    let (waits, tail) = whole.get(fixed.len()..)?.split_at_checked(command.wait_count as usize)?;
    let (local_sizes, literal) = tail.split_at_checked(command.local_count as usize)?;
    *words = rest;
    Some(Entry { command, waits: waits.into(), local_sizes: local_sizes.into(), literal: literal.into() })
}

impl Entry {
    pub fn queue_counter(&self) -> usize {
        (self.command.queue >> 32) as usize % QUEUE_COUNTERS
    }

    /// The range, with the number of its groups and the size of each, if one row of a grid can hold it.
    pub fn range(&self) -> Option<(Range, u32, u32)> {
        let Command { work_dim, global_offset, global_size, mut local_size, .. } = self.command;
        if local_size.contains(&0) {
            local_size = grid::choose_block_local_size(global_size);
        }
        let num_groups = std::array::from_fn(|dim| global_size[dim].div_ceil(local_size[dim]));
        let product = |sizes: [u64; 3], limit: u32| {
            u32::try_from(sizes.into_iter().fold(1, u64::saturating_mul)).ok().filter(|&product| product <= limit)
        };
        let range = Range { work_dim, global_offset, global_size, local_size, num_groups };
        Some((range, product(num_groups, MAX_GRID[0])?, product(local_size, MAX_GROUP_SIZE)?))
    }
}
