//! What the members of a group or a sub-group compute together.

use crate::evaluate::Result;
use crate::evaluate::code::{Collective, Exchange};
use crate::evaluate::number::{Binary, Bits, binary, extremes};

/// What one work-item brings to a collective.
pub struct Member {
    /// Its id in the group or the sub-group.
    pub id: usize,
    pub value: Bits,
    /// The id that it asks for in a shuffle.
    pub source: Bits,
}

/// A result for each member. They come in the order of their ids.
pub fn results(&Collective { exchange, ty, .. }: &Collective, members: &[Member]) -> Result<Vec<Bits>> {
    // The identity, and then the result up to and including each member.
    let prefixes = |operation| -> Result<Vec<Bits>> {
        let (least, greatest) = extremes(ty);
        let mut prefixes = vec![match operation {
            Binary::Min | Binary::And => greatest,
            Binary::Max => least,
            _ => 0,
        }];
        for (at, member) in members.iter().enumerate() {
            prefixes
                .push(binary(operation, ty, prefixes[at], member.value).ok_or("a reduction does not suit its type")?);
        }
        Ok(prefixes)
    };
    let for_all = |value| vec![value; members.len()];
    Ok(match exchange {
        Exchange::Barrier => for_all(0),
        Exchange::Reduce(operation) => for_all(prefixes(operation)?[members.len()]),
        Exchange::InclusiveScan(operation) => prefixes(operation)?[1..].into(),
        Exchange::ExclusiveScan(operation) => prefixes(operation)?[..members.len()].into(),
        Exchange::Shuffle(_) => {
            let value = |asker: &Member| members.iter().find(|it| it.id as Bits == asker.source).map(|it| it.value);
            members.iter().map(value).collect::<Option<_>>().ok_or("a shuffle reads a work-item that is absent")?
        }
        Exchange::First => for_all(members[0].value),
        Exchange::Elect => (0..members.len()).map(|at| (at == 0).into()).collect(),
        Exchange::Ballot => for_all(members.iter().map(|it| Bits::from(it.value != 0) << it.id).sum()),
    })
}
