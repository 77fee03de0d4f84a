//! Places a kernel's `local` variables at the start of local memory.

use std::cmp::Reverse;

use weft_abi::launch::LOCAL_ALIGN;
use weft_llvm::{Builder, Layout, Module, Value};

use super::primitive;
use super::relocate::{self, Offsets};
use crate::portable::space;

pub fn variables(module: &Module) -> Vec<Value> {
    module.variables().into_iter().filter(|variable| variable.ty().address_space() == space::LOCAL).collect()
}

/// The offsets and the total size. The total does not depend on the order of `variables`.
pub fn arrange(layout: Layout, mut variables: Vec<Value>) -> (Offsets, u64) {
    variables.sort_by_key(|&variable| Reverse(relocate::alignment(layout, variable)));
    let mut end = 0u64;
    let mut place = |variable: Value| {
        let offset = end;
        let size = layout.size(variable.value_type()).next_multiple_of(relocate::alignment(layout, variable));
        end = end.saturating_add(size);
        (variable, offset)
    };
    (variables.into_iter().map(&mut place).collect(), end)
}

/// Emits the address of the group's local memory.
pub fn base(module: &Module, build: &Builder) -> Value {
    primitive::address(module, build, "__weft_local_memory", space::LOCAL, LOCAL_ALIGN as u64)
}

/// Needs a module that holds one kernel.
pub fn lower(module: &Module) {
    let (offsets, _) = arrange(module.layout(), variables(module));
    relocate::run(module.layout(), &offsets, |build| base(module, build));
}
