//! Values, and the small steps from which instructions are written.

use std::fmt::{self, Display, Write};
use std::rc::Rc;

use rspirv::spirv::AccessQualifier;
use weft_builtins::{Param, Scalar, Signature};
use weft_llvm::space;

use super::Result;
use super::reader::Reader;
use super::types::Ty;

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
        let Ty::Int(bits) = self.ty else { return None };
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

pub fn scalar(ty: &Ty, unsigned: bool) -> Result<Scalar> {
    let either = |signed, without_sign| Ok(if unsigned { without_sign } else { signed });
    match ty {
        Ty::Int(8) => either(Scalar::Char, Scalar::UChar),
        Ty::Int(16) => either(Scalar::Short, Scalar::UShort),
        Ty::Int(32) => either(Scalar::Int, Scalar::UInt),
        Ty::Int(_) => either(Scalar::Long, Scalar::ULong),
        Ty::Float(16) => Ok(Scalar::Half),
        Ty::Float(32) => Ok(Scalar::Float),
        Ty::Float(_) => Ok(Scalar::Double),
        _ => Err(format!("{ty} is not a numeric type")),
    }
}

/// A numeric type's name in OpenCL C.
pub fn type_name(ty: &Ty, unsigned: bool) -> Result<String> {
    Ok(format!("{:?}{}", scalar(ty.scalar(), unsigned)?, width_suffix(ty)).to_lowercase())
}

/// What names such as `vload4` end in.
pub fn width_suffix(ty: &Ty) -> String {
    if ty.length() == 1 { String::new() } else { ty.length().to_string() }
}

