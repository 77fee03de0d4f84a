//! The types that a module declares.

use std::collections::HashMap;
use std::fmt::Write;
use std::rc::Rc;

use rspirv::spirv::{AccessQualifier, Decoration, Dim, Op, StorageClass};
use weft_llvm::space;

use super::Result;
use super::binary::{Id, Instruction};
use super::decorations::Decorations;
use super::globals::Globals;
use super::ty::{Image, MAX_INT_BITS, Shape, Struct, Ty};
use super::value::list;

const MAX_DEPTH: u32 = 255;
/// LLVM walks all members of nested structs, whose number can double with each level.
const MAX_MEMBERS: u64 = 1 << 20;
/// In bytes. It keeps all sizes and offsets far from overflow.
const MAX_SIZE: u64 = 1 << 40;

#[derive(Default)]
pub struct Types {
    by_id: HashMap<Id, Ty>,
    /// By the id of the pointer type.
    pointees: HashMap<Id, Ty>,
    struct_definitions: String,
}

impl Types {
    pub fn get(&self, id: Id) -> Result<Ty> {
        self.by_id.get(&id).cloned().ok_or_else(|| format!("%{id} is not a type"))
    }

    /// `void` counts as a byte.
    pub fn pointee(&self, pointer: &Ty) -> Result<Ty> {
        let known = if let Ty::Pointer { id, .. } = pointer { self.pointees.get(id) } else { None };
        match known.ok_or_else(|| format!("{pointer} is not a pointer to a declared type"))? {
            Ty::Void | Ty::Opaque => Ok(Ty::Int(8)),
            pointee => Ok(pointee.clone()),
        }
    }

    /// What must precede any text that names these types.
    pub fn text(&self) -> &str {
        &self.struct_definitions
    }

    /// `globals` has the lengths of arrays.
    pub fn declare(&mut self, inst: &Instruction, globals: &Globals, decorations: &Decorations) -> Result<()> {
        let ty = match (inst.op, inst.operands) {
            (Op::TypeForwardPointer, &[id, class]) => {
                self.by_id.entry(id).or_insert(Ty::Pointer { space: address_space(class)?, id });
                return Ok(());
            }
            (Op::TypePointer, &[class, pointee]) => {
                self.pointees.insert(inst.id, self.get(pointee)?);
                Ty::Pointer { space: address_space(class)?, id: inst.id }
            }
            (Op::TypeArray, &[element, length]) => Ty::Array(self.get(element)?.into(), globals.number(length)?),
            (Op::TypeStruct, fields) => {
                self.define_struct(inst.id, fields, decorations.has(inst.id, Decoration::CPacked))?
            }
            _ => self.read_plain(inst)?,
        };
        check_limits(ty.shape())?;
        self.by_id.insert(inst.id, ty);
        Ok(())
    }

    fn define_struct(&mut self, id: Id, fields: &[Id], packed: bool) -> Result<Ty> {
        let fields = fields.iter().map(|&field| self.get(field)).collect::<Result<Vec<_>>>()?;
        let layout = Rc::new(Struct::new(id, fields, packed));
        let (ty, (open, close)) = (Ty::Struct(layout.clone()), layout.brackets());
        let _ = writeln!(self.struct_definitions, "{ty} = type {open} {} {close}", list(&layout.fields));
        Ok(ty)
    }

    /// The types that leave no other record than themselves.
    fn read_plain(&self, inst: &Instruction) -> Result<Ty> {
        Ok(match (inst.op, inst.operands) {
            (Op::TypeVoid, _) => Ty::Void,
            (Op::TypeBool, _) => Ty::Bool,
            (Op::TypeInt, &[bits @ 1..=MAX_INT_BITS, _]) => Ty::Int(bits),
            (Op::TypeInt, &[bits, _]) => return Err(format!("integers have 1 to {MAX_INT_BITS} bits, not {bits}")),
            (Op::TypeFloat, &[bits @ (16 | 32 | 64)]) => Ty::Float(bits),
            (Op::TypeVector, &[element, length @ (2 | 3 | 4 | 8 | 16)]) => match self.get(element)? {
                element @ (Ty::Bool | Ty::Int(_) | Ty::Float(_)) => element.vector(length),
                other => return Err(format!("there are no vectors of {other}")),
            },
            (Op::TypeImage, &[_, dim, depth, arrayed, 0, _, _, qualifier]) => {
                let (dimensions, buffer) = image_dimensions(dim)?;
                let (arrayed, depth, access) = (arrayed == 1, depth == 1, access(qualifier)?);
                Ty::Image(Image { dimensions, arrayed, depth, buffer, access })
            }
            (Op::TypeSampledImage, &[image]) => match self.get(image)? {
                Ty::Image(image) => Ty::SampledImage(image),
                _ => return Err("its operand is not an image type".into()),
            },
            (Op::TypeSampler, _) => Ty::Sampler,
            (Op::TypePipe, &[qualifier]) => Ty::Pipe(access(qualifier)?),
            (Op::TypeEvent, _) => Ty::EVENT,
            (Op::TypeDeviceEvent, _) => Ty::DEVICE_EVENT,
            (Op::TypeQueue, _) => Ty::QUEUE,
            (Op::TypeReserveId, _) => Ty::Handle("ocl_reserveid"),
            (Op::TypeFunction | Op::TypeOpaque, _) => Ty::Opaque,
            _ => return Err("OpenCL has no such type".into()),
        })
    }
}

fn check_limits(Shape { size, depth, members, .. }: Shape) -> Result<()> {
    let limits =
        [(size, MAX_SIZE, "bytes"), (depth.into(), MAX_DEPTH.into(), "levels"), (members, MAX_MEMBERS, "members")];
    match limits.into_iter().find(|(value, limit, _)| value > limit) {
        Some((_, limit, unit)) => Err(format!("the type is over the limit of {limit} {unit}")),
        None => Ok(()),
    }
}

fn address_space(storage_class: u32) -> Result<u32> {
    use StorageClass::*;
    match StorageClass::from_u32(storage_class) {
        // Built-in variables are copied into each function that reads them.
        Some(Function | Input | CodeSectionINTEL) => Ok(space::PRIVATE),
        Some(CrossWorkgroup | DeviceOnlyALTERA | HostOnlyALTERA) => Ok(space::GLOBAL),
        Some(UniformConstant) => Ok(space::CONSTANT),
        Some(Workgroup) => Ok(space::LOCAL),
        Some(Generic) => Ok(space::GENERIC),
        _ => Err(format!("OpenCL has no storage class {storage_class}")),
    }
}

/// Also says whether the image is a buffer.
fn image_dimensions(dim: u32) -> Result<(u32, bool)> {
    match Dim::from_u32(dim) {
        Some(Dim::Dim1D) => Ok((1, false)),
        Some(Dim::Dim2D) => Ok((2, false)),
        Some(Dim::Dim3D) => Ok((3, false)),
        Some(Dim::DimBuffer) => Ok((1, true)),
        _ => Err("OpenCL has no image of this dimension".into()),
    }
}

fn access(word: u32) -> Result<AccessQualifier> {
    AccessQualifier::from_u32(word).ok_or_else(|| "its access qualifier is unknown".into())
}
