//! An indexed, acyclic view of a function's control flow.
//!
//! Nodes are in a topological order in which each loop, and all that a node dominates within its loop, is one range.
//! A loop's back edge leads to a virtual `Repeat` node, which leads to all the loop's exits: what repeats will leave
//! by one of them in the end. Every return leads to the virtual `End`.

use rustc_hash::FxHashMap;
use weft_llvm::{Block, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Block(Block),
    /// The end of the loop with this header.
    Repeat(usize),
    End,
}

pub struct Node {
    pub kind: Kind,
    /// Without repeats; all are later nodes.
    pub successors: Vec<usize>,
    pub predecessors: Vec<usize>,
    /// The nearest dominator that lies in no loop which this node is outside of.
    pub scope: usize,
    pub post_dominator: usize,
    /// The header of the innermost loop.
    pub in_loop: Option<usize>,
    /// For a loop's header, its `Repeat`.
    pub repeat: Option<usize>,
}

pub struct Cfg {
    pub nodes: Vec<Node>,
    index: FxHashMap<Block, usize>,
}

/// The reachable blocks, numbered in reverse post-order.
struct Graph {
    blocks: Vec<Block>,
    predecessors: Vec<Vec<usize>>,
    dominator: Vec<usize>,
}

impl Graph {
    fn new(function: Value) -> Self {
        let blocks = reverse_post_order(function.entry(), Block::successors);
        let number: FxHashMap<_, _> = blocks.iter().copied().zip(0..).collect();
        let mut predecessors = vec![Vec::new(); blocks.len()];
        for (from, block) in blocks.iter().enumerate() {
            block.successors().iter().for_each(|to| predecessors[number[to]].push(from));
        }
        // Back edges of a reducible graph change no dominator, so one pass is enough.
        let mut dominator = vec![0; blocks.len()];
        for node in 1..blocks.len() {
            let forward = predecessors[node].iter().copied().filter(|&from| from < node);
            dominator[node] = forward.reduce(|a, b| meet(a, b, |a, b| a > b, |n| dominator[n])).unwrap_or(0);
        }
        Self { blocks, predecessors, dominator }
    }

    /// Each block's innermost header, and each header's next outer one. `None` unless all loops have one entry and
    /// one back edge.
    fn loops(&self) -> Option<[Vec<Option<usize>>; 2]> {
        let count = self.blocks.len();
        let (mut inner, mut outer) = (vec![None; count], vec![None; count]);
        let mut seen = vec![usize::MAX; count];
        for header in 0..count {
            let mut work: Vec<_> = self.predecessors[header].iter().copied().filter(|&from| from >= header).collect();
            work.dedup();
            match work.len() {
                0 => continue,
                1 => outer[header] = inner[header].replace(header),
                _ => return None,
            }
            seen[header] = header;
            while let Some(node) = work.pop() {
                if node < header {
                    return None;
                }
                if std::mem::replace(&mut seen[node], header) != header {
                    inner[node] = Some(header);
                    work.extend(&self.predecessors[node]);
                }
            }
        }
        Some([inner, outer])
    }
}

/// The common ancestor of two nodes in a tree, where `deeper` tells which one cannot be it.
fn meet(mut a: usize, mut b: usize, deeper: fn(usize, usize) -> bool, parent: impl Fn(usize) -> usize) -> usize {
    while a != b {
        if deeper(a, b) { a = parent(a) } else { b = parent(b) }
    }
    a
}

