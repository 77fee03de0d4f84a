//! Variables, addresses, loads and stores.

use rspirv::spirv::{Decoration, MemoryAccess, Op};
use weft_builtins::{Param, Scalar};
use weft_llvm::space;

use super::{Operation, Translated};
use crate::spirv::Result;
use crate::spirv::builder::Builder;
use crate::spirv::ty::Ty;
use crate::spirv::value::{Val, align_suffix, list};

/// The memory operands of one access.
#[derive(Clone, Copy)]
struct Access {
    volatile: bool,
    align: Option<u32>,
}

impl Access {
    /// Also gives the words after them.
    fn read(words: &[u32]) -> (Self, &[u32]) {
        let mask = MemoryAccess::from_bits_truncate(words.first().copied().unwrap_or(0));
        let align = words.get(1).copied().filter(|_| mask.contains(MemoryAccess::ALIGNED));
        let with_operand =
            MemoryAccess::ALIGNED | MemoryAccess::ALIAS_SCOPE_INTEL_MASK | MemoryAccess::NO_ALIAS_INTEL_MASK;
        let rest = words.get(1 + (mask & with_operand).bits().count_ones() as usize..).unwrap_or_default();
        (Self { volatile: mask.contains(MemoryAccess::VOLATILE), align }, rest)
    }

    fn around(self, operation: &str, operands: String) -> String {
        let align = align_suffix(self.align);
        format!("{operation} {}{operands}{align}", if self.volatile { "volatile " } else { "" })
    }
}

pub(super) fn translate(build: &mut Builder, inst: &Operation, ty: &Ty) -> Translated {
    Ok(Some(match inst.op {
        Op::Variable => variable(build, inst, ty)?,
        Op::Load => {
            let pointer = inst.value(0)?;
            build.emit(ty, Access::read(inst.rest(1)).0.around("load", format!("{ty}, {pointer}")))
        }
        Op::Store => {
            let [pointer, value] = inst.values(0)?;
            build.emit(ty, Access::read(inst.rest(2)).0.around("store", list([value, pointer])))
        }
        Op::CopyMemory | Op::CopyMemorySized => copy_memory(build, inst)?,
        Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
            access_chain(build, inst)?
        }
        Op::PtrDiff => difference(build, inst, ty)?,
        Op::SizeOf => inst.value(0).and_then(|pointer| Ok(Val::new(ty, inst.pointee(&pointer.ty)?.size())))?,
        Op::GenericPtrMemSemantics => {
            let pointer = inst.value(0).map(|pointer| build.generic(&pointer))?;
            let params = vec![Param::Pointer(space::GENERIC, Param::Scalar(Scalar::Void).into())];
            let flags = build.overload("get_fence", params, &Ty::I32, &[pointer]);
            build.binary("shl", &flags, &Val::i32(super::atomics::FENCE_FLAGS_SHIFT))
        }
        _ => return Ok(None),
    }))
}

fn variable(build: &mut Builder, inst: &Operation, ty: &Ty) -> Result<Val> {
    if ty.address_space() != Some(space::PRIVATE) {
        return Err("a function's variables must have the storage class Function".into());
    }
    let align = inst.decoration(Decoration::Alignment);
    let memory = build.allocate(&inst.pointee(ty)?, align);
    if inst.operands.len() > 1 {
        let initial = inst.value(1)?;
        build.emit(&Ty::Void, Access { volatile: false, align }.around("store", list([&initial, &memory])));
    }
    Ok(memory)
}

/// In elements.
fn difference(build: &mut Builder, inst: &Operation, ty: &Ty) -> Result<Val> {
    let [a, b] = inst.values(0)?;
    let stride = Val::new(&Ty::I64, inst.pointee(&a.ty)?.size());
    let [a, b] = [a, b].map(|pointer| build.cast("ptrtoint", &pointer, &Ty::I64));
    let bytes = build.binary("sub", &a, &b);
    let elements = build.binary("sdiv", &bytes, &stride);
    build.resize(&elements, ty, true)
}

fn copy_memory(build: &mut Builder, inst: &Operation) -> Result<Val> {
    let [to, from] = inst.values(0)?;
    let (size, words) = match inst.op {
        Op::CopyMemorySized => (inst.value(2).and_then(|size| build.size(&size))?, inst.rest(3)),
        _ => (Val::new(&Ty::I64, inst.pointee(&to.ty)?.size()), inst.rest(2)),
    };
    let (write, words) = Access::read(words);
    let read = if words.is_empty() { write } else { Access::read(words).0 };
    Ok(build.copy(&to, &from, &size, write.volatile || read.volatile))
}

fn access_chain(build: &mut Builder, inst: &Operation) -> Result<Val> {
    let base = inst.value(0)?;
    let mut indices = inst.values_from(1)?;
    if matches!(inst.op, Op::AccessChain | Op::InBoundsAccessChain) {
        indices.insert(0, Val::i32(0));
    }
    let source = inst.pointee(&base.ty)?;
    let mut ty = source.clone();
    for index in indices.iter_mut().skip(1) {
        let number = index.as_number();
        if matches!(ty, Ty::Struct(_)) {
            *index = Val::i32(number.ok_or("the index of a struct's member is not a constant")?);
        }
        ty = ty.member(number.unwrap_or(0))?;
    }
    let bounds = if matches!(inst.op, Op::InBoundsAccessChain | Op::InBoundsPtrAccessChain) { "inbounds" } else { "" };
    indices.insert(0, base.clone());
    let operands = format!("{source}, {}", list(&indices));
    Ok(if indices.iter().all(Val::can_nest) {
        Val::new(&base.ty, format_args!("getelementptr {bounds} ({operands})"))
    } else {
        build.emit(&base.ty, format_args!("getelementptr {bounds} {operands}"))
    })
}
