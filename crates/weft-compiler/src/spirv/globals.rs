//! What the ids outside functions stand for.

use std::collections::HashMap;

use super::Result;
use super::binary::Id;
use super::built_in::BuiltIn;
use super::value::Val;

pub enum Global {
    /// A constant, or the address of a variable.
    Constant(Val),
    /// The portable form computes this, and the next, at the start of each function that uses it.
    BuiltIn(BuiltIn),
    /// The `CLK_*` bits.
    Sampler(u32),
    /// An `asm` statement without instructions, by its constraints.
    EmptyAssembly(String),
}

#[derive(Default)]
pub struct Globals(HashMap<Id, Global>);

impl Globals {
    pub fn insert(&mut self, id: Id, global: Global) {
        self.0.insert(id, global);
    }

    pub fn get(&self, id: Id) -> Result<&Global> {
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
