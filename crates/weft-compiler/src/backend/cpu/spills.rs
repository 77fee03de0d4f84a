//! Finds the loops that keep more values than the registers hold.
//!
//! Only the register allocator knows, and LLVM tells it in the comments of its assembly: they name each block's loop,
//! each instruction's place in the source, and each spill and reload.

use std::collections::BTreeMap;

use weft_abi::explanation::{Place, Remark, RemarkKind, Spills};
use weft_llvm::{FileKind, Machine, Module};

use crate::{Error, Result};

/// A loop is reported if it has this many spills and reloads, and they are one in this many of its instructions.
const LEAST_MOVES: u32 = 8;
const INSTRUCTIONS_PER_MOVE: u32 = 10;
/// How much more often a loop's body is taken to run than the code around it.
const TRIPS: f64 = 8.0;
/// A loop with less than this part of the heaviest one's work only sets that one up.
const LEAST_WEIGHT: f64 = 0.05;

/// The blocks of one loop, without those of its inner loops. Code outside all loops counts as one too.
#[derive(Default)]
struct Loop {
    depth: i32,
    counts: Spills,
    moves_at: BTreeMap<Place, u32>,
}

impl Loop {
    fn weight(&self) -> f64 {
        f64::from(self.counts.instructions) * TRIPS.powi(self.depth)
    }

    fn remark(self) -> Option<Remark> {
        let Spills { moves, instructions } = self.counts;
        let place = self.moves_at.into_iter().max_by_key(|&(_, moves)| moves).map(|(place, _)| place);
        let is_heavy = moves >= LEAST_MOVES && moves * INSTRUCTIONS_PER_MOVE >= instructions;
        is_heavy.then(|| Remark { spills: Some(self.counts), ..Remark::new(place, RemarkKind::Spill) })
    }
}

pub fn find(module: &Module, machine: &Machine) -> Result<Vec<Remark>> {
    machine.comment_assembly();
    let listing = machine.emit(module, FileKind::Assembly).map_err(Error::Internal)?;
    Ok(String::from_utf8_lossy(&listing.bytes).split("\n.Lfunc_end").flat_map(in_function).collect())
}

fn in_function(listing: &str) -> Vec<Remark> {
    let loops = read_loops(listing);
    let heaviest = loops.iter().map(Loop::weight).fold(0.0, f64::max);
    loops.into_iter().filter(|found| found.weight() >= LEAST_WEIGHT * heaviest).filter_map(Loop::remark).collect()
}

fn read_loops(listing: &str) -> Vec<Loop> {
    let mut by_header: BTreeMap<Option<u32>, Loop> = BTreeMap::new();
    let (mut block, mut header, mut depth, mut place) = (None, None, 0, None);
    for line in listing.lines() {
        let (code, comment) = split_comment(line);
        if let Some(number) = block_number(code, comment) {
            (block, header, depth) = (Some(number), None, 0);
        }
        if code.starts_with("\t.loc\t") {
            place = read_place(comment);
        } else if code.strip_prefix('\t').is_some_and(|code| code.starts_with(char::is_alphabetic)) {
            let found = by_header.entry(header).or_insert_with(|| Loop { depth, ..Loop::default() });
            found.counts.instructions += 1;
            let is_move = comment.ends_with(" Spill") || comment.ends_with(" Reload");
            found.counts.moves += u32::from(is_move);
            if let Some(place) = place.clone() {
                *found.moves_at.entry(place).or_default() += u32::from(is_move);
            }
        } else if let Some((about, level)) = comment.rsplit_once(" Depth=") {
            if about.ends_with("Loop Header:") {
                (header, depth) = (block, level.parse().unwrap_or(0));
            } else if about.contains("in Loop: Header=") {
                (header, depth) = (label_number(about), level.parse().unwrap_or(0));
            }
        }
    }
    by_header.into_values().collect()
}

/// x86 starts a comment with `# `, and Arm with `// `.
fn split_comment(line: &str) -> (&str, &str) {
    let splits = ["# ", "// "].into_iter().filter_map(|marker| line.split_once(marker));
    splits.min_by_key(|(code, _)| code.len()).map_or((line, ""), |(code, comment)| (code, comment.trim()))
}

/// A block starts with `.LBB0_3:`, or with the comment `%bb.3:` if nothing jumps to it.
fn block_number(code: &str, comment: &str) -> Option<u32> {
    if code.starts_with(".LBB") {
        return label_number(code.split_once(':')?.0);
    }
    comment.strip_prefix("%bb.").filter(|_| code.is_empty())?.split_once(':')?.0.parse().ok()
}

fn label_number(label: &str) -> Option<u32> {
    label.rsplit_once('_')?.1.parse().ok()
}

/// From `file:line:column`, which the places of inlined calls may follow.
fn read_place(comment: &str) -> Option<Place> {
    let (rest, column) = comment.split(" @[").next()?.rsplit_once(':')?;
    let (file, line) = rest.rsplit_once(':')?;
    Some(Place { file: file.into(), line: line.parse().ok().filter(|&line| line > 0)?, column: column.parse().ok()? })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_spills_of_a_loop_are_counted_apart_from_those_that_set_it_up() {
        let listing = [
            "# %bb.0:\n",
            &"\tvmovaps\t%ymm0, 32(%rsp)   # 32-byte Spill\n".repeat(9),
            ".LBB0_1:   # =>This Loop Header: Depth=1\n           #     Child Loop BB0_2 Depth 2\n\tincl\t%eax\n",
            "# %bb.2:   #   Parent Loop BB0_1 Depth=1\n           # =>  This Inner Loop Header: Depth=2\n",
            "\t.loc\t1 7 3   # a b.cl:7:3 @[ a b.cl:20:1 ]\n",
            &"\tvaddps\t32(%rsp), %ymm0, %ymm0   # 32-byte Folded Reload\n".repeat(6),
            ".LBB0_3:   #   in Loop: Header=BB0_2 Depth=2\n\t.loc\t1 9 1   # a b.cl:9:1\n",
            &"\tstr\tq0, [sp, #16]   // 16-byte Spill\n\tfadd\tv0.4s, v0.4s, v1.4s\n".repeat(4),
        ];
        let place = Place { file: "a b.cl".into(), line: 7, column: 3 };
        let spills = Some(Spills { moves: 10, instructions: 14 });
        assert_eq!(in_function(&listing.concat()), [Remark { spills, ..Remark::new(Some(place), RemarkKind::Spill) }]);
    }
}
