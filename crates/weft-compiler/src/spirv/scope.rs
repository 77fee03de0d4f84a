//! The values that one function can name.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use super::binary::Id;
use super::builder::Builder;
use super::declarations::Declarations;
use super::globals::Global;
use super::ty::Ty;
use super::value::Val;
use super::{Result, instructions};
use crate::lower::samplers;

pub struct Scope<'a> {
    pub module: &'a Declarations<'a>,
    locals: HashMap<Id, Val>,
    /// The globals that were named and are no constants, each after those that it needs.
    for_prologue: RefCell<(Vec<Id>, HashSet<Id>)>,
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
        let (ty, needs) = match self.module.globals.get(id)? {
            Global::Constant(value) => return Ok(value.clone()),
            Global::EmptyAssembly(_) => return Err(format!("%{id} can only be called")),
            Global::BuiltIn(variable) => (&variable.pointer, &[][..]),
            Global::Derived(derived) => (&derived.result, &derived.needs[..]),
            Global::Sampler(_) => (&Ty::Sampler, &[][..]),
        };
        let (order, named) = &mut *self.for_prologue.borrow_mut();
        order.extend(needs.iter().chain([&id]).filter(|&&id| named.insert(id)));
        Ok(Val::named(ty, id))
    }

    /// The globals that must be computed before what was written in this scope, in order.
    pub fn into_prologue(self) -> Vec<Id> {
        self.for_prologue.into_inner().0
    }

    pub fn write_prologue(self, build: &mut Builder) -> Result<()> {
        let module = self.module;
        for id in self.into_prologue() {
            let value = match module.globals.get(id)? {
                Global::BuiltIn(variable) => variable.read(build).map(|value| build.spill(&value))?,
                Global::Derived(derived) => {
                    let ty = module.types.get(derived.operation.type_id)?;
                    instructions::translate(build, &Scope::new(module), &derived.operation, &ty)?
                }
                Global::Sampler(bits) => build.call(samplers::INITIALIZER, &Ty::Sampler, &[Val::i32(bits)]),
                Global::Constant(_) | Global::EmptyAssembly(_) => continue,
            };
            let name = Val::named(&value.ty, id).text;
            build.emit(&Ty::Void, format_args!("{name} = bitcast {value} to {}", value.ty));
        }
        Ok(())
    }
}
