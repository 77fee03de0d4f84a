//! Sub-group calls whose lanes depend on control flow.
//!
//! Weft defines them as the lanes that the source's structure brings there together: in the same iteration of each
//! loop around the call, and all again after a loop or a branch.

use super::scope::{Flow, Level, Within};
use super::{Feature, Generator};
use crate::node::Node;
use crate::types::{INT, Type, UINT};

/// The lanes of a sub-group leave a loop at up to this many times.
pub const KEYS: usize = 4;

impl Generator {
    pub(super) fn may_call_with_active_lanes(&self, flow: &Flow) -> bool {
        flow.is_structured && self.has(Feature::DivergentSubGroups)
    }

    /// The template and the type of a function that any lanes may call.
    pub(super) fn active_lanes_function(&mut self) -> (String, Type) {
        match self.rng.u8(..6) {
            0 => ("sub_group_ballot(@ | 1).x".into(), UINT),
            1 => ("sub_group_broadcast_first(@)".into(), UINT),
            2 => ("(@ ^ (sub_group_elect() != 0))".into(), INT),
            _ => {
                let (call, ty, _) = self.reduction();
                (format!("sub_group_non_uniform_{call}"), ty)
            }
        }
    }

    pub(super) fn active_lanes_call(&mut self, flow: &Flow) -> Node {
        let (call, ty) = self.active_lanes_function();
        let call = Node::new(call, [self.expression(ty, Level::Item, 0)]);
        self.keep(call, ty, Level::Item, flow).or_nothing()
    }

    /// A call that shows whether the lanes have come together again.
    pub(super) fn call_after_parting(&mut self, flow: &Flow) -> Node {
        let may_be_partial = self.may_call_with_active_lanes(flow);
        if flow.level <= Level::SubGroup && !(may_be_partial && self.chance(50)) {
            self.sub_group_call(flow).or_nothing()
        } else if may_be_partial {
            self.active_lanes_call(flow)
        } else {
            Node::default()
        }
    }

    /// A loop that lanes leave at different times, each after a call with those that leave with it.
    pub(super) fn parting_loop(&mut self, flow: &Flow) -> Node {
        let inner = flow.nested(Level::Item).repeated(KEYS);
        let [key, done, i] = ["key", "done", "i"].map(|prefix| self.fresh(prefix));
        let is_first = format!("sub_group_broadcast_first({key}) == {key}");
        let (counted, is_due) = (format!("for (int {i} = 0; {i} < {KEYS}; {i}++)"), format!("{i} >= {key}"));
        let mut forms = vec![
            (format!("while (!{done})"), &is_first, format!("{done} = 1")),
            (format!("for (int {i} = 0; !{done}; {i}++)"), &is_due, format!("{done} = 1")),
            ("for (;;)".into(), &is_first, "break".into()),
            (counted.clone(), &is_due, "break".into()),
            (counted.clone(), &is_due, "continue".into()),
        ];
        if let Some((jump, _)) =
            flow.jumps.iter().find(|(jump, level)| jump.starts_with("return") && *level == Level::Item)
        {
            forms.push((counted.replace(&format!("< {KEYS}"), "< 2"), &is_due, jump.clone()));
        }
        let (head, leaves, jump) = self.pick(&forms);
        let mut leaving = vec![self.active_lanes_call(&inner)];
        if jump == "return" && self.scope.within == Within::Kernel {
            leaving.extend(self.observe_all());
        }
        let [before, after] =
            [(); 2].map(|()| if self.chance(35) { self.active_lanes_call(&inner) } else { Node::default() });
        let template =
            format!("{{\nint {key} = @ % {KEYS}, {done} = 0;\n{head} {{\n@if ({leaves}) {{\n@{jump};\n}}\n@}}\n@}}\n");
        let key = self.expression(UINT, Level::Item, 1);
        Node::new(template, [key, before, Node::join(leaving, ""), after, self.call_after_parting(flow)])
    }
}
