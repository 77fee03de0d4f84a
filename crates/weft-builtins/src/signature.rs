//! The names of overloaded functions: the part of the Itanium mangling that OpenCL C's built-in functions use.

use weft_llvm::Type;

use weft_llvm::space::PRIVATE;

/// An overloaded function's name and parameter types.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub name: String,
    pub params: Vec<Param>,
}

/// A parameter's type, without `const` and `volatile`: no two built-in functions differ only in those.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Param {
    Scalar(Scalar),
    Vector(Scalar, u32),
    /// An enum, a struct or a handle, as Clang names it: `memory_scope`, `ocl_event`, `ocl_image2d_ro`.
    Named(String),
    Atomic(Scalar),
    /// The SPIR address space, and the pointee.
    Pointer(u32, Box<Param>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Void,
    Bool,
    Char,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    Half,
    Float,
    Double,
}

/// Where a type has two codes, the first is written.
const CODES: [(&str, Scalar); 14] = [
    ("v", Scalar::Void),
    ("b", Scalar::Bool),
    ("c", Scalar::Char),
    ("a", Scalar::Char),
    ("h", Scalar::UChar),
    ("s", Scalar::Short),
    ("t", Scalar::UShort),
    ("i", Scalar::Int),
    ("j", Scalar::UInt),
    ("l", Scalar::Long),
    ("m", Scalar::ULong),
    ("Dh", Scalar::Half),
    ("f", Scalar::Float),
    ("d", Scalar::Double),
];

/// No built-in function's name is longer; the limit also bounds the parser's recursion.
const MAX_SYMBOL: usize = 256;

impl Scalar {
    pub fn is_float(self) -> bool {
        matches!(self, Self::Half | Self::Float | Self::Double)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Char | Self::Short | Self::Int | Self::Long)
    }

    fn code(self) -> &'static str {
        CODES.iter().find(|(_, scalar)| *scalar == self).map_or("", |(code, _)| code)
    }
}

impl Param {
    /// The type of such an argument, unless only the front end knows it.
    pub(crate) fn llvm_type(&self) -> Option<Type> {
        Some(match *self {
            Self::Scalar(Scalar::Bool) => Type::i1(),
            Self::Scalar(Scalar::Char | Scalar::UChar) => Type::i8(),
            Self::Scalar(Scalar::Short | Scalar::UShort) => Type::i16(),
            Self::Scalar(Scalar::Int | Scalar::UInt) => Type::i32(),
            Self::Scalar(Scalar::Long | Scalar::ULong) => Type::i64(),
            Self::Scalar(Scalar::Half) => Type::half(),
            Self::Scalar(Scalar::Float) => Type::float(),
            Self::Scalar(Scalar::Double) => Type::double(),
            Self::Vector(scalar, width) => Self::Scalar(scalar).llvm_type()?.vector(width),
            Self::Pointer(space, _) => Type::ptr(space),
            // Clang's tables give `atomic_store` a value of type `atomic_half`.
            Self::Atomic(scalar) => Self::Scalar(scalar).llvm_type()?,
            Self::Scalar(Scalar::Void) | Self::Named(_) => return None,
        })
    }

    fn mangle(&self) -> String {
        match self {
            Self::Scalar(scalar) => scalar.code().to_owned(),
            Self::Vector(scalar, width) => format!("Dv{width}_{}", scalar.code()),
            Self::Named(name) => format!("{}{name}", name.len()),
            Self::Atomic(scalar) => format!("U7_Atomic{}", scalar.code()),
            Self::Pointer(PRIVATE, pointee) => format!("P{}", pointee.mangle()),
            Self::Pointer(space, pointee) => format!("PU3AS{space}{}", pointee.mangle()),
        }
    }
}

impl Signature {
    /// Reads a symbol, or gives `None` if no built-in function could have it.
    pub fn parse(symbol: &str) -> Option<Self> {
        let rest = symbol.strip_prefix("_Z").filter(|_| symbol.len() <= MAX_SYMBOL)?;
        let mut parser = Parser { rest, seen: Vec::new() };
        let name = parser.identifier()?.to_owned();
        let mut params = Vec::new();
        while !parser.rest.is_empty() {
            params.push(parser.param()?.1);
        }
        params.retain(|param| *param != Param::Scalar(Scalar::Void));
        Some(Self { name, params })
    }

