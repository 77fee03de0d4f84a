//! Works out what the arithmetic on a work-item's ids gives in some tiles of the expected launch.

use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::{FxBuildHasher, FxHashMap};
use weft_ir::{Primitive, effects, primitive};
use weft_llvm::names::*;
use weft_llvm::{IntPredicate, Value};

use super::span::Span;
use crate::analysis::primitive::is_query;
use crate::analysis::shape::wrap;
use crate::options::{Extent, Launch, Options};

/// A set of the sampled tiles, one for each bit.
pub type Tiles = u64;
const TILES: usize = Tiles::BITS as usize;
/// The work-items of a sampled tile. The real one is not chosen yet.
const TILE_ITEMS: u64 = 64;
/// The same in tests, whose launches are small.
const TEST_TILE_ITEMS: u64 = 8;
/// The groups along each dimension of a launch whose size is not known.
const USUAL_GROUPS: u64 = 64;
/// The most operations in a row that are followed.
const MAX_DEPTH: u32 = 32;

/// The values of an integer, sign-extended, tile after tile. They are `None` if an argument decides them.
#[derive(Clone)]
pub struct Sampled {
    pub values: Option<Rc<[i64]>>,
    pub varies: Varies,
}

/// The most that a value depends on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Varies {
    Never,
    WithinGroup,
    BetweenGroups,
}

/// Where one sampled work-item lies, in each dimension.
#[derive(Clone, Copy)]
struct Position {
    group: [u64; 3],
    item: [u64; 3],
}

pub struct Samples {
    local: [u32; 3],
    extents: [Extent; 3],
    positions: Vec<Position>,
    known: FxHashMap<Value, Option<Sampled>>,
    is_test: bool,
}

impl Samples {
    pub fn new(Launch { local, global }: Launch, options: &Options) -> Self {
        let is_test = options.switches.tile_seed.is_some();
        let global = global.unwrap_or(local.map(|size| u64::from(size) * USUAL_GROUPS)).map(|size| size.max(1));
        let groups = [0, 1, 2].map(|dim| global[dim].div_ceil(local[dim].into()));
        // A range of merged groups is taken to be the whole row.
        let [ranges, extents]: [[u64; 3]; 2] = [0, 1].map(|which| {
            [0, 1, 2].map(|dim| match options.extents[dim] {
                Extent::Exactly(size) => [groups[dim], size.into()][which],
                Extent::MultipleOf(_) => [1, global[dim]][which],
                Extent::Unknown => [groups[dim], local[dim].into()][which],
            })
        });
        let items = if is_test { TEST_TILE_ITEMS } else { TILE_ITEMS };
        let width = extents[0].min(items);
        let size = [width, extents[1].min(items / width), 1];
        let tile = |number: usize| {
            let draw = |salt: usize, count: u64| FxBuildHasher.hash_one(FxBuildHasher.hash_one((number, salt))) % count;
            let group = [0, 1, 2].map(|dim| draw(dim, ranges[dim]));
            let corner = [0, 1, 2].map(|dim| draw(3 + dim, extents[dim] / size[dim]) * size[dim]);
            let item = move |at| [corner[0] + at % size[0], corner[1] + at / size[0], corner[2]];
            (0..size[0] * size[1]).map(move |at| Position { group, item: item(at) })
        };
        Self {
            local,
            extents: options.extents,
            is_test,
            positions: (0..TILES).flat_map(tile).collect(),
            known: FxHashMap::default(),
        }
    }

    /// The tiles in which every work-item passes `test`, which is given its number.
    pub fn tiles_where(&self, test: impl Fn(usize) -> bool) -> Tiles {
        let each = self.positions.len() / TILES;
        (0..TILES).filter(|tile| (tile * each..(tile + 1) * each).all(&test)).fold(0, |tiles, tile| tiles | 1 << tile)
    }

