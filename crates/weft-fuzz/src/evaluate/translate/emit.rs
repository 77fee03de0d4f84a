//! Writes instructions for values and places. A vector is a register for each member.

use super::ctype::CType;
use crate::evaluate::Result;
use crate::evaluate::code::{Instruction, Label, Program, Register, Variable, address_of};
use crate::evaluate::number::{Binary, Bits};
use crate::types::{INT, Type, ULONG};

/// Where a label is until it is placed.
const NOWHERE: usize = usize::MAX;

#[derive(Clone)]
pub struct Value {
    pub ty: CType,
    pub members: Vec<Register>,
}

#[derive(Clone)]
pub struct Place {
    pub ty: CType,
    pub address: Register,
    /// The bytes from `address` to each member of a vector, or to the whole of anything else.
    pub offsets: Vec<usize>,
}

#[derive(Clone)]
pub enum Operand {
    Value(Value),
    Place(Place),
}

/// A scalar, a vector, or the bits of a pointer.
#[derive(Clone)]
pub struct Number {
    pub ty: Type,
    pub members: Vec<Register>,
}

impl Place {
    pub fn new(ty: CType, address: Register, offset: usize) -> Self {
        let offsets = match ty {
            CType::Number(ty) => (0..ty.width).map(|member| offset + member * ty.element_bytes()).collect(),
            _ => vec![offset],
        };
        Self { ty, address, offsets }
    }

    pub fn part(&self, ty: CType, offset: usize) -> Self {
        Self::new(ty, self.address, self.offsets[0] + offset)
    }
}

impl Operand {
    pub const VOID: Self = Self::Value(Value { ty: CType::Void, members: Vec::new() });

    pub fn value(ty: CType, members: Vec<Register>) -> Self {
        Self::Value(Value { ty, members })
    }

    pub fn ty(&self) -> &CType {
        let (Self::Value(Value { ty, .. }) | Self::Place(Place { ty, .. })) = self;
        ty
    }

    pub fn place(self) -> Result<Place> {
        if let Self::Place(place) = self { Ok(place) } else { Err("a value has no address".into()) }
    }
}

impl Number {
    pub fn scalar(ty: Type, register: Register) -> Self {
        Self { ty, members: vec![register] }
    }
}

impl From<Number> for Operand {
    fn from(Number { ty, members }: Number) -> Self {
        Self::value(CType::Number(ty), members)
    }
}

#[derive(Default)]
pub struct Emitter {
    program: Program,
    /// The registers from this one on are unused.
    pub free_register: Register,
    /// See [`crate::evaluate::Choices`].
    pub orders_zeros: bool,
}

impl Emitter {
    pub fn finish(self) -> Result<Program> {
        if self.program.labels.contains(&NOWHERE) { Err("a label is missing".into()) } else { Ok(self.program) }
    }

    pub fn push(&mut self, instruction: Instruction) {
        self.program.code.push(instruction);
    }

    pub fn new_register(&mut self) -> Register {
        self.free_register += 1;
        self.program.registers = self.program.registers.max(self.free_register);
        self.free_register - 1
    }

    /// Adds an instruction whose result goes to a new register.
    pub fn result(&mut self, instruction: impl FnOnce(Register) -> Instruction) -> Register {
        let to = self.new_register();
        self.push(instruction(to));
        to
    }

    pub fn constant(&mut self, value: Bits) -> Register {
        self.result(|to| Instruction::Constant { to, value })
    }

    pub fn binary(&mut self, operation: Binary, ty: Type, left: Register, right: Register) -> Register {
        self.result(|to| Instruction::Binary { to, operation, ty: ty.element(), operands: [left, right] })
    }

    pub fn with_constant(&mut self, operation: Binary, ty: Type, left: Register, right: usize) -> Register {
        let right = self.constant(right as Bits);
        self.binary(operation, ty, left, right)
    }

    pub fn new_label(&mut self) -> Label {
        self.program.labels.push(NOWHERE);
        self.program.labels.len() - 1
    }

    pub fn place_label(&mut self, label: Label) {
        self.program.labels[label] = self.program.code.len();
        self.push(Instruction::Label);
    }

    /// Gives the variable's number.
    pub fn allocate(&mut self, ty: &CType, is_local: bool) -> usize {
        self.program.variables.push(Variable { is_local, bytes: ty.bytes() });
        self.program.variables.len() - 1
    }

