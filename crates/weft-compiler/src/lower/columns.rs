//! Lays a `local` array of structs out member by member, so that neighbouring elements can share a vector.
//!
//! The bytes only change places within the variable, so this needs every access in sight, and nothing else.

use std::ops::Range;

use weft_ir::effects;
use weft_llvm::names::*;
use weft_llvm::{Builder, Layout, Module, Type, Value};

use super::locals;

/// A load or a store, with its address as the variable's plus `offset` and each index times its bytes.
#[derive(Clone)]
struct Access {
    inst: Value,
    offset: i64,
    indices: Vec<(Value, i64)>,
}

pub fn transpose_struct_arrays(module: &Module) {
    let layout = module.layout();
    for variable in locals::variables(module) {
        let mut element = variable.value_type();
        while element.is_array() {
            element = element.element();
        }
        let (size, total) = (layout.size(element) as i64, layout.size(variable.value_type()) as i64);
        if element.is_struct() && size > 0 && total > size {
            Array { layout, variable, size, length: total / size }.transpose();
        }
    }
}

struct Array {
    layout: Layout,
    variable: Value,
    /// The bytes of an element.
    size: i64,
    length: i64,
}

impl Array {
    fn transpose(&self) -> Option<()> {
        let accesses = self.accesses()?;
        let columns = self.columns(&accesses)?;
        for access in &accesses {
            let column = columns.iter().find(|column| column.contains(&self.bytes(access).start));
            self.redirect(access, column.expect("each access has a column"));
        }
        Some(())
    }

    /// `None` if a pointer into the array goes anywhere else.
    fn accesses(&self) -> Option<Vec<Access>> {
        let (mut found, mut pending) =
            (Vec::new(), vec![Access { inst: self.variable, offset: 0, indices: Vec::new() }]);
        while let Some(pointer) = pending.pop() {
            for user in pointer.inst.users() {
                let mut next = Access { inst: user, ..pointer.clone() };
                match user.opcode()? {
                    LLVMGetElementPtr if user.ty().is_ptr() => {
                        let (offset, indices) = effects::gep_terms(user, self.layout);
                        next.offset = next.offset.wrapping_add(offset);
                        next.indices.extend(indices);
                        pending.push(next);
                    }
                    LLVMLoad => found.push(next),
                    LLVMStore if user.operand(0) != pointer.inst => found.push(next),
                    _ => return None,
                }
            }
        }
        let steps_by_elements = |access: &Access| access.indices.iter().all(|(_, bytes)| bytes % self.size == 0);
        found.iter().all(steps_by_elements).then_some(found)
    }

    /// What an access covers of its element.
    fn bytes(&self, access: &Access) -> Range<i64> {
        let start = access.offset.rem_euclid(self.size);
        start..start + self.layout.store_size(effects::accessed_type(access.inst)) as i64
    }

    /// The parts of an element that no access straddles. `None` unless there are several.
    fn columns(&self, accesses: &[Access]) -> Option<Vec<Range<i64>>> {
        let mut ranges: Vec<_> = accesses.iter().map(|access| self.bytes(access)).collect();
        ranges.sort_unstable_by_key(|range| range.start);
        let mut columns: Vec<Range<i64>> = Vec::new();
        for range in ranges {
            match columns.last_mut().filter(|last| range.start < last.end) {
                Some(last) => last.end = last.end.max(range.end),
                None => columns.push(range),
            }
        }
        (columns.len() > 1 && columns.last()?.end <= self.size).then_some(columns)
    }

    fn redirect(&self, access: &Access, column: &Range<i64>) {
        let (build, width) = (Builder::before(access.inst), column.end - column.start);
        let start = column.start * self.length + self.bytes(access).start - column.start;
        let constant = start.wrapping_add(access.offset.div_euclid(self.size).wrapping_mul(width));
        let step = |pointer, &(index, bytes): &(Value, i64)| {
            build.gep(Type::i8().array((bytes / self.size * width) as u64), pointer, &[index])
        };
        let pointer = access.indices.iter().fold(build.offset(self.variable, Value::i64(constant)), step);
        access.inst.set_operand(u32::from(access.inst.is(LLVMStore)), pointer);
        access.inst.set_alignment(1 << (i64::from(access.inst.alignment()) | start | width).trailing_zeros());
    }
}
