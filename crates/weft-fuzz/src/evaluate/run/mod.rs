//! Interprets a program: groups run one after another, and the sub-groups of each take turns.

mod collective;
mod group;
mod memory;
mod sub_group;

use group::{Group, UNSEEN_SIZE};
use memory::Memory;
use sub_group::{Context, State, SubGroup};

use super::Result;
use super::code::{Instruction, Program};
use super::number::Bits;
use crate::case::{BUFFER_ALIGN, IN_BYTES, Setup, TABLE_BYTES, noise};
use crate::types::ULONG;

/// A hundred times what a generated kernel's loops need.
const MAX_TURNS_OF_A_GROUP: usize = 1 << 22;

pub fn run(program: &Program, setup: &Setup, sub_group_size: Option<usize>) -> Result<Vec<u8>> {
    let groups = Group::all(&setup.range, sub_group_size.unwrap_or(UNSEEN_SIZE));
    let mut memory = Memory::new(&program.variables, groups.iter().map(Group::items).max().unwrap_or(1));
    let outputs = setup.initial_outputs().map(|contents| memory.add_buffer(&contents));
    let [input, table, lent, links] =
        [IN_BYTES, TABLE_BYTES, setup.lent_bytes, BUFFER_ALIGN].map(|bytes| memory.add_buffer(&noise(bytes)));
    let [out, twin, typed, shared] = outputs;
    for launch in &setup.launches {
        let twin = if launch.twin_is_out { out } else { twin };
        let mut arguments = vec![out, twin, typed, shared, input, table, lent];
        arguments.extend([setup.n as Bits, launch.u.into(), launch.w.into()]);
        if let Some(special) = &launch.special {
            let (floats, ints) = (special.floats.map(Bits::from), special.ints.map(|int| int as Bits));
            arguments.extend([floats[0], floats[1], special.double.into(), ints[0], ints[1], special.long as Bits]);
        }
        if setup.links {
            memory.store(links, ULONG, 0, out)?;
            arguments.extend([links, out]);
        }
        for group in &groups {
            run_group(&mut Context { program, group, arguments: &arguments, memory: &mut memory })?;
        }
    }
    let mut results = Vec::new();
    for (address, (_, bytes)) in outputs.into_iter().zip(setup.outputs()) {
        results.extend_from_slice(memory.at(address, bytes, 0)?);
    }
    Ok(results)
}

fn run_group(context: &mut Context) -> Result<()> {
    let (program, items, lanes) = (context.program, context.group.items(), context.group.sub_group_size);
    let start = |first: usize| SubGroup::new(program, first, lanes.min(items - first));
    let mut sub_groups: Vec<_> = (0..items).step_by(lanes).map(start).collect();
    for _ in 0..MAX_TURNS_OF_A_GROUP / sub_groups.len() {
        for sub_group in sub_groups.iter_mut().filter(|it| it.state == State::Ready) {
            sub_group.take_turn(context)?;
        }
        if sub_groups.iter().any(|it| it.state == State::Ready) {
            continue;
        }
        if sub_groups.iter().any(|it| it.state != sub_groups[0].state) {
            return Err("the work-items of a group do not reach the same barrier".into());
        }
        let State::Waiting(place) = sub_groups[0].state else { return Ok(()) };
        let Instruction::Collective(collective) = &program.code[place] else { unreachable!("nothing else waits") };
        SubGroup::meet(&mut sub_groups, collective)?;
    }
    Err("the kernel does not end".into())
}
