//! Functions, and blocks that run as kernels of their own.

use std::mem;

use super::expression::convert;
use super::scope::{Flow, Function, Level, Scope, Shape, Variable, Within};
use super::types::{Type, UINT};
use super::{Feature, Generator};
use crate::node::Node;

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
        let level = if self.geometry.local.is_some() && self.chance(30) { Level::Group } else { Level::Item };
        let variables = vec![parameter("b", UINT), parameter("a", ty), parameter("(*p)", UINT)];
        let scope =
            Scope { within: Within::Function, variables, functions: self.scope.functions.clone(), ..Scope::default() };
        // It may be called in a loop.
        let body = self.body(scope, &Flow::new(level).repeated(30).catching("return a"));
        self.scope.functions.push(Function { name: name.clone(), ty, level });
        let prefix = self.pick(&["", "static ", "__attribute__((noinline)) ", "static __attribute__((noinline)) "]);
        let template =
            format!("{prefix}{ty} {name}(global const uint *in, {ty} a, uint b, uint *p) {{\n@return @;\n}}\n");
        Node::new(template, [body, convert(Node::text("sum"), UINT, ty)]).defining(&name)
    }

    pub(super) fn call(&mut self, flow: &Flow) -> Node {
        let callable: Vec<_> = self.scope.functions.iter().filter(|it| flow.level <= it.level).cloned().collect();
        let Function { name, ty, .. } = self.pick(&callable);
        let arguments = [self.expression(ty, Level::Item, 1), self.expression(UINT, Level::Item, 1), self.pointer()];
        self.keep(Node::new(format!("{name}(in, @, @, @)"), arguments), ty, Level::Item, flow)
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