impl Reader<'_> {
    /// Writes an instruction, and gives its result unless `ty` is `void`.
    pub fn emit(&mut self, ty: &Ty, instruction: impl Display) -> Val {
        if matches!(ty, Ty::Void) {
            let _ = writeln!(self.body.text, "  {instruction}");
            return Val::new(ty, "poison");
        }
        let result = self.body.temporary(ty);
        let _ = writeln!(self.body.text, "  {} = {instruction}", result.text);
        result
    }

    pub fn binary(&mut self, operation: &str, a: &Val, b: &Val) -> Val {
        self.emit(&a.ty, format_args!("{operation} {a}, {}", b.text))
    }

    /// `comparison` is such as `icmp eq`.
    pub fn compare(&mut self, comparison: &str, a: &Val, b: &Val) -> Val {
        self.emit(&a.ty.with_scalar(Ty::Bool), format_args!("{comparison} {a}, {}", b.text))
    }

    pub fn select(&mut self, condition: &Val, then: &Val, otherwise: &Val) -> Val {
        self.emit(&then.ty, format_args!("select {condition}, {then}, {otherwise}"))
    }

    /// Does nothing between types that print the same. A constant address stays a constant.
    pub fn cast(&mut self, operation: &str, value: &Val, to: &Ty) -> Val {
        if value.ty.to_string() == to.to_string() {
            value.clone().retyped(to)
        } else if value.can_nest() && matches!(operation, "addrspacecast" | "ptrtoint" | "inttoptr") {
            Val::new(to, format_args!("{operation} ({value} to {to})"))
        } else {
            self.emit(to, format_args!("{operation} {value} to {to}"))
        }
    }

    /// Truncates or extends an integer.
    pub fn resize(&mut self, value: &Val, to: &Ty, signed: bool) -> Result<Val> {
        let extend = if signed { "sext" } else { "zext" };
        let operation = if to.bits()? < value.ty.bits()? { "trunc" } else { extend };
        Ok(self.cast(operation, value, to).with_sign(signed))
    }

    /// A `size_t`.
    pub fn size(&mut self, value: &Val) -> Result<Val> {
        self.resize(value, &Ty::I64, false)
    }

    /// Keeps the pointee.
    pub fn in_space(&mut self, pointer: &Val, space: u32) -> Val {
        let id = if let Ty::Pointer { id, .. } = pointer.ty { id } else { 0 };
        self.cast("addrspacecast", pointer, &Ty::Pointer { space, id })
    }

    pub fn generic(&mut self, pointer: &Val) -> Val {
        self.in_space(pointer, space::GENERIC)
    }

    pub fn extract(&mut self, whole: &Val, index: u32) -> Result<Val> {
        let ty = whole.ty.member(index.into())?;
        Ok(match whole.ty {
            Ty::Vector(..) => self.emit(&ty, format_args!("extractelement {whole}, i32 {index}")),
            _ => self.emit(&ty, format_args!("extractvalue {whole}, {index}")),
        })
    }

    pub fn insert(&mut self, whole: &Val, member: &Val, index: u32) -> Val {
        match whole.ty {
            Ty::Vector(..) => self.emit(&whole.ty, format_args!("insertelement {whole}, {member}, i32 {index}")),
            _ => self.emit(&whole.ty, format_args!("insertvalue {whole}, {member}, {index}")),
        }
    }

    /// Those of a vector; anything else is its own only element.
    pub fn elements(&mut self, value: &Val) -> Result<Vec<Val>> {
        match value.ty.length() {
            1 => Ok(vec![value.clone()]),
            length => (0..length).map(|index| self.extract(value, index)).collect(),
        }
    }

    /// Members past the given ones are zero.
    pub fn compose(&mut self, ty: &Ty, members: &[Val]) -> Result<Val> {
        let is_pair = matches!(ty, Ty::SampledImage(_));
        match (ty.count().or(is_pair.then_some(2)), members) {
            (None, [only]) => Ok(only.clone()),
            (Some(count), _) if members.len() as u64 <= count => {
                Ok(members.iter().zip(0..).fold(Val::zero(ty), |whole, (member, at)| self.insert(&whole, member, at)))
            }
            _ => Err(format!("{} members do not make a {ty}", members.len())),
        }
    }

    /// Combines a vector's elements from left to right.
    pub fn reduce(&mut self, operation: &str, vector: &Val) -> Result<Val> {
        let elements = self.elements(vector)?;
        Ok(elements[1..].iter().fold(elements[0].clone(), |sum, element| self.binary(operation, &sum, element)))
    }

    /// Private memory that holds `value`.
    pub fn spill(&mut self, value: &Val) -> Val {
        let memory = self.body.allocate(&value.ty, None);
        self.emit(&Ty::Void, format_args!("store {value}, {memory}"));
        memory
    }

    /// Calls a function by its symbol, and declares it.
    pub fn call(&mut self, symbol: &str, result: &Ty, args: &[Val]) -> Val {
        self.support.entry(symbol.into()).or_insert_with(|| {
            format!("declare {result} @{symbol}({}) convergent nounwind\n", list(args.iter().map(|arg| &arg.ty)))
        });
        self.emit(result, format_args!("call {result} @{symbol}({})", list(args)))
    }

    /// Calls a function of OpenCL C. Booleans go in and come out as `int`s.
    pub fn builtin(&mut self, name: &str, result: &Ty, args: &[Val]) -> Result<Val> {
        let as_int = |arg: &Val| if arg.ty.is_bool() { self.cast("zext", arg, &Ty::I32) } else { arg.clone() };
        let args: Vec<_> = args.iter().map(as_int).collect();
        let params = self.params(&args)?;
        if !result.is_bool() {
            return Ok(self.overload(name, params, result, &args));
        }
        let truth = self.overload(name, params, &Ty::I32, &args);
        Ok(self.compare("icmp ne", &truth, &Val::i32(0)))
    }

    /// Calls the overload with these parameters.
    pub fn overload(&mut self, name: &str, params: Vec<Param>, result: &Ty, args: &[Val]) -> Val {
        self.call(&Signature { name: name.into(), params }.mangle(), result, args)
    }

    pub fn params(&self, args: &[Val]) -> Result<Vec<Param>> {
        let param = |arg: &Val| match arg.ty {
            Ty::Pointer { space, .. } => {
                Ok(Param::Pointer(space, plain_param(&self.pointee(&arg.ty)?, arg.unsigned)?.into()))
            }
            _ => plain_param(&arg.ty, arg.unsigned),
        };
        args.iter().map(param).collect()
    }
}

fn plain_param(ty: &Ty, unsigned: bool) -> Result<Param> {
    Ok(match ty {
        Ty::Vector(element, length) => Param::Vector(scalar(element, unsigned)?, *length),
        Ty::Sampler => Param::Named("ocl_sampler".into()),
        Ty::Handle(name) => Param::Named((*name).into()),
        Ty::Image(image) => {
            let access = match image.access {
                AccessQualifier::ReadOnly => "ro",
                AccessQualifier::WriteOnly => "wo",
                AccessQualifier::ReadWrite => "rw",
            };
            Param::Named(format!("ocl_{}_{access}", image.name()))
        }
        _ => Param::Scalar(scalar(ty, unsigned)?),
    })
}
