//! Lowers the primitives of `weft.h` that the optimiser should see through. `groups` answers the rest.

use std::mem::offset_of;

use weft_abi::launch::CpuScratch;
use weft_abi::target::CPU_MAX_GROUP_SIZE;
use weft_ir::{Primitive, effects, primitive};
use weft_llvm::names::*;
use weft_llvm::{Attribute, Builder, Module, Slot, Type, Value, space};

use super::Processor;
use super::frame::{Extra, Frame};
use super::geometry::{Geometry, Ranges};

/// The bound of [`weft_abi::target::Variant::narrow_ids`].
const NARROW: u64 = 1 << 31;

/// Replaces each call of `query` for which `answer`, given the call's dimension, has a value.
pub fn replace(module: &Module, query: Primitive, mut answer: impl FnMut(&Builder, Value, usize) -> Option<Value>) {
    query.replace(module, |build, call| answer(build, call, primitive::dimension(call)));
}

fn bounded(call: Value, low: u64, high: u64) -> Value {
    call.add_attribute(Slot::Result, Attribute::range(call.ty(), low, high));
    call
}

pub fn fold_constants(module: &Module, geometry: &Geometry, processor: &Processor) {
    let variant = &geometry.variant;
    let fold = |name, known: &dyn Fn(usize) -> Option<u64>| {
        replace(module, name, |_, call, dim| Some(call.ty().const_int(known(dim)? as i64)))
    };
    for feature in [Primitive::HasFma, Primitive::HasAvx512, Primitive::HasHalfFma, Primitive::HasDot] {
        fold(feature, &|_| Some(processor.has.contains(&feature).into()));
    }
    fold(Primitive::Lanes, &|_| Some(geometry.sub_group_size().into()));
    fold(Primitive::GlobalSize, &|dim| Some(variant.global_size?[dim]));
    fold(Primitive::GlobalOffset, &|_| variant.zero_offset.then_some(0));
    fold(Primitive::EnqueuedLocalSize, &|dim| Some(geometry.enqueued_size()?[dim].into()));
    fold(Primitive::LocalSize, &|dim| Some(geometry.enqueued_size().filter(|_| geometry.is_uniform(dim))?[dim].into()));
    fold(Primitive::NumGroups, &|dim| geometry.group_count(dim));
    fold(Primitive::GroupId, &|dim| (geometry.group_count(dim) == Some(1)).then_some(0));
    fold(Primitive::LocalId, &|dim| (geometry.enqueued_size()?[dim] == 1).then_some(0));
    replace(module, Primitive::Clock, |build, _, _| Some(build.intrinsic("llvm.readcyclecounter", &[], &[])));
    // The lanes of a vector never drift apart.
    Primitive::Converge.erase_calls(module);
}

fn local_id(module: &Module, build: &Builder, geometry: &Geometry, dim: usize) -> Value {
    if geometry.ranges != Ranges::Linear {
        let bound = geometry.enqueued_size().map_or(CPU_MAX_GROUP_SIZE, |size| size[dim]);
        return bounded(Primitive::Item.call_for(module, build, dim), 0, bound.into());
    }
    let size = |dim: usize| match geometry.local_size() {
        Some(size) => Value::i32(size[dim] as i32),
        None => build.zext(Primitive::LocalSize.call_for(module, build, dim), Type::i32()),
    };
    let linear = bounded(Primitive::Item.call_for(module, build, 0), 0, CPU_MAX_GROUP_SIZE.into());
    let rest = (0..dim).fold(linear, |rest, lower| build.udiv(rest, size(lower)));
    if dim == 2 { rest } else { build.urem(rest, size(dim)) }
}

/// Makes ids as narrow as they are, and tells LLVM their ranges. Needs everything inlined.
pub fn express_ids(module: &Module, frame: &Frame, geometry: &Geometry) {
    let (variant, word) = (&geometry.variant, Type::i64());
    let id_type = if variant.narrow_ids { Type::i32() } else { word };
    replace(module, Primitive::LocalId, |build, _, dim| Some(build.zext(local_id(module, build, geometry, dim), word)));
    replace(module, Primitive::GlobalId, |build, _, dim| {
        let id = if geometry.ranges == Ranges::Linear {
            let local = build.zext(local_id(module, build, geometry, dim), id_type);
            build.add(range_start(module, build, id_type, dim), local).set_no_wrap(variant.narrow_ids, true)
        } else if variant.narrow_ids {
            let size = variant.global_size.filter(|_| variant.zero_offset).map(|size| size[dim].clamp(1, NARROW));
            bounded(Primitive::NarrowId.call_for(module, build, dim), 0, size.unwrap_or(NARROW))
        } else {
            Primitive::WideId.call_for(module, build, dim)
        };
        Some(build.zext(id, word))
    });
    replace(module, Primitive::LocalMemory, |_, _, _| Some(frame.extra(Extra::Local)));

    let bound = |name, range: &dyn Fn(usize) -> (u64, u64)| {
        replace(module, name, |_, call, dim| {
            bounded(call, range(dim).0, range(dim).1);
            None
        })
    };
    bound(Primitive::LocalSize, &|_| (1, u64::from(CPU_MAX_GROUP_SIZE) + 1));
    bound(Primitive::EnqueuedLocalSize, &|_| (1, u64::from(CPU_MAX_GROUP_SIZE) + 1));
    if variant.narrow_ids {
        bound(Primitive::GroupId, &|dim| (0, geometry.group_count(dim).unwrap_or(NARROW).max(1)));
        bound(Primitive::NumGroups, &|_| (1, NARROW));
        bound(Primitive::GlobalSize, &|_| (1, NARROW + 1));
        bound(Primitive::GlobalOffset, &|_| (0, NARROW));
    }
}

/// The global id of the range's first work-item.
fn range_start(module: &Module, build: &Builder, ty: Type, dim: usize) -> Value {
    let start = Primitive::RangeStart.call_for(module, build, dim);
    if ty.bits() == 32 { build.zext(bounded(start, 0, NARROW), ty) } else { start }
}

/// Global ids stay opaque while LLVM can use their ranges, and become sums for `weft-simd`.
pub fn express_global_ids(module: &Module) {
    for name in [Primitive::NarrowId, Primitive::WideId] {
        replace(module, name, |build, call, dim| {
            let item = build.zext(Primitive::Item.call_for(module, build, dim), call.ty());
            Some(
                build
                    .add(range_start(module, build, call.ty(), dim), item)
                    .set_no_wrap(name == Primitive::NarrowId, true),
            )
        });
    }
}

/// Answers where generic pointers point. Returns whether private memory must be recognised at run time.
pub fn test_address_spaces(module: &Module) -> bool {
    let mut tests_for_private = false;
    let areas = [
        (Primitive::IsLocal, space::LOCAL, offset_of!(CpuScratch, local), offset_of!(CpuScratch, local_size)),
        (Primitive::IsPrivate, space::PRIVATE, offset_of!(CpuScratch, private), offset_of!(CpuScratch, private_size)),
    ];
    for (name, wanted, start, size) in areas {
        replace(module, name, |build, call, _| {
            if let Some(known) = effects::address_space(call.operand(0)) {
                return Some(Value::bool(known == wanted));
            }
            tests_for_private |= wanted == space::PRIVATE;
            let [start, size] = [start, size].map(|field| Primitive::ScratchWord.call_for(module, build, field));
            Some(build.icmp(LLVMIntULT, build.sub(build.pointer_cast(call.operand(0), Type::i64()), start), size))
        });
    }
    tests_for_private
}
