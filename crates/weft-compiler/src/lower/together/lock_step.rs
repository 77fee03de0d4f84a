//! Finds the kernels that may rely on neighbouring work-items running in step.
//!
//! Programs written for GPUs take the preferred multiple of a group's size for a warp, and pass values within it
//! through local or volatile memory without a barrier. The specification calls that a race, but it works there. So
//! a write that another work-item may read before the next barrier gets an `InStep` on each side.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_ir::{Primitive, effects, primitive};
use weft_llvm::names::*;
use weft_llvm::{Block, Builder, Layout, Module, Value, space};

use super::subscripts;
use crate::lower::VARIABLE_TAG;

/// The most work-items that a program may take to run in step.
pub const WIDEST_WARP: u32 = 32;
/// What [`keep`] needs done to the function.
pub const SIMPLIFY: &str = "sroa<preserve-cfg>,early-cse";
/// How deep to look into the arithmetic of an address.
const MAX_DEPTH: u32 = 12;

/// How strongly a kernel suggests that it relies on lock step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reliance {
    #[default]
    None,
    Possible,
    /// The accesses are volatile, as in code for a warp of [`WIDEST_WARP`].
    Likely,
}

/// Where the objects in local memory start. It must be read before LLVM simplifies their addresses.
pub struct LocalObjects(Vec<i64>);

impl LocalObjects {
    pub fn of(module: &Module) -> Self {
        let addresses = Primitive::LocalMemory.calls(module).into_iter().flat_map(Value::users);
        let tagged =
            addresses.filter(|address| address.is(LLVMGetElementPtr) && address.metadata(VARIABLE_TAG).is_some());
        Self(tagged.filter_map(|address| address.operand(1).as_int()).collect())
    }

    fn containing(&self, offset: i64) -> i64 {
        self.0.iter().copied().filter(|&start| start <= offset).max().unwrap_or(0)
    }
}

/// A call runs one work-item to its end, so functions with such writes must be inlined. This gives each a call of a
/// primitive, for the caller to erase once inlining is decided.
pub fn request_inlining(module: &Module) -> Vec<Value> {
    let writes = module.instructions().into_iter().filter(|&inst| inst.is(LLVMStore) && is_exchanged(inst));
    let writers: FxHashSet<_> = writes.map(Value::function).collect();
    writers.into_iter().map(|writer| Primitive::InStep.call(module, &Builder::at_start(writer.entry()), &[])).collect()
}

/// A quick test of whether [`keep`] could find anything in the inlined `function`.
pub fn may_apply(function: Value) -> bool {
    let is_local = |inst: Value| inst.ty().is_ptr() && inst.ty().address_space() == space::LOCAL;
    function
        .instructions()
        .into_iter()
        .any(|inst| is_exchanged(inst) || inst.is(LLVMAddrSpaceCast) && is_local(inst.operand(0)))
}

/// Needs `function` inlined, and [`SIMPLIFY`] run on it.
pub fn keep(module: &Module, function: Value, objects: &LocalObjects) -> Reliance {
    let instructions = function.instructions().into_iter().filter(|&inst| is_exchanged(inst));
    let accesses: FxHashMap<_, _> =
        instructions.map(|inst| (inst, Access::of(inst, module.layout(), objects))).collect();
    let mut reliance = Reliance::None;
    for block in function.blocks() {
        let (mut open_run, instructions) = (None::<Value>, block.instructions());
        for inst in instructions {
            let Some(access) = accesses.get(&inst) else { continue };
            let reader = (!inst.is(LLVMLoad)).then(|| reader_before_barrier(access, &accesses)).flatten();
            let Some(reader) = reader else {
                open_run = None;
                continue;
            };
            // Writes in a row share their fences, so that they can still become one wide store.
            match open_run {
                Some(fence) => fence.erase(),
                None => drop(Primitive::InStep.call(module, &Builder::before(inst), &[])),
            }
            open_run = Some(Primitive::InStep.call(module, &Builder::after(inst), &[])).filter(|_| !inst.is_volatile());
            let is_volatile = |inst: Value| inst.is_volatile() && !inst.is_atomic();
            reliance = reliance.max(if is_volatile(inst) && is_volatile(reader) {
                Reliance::Likely
            } else {
                Reliance::Possible
            });
        }
    }
    reliance
}

