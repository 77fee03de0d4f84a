//! The operators that evaluate all their operands, with their conversions.

use super::ctype::{CType, common, promoted};
use super::emit::{Emitter, Number, Operand, Place};
use crate::evaluate::Result;
use crate::evaluate::code::Instruction;
use crate::evaluate::number::{Binary, Ternary, Unary};
use crate::types::{Class, INT, Type, ULONG};

impl Emitter {
    pub fn unary_members(&mut self, operation: Unary, Number { ty, members }: Number) -> Number {
        let apply = |operand| self.result(|to| Instruction::Unary { to, operation, ty: ty.element(), operand });
        Number { ty, members: members.into_iter().map(apply).collect() }
    }

    /// Converts both operands to `ty` first.
    pub fn binary_members(&mut self, operation: Binary, ty: Type, operands: [Number; 2]) -> Result<Number> {
        let [left, right] = operands;
        let pairs = self.convert(left, ty)?.members.into_iter().zip(self.convert(right, ty)?.members);
        Ok(Number { ty, members: pairs.map(|(left, right)| self.binary(operation, ty, left, right)).collect() })
    }

    /// The operands are as wide as the last, whose type the result has.
    pub fn ternary_members(&mut self, operation: Ternary, operands: [Number; 3]) -> Number {
        let ty = operands[2].ty;
        let apply = |member: usize| {
            let operands = operands.each_ref().map(|operand| operand.members[member]);
            self.result(|to| Instruction::Ternary { to, operation, ty: ty.element(), operands })
        };
        Number { ty, members: (0..ty.width).map(apply).collect() }
    }

    pub fn small_constant(&mut self, value: usize) -> Number {
        Number::scalar(INT, self.constant(value as _))
    }

    /// 1 for each member whose highest bit is set, which is what counts as true in a vector.
    pub fn signs(&mut self, number: Number) -> Result<Number> {
        let (ty, zero) = (Type { class: Class::Signed, ..number.ty }, self.small_constant(0));
        self.binary_members(Binary::Less, ty, [number, zero])
    }

    pub fn prefix_operator(&mut self, operator: &str, operand: Operand) -> Result<Operand> {
        if operator == "!" {
            let zero = self.small_constant(0);
            return self.operator("==", operand, zero.into());
        }
        let ty = promoted(operand.ty().number()?);
        let number = self.convert(operand, ty)?;
        Ok(self.unary_members(if operator == "-" { Unary::Negate } else { Unary::Complement }, number).into())
    }

    pub fn operator(&mut self, operator: &str, left: Operand, right: Operand) -> Result<Operand> {
        let operation = match operator {
            "+" => Binary::Add,
            "-" => Binary::Subtract,
            "*" => Binary::Multiply,
            "/" => Binary::Divide,
            "%" => Binary::Remainder,
            "&" => Binary::And,
            "|" => Binary::Or,
            "^" => Binary::Xor,
            "<<" => Binary::ShiftLeft,
            ">>" => Binary::ShiftRight,
            "<" => return self.compare(Binary::Less, left, right),
            ">" => return self.compare(Binary::Less, right, left),
            "<=" => return self.compare(Binary::LessOrEqual, left, right),
            ">=" => return self.compare(Binary::LessOrEqual, right, left),
            "==" => return self.compare(Binary::Equal, left, right),
            "!=" => return self.compare(Binary::Unequal, left, right),
            _ => return Err(format!("`{operator}` is no operator")),
        };
        let left = self.load(left)?;
        if let CType::Pointer(target) = &left.ty {
            let address = self.step(left.members[0], operation, right, target.bytes())?;
            return Ok(Operand::value(left.ty, vec![address]));
        }
        let (left, right) = (self.number(Operand::Value(left))?, self.number(right)?);
        let is_shift = matches!(operation, Binary::ShiftLeft | Binary::ShiftRight);
        let ty = if is_shift { promoted(left.ty) } else { common(left.ty, right.ty) };
        Ok(self.binary_members(operation, ty, [left, right])?.into())
    }

    fn compare(&mut self, operation: Binary, left: Operand, right: Operand) -> Result<Operand> {
        let (left, right) = (self.number(left)?, self.number(right)?);
        let Number { ty, members } = self.binary_members(operation, common(left.ty, right.ty), [left, right])?;
        if !ty.is_vector() {
            return Ok(Number { ty: INT, members }.into());
        }
        Ok(self.unary_members(Unary::Negate, Number { ty: Type { class: Class::Signed, ..ty }, members }).into())
    }

    /// `whole[index]`. Weft masks a vector's index to a power of two, and holds it to the last member.
    pub fn subscript(&mut self, whole: Operand, index: Operand) -> Result<Place> {
        let CType::Number(ty) = *whole.ty() else {
            let element = self.operator("+", whole, index)?;
            return self.dereference(element);
        };
        let vector = match whole {
            Operand::Place(place) if place.offsets == place.part(place.ty.clone(), 0).offsets => place,
            _ => {
                let copy = self.temporary(CType::Number(ty));
                self.assign(&copy, whole)?;
                copy
            }
        };
        let index = self.scalar(index, ULONG)?;
        let index = self.with_constant(Binary::And, ULONG, index, ty.width.next_power_of_two() - 1);
        let index = self.with_constant(Binary::Min, ULONG, index, ty.width - 1);
        let address =
            self.step(vector.address, Binary::Add, Number::scalar(ULONG, index).into(), ty.element_bytes())?;
        Ok(Place::new(CType::Number(ty.element()), address, vector.offsets[0]))
    }
}

/// `whole.name`: a struct's field, or some members of a vector.
pub fn member(whole: Operand, name: &str) -> Result<Operand> {
    let unknown = || format!("there is no member {name}");
    if let CType::Struct(fields) = whole.ty().clone() {
        let field = fields.iter().find(|field| field.name == name).ok_or_else(unknown)?;
        return Ok(Operand::Place(whole.place()?.part(field.ty.clone(), field.offset)));
    }
    let ty = whole.ty().number()?;
    let indices: Option<Vec<_>> = match name.strip_prefix('s') {
        Some(digits) => digits.chars().map(|digit| Some(digit.to_digit(16)? as usize)).collect(),
        None => name.chars().map(|letter| "xyzw".find(letter)).collect(),
    };
    let indices = indices.filter(|all| !all.is_empty() && all.iter().all(|&at| at < ty.width)).ok_or_else(unknown)?;
    let (ty, pick) =
        (CType::Number(ty.with_width(indices.len())), |all: &[usize]| indices.iter().map(|&at| all[at]).collect());
    Ok(match whole {
        Operand::Value(value) => Operand::value(ty, pick(&value.members)),
        Operand::Place(place) => Operand::Place(Place { ty, offsets: pick(&place.offsets), ..place }),
    })
}
