//! Integers of 128 bits, which is what `long long` and `1ULL` are in OpenCL C.

use super::Generator;
use super::scope::{Flow, Level};
use crate::node::Node;
use crate::types::{FLOAT, Type, ULONG, WIDE};

impl Generator {
    /// An unsigned value of any magnitude.
    fn wide_operand(&mut self) -> Node {
        let level = self.level_from(Level::Group);
        let template = self.pick(&[
            "(@ * 1ULL << 64 | @)",
            "(@ * 1ULL * @)",
            "(@ * 0x9e3779b97f4a7c15ULL >> @ % 128)",
            "(@ + 0ULL)",
        ]);
        let operands: Vec<_> = template.matches('@').map(|_| self.expression(ULONG, level, 1)).collect();
        Node::new(template, operands).or_text("3ULL")
    }

    pub(super) fn wide_arithmetic(&mut self, flow: &Flow) -> Node {
        let unsigned = WIDE.unsigned();
        let (ty, real) = (self.pick(&[WIDE, unsigned]), self.pick(&[16, 32, 32, 64, 64]));
        let (real, divide) = (Type { bits: real, ..FLOAT }, self.pick(&["/", "%"]));
        let result = match self.rng.u8(..10) {
            0..=2 => format!("({ty})left {divide} ({ty})right"),
            3 => format!("({ty})left {divide} {}", self.pick(&["10", "2147483647", "0x10000000000000001LL"])),
            4 => format!("left {} right", self.pick(&["+", "-", "*", "<<"])),
            5 => format!("({ty})left < ({ty})right ? left : ({ty})left >> (int)right"),
            6 | 7 => format!("as_{}(({real})({ty})left)", real.unsigned()),
            _ => format!("({ty})(({real})({ty})left * ({real}){})", self.pick(&["0.75f", "-3.0f", "1e-12f"])),
        };
        let kept = self.keep(Node::text("(ulong)wide + 3 * (ulong)(wide >> 64)"), ULONG, Level::Item, flow);
        let template = format!("{{\n{unsigned} left = @, right = @, wide = {result};\n@}}\n");
        Node::new(template, [self.wide_operand(), self.wide_operand(), kept])
    }
}