pub fn reverse_post_order(entry: Block, successors: impl Fn(Block) -> Vec<Block>) -> Vec<Block> {
    let mut seen = rustc_hash::FxHashSet::from_iter([entry]);
    let (mut stack, mut order) = (vec![(entry, successors(entry))], Vec::new());
    while let Some((block, rest)) = stack.last_mut() {
        match rest.pop() {
            Some(next) if seen.insert(next) => stack.push((next, successors(next))),
            Some(_) => {}
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

impl Cfg {
    /// Needs LLVM's `loop-simplify` form. `None` for irreducible control flow.
    pub fn new(function: Value) -> Option<Self> {
        let graph = Graph::new(function);
        let [inner, outer] = graph.loops()?;
        let nest = |node: usize| std::iter::successors(inner[node], |&header| outer[header]);

        let mut scope = graph.dominator.clone();
        let mut children = vec![Vec::new(); scope.len()];
        for node in 1..scope.len() {
            let left = nest(scope[node]).filter(|&header| nest(node).all(|own| own != header)).last();
            if let Some(header) = left {
                scope[node] = graph.dominator[header];
            }
            children[scope[node]].push(node);
        }

        let mut cfg = Self { nodes: Vec::new(), index: FxHashMap::default() };
        let mut place = vec![0; scope.len()];
        let mut stack = vec![(0, false)];
        while let Some((node, closing)) = stack.pop() {
            let here = cfg.nodes.len();
            if closing {
                cfg.nodes[place[node]].repeat = Some(here);
                cfg.push(Kind::Repeat(place[node]), here - 1, Some(place[node]));
                continue;
            }
            place[node] = here;
            cfg.index.insert(graph.blocks[node], here);
            cfg.push(Kind::Block(graph.blocks[node]), place[scope[node]], inner[node].map(|header| place[header]));
            if inner[node] == Some(node) {
                stack.push((node, true));
            }
            stack.extend(children[node].iter().rev().map(|&child| (child, false)));
        }
        cfg.push(Kind::End, 0, None);
        cfg.connect();
        Some(cfg)
    }

    fn push(&mut self, kind: Kind, scope: usize, in_loop: Option<usize>) {
        let (successors, predecessors) = (Vec::new(), Vec::new());
        self.nodes.push(Node { kind, successors, predecessors, scope, post_dominator: 0, in_loop, repeat: None });
    }

    fn connect(&mut self) {
        let end = self.end();
        for node in 0..end {
            let mut successors: Vec<_> = match self.nodes[node].kind {
                Kind::Block(block) => block.successors().into_iter().map(|to| self.target(node, to)).collect(),
                Kind::Repeat(header) => self.nodes[header..node]
                    .iter()
                    .flat_map(|n| &n.successors)
                    .copied()
                    .filter(|&to| to > node)
                    .collect(),
                Kind::End => Vec::new(),
            };
            successors.sort_unstable();
            successors.dedup();
            if successors.is_empty() {
                successors.push(end);
            }
            if self.block(node).is_some() {
                successors.iter().for_each(|&to| self.nodes[to].predecessors.push(node));
            }
            self.nodes[node].successors = successors;
        }
        self.nodes[end].post_dominator = end;
        for node in (0..end).rev() {
            let successors = self.nodes[node].successors.iter().copied();
            let first = successors.reduce(|a, b| meet(a, b, |a, b| a < b, |n| self.nodes[n].post_dominator));
            self.nodes[node].post_dominator = first.unwrap_or(end);
        }
    }

    pub fn end(&self) -> usize {
        self.nodes.len() - 1
    }

    pub fn node_of(&self, block: Block) -> Option<usize> {
        self.index.get(&block).copied()
    }

    /// Where the edge from `from` to `to` leads in this view.
    pub fn target(&self, from: usize, to: Block) -> usize {
        let to = self.index[&to];
        if to > from { to } else { self.nodes[to].repeat.unwrap_or(to) }
    }

    pub fn block(&self, node: usize) -> Option<Block> {
        if let Kind::Block(block) = self.nodes[node].kind { Some(block) } else { None }
    }

    pub fn blocks(&self) -> impl Iterator<Item = (usize, Block)> {
        (0..self.end()).filter_map(|node| Some((node, self.block(node)?)))
    }

    /// What the node's branch tests.
    pub fn condition(&self, node: usize) -> Option<Value> {
        self.block(node)?.terminator()?.condition()
    }

    /// Each loop's header and `Repeat`.
    pub fn loops(&self) -> impl Iterator<Item = (usize, usize)> {
        self.nodes.iter().enumerate().filter_map(|(header, node)| Some((header, node.repeat?)))
    }

    /// Whether all that runs the node's scope goes on to run the node.
    pub fn follows_scope(&self, node: usize) -> bool {
        let mut at = self.nodes[node].scope;
        while at < node {
            at = self.nodes[at].post_dominator;
        }
        at == node
    }

    /// The nodes whose branches decide how often the loop runs.
    pub fn loop_controls(&self, header: usize) -> impl Iterator<Item = usize> {
        let repeat = self.nodes[header].repeat.unwrap_or(header);
        (header..repeat).filter(move |&node| self.nodes[node].post_dominator > repeat && self.condition(node).is_some())
    }

    /// The nodes that run, or run again, depending on the branch of `node`.
    pub fn controlled_by(&self, node: usize) -> Vec<usize> {
        let stop = self.nodes[node].post_dominator;
        let mut seen = rustc_hash::FxHashSet::default();
        let mut work = self.nodes[node].successors.clone();
        let mut found = Vec::new();
        while let Some(next) = work.pop() {
            if next != stop && seen.insert(next) {
                found.push(next);
                work.extend(&self.nodes[next].successors);
                if let Kind::Repeat(header) = self.nodes[next].kind {
                    work.push(header);
                }
            }
        }
        found
    }
}
