//! Variables, addresses, loads and stores.

use rspirv::spirv::{Decoration, MemoryAccess, Op};
use weft_builtins::{Param, Scalar};
use weft_llvm::space;

use super::Translated;
use crate::spirv::Result;
use crate::spirv::binary::Instruction;
use crate::spirv::emit::{Val, list};
use crate::spirv::reader::Reader;
use crate::spirv::types::Ty;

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
        let rest = words.get(1 + usize::from(align.is_some())..).unwrap_or_default();
        (Self { volatile: mask.contains(MemoryAccess::VOLATILE), align }, rest)
    }

    fn around(self, operation: &str, operands: String) -> String {
        let align = self.align.map(|align| format!(", align {align}")).unwrap_or_default();
        format!("{operation} {}{operands}{align}", if self.volatile { "volatile " } else { "" })
    }
}

impl Reader<'_> {
    pub(super) fn memory(&mut self, inst: &Instruction, ty: &Ty) -> Translated {
        Ok(Some(match inst.op {
            Op::Variable => {
                if ty.address_space() != Some(space::PRIVATE) {
                    return Err("a function's variables must have the storage class Function".into());
                }
                let align = self.decorations.literal(inst.id, Decoration::Alignment);
                let memory = self.body.allocate(&self.pointee(ty)?, align);
                if let Some(&initializer) = inst.operands.get(1) {
                    let value = self.value(initializer)?;
                    self.emit(&Ty::Void, Access { volatile: false, align }.around("store", list([&value, &memory])));
                }
                memory
            }
            Op::Load => {
                let pointer = self.operand(inst, 0)?;
                self.emit(ty, Access::read(inst.rest(1)).0.around("load", format!("{ty}, {pointer}")))
            }
            Op::Store => {
                let [pointer, value] = self.operands(inst, 0)?;
                self.emit(ty, Access::read(inst.rest(2)).0.around("store", list([value, pointer])))
            }
            Op::CopyMemory | Op::CopyMemorySized => self.copy_memory(inst)?,
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                self.access_chain(inst)?
            }
            Op::PtrDiff => {
                let [a, b] = self.operands(inst, 0)?;
                let stride = Val::new(&Ty::I64, self.pointee(&a.ty)?.size());
                let [a, b] = [a, b].map(|pointer| self.cast("ptrtoint", &pointer, &Ty::I64));
                let bytes = self.binary("sub", &a, &b);
                let elements = self.binary("sdiv", &bytes, &stride);
                self.resize(&elements, ty, true)?
            }
            Op::SizeOf => {
                self.operand(inst, 0).and_then(|pointer| Ok(Val::new(ty, self.pointee(&pointer.ty)?.size())))?
            }
            Op::GenericPtrMemSemantics => {
                let pointer = self.operand(inst, 0).map(|pointer| self.generic(&pointer))?;
                let params = vec![Param::Pointer(space::GENERIC, Param::Scalar(Scalar::Void).into())];
                let flags = self.overload("get_fence", params, &Ty::I32, &[pointer]);
                self.binary("shl", &flags, &Val::i32(super::atomics::FENCE_FLAGS_SHIFT))
            }
            _ => return Ok(None),
        }))
    }

    fn copy_memory(&mut self, inst: &Instruction) -> Result<Val> {
        let [to, from] = self.operands(inst, 0)?;
        let (size, words) = match inst.op {
            Op::CopyMemorySized => (self.operand(inst, 2).and_then(|size| self.size(&size))?, inst.rest(3)),
            _ => (Val::new(&Ty::I64, self.pointee(&to.ty)?.size()), inst.rest(2)),
        };
        let (write, words) = Access::read(words);
        let read = if words.is_empty() { write } else { Access::read(words).0 };
        Ok(self.copy(&to, &from, &size, write.volatile || read.volatile))
    }

    /// A copy onto itself is allowed, as it is for LLVM's `memcpy`.
    pub(super) fn copy(&mut self, to: &Val, from: &Val, size: &Val, volatile: bool) -> Val {
        let spaces = [to, from].map(|pointer| pointer.ty.address_space().unwrap_or_default());
        let intrinsic = format!("llvm.memcpy.p{}.p{}.i64", spaces[0], spaces[1]);
        self.emit(&Ty::Void, format_args!("call void @{intrinsic}({to}, {from}, {size}, i1 {volatile})"))
    }

    fn access_chain(&mut self, inst: &Instruction) -> Result<Val> {
        let base = self.operand(inst, 0)?;
        let mut indices = self.values_of(inst.rest(1))?;
        if matches!(inst.op, Op::AccessChain | Op::InBoundsAccessChain) {
            indices.insert(0, Val::i32(0));
        }
        let source = self.pointee(&base.ty)?;
        let mut ty = source.clone();
        for index in indices.iter_mut().skip(1) {
            let number = index.as_number();
            if matches!(ty, Ty::Struct(_)) {
                *index = Val::i32(number.ok_or("the index of a struct's member is not a constant")?);
            }
            ty = ty.member(number.unwrap_or(0))?;
        }
        let bounds =
            if matches!(inst.op, Op::InBoundsAccessChain | Op::InBoundsPtrAccessChain) { "inbounds" } else { "" };
        indices.insert(0, base.clone());
        let operands = format!("{source}, {}", list(&indices));
        Ok(if indices.iter().all(Val::can_nest) {
            Val::new(&base.ty, format_args!("getelementptr {bounds} ({operands})"))
        } else {
            self.emit(&base.ty, format_args!("getelementptr {bounds} {operands}"))
        })
    }
}
