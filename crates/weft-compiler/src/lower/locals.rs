//! Places a kernel's `local` variables at the start of local memory.
//!
//! Devices align that to [`LOCAL_ALIGN`]. A kernel that asks for more rounds the address up itself, and its size
//! includes the room to do so.

use std::cmp::Reverse;

use weft_abi::launch::LOCAL_ALIGN;
use weft_ir::Primitive;
use weft_llvm::{Attribute, Builder, Layout, Module, Slot, Type, Value, space};

use super::relocate::{self, Offsets};

pub fn variables(module: &Module) -> Vec<Value> {
    module.variables().into_iter().filter(|variable| variable.ty().address_space() == space::LOCAL).collect()
}

/// The most bytes that rounding the address up can skip.
fn slack(layout: Layout, offsets: &Offsets) -> u64 {
    offsets
        .first()
        .map_or(0, |&(strictest, _)| relocate::alignment(layout, strictest).saturating_sub(LOCAL_ALIGN as u64))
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
    let offsets = variables.into_iter().map(&mut place).collect();
    let size = end.saturating_add(slack(layout, &offsets));
    (offsets, size)
}

/// Emits the address of the group's local memory.
pub fn base(module: &Module, build: &Builder) -> Value {
    let base = Primitive::LocalMemory.call(module, build, &[]);
    base.add_attribute(Slot::Result, Attribute::number("align", LOCAL_ALIGN as u64));
    base
}

/// Needs a module that holds one kernel.
pub fn lower(module: &Module) {
    let (offsets, _) = arrange(module.layout(), variables(module));
    let slack = slack(module.layout(), &offsets);
    relocate::run(module.layout(), &offsets, |build| {
        let start = base(module, build);
        if slack == 0 {
            return start;
        }
        // The slack has exactly the bits in which the two alignments differ.
        let short = build.sub(Value::i64(0), build.pointer_cast(start, Type::i64()));
        build.offset(start, build.and(short, Value::i64(slack as i64)))
    });
}
