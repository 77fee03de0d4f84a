//! Device-side enqueue, in the form that Clang gives to blocks.

use rspirv::spirv::Op;
use weft_builtins::{Param, Scalar};
use weft_llvm::space;

use super::{Operation, Translated};
use crate::spirv::Result;
use crate::spirv::binary::Id;
use crate::spirv::builder::Builder;
use crate::spirv::ty::Ty;
use crate::spirv::value::{Val, list};

const GROUP_SIZE: &str = "__get_kernel_work_group_size_impl";
const PREFERRED_MULTIPLE: &str = "__get_kernel_preferred_work_group_size_multiple_impl";
const SUB_GROUP_COUNT: &str = "__get_kernel_sub_group_count_for_ndrange_impl";
const SUB_GROUP_SIZE: &str = "__get_kernel_max_sub_group_size_for_ndrange_impl";

/// A literal starts with its size and its alignment.
const LITERAL_HEADER: u64 = 8;

pub(super) fn translate(build: &mut Builder, inst: &Operation, ty: &Ty) -> Translated {
    let event = || Param::Named("ocl_clkevent".into());
    let (int, uint) = (Param::Scalar(Scalar::Int), Param::Scalar(Scalar::UInt));
    let (name, params) = match inst.op {
        Op::GetDefaultQueue => ("get_default_queue", vec![]),
        Op::CreateUserEvent => ("create_user_event", vec![]),
        Op::RetainEvent => ("retain_event", vec![event()]),
        Op::ReleaseEvent => ("release_event", vec![event()]),
        Op::IsValidEvent => ("is_valid_event", vec![event()]),
        Op::SetUserEventStatus => ("set_user_event_status", vec![event(), int]),
        Op::CaptureEventProfilingInfo => {
            let place = Param::Pointer(space::GLOBAL, Param::Scalar(Scalar::Void).into());
            ("capture_event_profiling_info", vec![event(), int, place])
        }
        Op::EnqueueMarker => {
            let events = Param::Pointer(space::GENERIC, event().into());
            ("enqueue_marker", vec![Param::Named("ocl_queue".into()), uint, events.clone(), events])
        }
        _ => return block_operation(build, inst, ty),
    };
    let mut args = inst.values_from(0)?;
    for (arg, param) in args.iter_mut().zip(&params) {
        if let Param::Pointer(space, _) = param {
            *arg = build.in_space(arg, *space);
        }
    }
    Ok(Some(build.overload(name, params, ty, &args)))
}

fn block_operation(build: &mut Builder, inst: &Operation, ty: &Ty) -> Translated {
    Ok(Some(match inst.op {
        Op::BuildNDRange => build_range(build, inst, ty)?,
        Op::EnqueueKernel => enqueue_kernel(build, inst)?,
        Op::GetKernelWorkGroupSize => block(build, inst, 0).map(|block| build.call(GROUP_SIZE, ty, &block))?,
        Op::GetKernelPreferredWorkGroupSizeMultiple => {
            block(build, inst, 0).map(|block| build.call(PREFERRED_MULTIPLE, ty, &block))?
        }
        Op::GetKernelNDrangeSubGroupCount | Op::GetKernelNDrangeMaxSubGroupSize => {
            let (range, [kernel, literal]) = (range(build, inst, 0)?, block(build, inst, 1)?);
            let counts = inst.op == Op::GetKernelNDrangeSubGroupCount;
            build.call(if counts { SUB_GROUP_COUNT } else { SUB_GROUP_SIZE }, ty, &[range, kernel, literal])
        }
        Op::GetKernelMaxNumSubgroups => in_largest_group(build, inst, 0, SUB_GROUP_COUNT)?,
        Op::GetKernelLocalSizeForSubgroupCount => {
            let (count, most) = (inst.value(0)?, in_largest_group(build, inst, 1, SUB_GROUP_COUNT)?);
            let lanes = in_largest_group(build, inst, 1, SUB_GROUP_SIZE)?;
            let (fits, size) = (build.compare("icmp ule", &count, &most), build.binary("mul", &count, &lanes));
            build.select(&fits, &size, &Val::i32(0))
        }
        _ => return Ok(None),
    }))
}

/// An `ndrange_t`: the number of dimensions, the offset, the global size and the local size.
fn build_range(build: &mut Builder, inst: &Operation, ty: &Ty) -> Result<Val> {
    let [global, local, offset] = inst.values(0)?;
    let dimensions = global.ty.count().unwrap_or(1).min(3) as u32;
    let mut fields = vec![Val::i32(dimensions)];
    for (given, unused) in [(offset, 0), (global, 1), (local, 1)] {
        let size = |dimension| match given.ty.count() {
            _ if dimension >= dimensions => Ok(Val::new(&Ty::I64, unused)),
            Some(_) => build.extract(&given, dimension),
            None => Ok(given.clone()),
        };
        let sizes = (0..3).map(size).collect::<Result<Vec<_>>>()?;
        fields.push(build.compose(&Ty::Array(Ty::I64.into(), 3), &sizes)?);
    }
    build.compose(ty, &fields)
}

