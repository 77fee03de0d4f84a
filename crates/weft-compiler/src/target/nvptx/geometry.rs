//! A work-item's place in its NDRange, from the card's registers, the launch record and what the variant knows.

use std::array;
use std::mem::offset_of;

use weft_abi::gpu::{Launch, MAX_GROUP_SIZE};
use weft_abi::program::KernelInfo;
use weft_abi::target::Variant;
use weft_llvm::names::*;
use weft_llvm::{Attribute, Builder, Slot, Type, Value};

/// The address of something that the host wrote before the launch.
#[derive(Clone, Copy)]
pub struct Record(pub Value);

impl Record {
    pub fn load(self, build: &Builder, ty: Type, offset: usize) -> Value {
        let value = build.load(ty, build.offset(self.0, Value::i64(offset as i64)));
        value.set_metadata("invariant.load", Some(Value::md_node(&[])));
        value
    }

    /// Three 64-bit words as values of `ty`, each known to be in `low..end` if that is given.
    fn triple(self, build: &Builder, ty: Type, offset: usize, range: Option<(i64, i64)>) -> [Value; 3] {
        array::from_fn(|dim| {
            let value = self.load(build, ty, offset + 8 * dim);
            value
                .set_metadata("range", range.map(|(low, end)| Value::md_node(&[ty.const_int(low), ty.const_int(end)])));
            value
        })
    }
}

pub fn special_register(build: &Builder, name: &str, dim: usize) -> Value {
    build.intrinsic(&format!("llvm.nvvm.read.ptx.sreg.{name}.{}", ["x", "y", "z"][dim]), &[], &[])
}

/// All of it is computed at the start of the entry function; the optimiser drops what the kernel does not ask for.
/// The triples are of one integer type, 32 bits wide where the variant allows.
pub struct Geometry {
    pub record: Record,
    pub global_id: [Value; 3],
    pub global_size: [Value; 3],
    pub global_offset: [Value; 3],
    pub local_id: [Value; 3],
    pub local_size: [Value; 3],
    pub enqueued_local_size: [Value; 3],
    pub group_id: [Value; 3],
    pub num_groups: [Value; 3],
    /// The linear local id, in 32 bits.
    pub thread: Value,
}

const GROUP_SIZES: Option<(i64, i64)> = Some((1, MAX_GROUP_SIZE as i64 + 1));

impl Geometry {
    /// For a kernel whose groups are those of the grid. Short groups come in driver launches of their own.
    pub fn of_grid(build: &Builder, record: Record, info: &KernelInfo, variant: &Variant) -> Self {
        let narrow = variant.narrow_ids;
        let ty = if narrow { Type::i32() } else { Type::i64() };
        let ids = narrow.then_some((0, 1 << 31));
        let sizes = narrow.then_some((1, (1 << 31) + 1));
        let load = |offset, range| record.triple(build, ty, offset, range);
        let constants = |values: [u64; 3]| values.map(|value| ty.const_int(value as i64));
        let registers = |name, ends: Option<[u64; 3]>| {
            array::from_fn(|dim| match ends.map(|ends| ends[dim]) {
                Some(1) => ty.zero(),
                end => {
                    let register = special_register(build, name, dim);
                    if let Some(end) = end.filter(|&end| end < 1 << 31) {
                        register.add_attribute(Slot::Result, Attribute::range(Type::i32(), 0, end));
                    }
                    build.zext(register, ty)
                }
            })
        };

        let known_local = variant.local_size.or(info.required_local_size).map(|size| size.map(u64::from));
        let known_groups = (known_local.zip(variant.global_size))
            .map(|(local, global)| array::from_fn(|dim| global[dim].div_ceil(local[dim])));
        let uniform = variant.uniform_groups || info.uniform_groups;
        let enqueued_local_size =
            known_local.map_or_else(|| load(offset_of!(Launch, range.local_size), GROUP_SIZES), constants);
        let local_size = if uniform && known_local.is_some() { enqueued_local_size } else { registers("ntid", None) };

        let (first_group, in_grid) = (load(offset_of!(Launch, first_group), ids), registers("ctaid", known_groups));
        let group_id = array::from_fn(|dim| match known_groups.map(|groups: [u64; 3]| groups[dim]) {
            Some(1) => ty.zero(),
            Some(groups) if uniform && groups <= weft_abi::gpu::MAX_GRID[dim].into() => in_grid[dim],
            _ => build.add(first_group[dim], in_grid[dim]).set_no_wrap(narrow, true),
        });
        let global_offset = match variant.zero_offset {
            true => [ty.zero(); 3],
            false => load(offset_of!(Launch, range.global_offset), ids),
        };
        let local_id = registers("tid", known_local);
        let row = build.add(build.mul(local_id[2], local_size[1]), local_id[1]);
        Self {
            record,
            global_id: global_id(build, group_id, enqueued_local_size, local_id, global_offset, narrow),
            global_size: variant
                .global_size
                .map_or_else(|| load(offset_of!(Launch, range.global_size), sizes), constants),
            global_offset,
            local_id,
            local_size,
            enqueued_local_size,
            group_id,
            num_groups: known_groups.map_or_else(|| load(offset_of!(Launch, range.num_groups), sizes), constants),
            thread: build.zext(build.add(build.mul(row, local_size[0]), local_id[0]), Type::i32()),
        }
    }

