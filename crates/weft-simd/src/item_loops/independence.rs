//! Proves that no iteration of a loop touches what another one writes.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_ir::cfg::Cfg;
use weft_ir::primitive::Shape;
use weft_ir::{Primitive, effects};
use weft_llvm::names::*;
use weft_llvm::{Module, Slot, Value};

use super::counted::Counted;
use crate::analysis::access::distance;
use crate::analysis::shape::Shapes;

/// The proof compares every store with every access.
const MAX_ACCESSES: usize = 256;

struct Access {
    /// What its address is an offset of, in the kernel.
    root: Value,
    /// Its address in the body's function.
    pointer: Value,
    bytes: i64,
    stores: bool,
}

/// `body` runs one iteration of `counted`, and `copies` has what each value is there.
pub fn holds(module: &Module, counted: &Counted, body: Value, copies: &FxHashMap<Value, Value>) -> bool {
    let (layout, Some(cfg)) = (module.layout(), Cfg::new(body)) else { return false };
    if !counted.instructions().all(is_arithmetic_or_plain_access) {
        return false;
    }
    let access = |inst: Value| {
        Some(Access {
            root: effects::root(effects::pointer(inst)?),
            pointer: effects::pointer(copies[&inst])?,
            bytes: layout.store_size(effects::accessed_type(inst)) as i64,
            stores: inst.is(LLVMStore),
        })
    };
    let accesses: Vec<_> = counted.instructions().filter_map(access).collect();
    let shapes = Shapes::new(&cfg, layout, 0, []);
    let is_safe = |store: &Access| {
        let Some(step) = fixed_step(&shapes, store.pointer) else { return false };
        accesses.iter().all(|other| are_apart(store.root, other.root) || share_a_slot(&shapes, store, other, step))
    };
    accesses.len() <= MAX_ACCESSES && accesses.iter().filter(|access| access.stores).all(is_safe)
}

fn is_arithmetic_or_plain_access(inst: Value) -> bool {
    if inst.is(LLVMLoad) || inst.is(LLVMStore) {
        return !inst.is_volatile() && !inst.is_atomic();
    }
    match Primitive::of(inst) {
        Some(primitive) => primitive == Primitive::Any || primitive.shape() == Shape::Elementwise,
        None => !inst.is(LLVMAlloca) && (effects::is_hint(inst) || !effects::touches_memory(inst)),
    }
}

/// The bytes from one iteration's `pointer` to the next one's, if nothing but the iteration moves it.
fn fixed_step(shapes: &Shapes, pointer: Value) -> Option<i64> {
    let (mut pending, mut seen) = (vec![pointer], FxHashSet::default());
    while let Some(value) = pending.pop() {
        if value.is(LLVMPHI) || value.is(LLVMLoad) {
            return None;
        }
        if value.is_instruction() && seen.insert(value) {
            pending.extend(value.operands());
        }
    }
    shapes.of(pointer).step()
}

/// Whether two roots are known to be of different objects.
fn are_apart(a: Value, b: Value) -> bool {
    let is_named = |root: Value| root.is_argument() || root.is_variable() || root.is(LLVMAlloca);
    a != b && is_named(a) && is_named(b) && (is_exclusive(a) || is_exclusive(b))
}

/// Whether no other argument or variable leads to what is written through `root`.
fn is_exclusive(root: Value) -> bool {
    if !root.is_argument() {
        return root.is(LLVMAlloca) || root.is_read_only();
    }
    let function = root.function();
    let index = function.params().iter().position(|&param| param == root);
    index.is_some_and(|index| function.has_attribute(Slot::Param(index as u32), "noalias"))
}

/// Whether both accesses lie within the same `step` bytes, which are then their iteration's own.
fn share_a_slot(shapes: &Shapes, store: &Access, other: &Access, step: i64) -> bool {
    let Some(offset) = distance(shapes, store.pointer, other.pointer).map(i128::from) else { return false };
    let span = (offset + i128::from(other.bytes)).max(store.bytes.into()) - offset.min(0);
    // A huge step could wrap round to an earlier iteration's slot.
    span <= step.unsigned_abs().into() && i32::try_from(step).is_ok()
}
