//! Chooses the work that stays in memory's order.
//!
//! A tile usually holds one vector for each member of a `float4`, and shuffles at every load and store to get there.
//! Work that treats all members alike needs none of that: it gives the same result in any order of the elements.

mod border;
mod search;

use rustc_hash::{FxHashMap, FxHashSet};
use weft_ir::effects::accessed_type;
use weft_llvm::Value;
use weft_llvm::names::*;

use self::border::{Border, sort};
use self::search::Search;
use crate::analysis::Facts;
use crate::analysis::operation::vector_operands;
use crate::analysis::shape::Shape;
use crate::options::Options;
use crate::plan::cost::frequency::plain_frequencies;
use crate::tile::Tile;

/// Like instructions of one block, one for each member, whose lanes lie as in memory: all of lane 0, then of lane 1.
pub struct Pack {
    pub members: Vec<Value>,
    /// The member at which all are emitted.
    pub anchor: Value,
    /// The elements of each vector that holds a piece of the pack.
    pub width: u32,
}

#[derive(Default)]
pub struct Packs {
    all: Vec<Pack>,
    index: FxHashMap<Value, usize>,
    pub borders: Vec<Border>,
}

/// The values that an instruction computes from. A phi's are in the order of its block's first phi.
fn inputs(inst: Value) -> Vec<Value> {
    match inst.opcode() {
        Some(LLVMLoad) => Vec::new(),
        Some(LLVMStore) => vec![inst.operand(0)],
        Some(LLVMPHI) => {
            let (own, first) = (inst.incoming(), inst.block().first().unwrap_or(inst));
            first.incoming().iter().filter_map(|edge| Some(own.iter().find(|own| own.1 == edge.1)?.0)).collect()
        }
        _ => inst.operands()[..vector_operands(inst)].to_vec(),
    }
}

/// For each input, its value for each member.
pub fn columns(members: &[Value]) -> Vec<Vec<Value>> {
    let rows: Vec<_> = members.iter().map(|&member| inputs(member)).collect();
    (0..rows[0].len()).map(|at| rows.iter().map(|row| row[at]).collect()).collect()
}

/// What the values of a column differ by.
pub enum Varies {
    Never,
    ByMember,
    ByLane,
    ByBoth,
}

pub fn varies(column: &[Value], shape: impl Fn(Value) -> Shape) -> Varies {
    let is_uniform = column.iter().all(|&value| shape(value).is_uniform());
    match (is_uniform, column.iter().all(|&value| value == column[0])) {
        (true, true) => Varies::Never,
        (true, false) => Varies::ByMember,
        (false, true) => Varies::ByLane,
        (false, false) => Varies::ByBoth,
    }
}

impl Packs {
    /// `tile` gives the lanes.
    pub fn new(facts: &Facts, tile: &Tile, options: &Options) -> Self {
        let Some(search) = Search::new(facts) else { return Self::default() };
        let assumed = &options.costs.assumptions;
        let weights = plain_frequencies(&facts.cfg, assumed);
        let mut kept = Self::default();
        for web in search.packs.webs() {
            let members = || web.iter().map(|&at| &search.packs.all[at].members);
            let borders: Vec<_> = members().flat_map(|members| search.borders(members, &weights)).collect();
            let moved = members().filter(|members| facts.accesses.of(members[0]).is_some());
            let usual: f64 = moved.map(|members| weights[search.node(members[0])] * sort(members.len())).sum();
            let left: f64 = borders.iter().map(|border| weights[border.node] * border.shuffles).sum();
            if left < assumed.pack_margin * usual || options.switches.every_pack {
                // What moves fills registers. LLVM splits the wider steps between, or finds that they need not be wide.
                let moved = members().filter(|members| facts.accesses.of(members[0]).is_some());
                let narrowest = moved.map(|members| accessed_type(members[0]).bits()).fold(64, u32::min);
                for pack in web.iter().map(|&at| &search.packs.all[at]) {
                    let width =
                        (options.unit.bits / narrowest).clamp(tile.lanes, tile.lanes * pack.members.len() as u32);
                    kept.add(Pack { members: pack.members.clone(), anchor: pack.anchor, width });
                }
                kept.borders.extend(borders);
            }
        }
        kept
    }

    pub fn is_empty(&self) -> bool {
        self.index.is_empty()
    }

    pub fn of(&self, inst: Value) -> Option<&Pack> {
        self.index.get(&inst).map(|&at| &self.all[at])
    }

    /// The pack that is exactly `values`.
    pub fn holding(&self, values: &[Value]) -> Option<&Pack> {
        self.of(values[0]).filter(|pack| pack.members == values)
    }

    fn add(&mut self, pack: Pack) {
        self.index.extend(pack.members.iter().map(|&member| (member, self.all.len())));
        self.all.push(pack);
    }

    /// The sets of packs that feed each other.
    fn webs(&self) -> Vec<Vec<usize>> {
        let alive = || (0..self.all.len()).filter(|&at| self.index.contains_key(&self.all[at].anchor));
        let mut neighbours = vec![Vec::new(); self.all.len()];
        for at in alive() {
            for input in columns(&self.all[at].members).iter().filter_map(|column| self.holding(column)) {
                let from = self.index[&input.anchor];
                neighbours[at].push(from);
                neighbours[from].push(at);
            }
        }
        let mut seen = FxHashSet::default();
        let flood = |start| {
            let (mut web, mut pending) = (Vec::new(), vec![start]);
            while let Some(at) = pending.pop() {
                if seen.insert(at) {
                    web.push(at);
                    pending.extend(&neighbours[at]);
                }
            }
            web
        };
        alive().map(flood).filter(|web| !web.is_empty()).collect()
    }
}
