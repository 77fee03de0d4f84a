//! Finds the work that can stay in memory's order.
//!
//! A tile usually holds one vector for each member of a `float4`, and shuffles at every load and store to get there.
//! Work that treats all members alike needs none of that: it gives the same result in any order of the elements.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_llvm::names::*;
use weft_llvm::{Type, Value};

use crate::analysis::Facts;
use crate::analysis::access::{Bundle, Pattern};
use crate::analysis::effects::accessed_type;
use crate::widen::{has_vector_form, vector_operands};
use crate::{Options, Tile};

/// The share of the usual shuffles below which memory's order is worth having.
const GAIN: f64 = 0.8;

/// Like instructions of one block, one for each member, whose lanes lie as in memory: all of lane 0, then of lane 1.
pub struct Pack {
    pub members: Vec<Value>,
    /// The member at which all are emitted.
    pub anchor: Value,
    /// The elements of each vector that holds a piece of the pack.
    pub width: u32,
}

/// Shuffles at the edge of the packs, of vectors like that of `value`.
pub struct Border {
    pub node: usize,
    pub value: Value,
    pub shuffles: f64,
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

fn is_number(ty: Type) -> bool {
    ty.bits() != 0 && !ty.is_ptr()
}

fn same_operation(a: Value, b: Value) -> bool {
    let types = |inst| inputs(inst).into_iter().map(Value::ty);
    (a.opcode(), a.ty(), a.block()) == (b.opcode(), b.ty(), b.block())
        && types(a).eq(types(b))
        && match a.opcode() {
            Some(LLVMICmp) => a.int_predicate() == b.int_predicate(),
            Some(LLVMFCmp) => a.real_predicate() == b.real_predicate(),
            Some(LLVMZExt | LLVMUIToFP) => a.is_non_negative() == b.is_non_negative(),
            Some(LLVMCall) => a.operands()[vector_operands(a)..] == b.operands()[vector_operands(b)..],
            _ => true,
        }
}

/// A bundle's members by their addresses, if they leave no gap.
fn whole(bundle: &Bundle) -> Option<Vec<Value>> {
    let mut members = bundle.members.clone();
    members.sort_unstable_by_key(|member| member.1);
    let count = members.len();
    let fills = bundle.pattern == Pattern::Runs || bundle.pattern == Pattern::Dense(count as i64);
    (fills && count > 1 && count.is_power_of_two()).then(|| members.into_iter().map(|member| member.0).collect())
}

impl Packs {
    /// `tile` gives the lanes. Drawn tiles serve tests, and half of those take every pack that is possible.
    pub fn new(facts: &Facts, tile: &Tile, options: &Options) -> Self {
        let loads = facts.accesses.bundles.iter().filter(|bundle| bundle.anchor().is(LLVMLoad));
        let seeds: Vec<_> = loads.filter_map(whole).collect();
        if seeds.is_empty() {
            return Self::default();
        }
        let order = facts.cfg.blocks().flat_map(|(_, block)| block.instructions()).zip(0..).collect();
        let mut search = Search { facts, order, packs: Self::default() };
        search.grow(seeds);
        search.drop_early_uses();

        let weights = super::weights(&facts.cfg, |_| 0.5);
        let mut kept = Self::default();
        for web in search.packs.webs() {
            let members = || web.iter().map(|&at| &search.packs.all[at].members);
            let borders: Vec<_> = members().flat_map(|members| search.borders(members, &weights)).collect();
            let moved = members().filter(|members| facts.accesses.of(members[0]).is_some());
            let usual: f64 = moved.map(|members| weights[search.node(members[0])] * sort(members.len())).sum();
            let left: f64 = borders.iter().map(|border| weights[border.node] * border.shuffles).sum();
            if left < GAIN * usual || options.tile_seed.is_some_and(|seed| seed & 2 == 0) {
                let widest =
                    members().map(|members| accessed_type(members[0]).bits()).fold(8, u32::max).next_power_of_two();
                for pack in web.iter().map(|&at| &search.packs.all[at]) {
                    let width = (options.unit.bits / widest).clamp(tile.lanes, tile.lanes * pack.members.len() as u32);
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

/// The shuffles between the two orders.
fn sort(members: usize) -> f64 {
    (members as u32 * members.ilog2()).into()
}

struct Search<'a> {
    facts: &'a Facts,
    /// The place of each instruction.
    order: FxHashMap<Value, usize>,
    packs: Packs,
}

impl Search<'_> {
    fn node(&self, value: Value) -> usize {
        value.is_instruction().then(|| self.facts.cfg.node_of(value.block())).flatten().unwrap_or(0)
    }

    fn users(&self, value: Value) -> Vec<Value> {
        let mut users: Vec<_> = value.users().into_iter().filter(|user| self.order.contains_key(user)).collect();
        users.sort_unstable_by_key(|user| self.order[user]);
        users.dedup();
        users
    }

    /// Follows loads to their users. Splitting a vector operation leaves each member's users in the same order.
    fn grow(&mut self, mut pending: Vec<Vec<Value>>) {
        while let Some(members) = pending.pop() {
            let Some(anchor) = self.anchor(&members) else { continue };
            let users: Vec<_> = members.iter().map(|&member| self.users(member)).collect();
            pending.extend((0..).map_while(|at| users.iter().map(|users| users.get(at).copied()).collect()));
            self.packs.add(Pack { members, anchor, width: 0 });
        }
    }

    /// Where `members` would be emitted, if they can be a pack.
    fn anchor(&self, members: &[Value]) -> Option<Value> {
        let (Facts { shapes, guesses, accesses, .. }, first) = (self.facts, members[0]);
        let fits = |&member: &Value| {
            !self.packs.index.contains_key(&member)
                && shapes.of(member).is_varying()
                && shapes.of(member).sources == shapes.of(first).sources
                && guesses.of(member).is_none()
                && same_operation(member, first)
        };
        let numbers = is_number(accessed_type(first)) && inputs(first).iter().all(|input| is_number(input.ty()));
        if !(numbers && members.iter().all(fits) && FxHashSet::from_iter(members).len() == members.len()) {
            return None;
        }
        match accesses.of(first) {
            Some(bundle) => (whole(bundle)? == members).then(|| bundle.anchor()),
            None if first.is(LLVMPHI) || has_vector_form(first) => {
                members.iter().copied().max_by_key(|member| self.order[member])
            }
            None => None,
        }
    }

    /// The instructions that need a member's own vector.
    fn outside_users(&self, members: &[Value]) -> Vec<Value> {
        let mut outside = Vec::new();
        let mut inside = FxHashMap::default();
        let takes_whole = |pack: &Pack| {
            let is_apart = |column: &Vec<Value>| column.iter().all(|input| !members.contains(input));
            columns(&pack.members).iter().all(|column| column == members || is_apart(column))
        };
        for user in members.iter().flat_map(|&member| self.users(member)) {
            let whole = |pack: &Pack| *inside.entry(pack.anchor).or_insert_with(|| takes_whole(pack));
            if !self.packs.of(user).is_some_and(whole) {
                outside.push(user);
            }
        }
        outside
    }

    /// Gives up the packs of which a member is needed before the last one can be computed.
    fn drop_early_uses(&mut self) {
        let mut pending: Vec<_> = self.packs.all.iter().map(|pack| pack.anchor).collect();
        while let Some(member) = pending.pop() {
            let Some(Pack { members, anchor, .. }) = self.packs.of(member) else { continue };
            let is_early = |user: &Value| {
                user.block() == anchor.block() && !user.is(LLVMPHI) && self.order[user] <= self.order[anchor]
            };
            if self.outside_users(members).iter().any(is_early) {
                let members = members.clone();
                pending.extend(columns(&members).iter().map(|column| column[0]));
                members.iter().for_each(|member| _ = self.packs.index.remove(member));
            }
        }
    }

    fn borders(&self, members: &[Value], weights: &[f64]) -> Vec<Border> {
        let (count, own) = (members.len(), self.node(members[0]));
        // What does not change in a loop is shuffled outside it.
        let node = |others: &[Value]| {
            let by_weight = |a: &usize, b: &usize| weights[*a].total_cmp(&weights[*b]);
            let busiest = others.iter().map(|&other| self.node(other)).max_by(by_weight)?;
            Some(std::cmp::min_by(own, busiest, by_weight))
        };
        let mut borders = Vec::new();
        let mut charge = |node: Option<usize>, value, shuffles| {
            borders.extend(node.map(|node| Border { node, value, shuffles }));
        };
        for column in columns(members).iter().filter(|column| self.packs.holding(column).is_none()) {
            let is_uniform = column.iter().all(|&input| self.facts.shapes.of(input).is_uniform());
            let shuffles = match (is_uniform, column.iter().all(|&input| input == column[0])) {
                (true, true) => continue,
                (true, false) => 1.0,
                (false, true) => count as f64,
                (false, false) => sort(count),
            };
            charge(node(column), column[0], shuffles);
        }
        charge(node(&self.outside_users(members)), members[0], sort(count));
        // Where lanes meet again, their mask is spread over the members.
        if members[0].is(LLVMPHI) && self.facts.cfg.nodes[own].repeat.is_none() {
            let parts = |&from: &usize| {
                let tests = [from, self.facts.cfg.nodes[own].scope].map(|node| self.facts.cfg.condition(node));
                tests.into_iter().flatten().any(|test| !self.facts.shapes.of(test).is_uniform())
            };
            for &from in self.facts.cfg.nodes[own].predecessors.iter().filter(|from| parts(from)) {
                charge(Some(from), members[0], 2.0 * count as f64);
            }
        }
        borders
    }
}
