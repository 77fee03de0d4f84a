//! Emits the blocks and edges of the schedule.
//!
//! Phis, and the masks of nodes that collect lanes, are stack variables that edges assign to. Each is cleared in its
//! node's scope, and LLVM's `sroa` makes phis of them again.

use rustc_hash::FxHashMap;
use weft_llvm::names::*;
use weft_llvm::{Block, Value};

use super::Widener;
use super::mask::{self, Mask};
use super::schedule::{Step, schedule};
use crate::analysis::cfg::Kind;
use crate::analysis::shape::Sources;
use crate::edit;
use crate::plan::packs::Pack;
use crate::primitive::Primitive;

struct Flow {
    steps: Vec<Step>,
    entries: Vec<Block>,
    /// The nodes that each node is the scope of.
    children: Vec<Vec<usize>>,
    /// For each node that has a mask of its own and has been emitted, that mask.
    masks: FxHashMap<usize, Vec<Value>>,
    mask_variables: FxHashMap<usize, Vec<Value>>,
    /// For each phi, a variable for each leading part.
    phi_variables: FxHashMap<Value, Vec<(usize, Value)>>,
}

impl Widener<'_> {
    pub(super) fn emit_function(&mut self) {
        let cfg = &self.facts.cfg;
        let mut flow = Flow {
            steps: schedule(cfg, &self.facts.shapes, &self.tile),
            entries: cfg.nodes.iter().map(|_| self.function.append_block("")).collect(),
            children: vec![Vec::new(); cfg.nodes.len()],
            masks: FxHashMap::from_iter([(0, self.box_mask().parts)]),
            mask_variables: FxHashMap::default(),
            phi_variables: FxHashMap::default(),
        };
        (1..cfg.end()).for_each(|node| flow.children[cfg.nodes[node].scope].push(node));
        self.build.br(flow.entries[0]);
        for (node, info) in cfg.nodes.iter().enumerate() {
            flow.entries[node].move_after(self.build.block());
            self.build.seek_end(flow.entries[node]);
            self.cache.clear();
            match info.kind {
                Kind::End => _ = self.build.ret(None),
                Kind::Repeat(header) => {
                    self.enter(&mut flow, node);
                    self.build.br(flow.entries[header]);
                }
                Kind::Block(block) => {
                    self.enter(&mut flow, node);
                    self.emit_block(&mut flow, node, block);
                }
            }
        }
    }

    /// Finds the node's mask, and skips the node if it should.
    fn enter(&mut self, flow: &mut Flow, node: usize) {
        let step = &flow.steps[node];
        if step.mask == node && node > 0 {
            let loaded = flow.mask_variables[&node].iter().map(|&variable| self.build.load(self.mask_type(), variable));
            flow.masks.insert(node, loaded.collect());
        }
        self.mask = Mask { parts: flow.masks[&step.mask].clone(), occupied: false };
        if let Some(skip) = step.next(&[]).filter(|_| step.guarded) {
            let body = self.function.append_block("");
            body.move_after(self.build.block());
            self.build.cond_br(self.any_of(&self.mask, Sources::NONE, 0), body, flow.entries[skip]);
            self.build.seek_end(body);
        }
        self.mask.occupied = step.occupied;
    }

    fn emit_block(&mut self, flow: &mut Flow, node: usize, block: Block) {
        for child in flow.children[node].clone() {
            self.declare_variables(flow, child);
        }
        for inst in block.instructions() {
            if inst.is(LLVMPHI) {
                for &(part, variable) in &flow.phi_variables[&inst] {
                    self.define(
                        inst,
                        self.shape(inst).sources,
                        part,
                        self.build.load(variable.allocated_type(), variable),
                    );
                }
            } else if inst.is_terminator() {
                self.build.locate(Some(inst));
                self.emit_terminator(flow, node, inst);
            } else {
                self.emit_instruction(inst);
            }
        }
    }

    fn declare_variables(&mut self, flow: &mut Flow, node: usize) {
        let cleared = |value: Value| {
            let variable = edit::variable(self.function, value.ty());
            self.build.store(value, variable);
            variable
        };
        if flow.steps[node].mask == node {
            flow.mask_variables
                .insert(node, (0..self.tile.parts()).map(|_| cleared(self.mask_type().zero())).collect());
        }
        for phi in self.facts.cfg.block(node).map(Block::phis).unwrap_or_default() {
            let shape = self.shape(phi);
            let ty = match self.packs.of(phi) {
                Some(pack) => self.holders(pack).contains(&phi).then(|| phi.ty().vector(pack.width)),
                None if shape.is_varying() => Some(self.wide_type(phi.ty())),
                None => Some(phi.ty()),
            };
            let variable = |part| Some((part, cleared(ty?.poison())));
            flow.phi_variables.insert(phi, self.leaders(shape.sources).filter_map(variable).collect());
        }
    }

    fn emit_terminator(&mut self, flow: &Flow, node: usize, end: Value) {
        let (cfg, step) = (&self.facts.cfg, &flow.steps[node]);
        let mut targets = end.successors();
        targets.sort_by_key(|&to| cfg.target(node, to));
        targets.dedup();
        let next = |targets: &[usize]| flow.entries[step.next(targets).unwrap_or(cfg.end())];
        let Some(condition) = end.condition().filter(|_| !step.diverges) else {
            for &to in &targets {
                let lanes = if targets.len() > 1 { self.lanes_along(end, to) } else { self.mask.clone() };
                self.send(flow, node, to, &lanes);
            }
            self.build.br(next(&cfg.nodes[node].successors));
            return;
        };

        let mut condition = self.scalar(condition, 0);
        if !self.mask.occupied {
            condition = self.build.freeze(condition);
        }
        let branch = self.build.copy(end);
        branch.set_operand(0, condition);
        branch.set_metadata("llvm.loop", None);
        if end.is(LLVMBr) && Primitive::of(end.operand(0)) == Some(Primitive::Any) {
            edit::weigh(branch, [1, 2000]);
        }
        for to in targets {
            let edge = self.function.append_block("");
            edge.move_after(self.build.block());
            branch.replace_operand(to.as_value(), edge.as_value());
            self.build.seek_end(edge);
            self.aside(|this| this.send(flow, node, to, &this.mask.clone()));
            self.build.br(next(&[cfg.target(node, to)]));
        }
    }

    /// The lanes that a divergent branch sends to `to`.
    fn lanes_along(&mut self, end: Value, to: Block) -> Mask {
        let parts = 0..self.tile.parts();
        let lanes = |part| {
            let tested = self.frozen_vector(end.operand(0), part);
            let build = &self.build;
            let first = end.successors()[0] == to;
            let taken = if end.is(LLVMBr) {
                if first { tested } else { build.not(tested) }
            } else {
                // The default takes what goes nowhere else.
                let cases = end.cases().into_iter().filter(|&(_, target)| (target == to) != first);
                let hits = cases.map(|(case, _)| build.icmp(LLVMIntEQ, tested, build.splat(case, self.tile.lanes)));
                let hit = hits.fold(self.mask_type().zero(), |any, hit| build.or(any, hit));
                if first { build.not(hit) } else { hit }
            };
            mask::and(build, self.mask.parts[part], taken)
        };
        Mask { parts: parts.map(lanes).collect(), occupied: false }
    }

    /// Sends `lanes` along the edge from `node` to `to`.
    fn send(&mut self, flow: &Flow, node: usize, to: Block, lanes: &Mask) {
        let cfg = &self.facts.cfg;
        let (target, Some(from), Some(own)) = (cfg.target(node, to), cfg.block(node), cfg.node_of(to)) else { return };
        let is_header = cfg.nodes[own].repeat.is_some();
        // A loop's header starts afresh with the lanes of one edge.
        for collector in [Some(target), (own != target).then_some(own)].into_iter().flatten() {
            for (&variable, &more) in flow.mask_variables.get(&collector).into_iter().flatten().zip(&lanes.parts) {
                let all =
                    if is_header { more } else { mask::or(&self.build, self.build.load(more.ty(), variable), more) };
                self.build.store(all, variable);
            }
        }
        let replaces = is_header || flow.steps[target].direct;
        for phi in to.phis() {
            if let Some(pack) = self.packs.of(phi) {
                if pack.anchor == phi {
                    self.send_pack(flow, pack, from, (!replaces).then_some(lanes));
                }
                continue;
            }
            let Some(value) = phi.incoming_from(from).filter(|value| !value.is_undef()) else { continue };
            let shape = self.shape(phi);
            for &(part, variable) in &flow.phi_variables[&phi] {
                let mut new = if shape.is_varying() { self.vector(value, part) } else { self.scalar(value, part) };
                if !replaces {
                    let old = self.build.load(new.ty(), variable);
                    new = if shape.is_varying() {
                        self.blend(self.lanes_of(lanes, shape.sources, part), new, old)
                    } else {
                        self.build.select(self.any_of(lanes, shape.sources, part), new, old)
                    };
                }
                self.build.store(new, variable);
            }
        }
    }

    /// Assigns a pack of phis its values for the edge `from`, in `lanes` or else in all.
    fn send_pack(&mut self, flow: &Flow, pack: &Pack, from: Block, lanes: Option<&Mask>) {
        let column: Option<Vec<_>> = pack.members.iter().map(|member| member.incoming_from(from)).collect();
        let Some(column) = column else { return };
        let sources = self.shape(pack.anchor).sources;
        for (number, part) in self.leaders(sources).enumerate() {
            let chunks = self.chunks(pack, &column, part);
            let masks = lanes.map(|lanes| self.repeat_lanes(pack, self.lanes_of(lanes, sources, part)));
            for (at, mut new) in chunks.into_iter().enumerate() {
                let variable = flow.phi_variables[&pack.members[at]][number].1;
                if let Some(masks) = &masks {
                    new = self.blend(masks[at], new, self.build.load(new.ty(), variable));
                }
                self.build.store(new, variable);
            }
        }
    }
}
