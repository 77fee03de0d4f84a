//! Vectors, arrays and structs as values.

use rspirv::spirv::Op;

use super::{Operation, Translated};
use crate::spirv::Result;
use crate::spirv::builder::Builder;
use crate::spirv::ty::Ty;
use crate::spirv::value::Val;

/// The component of a shuffle that has no source.
const UNDEFINED: u32 = u32::MAX;
/// `OpCopyLogical` takes two instructions for each member.
const MAX_COPIED_MEMBERS: u64 = 1 << 16;

pub(super) fn translate(build: &mut Builder, inst: &Operation, ty: &Ty) -> Translated {
    Ok(Some(match inst.op {
        Op::Undef => Val::new(ty, "undef"),
        Op::CopyObject | Op::ExpectKHR | Op::FPGARegALTERA => inst.value(0)?,
        // Types that match logically differ at most in being packed.
        Op::CopyLogical => inst.value(0).and_then(|value| copy_as(build, &value, ty, &mut { MAX_COPIED_MEMBERS }))?,
        Op::CompositeConstruct => {
            let mut members = inst.values_from(0)?;
            if ty.length() > 1 {
                members = members.iter().map(|part| build.elements(part)).collect::<Result<Vec<_>>>()?.concat();
            }
            build.compose(ty, &members)?
        }
        Op::CompositeExtract => {
            let whole = inst.value(0)?;
            inst.rest(1).iter().try_fold(whole, |whole, &index| build.extract(&whole, index))?
        }
        Op::CompositeInsert => {
            let [member, whole] = inst.values(0)?;
            insert_deep(build, &whole, member, inst.rest(2))?
        }
        Op::VectorExtractDynamic => {
            let [vector, index] = inst.values(0)?;
            build.emit(ty, format_args!("extractelement {vector}, {index}"))
        }
        Op::VectorInsertDynamic => {
            let [vector, element, index] = inst.values(0)?;
            build.emit(ty, format_args!("insertelement {vector}, {element}, {index}"))
        }
        Op::VectorShuffle => {
            let [a, b] = inst.values(0)?;
            let sources = [build.elements(&a)?, build.elements(&b)?].concat();
            let pick = |&index: &u32| match sources.get(index as usize) {
                None if index == UNDEFINED => Ok(Val::new(ty.scalar(), "undef")),
                source => source.cloned().ok_or_else(|| format!("there is no component {index}")),
            };
            build.compose(ty, &inst.rest(2).iter().map(pick).collect::<Result<Vec<_>>>()?)?
        }
        _ => return Ok(None),
    }))
}

fn insert_deep(build: &mut Builder, whole: &Val, member: Val, path: &[u32]) -> Result<Val> {
    let Some((&index, deeper)) = path.split_first() else { return Ok(member) };
    let part = build.extract(whole, index)?;
    let part = insert_deep(build, &part, member, deeper)?;
    Ok(build.insert(whole, &part, index))
}

/// `budget` is the number of members that may still be copied one by one.
fn copy_as(build: &mut Builder, value: &Val, ty: &Ty, budget: &mut u64) -> Result<Val> {
    if value.ty.prints_as(ty) {
        return Ok(value.clone());
    }
    let count = ty.count().filter(|&count| value.ty.count() == Some(count)).ok_or("its types do not match")?;
    *budget = budget.checked_sub(count).ok_or("the object has too many members")?;
    let member = |index: u64| {
        let member = build.extract(value, index as u32)?;
        copy_as(build, &member, &ty.member(index)?, budget)
    };
    let members = (0..count).map(member).collect::<Result<Vec<_>>>()?;
    build.compose(ty, &members)
}
