//! Emits the blocks and edges of the schedule.
//!
//! Phis, and the masks of nodes that collect lanes, are stack variables that edges assign to. Each is cleared in its
//! node's scope, and LLVM's `sroa` makes phis of them again.

use rustc_hash::FxHashMap;
use weft_ir::cfg::Kind;
use weft_ir::{Primitive, edit};
use weft_llvm::names::*;
use weft_llvm::{Block, Value};

use super::Context;
use super::code::Code;
use super::mask::Mask;
use super::values::{Values, pack};
use super::{instruction, mask};
use crate::analysis::shape::Sources;
use crate::plan::Plan;
use crate::plan::packs::Pack;

/// How often the two sides of a branch on [`Primitive::Any`] run.
const RARE_TO_USUAL: [i32; 2] = [1, 2000];

pub struct Flow<'a> {
    code: &'a Code<'a>,
    plan: &'a Plan,
    /// The first block of each node.
    entries: Vec<Block>,
    /// The nodes that each node is the scope of.
    children: Vec<Vec<usize>>,
    /// For each node that has a mask of its own and has been emitted, that mask.
    masks: FxHashMap<usize, Vec<Value>>,
    mask_variables: FxHashMap<usize, Vec<Value>>,
    /// For each phi, a variable for each leading part.
    phi_variables: FxHashMap<Value, Vec<(usize, Value)>>,
    /// The variable that collects what the lanes return, if the function has a result.
    result: Option<Value>,
}

/// Emits every node. The lanes of `on` enter the function.
pub fn emit_body(values: &mut Values, context: &Context, on: Mask) {
    let (mut flow, build) = (Flow::new(values.code, values.plan, on), &values.code.build);
    build.br(flow.entries[0]);
    for (node, info) in values.plan.facts.cfg.nodes.iter().enumerate() {
        flow.entries[node].move_after(build.block());
        build.seek_end(flow.entries[node]);
        match info.kind {
            Kind::End => _ = build.ret(flow.result.map(|result| build.load(result.allocated_type(), result))),
            Kind::Repeat(header) => {
                flow.enter(node);
                build.br(flow.entries[header]);
            }
            Kind::Block(block) => {
                values.enter_block(flow.enter(node));
                flow.emit_block(values, context, node, block);
            }
        }
    }
}

impl<'a> Flow<'a> {
    fn new(code: &'a Code, plan: &'a Plan, on: Mask) -> Self {
        let cfg = &plan.facts.cfg;
        let result = code.function.value_type().result();
        let mut children = vec![Vec::new(); cfg.nodes.len()];
        (1..cfg.end()).for_each(|node| children[cfg.nodes[node].scope].push(node));
        Self {
            code,
            plan,
            entries: cfg.nodes.iter().map(|_| code.new_block()).collect(),
            children,
            masks: FxHashMap::from_iter([(0, on.parts)]),
            mask_variables: FxHashMap::default(),
            phi_variables: FxHashMap::default(),
            result: (!result.is_void()).then(|| cleared_variable(code, result.poison())),
        }
    }

    /// Finds the node's mask, and skips the node if it should.
    fn enter(&mut self, node: usize) -> Mask {
        let (code, step) = (self.code, &self.plan.steps[node]);
        if step.mask == node && node > 0 {
            let loaded = self.mask_variables[&node].iter().map(|&variable| code.build.load(code.mask_type(), variable));
            self.masks.insert(node, loaded.collect());
        }
        let mask = Mask { parts: self.masks[&step.mask].clone(), occupied: false };
        if let Some(skip) = step.next(&[]).filter(|_| step.guarded) {
            let body = code.next_block();
            code.build.cond_br(mask.any_of(code, Sources::NONE, 0), body, self.entries[skip]);
            code.build.seek_end(body);
        }
        Mask { occupied: step.occupied, ..mask }
    }