    /// A symbol that [`crate::link`] resolves. It spells out what Clang would abbreviate.
    pub fn mangle(&self) -> String {
        let params: String = self.params.iter().map(Param::mangle).collect();
        self.prefix() + if params.is_empty() { "v" } else { &params }
    }

    /// The start of the symbols of all overloads of this name.
    pub(crate) fn prefix(&self) -> String {
        format!("_Z{}{}", self.name.len(), self.name)
    }
}

struct Parser<'a> {
    rest: &'a str,
    /// The types that a substitution may name, the qualified ones with their address space.
    seen: Vec<(Option<u32>, Param)>,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, length: usize) -> Option<&'a str> {
        let taken;
        (taken, self.rest) = self.rest.split_at_checked(length)?;
        Some(taken)
    }

    fn number(&mut self) -> Option<u32> {
        self.take(self.rest.bytes().take_while(u8::is_ascii_digit).count())?.parse().ok()
    }

    fn identifier(&mut self) -> Option<&'a str> {
        let length = self.number()?;
        self.take(length as usize)
    }

    fn scalar(&mut self) -> Option<Scalar> {
        CODES.iter().find(|(code, _)| self.eat(code)).map(|&(_, scalar)| scalar)
    }

    /// A pointee, and its address space.
    fn pointee(&mut self) -> Option<(u32, Param)> {
        let space = if self.eat("U3AS") { self.take(1)?.parse().ok()? } else { PRIVATE };
        while self.eat("r") || self.eat("V") || self.eat("K") {}
        match self.param()? {
            (Some(space), param) => Some((space, param)),
            (None, param) => {
                // A qualified type can be substituted even if, as for `private`, its qualifier has no spelling.
                self.seen.push((Some(space), param.clone()));
                Some((space, param))
            }
        }
    }

    fn param(&mut self) -> Option<(Option<u32>, Param)> {
        if let Some(scalar) = self.scalar() {
            return Some((None, Param::Scalar(scalar)));
        }
        let param = if self.eat("S") {
            let digits;
            (digits, self.rest) = self.rest.split_once('_')?;
            let index = if digits.is_empty() { 0 } else { usize::from(u8::from_str_radix(digits, 36).ok()?) + 1 };
            return self.seen.get(index).cloned();
        } else if self.eat("P") {
            let (space, pointee) = self.pointee()?;
            Param::Pointer(space, Box::new(pointee))
        } else if self.eat("Dv") {
            let width = self.number().filter(|width| matches!(width, 2 | 3 | 4 | 8 | 16))?;
            self.eat("_").then_some(())?;
            Param::Vector(self.scalar()?, width)
        } else if self.eat("U7_Atomic") {
            Param::Atomic(self.scalar()?)
        } else {
            Param::Named(self.identifier()?.to_owned())
        };
        self.seen.push((None, param.clone()));
        Some((None, param))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn substitutions_and_qualifiers_are_resolved() {
        for (clang, plain) in [
            ("_Z12get_work_dimv", "_Z12get_work_dimv"),
            ("_Z6sincosDv4_fPU3AS4S_", "_Z6sincosDv4_fPU3AS4Dv4_f"),
            ("_Z6selectDv2_DhS_Dv2_s", "_Z6selectDv2_DhDv2_DhDv2_s"),
            ("_Z1fPd1aS1_", "_Z1fPd1a1a"),
            ("_Z1fPU3AS1KiS0_PS_", "_Z1fPU3AS1iPU3AS1iPU3AS1i"),
            (
                "_Z1fPU3AS4VU7_AtomiciPU3AS4ii12memory_orderS4_12memory_scope",
                "_Z1fPU3AS4U7_AtomiciPU3AS4ii12memory_order12memory_order12memory_scope",
            ),
        ] {
            assert_eq!(Signature::parse(clang).unwrap().mangle(), plain);
        }
    }

    #[test]
    fn other_symbols_are_refused() {
        for symbol in ["sin", "_Z", "_Z9sinf", "_Z3sinS_", "_Z3sinDv5_f", "_ZN1a1bEv", "_Z3sinP", "_Z1éf"] {
            assert_eq!(Signature::parse(symbol), None, "{symbol}");
        }
    }
}
