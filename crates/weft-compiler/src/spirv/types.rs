//! SPIR-V's types, which print as those of the portable form.

use std::fmt::{self, Write};
use std::rc::Rc;

use rspirv::spirv::{AccessQualifier, Decoration, Dim, Op, StorageClass};
use weft_llvm::space;

use super::Result;
use super::binary::{Id, Instruction};
use super::emit::list;
use super::reader::Reader;

const MAX_DEPTH: u32 = 255;
/// LLVM walks all members of nested structs, whose number can double with each level.
const MAX_MEMBERS: u64 = 1 << 20;
/// In bytes. It keeps all sizes and offsets far from overflow.
const MAX_SIZE: u64 = 1 << 40;

#[derive(Clone)]
pub enum Ty {
    Void,
    Bool,
    Int(u32),
    Float(u32),
    Vector(Rc<Ty>, u32),
    Array(Rc<Ty>, u64),
    Struct(Rc<Struct>),
    /// The pointee may be declared later, so it is found through the pointer type's id.
    Pointer {
        space: u32,
        id: Id,
    },
    Image(Image),
    /// The image and the sampler, as a pair.
    SampledImage(Image),
    Sampler,
    Pipe(AccessQualifier),
    /// An event, a queue or a reservation, by its name in mangled symbols.
    Handle(&'static str),
    /// A function or an opaque type, of which there are no values.
    Opaque,
}

pub struct Struct {
    id: Id,
    pub fields: Vec<Ty>,
    pub packed: bool,
    shape: Shape,
}

#[derive(Clone, Copy)]
struct Shape {
    size: u64,
    align: u64,
    depth: u32,
    /// With those of the structs inside. An array's elements count as one.
    members: u64,
}

#[derive(Clone, Copy)]
pub struct Image {
    pub dimensions: u32,
    pub arrayed: bool,
    pub depth: bool,
    pub buffer: bool,
    pub access: AccessQualifier,
}

impl Image {
    /// As in `image2d_array_t`, without the `_t`.
    pub fn name(self) -> String {
        let parts = [(self.buffer, "_buffer"), (self.arrayed, "_array"), (self.depth, "_depth")];
        let suffix: String = parts.iter().filter(|part| part.0).map(|part| part.1).collect();
        format!("image{}d{suffix}", self.dimensions)
    }
}

impl Ty {
    pub const I32: Self = Self::Int(32);
    pub const I64: Self = Self::Int(64);
    pub const EVENT: Self = Self::Handle("ocl_event");
    pub const DEVICE_EVENT: Self = Self::Handle("ocl_clkevent");
    pub const QUEUE: Self = Self::Handle("ocl_queue");

    /// A pointer whose pointee is unknown.
    pub fn pointer(space: u32) -> Self {
        Self::Pointer { space, id: 0 }
    }

    /// The scalar itself for a length of 1.
    pub fn vector(&self, length: u32) -> Self {
        if length == 1 { self.clone() } else { Self::Vector(self.clone().into(), length) }
    }

    pub fn scalar(&self) -> &Self {
        if let Self::Vector(element, _) = self { element } else { self }
    }

    /// Of a vector; 1 for anything else.
    pub fn length(&self) -> u32 {
        if let Self::Vector(_, length) = self { *length } else { 1 }
    }

    /// As many of `scalar` as this type has elements.
    pub fn with_scalar(&self, scalar: Self) -> Self {
        scalar.vector(self.length())
    }

    /// Of a number, or of a vector's elements.
    pub fn bits(&self) -> Result<u32> {
        match self.scalar() {
            Self::Int(bits) | Self::Float(bits) => Ok(*bits),
            _ => Err(format!("{self} is not a numeric type")),
        }
    }

    pub fn is_float(&self) -> bool {
        matches!(self.scalar(), Self::Float(_))
    }

    pub fn is_bool(&self) -> bool {
        matches!(self.scalar(), Self::Bool)
    }

