//! Barriers, memory that a group shares, and collectives.

use super::geometry::Geometry;
use super::memory::COMMUTATIVE;
use super::scope::{Flow, Level, Tile};
use super::{Feature, Generator};
use crate::node::Node;
use crate::types::{Class, INT, LONG, Type, UINT, ULONG};

/// A tile has up to this many more elements than a group has work-items.
pub const TILE_SLACK: usize = 8;

impl Generator {
    pub(super) fn declare_tiles(&mut self) -> Vec<Node> {
        let count = if self.has(Feature::Barriers) { self.rng.usize(1..=2) } else { 0 };
        (0..count).map(|index| self.declare_tile(index == 0)).collect()
    }

    fn declare_tile(&mut self, may_be_lent: bool) -> Node {
        let (name, length) = (self.fresh("tile"), self.geometry.group_size() + self.rng.usize(..=TILE_SLACK));
        let (declaration, fence) = match self.rng.u8(..5) {
            0 => (self.declare_group_words(&name, length), "CLK_GLOBAL_MEM_FENCE"),
            1 | 2 if may_be_lent => (format!("local uint *{name} = lent;\n"), "CLK_LOCAL_MEM_FENCE"),
            _ => (format!("local uint {name}[{length}];\n"), "CLK_LOCAL_MEM_FENCE"),
        };
        let tile = Tile { name: name.clone(), length, fence };
        let fill = self.fill(&tile);
        self.scope.tiles.push(tile);
        Node::new(format!("{declaration}@barrier({fence});\n"), [fill]).defining(&name)
    }

    /// Declares a pointer to words of `shared` that only this group uses.
    pub(super) fn declare_group_words(&mut self, name: &str, length: usize) -> String {
        let order: Vec<_> = (0..self.geometry.dimensions()).collect();
        let group = Geometry::linear(&order, |it| format!("get_group_id({it})"), |it| format!("get_num_groups({it})"));
        let first = self.shared_words;
        self.shared_words += length * self.geometry.groups();
        format!("global uint *{name} = shared + {first} + ({group}) * {length};\n")
    }

    fn fill(&mut self, Tile { name, length, .. }: &Tile) -> Node {
        let value = self.with_counter("j", length - 1, Level::Item, |it| it.expression(UINT, Level::Item, 1));
        Node::new(format!("for (int j = lid; j < {length}; j += lsize) {name}[j] = @ + j;\n"), [value])
    }

    /// Changes a tile between two barriers, where nothing else reads it.
    pub(super) fn change_tile(&mut self, _: &Flow) -> Node {
        let carried = self.expression(UINT, Level::Item, 2);
        let index = self.rng.usize(..self.scope.tiles.len());
        let tile = self.scope.tiles.remove(index);
        let Tile { name, length, fence } = &tile;
        let barrier = format!("barrier({fence});\n");
        let change = match self.rng.u8(..10) {
            0 => self.fill(&tile),
            1 => {
                let operands = [self.expression(UINT, Level::Group, 1), self.index_below(*length, Level::Item, 1)];
                Node::new(format!("if (lid == @ % lsize) {name}[@] = carried;\n"), operands)
            }
            2 | 3 if self.has(Feature::Atomics) => {
                let operands = [self.condition(Level::Item, 1), self.index_below(*length, Level::Item, 1)];
                Node::new(format!("if (@) atomic_{}(&{name}[@], carried);\n", self.pick(&COMMUTATIVE)), operands)
            }
            9 if fence.contains("LOCAL") => {
                let copy = format!("event_t copied = async_work_group_copy({name}, in + (@), {length}, 0);\n");
                Node::new(copy + "wait_group_events(1, &copied);\n", [self.index_below(1000, Level::Group, 1)])
            }
            4 => Node::text(format!(
                "for (int step = {}; step > 0; step >>= 1) {{\n\
                 if (lid < step && lid + step < lsize) {name}[lid] += {name}[lid + step] ^ carried;\n{barrier}}}\n",
                self.geometry.group_size().next_power_of_two() / 2
            )),
            5 => Node::text(format!(
                "for (int step = 1; step < lsize; step *= 2) {{\n\
                 if (lid >= step) carried += {name}[lid - step];\n{barrier}{name}[lid] = carried;\n{barrier}}}\n"
            )),
            _ => {
                let own = self.pick(&["lid", "lid", "lsize - 1 - lid", "(lid + n) % lsize"]);
                let condition = if self.chance(50) { self.condition(Level::Item, 1) } else { Node::text(1) };
                Node::new(format!("if (@) {name}[{own}] {} carried;\n", self.pick(&["=", "+=", "^="])), [condition])
            }
        };
        let node = Node::new(format!("{{\nuint carried = @;\n{barrier}@{barrier}}}\n"), [carried, change.or_nothing()]);
        self.scope.tiles.insert(index, tile);
        node
    }

