//! How a function is named and called.

use rspirv::spirv::{Capability, FunctionParameterAttribute, LinkageType};

use super::Result;
use super::binary::{Id, Instruction};
use super::marks::ASSERTION_FAILED;
use super::preamble::Preamble;
use super::ty::Ty;
use super::types::Types;
use super::value::{Val, list, quoted};
use crate::portable::KERNEL_BODY_PREFIX;

pub struct Signature {
    pub symbol: String,
    linkage: &'static str,
    result: Ty,
    pub parameters: Vec<Parameter>,
}

#[derive(Clone)]
pub struct Parameter {
    pub id: Id,
    pub ty: Ty,
    /// What a pointer points to, if the callee gets its own copy.
    pub by_value: Option<Ty>,
    pub no_alias: bool,
}

/// A function's symbol and its linkage.
pub fn symbol(function: Id, preamble: &Preamble) -> Result<(String, &'static str)> {
    let stated = preamble.decorations.linkage(function)?;
    // DPC++ links in a stand-in that reports nothing, for drivers that lack the function.
    if stated.as_ref().map(|(name, _)| name.as_str()).or(preamble.name(function)) == Some(ASSERTION_FAILED) {
        return Ok((ASSERTION_FAILED.into(), ""));
    }
    let (mut symbol, linkage) = match stated {
        Some((name, LinkageType::Import)) => (name, ""),
        // DPC++ exports a virtual function from each module that it links.
        Some((name, LinkageType::Export)) if preamble.has_capability(Capability::FunctionPointersINTEL) => {
            (name, "weak_odr")
        }
        Some((name, LinkageType::Export)) => (name, ""),
        Some((name, _)) => (name, "linkonce_odr"),
        None => (format!("spirv.{function}"), "internal"),
    };
    if preamble.entry_points.iter().any(|entry| entry.name == symbol) {
        symbol.insert_str(0, KERNEL_BODY_PREFIX);
    }
    Ok((symbol, linkage))
}

impl Signature {
    pub fn read(head: &Instruction, parameters: &[Instruction], preamble: &Preamble, types: &Types) -> Result<Self> {
        let (symbol, linkage) = symbol(head.id, preamble)?;
        let parameters = parameters.iter().map(|inst| Parameter::read(inst, preamble, types)).collect::<Result<_>>()?;
        Ok(Self { symbol, linkage, result: types.get(head.type_id)?, parameters })
    }

    /// Whether the compiler supplies the body, whatever the module has.
    pub fn is_supplied(&self) -> bool {
        self.symbol == ASSERTION_FAILED
    }

    /// What follows `define` or `declare`.
    pub fn head(&self) -> String {
        let Self { symbol, linkage, result, parameters } = self;
        let declared = list(parameters.iter().map(|parameter| parameter.with(&parameter.value())));
        format!("{linkage} {result} @{}({declared}) convergent nounwind", quoted(symbol))
    }

    /// The text of a call.
    pub fn call(&self, args: &[Val]) -> Result<String> {
        if args.len() != self.parameters.len() {
            return Err(format!("the function takes {} arguments, not {}", self.parameters.len(), args.len()));
        }
        let args = list(self.parameters.iter().zip(args).map(|(parameter, arg)| parameter.with(arg)));
        Ok(format!("call {} @{}({args})", self.result, quoted(&self.symbol)))
    }
}

impl Parameter {
    fn read(inst: &Instruction, preamble: &Preamble, types: &Types) -> Result<Self> {
        let (id, ty) = (inst.id, types.get(inst.type_id)?);
        let has = |attribute| preamble.decorations.has_attribute(id, attribute);
        let by_value = has(FunctionParameterAttribute::ByVal).then(|| types.pointee(&ty)).transpose()?;
        let no_alias = has(FunctionParameterAttribute::NoAlias) && matches!(ty, Ty::Pointer { .. });
        Ok(Self { id, ty, by_value, no_alias })
    }

    /// `value` as this parameter, or as an argument for it.
    pub fn with(&self, value: &Val) -> String {
        let by_value = self.by_value.as_ref().map(|ty| format!("byval({ty}) ")).unwrap_or_default();
        format!("{} {}{by_value}{}", value.ty, if self.no_alias { "noalias " } else { "" }, value.text)
    }

    pub fn value(&self) -> Val {
        Val::named(&self.ty, self.id)
    }
}
