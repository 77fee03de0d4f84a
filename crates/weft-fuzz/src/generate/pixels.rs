//! Arithmetic on bytes that have become `int`s, at places that are clamped to a border, as in a filter of pictures.

use super::Generator;
use super::scope::{Flow, Level};
use crate::node::Node;
use crate::types::UINT;

/// With no more levels than this, nothing overflows.
const DEPTH: u32 = 3;

impl Generator {
    pub(super) fn filter_pixels(&mut self, flow: &Flow) -> Node {
        let last = self.rng.usize(1..=self.geometry.items().min(500));
        let value = self.pixel_expression(last, DEPTH);
        self.keep(Node::new("(uint)(@)", [value]), UINT, Level::Item, flow)
    }

    fn pixel_expression(&mut self, last: usize, depth: u32) -> Node {
        if depth == 0 {
            return self.pixel(last);
        }
        let [a, b] = [(); 2].map(|()| self.pixel_expression(last, depth - 1));
        let (weight, shift) = (self.pick(&[2, 3, 64, 127, -2, -127]), self.rng.u8(..10));
        let limit = self.pick(&[0, 255, 255, -1, 32767, 32768, 65535, -32768]);
        let template = match self.rng.u8(..12) {
            0 | 1 => "(@ + @)".into(),
            2 => "(@ - @)".into(),
            3 => format!("(@ * {weight} + @)"),
            4 => format!("((@ + @) >> {shift})"),
            5 => "min(@, @)".into(),
            6 => "max(@, @)".into(),
            7 => format!("min(@ + @, {limit})"),
            8 => format!("max(@ - @, {limit})"),
            9 => "(int)abs(@ - @)".into(),
            10 => format!("(@ {} @)", self.pick(&["&", "|"])),
            _ => format!("((int)item < {} ? @ : @)", self.rng.usize(..=last)),
        };
        Node::new(template, [a, b]).or_child(0).or_child(1)
    }

    fn pixel(&mut self, last: usize) -> Node {
        let (ty, place) = (self.pick(&["uchar", "uchar", "char"]), format!("(int)item + {}", self.rng.i32(-3..=3)));
        let index = match self.rng.u8(..3) {
            0 => format!("clamp({place}, 0, {last})"),
            1 => format!("min((int)abs({place}), {last})"),
            _ => format!("({place} < 0 || {place} > {last} ? 0 : {place})"),
        };
        Node::text(format!("(int)((global const {ty} *)in)[{index}]"))
    }
}
