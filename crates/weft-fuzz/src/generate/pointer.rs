//! Memory reached through pointers that are themselves computed, stored or cast.

use super::expression::wrapping;
use super::scope::{Flow, Level, Shape, Within};
use super::{Feature, Generator};
use crate::node::Node;
use crate::types::UINT;

impl Generator {
    /// The address of a `uint` that this work-item may change: private, or in any space that generic pointers reach.
    pub(super) fn pointer(&mut self) -> Node {
        let mut private = || {
            let places: Vec<_> = (0..4).map(|_| self.writable(Level::Item)).collect();
            // An element of a vector has no address.
            let place = places.into_iter().find(|place| place.ty == UINT && !place.node.to_string().contains(".s"));
            Node::new(
                "&@",
                [place.map(|place| place.node).unwrap_or_else(|| Node::text(&self.scope.variables[0].name))],
            )
        };
        let (first, mut second) = (private(), private());
        if self.has(Feature::GenericPointers) && self.scope.within == Within::Kernel && self.chance(60) {
            second = Node::new("(uint *)&@", [self.own_word(1)]);
        }
        let condition = self.condition(Level::Item, 1);
        Node::new("(@ ? (uint *)@ : @)", [condition, first, second]).or_child(1).or_child(2)
    }

    pub(super) fn through_pointer(&mut self, flow: &Flow) -> Node {
        let update = [Node::text("*to"), self.expression(UINT, Level::Item, 1)];
        let update = Node::new(wrapping(UINT, self.pick(&["+", "*", "^"])), update);
        match self.rng.u8(..6) {
            0 => {
                let parts = [self.pointer(), self.pointer(), self.index_below(2, Level::Item, 1), update];
                Node::new("{\nuint *both[2] = {@, @};\nuint *to = both[@];\n*to = @;\n}\n", parts)
            }
            1 => self.walk(flow),
            2 | 3 if let Some(statement) = self.reinterpret() => statement,
            _ => Node::new("{\nuint *to = @;\n*to = @;\n}\n", [self.pointer(), update]),
        }
    }

    /// A loop whose variable is a pointer.
    fn walk(&mut self, flow: &Flow) -> Node {
        let (start, steps) = (self.index_below(100_000, Level::Item, 2), self.index_below(6, Level::Item, 1));
        let (step, kept) = (self.pick(&[1, 2, 600]), self.keep(Node::text("*at"), UINT, Level::Item, flow));
        let template =
            format!("for (global const uint *at = in + (@), *end = at + {step} * (@); at != end; at += {step}) @");
        Node::new(template, [start, steps, kept])
    }

    /// Changes a private array of integers through its bytes, or two elements at a time.
    fn reinterpret(&mut self) -> Option<Node> {
        let arrays = self.scope.variables.iter().filter_map(|it| match it.shape {
            Shape::Array(ty, length) if it.level == Level::Item && !ty.is_vector() && !ty.is_float() => {
                Some((it.name.clone(), ty, length))
            }
            _ => None,
        });
        let (name, ty, length) = self.rng.choice(arrays.collect::<Vec<_>>())?;
        let (template, places) = if self.chance(50) {
            (format!("((uchar *){name})[@] ^= ((uchar *){name})[@] + 1;\n"), length * ty.element_bytes())
        } else {
            (format!("vstore2(~vload2(0, {name} + (@)).yx, 0, {name} + (@));\n"), length - 1)
        };
        Some(Node::new(template, [(); 2].map(|()| self.index_below(places, Level::Item, 1))))
    }
}
