//! Barriers, and the functions of work-groups and sub-groups.

use super::builtin::{binary_named, first, unknown};
use super::emit::{Emitter, Number, Operand};
use crate::evaluate::Result;
use crate::evaluate::code::{Collective, Exchange, Instruction, Members, Query, Register};
use crate::evaluate::number::Binary;
use crate::types::{INT, UINT, ULONG};

/// Each comes before those that it starts with.
const PREFIXES: [(&str, Members); 4] = [
    ("sub_group_non_uniform_", Members::ActiveLanes),
    ("sub_group_", Members::WholeSubGroup),
    ("work_group_", Members::WholeGroup),
    ("", Members::WholeGroup),
];

/// These need no whole sub-group, although their names do not say so.
const FOR_ACTIVE_LANES: [&str; 5] = ["ballot", "broadcast_first", "elect", "shuffle", "shuffle_xor"];

impl Emitter {
    pub fn collective(&mut self, name: &str, arguments: Vec<Operand>) -> Result<Operand> {
        let split = |&(prefix, members): &(&str, Members)| Some((name.strip_prefix(prefix)?, members));
        let (verb, members) = PREFIXES.iter().find_map(split).expect("the last prefix is empty");
        let members = if FOR_ACTIVE_LANES.contains(&verb) { Members::ActiveLanes } else { members };
        let operand = arguments.first().cloned().unwrap_or_else(|| self.small_constant(0).into());
        let mut operand = self.number(operand)?;
        let exchange = match verb {
            "barrier" => Exchange::Barrier,
            "any" | "all" => {
                operand = self.truth(operand.into())?;
                Exchange::Reduce(if verb == "any" { Binary::Or } else { Binary::And })
            }
            "ballot" => Exchange::Ballot,
            "elect" => Exchange::Elect,
            "broadcast_first" => Exchange::First,
            "broadcast" | "shuffle" => Exchange::Shuffle(self.linear_id(arguments.get(1..).unwrap_or_default())?),
            "shuffle_xor" => {
                let [_, mask] = first(&arguments)?;
                let (mask, lane) = (self.scalar(mask, UINT)?, self.ask(Query::SubGroupLocalId, 0));
                Exchange::Shuffle(self.binary(Binary::Xor, UINT, lane, mask))
            }
            _ => match verb.rsplit_once('_').map(|(kind, operation)| (kind, binary_named(operation))) {
                _ if operand.ty.is_float() => return Err(format!("the order in which {name} rounds is open")),
                Some(("reduce", Some(operation))) => Exchange::Reduce(operation),
                Some(("scan_inclusive", Some(operation))) => Exchange::InclusiveScan(operation),
                Some(("scan_exclusive", Some(operation))) => Exchange::ExclusiveScan(operation),
                _ => return Err(unknown(name)),
            },
        };
        let (ty, value) = (operand.ty.element(), self.scalar(operand.clone(), operand.ty.element())?);
        let result = self.result(|to| Instruction::Collective(Collective { to, ty, value, exchange, members }));
        if verb != "ballot" {
            return Ok(Number::scalar(if verb == "elect" { INT } else { ty }, result).into());
        }
        let word = |index: usize| {
            let shifted = self.with_constant(Binary::ShiftRight, ULONG, result, 32 * index);
            self.scalar(Number::scalar(ULONG, shifted), UINT)
        };
        let mut members = (0..2).map(word).collect::<Result<Vec<_>>>()?;
        members.resize(4, self.constant(0));
        Ok(Number { ty: UINT.with_width(4), members }.into())
    }

    fn ask(&mut self, query: Query, dimension: usize) -> Register {
        let dimension = self.constant(dimension as _);
        self.result(|to| Instruction::Query { to, query, dimension })
    }

    /// Makes one number of a local id in one to three dimensions.
    fn linear_id(&mut self, coordinates: &[Operand]) -> Result<Register> {
        let mut linear = self.constant(0);
        for (dimension, coordinate) in coordinates.iter().enumerate().rev() {
            let (size, coordinate) = (self.ask(Query::LocalSize, dimension), self.scalar(coordinate.clone(), ULONG)?);
            let outer = self.binary(Binary::Multiply, ULONG, linear, size);
            linear = self.binary(Binary::Add, ULONG, outer, coordinate);
        }
        Ok(linear)
    }
}
