//! Work on whole vectors from load to store, which the vectoriser may leave in memory's order.

use super::Generator;
use super::expression::{convert, wrapping};
use super::scope::{Flow, Level};
use crate::case::IN_BYTES;
use crate::node::Node;
use crate::types::{Class, Type};

impl Generator {
    /// A vector of `in`, mostly the one after that of the work-item before.
    fn whole_vector(&mut self, ty: Type) -> Node {
        let stored = if ty.is_float() || self.chance(20) { Type { class: Class::Signed, bits: 8, ..ty } } else { ty };
        let length = IN_BYTES / (stored.element_bytes() * stored.width);
        let items = self.geometry.items();
        let index = if items < length && self.chance(60) {
            Node::new("item + (@)", [self.index_below(length - items + 1, Level::Group, 1)])
        } else {
            self.index_below(length, Level::Item, 2)
        };
        let load = Node::new(format!("vload{}(@, (global const {} *)in)", ty.width, stored.element()), [index]);
        convert(load, stored, ty)
    }

    /// An assignment to `sum` that treats all its members alike.
    fn whole_step(&mut self, sum: &str, ty: Type) -> Node {
        let level = self.level_from(Level::Group);
        let other = match self.rng.u8(..6) {
            0 => convert(self.expression(ty.element(), level, 1), ty.element(), ty),
            1 => self.expression(ty, level, 1),
            _ => self.whole_vector(ty),
        };
        let template = match self.rng.u8(..8) {
            0 => format!("({sum} < other ? {sum} : other)"),
            1 if ty.is_float() => format!("fma({sum}, {}, other)", ty.literal("0.5f")),
            2 if ty.is_float() => format!("fabs({sum}) - floor(other)"),
            1 => format!("{}({sum}, other)", self.pick(&["max", "add_sat", "rotate", "mul_hi"])),
            2 => format!("clz({sum}) ^ other / {}", ty.literal(3)),
            _ => wrapping(ty, self.pick(&["+", "+", "-", "*"])).replacen('@', sum, 1).replace('@', "other"),
        };
        let step = Node::new(format!("{{\n{ty} other = @;\n{sum} = {template};\n}}\n"), [other]);
        if self.chance(25) { Node::new("if (@) @", [self.condition(Level::Item, 1), step]) } else { step }.or_nothing()
    }

    pub(super) fn whole_vectors(&mut self, flow: &Flow) -> Node {
        let slot = self.typed.ty;
        let width = if slot.is_vector() { slot.width } else { self.pick(&[2, 4, 8, 16]) };
        let (ty, sum, i) = (self.any_type().with_width(width), self.fresh("sum"), self.fresh("i"));
        let mut parts = vec![self.whole_vector(ty), self.whole_step(&sum, ty)];
        let level = if self.chance(70) { Level::Group } else { Level::Item };
        let trips = self.index_below(4, level, 1);
        let body = self.with_counter(&i, 3, Level::Group, |it| it.whole_step(&sum, ty));
        parts.push(Node::new(format!("for (int {i} = 0, end = @; {i} <= end; {i}++) {{\n@}}\n"), [trips, body]));
        parts.push(if slot.is_vector() && self.chance(75) {
            self.store_typed(convert(Node::text(&sum), ty, slot))
        } else {
            self.keep(Node::text(&sum), ty, Level::Item, flow)
        });
        Node::new(format!("{{\n{ty} {sum} = @;\n@@@}}\n"), parts)
    }
}
