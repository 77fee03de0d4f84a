//! Integer expressions over ids and counters whose bounds are known.
//!
//! These are what the vectoriser reasons about: strides, alignment, and wrap-around. The bounds allow signed
//! arithmetic, and accesses that reach exactly to the end of a buffer.

use super::scope::{Counter, Level, Within};
use super::{Feature, Generator};
use crate::node::Node;
use crate::types::{Class, INT, LONG, Type, UINT, ULONG};

#[derive(Clone)]
pub struct Bounded {
    pub node: Node,
    /// At least as wide as `int`.
    pub ty: Type,
    pub least: i128,
    pub greatest: i128,
}

impl Bounded {
    fn new(text: impl ToString, ty: Type, least: usize, greatest: usize) -> Self {
        Self { node: Node::text(text), ty, least: least as i128, greatest: greatest as i128 }
    }

    fn constant(value: i128, ty: Type) -> Self {
        let suffix = ["", "u", "l", "ul"][usize::from(ty.class == Class::Unsigned) + 2 * usize::from(ty.bits == 64)];
        Self { node: Node::text(format!("{value}{suffix}")), ty, least: value, greatest: value }
    }

    /// Brings bounds that were computed without overflow into `ty`.
    fn wrapped(node: Node, ty: Type, least: i128, greatest: i128) -> Self {
        let (min, max) = ty.limits();
        let turns = |value: i128| (value - min).div_euclid(1 << ty.bits);
        let shift = turns(least) << ty.bits;
        let (least, greatest) =
            if turns(least) == turns(greatest) { (least - shift, greatest - shift) } else { (min, max) };
        Self { node, ty: if ty.bits < 32 { INT } else { ty }, least, greatest }
    }

    pub fn cast(self, ty: Type) -> Self {
        if self.ty == ty {
            return self;
        }
        // Operators would promote it, but the choice among overloads would not.
        let promotion = if ty.bits < 32 { "(int)" } else { "" };
        Self::wrapped(Node::new(format!("{promotion}({ty})@"), [self.node]), ty, self.least, self.greatest)
    }

    /// `+`, `-` or `*`: signed where that cannot overflow.
    fn arithmetic(self, operator: char, other: Self) -> Self {
        let other = other.cast(self.ty);
        let apply = |(left, right): (i128, i128)| match operator {
            '+' => left + right,
            '-' => left - right,
            // Large enough to count as wrapping around, and far from overflowing here.
            _ => left.saturating_mul(right).clamp(-(1 << 120), 1 << 120),
        };
        let corners =
            [self.least, self.greatest].map(|left| [other.least, other.greatest].map(|right| apply((left, right))));
        let (least, greatest) =
            corners.as_flattened().iter().fold((i128::MAX, i128::MIN), |(a, b), &it| (a.min(it), b.max(it)));
        let (min, max) = self.ty.limits();
        if self.ty.class == Class::Signed && (least < min || greatest > max) {
            let unsigned = self.ty.unsigned();
            return self.cast(unsigned).arithmetic(operator, other);
        }
        let node = Node::new(format!("(@ {operator} @)"), [self.node, other.node]);
        let clamped = least.abs().max(greatest.abs()) == 1 << 120;
        if clamped { Self::wrapped(node, self.ty, min, max) } else { Self::wrapped(node, self.ty, least, greatest) }
    }

    fn map(self, template: String, bounds: impl Fn(i128, i128) -> (i128, i128)) -> Self {
        let (least, greatest) = bounds(self.least, self.greatest);
        Self { node: Node::new(template, [self.node]), ty: self.ty, least, greatest }
    }

    pub fn times(self, factor: i128) -> Self {
        self.arithmetic('*', Self::constant(factor, INT))
    }

    pub fn span(&self) -> i128 {
        self.greatest - self.least + 1
    }

    /// Adds the constant that makes the least value `least`, which is small and not negative.
    pub fn starting_at(self, least: i128) -> Node {
        let shift = least - self.least;
        let wide = if shift.abs() < 1 << 30 { self } else { self.cast(ULONG) };
        let constant = Self::constant(shift.abs(), wide.ty);
        if shift == 0 { wide.node } else { wide.arithmetic(if shift < 0 { '-' } else { '+' }, constant).node }
    }
}

impl Generator {
    pub(super) fn with_counter<T>(
        &mut self,
        name: &str,
        greatest: usize,
        level: Level,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.scope.counters.push(Counter { name: name.into(), greatest, level });
        let result = body(self);
        self.scope.counters.pop();
        result
    }

