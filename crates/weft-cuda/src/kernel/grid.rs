//! From an NDRange to driver launches.

use std::array;

use weft_abi::gpu::{LOCAL_START, MAX_GRID, padded_local_memory};
use weft_abi::launch::Range;

/// Large enough to hide the cost of starting a group, and small enough to fill a multiprocessor in any case.
pub const USUAL_GROUP_SIZE: u64 = 256;

/// Groups of one size that fit one grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    pub first_group: [u64; 3],
    pub groups: [u32; 3],
    pub threads: [u32; 3],
}

/// Usually one. Short groups and those past the grid's limits come in further pieces.
pub fn pieces(range: &Range) -> impl Iterator<Item = Piece> {
    let runs = move |dim: usize| {
        let (local, limit) = (range.local_size[dim], u64::from(MAX_GRID[dim]));
        let (whole, rest) = (range.global_size[dim] / local, range.global_size[dim] % local);
        let run = move |first: u64| (first, (whole - first).min(limit) as u32, local as u32);
        (0..whole).step_by(limit as usize).map(run).chain((rest > 0).then_some((whole, 1, rest as u32)))
    };
    let piece = |runs: [(u64, u32, u32); 3]| Piece {
        first_group: runs.map(|run| run.0),
        groups: runs.map(|run| run.1),
        threads: runs.map(|run| run.2),
    };
    runs(2).flat_map(move |z| runs(1).flat_map(move |y| runs(0).map(move |x| piece([x, y, z]))))
}

/// The shared memory of a group of `items` work-items, with the `further` bytes of the groups that are merged with it.
///
/// Some programs cut a local array to fit a small input, yet let every work-item read its element and its neighbour's,
/// and drop the values. CPUs allow that, but the card ends the context for a read past shared memory. So there is room
/// for those reads, which is too little to lower occupancy.
pub fn shared_memory(local_memory: u64, further: u32, items: u32) -> u32 {
    const LARGEST_SCALAR: u32 = 8;
    match padded_local_memory(local_memory) as u32 {
        0 => 0,
        bytes => LOCAL_START + further + bytes.max((items + 1) * LARGEST_SCALAR),
    }
}

/// The local size for a launch from a kernel that gives none. `group_size` in `cl/gpu/enqueue.cl` follows the same rule.
pub fn choose_block_local_size(global: [u64; 3]) -> [u64; 3] {
    array::from_fn(|dim| if dim == 0 { global[0].clamp(1, USUAL_GROUP_SIZE) } else { 1 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_local_array_has_room_for_an_element_of_each_work_item() {
        assert_eq!(shared_memory(112, 0, 256), LOCAL_START + 257 * 8);
        let three_more = 3 * padded_local_memory(112) as u32;
        assert_eq!(shared_memory(112, three_more, 64), LOCAL_START + three_more + 65 * 8);
    }

    #[test]
    fn other_kernels_get_only_the_shared_memory_that_they_ask_for() {
        assert_eq!(shared_memory(0, 0, 256), 0);
        assert_eq!(shared_memory(4096, 0, 256), LOCAL_START + 4096);
        assert_eq!(shared_memory(4096, 4096, 256), LOCAL_START + 2 * 4096);
    }

    #[test]
    fn pieces_cover_short_groups_and_tall_ranges() {
        let range = Range { global_size: [10, 70_000, 1], local_size: [4, 1, 1], ..Range::default() };
        let piece = |first_group, groups, threads| Piece { first_group, groups, threads };
        assert_eq!(
            pieces(&range).collect::<Vec<_>>(),
            [
                piece([0, 0, 0], [2, 65535, 1], [4, 1, 1]),
                piece([2, 0, 0], [1, 65535, 1], [2, 1, 1]),
                piece([0, 65535, 0], [2, 4465, 1], [4, 1, 1]),
                piece([2, 65535, 0], [1, 4465, 1], [2, 1, 1]),
            ]
        );
    }
}