    fn emit_block(&mut self, values: &mut Values, context: &Context, node: usize, block: Block) {
        let build = &self.code.build;
        for child in self.children[node].clone() {
            self.declare_variables(child);
        }
        for inst in block.instructions() {
            if inst.is(LLVMPHI) {
                let sources = values.shape(inst).sources;
                for &(part, variable) in &self.phi_variables[&inst] {
                    values.define(inst, sources, part, build.load(variable.allocated_type(), variable));
                }
            } else if inst.is_terminator() {
                build.locate(Some(inst));
                self.emit_terminator(values, node, inst);
            } else {
                instruction::emit(values, context, inst);
            }
        }
    }

    fn declare_variables(&mut self, node: usize) {
        let (code, plan) = (self.code, self.plan);
        let cleared = |value| cleared_variable(code, value);
        if plan.steps[node].mask == node {
            let variables = (0..plan.tile.parts()).map(|_| cleared(code.mask_type().zero()));
            self.mask_variables.insert(node, variables.collect());
        }
        for phi in plan.facts.cfg.block(node).map(Block::phis).unwrap_or_default() {
            let shape = plan.facts.shapes.of(phi);
            let ty = match plan.packs.of(phi) {
                Some(pack) => pack::holders(code, pack).contains(&phi).then(|| phi.ty().vector(pack.width)),
                None if shape.is_varying() => Some(code.wide_type(phi.ty())),
                None => Some(phi.ty()),
            };
            let variable = |part| Some((part, cleared(ty?.poison())));
            self.phi_variables.insert(phi, plan.tile.leaders(shape.sources).filter_map(variable).collect());
        }
    }

    /// Where the tile goes from `node`, once it has sent lanes to `targets`.
    fn next(&self, node: usize, targets: &[usize]) -> Block {
        self.entries[self.plan.steps[node].next(targets).unwrap_or(self.plan.facts.cfg.end())]
    }

    fn emit_terminator(&self, values: &mut Values, node: usize, end: Value) {
        let cfg = &self.plan.facts.cfg;
        if let Some(result) = self.result.filter(|_| end.is(LLVMRet)) {
            let (new, build) = (values.vector(end.operand(0), 0), &self.code.build);
            build.store(self.code.blend(values.mask.parts[0], new, build.load(new.ty(), result)), result);
        }
        let mut targets = end.successors();
        targets.sort_by_key(|&to| cfg.target(node, to));
        targets.dedup();
        if end.condition().is_some() && !self.plan.control.diverges[node] {
            return self.emit_uniform_branch(values, node, end, &targets);
        }
        for &to in &targets {
            let lanes = if targets.len() > 1 { lanes_along(values, end, to) } else { values.mask.clone() };
            self.send(values, node, to, &lanes);
        }
        self.code.build.br(self.next(node, &cfg.nodes[node].successors));
    }

    /// Copies a branch on which the tile agrees, with a new block on each edge for its assignments.
    fn emit_uniform_branch(&self, values: &mut Values, node: usize, end: Value, targets: &[Block]) {
        let (build, lanes) = (&self.code.build, values.mask.clone());
        let condition = values.scalar(end.operand(0), 0);
        let condition = if lanes.occupied { condition } else { build.freeze(condition) };
        let branch = self.code.copy_with(end, &[condition]);
        branch.set_metadata("llvm.loop", None);
        if end.is(LLVMBr) && Primitive::of(end.operand(0)) == Some(Primitive::Any) {
            edit::weigh(branch, RARE_TO_USUAL);
        }
        for &to in targets {
            let edge = self.code.next_block();
            branch.replace_operand(to.as_value(), edge.as_value());
            build.seek_end(edge);
            values.in_side_block(|values| self.send(values, node, to, &lanes));
            build.br(self.next(node, &[self.plan.facts.cfg.target(node, to)]));
        }
    }