    /// Whether `tiles` are enough to be worth a copy. What fails in every group must be rarer, since the real tile may
    /// be a good part of the group.
    pub fn suffice(&self, tiles: Tiles, varies: Varies) -> bool {
        let may_fail = if varies == Varies::WithinGroup { Tiles::BITS / 8 } else { Tiles::BITS / 2 - 1 };
        tiles.count_zeros() <= may_fail || self.is_test && tiles != 0
    }

    /// Must be called when an operand of something that was sampled has been replaced.
    pub fn forget_failures(&mut self) {
        self.known.retain(|_, sampled| sampled.is_some());
    }

    /// `None` unless `value` is arithmetic on ids, arguments and constants.
    pub fn of(&mut self, value: Value) -> Option<Sampled> {
        self.within(value, MAX_DEPTH)
    }

    fn within(&mut self, value: Value, depth: u32) -> Option<Sampled> {
        if let Some(known) = self.known.get(&value) {
            return known.clone();
        }
        let sampled = self.compute(value, depth.checked_sub(1)?);
        self.known.insert(value, sampled.clone());
        sampled
    }

    fn compute(&mut self, value: Value, depth: u32) -> Option<Sampled> {
        let bits = Some(value.ty().bits()).filter(|&bits| value.ty().is_int() && bits <= 64)?;
        let each = |at: &dyn Fn(usize) -> i64| Some((0..self.positions.len()).map(|i| wrap(at(i), bits)).collect());
        if let Some(constant) = value.as_int() {
            return Some(Sampled { values: each(&|_| constant), varies: Varies::Never });
        }
        if let Some(found) = Primitive::of(value).filter(|&found| is_position(found)) {
            let dim = primitive::dimension(value);
            let is_local = found == Primitive::Item && !matches!(self.extents[dim], Extent::MultipleOf(_));
            let varies = if is_local { Varies::WithinGroup } else { Varies::BetweenGroups };
            let place = |Position { group, item }: Position| match found {
                Primitive::Item => item[dim],
                Primitive::GroupId => group[dim],
                _ => group[dim] * u64::from(self.local[dim]),
            };
            return Some(Sampled { values: each(&|at| place(self.positions[at]) as i64), varies });
        }
        if value.is_argument() || Primitive::of(value).is_some_and(is_query) {
            return is_leaf(value).then_some(Sampled { values: None, varies: Varies::Never });
        }
        let inputs = inputs(value)?.into_iter().map(|input| self.within(input, depth)).collect::<Option<Vec<_>>>()?;
        let varies = inputs.iter().map(|input| input.varies).max()?;
        let columns: Option<Vec<_>> = inputs.into_iter().map(|input| input.values).collect();
        let operation = Operation::of(value)?;
        let values = columns.map(|columns| {
            let operands = |at: usize| [0, 1, 2].map(|index| columns.get(index).map_or(0, |column| column[at]));
            (0..self.positions.len()).map(|at| wrap(operation.apply(operands(at)), bits)).collect()
        });
        Some(Sampled { values, varies })
    }
}

fn is_position(primitive: Primitive) -> bool {
    matches!(primitive, Primitive::Item | Primitive::GroupId | Primitive::RangeStart)
}

fn is_leaf(value: Value) -> bool {
    value.is_argument() || value.args().into_iter().all(Value::is_constant)
}

/// The operands of an operation on integers that cannot trap.
fn inputs(inst: Value) -> Option<Vec<Value>> {
    let may_trap = effects::is_division(inst) && inst.operand(1).as_int().is_none_or(|divisor| divisor <= 0);
    Operation::of(inst).filter(|_| !may_trap).map(|_| if inst.is(LLVMCall) { inst.args() } else { inst.operands() })
}

