//! Lowers the primitives of `weft.h` that the optimiser should see through. `groups` answers the rest.

use std::mem::offset_of;

use weft_abi::launch::CpuScratch;
use weft_abi::target::{CPU_MAX_GROUP_SIZE, Isa};
use weft_llvm::names::*;
use weft_llvm::{Attribute, Builder, Module, Slot, Type, Value, space};
use weft_simd::{effects, primitive};

use super::frame::{Extra, Frame};
use super::geometry::{Boxes, Geometry};

/// The bound of [`weft_abi::target::Variant::narrow_ids`].
const NARROW: u64 = 1 << 31;

/// Replaces each call of `__weft_NAME` for which `answer`, given the call's dimension, has a value.
pub fn replace(module: &Module, name: &str, mut answer: impl FnMut(&Builder, Value, usize) -> Option<Value>) {
    for call in module.function(&format!("__weft_{name}")).map(Value::calls).unwrap_or_default() {
        let dim = call.args().first().and_then(|dim| dim.as_uint()).unwrap_or(0) as usize;
        if let Some(value) = answer(&Builder::before(call), call, dim) {
            call.replace_and_erase(value);
        }
    }
}

fn ask(module: &Module, build: &Builder, name: &str, ty: Type, about: usize) -> Value {
    let query = primitive::declare_query(module, &format!("__weft_{name}"), ty, &[Type::i32()]);
    build.call(query, &[Value::i32(about as i32)])
}

fn bounded(call: Value, low: u64, high: u64) -> Value {
    call.add_attribute(Slot::Result, Attribute::range(call.ty(), low, high));
    call
}

pub fn fold_constants(module: &Module, geometry: &Geometry, isa: Isa) {
    let variant = &geometry.variant;
    let fold = |name, known: &dyn Fn(usize) -> Option<u64>| {
        replace(module, name, |_, call, dim| Some(call.ty().const_int(known(dim)? as i64)))
    };
    fold("has_fma", &|_| Some(super::arithmetic::has_fma(isa).into()));
    fold("has_avx512", &|_| Some((isa == Isa::Avx512).into()));
    fold("lanes", &|_| Some(geometry.sub_group_size().into()));
    fold("global_size", &|dim| Some(variant.global_size?[dim]));
    fold("global_offset", &|_| variant.zero_offset.then_some(0));
    fold("enqueued_local_size", &|dim| Some(geometry.enqueued_size()?[dim].into()));
    fold("local_size", &|dim| Some(geometry.enqueued_size().filter(|_| geometry.is_uniform(dim))?[dim].into()));
    fold("num_groups", &|dim| geometry.group_count(dim));
    fold("group_id", &|dim| (geometry.group_count(dim) == Some(1)).then_some(0));
    fold("local_id", &|dim| (geometry.enqueued_size()?[dim] == 1).then_some(0));
    replace(module, "clock", |build, _, _| Some(build.intrinsic("llvm.readcyclecounter", &[], &[])));
}

fn local_id(module: &Module, build: &Builder, geometry: &Geometry, dim: usize) -> Value {
    if geometry.boxes != Boxes::Linear {
        let bound = geometry.enqueued_size().map_or(CPU_MAX_GROUP_SIZE, |size| size[dim]);
        return bounded(primitive::item(module, build, dim), 0, bound.into());
    }
    let size = |dim: usize| match geometry.local_size() {
        Some(size) => Value::i32(size[dim] as i32),
        None => build.zext(ask(module, build, "local_size", Type::i64(), dim), Type::i32()),
    };
    let linear = bounded(primitive::item(module, build, 0), 0, CPU_MAX_GROUP_SIZE.into());
    let rest = (0..dim).fold(linear, |rest, lower| build.udiv(rest, size(lower)));
    if dim == 2 { rest } else { build.urem(rest, size(dim)) }
}

