//! Finds every pack that is possible.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_ir::effects::accessed_type;
use weft_llvm::names::*;
use weft_llvm::{Type, Value};

use super::{Pack, Packs, columns, inputs};
use crate::analysis::Facts;
use crate::analysis::access::{Bundle, Pattern};
use crate::analysis::operation::{has_vector_form, vector_operands};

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

pub struct Search<'a> {
    pub facts: &'a Facts,
    /// The place of each instruction.
    order: FxHashMap<Value, usize>,
    pub packs: Packs,
}

impl<'a> Search<'a> {
    /// `None` where no pack could start.
    pub fn new(facts: &'a Facts) -> Option<Self> {
        let loads = facts.accesses.bundles.iter().filter(|bundle| bundle.anchor().is(LLVMLoad));
        let seeds = Some(loads.filter_map(whole).collect::<Vec<_>>()).filter(|seeds| !seeds.is_empty())?;
        let order = facts.cfg.blocks().flat_map(|(_, block)| block.instructions()).zip(0..).collect();
        let mut search = Self { facts, order, packs: Packs::default() };
        search.grow(seeds);
        search.drop_early_uses();
        Some(search)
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
    pub fn outside_users(&self, members: &[Value]) -> Vec<Value> {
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
}