/// Whether `inst` accesses memory through which work-items of a warp may pass values.
fn is_exchanged(inst: Value) -> bool {
    let Some(pointer) = effects::pointer(inst) else { return false };
    let is_scratch = Primitive::of(effects::root(pointer)) == Some(Primitive::GroupScratch);
    effects::address_space(pointer) == Some(space::LOCAL) && !is_scratch
        || effects::is_shared_access(inst) && !inst.is_atomic()
}

/// An instruction that may read, in another work-item, what `write` wrote, with no barrier between them.
fn reader_before_barrier(write: &Access, accesses: &FxHashMap<Value, Access>) -> Option<Value> {
    let may_read = |inst: Value| {
        accesses.get(&inst).is_some_and(|read| !inst.is(LLVMStore) && write.may_pass_to(read)) || is_reading_call(inst)
    };
    find_before_barrier(write.inst, may_read).map(|reader| if reader.is(LLVMCall) { write.inst } else { reader })
}

/// An instruction that is `wanted`, and that may follow `from` with no barrier between them.
pub(super) fn find_before_barrier(from: Value, wanted: impl Fn(Value) -> bool) -> Option<Value> {
    let (mut pending, mut seen) = (Vec::from_iter(from.next()), FxHashSet::<Block>::default());
    while let Some(start) = pending.pop() {
        for inst in std::iter::successors(Some(start), |inst| inst.next()) {
            if matches!(Primitive::of(inst), Some(Primitive::Barrier | Primitive::SubGroupBarrier)) {
                break;
            }
            if wanted(inst) {
                return Some(inst);
            }
            if inst.is_terminator() {
                pending.extend(inst.successors().into_iter().filter(|&to| seen.insert(to)).filter_map(Block::first));
            }
        }
    }
    None
}

fn is_reading_call(inst: Value) -> bool {
    let is_local = |arg: &Value| arg.ty().is_ptr() && effects::address_space(*arg) == Some(space::LOCAL);
    inst.callee().is_some_and(|callee| !callee.is_declaration()) && inst.args().iter().any(is_local)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Object {
    Argument(Value),
    /// By its offset in local memory.
    Variable(i64),
    Unknown,
}

/// A variable part of an address.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Term {
    /// The work-item's coordinate in this dimension.
    Id(usize),
    Other(Value),
}

/// An access, with its address as `object + constant + Σ factor × term`, in bytes.
struct Access {
    inst: Value,
    space: Option<u32>,
    object: Object,
    constant: i64,
    factors: FxHashMap<Term, i64>,
    size: i64,
}

impl Access {
    fn of(inst: Value, layout: Layout, objects: &LocalObjects) -> Self {
        let mut pointer = effects::pointer(inst).expect("it is an access");
        let (space, size) = (effects::address_space(pointer), layout.store_size(effects::accessed_type(inst)) as i64);
        let mut access =
            Self { inst, space, object: Object::Unknown, constant: 0, factors: FxHashMap::default(), size };
        let mut from_base = 0;
        while pointer.is(LLVMGetElementPtr) || pointer.is(LLVMAddrSpaceCast) {
            if pointer.is(LLVMGetElementPtr) {
                let (constant, indices) = effects::gep_terms(pointer, layout);
                indices.into_iter().for_each(|(index, scale)| access.add(index, scale, MAX_DEPTH));
                access.constant = access.constant.wrapping_add(constant);
                from_base = constant;
            }
            pointer = pointer.operand(0);
        }
        if pointer.is_argument() {
            access.object = Object::Argument(pointer);
        } else if Primitive::of(pointer) == Some(Primitive::LocalMemory) {
            access.object = Object::Variable(objects.containing(from_base));
        }
        access
    }

