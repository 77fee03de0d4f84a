//! The types of OpenCL C, and their layout. Address spaces and other qualifiers play no part.

use std::rc::Rc;

use crate::evaluate::Result;
use crate::types::{Class, INT, Type, UINT, ULONG};

#[derive(Clone, Debug, PartialEq)]
pub enum CType {
    Void,
    Number(Type),
    Pointer(Rc<CType>),
    Array(Rc<CType>, usize),
    Struct(Rc<[Field]>),
}

#[derive(Debug, PartialEq)]
pub struct Field {
    pub name: String,
    pub ty: CType,
    pub offset: usize,
}

impl CType {
    pub fn pointer(self) -> Self {
        Self::Pointer(self.into())
    }

    pub fn structure(members: Vec<(&str, Self)>) -> Self {
        let mut end = 0usize;
        let place = |(name, ty): (&str, Self)| {
            let offset = end.next_multiple_of(ty.alignment());
            end = offset + ty.bytes();
            Field { name: name.into(), ty, offset }
        };
        Self::Struct(members.into_iter().map(place).collect())
    }

    pub fn bytes(&self) -> usize {
        match self {
            Self::Void => 1,
            Self::Number(ty) => ty.element_bytes() * ty.width.next_power_of_two(),
            Self::Pointer(_) => ULONG.element_bytes(),
            Self::Array(element, length) => element.bytes() * length,
            Self::Struct(fields) => {
                fields.last().map_or(0, |last| last.offset + last.ty.bytes()).next_multiple_of(self.alignment())
            }
        }
    }

    fn alignment(&self) -> usize {
        match self {
            Self::Array(element, _) => element.alignment(),
            Self::Struct(fields) => fields.iter().map(|field| field.ty.alignment()).max().unwrap_or(1),
            _ => self.bytes(),
        }
    }

    /// How registers hold a value of this type.
    pub fn number(&self) -> Result<Type> {
        match self {
            Self::Number(ty) => Ok(*ty),
            Self::Pointer(_) => Ok(ULONG),
            _ => Err(format!("{self:?} is no number")),
        }
    }
}

/// A built-in type that one word names.
pub fn named(name: &str) -> Option<Type> {
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let width = match &name[stem.len()..] {
        "" => 1,
        digits => digits.parse().ok().filter(|width| [2, 3, 4, 8, 16].contains(width))?,
    };
    let integer = |name| ["char", "short", "int", "long"].iter().position(|it| *it == name).map(|rank| 8 << rank);
    let element = match stem {
        "half" => Type::scalar(Class::Float, 16),
        "float" => Type::scalar(Class::Float, 32),
        "double" => Type::scalar(Class::Float, 64),
        "size_t" | "event_t" => ULONG,
        "atomic_uint" => UINT,
        _ => match stem.strip_prefix('u') {
            Some(signed) => Type::scalar(Class::Unsigned, integer(signed)?),
            None => Type::scalar(Class::Signed, integer(stem)?),
        },
    };
    Some(element.with_width(width))
}

pub fn promoted(ty: Type) -> Type {
    if !ty.is_vector() && !ty.is_float() && ty.bits < INT.bits { INT } else { ty }
}

/// The type to which the usual arithmetic conversions bring two operands.
pub fn common(left: Type, right: Type) -> Type {
    let rank = |ty: &Type| (ty.is_vector(), ty.is_float(), ty.bits, ty.class == Class::Unsigned);
    std::cmp::max_by_key(promoted(left), promoted(right), rank)
}
