//! What the ids outside functions stand for.

use std::collections::HashMap;

use super::Result;
use super::binary::{Id, Instruction};
use super::built_in::BuiltIn;
use super::ty::Ty;
use super::value::Val;

pub enum Global<'a> {
    /// A constant, or the address of a variable.
    Constant(Val),
    /// The portable form computes this, and the next two, at the start of each function that uses it.
    BuiltIn(BuiltIn),
    Derived(Derived<'a>),
    /// The `CLK_*` bits.
    Sampler(u32),
    /// An `asm` statement without instructions, by its constraints.
    EmptyAssembly(String),
}

/// A constant operation on the address of a built-in variable.
pub struct Derived<'a> {
    pub operation: Instruction<'a>,
    /// It may be private where the operation's own type is not.
    pub result: Ty,
    /// The globals that must be computed before it, each after those that it needs.
    pub needs: Vec<Id>,
}

#[derive(Default)]
pub struct Globals<'a>(HashMap<Id, Global<'a>>);

impl<'a> Globals<'a> {
    pub fn insert(&mut self, id: Id, global: Global<'a>) {
        self.0.insert(id, global);
    }

    pub fn get(&self, id: Id) -> Result<&Global<'a>> {
        self.0.get(&id).ok_or_else(|| format!("%{id} is not a value defined above"))
    }

    pub fn constant(&self, id: Id) -> Result<&Val> {
        match self.get(id)? {
            Global::Constant(value) => Ok(value),
            _ => Err(format!("%{id} is not a constant")),
        }
    }

    /// The value of an integer constant.
    pub fn number(&self, id: Id) -> Result<u64> {
        self.constant(id).ok().and_then(Val::as_number).ok_or_else(|| format!("%{id} is not an integer constant"))
    }
}