/// Whether `value` can be computed before `span`, from what is known there and the work-item's place.
pub fn is_plain_arithmetic(value: Value, span: &Span) -> bool {
    fn within(value: Value, span: &Span, fuel: &mut u32) -> bool {
        if !span.contains(value) {
            return true;
        }
        let is_id = Primitive::of(value).is_some_and(|found| (is_position(found) || is_query(found)) && is_leaf(value));
        let operands = if value.is(LLVMGetElementPtr) { Some(value.operands()) } else { inputs(value) };
        *fuel = fuel.saturating_sub(1);
        is_id || *fuel > 0 && operands.is_some_and(|all| all.into_iter().all(|operand| within(operand, span, fuel)))
    }
    within(value, span, &mut { 2 * MAX_DEPTH })
}

/// The comparison by which a minimum or a maximum picks its first operand.
pub fn picks_first(inst: Value) -> Option<IntPredicate> {
    Some(match inst.called_intrinsic()?.as_str() {
        "llvm.smin" => LLVMIntSLE,
        "llvm.smax" => LLVMIntSGE,
        "llvm.umin" => LLVMIntULE,
        "llvm.umax" => LLVMIntUGE,
        _ => return None,
    })
}

pub fn is_absolute(inst: Value) -> bool {
    inst.called_intrinsic().is_some_and(|name| name == "llvm.abs")
}

/// Takes both operands sign-extended, which keeps the order of unsigned ones too.
pub fn compare(predicate: IntPredicate, a: i64, b: i64) -> bool {
    match predicate {
        LLVMIntEQ => a == b,
        LLVMIntNE => a != b,
        LLVMIntSLT => a < b,
        LLVMIntSLE => a <= b,
        LLVMIntSGT => a > b,
        LLVMIntSGE => a >= b,
        LLVMIntULT => (a as u64) < b as u64,
        LLVMIntULE => a as u64 <= b as u64,
        LLVMIntUGT => a as u64 > b as u64,
        LLVMIntUGE => a as u64 >= b as u64,
    }
}

#[derive(Clone, Copy)]
enum Operation {
    /// With the bits of its first operand.
    Plain(weft_llvm::Opcode, u32),
    Compare(IntPredicate),
    Pick(IntPredicate),
    Absolute,
}

impl Operation {
    fn of(inst: Value) -> Option<Self> {
        let opcode = inst.opcode().filter(|_| inst.is_instruction() && inst.ty().is_int())?;
        match opcode {
            LLVMCall if is_absolute(inst) => Some(Self::Absolute),
            LLVMCall => picks_first(inst).map(Self::Pick),
            LLVMICmp => Some(Self::Compare(inst.int_predicate())),
            LLVMSelect | LLVMFreeze | LLVMSExt | LLVMZExt | LLVMTrunc => {
                Some(Self::Plain(opcode, inst.operand(0).ty().bits()))
            }
            _ => inst.is_binary().then(|| Self::Plain(opcode, inst.ty().bits())),
        }
    }

    fn apply(self, [a, b, c]: [i64; 3]) -> i64 {
        let (opcode, bits) = match self {
            Self::Plain(opcode, bits) => (opcode, bits.clamp(1, 64)),
            Self::Compare(predicate) => return compare(predicate, a, b).into(),
            Self::Pick(predicate) => return if compare(predicate, a, b) { a } else { b },
            Self::Absolute => return a.wrapping_abs(),
        };
        let unsigned = a as u64 & u64::MAX >> (64 - bits);
        match opcode {
            LLVMAdd => a.wrapping_add(b),
            LLVMSub => a.wrapping_sub(b),
            LLVMMul => a.wrapping_mul(b),
            LLVMAnd => a & b,
            LLVMOr => a | b,
            LLVMXor => a ^ b,
            LLVMShl => a.wrapping_shl(b as u32),
            LLVMAShr => a.wrapping_shr(b as u32),
            LLVMLShr => unsigned.wrapping_shr(b as u32) as i64,
            LLVMSDiv => a / b,
            LLVMSRem => a % b,
            LLVMUDiv => (unsigned / b as u64) as i64,
            LLVMURem => (unsigned % b as u64) as i64,
            LLVMZExt => unsigned as i64,
            LLVMSelect if a != 0 => b,
            LLVMSelect => c,
            _ => a,
        }
    }
}