    /// A reduction or a scan, with its type and whether all who take part get the same value.
    pub(super) fn reduction(&mut self) -> (String, Type, bool) {
        let (kind, operation) =
            (self.pick(&["reduce", "scan_inclusive", "scan_exclusive"]), self.pick(&["add", "add", "min", "max"]));
        let ty = self.pick(&[UINT, UINT, INT, ULONG, LONG]);
        let ty = if operation == "add" { Type { class: Class::Unsigned, ..ty } } else { ty };
        (format!("{kind}_{operation}(@)"), ty, kind == "reduce")
    }

    pub(super) fn work_group_call(&mut self, flow: &Flow) -> Node {
        let (call, ty, uniform) = match self.rng.u8(..5) {
            0 => (format!("(work_group_{}(@ % 8) != 0)", self.pick(&["any", "all"])), INT, true),
            1 => {
                let from = |it| format!(", {} % get_local_size({it})", self.rng.u8(..));
                (
                    format!("work_group_broadcast(@{})", (0..self.geometry.dimensions()).map(from).collect::<String>()),
                    UINT,
                    true,
                )
            }
            _ => {
                let (call, ty, uniform) = self.reduction();
                (format!("work_group_{call}"), ty, uniform)
            }
        };
        let call = Node::new(call, [self.expression(ty, Level::Item, 2)]);
        self.keep(call, ty, if uniform { Level::Group } else { Level::Item }, flow)
    }

    pub(super) fn sub_group_call(&mut self, flow: &Flow) -> Node {
        let (call, ty, uniform) = match self.rng.u8(..10) {
            0 => (format!("(sub_group_{}(@ % 4) != 0)", self.pick(&["any", "all"])), INT, true),
            1 => (format!("sub_group_broadcast(@, {} % get_sub_group_size())", self.rng.u8(..)), UINT, true),
            2 => ("sub_group_ballot(@ & 1).x".into(), UINT, true),
            3 | 4 => {
                let ty = self.any_type().element();
                let operands = [self.expression(ty, Level::Item, 2), self.expression(UINT, Level::Item, 1)];
                return self.keep(
                    Node::new("sub_group_shuffle(@, @ % get_sub_group_size())", operands),
                    ty,
                    Level::Item,
                    flow,
                );
            }
            5 => return self.partial_sub_group_call(flow),
            6 => return Node::text("sub_group_barrier(CLK_LOCAL_MEM_FENCE);\n"),
            _ => {
                let (call, ty, uniform) = self.reduction();
                (format!("sub_group_{call}"), ty, uniform)
            }
        };
        let call = Node::new(call, [self.expression(ty, Level::Item, 2)]);
        self.keep(call, ty, if uniform { Level::SubGroup } else { Level::Item }, flow)
    }

    /// A call that only some of a sub-group make. They are known because the sub-group was whole just before.
    fn partial_sub_group_call(&mut self, flow: &Flow) -> Node {
        let (call, ty) = self.active_lanes_function();
        let (condition, operand) = (self.condition(Level::Item, 1), self.expression(ty, Level::Item, 1));
        let kept = self.keep(Node::new(call, [Node::text("operand")]), ty, Level::Item, flow);
        let whole = "sub_group_barrier(CLK_LOCAL_MEM_FENCE);\n";
        Node::new(
            format!("{{\nint active = @;\n{ty} operand = @;\n{whole}if (active) @{whole}}}\n"),
            [condition, operand, kept],
        )
    }
}
