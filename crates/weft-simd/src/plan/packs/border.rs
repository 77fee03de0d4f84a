//! Counts the shuffles that remain where packs meet other values.

use weft_llvm::Value;
use weft_llvm::names::*;

use super::search::Search;
use super::{Varies, columns, varies};

/// Shuffles at the edge of the packs, of vectors like that of `value`.
pub struct Border {
    pub node: usize,
    pub value: Value,
    pub shuffles: f64,
}

/// The shuffles between the two orders.
pub fn sort(members: usize) -> f64 {
    (members as u32 * members.ilog2()).into()
}

impl Search<'_> {
    pub fn node(&self, value: Value) -> usize {
        value.is_instruction().then(|| self.facts.cfg.node_of(value.block())).flatten().unwrap_or(0)
    }

    pub fn borders(&self, members: &[Value], weights: &[f64]) -> Vec<Border> {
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
            let shuffles = match varies(column, |input| self.facts.shapes.of(input)) {
                Varies::Never => continue,
                Varies::ByMember => 1.0,
                Varies::ByLane => count as f64,
                Varies::ByBoth => sort(count),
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
