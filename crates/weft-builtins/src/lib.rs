//! The OpenCL C built-in functions, as bitcode.
//!
//! The functions are written in OpenCL C under `cl/`, over the primitives of `cl/include/weft.h`, and the build
//! compiles each file to a *unit*. `cl/cpu` and `cl/gpu` serve one device each, and win over the other units.
//! [`link`] reads only the units that a module needs, makes the overloads that follow from scalar functions, and turns
//! atomic functions into instructions.

mod atomic;
mod library;
mod overload;
mod signature;

use std::collections::{BTreeMap, HashSet};

use weft_llvm::names::*;
use weft_llvm::{Module, Slot, Value};

use crate::atomic::Atomic;
pub use crate::atomic::LEGACY_ATOMIC;
use crate::library::Definition;
use crate::overload::Overload;
pub use crate::signature::{Param, Scalar, Signature};

/// OpenCL C that declares the built-in functions that Clang does not know.
pub const DECLARATIONS: &str = include_str!("../cl/include/extensions.h");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Device {
    Cpu,
    Gpu,
}

/// Where a function comes from.
enum Source {
    Unit(Definition),
    Overload(Overload),
    Atomic(Atomic),
}

fn resolve(symbol: &str, device: Device) -> Option<Source> {
    library::find_symbol(symbol, device).map(Source::Unit).or_else(|| {
        let signature = Signature::parse(symbol)?;
        Atomic::find(&signature)
            .map(Source::Atomic)
            .or_else(|| Overload::find(&signature, device).map(Source::Overload))
    })
}

/// Whether [`link`] defines the function of this symbol.
pub fn provides(symbol: &str, device: Device) -> bool {
    resolve(symbol, device).is_some()
}

/// Defines each built-in function that `module` uses, and leaves its other declarations alone.
///
/// The new functions are internal, have no target, and are either `alwaysinline` or `noinline`.
pub fn link(module: &Module, device: Device) -> Result<(), String> {
    let own: HashSet<Value> = module.functions().into_iter().filter(|function| !function.is_declaration()).collect();
    while link_declared(module, device)? {}
    for function in module.functions().into_iter().filter(|function| !own.contains(function)) {
        if !function.is_declaration() {
            function.set_linkage(LLVMInternalLinkage);
        }
        function.remove_attribute(Slot::Function, "target-cpu");
        function.remove_attribute(Slot::Function, "target-features");
    }
    Ok(())
}

/// Defines what is declared now, which may declare more. Returns whether there was anything to define.
fn link_declared(module: &Module, device: Device) -> Result<bool, String> {
    let mut wanted: BTreeMap<usize, Vec<&str>> = BTreeMap::new();
    let mut changed = false;
    for function in module.functions().into_iter().filter(|function| function.is_declaration() && function.is_used()) {
        let symbol = function.name();
        let fits = match resolve(&symbol, device) {
            None => continue,
            Some(Source::Unit(definition)) => {
                wanted.entry(definition.unit).or_default().push(definition.symbol);
                true
            }
            Some(Source::Overload(overload)) => overload.define(module, function),
            Some(Source::Atomic(atomic)) => atomic.replace(function, device),
        };
        if !fits {
            return Err(format!("`{symbol}` is not declared and called as the built-in function of that name is"));
        }
        changed = true;
    }
    for (unit, symbols) in wanted {
        link_unit(module, unit, &symbols)?;
    }
    Ok(changed)
}

fn link_unit(module: &Module, unit: usize, symbols: &[&str]) -> Result<(), String> {
    let unit = Module::lazily_from_bitcode(library::bitcode(unit))?;
    unit.set_target(&module.triple(), &module.layout_text());
    // LLVM reads and copies an internal function only when something that it copies refers to it.
    for function in unit.functions().into_iter().filter(|function| !function.is_declaration()) {
        function.set_linkage(LLVMInternalLinkage);
    }
    for function in symbols.iter().filter_map(|symbol| unit.function(symbol)) {
        function.set_linkage(LLVMExternalLinkage);
    }
    module.link(unit)
}
