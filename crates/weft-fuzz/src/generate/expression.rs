//! Expressions without side effects, each of exactly the type asked for.

use super::scope::{Level, Within};
use super::{Feature, Generator};
use crate::node::Node;
use crate::types::{Class, INT, Type, UINT, ULONG};

/// Converts between any two types, with a defined result for every value.
pub fn convert(node: Node, from: Type, to: Type) -> Node {
    if from == to {
        return node;
    }
    if from.width != to.width {
        let lanes: String = (0..to.width).map(|lane| format!("{:x}", (3 * lane + 1) % from.width)).collect();
        let resized = from.with_width(to.width);
        let template = if from.is_vector() { format!("(@).s{lanes}") } else { format!("(({resized})(@))") };
        return convert(Node::new(template, [node]), resized, to);
    }
    let template = match () {
        () if from.is_float() && !to.is_float() => format!("convert_{to}_sat(@)"),
        () if to.is_vector() => format!("convert_{to}(@)"),
        () => format!("({to})@"),
    };
    Node::new(template, [node])
}

/// The template of an operation that wraps around instead of overflowing.
pub fn wrapping(ty: Type, operator: &str) -> String {
    let unsigned = ty.unsigned();
    match () {
        () if ty.is_float() || ty == unsigned && (ty.is_vector() || ty.bits >= 32) => format!("(@ {operator} @)"),
        () if ty.is_vector() => format!("as_{ty}(as_{unsigned}(@) {operator} as_{unsigned}(@))"),
        // Narrow scalars would be promoted to `int`.
        () => format!("({ty})(({0})@ {operator} ({0})@)", if ty.bits == 64 { ULONG } else { UINT }),
    }
}

impl Generator {
    /// A level that is `least` or more divergent.
    pub(super) fn level_from(&mut self, least: Level) -> Level {
        let sub_groups = self.has(Feature::SubGroups);
        self.weighted(&[(true, 3, Level::Group), (sub_groups, 2, Level::SubGroup), (true, 3, Level::Item)]).max(least)
    }

    /// A value that is the same at least within `level`.
    pub(super) fn expression(&mut self, ty: Type, level: Level, depth: u32) -> Node {
        // Uniform parts of varying expressions are what the vectoriser keeps scalar.
        let level = if self.chance(12) { Level::Group } else { level };
        let node = match self.rng.u8(..12) {
            _ if depth == 0 => self.leaf(ty, level, 0),
            9..=11 if self.scope.within == Within::Kernel && self.has(Feature::SpecialValues) => {
                self.special_value(ty, level)
            }
            0..=2 => self.leaf(ty, level, depth),
            3 => {
                let operands =
                    [self.condition(level, depth - 1), self.operand(ty, level, depth), self.operand(ty, level, depth)];
                Node::new(format!("({ty})(@ ? @ : @)"), operands).or_child(1).or_child(2)
            }
            4 => {
                let from = self.any_type();
                convert(self.operand(from, level, depth), from, ty)
            }
            5..=7 if ty.is_vector() => self.vector_operation(ty, level, depth),
            _ if ty.is_float() => self.float_operation(ty, level, depth),
            _ => self.integer_operation(ty, level, depth),
        };
        Node::new("@", [node]).or_text(ty.literal(1))
    }

    fn operand(&mut self, ty: Type, level: Level, depth: u32) -> Node {
        self.expression(ty, level, depth - 1)
    }

    /// Fills a template with operands of the result's own type.
    fn apply(&mut self, template: String, ty: Type, level: Level, depth: u32) -> Node {
        let operands: Vec<_> = template.matches('@').map(|_| self.operand(ty, level, depth)).collect();
        Node::new(template, operands).or_any_child()
    }

    fn leaf(&mut self, ty: Type, level: Level, depth: u32) -> Node {
        let depth = depth.min(2);
        match self.rng.u8(..16) {
            0 | 1 => self.constant(ty),
            2 if self.scope.within == Within::Kernel => {
                let (name, from) = self.pick(&[("u", UINT), ("w", ULONG), ("n", INT)]);
                convert(Node::text(name), from, ty)
            }
            3 | 4 => {
                let value = self.bounded(level, depth);
                convert(value.node, value.ty, ty)
            }
            5..=7 => self.load(ty, level, depth),
            _ => match self.readable(ty, level, depth) {
                Some(place) => convert(place.node, place.ty, ty),
                None => self.load(ty, level, depth),
            },
        }
    }

    fn constant(&mut self, ty: Type) -> Node {
        if ty.is_float() {
            let value =
                self.pick(&["0.0f", "-0.0f", "0.5f", "1.0f", "-1.75f", "3.0f", "0.1f", "1e-3f", "1e6f", "1e-40f"]);
            return Node::text(ty.literal(value));
        }
        let (least, greatest) = ty.limits();
        let (small, any) = (self.rng.i128(0..10), self.rng.i128(least..=greatest));
        let value = self.pick(&[small, small, any, any, least, greatest, -1]);
        let element = format!("({}){:#x}u", ty.element(), value.rem_euclid(1 << ty.bits));
        Node::text(if ty.is_vector() { format!("(({ty})({element}))") } else { element })
    }

