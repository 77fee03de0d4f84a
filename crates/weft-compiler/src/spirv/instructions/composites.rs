//! Vectors, arrays and structs as values.

use rspirv::spirv::Op;

use super::Translated;
use crate::spirv::Result;
use crate::spirv::binary::Instruction;
use crate::spirv::emit::Val;
use crate::spirv::reader::Reader;
use crate::spirv::types::Ty;

/// The component of a shuffle that has no source.
const UNDEFINED: u32 = u32::MAX;

impl Reader<'_> {
    pub(super) fn composite_operation(&mut self, inst: &Instruction, ty: &Ty) -> Translated {
        Ok(Some(match inst.op {
            Op::Undef => Val::new(ty, "undef"),
            Op::CopyObject | Op::ExpectKHR => self.operand(inst, 0)?,
            // Types that match logically differ at most in being packed.
            Op::CopyLogical => self.operand(inst, 0).and_then(|value| self.copy_as(&value, ty, &mut (1 << 16)))?,
            Op::CompositeConstruct => {
                let mut members = self.values_of(inst.operands)?;
                if ty.length() > 1 {
                    members = members.iter().map(|part| self.elements(part)).collect::<Result<Vec<_>>>()?.concat();
                }
                self.compose(ty, &members)?
            }
            Op::CompositeExtract => {
                let whole = self.operand(inst, 0)?;
                inst.rest(1).iter().try_fold(whole, |whole, &index| self.extract(&whole, index))?
            }
            Op::CompositeInsert => {
                let [member, whole] = self.operands(inst, 0)?;
                self.insert_deep(&whole, member, inst.rest(2))?
            }
            Op::VectorExtractDynamic => {
                let [vector, index] = self.operands(inst, 0)?;
                self.emit(ty, format_args!("extractelement {vector}, {index}"))
            }
            Op::VectorInsertDynamic => {
                let [vector, element, index] = self.operands(inst, 0)?;
                self.emit(ty, format_args!("insertelement {vector}, {element}, {index}"))
            }
            Op::VectorShuffle => {
                let [a, b] = self.operands(inst, 0)?;
                let sources = [self.elements(&a)?, self.elements(&b)?].concat();
                let pick = |&index: &u32| match sources.get(index as usize) {
                    None if index == UNDEFINED => Ok(Val::new(ty.scalar(), "undef")),
                    source => source.cloned().ok_or_else(|| format!("there is no component {index}")),
                };
                self.compose(ty, &inst.rest(2).iter().map(pick).collect::<Result<Vec<_>>>()?)?
            }
            _ => return Ok(None),
        }))
    }

    fn insert_deep(&mut self, whole: &Val, member: Val, path: &[u32]) -> Result<Val> {
        let Some((&index, deeper)) = path.split_first() else { return Ok(member) };
        let part = self.extract(whole, index)?;
        let part = self.insert_deep(&part, member, deeper)?;
        Ok(self.insert(whole, &part, index))
    }

    /// `budget` is the number of members that may still be copied one by one.
    fn copy_as(&mut self, value: &Val, ty: &Ty, budget: &mut u64) -> Result<Val> {
        if value.ty.to_string() == ty.to_string() {
            return Ok(value.clone());
        }
        let count = ty.count().filter(|&count| value.ty.count() == Some(count)).ok_or("its types do not match")?;
        *budget = budget.checked_sub(count).ok_or("the object has too many members")?;
        let member = |index: u64| {
            let member = self.extract(value, index as u32)?;
            self.copy_as(&member, &ty.member(index)?, budget)
        };
        let members = (0..count).map(member).collect::<Result<Vec<_>>>()?;
        self.compose(ty, &members)
    }
}
