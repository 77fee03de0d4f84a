//! Private variables, arrays and structs.

use super::scope::{Level, Shape, Variable};
use super::{Feature, Generator};
use crate::node::Node;
use crate::types::{Class, Type, UINT};

/// A part of a variable that holds one scalar or vector.
pub struct Place {
    pub node: Node,
    pub ty: Type,
    pub level: Level,
}

impl Generator {
    pub(super) fn struct_name(&self) -> String {
        format!("{}_s", self.name)
    }

    pub(super) fn struct_type(&mut self) -> Node {
        let mut text = String::from("typedef struct {\n");
        for index in 0..self.rng.usize(2..=4) {
            let narrow = Type::scalar(Class::Unsigned, 8 << self.rng.u32(..4));
            let ty = if self.chance(40) { narrow } else { self.any_type() };
            let length = (!ty.is_vector() && self.chance(30)).then(|| self.rng.usize(1..=3));
            text += &format!("{ty} f{index}{};\n", length.map(|length| format!("[{length}]")).unwrap_or_default());
            self.fields.push((ty, length));
        }
        Node::text(format!("{text}}} {};\n", self.struct_name())).defining(&self.struct_name())
    }

    /// The first is a `uint` that any statement may assign, so that there always is one.
    pub(super) fn declare_variables(&mut self, more: usize) -> Vec<Node> {
        let mut declarations = vec![self.declare(Shape::Plain(UINT), Level::Item)];
        for _ in 0..more {
            let ty = self.any_type();
            let length = if ty.width > 4 { 2 } else { self.pick(&[2, 3, 4, 5, 8, 13, 40]) };
            let structs = self.rng.usize(1..=3);
            let shape = self.weighted(&[
                (true, 4, Shape::Plain(ty)),
                (self.has(Feature::Arrays), 3, Shape::Array(ty, length)),
                (self.has(Feature::Structs), 3, Shape::Structs(structs)),
            ]);
            let level = if self.chance(25) { self.level_from(Level::Group) } else { Level::Item };
            declarations.push(self.declare(shape, level));
        }
        declarations
    }

    pub(super) fn declare(&mut self, shape: Shape, level: Level) -> Node {
        let name = self.fresh("v");
        let declaration = match shape {
            Shape::Plain(ty) => Node::new(format!("{ty} {name} = @;\n"), [self.expression(ty, level, 1)]),
            Shape::Array(ty, length) => {
                let fill = format!("for (int j = 0; j < {length}; j++) {name}[j] = @;\n");
                let value = self.with_counter("j", length - 1, Level::Group, |it| it.expression(ty, level, 1));
                Node::new(format!("{ty} {name}[{length}];\n{fill}"), [value])
            }
            Shape::Structs(length) => {
                let (ty, _) = self.fields[0];
                let firsts: Vec<_> = (0..length).map(|_| self.expression(ty, level, 1)).collect();
                let one = if self.fields[0].1.is_some() { "{{@}}" } else { "{@}" };
                let all = vec![one; length].join(", ");
                Node::new(format!("{} {name}[{length}] = {{{all}}};\n", self.struct_name()), firsts)
            }
        };
        self.scope.variables.push(Variable { name: name.clone(), shape, level });
        declaration.defining(&name)
    }

    /// A place to read a value of at most `level` from, of type `ty` if there is one.
    pub(super) fn readable(&mut self, ty: Type, level: Level, depth: u32) -> Option<Place> {
        let mut variables: Vec<_> = self.scope.variables.iter().filter(|it| it.level <= level).cloned().collect();
        let fits = |it: &Variable| matches!(it.shape, Shape::Plain(its) | Shape::Array(its, _) if its == ty);
        if variables.iter().any(fits) && self.chance(70) {
            variables.retain(fits);
        }
        let variable = self.rng.choice(variables)?;
        Some(self.part_of(&variable, level, depth))
    }

    /// A place that control flow of `level` may assign.
    pub(super) fn writable(&mut self, level: Level) -> Place {
        let variables: Vec<_> = self.scope.variables.iter().filter(|it| it.level >= level).cloned().collect();
        let variable = self.pick(&variables);
        self.part_of(&variable, variable.level, 1)
    }