    fn integer_operation(&mut self, ty: Type, level: Level, depth: u32) -> Node {
        // Operators promote narrow scalars.
        let exact = |text: String| if ty.is_vector() || ty.bits >= 32 { text } else { format!("({ty}){text}") };
        let divide = self.pick(&["/", "%"]);
        let template = match self.rng.u8(..20) {
            0..=7 => wrapping(ty, self.pick(&["+", "+", "+", "-", "*", "*", "<<"])),
            8..=11 => exact(format!("(@ {} @)", self.pick(&["^", "^", "^", "&", "|", ">>"]))),
            12 => exact(format!("(@ >> {})", ty.literal(self.rng.u32(1..ty.bits)))),
            13 => exact("(~@)".into()),
            14 => exact(format!("(@ {divide} {})", ty.literal(self.pick(&[2, 3, 7, 10, 16, 127])))),
            15 if ty.is_vector() => format!("(@ {divide} ((@ & {}) + {}))", ty.literal(63), ty.literal(1)),
            15 | 18 if ty.bits >= 32 && !ty.is_vector() && self.chance(70) => {
                // Operands of all magnitudes, since the narrow ones may take a shorter way.
                format!("DIVIDE(@ >> {}, {divide}, @ >> {})", self.rng.u32(..ty.bits / 2), self.rng.u32(..ty.bits))
            }
            15 => format!("({ty})DIVIDE(@, {divide}, ({ty})((@ & 15) - 3))"),
            16 => format!("{}(@)", self.pick(&["popcount", "clz"])),
            17 => "bitselect(@, @, @)".into(),
            _ => format!(
                "{}(@, @)",
                self.pick(&["min", "max", "add_sat", "sub_sat", "hadd", "rhadd", "mul_hi", "rotate"])
            ),
        };
        self.apply(template, ty, level, depth)
    }

    fn float_operation(&mut self, ty: Type, level: Level, depth: u32) -> Node {
        let template = match self.rng.u8(..16) {
            0..=6 => format!("(@ {} @)", self.pick(&["+", "+", "-", "*", "*", "/"])),
            7 => "(@ * @ + @)".into(),
            8 if self.has(Feature::Maths) => format!("{}(@, @, @)", self.pick(&["fma", "mad"])),
            8 => "fma(@, @, @)".into(),
            9 if self.has(Feature::SpecialValues) => format!("{}(@, @)", self.pick(&["fmin", "fmax"])),
            // By the specification either zero may come back when both are given; adding zero makes it the positive one.
            9 => format!("({}(@, @) + {})", self.pick(&["fmin", "fmax"]), ty.literal(0)),
            10..=12 if self.has(Feature::Maths) && ty.width <= 4 => self
                .pick(&["sin(@)", "cos(@)", "exp(@)", "log(fabs(@))", "tanh(@)", "pow(fabs(@), @)", "rsqrt(fabs(@))"])
                .into(),
            _ => self.pick(&["(- @)", "fabs(@)", "floor(@)", "rint(@)", "trunc(@)", "sqrt(fabs(@))"]).into(),
        };
        self.apply(template, ty, level, depth)
    }

    fn vector_operation(&mut self, ty: Type, level: Level, depth: u32) -> Node {
        match self.rng.u8(..4) {
            0 if ty.width <= 4 => {
                let elements = (0..ty.width).map(|_| self.operand(ty.element(), level, depth)).collect();
                Node::new(format!("(({ty})(@))"), [Node::join(elements, ", ")])
            }
            1 if ty.width == 2 || ty.width == 4 => {
                let operands = [self.operand(ty, level, depth), self.operand(ty.unsigned(), level, depth)];
                Node::new("shuffle(@, @)", operands).or_child(0)
            }
            2 => self.apply("(@ < @ ? @ : @)".into(), ty, level, depth.min(2)),
            _ => {
                let lanes: String = (0..ty.width).map(|_| format!("{:x}", self.rng.usize(..ty.width))).collect();
                self.apply(format!("(@).s{lanes}"), ty, level, depth)
            }
        }
    }

    /// A scalar truth value that is not nearly always the same.
    pub(super) fn condition(&mut self, level: Level, depth: u32) -> Node {
        let level = if self.chance(15) { Level::Group } else { level };
        let below = depth.saturating_sub(1);
        let node = match self.rng.u8(..12) {
            0..=3 => self.bounded_condition(level, depth),
            4 | 5 if depth > 0 => {
                let operands = [self.condition(level, below), self.condition(level, below)];
                Node::new(self.pick(&["(@ && @)", "(@ || @)", "(@ && !@)", "(@ != @)"]), operands).or_any_child()
            }
            6..=8 => {
                let (modulus, operator) = (self.pick(&[2, 2, 3, 4, 5, 16, 61]), self.pick(&["==", "!="]));
                Node::new(format!("(@ % {modulus} {operator} 0)"), [self.expression(UINT, level, depth)])
            }
            _ => {
                let ty = self.any_type();
                let unordered = if ty.class == Class::Float { "!=" } else { "<" };
                let operator = self.pick(&["<", ">", "<=", ">=", unordered]);
                let reduce = if ty.is_vector() { self.pick(&["any", "all"]) } else { "" };
                let operands = [self.expression(ty, level, below), self.expression(ty, level, below)];
                Node::new(format!("{reduce}(@ {operator} @)"), operands)
            }
        };
        Node::new("@", [node]).or_text(0).or_text(1)
    }
}
