//! The decorations of each id.

use std::collections::HashMap;

use rspirv::spirv::{Decoration, FunctionParameterAttribute, LinkageType, Op};

use super::Result;
use super::binary::{self, Id, Instruction};

/// More on one id can come only from groups that are applied to each other.
const MAX_DECORATIONS: usize = 256;

/// `HostAccessINTEL` of `SPV_INTEL_global_variable_decorations`, which the grammar lacks.
const FIRST_HOST_ACCESS: u32 = 6147;

/// Each entry is a decoration's number and its operands.
#[derive(Default)]
pub struct Decorations<'a>(HashMap<Id, Vec<&'a [u32]>>);

impl<'a> Decorations<'a> {
    /// Takes `OpDecorate`, `OpDecorateString` and `OpGroupDecorate`.
    pub fn add(&mut self, inst: &Instruction<'a>) -> Result<()> {
        let (&first, rest) = inst.operands.split_first().ok_or("it has no target")?;
        let (targets, decorations) = match inst.op {
            Op::GroupDecorate => (rest, self.0.get(&first).cloned().unwrap_or_default()),
            _ => (&inst.operands[..1], vec![rest]),
        };
        for &target in targets {
            let own = self.0.entry(target).or_default();
            own.extend(&decorations);
            if own.len() > MAX_DECORATIONS {
                return Err(format!("%{target} has over {MAX_DECORATIONS} decorations"));
            }
        }
        Ok(())
    }

    fn all(&self, id: Id, decoration: Decoration) -> impl Iterator<Item = &'a [u32]> {
        self.numbered(id, decoration as u32)
    }

    fn numbered(&self, id: Id, decoration: u32) -> impl Iterator<Item = &'a [u32]> {
        self.0.get(&id).into_iter().flatten().filter_map(move |words| words.strip_prefix(&[decoration]))
    }

    pub fn has(&self, id: Id, decoration: Decoration) -> bool {
        self.all(id, decoration).next().is_some()
    }

    /// The first operand of a decoration.
    pub fn literal(&self, id: Id, decoration: Decoration) -> Option<u32> {
        self.all(id, decoration).next()?.first().copied()
    }

    pub fn has_attribute(&self, parameter: Id, attribute: FunctionParameterAttribute) -> bool {
        self.all(parameter, Decoration::FuncParamAttr).any(|operands| operands == [attribute as u32])
    }

    /// The name by which the host reads and writes a variable.
    pub fn host_name(&self, id: Id) -> Result<Option<String>> {
        let found = self.all(id, Decoration::HostAccessINTEL).chain(self.numbered(id, FIRST_HOST_ACCESS)).next();
        let name = |operands: &[u32]| Ok(binary::string(operands.get(1..).unwrap_or_default())?.0);
        found.map(name).transpose()
    }

    pub fn linkage(&self, id: Id) -> Result<Option<(String, LinkageType)>> {
        let Some(operands) = self.all(id, Decoration::LinkageAttributes).next() else { return Ok(None) };
        let (name, rest) = binary::string(operands)?;
        let kind = rest.first().copied().and_then(LinkageType::from_u32).ok_or("its linkage type is unknown")?;
        Ok(Some((name, kind)))
    }
}
