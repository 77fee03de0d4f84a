//! Packs a wave of child launches into the tables that block kernels read, so that siblings share a driver launch.

use std::collections::BTreeMap;
use std::mem::offset_of;

use weft_abi::gpu::{self, BlockLaunch, LOCAL_START, Parent, WARP_SIZE};
use weft_abi::launch::{Environment, LOCAL_ALIGN};
use weft_abi::program::KernelInfo;

use super::log::Entry;
use crate::driver::Grid;
use crate::kernel::SHARED_MEMORY;
use crate::kernel::grid::shared_memory;

const ALIGN_WORDS: usize = LOCAL_ALIGN / 8;
const ROW_WORDS: usize = size_of::<BlockLaunch>() / 8;

/// Launches share a grid when they have one kernel, and sizes of one magnitude: no more than half of it is idle.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Family {
    kernel: u32,
    groups: u32,
    threads: u32,
}

/// One driver launch.
pub struct Batch {
    pub kernel: u32,
    pub grid: Grid,
    /// Where its table starts in the wave's memory, in bytes.
    pub offset: u64,
}

/// The wave's memory, with addresses still relative to its start.
#[derive(Default)]
pub struct Wave {
    words: Vec<u64>,
    /// The words to which the memory's address must be added.
    relocations: Vec<usize>,
    families: BTreeMap<Family, (Grid, Vec<BlockLaunch>)>,
}

impl Wave {
    /// Returns `None` if the card cannot run the launch.
    pub fn add(&mut self, entry: &Entry, info: &KernelInfo, environment: Environment, parent: Parent) -> Option<()> {
        let (range, groups, threads) = entry.range()?;
        if groups == 0 {
            return Some(());
        }
        self.words.resize(self.words.len().next_multiple_of(ALIGN_WORDS), 0);
        let literal = self.words.len();
        self.words.extend(&entry.literal);

        // A block's arguments are its literal and its local pointers, a word each.
        let args = self.words.len();
        self.relocations.push(args);
        self.words.push(literal as u64 * 8);
        let mut local_end = info.local_size;
        for size in &entry.local_sizes {
            let start = local_end.next_multiple_of(LOCAL_ALIGN as u64);
            self.words.push(start);
            local_end = start.checked_add(*size).filter(|&end| end <= u64::from(SHARED_MEMORY - LOCAL_START))?;
        }
        (info.args.len() == 1 + entry.local_sizes.len()).then_some(())?;

        let (kernel, threads) = (entry.command.operand as u32, threads.next_multiple_of(WARP_SIZE));
        let family = Family { kernel, groups: groups.ilog2(), threads: threads.ilog2() };
        let empty = Grid { groups: [0, 0, 1], threads: [0, 1, 1], shared_memory: 0 };
        let (grid, rows) = self.families.entry(family).or_insert((empty, Vec::new()));
        grid.groups = [grid.groups[0].max(groups), grid.groups[1] + 1, 1];
        grid.threads[0] = grid.threads[0].max(threads);
        grid.shared_memory = grid.shared_memory.max(shared_memory(local_end, 0, threads));
        let launch = gpu::Launch { range, environment, first_group: [0; 3] };
        rows.push(BlockLaunch { launch, args: args as u64 * 8, parent });
        Some(())
    }

    /// The bytes that [`Self::finish`] gives.
    pub fn size(&self) -> usize {
        8 * (self.words.len() + ROW_WORDS * self.families.values().map(|(_, rows)| rows.len()).sum::<usize>())
    }

    /// What to copy to `address`, and the launches.
    pub fn finish(mut self, address: u64) -> (Vec<u64>, Vec<Batch>) {
        self.relocations.iter().for_each(|&index| self.words[index] += address);
        let mut batches = Vec::new();
        for (family, (grid, rows)) in self.families {
            batches.push(Batch { kernel: family.kernel, grid, offset: self.words.len() as u64 * 8 });
            for mut row in rows {
                row.args += address;
                row.launch.environment.parent =
                    address + (self.words.len() * 8 + offset_of!(BlockLaunch, parent)) as u64;
                // SAFETY: a `BlockLaunch` is that many words and nothing else.
                self.words.extend(unsafe { std::mem::transmute::<BlockLaunch, [u64; ROW_WORDS]>(row) });
            }
        }
        (self.words, batches)
    }
}