    /// For a block kernel, whose grid is linear and may be too large. Also gives whether the thread has a work-item.
    pub fn of_row(build: &Builder, record: Record) -> (Self, Value) {
        let ty = Type::i64();
        let load = |offset, range| record.triple(build, ty, offset, range);
        let global_size = load(offset_of!(Launch, range.global_size), None);
        let global_offset = load(offset_of!(Launch, range.global_offset), None);
        let enqueued_local_size = load(offset_of!(Launch, range.local_size), GROUP_SIZES);
        let num_groups = load(offset_of!(Launch, range.num_groups), Some((1, 1 << 31)));

        let (group_id, has_group) = split(build, special_register(build, "ctaid", 0), num_groups);
        let local_size = array::from_fn(|dim| {
            let left = build.sub(global_size[dim], build.mul(group_id[dim], enqueued_local_size[dim]));
            build.intrinsic("llvm.umin", &[ty], &[left, enqueued_local_size[dim]])
        });
        let thread = special_register(build, "tid", 0);
        let (local_id, has_item) = split(build, thread, local_size);
        let geometry = Self {
            record,
            global_id: global_id(build, group_id, enqueued_local_size, local_id, global_offset, false),
            global_size,
            global_offset,
            local_id,
            local_size,
            enqueued_local_size,
            group_id,
            num_groups,
            thread,
        };
        (geometry, build.and(has_group, has_item))
    }
}

fn global_id(
    build: &Builder,
    group: [Value; 3],
    size: [Value; 3],
    local: [Value; 3],
    offset: [Value; 3],
    narrow: bool,
) -> [Value; 3] {
    array::from_fn(|dim| {
        let first = build.mul(group[dim], size[dim]).set_no_wrap(narrow, true);
        build.add(build.add(first, local[dim]).set_no_wrap(narrow, true), offset[dim]).set_no_wrap(narrow, true)
    })
}

/// The coordinates of a 32-bit linear index in a box, and whether it lies inside.
fn split(build: &Builder, linear: Value, size: [Value; 3]) -> ([Value; 3], Value) {
    let [x, y, z] = size.map(|length| build.zext(length, Type::i32()));
    let row = build.binary(LLVMUDiv, linear, x);
    let slice = build.binary(LLVMUDiv, row, y);
    let id = [build.binary(LLVMURem, linear, x), build.binary(LLVMURem, row, y), slice];
    (id.map(|part| build.zext(part, Type::i64())), build.icmp(LLVMIntULT, slice, z))
}
