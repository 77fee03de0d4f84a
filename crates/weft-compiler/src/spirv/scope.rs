//! The values that one function can name.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use super::Result;
use super::binary::Id;
use super::builder::Builder;
use super::declarations::Declarations;
use super::globals::Global;
use super::ty::Ty;
use super::value::Val;
use crate::lower::samplers;

pub struct Scope<'a> {
    pub module: &'a Declarations<'a>,
    locals: HashMap<Id, Val>,
    /// The built-in variables and samplers that were named.
    for_prologue: RefCell<BTreeSet<Id>>,
}

impl<'a> Scope<'a> {
    pub fn new(module: &'a Declarations<'a>) -> Self {
        Self { module, locals: HashMap::new(), for_prologue: RefCell::default() }
    }

    pub fn define(&mut self, id: Id, value: Val) {
        self.locals.insert(id, value);
    }

    pub fn value(&self, id: Id) -> Result<Val> {
        if let Some(value) = self.locals.get(&id) {
            return Ok(value.clone());
        }
        let ty = match self.module.globals.get(id)? {
            Global::Constant(value) => return Ok(value.clone()),
            Global::EmptyAssembly(_) => return Err(format!("%{id} can only be called")),
            Global::BuiltIn(variable) => &variable.pointer,
            Global::Sampler(_) => &Ty::Sampler,
        };
        self.for_prologue.borrow_mut().insert(id);
        Ok(Val::named(ty, id))
    }

    /// Computes the built-in variables and samplers that the function has named.
    pub fn write_prologue(self, build: &mut Builder) -> Result<()> {
        for id in self.for_prologue.into_inner() {
            let pointer = match self.module.globals.get(id)? {
                Global::BuiltIn(variable) => variable.read(build).map(|value| build.spill(&value))?,
                Global::Sampler(bits) => build.call(samplers::INITIALIZER, &Ty::Sampler, &[Val::i32(bits)]),
                Global::Constant(_) | Global::EmptyAssembly(_) => continue,
            };
            let name = Val::named(&pointer.ty, id).text;
            build.emit(&Ty::Void, format_args!("{name} = bitcast {pointer} to {}", pointer.ty));
        }
        Ok(())
    }
}