    /// Of the types that are pointers in the portable form.
    pub fn address_space(&self) -> Option<u32> {
        match self {
            Self::Pointer { space, .. } => Some(*space),
            Self::Image(_) | Self::Pipe(_) => Some(space::GLOBAL),
            Self::Sampler => Some(space::CONSTANT),
            Self::Handle(_) => Some(space::PRIVATE),
            _ => None,
        }
    }

    /// The number of members of a composite.
    pub fn count(&self) -> Option<u64> {
        match self {
            Self::Vector(_, length) => Some((*length).into()),
            Self::Array(_, length) => Some(*length),
            Self::Struct(layout) => Some(layout.fields.len() as u64),
            _ => None,
        }
    }

    /// The index matters only for a struct.
    pub fn member(&self, index: u64) -> Result<Self> {
        match self {
            Self::Vector(element, _) | Self::Array(element, _) => Some(Self::clone(element)),
            Self::Struct(layout) => layout.fields.get(index as usize).cloned(),
            _ => None,
        }
        .ok_or_else(|| format!("{self} has no member {index}"))
    }

    pub fn size(&self) -> u64 {
        self.shape().size
    }

    fn shape(&self) -> Shape {
        let plain = |size| Shape { size, align: size, depth: 0, members: 0 };
        match self {
            Self::Void | Self::Opaque | Self::Bool => plain(1),
            Self::Int(bits) | Self::Float(bits) => plain((bits / 8).into()),
            Self::Vector(element, length) => plain(element.size() * u64::from(length.next_power_of_two())),
            Self::Array(element, length) => {
                let element = element.shape();
                Shape { size: element.size.saturating_mul(*length), depth: element.depth + 1, ..element }
            }
            Self::Struct(layout) => layout.shape,
            Self::SampledImage(_) => Shape { size: 16, ..plain(8) },
            _ => plain(8),
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Opaque => f.write_str("i8"),
            Self::Bool => f.write_str("i1"),
            Self::Int(bits) => write!(f, "i{bits}"),
            Self::Float(16) => f.write_str("half"),
            Self::Float(32) => f.write_str("float"),
            Self::Float(_) => f.write_str("double"),
            Self::Vector(element, length) => write!(f, "<{length} x {element}>"),
            Self::Array(element, length) => write!(f, "[{length} x {element}]"),
            Self::Struct(layout) => write!(f, "%struct.{}", layout.id),
            Self::SampledImage(image) => write!(f, "{{ {}, {} }}", Self::Image(*image), Self::Sampler),
            _ => write!(f, "ptr addrspace({})", self.address_space().unwrap_or_default()),
        }
    }
}

pub fn address_space(storage_class: u32) -> Result<u32> {
    match StorageClass::from_u32(storage_class) {
        // Built-in variables are copied into each function that reads them.
        Some(StorageClass::Function | StorageClass::Input) => Ok(space::PRIVATE),
        Some(StorageClass::CrossWorkgroup) => Ok(space::GLOBAL),
        Some(StorageClass::UniformConstant) => Ok(space::CONSTANT),
        Some(StorageClass::Workgroup) => Ok(space::LOCAL),
        Some(StorageClass::Generic) => Ok(space::GENERIC),
        _ => Err(format!("OpenCL has no storage class {storage_class}")),
    }
}

fn access(word: u32) -> Result<AccessQualifier> {
    AccessQualifier::from_u32(word).ok_or_else(|| "its access qualifier is unknown".into())
}

impl Reader<'_> {
    pub fn declare_type(&mut self, inst: &Instruction) -> Result<()> {
        if inst.op == Op::TypeForwardPointer {
            let id = inst.word(0)?;
            self.types.entry(id).or_insert(Ty::Pointer { space: address_space(inst.word(1)?)?, id });
            return Ok(());
        }
        let ty = self.read_type(inst)?;
        let Shape { size, depth, members, .. } = ty.shape();
        let limits =
            [(size, MAX_SIZE, "bytes"), (depth.into(), MAX_DEPTH.into(), "levels"), (members, MAX_MEMBERS, "members")];
        if let Some((_, limit, unit)) = limits.into_iter().find(|(value, limit, _)| value > limit) {
            return Err(format!("the type is over the limit of {limit} {unit}"));
        }
        self.types.insert(inst.id, ty);
        Ok(())
    }

