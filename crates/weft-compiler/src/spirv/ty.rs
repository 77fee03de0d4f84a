//! SPIR-V's types, which print as those of the portable form.

use std::fmt;
use std::rc::Rc;

use rspirv::spirv::AccessQualifier;
use weft_llvm::space;

use super::Result;
use super::binary::Id;

/// The widest integer that both back ends have.
pub const MAX_INT_BITS: u32 = 128;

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
    packed: bool,
    shape: Shape,
}

impl Struct {
    pub fn new(id: Id, fields: Vec<Ty>, packed: bool) -> Self {
        let mut shape = Shape { size: 0, align: 1, depth: 0, members: 0 };
        for field in fields.iter().map(Ty::shape) {
            let align = if packed { 1 } else { field.align };
            shape.size = shape.size.next_multiple_of(align).saturating_add(field.size).min(u64::MAX / 2);
            shape.members += field.members + 1;
            (shape.align, shape.depth) = (shape.align.max(align), shape.depth.max(field.depth + 1));
        }
        shape.size = shape.size.next_multiple_of(shape.align);
        Self { id, fields, packed, shape }
    }

    /// What encloses its fields, in a type and in a constant.
    pub fn brackets(&self) -> (&'static str, &'static str) {
        if self.packed { ("<{", "}>") } else { ("{", "}") }
    }
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub size: u64,
    align: u64,
    pub depth: u32,
    /// With those of the structs inside. An array's elements count as one.
    pub members: u64,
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

    /// Whether it has integers of a width that OpenCL C lacks.
    pub fn has_odd_width(&self) -> bool {
        matches!(self.scalar(), Self::Int(bits) if ![8, 16, 32, 64].contains(bits))
    }

    /// Whether LLVM sees one type in both.
    pub fn prints_as(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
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

    pub fn shape(&self) -> Shape {
        let plain = |size| Shape { size, align: size, depth: 0, members: 0 };
        match self {
            Self::Void | Self::Opaque | Self::Bool => plain(1),
            Self::Int(bits) | Self::Float(bits) => plain(bits.div_ceil(8).next_power_of_two().into()),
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
