//! Tells from the subscripts of a matrix that one work-item does not read what another wrote.
//!
//! Each subscript stays within its dimension, so two elements differ if any one subscript does. Their addresses alone do
//! not show that.

use rustc_hash::FxHashSet;
use weft_ir::primitive::{self, Shape};
use weft_ir::{Primitive, effects};
use weft_llvm::names::*;
use weft_llvm::{Type, Value};

use super::lock_step::find_before_barrier;

/// `matrix[a][b]`, with two subscripts or more.
struct Element {
    matrix: Value,
    matrix_type: Type,
    subscripts: Vec<Value>,
}

/// Whether no other work-item reads with `read`, before the next barrier, what one wrote with `write`.
pub fn keep_apart(write: Value, read: Value) -> bool {
    let Some((to, from)) = Element::of(write).zip(Element::of(read)) else { return false };
    let pairs = || to.subscripts.iter().copied().zip(from.subscripts.iter().copied());
    let is_own_row = |(a, b): (Value, Value)| {
        let mut others = pairs().flat_map(<[Value; 2]>::from).filter(|&subscript| !is_first_id(subscript));
        is_first_id(a) && is_first_id(b) && others.all(is_counted)
    };
    let is_triangular = |(a, b)| [(a, b), (b, a)].into_iter().any(|(k, j)| starts_past(j, k) && is_steady(k, write));
    (to.matrix, to.matrix_type) == (from.matrix, from.matrix_type)
        && (pairs().any(is_own_row) || pairs().any(is_triangular))
}

impl Element {
    fn of(access: Value) -> Option<Self> {
        let (mut matrix, mut matrix_type) = (effects::pointer(access)?, effects::accessed_type(access));
        let mut subscripts = Vec::new();
        while matrix.is(LLVMGetElementPtr) && matrix.operand_count() == 3 && matrix.operand(1).is_zero() {
            matrix_type = Some(matrix.gep_source()).filter(|ty| ty.is_array() && ty.element() == matrix_type)?;
            subscripts.push(without_casts(matrix.operand(2)));
            matrix = matrix.operand(0);
        }
        let is_offset = matrix.is(LLVMGetElementPtr) && matrix.operands()[1..].iter().all(|index| index.is_constant());
        let is_variable =
            Primitive::of(if is_offset { matrix.operand(0) } else { matrix }) == Some(Primitive::LocalMemory);
        (subscripts.len() > 1 && is_variable).then_some(Self { matrix, matrix_type, subscripts })
    }
}

/// Through those that change no subscript of local memory.
fn without_casts(mut value: Value) -> Value {
    while matches!(value.opcode(), Some(LLVMSExt | LLVMZExt | LLVMTrunc)) && value.ty().bits() >= 16 {
        value = value.operand(0);
    }
    value
}

fn is_first_id(value: Value) -> bool {
    Primitive::of(value) == Some(Primitive::LocalId) && primitive::dimension(value) == 0
}

/// Whether `value` comes only from what the group shares, and from loops' counters.
fn is_counted(value: Value) -> bool {
    let (mut pending, mut seen) = (vec![value], FxHashSet::default());
    while let Some(value) = pending.pop() {
        if !value.is_instruction() || !seen.insert(value) {
            continue;
        }
        if value.is_binary() || value.is_cast() || counter(value).is_some() {
            pending.extend(value.operands());
        } else if Primitive::of(value).is_none_or(|found| found.shape() != Shape::Group) {
            return false;
        }
    }
    true
}

/// The first value of a loop's counter, and its step.
fn counter(phi: Value) -> Option<(Value, i64)> {
    let &[a, b] = &phi.is(LLVMPHI).then(|| phi.operands())?[..] else { return None };
    [(a, b), (b, a)].into_iter().find_map(|(first, next)| Some((first, constant_past(next, phi)?)))
}

/// `value - base`, if `value` adds a constant to `base`.
fn constant_past(value: Value, base: Value) -> Option<i64> {
    (value.is(LLVMAdd) && value.operand(0) == base).then(|| value.operand(1).as_int())?
}

/// Whether `j` counts up from beyond `k`.
fn starts_past(j: Value, k: Value) -> bool {
    counter(j).is_some_and(|(first, step)| step > 0 && constant_past(first, k).is_some_and(|gap| gap > 0))
}

/// Whether `k` is one value for the whole group, from `write` to the next barrier.
fn is_steady(k: Value, write: Value) -> bool {
    let steps_before_barrier = |from| find_before_barrier(from, |inst| inst == k).is_some();
    counter(k).is_some() && is_counted(k) && !steps_before_barrier(k) && !steps_before_barrier(write)
}
