//! The built-in functions whose results are exact.

use super::ctype::{self, CType};
use super::emit::{Emitter, Number, Operand, Place};
use crate::evaluate::Result;
use crate::evaluate::code::{Instruction, Query};
use crate::evaluate::number::{Binary, Ternary, Unary};
use crate::types::{INT, UINT, ULONG};

pub fn unknown(name: &str) -> String {
    format!("the function {name} is unknown")
}

/// The first `N` arguments. Any others are orders, scopes and events.
pub fn first<const N: usize, T: Clone>(arguments: &[T]) -> Result<[T; N]> {
    Ok(arguments.first_chunk().ok_or("an argument is missing")?.clone())
}

/// An operation by the name that functions, atomics and reductions have for it.
pub fn binary_named(name: &str) -> Option<Binary> {
    Some(match name {
        "add" => Binary::Add,
        "sub" => Binary::Subtract,
        "and" => Binary::And,
        "or" => Binary::Or,
        "xor" => Binary::Xor,
        "min" | "fmin" => Binary::Min,
        "max" | "fmax" => Binary::Max,
        "add_sat" => Binary::AddSaturated,
        "sub_sat" => Binary::SubtractSaturated,
        "hadd" => Binary::HalfAdd,
        "rhadd" => Binary::RoundedHalfAdd,
        "mul_hi" => Binary::MultiplyHigh,
        "rotate" => Binary::Rotate,
        _ => return None,
    })
}

fn unary_named(name: &str) -> Option<Unary> {
    Some(match name {
        "fabs" | "abs" => Unary::Absolute,
        "popcount" => Unary::Popcount,
        "clz" => Unary::LeadingZeros,
        "ctz" => Unary::TrailingZeros,
        "floor" => Unary::Floor,
        "rint" => Unary::Rint,
        "trunc" => Unary::Trunc,
        "sqrt" => Unary::Sqrt,
        _ => return None,
    })
}

fn query_named(name: &str) -> Option<Query> {
    Some(match name {
        "get_global_id" => Query::GlobalId,
        "get_global_size" => Query::GlobalSize,
        "get_global_offset" => Query::GlobalOffset,
        "get_global_linear_id" => Query::GlobalLinearId,
        "get_local_id" => Query::LocalId,
        "get_local_size" => Query::LocalSize,
        "get_local_linear_id" => Query::LocalLinearId,
        "get_group_id" => Query::GroupId,
        "get_num_groups" => Query::Groups,
        "get_sub_group_id" => Query::SubGroupId,
        "get_sub_group_size" => Query::SubGroupSize,
        "get_sub_group_local_id" => Query::SubGroupLocalId,
        "get_num_sub_groups" => Query::SubGroups,
        _ => return None,
    })
}

impl Emitter {
    pub fn builtin(&mut self, name: &str, arguments: Vec<Operand>) -> Result<Operand> {
        if let Some(query) = query_named(name) {
            let dimension = arguments.into_iter().next().unwrap_or_else(|| self.small_constant(0).into());
            let (dimension, ty) =
                (self.scalar(dimension, UINT)?, if name.contains("sub_group") { UINT } else { ULONG });
            return Ok(Number::scalar(ty, self.result(|to| Instruction::Query { to, query, dimension })).into());
        }
        if let Some(width) = name.strip_prefix("vload") {
            return self
                .vector_at(width, first(&arguments)?)
                .and_then(|it| self.load(Operand::Place(it)))
                .map(Operand::Value);
        }
        if let Some(width) = name.strip_prefix("vstore") {
            let [value, index, pointer] = first(&arguments)?;
            let place = self.vector_at(width, [index, pointer])?;
            return self.assign(&place, value);
        }
        match name {
            "atomic_work_item_fence" | "mem_fence" | "wait_group_events" => Ok(Operand::VOID),
            "async_work_group_copy" => self.group_copy(first(&arguments)?),
            _ if name.starts_with("atomic_") => self.atomic(name, arguments),
            _ if name == "barrier" || name.contains("_group_") => self.collective(name, arguments),
            _ => {
                let numbers: Result<Vec<_>> = arguments.into_iter().map(|argument| self.number(argument)).collect();
                self.arithmetic(name, &numbers?).map(Operand::from)
            }
        }
    }

    fn vector_at(&mut self, width: &str, [index, pointer]: [Operand; 2]) -> Result<Place> {
        let element = self.dereference(pointer)?;
        let ty = element.ty.number()?.with_width(width.parse().map_err(|_| unknown("vload or vstore"))?);
        let address = self.step(element.address, Binary::Add, index, ty.width * ty.element_bytes())?;
        Ok(Place::new(CType::Number(ty), address, 0))
    }

