//! Operations on arguments for which LLVM defines no result, once a variant has made them constants.

use super::expression::convert;
use super::scope::{Flow, Level};
use super::{Feature, Generator};
use crate::case::{SPECIAL_PARAMETERS, SPECIAL_PARAMETERS_AS_BITS, SpecialArguments};
use crate::node::Node;
use crate::types::{Class, DOUBLE, FLOAT, INT, LONG, Type, UINT, ULONG};

const REALS: [f64; 16] = [
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
    0.0,
    -0.0,
    -1.0,
    -0.5,
    300.5,
    -70000.0,
    2147483648.0,
    -2147483904.0,
    4294967296.0,
    9223372036854775808.0,
    1e30,
    -1e39,
    1e-40,
];
const INTS: [i32; 14] = [0, 0, 0, -1, -1, -1, i32::MIN, i32::MIN, i32::MAX, 5, 32, 64, 128, 1000];
const LONGS: [i64; 6] = [0, -1, i64::MIN, i64::MIN, i64::MAX, 1 << 32];

impl Generator {
    pub(super) fn special_arguments(&mut self) -> SpecialArguments {
        let reals = if self.chance(20) { [0.0, -0.0] } else { [self.pick(&REALS), self.pick(&REALS)] };
        SpecialArguments {
            floats: reals.map(|real| (real as f32).to_bits()),
            double: self.pick(&REALS).to_bits(),
            ints: [self.pick(&INTS), self.pick(&INTS)],
            long: self.pick(&LONGS),
        }
    }

    /// The kernel's further parameters, and the declarations that go with them. Only integers are sure to become constants.
    pub(super) fn special_parameters(&mut self) -> (&'static str, Vec<Node>) {
        let declare = |(ty, name)| Node::text(format!("{ty} {name} = as_{ty}({name}_bits);\n")).defining(name);
        match self.has(Feature::SpecialValues) {
            false => ("", Vec::new()),
            true if self.chance(25) => (SPECIAL_PARAMETERS, Vec::new()),
            true => (SPECIAL_PARAMETERS_AS_BITS, [(FLOAT, "x"), (FLOAT, "y"), (DOUBLE, "z")].map(declare).into()),
        }
    }

    /// Signed arithmetic that overflows. Weft lets that wrap around unless an address or a loop depends on it, so the
    /// result goes to a counter that nothing reads.
    pub(super) fn overflow(&mut self, _: &Flow) -> Node {
        let ty = self.pick(&[INT, INT, LONG]);
        let result = self.pick(&[
            "left + right > left",
            "left * right / 7 % 1000",
            "(left - right) / 4",
            "-left < 0",
            "(long)(left * 3 + right) >> 32",
        ]);
        let left =
            if self.chance(50) { self.special_integer(ty, Level::Item) } else { self.expression(ty, Level::Item, 0) };
        let parts = [
            left,
            self.special_integer(ty, Level::Item),
            self.count(0, Node::text(0), Node::text(format!("(uint)({result})"))),
        ];
        Node::new(format!("{{\n{ty} left = @, right = @;\n@}}\n"), parts)
    }