    /// An index into an array of `length` elements.
    pub(super) fn index_below(&mut self, length: usize, level: Level, depth: u32) -> Node {
        let index = match self.rng.u8(..4) {
            0 => Node::text(self.rng.usize(..length)),
            1 if depth > 0 => Node::new(format!("@ % {length}"), [self.expression(UINT, level, depth - 1)]),
            _ => match self.bounded(level, depth) {
                index if index.span() <= length as i128 => index.starting_at(0),
                index => Node::new(format!("@ % {length}"), [index.cast(UINT).node]),
            },
        };
        index.or_text(0)
    }

    pub(super) fn bounded(&mut self, level: Level, depth: u32) -> Bounded {
        if depth == 0 {
            return self.atom(level);
        }
        let operand = self.bounded(level, depth - 1);
        let ty = operand.ty;
        let mask = (1i128 << self.rng.u32(1..8)) - 1;
        match self.rng.u8(..26) {
            0..=3 => {
                let (operator, other) = (self.pick(&['+', '+', '+', '-']), self.bounded(level, depth - 1));
                operand.arithmetic(operator, other)
            }
            4..=6 => {
                let factor = Bounded::constant(self.pick(&[2, 2, 3, 4, 5, 8, 16, 33, -1, -2]), INT);
                let factor = if self.chance(30) { self.atom(Level::Group) } else { factor };
                let product = operand.arithmetic('*', factor);
                if self.chance(60) { product.arithmetic('+', self.atom(level)) } else { product }
            }
            7 | 8 => operand.arithmetic(self.pick(&['+', '-']), Bounded::constant(self.rng.i128(1..20), ty)),
            9 => self.atom(Level::Group).cast(ty).arithmetic('-', operand),
            10..=12 => self.wrap_around(operand),
            13 => operand.cast(self.pick(&[INT, UINT, LONG, ULONG])),
            14 => operand.map(format!("(@ & {mask})"), |_, _| (0, mask)),
            15 => {
                let shift = self.rng.u32(1..6);
                operand.map(format!("(@ >> {shift})"), |least, greatest| (least >> shift, greatest >> shift))
            }
            16 => {
                let divisor = self.pick(&[2, 3, 4, 7, 8, 16, 32]);
                if self.chance(50) {
                    return operand
                        .map(format!("(@ / {divisor})"), |least, greatest| (least / divisor, greatest / divisor));
                }
                operand
                    .map(format!("(@ % {divisor})"), |least, _| (if least < 0 { 1 - divisor } else { 0 }, divisor - 1))
            }
            17 => {
                let bits = self.rng.i128(1..=mask);
                let template =
                    self.pick(&[format!("(@ ^ {bits})"), format!("(@ | {bits})"), format!("(@ & ~({ty}){bits})")]);
                operand.map(template, |least, greatest| (least & !mask, greatest | mask))
            }
            18 if operand.span() < 1 << 20 && operand.greatest.abs() < 1 << 30 => {
                let low = self.rng.i128(operand.least..=operand.greatest);
                let high = self.rng.i128(low..=operand.greatest);
                operand.map(format!("clamp(({ty})@, ({ty}){low}, ({ty}){high})"), |_, _| (low, high))
            }
            23 | 24 if operand.least.abs().max(operand.greatest.abs()) < 1 << 20 => {
                self.as_coordinate(operand.cast(INT))
            }
            19..=22 if self.scope.within == Within::Kernel => self.with_argument(operand),
            _ => {
                let other = self.bounded(level, depth - 1).cast(ty);
                let (least, greatest) = (operand.least.min(other.least), operand.greatest.max(other.greatest));
                let node = Node::new("(@ ? @ : @)", [self.condition(level, depth - 1), operand.node, other.node]);
                Bounded { node, ty, least, greatest }
            }
        }
    }

    /// An operation with `n`, whose value only a specialised variant knows. Its result mostly keeps a stride.
    fn with_argument(&mut self, operand: Bounded) -> Bounded {
        let (n, ty) = (i128::from(self.n), operand.ty);
        match self.rng.u8(..6) {
            0 => operand.map(format!("min(({ty})@, ({ty})n)"), |least, greatest| (least.min(n), greatest.min(n))),
            1 => operand.map(format!("max(({ty})@, ({ty})n)"), |least, greatest| (least.max(n), greatest.max(n))),
            2 => operand.map("(@ / n)".into(), |least, greatest| (least / n, greatest / n)),
            3 => operand.map("(@ % n)".into(), |least, _| (if least < 0 { 1 - n } else { 0 }, n - 1)),
            4 => operand.map("(@ >> n % 6)".into(), |least, greatest| (least >> (n % 6), greatest >> (n % 6))),
            _ if self.chance(50) => operand.map("(@ & n)".into(), |_, _| (0, n)),
            _ => operand.map("(@ & ((8 << n % 5) - 1))".into(), |_, _| (0, (8 << (n % 5)) - 1)),
        }
    }