/// The address of a range. The specification passes a value here, and some translators a pointer.
fn range(build: &mut Builder, inst: &Operation, index: usize) -> Result<Val> {
    let range = inst.value(index)?;
    Ok(if matches!(range.ty, Ty::Pointer { .. }) {
        build.in_space(&range, space::PRIVATE)
    } else {
        build.spill(&range)
    })
}

fn in_largest_group(build: &mut Builder, inst: &Operation, first: usize, query: &str) -> Result<Val> {
    let [kernel, literal] = block(build, inst, first)?;
    let size = build.call(GROUP_SIZE, &Ty::I32, &[kernel.clone(), literal.clone()]);
    let (size, one, zero) = (build.size(&size)?, Val::new(&Ty::I64, 1), Val::zero(&Ty::I64));
    let words = [&one, &zero, &zero, &zero, &size, &one, &one, &size, &one, &one].map(Val::clone);
    let range = build.compose(&Ty::Array(Ty::I64.into(), words.len() as u64), &words)?;
    let range = build.spill(&range);
    Ok(build.call(query, &Ty::I32, &[range, kernel, literal]))
}

fn enqueue_kernel(build: &mut Builder, inst: &Operation) -> Result<Val> {
    let ([queue, flags], range) = (inst.values(0)?, range(build, inst, 2)?);
    let [wait_count, wait_list, event] = inst.values(3)?;
    let mut args = vec![queue, flags, range, wait_count, build.generic(&wait_list), build.generic(&event)];
    args.extend(block(build, inst, 6)?);
    let mut sizes = inst.values_from(10)?;
    for size in &mut sizes {
        // Here too some translators pass a pointer.
        if matches!(size.ty, Ty::Pointer { .. }) {
            let ty = inst.pointee(&size.ty)?;
            *size = build.emit(&ty, format_args!("load {ty}, {size}"));
        }
        *size = build.size(size)?;
    }
    let array = build.compose(&Ty::Array(Ty::I64.into(), sizes.len() as u64), &sizes)?;
    args.extend([Val::i32(sizes.len()), build.spill(&array)]);
    Ok(build.call("__enqueue_kernel_events_varargs", &Ty::I32, &args))
}

/// A kernel and a literal, from the operands Invoke, Param, Param Size and Param Align that start at `first`.
fn block(build: &mut Builder, inst: &Operation, first: usize) -> Result<[Val; 2]> {
    let (function, captured) = (inst.word(first)?, inst.value(first + 1)?);
    let (size, align) = (inst.number(first + 2)? as u32, inst.number(first + 3)? as u32);
    let offset = LITERAL_HEADER.max(align.into());
    let literal = block_literal(build, &captured, size, offset);
    let kernel = block_kernel(build, inst, function, offset)?;
    Ok([kernel, literal].map(|pointer| build.generic(&pointer)))
}

/// A header, and at `offset` a copy of the `size` bytes at `captured`.
fn block_literal(build: &mut Builder, captured: &Val, size: u32, offset: u64) -> Val {
    let total = offset + u64::from(size);
    let literal = build.allocate(&Ty::Array(Ty::Int(8).into(), total), Some(offset as u32));
    build.emit(&Ty::Void, format_args!("store [2 x i32] [i32 {total}, i32 {offset}], {literal}"));
    let payload = build.emit(&literal.ty, format_args!("getelementptr i8, {literal}, i64 {offset}"));
    build.copy(&payload, captured, &Val::new(&Ty::I64, size), false);
    literal
}

/// A kernel that takes a literal, and calls `function` with what is at `offset` in it.
fn block_kernel(build: &mut Builder, inst: &Operation, function: Id, offset: u64) -> Result<Val> {
    let (invoke, generic) = (inst.module.signature(function)?, Ty::pointer(space::GENERIC));
    let args: Vec<_> = invoke.parameters.iter().map(|parameter| parameter.value()).collect();
    let (own, locals) = args.split_first().ok_or("its function takes no parameter")?;
    let name = format!("spirv.block.{function}.{offset}");
    let declared = list([&Val::new(&generic, "%literal")].into_iter().chain(locals));
    let head = format!("define ptx_kernel void @{name}({declared}) convergent nounwind");
    let find_own = format!("{} = getelementptr i8, {generic} %literal, i64 {offset}", own.text);
    let call = invoke.call(&args)?;
    build.require(&name, || format!("{head} {{\n  {find_own}\n  {call}\n  ret void\n}}\n"));
    Ok(Val::new(&Ty::pointer(space::PRIVATE), format_args!("@{name}")))
}
