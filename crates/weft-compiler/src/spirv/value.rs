//! Values and names as LLVM's text has them.

use std::fmt::{self, Display};
use std::rc::Rc;

use super::Result;
use super::binary::Id;
use super::ty::{MAX_INT_BITS, Ty};

/// A constant expression repeats the text of its operands, so a longer one goes on in instructions.
const MAX_NESTED_TEXT: usize = 4096;

/// An operand of LLVM's text. It prints with its type.
#[derive(Clone)]
pub struct Val {
    pub ty: Ty,
    pub text: Rc<str>,
    /// Whether OpenCL C sees an integer as unsigned. SPIR-V says so only in the name of an operation.
    pub unsigned: bool,
}

impl Val {
    pub fn new(ty: &Ty, text: impl Display) -> Self {
        Self { ty: ty.clone(), text: text.to_string().into(), unsigned: false }
    }

    /// A number, in each element of a vector.
    pub fn splat(ty: &Ty, number: impl Display) -> Self {
        if ty.length() == 1 {
            Self::new(ty, number)
        } else {
            Self::new(ty, format!("splat ({} {number})", ty.scalar()))
        }
    }

    pub fn i32(number: impl Display) -> Self {
        Self::new(&Ty::I32, number)
    }

    /// The SSA value that stands for an id: a parameter, a phi, or what a function's prologue computes.
    pub fn named(ty: &Ty, id: Id) -> Self {
        Self::new(ty, format_args!("%v{id}"))
    }

    /// A scalar from a literal, whose low word comes first.
    pub fn literal(ty: &Ty, words: &[u32]) -> Result<Self> {
        let low_bits = |width: u32| {
            let bits = words.iter().rev().fold(0, |bits, &word| bits << 32 | u128::from(word));
            bits & u128::MAX >> (MAX_INT_BITS - width)
        };
        match *ty {
            Ty::Int(width) => Ok(Self::new(ty, low_bits(width))),
            Ty::Float(width) => Ok(Self::new(ty, format_args!("bitcast (i{width} {} to {ty})", low_bits(width)))),
            _ => Err(format!("{ty} is not a scalar number")),
        }
    }

    pub fn zero(ty: &Ty) -> Self {
        Self::new(ty, if matches!(ty, Ty::Int(_)) { "0" } else { "zeroinitializer" })
    }

    pub fn is_constant(&self) -> bool {
        !self.text.starts_with('%')
    }

    /// Whether it may be the operand of a constant expression.
    pub fn can_nest(&self) -> bool {
        self.is_constant() && self.text.len() <= MAX_NESTED_TEXT
    }

    /// A constant integer, without a sign.
    pub fn as_number(&self) -> Option<u64> {
        let Ty::Int(bits @ ..=64) = self.ty else { return None };
        Some(self.text.parse::<i128>().ok()? as u64 & u64::MAX >> (64 - bits))
    }

    pub fn with_sign(self, signed: bool) -> Self {
        Self { unsigned: !signed, ..self }
    }

    pub fn unsigned(self) -> Self {
        self.with_sign(false)
    }

    /// The same bits, under a type that prints the same.
    pub fn retyped(self, ty: &Ty) -> Self {
        Self { ty: ty.clone(), ..self }
    }
}

impl Display for Val {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.text)
    }
}

pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// A name as LLVM's text quotes it, whatever it holds.
pub fn quoted(name: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    format!("\"{}\"", name.bytes().map(escape).collect::<String>())
}

/// What follows an access or a variable that states its alignment.
pub fn align_suffix(align: Option<u32>) -> String {
    align.map(|align| format!(", align {align}")).unwrap_or_default()
}
