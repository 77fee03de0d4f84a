//! OpenCL C's scalar and vector types.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub class: Class,
    pub bits: u32,
    pub width: usize,
}

pub const INT: Type = Type::scalar(Class::Signed, 32);
pub const UINT: Type = Type::scalar(Class::Unsigned, 32);
pub const LONG: Type = Type::scalar(Class::Signed, 64);
pub const ULONG: Type = Type::scalar(Class::Unsigned, 64);
/// `long long`. [`Type::limits`] has no room for it.
pub const WIDE: Type = Type::scalar(Class::Signed, 128);
pub const FLOAT: Type = Type::scalar(Class::Float, 32);
pub const DOUBLE: Type = Type::scalar(Class::Float, 64);

impl Type {
    pub const fn scalar(class: Class, bits: u32) -> Self {
        Self { class, bits, width: 1 }
    }

    pub fn with_width(self, width: usize) -> Self {
        Self { width, ..self }
    }

    pub fn element(self) -> Self {
        self.with_width(1)
    }

    pub fn unsigned(self) -> Self {
        Self { class: Class::Unsigned, ..self }
    }

    pub fn is_float(self) -> bool {
        self.class == Class::Float
    }

    pub fn is_vector(self) -> bool {
        self.width > 1
    }

    pub fn element_bytes(self) -> usize {
        self.bits as usize / 8
    }

    /// The least and the greatest value of an integer type.
    pub fn limits(self) -> (i128, i128) {
        let least = if self.class == Class::Signed { -(1 << (self.bits - 1)) } else { 0 };
        (least, least + (1 << self.bits) - 1)
    }

    /// A small number as a value of this type.
    pub fn literal(self, value: impl fmt::Display) -> String {
        match self {
            INT => format!("{value}"),
            Self { width: 1, .. } => format!("({self}){value}"),
            _ => format!("(({self})({}))", self.element().literal(value)),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match (self.class, self.bits) {
            (Class::Float, 16) => "half",
            (Class::Float, 32) => "float",
            (Class::Float, _) => "double",
            (Class::Signed, 128) => return out.write_str("long long"),
            (Class::Unsigned, 128) => return out.write_str("unsigned long long"),
            (_, 8) => "char",
            (_, 16) => "short",
            (_, 32) => "int",
            _ => "long",
        };
        write!(out, "{}{name}", if self.class == Class::Unsigned { "u" } else { "" })?;
        if self.is_vector() { write!(out, "{}", self.width) } else { Ok(()) }
    }
}