/// Makes ids as narrow as they are, and tells LLVM their ranges. Needs everything inlined.
pub fn express_ids(module: &Module, frame: &Frame, geometry: &Geometry) {
    let (variant, word) = (&geometry.variant, Type::i64());
    let id_type = if variant.narrow_ids { Type::i32() } else { word };
    replace(module, "local_id", |build, _, dim| Some(build.zext(local_id(module, build, geometry, dim), word)));
    replace(module, "global_id", |build, _, dim| {
        let id = if geometry.boxes == Boxes::Linear {
            let local = build.zext(local_id(module, build, geometry, dim), id_type);
            build.add(box_start(module, build, id_type, dim), local).set_no_wrap(variant.narrow_ids, true)
        } else if variant.narrow_ids {
            let size = variant.global_size.filter(|_| variant.zero_offset).map(|size| size[dim].clamp(1, NARROW));
            bounded(ask(module, build, "narrow_id", id_type, dim), 0, size.unwrap_or(NARROW))
        } else {
            ask(module, build, "wide_id", id_type, dim)
        };
        Some(build.zext(id, word))
    });
    replace(module, "local_memory", |_, _, _| Some(frame.extra(Extra::Local)));

    let bound = |name, range: &dyn Fn(usize) -> (u64, u64)| {
        replace(module, name, |_, call, dim| {
            bounded(call, range(dim).0, range(dim).1);
            None
        })
    };
    bound("local_size", &|_| (1, u64::from(CPU_MAX_GROUP_SIZE) + 1));
    bound("enqueued_local_size", &|_| (1, u64::from(CPU_MAX_GROUP_SIZE) + 1));
    if variant.narrow_ids {
        bound("group_id", &|dim| (0, geometry.group_count(dim).unwrap_or(NARROW).max(1)));
        bound("num_groups", &|_| (1, NARROW));
        bound("global_size", &|_| (1, NARROW + 1));
        bound("global_offset", &|_| (0, NARROW));
    }
    for query in module
        .functions()
        .into_iter()
        .filter(|function| function.name().starts_with("__weft_") && function.is_declaration())
    {
        if query.calls().first().is_some_and(|&call| effects::is_pure_call(call)) && !is_collective(&query.name()) {
            query.remove_attribute(Slot::Function, "convergent");
            query.calls().into_iter().for_each(|call| call.remove_attribute(Slot::Function, "convergent"));
            primitive::declare_query(module, &query.name(), query.value_type().result(), &query.value_type().params());
        }
    }
}

fn is_collective(name: &str) -> bool {
    matches!(name, "__weft_ballot" | "__weft_shuffle")
}

/// The global id of the box's first work-item.
fn box_start(module: &Module, build: &Builder, ty: Type, dim: usize) -> Value {
    let start = ask(module, build, "box_start", Type::i64(), dim);
    if ty.bits() == 32 { build.zext(bounded(start, 0, NARROW), ty) } else { start }
}

/// Global ids stay opaque while LLVM can use their ranges, and become sums for `weft-simd`.
pub fn express_global_ids(module: &Module) {
    for name in ["narrow_id", "wide_id"] {
        replace(module, name, |build, call, dim| {
            let item = build.zext(primitive::item(module, build, dim), call.ty());
            Some(build.add(box_start(module, build, call.ty(), dim), item).set_no_wrap(name == "narrow_id", true))
        });
    }
}

/// Answers where generic pointers point. Returns whether private memory must be recognised at run time.
pub fn test_address_spaces(module: &Module) -> bool {
    let mut tests_for_private = false;
    let areas = [
        ("is_local", space::LOCAL, offset_of!(CpuScratch, local), offset_of!(CpuScratch, local_size)),
        ("is_private", space::PRIVATE, offset_of!(CpuScratch, private), offset_of!(CpuScratch, private_size)),
    ];
    for (name, wanted, start, size) in areas {
        replace(module, name, |build, call, _| {
            if let Some(known) = effects::address_space(call.operand(0)) {
                return Some(Value::bool(known == wanted));
            }
            tests_for_private |= wanted == space::PRIVATE;
            let [start, size] = [start, size].map(|field| ask(module, build, "scratch_word", Type::i64(), field));
            Some(build.icmp(LLVMIntULT, build.sub(build.pointer_cast(call.operand(0), Type::i64()), start), size))
        });
    }
    tests_for_private
}
