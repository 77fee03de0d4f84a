//! The evaluator's code: scalar instructions in the order of the source, with every call inlined.
//!
//! Variables live in memory. Registers hold only the intermediate values of a statement.

use super::number::{Binary, Bits, Ternary, Unary};
use crate::types::Type;

pub type Register = usize;
pub type Label = usize;

#[derive(Default)]
pub struct Program {
    pub code: Vec<Instruction>,
    /// Each label's place in `code`.
    pub labels: Vec<usize>,
    pub variables: Vec<Variable>,
    pub registers: usize,
}

#[derive(Clone, Copy)]
pub struct Variable {
    pub is_local: bool,
    pub bytes: usize,
}

/// An address holds the number of a variable or a buffer above this many bits of offset.
pub const OFFSET_BITS: u32 = 40;

/// Objects are numbered from 1, so that a null pointer reaches none.
pub fn address_of(object: usize) -> Bits {
    (object as Bits + 1) << OFFSET_BITS
}

/// A type is that of the operands.
#[derive(Debug)]
pub enum Instruction {
    Constant {
        to: Register,
        value: Bits,
    },
    Argument {
        to: Register,
        index: usize,
    },
    Query {
        to: Register,
        query: Query,
        dimension: Register,
    },
    Move {
        to: Register,
        from: Register,
    },
    Convert {
        to: Register,
        from: Register,
        types: (Type, Type),
    },
    Unary {
        to: Register,
        operation: Unary,
        ty: Type,
        operand: Register,
    },
    Binary {
        to: Register,
        operation: Binary,
        ty: Type,
        operands: [Register; 2],
    },
    Ternary {
        to: Register,
        operation: Ternary,
        ty: Type,
        operands: [Register; 3],
    },
    Load {
        to: Register,
        ty: Type,
        address: Register,
        offset: usize,
    },
    Store {
        value: Register,
        ty: Type,
        address: Register,
        offset: usize,
    },
    /// Gives the old value. Without an operation it exchanges, and with `expected` only if that is the old value.
    Atomic {
        to: Register,
        ty: Type,
        address: Register,
        operation: Option<Binary>,
        value: Register,
        expected: Option<Register>,
    },
    CopyBytes {
        to: Register,
        from: Register,
        bytes: Register,
    },
    Collective(Collective),
    /// Lanes that went different ways may meet here.
    Label,
    Jump(Label),
    /// Jumps in the lanes where `condition` is zero.
    JumpUnless {
        condition: Register,
        target: Label,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum Query {
    GlobalId,
    GlobalSize,
    GlobalOffset,
    GlobalLinearId,
    LocalId,
    LocalSize,
    LocalLinearId,
    GroupId,
    Groups,
    SubGroupId,
    SubGroupSize,
    SubGroupLocalId,
    SubGroups,
}

#[derive(Clone, Copy, Debug)]
pub struct Collective {
    pub to: Register,
    pub ty: Type,
    pub value: Register,
    pub exchange: Exchange,
    pub members: Members,
}

/// Who takes part in a collective.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Members {
    WholeGroup,
    WholeSubGroup,
    ActiveLanes,
}

#[derive(Clone, Copy, Debug)]
pub enum Exchange {
    Barrier,
    Reduce(Binary),
    InclusiveScan(Binary),
    ExclusiveScan(Binary),
    /// Takes the value of the member whose id is in the register.
    Shuffle(Register),
    First,
    Elect,
    Ballot,
}
