//! Functions, and blocks that run as kernels of their own.

use std::mem;

use super::expression::convert;
use super::scope::{Flow, Function, Level, Scope, Shape, Variable, Within};
use super::{Feature, Generator};
use crate::node::Node;
use crate::types::{Type, UINT};

const NOINLINE: &str = "__attribute__((noinline)) ";

fn parameter(name: &str, ty: Type) -> Variable {
    Variable { name: name.into(), shape: Shape::Plain(ty), level: Level::Item }
}

impl Generator {
    /// A body in a scope of its own, which ends by mixing its variables into the `uint` called `sum`.
    fn body(&mut self, scope: Scope, flow: &Flow) -> Node {
        let outer = mem::replace(&mut self.scope, scope);
        let more = self.rng.usize(..=1);
        let mut parts = self.declare_variables(more);
        let budget = self.rng.i32(1..=self.budget.clamp(2, 6));
        parts.extend(self.statements(flow, budget));
        parts.push(Node::text("uint sum = 0;\n"));
        parts.extend(self.digest_variables(|_| Node::text("sum")));
        self.scope = outer;
        Node::join(parts, "")
    }

    pub(super) fn function(&mut self) -> Node {
        let (name, ty) = (self.fresh(&format!("{}_f", self.name)), self.any_type());
        let level = self.weighted(&[
            (self.geometry.local.is_some(), 3, Level::Group),
            (self.has(Feature::SubGroups), 3, Level::SubGroup),
            (true, 7, Level::Item),
        ]);
        let ty = (!self.has(Feature::Structs) || self.chance(50)).then_some(ty);
        let (type_name, given, start, early, result) = match ty {
            Some(ty) => {
                (ty.to_string(), parameter("a", ty), String::new(), "return a", convert(Node::text("sum"), UINT, ty))
            }
            None => {
                let held = Variable { name: "held".into(), shape: Shape::Structs(1), level: Level::Item };
                (
                    self.struct_name(),
                    held,
                    format!("{} held[1] = {{a}};\n", self.struct_name()),
                    "return held[0]",
                    Node::text("held[0]"),
                )
            }
        };
        let variables = vec![parameter("b", UINT), given, parameter("(*p)", UINT)];
        let scope =
            Scope { within: Within::Function, variables, functions: self.scope.functions.clone(), ..Scope::default() };
        // It may be called in a loop.
        let body = self.body(scope, &Flow::new(level).repeated(30).catching(early));
        self.scope.functions.push(Function { name: name.clone(), ty, level });
        let prefix = self.pick(&["", "static ", NOINLINE, NOINLINE, "static __attribute__((noinline)) "]);
        let template = format!(
            "{prefix}{type_name} {name}(global const uint *in, {type_name} a, uint b, uint *p) {{\n{start}@*p += sum;\nreturn @;\n}}\n"
        );
        Node::new(template, [body, result]).defining(&name)
    }

    pub(super) fn call(&mut self, flow: &Flow) -> Node {
        let callable: Vec<_> = self.scope.functions.iter().filter(|it| flow.level <= it.level).cloned().collect();
        let Function { name, ty, .. } = self.pick(&callable);
        // A function's vector version depends on which arguments are uniform, strided or neither.
        let [first, second] = [(); 2].map(|()| self.level_from(Level::Group));
        let (number, pointer) = (self.expression(UINT, second, 1), self.pointer());
        if let Some(ty) = ty {
            let arguments = [self.expression(ty, first, 1), number, pointer];
            return self.keep(Node::new(format!("{name}(in, @, @, @)"), arguments), ty, Level::Item, flow);
        }
        let declaration = self.declare(Shape::Structs(1), Level::Item);
        let passed = self.scope.variables.pop().expect("it was just declared");
        let part = self.part_of(&passed, Level::Item, 1);
        let template = format!("{{\n@{0}[0] = {name}(in, {0}[0], @, @);\n@}}\n", passed.name);
        Node::new(template, [declaration, number, pointer, self.keep(part.node, part.ty, Level::Item, flow)])
    }

    /// A few work-items each start a kernel, whose own may start another.
    pub(super) fn enqueue(&mut self, _: &Flow) -> Node {
        let (every, captured) = (self.geometry.items() / 3 + 1, self.expression(UINT, Level::Item, 1));
        let depth = self.rng.u32(..=2);
        Node::new(format!("if (item % {every} == 0) {{\nuint given = @;\n@}}\n"), [captured, self.launch(depth)])
    }

    fn launch(&mut self, depth: u32) -> Node {
        // The driver chooses a block's groups, so it must not ask about them.
        let features = self.features.clone();
        self.features.retain(|it| ![Feature::Barriers, Feature::Collectives, Feature::SubGroups].contains(it));
        let scope = Scope { within: Within::Block, variables: vec![parameter("b", UINT)], ..Scope::default() };
        let body = self.body(scope, &Flow::new(Level::Item).repeated(10).catching("return"));
        self.features = features;
        let count = self.count(0, Node::text(1), Node::text("sum"));
        let nested = match depth {
            0 => Node::default(),
            _ => Node::new("if (get_global_id(0) % 32 == 0) {\nuint given = sum;\n@}\n", [self.launch(depth - 1)]),
        };
        let flag = self.pick(&["NO_WAIT", "WAIT_KERNEL", "WAIT_WORK_GROUP"]);
        let template = format!(
            "enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_{flag}, ndrange_1D(given % 50 + 1), ^{{\n\
             uint b = given + get_global_id(0);\n@@@}});\n"
        );
        Node::new(template, [body, count, nested.or_nothing()])
    }
}
