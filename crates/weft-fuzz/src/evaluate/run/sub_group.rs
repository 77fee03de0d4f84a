//! Runs the lanes of a sub-group in structured lock step.
//!
//! The lanes that are at the earliest place in the code run first, together. Since the code is in the order of the
//! source, lanes that leave a branch, an iteration or a loop wait at its end for the others.

use std::collections::BTreeMap;
use std::iter;

use super::collective::{self, Member};
use super::group::Group;
use super::memory::Memory;
use crate::evaluate::Result;
use crate::evaluate::code::{Collective, Exchange, Instruction, Members, Program, Register};
use crate::evaluate::number::{self, Bits};

/// A bit for each lane.
type Mask = u64;

/// What the sub-groups of a group share.
pub struct Context<'a> {
    pub program: &'a Program,
    pub group: &'a Group,
    pub arguments: &'a [Bits],
    pub memory: &'a mut Memory,
}

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Ready,
    /// It waits for the rest of the group at this instruction.
    Waiting(usize),
    Finished,
}

pub struct SubGroup {
    pub state: State,
    /// The linear local id of lane 0.
    first_item: usize,
    size: usize,
    /// The lanes at each place in the code.
    places: BTreeMap<usize, Mask>,
    registers: Vec<Bits>,
}

fn lanes(mut mask: Mask) -> impl Iterator<Item = usize> {
    iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

impl SubGroup {
    pub fn new(program: &Program, first_item: usize, size: usize) -> Self {
        let registers = vec![0; program.registers * size];
        let mut sub_group = Self { state: State::Ready, first_item, size, places: BTreeMap::new(), registers };
        sub_group.park(0, sub_group.all_lanes());
        sub_group
    }

    fn all_lanes(&self) -> Mask {
        Mask::MAX >> (Mask::BITS as usize - self.size)
    }

    fn park(&mut self, place: usize, mask: Mask) {
        if mask != 0 {
            *self.places.entry(place).or_default() |= mask;
        }
    }

    #[inline]
    fn get(&self, register: Register, lane: usize) -> Bits {
        self.registers[register * self.size + lane]
    }

    /// Sets `to` in each lane of `mask`.
    #[inline]
    fn set(&mut self, to: Register, mask: Mask, mut value: impl FnMut(&Self, usize) -> Result<Bits>) -> Result<()> {
        for lane in lanes(mask) {
            self.registers[to * self.size + lane] = value(self, lane)?;
        }
        Ok(())
    }

    /// Runs until it ends, needs its group, or starts a loop's next iteration, in which it may be waiting for others.
    pub fn take_turn(&mut self, context: &mut Context) -> Result<()> {
        let Program { code, labels, .. } = context.program;
        while let Some((start, mask)) = self.places.pop_first() {
            for (place, instruction) in code.iter().enumerate().skip(start) {
                match *instruction {
                    Instruction::Label if place == start => continue,
                    Instruction::Label => self.park(place, mask),
                    Instruction::Jump(target) => self.park(labels[target], mask),
                    Instruction::JumpUnless { condition, target } => {
                        let jumping = lanes(mask).map(|lane| Mask::from(self.get(condition, lane) == 0) << lane).sum();
                        self.park(labels[target], jumping);
                        self.park(place + 1, mask & !jumping);
                    }
                    Instruction::Collective(Collective { members, .. })
                        if members != Members::ActiveLanes && mask != self.all_lanes() =>
                    {
                        return Err("only some work-items reach a call that needs them all".into());
                    }
                    Instruction::Collective(Collective { members: Members::WholeGroup, .. }) => {
                        self.state = State::Waiting(place);
                        self.park(place + 1, mask);
                        return Ok(());
                    }
                    _ => {
                        self.execute(instruction, mask, context)?;
                        continue;
                    }
                }
                if self.places.first_key_value().is_some_and(|(&next, _)| next < place) {
                    return Ok(());
                }
                break;
            }
        }
        self.state = State::Finished;
        Ok(())
    }

    fn execute(&mut self, instruction: &Instruction, mask: Mask, context: &mut Context) -> Result<()> {
        let (memory, first) = (&mut *context.memory, self.first_item);
        let undefined = || format!("{instruction:?} does not suit its type");
        match *instruction {
            Instruction::Constant { to, value } => self.set(to, mask, |_, _| Ok(value)),
            Instruction::Argument { to, index } => {
                let value = *context.arguments.get(index).ok_or("the kernel has too many parameters")?;
                self.set(to, mask, |_, _| Ok(value))
            }
            Instruction::Query { to, query, dimension } => {
                self.set(to, mask, |it, lane| match it.get(dimension, lane) {
                    dimension @ ..3 => Ok(context.group.answer(query, dimension as usize, first + lane) as Bits),
                    _ => Err("there are only three dimensions".into()),
                })
            }
            Instruction::Move { to, from } => self.set(to, mask, |it, lane| Ok(it.get(from, lane))),
            Instruction::Convert { to, from, types } => {
                self.set(to, mask, |it, lane| Ok(number::convert(types.0, types.1, it.get(from, lane))))
            }
            Instruction::Unary { to, operation, ty, operand } => {
                self.set(to, mask, |it, lane| Ok(number::unary(operation, ty, it.get(operand, lane))))
            }
            Instruction::Binary { to, operation, ty, operands: [left, right] } => self.set(to, mask, |it, lane| {
                number::binary(operation, ty, it.get(left, lane), it.get(right, lane)).ok_or_else(undefined)
            }),
            Instruction::Ternary { to, operation, ty, operands } => self.set(to, mask, |it, lane| {
                Ok(number::ternary(operation, ty, operands.map(|operand| it.get(operand, lane))))
            }),
            Instruction::Load { to, ty, address, offset } => {
                self.set(to, mask, |it, lane| memory.load(it.get(address, lane) + offset as Bits, ty, first + lane))
            }
            Instruction::Store { value, ty, address, offset } => lanes(mask).try_for_each(|lane| {
                memory.store(self.get(address, lane) + offset as Bits, ty, first + lane, self.get(value, lane))
            }),
            Instruction::Atomic { to, ty, address, operation, value, expected } => self.set(to, mask, |it, lane| {
                let (address, value) = (it.get(address, lane), it.get(value, lane));
                let old = memory.load(address, ty, first + lane)?;
                let new = operation.map_or(Some(value), |operation| number::binary(operation, ty, old, value));
                if expected.is_none_or(|expected| it.get(expected, lane) == old) {
                    memory.store(address, ty, first + lane, new.ok_or_else(undefined)?)?;
                }
                Ok(old)
            }),
            Instruction::CopyBytes { to, from, bytes } => lanes(mask).try_for_each(|lane| {
                let bytes = memory.at(self.get(from, lane), self.get(bytes, lane) as usize, first + lane)?.to_vec();
                memory.at(self.get(to, lane), bytes.len(), first + lane)?.copy_from_slice(&bytes);
                Ok(())
            }),
            Instruction::Collective(ref collective) => {
                let members: Vec<_> = lanes(mask).map(|lane| self.member(collective, lane, lane)).collect();
                let mut results = collective::results(collective, &members)?.into_iter();
                self.set(collective.to, mask, |_, _| Ok(results.next().expect("a result for each member")))
            }
            Instruction::Label | Instruction::Jump(_) | Instruction::JumpUnless { .. } => unreachable!("control flow"),
        }
    }

    fn member(&self, collective: &Collective, lane: usize, id: usize) -> Member {
        let source = if let Exchange::Shuffle(source) = collective.exchange { self.get(source, lane) } else { 0 };
        Member { id, value: self.get(collective.value, lane), source }
    }

    /// Completes the collective at which all sub-groups of a group wait.
    pub fn meet(sub_groups: &mut [Self], collective: &Collective) -> Result<()> {
        let members =
            sub_groups.iter().flat_map(|it| (0..it.size).map(|lane| it.member(collective, lane, it.first_item + lane)));
        let results = collective::results(collective, &members.collect::<Vec<_>>())?;
        sub_groups.iter_mut().try_for_each(|sub_group| {
            sub_group.state = State::Ready;
            sub_group.set(collective.to, sub_group.all_lanes(), |it, lane| Ok(results[it.first_item + lane]))
        })
    }
}
