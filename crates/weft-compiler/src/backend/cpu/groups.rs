//! Loops over the groups of one call, and answers the queries that are left from the launch.

use std::mem::offset_of;

use weft_abi::launch::CpuLaunch;
use weft_abi::target::CPU_MAX_GROUP_SIZE;
use weft_ir::{Primitive, edit};
use weft_llvm::names::*;
use weft_llvm::{Builder, Module, Type, Value};

use super::frame::{Extra, Frame};
use super::geometry::{Geometry, Ranges};
use super::queries::replace;

/// Keeps a merged range's coordinates within 31 bits.
const MAX_MERGED: i64 = (1 << 30) / CPU_MAX_GROUP_SIZE as i64;

/// The launch's NDRange, constant where the variant knows it.
struct Range {
    offset: [Value; 3],
    global: [Value; 3],
    local: [Value; 3],
    groups: [Value; 3],
}

fn word(build: &Builder, record: Value, offset: usize) -> Value {
    build.load(Type::i64(), build.offset(record, Value::i64(offset as i64)))
}

impl Range {
    fn read(build: &Builder, launch: Value, geometry: &Geometry) -> Self {
        let field = |offset: usize, known: &dyn Fn(usize) -> Option<u64>| {
            [0, 1, 2].map(|dim| {
                known(dim).map_or_else(|| word(build, launch, offset + 8 * dim), |known| Value::i64(known as i64))
            })
        };
        Self {
            offset: field(offset_of!(CpuLaunch, range.global_offset), &|_| geometry.variant.zero_offset.then_some(0)),
            global: field(offset_of!(CpuLaunch, range.global_size), &|dim| Some(geometry.variant.global_size?[dim])),
            local: field(offset_of!(CpuLaunch, range.local_size), &|dim| Some(geometry.enqueued_size()?[dim].into())),
            groups: field(offset_of!(CpuLaunch, range.num_groups), &|dim| geometry.group_count(dim)),
        }
    }
}

pub fn loop_over_groups(module: &Module, frame: &Frame, geometry: &Geometry) {
    let function = frame.function;
    let body = function.blocks();
    let entry = edit::prepend_entry(function);
    let build = Builder::at_end(entry);
    let range = Range::read(&build, frame.extra(Extra::Launch), geometry);
    answer_for_launch(module, &build, frame, &range, geometry);

    let (first, end) = (frame.extra(Extra::First), frame.extra(Extra::End));
    let row = build.udiv(first, range.groups[0]);
    let start =
        [build.urem(first, range.groups[0]), build.urem(row, range.groups[1]), build.udiv(row, range.groups[1])];
    let [header, latch, exit] = [(); 3].map(|()| function.append_block(""));
    header.move_after(entry);
    build.cond_br(build.icmp(LLVMIntULT, first, end), header, exit);

    build.seek_end(header);
    let number = build.phi(Type::i64(), &[(first, entry)]);
    let group = start.map(|start| build.phi(Type::i64(), &[(start, entry)]));
    let (zero, one) = (Value::i64(0), Value::i64(1));
    let count = match geometry.ranges {
        Ranges::Merged => least(
            &build,
            least(&build, build.sub(end, number), build.sub(range.groups[0], group[0])),
            Value::i64(MAX_MERGED),
        ),
        _ => one,
    };
    answer_for_range(module, &build, &range, geometry, group, count);
    build.br(body[0]);
    edit::redirect_returns(&body, latch);

    build.seek_end(latch);
    let mut carry = count;
    for (coordinate, groups) in group.into_iter().zip(range.groups) {
        let next = build.add(coordinate, carry);
        let wraps = build.icmp(LLVMIntEQ, next, groups);
        coordinate.add_incoming(build.select(wraps, zero, next), latch);
        carry = build.zext(wraps, Type::i64());
    }
    let next = build.add(number, count);
    number.add_incoming(next, latch);
    build.cond_br(build.icmp(LLVMIntULT, next, end), header, exit);
    Builder::at_end(exit).ret(None);
}

fn least(build: &Builder, a: Value, b: Value) -> Value {
    build.intrinsic("llvm.umin", &[a.ty()], &[a, b])
}

fn answer_for_launch(module: &Module, build: &Builder, frame: &Frame, range: &Range, geometry: &Geometry) {
    let sizes = [
        (Primitive::GlobalOffset, range.offset),
        (Primitive::GlobalSize, range.global),
        (Primitive::EnqueuedLocalSize, range.local),
        (Primitive::NumGroups, range.groups),
    ];
    for (name, values) in sizes {
        replace(module, name, |_, _, dim| Some(values[dim]));
    }
    let fields = [
        (Primitive::WorkDim, Extra::Launch, offset_of!(CpuLaunch, range.work_dim)),
        (Primitive::Globals, Extra::Launch, offset_of!(CpuLaunch, environment.globals)),
        (Primitive::PrintfBuffer, Extra::Launch, offset_of!(CpuLaunch, environment.printf)),
        (Primitive::DefaultQueue, Extra::Launch, offset_of!(CpuLaunch, environment.default_queue)),
        (Primitive::Parent, Extra::Launch, offset_of!(CpuLaunch, environment.parent)),
        (Primitive::ScratchWord, Extra::Scratch, 0),
    ];
    for (name, record, offset) in fields {
        replace(module, name, |_, call, more| {
            Some(build.load(call.ty(), build.offset(frame.extra(record), Value::i64((offset + more) as i64))))
        });
    }
    replace(module, Primitive::Private, |_, _, _| Some(frame.extra(Extra::Private)));
    let mut scratch = None;
    let words = Type::i64().array((CPU_MAX_GROUP_SIZE / geometry.sub_group_size()).into());
    replace(module, Primitive::GroupScratch, |_, call, _| {
        Some(*scratch.get_or_insert_with(|| build.pointer_cast(build.alloca(words), call.ty())))
    });
}

/// The range holds `count` groups from `group` on.
fn answer_for_range(
    module: &Module,
    build: &Builder,
    range: &Range,
    geometry: &Geometry,
    group: [Value; 3],
    count: Value,
) {
    let before = [0, 1, 2].map(|dim| build.mul(group[dim], range.local[dim]));
    let size = [0, 1, 2].map(|dim| {
        let whole = if dim == 0 { build.mul(count, range.local[0]) } else { range.local[dim] };
        if geometry.is_uniform(dim) { whole } else { least(build, whole, build.sub(range.global[dim], before[dim])) }
    });
    let extent = match geometry.ranges {
        Ranges::Linear => [build.mul(build.mul(size[0], size[1]), size[2]), Value::i64(1), Value::i64(1)],
        _ => size,
    };
    let start = [0, 1, 2].map(|dim| build.add(before[dim], range.offset[dim]));
    let extent = extent.map(|size| build.zext(size, Type::i32()));
    for (name, values) in [
        (Primitive::GroupId, group),
        (Primitive::LocalSize, size),
        (Primitive::RangeStart, start),
        (Primitive::Extent, extent),
    ] {
        replace(module, name, |_, _, dim| Some(values[dim]));
    }
}