    pub(super) fn part_of(&mut self, variable: &Variable, level: Level, depth: u32) -> Place {
        let name = &variable.name;
        let (mut node, mut ty) = match variable.shape {
            Shape::Plain(ty) => (Node::text(name), ty),
            Shape::Array(ty, length) => (Node::new(format!("{name}[@]"), [self.index_below(length, level, depth)]), ty),
            Shape::Structs(length) => {
                let field = self.rng.usize(..self.fields.len());
                let whole = Node::new(format!("{name}[@].f{field}"), [self.index_below(length, level, depth)]);
                match self.fields[field] {
                    (ty, Some(length)) => (Node::new("@[@]", [whole, self.index_below(length, level, depth)]), ty),
                    (ty, None) => (whole, ty),
                }
            }
        };
        if ty.is_vector() && self.chance(25) {
            (node, ty) = (Node::new(format!("@.s{:x}", self.rng.usize(..ty.width)), [node]), ty.element());
        }
        Place { node, ty, level: variable.level }
    }

    /// Copies one struct over another.
    pub(super) fn copy_struct(&mut self, level: Level) -> Option<Node> {
        let arrays: Vec<_> = (self.scope.variables.iter())
            .filter_map(|it| if let Shape::Structs(length) = it.shape { Some((it.clone(), length)) } else { None })
            .collect();
        let (to, to_length) = self.rng.choice(arrays.iter().filter(|it| it.0.level >= level).collect::<Vec<_>>())?;
        // Random bits would make signalling NaNs, on which `fmin` may do as it likes.
        if !self.has(Feature::Floats) && self.chance(40) {
            let indices = [self.index_below(*to_length, to.level, 1), self.index_below(500, to.level, 2)];
            return Some(Node::new(
                format!("{}[@] = ((global const {} *)in)[@];\n", to.name, self.struct_name()),
                indices,
            ));
        }
        let (from, from_length) =
            self.rng.choice(arrays.iter().filter(|it| it.0.level <= to.level).collect::<Vec<_>>())?;
        let indices = [self.index_below(*to_length, to.level, 1), self.index_below(*from_length, to.level, 1)];
        Some(Node::new(format!("{}[@] = {}[@];\n", to.name, from.name), indices))
    }

    /// Statements that mix each variable, whole, into the `uint` that `sink` names.
    pub(super) fn digest_variables(&mut self, sink: impl Fn(&mut Self) -> Node) -> Vec<Node> {
        let mut statements = Vec::new();
        for Variable { name, shape, .. } in self.scope.variables.clone() {
            let each = |length: usize| format!("for (uint j = 0; j < {length}; j++) ");
            let parts = match shape {
                Shape::Plain(ty) => vec![(String::new(), digest(&name, ty))],
                Shape::Array(ty, length) => {
                    vec![(each(length), format!("(2 * j + 1) * ({})", digest(&format!("{name}[j]"), ty)))]
                }
                Shape::Structs(length) => {
                    let field = |(index, &(ty, inner)): (usize, &(Type, Option<usize>))| {
                        let elements = match inner {
                            Some(inner) => (0..inner).map(|at| format!("{name}[j].f{index}[{at}]")).collect(),
                            None => vec![format!("{name}[j].f{index}")],
                        };
                        let sum = weighted_sum(elements.iter().map(|element| digest(element, ty)));
                        (each(length), format!("(2 * j + {}) * ({sum})", 8 * index + 1))
                    };
                    self.fields.iter().enumerate().map(field).collect()
                }
            };
            for (head, value) in parts {
                statements.push(Node::new(format!("{head}@ += {value};\n"), [sink(self)]).or_nothing());
            }
        }
        statements
    }
}

/// The text of a `uint` that depends on every bit of `value`.
fn digest(value: &str, ty: Type) -> String {
    match (ty.class, ty.bits) {
        _ if ty.is_vector() => weighted_sum((0..ty.width).map(|at| digest(&format!("{value}.s{at:x}"), ty.element()))),
        (Class::Float, 16) => format!("(uint)BITS(as_ushort, {value})"),
        (Class::Float, 32) => format!("BITS(as_uint, {value})"),
        (Class::Float, _) => format!("FOLD(BITS(as_ulong, {value}))"),
        (_, 64) => format!("FOLD({value})"),
        _ => format!("(uint){value}"),
    }
}

fn weighted_sum(terms: impl Iterator<Item = String>) -> String {
    let terms: Vec<_> = terms.enumerate().map(|(at, term)| format!("{}u * ({term})", 6 * at + 1)).collect();
    terms.join(" + ")
}
