//! Branches, loops and jumps.

use super::Generator;
use super::scope::{Flow, Level, Within};
use super::statement::MAX_TRIPS;
use crate::node::Node;
use crate::types::UINT;

impl Generator {
    fn inner_flow(&mut self, flow: &Flow) -> Flow {
        flow.nested(self.level_from(flow.level))
    }

    pub(super) fn branch(&mut self, flow: &Flow) -> Node {
        let inner = self.inner_flow(flow);
        let (condition, then) = (self.condition(inner.level, 2), self.block(&inner));
        if self.chance(55) {
            return Node::new("if (@) {\n@}\n", [condition, then]).or_child(1);
        }
        Node::new("if (@) {\n@} else {\n@}\n", [condition, then, self.block(&inner)]).or_child(1).or_child(2)
    }

    /// An `int` from 0 to `greatest`.
    fn trip_count(&mut self, greatest: usize, level: Level) -> Node {
        // Uniform bounds with divergent exits are a case of their own.
        let level = if self.chance(35) { Level::Group } else { level };
        let count = match self.rng.u8(..4) {
            0 => Node::text(self.rng.usize(1..=greatest)),
            _ => Node::new("(int)(@)", [self.index_below(greatest + 1, level, 2)]),
        };
        count.or_text(greatest)
    }

    pub(super) fn counted_loop(&mut self, flow: &Flow) -> Node {
        let trips = self.rng.usize(2..=(MAX_TRIPS / flow.trips).min(9));
        let inner = self.inner_flow(flow).repeated(trips).catching("break").catching("continue");
        let (i, level) = (self.fresh("i"), inner.level);
        let (mut head, mut greatest) = (self.trip_count(trips, level), trips - 1);
        let template = match self.rng.u8(..8) {
            0 => format!("for (int {i} = @ - 1; {i} >= 0; {i}--) {{\n@}}\n"),
            1 => format!("for (int {i} = @; {i} < {trips}; {i} += {}) {{\n@}}\n", self.rng.u8(1..=3)),
            2 => {
                head = self.condition(level, 1);
                format!("{{\nint {i} = -1;\nwhile (++{i} < {trips} && @) {{\n@}}\n}}\n")
            }
            3 => {
                head = self.condition(level, 1);
                let body = self.with_counter(&i, greatest, level, |it| it.block(&inner));
                let template = format!("{{\nint {i} = 0;\ndo {{\n@}} while (++{i} < {trips} && @);\n}}\n");
                return Node::new(template, [body, head]).or_child_unless(0, &["break", "continue", &i]);
            }
            // Each work-item takes every so many elements.
            4 if level == Level::Item && self.scope.within == Within::Kernel => {
                let items = self.geometry.items();
                greatest = self.rng.usize(..items * trips);
                head = Node::text(greatest + 1);
                format!("for (int {i} = item; {i} < @; {i} += {items}) {{\n@}}\n")
            }
            _ => format!("for (int {i} = 0; {i} < @; {i}++) {{\n@}}\n"),
        };
        let body = self.with_counter(&i, greatest, level, |it| it.block(&inner));
        Node::new(template, [head, body]).or_child_unless(1, &["break", "continue", &i])
    }

    /// The inner loop of a matrix product or a filter, which loop interchange and unrolling look for.
    pub(super) fn accumulation(&mut self, flow: &Flow) -> Node {
        let (place, i) = (self.writable(flow.level), self.fresh("i"));
        let by_argument = self.scope.within == Within::Kernel && self.chance(60);
        let trips = if by_argument { self.n as usize } else { self.rng.usize(2..40) };
        let term = self.with_counter(&i, trips - 1, Level::Group, |it| it.input(place.ty, place.level, 2));
        let sum = self.combine(&place.node, term, place.ty);
        let bound = if by_argument { "n".into() } else { trips.to_string() };
        Node::new(format!("for (int {i} = 0; {i} < {bound}; {i}++) @ = @;\n"), [place.node, sum])
    }

    pub(super) fn switch(&mut self, flow: &Flow) -> Node {
        let inner = self.inner_flow(flow).among_labels().catching("break");
        let count = self.rng.usize(2..=5);
        let mut labels: Vec<_> = (0..count + 1).map(|value| format!("case {value}")).collect();
        labels.push("default".into());
        self.rng.shuffle(&mut labels);
        let arm = |label: &String| {
            let end = if self.chance(70) { "break;\n" } else { "" };
            Node::new(format!("{label}: {{\n@{end}}}\n"), [self.block(&inner)]).or_nothing()
        };
        let arms = Node::join(labels[..count].iter().map(arm).collect(), "");
        Node::new(format!("switch (@ % {}) {{\n@}}\n", count + 2), [self.expression(UINT, inner.level, 2), arms])
    }

    pub(super) fn forward_label(&mut self, flow: &Flow) -> Node {
        let label = self.fresh("past");
        let inner = self.inner_flow(flow).among_labels().catching(&format!("goto {label}"));
        let parts = vec![self.block(&inner), self.jump(&inner).or_nothing(), self.block(&inner)];
        Node::new(format!("@{label}:;\n"), [Node::join(parts, "")]).or_child_unless(0, &[&label])
    }

    /// A loop made of `goto`, often with a second entry, which makes it irreducible.
    pub(super) fn backward_label(&mut self, flow: &Flow) -> Node {
        let inner = self.inner_flow(flow).among_labels().repeated(3);
        let (top, middle, left) = (self.fresh("top"), self.fresh("middle"), self.fresh("left"));
        let entry = if self.chance(60) { self.condition(inner.level, 1) } else { Node::text(0) };
        let entry = Node::new(format!("if (@) goto {middle};\n"), [entry]).or_nothing();
        let parts = [entry, self.block(&inner), self.block(&inner), self.condition(inner.level, 1)];
        let template = format!("{{\nint {left} = 3;\n@{top}:;\n@{middle}:;\n@if (--{left} > 0 && @) goto {top};\n}}\n");
        Node::new(template, parts).or_child(1).or_child(2)
    }

    pub(super) fn jump(&mut self, flow: &Flow) -> Node {
        let mut jumps: Vec<_> = flow.jumps.iter().filter(|(_, level)| flow.level <= *level).cloned().collect();
        // A return hides most of what came before it.
        if jumps.len() > 1 && self.chance(75) {
            jumps.retain(|(jump, _)| !jump.starts_with("return"));
        }
        let (jump, level) = self.pick(&jumps);
        let within = self.scope.within;
        let before = match within {
            Within::Kernel if jump == "return" && self.chance(60) => Node::join(self.observe_all(), ""),
            _ if self.budget > 0 && self.chance(30) => self.block(&flow.nested(level)),
            _ => Node::default(),
        };
        Node::new(format!("if (@) {{\n@{jump};\n}}\n"), [self.condition(level, 1), before.or_nothing()])
    }
}
