//! Variables outside functions.

use std::fmt::Write;

use rspirv::spirv::{Capability, Decoration, LinkageType};
use weft_llvm::space;

use super::Result;
use super::binary::{Id, Instruction};
use super::built_in::BuiltIn;
use super::declarations::Declarations;
use super::globals::Global;
use super::marks::HOST_NAME;
use super::preamble::Preamble;
use super::ty::Ty;
use super::value::{Val, align_suffix, quoted};

#[derive(Default)]
pub struct Variables {
    text: String,
}

impl Variables {
    pub fn declare(&mut self, inst: &Instruction, module: &Declarations) -> Result<Global<'static>> {
        let (id, preamble) = (inst.id, &module.preamble);
        let pointer = module.types.get(inst.type_id)?;
        let (ty, space) = (module.types.pointee(&pointer)?, pointer.address_space().unwrap_or_default());
        if let Some(number) = preamble.decorations.literal(id, Decoration::BuiltIn) {
            return BuiltIn::new(number, inst.type_id, ty).map(Global::BuiltIn);
        }
        let initial = initial_value(inst, &ty, space, module)?;
        let host_name = preamble.decorations.host_name(id)?;
        let (symbol, linkage) = symbol(id, host_name.as_deref(), preamble)?;

        let name = format!("@{}", quoted(&symbol));
        let kind = if host_name.is_none() && is_read_only(id, space, preamble) { "constant" } else { "global" };
        let contents = if linkage == "external" { ty.to_string() } else { initial.to_string() };
        let align = align_suffix(preamble.decorations.literal(id, Decoration::Alignment));
        let tag = host_name.map(|name| format!(", !{HOST_NAME} !{{!{}}}", quoted(&name))).unwrap_or_default();
        let _ = writeln!(self.text, "{name} = {linkage} addrspace({space}) {kind} {contents}{align}{tag}");
        Ok(Global::Constant(Val::new(&pointer, name)))
    }

    pub fn finish(self) -> String {
        self.text
    }
}

fn initial_value(inst: &Instruction, ty: &Ty, space: u32, module: &Declarations) -> Result<Val> {
    match (space, inst.operands.get(1)) {
        (space::PRIVATE | space::GENERIC, _) => Err("its storage class needs a function".into()),
        (space::LOCAL, _) => Ok(Val::new(ty, "undef")),
        (_, Some(&initializer)) => module.globals.constant(initializer).cloned(),
        (_, None) => Ok(Val::zero(ty)),
    }
}

/// With its linkage.
///
/// DPC++ exports a host's variable, and a table of virtual functions, from each module that it links. A host's
/// variable must also stay where no kernel uses it.
fn symbol(id: Id, host_name: Option<&str>, preamble: &Preamble) -> Result<(String, &'static str)> {
    let may_repeat = host_name.is_some() || preamble.has_capability(Capability::FunctionPointersINTEL);
    Ok(match (preamble.decorations.linkage(id)?, host_name) {
        (Some((name, LinkageType::Import)), _) => (name, "external"),
        (Some((name, LinkageType::Export)), _) if !may_repeat => (name, ""),
        (Some((name, LinkageType::LinkOnceODR)), None) => (name, "linkonce_odr"),
        (Some((name, _)), _) => (name, "weak_odr"),
        (None, Some(name)) => (format!("spirv.host.{name}"), "weak_odr"),
        (None, None) => (format!("spirv.{id}"), "internal"),
    })
}

/// Each kernel has its own copy of a read-only variable. That will not do for a table of virtual functions, whose
/// address one kernel leaves in an object for the next.
fn is_read_only(id: Id, space: u32, preamble: &Preamble) -> bool {
    let may_be_table = preamble.has_capability(Capability::FunctionPointersINTEL);
    let marked = preamble.decorations.has(id, Decoration::Constant);
    space == space::CONSTANT || space == space::GLOBAL && marked && !may_be_table
}