    /// Every work-item copies all of it, so none has to wait.
    fn group_copy(&mut self, [to, from, count]: [Operand; 3]) -> Result<Operand> {
        let (to, from, count) = (self.dereference(to)?, self.dereference(from)?, self.scalar(count, ULONG)?);
        let bytes = self.with_constant(Binary::Multiply, ULONG, count, to.ty.bytes());
        self.push(Instruction::CopyBytes { to: to.address, from: from.address, bytes });
        Ok(self.small_constant(0).into())
    }

    fn atomic(&mut self, name: &str, arguments: Vec<Operand>) -> Result<Operand> {
        let verb = name.trim_start_matches("atomic_").trim_start_matches("fetch_").trim_end_matches("_explicit");
        let [pointer] = first(&arguments)?;
        let place = self.dereference(pointer)?;
        let (ty, address) = (place.ty.number()?, place.address);
        let mut operand = |index: usize| self.scalar(arguments.get(index).ok_or("an argument is missing")?.clone(), ty);
        let (operation, value, expected) = match verb {
            "load" => return self.load(Operand::Place(place)).map(Operand::Value),
            "inc" => (Some(Binary::Add), self.constant(1), None),
            "store" | "xchg" => (None, operand(1)?, None),
            "cmpxchg" => (None, operand(2)?, Some(operand(1)?)),
            _ => (Some(binary_named(verb).ok_or_else(|| unknown(name))?), operand(1)?, None),
        };
        let old = self.result(|to| Instruction::Atomic { to, ty, address, operation, value, expected });
        Ok(Number::scalar(ty, old).into())
    }

    /// The first argument's type chooses among the overloads.
    fn arithmetic(&mut self, name: &str, arguments: &[Number]) -> Result<Number> {
        let [mut value] = first(arguments)?;
        let ty = value.ty;
        if let Some(operation) = unary_named(name) {
            let members = self.unary_members(operation, value).members;
            return Ok(Number { ty: if name == "abs" { ty.unsigned() } else { ty }, members });
        }
        let operation = match name {
            "fmin" if self.orders_zeros => Some(Binary::OrderedMin),
            "fmax" if self.orders_zeros => Some(Binary::OrderedMax),
            _ => binary_named(name),
        };
        if let Some(operation) = operation {
            return self.binary_members(operation, ty, first(arguments)?);
        }
        if let Some(to) = name.strip_prefix("as_").and_then(ctype::named).filter(|to| to.unsigned() == ty.unsigned()) {
            return Ok(self.unary_members(Unary::Reinterpret, Number { ty: to, ..value }));
        }
        if let Some(mut target) = name.strip_prefix("convert_") {
            // Every conversion from floating point saturates, and only these have a suffix.
            if ty.is_float() {
                value = if target.ends_with("_rtn") { self.unary_members(Unary::Floor, value) } else { value };
                target = target.trim_end_matches("_sat_rtn").trim_end_matches("_sat");
            }
            return self.convert(value, ctype::named(target).ok_or_else(|| unknown(name))?);
        }
        match name {
            "fma" => {
                let [_, factor, term] = first(arguments)?;
                let operands = [value, self.convert(factor, ty)?, self.convert(term, ty)?];
                Ok(self.ternary_members(Ternary::Fma, operands))
            }
            "clamp" => {
                let [_, low, high] = first(arguments)?;
                let raised = self.binary_members(Binary::Max, ty, [value, low])?;
                self.binary_members(Binary::Min, ty, [raised, high])
            }
            "bitselect" => {
                let [_, other, mask] = first(arguments)?;
                let difference = self.binary_members(Binary::Xor, ty, [value.clone(), other])?;
                let flipped = self.binary_members(Binary::And, ty, [difference, mask])?;
                self.binary_members(Binary::Xor, ty, [value, flipped])
            }
            "any" | "all" => {
                let (operation, signs) = (if name == "any" { Binary::Or } else { Binary::And }, self.signs(value)?);
                let result = signs.members.into_iter().reduce(|left, right| self.binary(operation, INT, left, right));
                Ok(Number::scalar(INT, result.expect("a member")))
            }
            "shuffle" => {
                let ([_, mask], mut members) = (first(arguments)?, Vec::new());
                for &index in &mask.members {
                    let place =
                        self.subscript(value.clone().into(), Number::scalar(mask.ty.element(), index).into())?;
                    members.extend(self.load(Operand::Place(place))?.members);
                }
                Ok(Number { ty: ty.with_width(members.len()), members })
            }
            _ => Err(unknown(name)),
        }
    }
}
