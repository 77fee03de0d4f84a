//! Works out, from the source's control flow, which lanes take part in each sub-group call.
//!
//! The lanes of a warp may drift apart at any branch, so those that happen to be active say nothing. Instead each block
//! gets its *members*, as a value: the lanes that reach it in this iteration of the loops round it. The card's
//! instructions wait for all their members, so no later change to the control flow can alter the result.

use rustc_hash::FxHashMap;
use weft_ir::Primitive;
use weft_ir::cfg::Cfg;
use weft_ir::primitive::Convergence;
use weft_llvm::names::*;
use weft_llvm::{Block, Builder, Type, Value};

use super::primitives::nvvm;
use super::uniform::Varying;

/// The `members` for which `condition` holds.
pub fn vote(build: &Builder, members: Value, condition: Value) -> Value {
    let votes = nvvm(build, "vote.ballot.sync", &[members, condition]);
    // Other lanes may be at the same instruction, with members of their own.
    if members.as_int() == Some(-1) { votes } else { build.and(votes, members) }
}

/// How the members of a node follow from those of earlier ones.
#[derive(Clone, Copy)]
enum Rule {
    WholeSubGroup,
    SameAs(usize),
    /// Those of this node that take its branch to here.
    BranchOf(usize),
    /// A loop's header: those that enter, and then those that repeat.
    Iteration {
        before: usize,
        latch: usize,
    },
}

/// The rules that give the members of some blocks.
pub struct Members {
    cfg: Cfg,
    varying: Varying,
    rules: FxHashMap<usize, Rule>,
}

impl Members {
    /// `None` if one of the blocks, or one that they follow from, is a join that no rule fits.
    pub fn plan(function: Value, blocks: &[Block]) -> Option<Self> {
        let cfg = Cfg::new(function)?;
        let mut members = Self { varying: Varying::find(&cfg), cfg, rules: FxHashMap::default() };
        blocks.iter().all(|&block| members.add(block)).then_some(members)
    }

    /// Plans one more block, if rules fit it and all that it follows from.
    pub fn add(&mut self, block: Block) -> bool {
        let (mut pending, mut found) = (Vec::from_iter(self.cfg.node_of(block)), FxHashMap::default());
        while let Some(node) = pending.pop() {
            if !self.rules.contains_key(&node) && !found.contains_key(&node) {
                let Some(rule) = self.rule(node) else { return false };
                found.insert(node, rule);
                match rule {
                    Rule::WholeSubGroup => {}
                    Rule::SameAs(earlier) | Rule::BranchOf(earlier) => pending.push(earlier),
                    Rule::Iteration { before, latch } => pending.extend([before, latch]),
                }
            }
        }
        self.rules.extend(found);
        true
    }

    fn block(&self, node: usize) -> Block {
        self.cfg.block(node).expect("only blocks have members")
    }

    fn rule(&self, node: usize) -> Option<Rule> {
        let (cfg, this) = (&self.cfg, &self.cfg.nodes[node]);
        let needs_all = |inst| {
            Primitive::of(inst)
                .is_some_and(|found| matches!(found.convergence(), Convergence::SubGroup | Convergence::Group))
        };
        let diverges = |node| self.varying.branches_at(cfg, node);
        if node == 0 || self.block(node).instructions().into_iter().any(needs_all) {
            return Some(Rule::WholeSubGroup);
        }
        if let Some(repeat) = this.repeat {
            let [latch] = cfg.nodes[repeat].predecessors[..] else { return None };
            let all_repeat_alike = !cfg.loop_controls(node).any(diverges);
            return match all_repeat_alike {
                true => Some(Rule::SameAs(this.scope)),
                false => self.is_two_way(latch, node).then_some(Rule::Iteration { before: this.scope, latch }),
            };
        }
        if cfg.follows_scope(node) || !(this.scope..node).any(diverges) {
            return Some(Rule::SameAs(this.scope));
        }
        if this.predecessors != [this.scope] || !self.is_two_way(this.scope, node) {
            return None;
        }
        let mut others = self.block(this.scope).successors().into_iter().filter(|&other| other != self.block(node));
        Some(if others.all(ends_at_once) { Rule::SameAs(this.scope) } else { Rule::BranchOf(this.scope) })
    }

    /// Whether `from` has a plain branch, and is in the loop that `to` is in.
    fn is_two_way(&self, from: usize, to: usize) -> bool {
        self.block(from).terminator().is_some_and(|end| end.is(LLVMBr))
            && self.cfg.nodes[from].in_loop == self.cfg.nodes[to].in_loop
    }

    /// Emits the members of each block. `all` are the lanes of the sub-group.
    pub fn emit(&self, all: Value) -> FxHashMap<Block, Value> {
        let mut rules: Vec<_> = self.rules.iter().map(|(&node, &rule)| (node, rule)).collect();
        rules.sort_by_key(|&(node, _)| node);
        let mut values = FxHashMap::default();
        for &(node, rule) in &rules {
            let members = match rule {
                Rule::WholeSubGroup => all,
                Rule::SameAs(earlier) => values[&earlier],
                Rule::BranchOf(earlier) => self.taking(values[&earlier], earlier, node),
                Rule::Iteration { before, .. } => {
                    let first = self.block(node).first().expect("a block has a terminator");
                    Builder::before(first).phi(Type::i32(), &[(values[&before], self.block(before))])
                }
            };
            values.insert(node, members);
        }
        for (node, rule) in rules {
            if let Rule::Iteration { latch, .. } = rule {
                values[&node].add_incoming(self.taking(values[&latch], latch, node), self.block(latch));
            }
        }
        values.into_iter().map(|(node, members)| (self.block(node), members)).collect()
    }

    /// Those `members` of `from` that branch to `to`.
    fn taking(&self, members: Value, from: usize, to: usize) -> Value {
        let branch = self.block(from).terminator().expect("a block has a terminator");
        let Some(condition) = branch.condition().filter(|_| self.varying.branches_at(&self.cfg, from)) else {
            return members;
        };
        let build = Builder::before(branch);
        vote(&build, members, if branch.successors()[0] == self.block(to) { condition } else { build.not(condition) })
    }
}

/// Lanes that have ended are not waited for, so these may stay members.
fn ends_at_once(block: Block) -> bool {
    block.first().is_some_and(|first| first.is(LLVMRet))
}
