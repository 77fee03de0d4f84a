//! Chooses statements, and makes assignments.

use super::convergence::KEYS;
use super::expression::{convert, wrapping};
use super::scope::{Flow, Level, Within};
use super::{Feature, Generator};
use crate::node::Node;
use crate::types::Type;

const MAX_DEPTH: u32 = 4;
/// Keeps a kernel's run short.
pub const MAX_TRIPS: usize = 300;
/// A wait is slow, so it is repeated at most this often.
const MAX_WAITS: usize = 9;

type Make = fn(&mut Generator, &Flow) -> Node;

impl Generator {
    /// About `budget` statements, nested ones included.
    pub(super) fn statements(&mut self, flow: &Flow, budget: i32) -> Vec<Node> {
        let outer = std::mem::replace(&mut self.budget, budget);
        let statements = std::iter::from_fn(|| (self.budget > 0).then(|| self.statement(flow))).collect();
        self.budget = outer;
        statements
    }

    /// The statements inside a pair of braces.
    pub(super) fn block(&mut self, flow: &Flow) -> Node {
        let mut statements = vec![self.statement(flow)];
        while self.budget > 0 && self.chance(55) {
            statements.push(self.statement(flow));
        }
        Node::join(statements, "")
    }

    fn statement(&mut self, flow: &Flow) -> Node {
        self.budget -= 1;
        let in_kernel = self.scope.within == Within::Kernel;
        let nests = flow.depth < MAX_DEPTH && self.budget >= 0;
        let loops = self.has(Feature::Loops) && flow.trips * 4 <= MAX_TRIPS;
        let converged = flow.level == Level::Group;
        let may_jump = flow.jumps.iter().any(|(_, level)| flow.level <= *level);
        let with_active_lanes = self.may_call_with_active_lanes(flow);
        // A function may hold calls that depend on the active lanes.
        let may_call = self.scope.functions.iter().any(|function| flow.level <= function.level)
            && (with_active_lanes || !self.has(Feature::DivergentSubGroups));
        let may_wait = in_kernel && flow.trips <= MAX_WAITS;
        let make = self.weighted::<Make>(&[
            (true, 14, Self::assignment),
            (true, 3, Self::through_pointer),
            (true, 2, Self::taps),
            (in_kernel, 2, Self::filter_pixels),
            (in_kernel, 4, Self::store),
            (in_kernel, 1, Self::burst),
            (in_kernel && flow.trips <= 4, if self.has(Feature::LongItems) { 25 } else { 1 }, Self::sweep),
            (in_kernel && self.has(Feature::Atomics), 4, Self::atomic),
            (in_kernel && loops && self.has(Feature::Vectors), 4, Self::whole_vectors),
            (nests, 8, Self::branch),
            (nests && loops, 8, Self::counted_loop),
            (loops, 2, Self::accumulation),
            (nests && self.has(Feature::Switches), 3, Self::switch),
            (nests && self.has(Feature::Gotos), 3, Self::forward_label),
            (nests && loops && self.has(Feature::Gotos), 2, Self::backward_label),
            (may_jump && self.has(Feature::Jumps), if flow.jumps.len() > 1 { 10 } else { 1 }, Self::jump),
            (may_call, 10, Self::call),
            (converged && !self.scope.tiles.is_empty(), 12, Self::change_tile),
            (converged && self.has(Feature::Barriers), 2, |_, _| Node::text("barrier(CLK_LOCAL_MEM_FENCE);\n")),
            (converged && self.has(Feature::Collectives), 8, Self::work_group_call),
            (flow.level <= Level::SubGroup && self.has(Feature::SubGroups), 10, Self::sub_group_call),
            (in_kernel && flow.trips == 1 && self.has(Feature::Enqueue), 5, Self::enqueue),
            (in_kernel && self.has(Feature::SpecialValues), 2, Self::store_out_of_range),
            (in_kernel && self.has(Feature::SpecialValues), 3, Self::overflow),
            (self.scope.shared_vectors.is_some(), 16, Self::store_members),
            (in_kernel && self.has(Feature::StoredPointers), 12, Self::through_link),
            (may_wait && converged && self.has(Feature::Waits), 25, Self::relay),
            (may_wait && self.has(Feature::Locks), 14, Self::contend),
            (with_active_lanes, if flow.level == Level::Item { 14 } else { 1 }, Self::active_lanes_call),
            (with_active_lanes && flow.trips * KEYS <= MAX_TRIPS, 10, Self::parting_loop),
            (self.has(Feature::WideIntegers), 20, Self::wide_arithmetic),
        ]);
        make(self, flow).or_nothing()
    }

    fn assignment(&mut self, flow: &Flow) -> Node {
        if let Some(copy) = self.chance(15).then(|| self.copy_struct(flow.level)).flatten() {
            return copy;
        }
        let place = self.writable(flow.level);
        let depth = if place.ty.width > 4 { 1 } else { self.rng.u32(1..=3) };
        // A uniform value assigned under a divergent branch makes a varying variable.
        let level = if self.chance(15) { Level::Group } else { place.level };
        let value = self.expression(place.ty, level, depth);
        let value = if self.chance(60) { self.combine(&place.node, value, place.ty) } else { value };
        Node::new("@ = @;\n", [place.node, value])
    }

    /// Keeps the old value alive, so that earlier statements still show in the result.
    pub(super) fn combine(&mut self, old: &Node, new: Node, ty: Type) -> Node {
        let operator = if ty.is_float() { "+" } else { self.pick(&["+", "+", "-", "^"]) };
        Node::new(wrapping(ty, operator), [old.clone(), new]).or_child(1)
    }

    /// Evaluates something with a side effect, and only then stores its value, which is the same within `level`.
    pub(super) fn keep(&mut self, call: Node, ty: Type, level: Level, flow: &Flow) -> Node {
        let place = self.writable(flow.level.max(level));
        let value = convert(Node::text("result"), ty, place.ty);
        let value = self.combine(&place.node, value, place.ty);
        Node::new(format!("{{\n{ty} result = @;\n@ = @;\n}}\n"), [call, place.node, value])
    }
}