    /// Computes with a small `int` as image kernels do. Each floating-point step is exact.
    fn as_coordinate(&mut self, operand: Bounded) -> Bounded {
        let by = self.rng.i128(-9..9);
        let (template, factor) = self.pick(&[
            (format!("(int)floor(@ + ({by} + 0.5f))"), 4),
            (format!("convert_int_sat_rtn(@ * 2.0f + {by})"), 8),
            (format!("(int)floor(@ * 0.5f + {by})"), 2),
            (format!("(int)floor(@ * 1.25f + {by})"), 5),
            (format!("add_sat((int)@, {by})"), 4),
        ]);
        let apply = |value: i128| (value * factor).div_euclid(4) + by;
        operand.map(template, |least, greatest| (apply(least), apply(greatest)))
    }

    /// Moves `operand` so that some of its values lie past the greatest of a type, and converts it to that.
    fn wrap_around(&mut self, operand: Bounded) -> Bounded {
        let narrow = Type::scalar(self.pick(&[Class::Signed, Class::Unsigned]), self.pick(&[8, 8, 16, 32, 32]));
        let last_before = operand.least + self.rng.i128(0..operand.span().min(64));
        let shift = (narrow.limits().1 - last_before).rem_euclid(1 << narrow.bits);
        let moved = operand.cast(UINT).arithmetic('+', Bounded::constant(shift, UINT)).cast(narrow);
        if self.chance(40) { moved.cast(LONG) } else { moved }
    }

    fn atom(&mut self, level: Level) -> Bounded {
        let constant = Bounded::constant(self.rng.i128(0..40), INT);
        let mut atoms = vec![constant];
        for counter in self.scope.counters.iter().filter(|counter| counter.level <= level) {
            atoms.extend(vec![Bounded::new(&counter.name, INT, 0, counter.greatest); 5]);
        }
        if self.scope.within == Within::Kernel {
            atoms.extend(vec![Bounded::new("n", INT, self.n as usize, self.n as usize); 2]);
        }
        if self.scope.within != Within::Block {
            let dimension = if self.chance(50) { 0 } else { self.rng.usize(..self.geometry.dimensions()) };
            atoms.extend(self.queries(dimension, level));
        }
        let atom = self.pick(&atoms);
        if atom.ty == ULONG && self.chance(70) { atom.cast(self.pick(&[INT, INT, UINT])) } else { atom }
    }

    /// Calls of work-item functions, the likelier ones several times.
    fn queries(&self, dimension: usize, level: Level) -> Vec<Bounded> {
        let query =
            |name: &str, least, greatest| Bounded::new(format!("get_{name}({dimension})"), ULONG, least, greatest);
        let (global, offset) = (self.geometry.global[dimension], self.geometry.offset[dimension]);
        let group_size = self.geometry.group_size();
        let mut queries = vec![(Level::Group, 1, query("global_size", global, global))];
        queries.push((Level::Item, 6, query("global_id", offset, offset + global - 1)));
        if self.scope.within == Within::Kernel {
            queries.push((Level::Item, 2, Bounded::new("(int)item", INT, 0, self.geometry.items() - 1)));
        }
        if let Some(local) = &self.geometry.local {
            queries.push((Level::Group, 1, query("group_id", 0, self.geometry.groups_along(dimension) - 1)));
            queries.push((Level::Group, 1, query("local_size", 1, local[dimension])));
            queries.push((Level::Item, 3, query("local_id", 0, local[dimension] - 1)));
            queries.push((Level::Item, 1, Bounded::new("get_local_linear_id()", ULONG, 0, group_size - 1)));
        }
        if self.has(Feature::SubGroups) {
            queries.push((Level::SubGroup, 3, Bounded::new("get_sub_group_id()", UINT, 0, group_size - 1)));
            queries.push((Level::SubGroup, 1, Bounded::new("get_sub_group_size()", UINT, 1, 64)));
            queries.push((Level::Item, 2, Bounded::new("get_sub_group_local_id()", UINT, 0, 63)));
        }
        let allowed = queries.into_iter().filter(|(its, ..)| *its <= level);
        allowed.flat_map(|(_, weight, query)| vec![query; weight]).collect()
    }

    /// Compares with a threshold that some work-items, or some trips of a loop, are likely to be on each side of.
    pub(super) fn bounded_condition(&mut self, level: Level, depth: u32) -> Node {
        let left = self.bounded(level, depth);
        let operator = self.pick(&["<", "<", "<", ">=", ">=", "<=", ">", "==", "!="]);
        let right = if self.chance(35) {
            self.bounded(level, 0).cast(left.ty)
        } else {
            // The least value of a signed type has no literal.
            Bounded::constant(self.rng.i128(left.least..=left.greatest).max(left.ty.limits().0 + 1), left.ty)
        };
        Node::new(format!("(@ {operator} @)"), [left.node, right.node])
    }
}
