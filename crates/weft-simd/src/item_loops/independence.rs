//! Proves that no iteration of a loop touches what another one writes.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_ir::cfg::Cfg;
use weft_ir::primitive::Shape;
use weft_ir::{Primitive, effects};
use weft_llvm::names::*;
use weft_llvm::{Module, Slot, Value, space};

use super::counted::Counted;
use crate::analysis::access::{decompose, distance};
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
    space: Option<u32>,
    sweep: Option<Sweep>,
}

/// An address that moves up through memory as the loop runs, or stays where it is.
struct Sweep {
    /// The part of the first address that is not constant, as [`decompose`] gives it.
    base: Vec<(Value, bool, i64)>,
    offset: i128,
    step: i128,
}

impl Sweep {
    /// `pointer` is in the loop itself.
    fn of(counted: &Counted, shapes: &Shapes, pointer: Value) -> Option<Self> {
        let (terms, offset) = decompose(pointer, shapes);
        let mut sweep = Self { base: Vec::new(), offset: offset.into(), step: 0 };
        for (value, signed, factor) in terms.0 {
            let Some(variable) = counted.variables.iter().find(|variable| variable.phi == value) else {
                sweep.base.push((Some(value).filter(|&value| !counted.contains(value))?, signed, factor));
                continue;
            };
            sweep.step += i128::from(variable.extended_step(signed).filter(|&step| step > 0)?) * i128::from(factor);
            match variable.start.as_int().filter(|&start| start >= 0) {
                Some(start) => sweep.offset += i128::from(start) * i128::from(factor),
                None => sweep.base.push((variable.start, signed, factor)),
            }
        }
        let is_modest = i32::try_from(sweep.step).is_ok_and(|step| step >= 0) && i32::try_from(sweep.offset).is_ok();
        is_modest.then_some(sweep)
    }
}

/// Whether the loop is of a kind that [`safe_iterations`] can judge.
pub fn may_hold(counted: &Counted) -> bool {
    counted.instructions().all(is_arithmetic_or_plain_access)
        && counted.instructions().filter_map(effects::pointer).count() <= MAX_ACCESSES
}

/// The most iterations that are proven independent. `body` runs one of them, and `copies` has what each value is there.
pub fn safe_iterations(module: &Module, counted: &Counted, body: Value, copies: &FxHashMap<Value, Value>) -> u64 {
    let (layout, Some(cfg)) = (module.layout(), Cfg::new(body)) else { return 0 };
    let shapes = Shapes::new(&cfg, layout, 0, []);
    let access = |inst: Value| {
        let pointer = effects::pointer(inst)?;
        Some(Access {
            root: effects::root(pointer),
            pointer: effects::pointer(copies[&inst])?,
            bytes: layout.store_size(effects::accessed_type(inst)) as i64,
            stores: inst.is(LLVMStore),
            space: effects::address_space(pointer),
            sweep: Sweep::of(counted, &shapes, pointer),
        })
    };
    let accesses: Vec<_> = counted.instructions().filter_map(access).collect();
    let limit_of = |store: &Access| {
        let Some(step) = fixed_step(&shapes, store.pointer) else { return 0 };
        let may_meet = |other: &&Access| !(are_apart(store, other) || share_a_slot(&shapes, store, other, step));
        let limits = accesses.iter().filter(may_meet).map(|other| iterations_apart(store, other).unwrap_or(0));
        limits.min().unwrap_or(u64::MAX)
    };
    accesses.iter().filter(|access| access.stores).map(limit_of).min().unwrap_or(u64::MAX)
}

/// The iterations before the lower of two accesses reaches the place where the higher one started.
fn iterations_apart(a: &Access, b: &Access) -> Option<u64> {
    let (first, second) = a.sweep.as_ref().zip(b.sweep.as_ref()).filter(|(a, b)| a.base == b.base)?;
    let (low, bytes, high) =
        if first.offset < second.offset { (first, a.bytes, second) } else { (second, b.bytes, first) };
    let gap = u64::try_from(high.offset - low.offset - i128::from(bytes)).ok()?;
    Some(gap.checked_div(low.step as u64).map_or(u64::MAX, |steps| steps + 1))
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

/// Whether two accesses are known to be to different objects.
fn are_apart(a: &Access, b: &Access) -> bool {
    if a.space.zip(b.space).is_some_and(|(a, b)| (a == space::LOCAL) != (b == space::LOCAL)) {
        return true;
    }
    let (a, b) = (a.root, b.root);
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