    /// Sends `lanes` along the edge from `node` to `to`.
    fn send(&self, values: &mut Values, node: usize, to: Block, lanes: &Mask) {
        let cfg = &self.plan.facts.cfg;
        let (target, Some(from), Some(own)) = (cfg.target(node, to), cfg.block(node), cfg.node_of(to)) else { return };
        // A loop's header starts afresh with the lanes of one edge. A back edge's target is the `Repeat` before it.
        let is_header = cfg.nodes[own].repeat.is_some();
        self.send_mask(target, lanes, is_header);
        if own != target {
            self.send_mask(own, lanes, is_header);
        }
        let blended = (!is_header && !self.plan.steps[target].direct).then_some(lanes);
        for phi in to.phis() {
            match self.plan.packs.of(phi) {
                Some(pack) if pack.anchor == phi => self.assign_pack(values, pack, from, blended),
                Some(_) => {}
                None => self.assign_phi(values, phi, from, blended),
            }
        }
    }

    /// Adds `lanes` to those that `node` collects, if it does.
    fn send_mask(&self, node: usize, lanes: &Mask, replaces: bool) {
        let build = &self.code.build;
        for (&variable, &more) in self.mask_variables.get(&node).into_iter().flatten().zip(&lanes.parts) {
            let all = if replaces { more } else { mask::or(build, build.load(more.ty(), variable), more) };
            build.store(all, variable);
        }
    }

    /// Assigns a phi its value for the edge `from`, in `lanes` or else in all.
    fn assign_phi(&self, values: &mut Values, phi: Value, from: Block, lanes: Option<&Mask>) {
        let Some(value) = phi.incoming_from(from).filter(|value| !value.is_undef()) else { return };
        let (code, shape) = (self.code, values.shape(phi));
        for &(part, variable) in &self.phi_variables[&phi] {
            let mut new = if shape.is_varying() { values.vector(value, part) } else { values.scalar(value, part) };
            if let Some(lanes) = lanes {
                let old = code.build.load(new.ty(), variable);
                new = if shape.is_varying() {
                    code.blend(lanes.lanes_of(code, shape.sources, part), new, old)
                } else {
                    code.build.select(lanes.any_of(code, shape.sources, part), new, old)
                };
            }
            code.build.store(new, variable);
        }
    }

    /// The same for a pack of phis.
    fn assign_pack(&self, values: &mut Values, pack: &Pack, from: Block, lanes: Option<&Mask>) {
        let column: Option<Vec<_>> = pack.members.iter().map(|member| member.incoming_from(from)).collect();
        let Some(column) = column else { return };
        let (code, sources) = (self.code, values.shape(pack.anchor).sources);
        for (number, part) in code.tile.leaders(sources).enumerate() {
            let chunks = pack::chunks(values, pack, &column, part);
            let masks = lanes.map(|lanes| pack::repeat_lanes(code, pack, lanes.lanes_of(code, sources, part)));
            for (at, mut new) in chunks.into_iter().enumerate() {
                let variable = self.phi_variables[&pack.members[at]][number].1;
                if let Some(masks) = &masks {
                    new = code.blend(masks[at], new, code.build.load(new.ty(), variable));
                }
                code.build.store(new, variable);
            }
        }
    }
}

/// A new variable, which has `value` from here on.
fn cleared_variable(code: &Code, value: Value) -> Value {
    let variable = edit::variable(code.function, value.ty());
    code.build.store(value, variable);
    variable
}

/// The lanes that a divergent branch sends to `to`.
fn lanes_along(values: &mut Values, end: Value, to: Block) -> Mask {
    let (code, build, is_first) = (values.code, &values.code.build, end.successors()[0] == to);
    let lanes = |part| {
        let tested = values.frozen_vector(end.operand(0), part);
        let taken = if end.is(LLVMBr) {
            if is_first { tested } else { build.not(tested) }
        } else {
            // The default takes what goes nowhere else.
            let cases = end.cases().into_iter().filter(|&(_, target)| (target == to) != is_first);
            let hits = cases.map(|(case, _)| build.icmp(LLVMIntEQ, tested, build.splat(case, code.tile.lanes)));
            let hit = hits.fold(code.mask_type().zero(), |any, hit| build.or(any, hit));
            if is_first { build.not(hit) } else { hit }
        };
        mask::and(build, values.mask.parts[part], taken)
    };
    Mask { parts: (0..code.tile.parts()).map(lanes).collect(), occupied: false }
}
