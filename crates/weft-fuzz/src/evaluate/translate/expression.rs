//! The grammar of expressions, and the operators that skip operands.

use super::ctype::{CType, common};
use super::emit::{Number, Operand, Value};
use super::operator::member;
use super::{Translator, literal};
use crate::evaluate::Result;
use crate::evaluate::code::Instruction;
use crate::evaluate::number::Ternary;
use crate::types::{INT, Type};

/// The loosest first.
const PRECEDENCE: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

impl Translator<'_> {
    /// An expression without the comma operator.
    pub(super) fn expression(&mut self) -> Result<Operand> {
        let left = self.operators_from(0)?;
        if self.accept("?") {
            return self.conditional(left);
        }
        // Comparisons, which also end so, have been read by now.
        let Some(operator) = self.peek(0).strip_suffix('=') else { return Ok(left) };
        self.next += 1;
        let mut value = self.expression()?;
        if !operator.is_empty() {
            value = self.emit.operator(operator, left.clone(), value)?;
        }
        self.emit.assign(&left.place()?, value)
    }

    fn conditional(&mut self, condition: Operand) -> Result<Operand> {
        let condition = self.emit.number(condition)?;
        if condition.ty.is_vector() {
            let chosen = self.expression()?;
            self.expect(":")?;
            let other = self.expression()?;
            let ty = common(chosen.ty().number()?, other.ty().number()?).with_width(condition.ty.width);
            let operands = [self.emit.signs(condition)?, self.emit.convert(chosen, ty)?, self.emit.convert(other, ty)?];
            return Ok(self.emit.ternary_members(Ternary::Choose, operands).into());
        }
        // The result's type is known only after both sides, so the first is converted after the second.
        let [otherwise, conversion, end] = [(); 3].map(|()| self.emit.new_label());
        self.emit.jump_unless(condition.into(), otherwise)?;
        let chosen = self.expression()?;
        let chosen = self.emit.load(chosen)?;
        self.emit.push(Instruction::Jump(conversion));
        self.expect(":")?;
        self.emit.place_label(otherwise);
        let other = self.expression()?;
        let other = self.emit.load(other)?;
        let number = common(chosen.ty.number()?, other.ty.number()?);
        let ty = if let CType::Pointer(_) = chosen.ty { chosen.ty.clone() } else { CType::Number(number) };
        let result: Vec<_> = (0..number.width).map(|_| self.emit.new_register()).collect();
        self.deliver(other, number, &result)?;
        self.emit.push(Instruction::Jump(end));
        self.emit.place_label(conversion);
        self.deliver(chosen, number, &result)?;
        self.emit.place_label(end);
        Ok(Operand::value(ty, result))
    }

    fn deliver(&mut self, value: Value, ty: Type, registers: &[usize]) -> Result<()> {
        for (from, &to) in self.emit.convert(Operand::Value(value), ty)?.members.into_iter().zip(registers) {
            self.emit.push(Instruction::Move { to, from });
        }
        Ok(())
    }

    /// Operands joined by the operators of `PRECEDENCE[loosest..]`.
    fn operators_from(&mut self, loosest: usize) -> Result<Operand> {
        let mut left = self.prefixed()?;
        while let Some(level) = (loosest..PRECEDENCE.len()).find(|&level| PRECEDENCE[level].contains(&self.peek(0))) {
            left = match self.take() {
                operator @ ("&&" | "||") => self.logical(operator, left, level)?,
                operator => {
                    let right = self.operators_from(level + 1)?;
                    self.emit.operator(operator, left, right)?
                }
            };
        }
        Ok(left)
    }

    fn logical(&mut self, operator: &str, left: Operand, level: usize) -> Result<Operand> {
        let (result, end) = (self.emit.truth(left)?, self.emit.new_label());
        let to = result.members[0];
        let is_open = if operator == "&&" { result.into() } else { self.emit.prefix_operator("!", result.into())? };
        self.emit.jump_unless(is_open, end)?;
        let right = self.operators_from(level + 1)?;
        let from = self.emit.truth(right)?.members[0];
        self.emit.push(Instruction::Move { to, from });
        self.emit.place_label(end);
        Ok(Number::scalar(INT, to).into())
    }

    fn prefixed(&mut self) -> Result<Operand> {
        let operator = self.peek(0);
        if operator == "(" && self.is_type(self.peek(1)) {
            return self.cast();
        }
        if !["-", "~", "!", "*", "&", "++", "--"].contains(&operator) {
            return self.postfixed();
        }
        self.next += 1;
        let operand = self.prefixed()?;
        match operator {
            "*" => self.emit.dereference(operand).map(Operand::Place),
            "&" => {
                let place = operand.place()?;
                Ok(Operand::value(place.ty.clone().pointer(), vec![self.emit.address(&place)]))
            }
            "++" | "--" => self.increment(operator, operand),
            _ => self.emit.prefix_operator(operator, operand),
        }
    }

    fn increment(&mut self, operator: &str, operand: Operand) -> Result<Operand> {
        let one = self.emit.small_constant(1);
        let value = self.emit.operator(&operator[..1], operand.clone(), one.into())?;
        self.emit.assign(&operand.place()?, value)
    }

    /// A cast, or a vector literal.
    fn cast(&mut self) -> Result<Operand> {
        self.expect("(")?;
        let ty = self.type_name()?;
        self.expect(")")?;
        let operand = match ty {
            CType::Number(vector) if vector.is_vector() && self.accept("(") => {
                let mut members = Vec::new();
                for part in self.list(")", Self::expression)? {
                    let width = part.ty().number()?.width;
                    members.extend(self.emit.convert(part, vector.with_width(width))?.members);
                }
                Number { ty: vector.with_width(members.len()), members }.into()
            }
            _ => self.prefixed()?,
        };
        self.emit.cast(operand, ty)
    }

    fn postfixed(&mut self) -> Result<Operand> {
        let mut operand = self.primary()?;
        while ["[", ".", "++", "--"].contains(&self.peek(0)) {
            operand = match self.take() {
                "[" => {
                    let index = self.expression()?;
                    self.expect("]")?;
                    Operand::Place(self.emit.subscript(operand, index)?)
                }
                "." => member(operand, self.take())?,
                operator => {
                    let old = self.emit.load(operand.clone())?;
                    self.increment(operator, operand)?;
                    Operand::Value(old)
                }
            };
        }
        Ok(operand)
    }

    fn primary(&mut self) -> Result<Operand> {
        let token = self.take();
        if token == "(" {
            let inner = self.expression()?;
            return self.expect(")").map(|()| inner);
        }
        if self.accept("(") {
            let arguments = self.list(")", Self::expression)?;
            let is_defined = self.functions.contains_key(token);
            return if is_defined { self.inline(token, arguments) } else { self.emit.builtin(token, arguments) };
        }
        if let Some((_, ty, number)) = self.frame.variables.iter().rfind(|(name, ..)| *name == token) {
            return Ok(Operand::Place(self.emit.variable(ty.clone(), *number)));
        }
        let is_number = token.starts_with(|letter: char| letter.is_ascii_digit());
        let constant = if is_number { literal::literal(token) } else { literal::named(token) };
        let (ty, value) = constant.ok_or_else(|| format!("`{token}` is unknown"))?;
        Ok(Number::scalar(ty, self.emit.constant(value)).into())
    }
}
