//! How many registers the assembler may give a thread. With more, fewer threads fit a multiprocessor.

use weft_abi::gpu::{MAX_GROUP_SIZE, WARP_SIZE};
use weft_llvm::{Attribute, Block, Slot, Value};

use super::choices::Choices;
use super::size;
use crate::portable::option;

/// The registers of a multiprocessor, and what a thread may have of them.
const REGISTERS: u32 = 64 << 10;
const THREAD_REGISTERS: std::ops::RangeInclusive<u32> = 16..=255;
/// The units in which a thread gets registers, and in which warps do.
const REGISTERS_AT_ONCE: u32 = 8;
const WARPS_AT_ONCE: u32 = 4;
/// The limits that leave room for 2,048, 1,024, 512 and 384 threads.
const STEPS: [u32; 4] = [32, 64, 128, 168];
const MOST_OFFERS: usize = 2;
/// What a loop needs beside the values that it carries.
const WORKING_REGISTERS: u64 = 16;
const LIMIT: &str = "nvvm.maxnreg";

/// Follows the `-cl-nv-maxrregcount` of the kernel's `body`.
pub fn follow_option(entry: Value, body: Value, threads: u32) {
    let wish =
        body.attribute(Slot::Function, option::MAX_REGISTERS).and_then(|limit| limit.as_string().parse::<u32>().ok());
    if let Some(wish) = wish.filter(|&wish| wish > 0) {
        limit(entry, wish, threads);
    }
}

/// Left to itself, the assembler takes nearly all that it can use. This offers the tightest limits that need no spills in
/// every iteration of a loop.
pub fn offer_limits(entry: Value, threads: u32, choices: &mut Choices) {
    if entry.has_attribute(Slot::Function, LIMIT) {
        return;
    }
    let carried = |block: Block| block.phis().into_iter().map(size::registers).sum::<u64>();
    let needed = entry.blocks().into_iter().map(carried).max().unwrap_or(0) + WORKING_REGISTERS;
    let roomy = STEPS.into_iter().filter(|&step| u64::from(step) >= needed);
    if let Some(step) = roomy.take(MOST_OFFERS).find(|&step| step < fitting(threads) && choices.offer()) {
        limit(entry, step, threads);
    }
}

/// The most with which a group of `threads` still fits.
fn fitting(threads: u32) -> u32 {
    let warps = threads.min(MAX_GROUP_SIZE).div_ceil(WARP_SIZE).next_multiple_of(WARPS_AT_ONCE);
    REGISTERS / (warps * WARP_SIZE) / REGISTERS_AT_ONCE * REGISTERS_AT_ONCE
}

fn limit(entry: Value, wish: u32, threads: u32) {
    let limit = wish.clamp(*THREAD_REGISTERS.start(), *THREAD_REGISTERS.end()).min(fitting(threads));
    entry.add_attribute(Slot::Function, Attribute::string(LIMIT, &limit.to_string()));
}
