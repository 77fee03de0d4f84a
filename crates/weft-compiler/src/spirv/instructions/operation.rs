//! An instruction together with what its operands mean.

use std::ops::Deref;

use rspirv::spirv::Decoration;

use crate::spirv::Result;
use crate::spirv::binary::Instruction;
use crate::spirv::declarations::Declarations;
use crate::spirv::scope::Scope;
use crate::spirv::ty::Ty;
use crate::spirv::value::Val;

/// Each `index` counts operands after the result.
pub struct Operation<'a> {
    inst: &'a Instruction<'a>,
    scope: &'a Scope<'a>,
    pub module: &'a Declarations<'a>,
}

impl<'a> Operation<'a> {
    pub fn new(inst: &'a Instruction<'a>, scope: &'a Scope<'a>) -> Self {
        Self { inst, scope, module: scope.module }
    }

    pub fn value(&self, index: usize) -> Result<Val> {
        self.scope.value(self.word(index)?)
    }

    /// The values of `N` operands, starting at `index`.
    pub fn values<const N: usize>(&self, index: usize) -> Result<[Val; N]> {
        let values = (index..index + N).map(|index| self.value(index)).collect::<Result<Vec<_>>>()?;
        Ok(values.try_into().unwrap_or_else(|_| unreachable!("the range has N items")))
    }

    /// The values of all operands from `index` on.
    pub fn values_from(&self, index: usize) -> Result<Vec<Val>> {
        self.rest(index).iter().map(|&id| self.scope.value(id)).collect()
    }

    /// The value of an operand that is an integer constant.
    pub fn number(&self, index: usize) -> Result<u64> {
        self.module.globals.number(self.word(index)?)
    }

    pub fn pointee(&self, pointer: &Ty) -> Result<Ty> {
        self.module.types.pointee(pointer)
    }

    pub fn is_decorated(&self, decoration: Decoration) -> bool {
        self.module.preamble.decorations.has(self.id, decoration)
    }

    /// The first operand of a decoration of the result.
    pub fn decoration(&self, decoration: Decoration) -> Option<u32> {
        self.module.preamble.decorations.literal(self.id, decoration)
    }
}

impl<'a> Deref for Operation<'a> {
    type Target = Instruction<'a>;

    fn deref(&self) -> &Self::Target {
        self.inst
    }
}