    pub fn variable(&mut self, ty: CType, number: usize) -> Place {
        Place::new(ty, self.constant(address_of(number)), 0)
    }

    pub fn temporary(&mut self, ty: CType) -> Place {
        let number = self.allocate(&ty, false);
        self.variable(ty, number)
    }

    pub fn address(&mut self, place: &Place) -> Register {
        match place.offsets[0] {
            0 => place.address,
            offset => self.with_constant(Binary::Add, ULONG, place.address, offset),
        }
    }

    /// The address `index` elements of `bytes` after, or before, `address`.
    pub fn step(&mut self, address: Register, direction: Binary, index: Operand, bytes: usize) -> Result<Register> {
        let index = self.scalar(index, ULONG)?;
        let distance = self.with_constant(Binary::Multiply, ULONG, index, bytes);
        Ok(self.binary(direction, ULONG, address, distance))
    }

    /// Reads a place. An array gives a pointer to its first element.
    pub fn load(&mut self, operand: Operand) -> Result<Value> {
        let place = match operand {
            Operand::Value(value) => return Ok(value),
            Operand::Place(place) => place,
        };
        if let CType::Array(element, _) = &place.ty {
            return Ok(Value { ty: CType::Pointer(element.clone()), members: vec![self.address(&place)] });
        }
        let (ty, address) = (place.ty.number()?.element(), place.address);
        let load = |&offset: &usize| self.result(|to| Instruction::Load { to, ty, address, offset });
        Ok(Value { members: place.offsets.iter().map(load).collect(), ty: place.ty })
    }

    pub fn number(&mut self, operand: Operand) -> Result<Number> {
        let Value { ty, members } = self.load(operand)?;
        Ok(Number { ty: ty.number()?, members })
    }

    /// What a pointer points to.
    pub fn dereference(&mut self, pointer: Operand) -> Result<Place> {
        match self.load(pointer)? {
            Value { ty: CType::Pointer(target), members } => Ok(Place::new((*target).clone(), members[0], 0)),
            _ => Err("a pointer is needed".into()),
        }
    }

    /// Converts each member, or repeats a scalar.
    pub fn convert(&mut self, operand: impl Into<Operand>, ty: Type) -> Result<Number> {
        let Number { ty: old, mut members } = self.number(operand.into())?;
        if old.is_vector() && old.width != ty.width {
            return Err(format!("{old} does not convert to {ty}"));
        }
        let types = (old.element(), ty.element());
        if types.0 != types.1 {
            members = members.iter().map(|&from| self.result(|to| Instruction::Convert { to, from, types })).collect();
        }
        Ok(Number { ty, members: members.repeat(ty.width / old.width) })
    }

    pub fn scalar(&mut self, operand: impl Into<Operand>, ty: Type) -> Result<Register> {
        Ok(self.convert(operand, ty)?.members[0])
    }

    pub fn cast(&mut self, operand: Operand, ty: CType) -> Result<Operand> {
        let members = self.convert(operand, ty.number()?)?.members;
        Ok(Operand::value(ty, members))
    }

    /// An `int` that is 1 if a scalar is not zero, and 0 if it is.
    pub fn truth(&mut self, operand: Operand) -> Result<Number> {
        let Number { ty, members } = self.number(operand)?;
        let [value] = members[..] else { return Err("a condition is a vector".into()) };
        Ok(Number::scalar(INT, self.with_constant(Binary::Unequal, ty, value, 0)))
    }

    pub fn jump_unless(&mut self, condition: Operand, target: Label) -> Result<()> {
        let condition = self.truth(condition)?.members[0];
        self.push(Instruction::JumpUnless { condition, target });
        Ok(())
    }

    /// Gives the value that was stored.
    pub fn assign(&mut self, place: &Place, source: Operand) -> Result<Operand> {
        if let CType::Struct(_) = place.ty {
            let (to, from) = (self.address(place), self.address(&source.place()?));
            let bytes = self.constant(place.ty.bytes() as Bits);
            self.push(Instruction::CopyBytes { to, from, bytes });
            return Ok(Operand::VOID);
        }
        let Number { ty, members } = self.convert(source, place.ty.number()?)?;
        for (&value, &offset) in members.iter().zip(&place.offsets) {
            self.push(Instruction::Store { value, ty: ty.element(), address: place.address, offset });
        }
        Ok(Operand::value(place.ty.clone(), members))
    }
}
