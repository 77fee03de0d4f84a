//! The small steps from which instructions are written.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};

use weft_builtins::{Param, Signature};
use weft_llvm::space;

use super::Result;
use super::opencl_c::plain_param;
use super::ty::Ty;
use super::types::Types;
use super::value::{Val, align_suffix, list};

/// What instructions add to the module, by symbol: declarations of built-in functions, and the kernels of blocks.
pub type Support = BTreeMap<String, String>;

/// Writes the instructions of one function. It knows nothing of ids.
pub struct Builder<'a> {
    types: &'a Types,
    support: &'a mut Support,
    allocations: String,
    text: String,
    temporaries: u32,
    /// What each instruction ends in: its source line, if any.
    pub attachment: String,
}

impl<'a> Builder<'a> {
    pub fn new(types: &'a Types, support: &'a mut Support) -> Self {
        Self {
            types,
            support,
            allocations: String::new(),
            text: String::new(),
            temporaries: 0,
            attachment: String::new(),
        }
    }

    /// The length of the text so far.
    pub fn position(&self) -> usize {
        self.text.len()
    }

    /// Gives what was written since the last call, except for allocations.
    pub fn take_text(&mut self) -> String {
        std::mem::take(&mut self.text)
    }

    /// The instructions that must start the function.
    pub fn into_allocations(self) -> String {
        self.allocations
    }

    pub fn start_block(&mut self, label: impl Display) {
        let _ = writeln!(self.text, "{label}:");
    }

    /// Adds a declaration or a definition to the module, unless it has that symbol.
    pub fn require(&mut self, symbol: &str, text: impl FnOnce() -> String) {
        self.support.entry(symbol.into()).or_insert_with(text);
    }

    fn temporary(&mut self, ty: &Ty) -> Val {
        self.temporaries += 1;
        Val::new(ty, format_args!("%t{}", self.temporaries))
    }

    pub fn allocate(&mut self, ty: &Ty, align: Option<u32>) -> Val {
        let memory = self.temporary(&Ty::pointer(space::PRIVATE));
        let _ = writeln!(self.allocations, "  {} = alloca {ty}{}", memory.text, align_suffix(align));
        memory
    }

    /// Writes an instruction, and gives its result unless `ty` is `void`.
    pub fn emit(&mut self, ty: &Ty, instruction: impl Display) -> Val {
        if matches!(ty, Ty::Void) {
            let _ = writeln!(self.text, "  {instruction}{}", self.attachment);
            return Val::new(ty, "poison");
        }
        let result = self.temporary(ty);
        let _ = writeln!(self.text, "  {} = {instruction}{}", result.text, self.attachment);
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
        if value.ty.prints_as(to) {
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
        let memory = self.allocate(&value.ty, None);
        self.emit(&Ty::Void, format_args!("store {value}, {memory}"));
        memory
    }

    /// A copy onto itself is allowed, as it is for LLVM's `memcpy`.
    pub fn copy(&mut self, to: &Val, from: &Val, size: &Val, volatile: bool) -> Val {
        let spaces = [to, from].map(|pointer| pointer.ty.address_space().unwrap_or_default());
        let intrinsic = format!("llvm.memcpy.p{}.p{}.i64", spaces[0], spaces[1]);
        self.emit(&Ty::Void, format_args!("call void @{intrinsic}({to}, {from}, {size}, i1 {volatile})"))
    }

    /// Calls a function by its symbol, and declares it.
    pub fn call(&mut self, symbol: &str, result: &Ty, args: &[Val]) -> Val {
        self.require(symbol, || {
            format!("declare {result} @{symbol}({}) convergent nounwind\n", list(args.iter().map(|arg| &arg.ty)))
        });
        self.emit(result, format_args!("call {result} @{symbol}({})", list(args)))
    }

    /// Calls an intrinsic that is overloaded on its result. LLVM's parser declares it, and adds the suffix.
    pub fn intrinsic(&mut self, name: &str, result: &Ty, args: &[Val]) -> Val {
        self.emit(result, format_args!("call {result} @llvm.{name}({})", list(args)))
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
                Ok(Param::Pointer(space, plain_param(&self.types.pointee(&arg.ty)?, arg.unsigned)?.into()))
            }
            _ => plain_param(&arg.ty, arg.unsigned),
        };
        args.iter().map(param).collect()
    }
}