    pub(super) fn special_value(&mut self, ty: Type, level: Level) -> Node {
        let class = self.pick(&[Class::Signed, Class::Unsigned]);
        let integer = Type { class, bits: self.pick(&[8, 16, 32, 32, 32, 64]), width: self.pick(&[1, 1, 1, 1, 2, 4]) };
        let (node, from) = match self.rng.u8(..10) {
            0..=2 => (self.cast_out_of_range(integer, level), integer),
            3..=5 => {
                let dividend = if self.chance(50) {
                    self.special_integer(integer, level)
                } else {
                    self.expression(integer, level, 0)
                };
                let operands = [dividend, self.special_integer(integer, level)];
                // Clang folds a division of two literals itself, and one by zero then gives zero.
                let unknown_zero = integer.literal(format!("({})(t ^ t)", integer.element()));
                (
                    Node::new(format!("({integer})((@ ^ {unknown_zero}) {} @)", self.pick(&["/", "%"])), operands),
                    integer,
                )
            }
            6 => {
                let unsigned = Type { bits: integer.bits.max(32), ..integer.unsigned() };
                let operands = [self.expression(unsigned, level, 0), self.special_integer(unsigned, level)];
                (Node::new(self.pick(&["(@ << @)", "(@ >> @)", "rotate(@, @)"]), operands), unsigned)
            }
            7 => {
                let vector = integer.with_width(self.pick(&[2, 3, 4, 8]));
                let operands = [self.distinct_members(vector, level), self.special_integer(INT, level)];
                (Node::new("@[@]", operands), integer.element())
            }
            8 => {
                let operands = [self.special_float(level), self.special_float(level)];
                (Node::new(format!("BITS(as_uint, {}(@, @))", self.pick(&["fmin", "fmax"])), operands), UINT)
            }
            _ => {
                let (function, result) = self.pick(&[("clz", integer), ("ctz", integer), ("abs", integer.unsigned())]);
                (Node::new(format!("{function}(@)"), [self.special_integer(integer, level)]), result)
            }
        };
        convert(Node::new("(@)", [node]), from, ty)
    }

    /// Stores to a private vector at an index that may lie outside it.
    pub(super) fn store_out_of_range(&mut self, flow: &Flow) -> Node {
        let vector = self.pick(&[UINT, ULONG]).with_width(self.pick(&[2, 3, 4, 8]));
        let read = Node::new("members[@]", [self.index_below(vector.width, Level::Item, 1)]);
        let parts = [
            self.distinct_members(vector, Level::Item),
            self.special_integer(INT, Level::Item),
            self.expression(vector.element(), Level::Item, 1),
            self.keep(read, vector.element(), Level::Item, flow),
        ];
        Node::new(format!("{{\n{vector} members = @;\nmembers[@] = @;\n@}}\n"), parts)
    }

    fn distinct_members(&mut self, vector: Type, level: Level) -> Node {
        let members: Vec<_> = (0..vector.width).map(|member| vector.element().literal(3 * member + 1)).collect();
        Node::new(format!("((({vector})({})) ^ @)", members.join(", ")), [self.expression(vector.element(), level, 0)])
    }

    fn cast_out_of_range(&mut self, to: Type, level: Level) -> Node {
        let real = self.special_float(level);
        if to.is_vector() {
            return Node::new(format!("convert_{to}(({})(@))", FLOAT.with_width(to.width)), [real]);
        }
        match self.rng.u8(..8) {
            0 => Node::text(format!("({to})z")),
            1 => Node::new(format!("({to})(half)@"), [real]),
            2 => Node::new(format!("convert_{to}(@)"), [real]),
            3 => Node::new(format!("({to})clamp((int)@, 4, 100)"), [real]),
            _ => Node::new(format!("({to})@"), [real]),
        }
    }

    fn special_float(&mut self, level: Level) -> Node {
        let literals = self.has(Feature::SpecialLiterals) && self.chance(50);
        let name = self.pick(if literals {
            &["INFINITY", "NAN", "(-1e30f)", "(-0.0f)"]
        } else {
            &["x", "x", "y", "(-x)", "((float)s / t)"]
        });
        match self.rng.u8(..6) {
            0 => Node::new(format!("(@ ? {name} : y)"), [self.condition(level, 0)]),
            1 => Node::new(format!("({name} * (float)@)"), [self.expression(INT, level, 0)]),
            _ => Node::text(name),
        }
    }

    fn special_integer(&mut self, ty: Type, level: Level) -> Node {
        let literals = self.has(Feature::SpecialLiterals) && self.chance(30);
        let name = self.pick(if literals { &["0", "(-1)", "(-2147483647 - 1)"] } else { &["s", "t", "l"] });
        match self.rng.u8(..4) {
            0 => {
                Node::new(ty.literal(format!("({})({name} ^ (@ & 1))", ty.element())), [self.expression(INT, level, 0)])
            }
            _ => Node::text(ty.literal(format!("({}){name}", ty.element()))),
        }
    }
}
