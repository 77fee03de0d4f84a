//! Pointers that reach the buffer `out` without coming from its argument.

use super::Generator;
use super::scope::{Flow, Level};
use crate::node::Node;
use crate::types::UINT;

impl Generator {
    /// Declares `linked`, which equals `out`. A kernel gets it in one way only, so that no way hides another.
    pub(super) fn declare_link(&mut self) -> Node {
        let (kernel, pointer) = (&self.name, "global uint *");
        let ways = [
            ("", "links[0]".to_string()),
            ("", format!("({pointer})((global ulong *)links)[0]")),
            ("", format!("({pointer})vload2(0, (global ulong *)links).x")),
            ("", format!("({pointer})address")),
            ("", format!("{kernel}_follow(links)")),
            (&format!("{kernel}_link copied = *(global {kernel}_link *)links;\n"), "copied.to".into()),
        ];
        let (before, value) = &ways[self.rng.usize(..ways.len())];
        Node::text(format!("{before}{pointer}linked = {value};\n")).defining("linked")
    }

    pub(super) fn link_helpers(&self) -> [Node; 2] {
        let (follow, link) = (format!("{}_follow", self.name), format!("{}_link", self.name));
        let function = format!(
            "__attribute__((noinline)) global uint *{follow}(global uint *global *from) {{\nreturn *from;\n}}\n"
        );
        let structure = format!("typedef struct {{\nglobal uint *to;\nuint rest[5];\n}} {link};\n");
        [Node::text(function).defining(&follow), Node::text(structure).defining(&link)]
    }

    /// Uses one word by both its names in turn.
    pub(super) fn through_link(&mut self, flow: &Flow) -> Node {
        let (written, read) = self.pick(&[("linked", "out"), ("out", "linked")]);
        let bound = if flow.trips == 1 && self.chance(50) { "n".into() } else { self.rng.u8(1..4).to_string() };
        let template = format!(
            "{{\nint own = @;\nuint step = @, total = {read}[own];\n\
             for (int round = 0; round < {bound}; round++) {{\n{written}[own] += step;\ntotal += {read}[own];\n}}\n@}}\n"
        );
        let total = self.keep(Node::text("total"), UINT, Level::Item, flow);
        Node::new(template, [self.own_index(1), self.expression(UINT, Level::Item, 1), total])
    }
}