    fn add(&mut self, value: Value, factor: i64, depth: u32) {
        let constant = |index| value.operand(index).as_int();
        let parts = match value.opcode().filter(|_| depth > 0 && value.is_instruction()) {
            Some(LLVMAdd) => vec![(0, 1), (1, 1)],
            Some(LLVMSub) => vec![(0, 1), (1, -1)],
            Some(LLVMSExt | LLVMZExt | LLVMTrunc) if value.operand(0).ty().bits().min(value.ty().bits()) >= 16 => {
                vec![(0, 1)]
            }
            Some(LLVMMul) => Vec::from_iter(constant(1).map(|by| (0, by)).or_else(|| Some((1, constant(0)?)))),
            Some(LLVMShl) => Vec::from_iter(constant(1).filter(|by| (0..32).contains(by)).map(|by| (0, 1 << by))),
            _ => Vec::new(),
        };
        if let Some(constant) = value.as_int() {
            self.constant = self.constant.wrapping_add(constant.wrapping_mul(factor));
        } else if parts.is_empty() {
            let term = match Primitive::of(value) {
                Some(Primitive::LocalId | Primitive::GlobalId) => Term::Id(primitive::dimension(value)),
                _ => Term::Other(value),
            };
            let sum = self.factors.entry(term).or_default();
            *sum = sum.wrapping_add(factor);
        }
        parts.into_iter().for_each(|(index, by)| self.add(value.operand(index), factor.wrapping_mul(by), depth - 1));
    }

    /// Whether one work-item of a warp may read with `read` what another wrote with this.
    fn may_pass_to(&self, read: &Self) -> bool {
        let other_objects = self.object != read.object && ![self.object, read.object].contains(&Object::Unknown);
        let other_spaces = self.space.zip(read.space).is_some_and(|(a, b)| a != b);
        let both_atomic = self.inst.is_atomic() && read.inst.is_atomic();
        !(other_objects
            || other_spaces
            || both_atomic
            || self.keeps_to_own_column(read)
            || subscripts::keep_apart(self.inst, read.inst))
    }

    /// Whether both addresses step alike from one work-item to the next, and never differ by a few such steps.
    fn keeps_to_own_column(&self, read: &Self) -> bool {
        let Some(step) = self.factors.get(&Term::Id(0)).and_then(|step| step.checked_abs()).filter(|&step| step > 0)
        else {
            return false;
        };
        let warp = step.saturating_mul(WIDEST_WARP.into());
        let is_harmless = |term: &Term| {
            let [own, other] = [self, read].map(|access| access.factors.get(term).copied().unwrap_or(0));
            match term {
                Term::Id(_) => own == other && own != 0,
                Term::Other(value) => own == other && is_same_for_all(*value) || own % warp == 0 && other % warp == 0,
            }
        };
        let distance = read.constant.wrapping_sub(self.constant);
        let within_step = distance.rem_euclid(step);
        let is_in_gap = within_step >= self.size && within_step + read.size <= step;
        let is_own = distance > -read.size && distance < self.size && self.size.max(read.size) + distance.abs() <= step;
        let has_rows = self.factors.keys().any(|term| matches!(term, Term::Id(1..)));
        let is_beyond_warp =
            distance.unsigned_abs() >= warp as u64 && !has_rows && self.factors.len() + read.factors.len() == 2;
        self.object != Object::Unknown
            && self.object == read.object
            && self.factors.keys().chain(read.factors.keys()).all(is_harmless)
            && (is_own || is_in_gap || is_beyond_warp || distance % warp == 0 && !has_rows)
    }
}

/// Whether `value` is plainly the same for the whole group, all through the kernel.
fn is_same_for_all(value: Value) -> bool {
    let is_arithmetic = value.is_instruction() && (value.is_binary() || value.is_cast());
    value.is_constant()
        || value.is_argument()
        || Primitive::of(value).is_some_and(|found| found.shape() == primitive::Shape::Group)
        || is_arithmetic
            && value.operands().into_iter().all(|operand| {
                !operand.is_instruction() || Primitive::of(operand).is_some() && is_same_for_all(operand)
            })
}