    fn read_type(&mut self, inst: &Instruction) -> Result<Ty> {
        Ok(match (inst.op, inst.operands) {
            (Op::TypeVoid, _) => Ty::Void,
            (Op::TypeBool, _) => Ty::Bool,
            (Op::TypeInt, &[bits @ (8 | 16 | 32 | 64), _]) => Ty::Int(bits),
            (Op::TypeFloat, &[bits @ (16 | 32 | 64)]) => Ty::Float(bits),
            (Op::TypeVector, &[element, length @ (2 | 3 | 4 | 8 | 16)]) => match self.ty(element)? {
                element @ (Ty::Bool | Ty::Int(_) | Ty::Float(_)) => element.vector(length),
                other => return Err(format!("there are no vectors of {other}")),
            },
            (Op::TypeArray, &[element, length]) => Ty::Array(self.ty(element)?.into(), self.number(length)?),
            (Op::TypeStruct, fields) => self.read_struct(inst.id, fields)?,
            (Op::TypePointer, &[class, pointee]) => {
                self.pointees.insert(inst.id, self.ty(pointee)?);
                Ty::Pointer { space: address_space(class)?, id: inst.id }
            }
            (Op::TypeImage, &[_, dim, depth, arrayed, 0, _, _, qualifier]) => {
                let (dimensions, buffer) = match Dim::from_u32(dim) {
                    Some(Dim::Dim1D) => (1, false),
                    Some(Dim::Dim2D) => (2, false),
                    Some(Dim::Dim3D) => (3, false),
                    Some(Dim::DimBuffer) => (1, true),
                    _ => return Err("OpenCL has no image of this dimension".into()),
                };
                let (arrayed, depth, access) = (arrayed == 1, depth == 1, access(qualifier)?);
                Ty::Image(Image { dimensions, arrayed, depth, buffer, access })
            }
            (Op::TypeSampledImage, &[image]) => match self.ty(image)? {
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

    fn read_struct(&mut self, id: Id, fields: &[Id]) -> Result<Ty> {
        let fields = fields.iter().map(|&field| self.ty(field)).collect::<Result<Vec<_>>>()?;
        let packed = self.decorations.has(id, Decoration::CPacked);
        let mut shape = Shape { size: 0, align: 1, depth: 0, members: 0 };
        for field in fields.iter().map(Ty::shape) {
            let align = if packed { 1 } else { field.align };
            shape.size = shape.size.next_multiple_of(align) + field.size;
            shape.members += field.members + 1;
            (shape.align, shape.depth) = (shape.align.max(align), shape.depth.max(field.depth + 1));
        }
        shape.size = shape.size.next_multiple_of(shape.align);
        let (open, close) = if packed { ("<{", "}>") } else { ("{", "}") };
        let _ = writeln!(self.struct_text, "%struct.{id} = type {open} {} {close}", list(&fields));
        Ok(Ty::Struct(Rc::new(Struct { id, fields, packed, shape })))
    }

    /// `void` counts as a byte.
    pub fn pointee(&self, pointer: &Ty) -> Result<Ty> {
        let known = if let Ty::Pointer { id, .. } = pointer { self.pointees.get(id) } else { None };
        match known.ok_or_else(|| format!("{pointer} is not a pointer to a declared type"))? {
            Ty::Void | Ty::Opaque => Ok(Ty::Int(8)),
            pointee => Ok(pointee.clone()),
        }
    }
}
