//! How each value differs between the work-items that compute it together.
//!
//! A shape says nothing of lanes that are off. Needs LCSSA form, so that a value leaves a loop only through a phi.

use std::ops::BitOr;

use rustc_hash::FxHashMap;
use weft_ir::cfg::Cfg;
use weft_ir::primitive::Shape as PrimitiveShape;
use weft_ir::{Primitive, effects};
use weft_llvm::names::*;
use weft_llvm::{Layout, Value, space};

use super::joins::joins;

/// Marks a load of memory that stays the same while the work-items take their turns at it.
pub const UNCHANGING: &str = "weft.unchanging";

/// What a value depends on: a work-item's coordinates, and memory that may change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sources(u8);

impl Sources {
    pub const NONE: Self = Self(0);
    pub const ITEM: Self = Self(0b111);
    pub const MEMORY: Self = Self(0b1000);

    pub fn dim(dim: usize) -> Self {
        Self(1 << dim)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Sources {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Lane `i` holds `base + i * step`, wrapping as its type does. Pointers step in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stride {
    pub step: i64,
    /// Whether sign extension may be moved to the leaves of the value's expression.
    pub signed: bool,
    /// The same for extension with zeros.
    pub unsigned: bool,
}

impl Stride {
    const fn exact(step: i64) -> Option<Self> {
        Some(Self { step, signed: true, unsigned: true })
    }

    /// A stride of `bits`-wide values. One that does not fit wraps, and so extends no more.
    fn wrapping(step: i128, bits: u32, signed: bool, unsigned: bool) -> Option<Self> {
        let wrapped = wrap(step as i64, bits);
        let fits = i128::from(wrapped) == step;
        if wrapped == 0 {
            Self::exact(0)
        } else {
            Some(Self { step: wrapped, signed: signed && fits, unsigned: unsigned && fits })
        }
    }
}

/// The low `bits` of `value`, sign-extended.
pub fn wrap(value: i64, bits: u32) -> i64 {
    let unused = 64u32.saturating_sub(bits);
    value << unused >> unused
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// `None` where the lanes are unrelated.
    pub stride: Option<Stride>,
    pub sources: Sources,
}

impl Shape {
    const FIXED: Self = Self { stride: Stride::exact(0), sources: Sources::NONE };
    const ANY: Self = Self { stride: None, sources: Sources(0b1111) };
    const PER_VECTOR: Self = Self { stride: Stride::exact(0), sources: Sources::ITEM };

    /// Nothing is known of how the caller computed it, so it may wrap.
    fn of_argument(step: Option<i64>) -> Self {
        match step {
            Some(0) => Self::FIXED,
            _ => Self { stride: step.map(|step| Stride { step, signed: false, unsigned: false }), ..Self::ANY },
        }
    }

    pub fn step(self) -> Option<i64> {
        self.stride.map(|stride| stride.step)
    }

    /// Whether the lanes of one vector agree.
    pub fn is_uniform(self) -> bool {
        self.step() == Some(0)
    }

    pub fn is_varying(self) -> bool {
        self.stride.is_none()
    }

    /// The shape of any function of two values.
    fn mix(self, other: Self) -> Self {
        let stride = self.stride.filter(|_| self.is_uniform() && other.is_uniform());
        Self { stride, sources: self.sources | other.sources }
    }

    /// The shape of a value that is either of two, in all lanes alike.
    fn either(self, other: Self) -> Self {
        let step = self.step().filter(|&step| other.step() == Some(step));
        let stride = step.and_then(|step| Stride::wrapping(step.into(), 64, false, false));
        Self { stride, sources: self.sources | other.sources }
    }
}

pub struct Shapes {
    values: FxHashMap<Value, Shape>,
    /// For each node, the shape of the choice between its incoming edges.
    choices: Vec<Shape>,
    lane_dim: usize,
    pub layout: Layout,
}

impl Shapes {
    /// Lanes run along `lane_dim`. They share the arguments, except those that are given with their steps.
    pub fn new(
        cfg: &Cfg,
        layout: Layout,
        lane_dim: usize,
        arguments: impl IntoIterator<Item = (Value, Option<i64>)>,
    ) -> Self {
        let values = arguments.into_iter().map(|(argument, step)| (argument, Shape::of_argument(step))).collect();
        let choices = vec![Shape::FIXED; cfg.nodes.len()];
        let mut shapes = Self { values, choices, lane_dim, layout };
        let blocks: Vec<_> = cfg.blocks().map(|(node, block)| (node, block.instructions())).collect();
        let mut conditions = vec![Shape::FIXED; cfg.nodes.len()];
        let has_loops = cfg.loops().next().is_some();
        loop {
            let mut changed = false;
            for (node, instructions) in &blocks {
                for &inst in instructions {
                    let shape = if inst.is(LLVMPHI) { shapes.of_phi(inst, *node) } else { shapes.derive(inst) };
                    changed |= shapes.values.insert(inst, shape) != Some(shape);
                }
                let condition = cfg.condition(*node).map_or(Shape::FIXED, |condition| shapes.of(condition));
                if std::mem::replace(&mut conditions[*node], condition) != condition {
                    joins(cfg, *node).into_iter().for_each(|at| shapes.choices[at] = shapes.choices[at].mix(condition));
                }
            }
            if !changed || !has_loops {
                return shapes;
            }
        }
    }

    pub fn of(&self, value: Value) -> Shape {
        self.values.get(&value).copied().unwrap_or(Shape::FIXED)
    }

    /// Back edges count once they have been seen, so a loop starts from its best case.
    fn of_phi(&self, phi: Value, node: usize) -> Shape {
        let known = |value: &Value| !value.is_undef() && (!value.is_instruction() || self.values.contains_key(value));
        let inputs = phi.operands().into_iter().filter(known).map(|value| self.of(value));
        let merged = inputs.chain(self.values.get(&phi).copied()).reduce(Shape::either).unwrap_or(Shape::FIXED);
        let (merged, choice) = (merged.either(merged), self.choices[node]);
        Shape { stride: merged.stride.filter(|_| choice.is_uniform()), sources: merged.sources | choice.sources }
    }

    fn derive(&self, inst: Value) -> Shape {
        let mixed =
            (0..inst.operand_count()).fold(Shape::FIXED, |shape, index| shape.mix(self.of(inst.operand(index))));
        let read = Shape { sources: mixed.sources | Sources::MEMORY, ..mixed };
        match inst.opcode() {
            Some(LLVMAlloca) => Shape::PER_VECTOR,
            Some(LLVMAtomicRMW | LLVMAtomicCmpXchg) => Shape::ANY,
            Some(LLVMLoad) if inst.is_atomic() || inst.is_volatile() => read.mix(Shape::PER_VECTOR),
            Some(LLVMLoad) if inst.operand(0).ty().address_space() == space::CONSTANT => mixed,
            Some(LLVMLoad) if inst.metadata(UNCHANGING).is_some() => mixed,
            Some(LLVMLoad) => read,
            Some(LLVMStore) if !effects::is_plain_access(inst) => Shape::ANY,
            Some(LLVMCall) => match Primitive::of(inst) {
                Some(primitive) => self.of_primitive(inst, primitive, mixed),
                None if effects::is_pure_call(inst) => mixed,
                None if effects::writes(inst) => Shape::ANY,
                None => read,
            },
            _ if mixed.is_uniform() => mixed,
            _ => Shape { stride: self.stride(inst), ..mixed },
        }
    }

    fn of_primitive(&self, call: Value, primitive: Primitive, mixed: Shape) -> Shape {
        match primitive {
            Primitive::Item => {
                let dim = weft_ir::primitive::dimension(call);
                Shape { stride: Stride::exact((dim == self.lane_dim).into()), sources: Sources::dim(dim) }
            }
            Primitive::Lane => Shape { stride: Stride::exact(1), sources: Sources::dim(self.lane_dim) },
            Primitive::Shuffle if call.args().into_iter().any(|arg| self.of(arg).is_uniform()) => {
                Shape { sources: mixed.sources | Sources::ITEM, ..Shape::FIXED }
            }
            // The whole tile takes the rare path together.
            Primitive::Any => Shape::FIXED,
            _ if call.ty().is_void() => Shape::FIXED,
            _ => match primitive.shape() {
                PrimitiveShape::Group | PrimitiveShape::Elementwise => mixed,
                PrimitiveShape::SubGroup => Shape::PER_VECTOR,
                PrimitiveShape::Item => Shape::ANY,
            },
        }
    }

    /// The stride of an instruction whose operands are not all uniform.
    fn stride(&self, inst: Value) -> Option<Stride> {
        let bits = inst.ty().bits();
        if !(2..=64).contains(&bits) || inst.ty().is_float() {
            return None;
        }
        let operand = |index| self.of(inst.operand(index)).stride;
        match inst.opcode()? {
            LLVMSExt => operand(0).filter(|from| from.signed).map(|from| Stride { unsigned: false, ..from }),
            LLVMZExt => {
                Stride::exact(operand(0).filter(|from| from.unsigned || from.signed && inst.is_non_negative())?.step)
            }
            LLVMSelect if self.of(inst.operand(0)).is_uniform() => {
                self.of(inst.operand(1)).either(self.of(inst.operand(2))).stride
            }
            opcode => {
                let step = linear_step(inst, self.layout, |value| self.of(value).step())?;
                let all =
                    |flag: fn(Stride) -> bool| (0..inst.operand_count()).all(|index| operand(index).is_some_and(flag));
                // Unsigned, a negative factor is a large one.
                let negative =
                    opcode == LLVMMul && inst.operands().iter().any(|factor| factor.as_int().is_some_and(|c| c < 0));
                let signed = (inst.is_nsw() || inst.is_disjoint()) && all(|stride| stride.signed);
                let unsigned = (inst.is_nuw() || inst.is_disjoint()) && !negative && all(|stride| stride.unsigned);
                Stride::wrapping(step, bits, signed, unsigned)
            }
        }
    }
}

/// The step of `inst`, before wrapping, if it is linear in its operands whatever their values.
pub fn linear_step(inst: Value, layout: Layout, step_of: impl Fn(Value) -> Option<i64>) -> Option<i128> {
    let step = |index| step_of(inst.operand(index)).map(i128::from);
    let constant = |index| inst.operand(index).as_int().map(i128::from);
    if inst.operand_count() == 0 || inst.operand(0).ty().is_vector() {
        return None;
    }
    match inst.opcode()? {
        LLVMAdd => Some(step(0)? + step(1)?),
        LLVMOr if inst.is_disjoint() => Some(step(0)? + step(1)?),
        LLVMSub => Some(step(0)? - step(1)?),
        LLVMXor if constant(1) == Some(-1) => Some(-step(0)?),
        LLVMMul => constant(1).map_or_else(|| Some(constant(0)? * step(1)?), |factor| Some(step(0)? * factor)),
        LLVMShl => Some(step(0)? << constant(1).filter(|&by| (0..inst.ty().bits().into()).contains(&by))?),
        LLVMTrunc | LLVMAddrSpaceCast | LLVMPtrToInt | LLVMFreeze => step(0),
        LLVMIntToPtr if inst.operand(0).ty().bits() == 64 => step(0),
        LLVMGetElementPtr => {
            effects::gep_terms(inst, layout).1.into_iter().try_fold(step(0)?, |sum, (index, scale)| {
                let step = step_of(index).filter(|&step| step == 0 || index.ty().bits() == 64)?;
                Some(sum + i128::from(step.wrapping_mul(scale)))
            })
        }
        _ => None,
    }
}
