//! Divides local memory into regions that no access straddles, so that merged groups can have some in common.
//!
//! The regions follow from the bounds of each address, not from the program's variables, so an index that strays from
//! one array into the next makes them one region.

use std::collections::HashSet;
use std::ops::Range;

use weft_abi::gpu::LOCAL_START;
use weft_abi::launch::LOCAL_ALIGN;
use weft_ir::effects;
use weft_llvm::names::*;
use weft_llvm::{Module, Value};

use super::entry::SHARED_MEMORY;
use super::spaces::SHARED;

pub struct Region {
    bytes: Range<u64>,
    pub accesses: Vec<Value>,
}

impl Region {
    pub fn writes(&self) -> impl Iterator<Item = Value> {
        self.accesses.iter().copied().filter(|access| !access.is(LLVMLoad))
    }
}

/// `size` is that of the group's local memory.
pub fn find(module: &Module, function: Value, size: u64) -> Vec<Region> {
    let Some(base) = module.variable(SHARED_MEMORY) else { return Vec::new() };
    let first_address =
        |inst: Value| (0..inst.operand_count()).find(|&index| is_address(inst, index)).map(|index| inst.operand(index));
    let (accesses, addresses): (Vec<_>, Vec<_>) =
        function.instructions().into_iter().filter_map(|inst| Some((inst, first_address(inst)?))).unzip();

    let reach = |access: Value, [least, greatest]: [i64; 2]| {
        let inside = |offset: i64| offset.saturating_sub(LOCAL_START.into()).clamp(0, size as i64) as u64;
        let length = effects::pointer(access).map(|_| module.layout().store_size(effects::accessed_type(access)))?;
        Some(inside(least)..inside(greatest.saturating_add_unsigned(length))).filter(|bytes| !bytes.is_empty())
    };
    let alone = |(access, bounds)| Region { bytes: reach(access, bounds).unwrap_or(0..size), accesses: vec![access] };
    let mut regions: Vec<_> = accesses.into_iter().zip(function.offset_bounds(base, &addresses)).map(alone).collect();
    regions.sort_by_key(|region| region.bytes.start);
    regions.dedup_by(|next, region| {
        let overlaps = next.bytes.start < region.bytes.end;
        if overlaps {
            region.bytes.end = region.bytes.end.max(next.bytes.end);
            region.accesses.append(&mut next.accesses);
        }
        overlaps
    });
    regions
}

/// Whether `inst` accesses local memory through this operand.
fn is_address(inst: Value, operand: u32) -> bool {
    let ty = inst.operand(operand).ty();
    let is_address = match inst.opcode() {
        Some(LLVMStore) => operand == 1,
        Some(LLVMLoad | LLVMAtomicRMW | LLVMAtomicCmpXchg) => operand == 0,
        other => other == Some(LLVMCall),
    };
    is_address && ty.is_ptr() && ty.address_space() == SHARED
}

/// Where merged groups keep the regions that each has for itself. The first has them in place, and for each further one a
/// copy of their span follows. Local pointers are the same in all groups, and each access adds the distance to its copy.
pub struct Copies {
    span: Range<u64>,
    local_memory: u64,
    accesses: HashSet<Value>,
}

impl Copies {
    pub fn of(own: &[&Region], local_memory: u64) -> Self {
        let align = LOCAL_ALIGN as u64;
        let start = own.iter().map(|region| region.bytes.start / align * align).min().unwrap_or(0);
        let end = own.iter().map(|region| region.bytes.end.next_multiple_of(align)).max().unwrap_or(0);
        let accesses = own.iter().flat_map(|region| region.accesses.iter().copied()).collect();
        Self { span: start..end, local_memory, accesses }
    }

    pub fn further_bytes(&self, groups: u64) -> u64 {
        (groups - 1) * (self.span.end - self.span.start)
    }

    /// What a group adds to an operand, if anything.
    pub fn distance(&self, inst: Value, operand: u32, group: u64) -> Option<u64> {
        let moves = group > 0 && self.accesses.contains(&inst) && is_address(inst, operand);
        moves.then(|| self.local_memory + self.further_bytes(group) - self.span.start)
    }
}
