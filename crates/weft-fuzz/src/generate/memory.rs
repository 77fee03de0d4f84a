//! Loads, stores and atomics in global and constant memory.

use fastrand::Rng;

use super::expression::convert;
use super::scope::{Flow, Level, Within};
use super::{Feature, Generator};
use crate::case::{BUFFER_ALIGN, IN_BYTES, LOCK_WORD, TABLE_BYTES};
use crate::node::Node;
use crate::types::{Class, Type, UINT};

/// Operations whose order does not change the final value. Each has its own counters in `shared`.
pub const COMMUTATIVE: [&str; 6] = ["add", "xor", "min", "max", "or", "sub"];
const COUNTERS_EACH: usize = 8;
/// The word that the lock guards.
pub const LOCKED_WORD: usize = LOCK_WORD + 1;
pub const FIRST_COUNTER: usize = LOCKED_WORD + 1;
/// The counter that hands out tickets follows the others.
const TICKET: usize = FIRST_COUNTER + COMMUTATIVE.len() * COUNTERS_EACH;
pub const COUNTER_WORDS: usize = TICKET + 1;

/// A buffer in which each work-item owns a few elements. The last of them ends the buffer.
#[derive(Clone)]
pub struct Slots {
    pub ty: Type,
    each: usize,
    items: usize,
    /// With `#` for the slot.
    position: String,
}

impl Slots {
    pub fn draw(rng: &mut Rng, ty: Type, items: usize) -> Self {
        let each = [1, 1, 2, 2, 3, 3, 4, 4, 6, 8, 17][rng.usize(..11)];
        let position = match rng.u8(..8) {
            0..=3 => format!("# * {items} + item"),
            4 | 5 => format!("item * {each} + #"),
            6 => format!("# * {items} + {} - item", items - 1),
            // A prime above the number of work-items permutes them.
            _ => format!("# * {items} + item * 7919 % {items}"),
        };
        Self { ty, each, items, position }
    }

    /// A long row for each work-item.
    pub fn rows(rng: &mut Rng, ty: Type, items: usize) -> Self {
        let each = rng.usize(30..300);
        Self { ty, each, items, position: format!("item * {each} + #") }
    }

    fn used_bytes(&self) -> usize {
        self.items * self.each * self.ty.width * self.ty.element_bytes()
    }

    pub fn bytes(&self) -> usize {
        self.used_bytes().next_multiple_of(BUFFER_ALIGN)
    }

    /// The scalars before the first slot.
    fn padding(&self) -> usize {
        (self.bytes() - self.used_bytes()) / self.ty.element_bytes()
    }
}

impl Generator {
    fn slot_index(&mut self, slots: &Slots, depth: u32) -> Node {
        let slot = if self.chance(70) {
            Node::text(self.rng.usize(..slots.each))
        } else {
            Node::new("(@)", [self.index_below(slots.each, Level::Item, depth)])
        };
        Node::new(slots.position.replace('#', "@"), [slot])
    }

    /// A `uint` in global memory that only this work-item uses.
    pub(super) fn own_word(&mut self, depth: u32) -> Node {
        let buffer =
            self.weighted(&[(true, 4, "out"), (true, 1, "twin"), (self.has(Feature::StoredPointers), 3, "linked")]);
        Node::new(format!("{buffer}[@]"), [self.own_index(depth)])
    }

    /// An index into `out` or `twin` that only this work-item uses.
    pub(super) fn own_index(&mut self, depth: u32) -> Node {
        let slots = self.out.clone();
        Node::new(format!("{} + @", slots.padding()), [self.slot_index(&slots, depth)])
    }

    fn typed_base(&self) -> String {
        format!("((global {} *)typed + {})", self.typed.ty.element(), self.typed.padding())
    }

    pub(super) fn load(&mut self, ty: Type, level: Level, depth: u32) -> Node {
        let may_vary = self.scope.within == Within::Kernel && level == Level::Item;
        let tile = self.rng.choice(&self.scope.tiles).cloned();
        let below = depth.saturating_sub(1);
        match (self.rng.u8(..10), tile) {
            (0..=4, Some(tile)) => {
                let index = self.index_below(tile.length, level, depth);
                let mut element = Node::new(format!("{}[@]", tile.name), [index]);
                if self.has(Feature::GenericPointers) && depth > 0 && self.chance(30) {
                    let parts = [self.condition(level, 0), element, self.index_below(1000, level, 0)];
                    element = Node::new("*(@ ? (const uint *)&@ : (const uint *)&in[@])", parts).or_child(1);
                }
                convert(Node::new("(@)", [element]), UINT, ty)
            }
            // At depth 0 there is no room for an index of their own.
            (5, _) if may_vary && depth > 0 => convert(self.own_word(below), UINT, ty),
            (6, _) if may_vary && depth > 0 => {
                let (slots, base) = (self.typed.clone(), self.typed_base());
                let width = slots.ty.width;
                let template = if width > 1 { format!("vload{width}(@, {base})") } else { format!("{base}[@]") };
                convert(Node::new(template, [self.slot_index(&slots, below)]), slots.ty, ty)
            }
            _ => self.input(ty, level, depth),
        }
    }

    /// Reads `in` or `table` as an array of `ty`, or of integers that then become modest floating-point values.
    pub(super) fn input(&mut self, ty: Type, level: Level, depth: u32) -> Node {
        let stored = if ty.is_float() { Type { class: Class::Signed, ..ty } } else { ty };
        let stored = if ty.is_float() && self.chance(50) { Type { bits: 8, ..stored } } else { stored };
        let from_table = self.scope.within == Within::Kernel && self.chance(15);
        let (space, name, bytes) =
            if from_table { ("constant", "table", TABLE_BYTES) } else { ("global const", "in", IN_BYTES) };
        let element = stored.element();
        let base = if element == UINT { name.into() } else { format!("(({space} {element} *){name})") };
        let length = (bytes / stored.element_bytes() - (stored.width - 1)) as i128;

        let index = self.bounded(level, depth);
        let at = |index: Node| match stored.width {
            1 => Node::new(format!("{base}[@]"), [index.or_text(0)]),
            width => Node::new(format!("vload{width}(0, {base} + (@))"), [index.or_text(0)]),
        };
        let loaded = if depth > 0 && self.chance(12) {
            at(Node::new(format!("@ % {length}"), [self.expression(UINT, level, depth - 1)]))
        } else if !stored.is_vector() && (index.span() > length || self.chance(25)) {
            // The lanes that the condition turns off would read the guard page.
            let limit = self.rng.i128(1..=index.greatest.clamp(1, length.min(2000)));
            Node::new(format!("({stored})GUARDED({base} + {}, @, {limit})", length - limit), [index.node.or_text(0)])
        } else if index.span() > length {
            at(Node::new(format!("@ % {length}"), [index.cast(UINT).node]))
        } else {
            let first = if self.chance(70) { length - index.span() } else { 0 };
            at(index.starting_at(first))
        };
        let value = convert(loaded, stored, ty);
        if ty.is_float() {
            Node::new(format!("(@ * {})", ty.literal(format!("0x1.3p-{}f", stored.bits - 4))), [value])
        } else {
            value
        }
    }

    pub(super) fn store(&mut self, _: &Flow) -> Node {
        if self.chance(60) {
            let operator = self.pick(&["+=", "+=", "^=", "="]);
            return Node::new(format!("@ {operator} @;\n"), [self.own_word(1), self.expression(UINT, Level::Item, 2)]);
        }
        let value = self.expression(self.typed.ty, Level::Item, 2);
        self.store_typed(value)
    }

    pub(super) fn store_typed(&mut self, value: Node) -> Node {
        let (slots, base) = (self.typed.clone(), self.typed_base());
        let index = self.slot_index(&slots, 1);
        match slots.ty.width {
            1 => Node::new(format!("{base}[@] = @;\n"), [index, value]),
            width => Node::new(format!("vstore{width}(@, @, {base});\n"), [value, index]),
        }
    }

    /// A loop over this work-item's own slots. It may run in vectors, unless an iteration reads what another writes.
    pub(super) fn sweep(&mut self, flow: &Flow) -> Node {
        let (slots, i) = (self.out.clone(), self.fresh("i"));
        let slot = |at: &str| format!("out[{} + {}]", slots.padding(), slots.position.replace('#', at));
        let distance = if self.chance(30) { self.rng.usize(..slots.each.min(20)) } else { 0 };
        let mut slots_used = [slot(&i), slot(&format!("({i} + {distance})"))];
        self.rng.shuffle(&mut slots_used);
        let ([written, read], length) = (slots_used, slots.each - distance);
        let [first, spared] = [5, 20].map(|most| self.index_below(length.min(most), Level::Item, 1));
        let [condition, value] = self.with_counter(&i, length - 1, Level::Item, |it| {
            [
                if it.chance(70) { it.condition(Level::Item, 1) } else { Node::text(1) },
                it.expression(UINT, Level::Item, 2),
            ]
        });
        let head = format!("for (int {i} = @, end = {length} - (@); {i} < end; {i}++)");
        let test = format!("if (@ != (in[{i} + n] % 4 == 0))");
        if self.chance(40) {
            return Node::new(format!("{head} {test} {written} = {read} + @;\n"), [first, spared, condition, value]);
        }

        // The order of both recurrences shows in their results.
        let generator =
            self.pick(&["state = state * 1664525u + 1013904223u".into(), format!("state = state / 2 ^ {i}")]);
        let accumulator = self.pick(&[
            "sum.x = sum.x * 31u + term;",
            "sum = sum.yx * 3u + (uint2)(term, state);",
            "if (term % 3 == 0) sum.x = sum.x * 5u ^ term; else if (term % 3 == 1) sum.y = sum.x - term;",
            "sum.y = term;",
        ]);
        let store = if self.chance(60) { format!("{written} = term;") } else { String::new() };
        let body = format!("{test} {{\nuint term = {read} + state + @;\n{store}\n{accumulator}\n}}\n{generator};");
        let kept = self.keep(Node::text("sum.x + 7u * sum.y + state"), UINT, Level::Item, flow);
        let template = format!("{{\nuint state = item;\nuint2 sum = (uint2)(1, 2);\n{head} {{\n{body}\n}}\n@}}\n");
        Node::new(template, [first, spared, condition, value, kept])
    }

    /// Loads at constant distances, as a filter has them, which the vectoriser moves together.
    pub(super) fn taps(&mut self, flow: &Flow) -> Node {
        let element = Type::scalar(Class::Unsigned, self.pick(&[8, 16, 32, 32, 32, 64]));
        let length = (IN_BYTES / element.element_bytes()) as i128;
        let index = self.bounded(Level::Item, 2);
        let index = if self.chance(50) { index.times(self.pick(&[2, 3, 4, 8, -2, -3])) } else { index };
        let (mut distances, step) = (vec![0], self.pick(&[1, 1, 1, 2]));
        for _ in 0..self.rng.usize(1..8) {
            distances.push(distances[distances.len() - 1] + self.rng.i128(1..=step));
        }
        let room = length - distances[distances.len() - 1];
        let (ty, span) = (index.ty, index.span());
        let first = if span <= room {
            index.starting_at(room - span)
        } else {
            Node::new(format!("@ % {room}"), [index.cast(UINT).node])
        };
        self.rng.shuffle(&mut distances);
        let tap = |(at, distance)| {
            Node::text(format!(" + {}u * ((global const {element} *)in)[first + {distance}]", 2 * at + 1))
        };
        let sum = Node::join(distances.iter().enumerate().map(tap).map(Node::or_nothing).collect(), "");
        let kept = self.keep(Node::new("0@", [sum]), UINT, Level::Item, flow);
        Node::new(format!("{{\n{ty} first = @;\n@}}\n"), [first.or_text(0), kept])
    }

    /// Straight-line loads and stores of own slots, which may move together only where none is overtaken.
    pub(super) fn burst(&mut self, _: &Flow) -> Node {
        let mut statement = || {
            let value = self.expression(UINT, Level::Item, 0);
            let value = if self.chance(60) { Node::new("@ + @", [self.own_word(0), value]) } else { value };
            Node::new("@ = @;\n", [self.own_word(0), value]).or_nothing()
        };
        Node::join((0..5).map(|_| statement()).collect(), "")
    }

    pub(super) fn observe_all(&mut self) -> Vec<Node> {
        let slots = self.out.clone();
        self.digest_variables(|generator| {
            let slot = generator.rng.usize(..slots.each).to_string();
            Node::text(format!("out[{} + {}]", slots.padding(), slots.position.replace('#', &slot)))
        })
    }

    /// Updates the counter `index` of the operation `operation` with a value.
    pub(super) fn count(&mut self, operation: usize, index: Node, value: Node) -> Node {
        let (name, first) = (COMMUTATIVE[operation], FIRST_COUNTER + operation * COUNTERS_EACH);
        let template = if self.chance(30) {
            let counter = format!("(volatile global atomic_uint *)&shared[{first} + @]");
            format!("atomic_fetch_{name}_explicit({counter}, @, memory_order_relaxed, memory_scope_device);\n")
        } else {
            format!("atomic_{name}(&shared[{first} + @], @);\n")
        };
        Node::new(template, [Node::new("(@)", [index]), value])
    }

    pub(super) fn atomic(&mut self, flow: &Flow) -> Node {
        match self.rng.u8(..6) {
            0 => {
                // Who gets which ticket is not defined, but the set of tickets is.
                let add = self.count(0, Node::text(0), Node::text("ticket * ticket"));
                Node::new(format!("{{\nuint ticket = atomic_inc(&shared[{TICKET}]);\n@}}\n"), [add])
            }
            1 => {
                let call = self.pick(&["atomic_xchg(&@, @)", "atomic_add(&@, @)", "atomic_max(&@, @)"]);
                let call = Node::new(call, [self.own_word(1), self.expression(UINT, Level::Item, 1)]);
                self.keep(call, UINT, Level::Item, flow)
            }
            2 => {
                let operands =
                    [self.own_word(1), self.expression(UINT, Level::Item, 0), self.expression(UINT, Level::Item, 1)];
                let swap =
                    "{\nglobal uint *word = &@;\nuint seen = *word + (@ & 1);\natomic_cmpxchg(word, seen, @);\n}\n";
                Node::new(swap, operands)
            }
            _ => {
                let (operation, level) = (self.pick(&[0, 0, 0, 1, 2, 3, 4, 5]), self.level_from(Level::Group));
                let (index, value) = (self.index_below(COUNTERS_EACH, level, 1), self.expression(UINT, Level::Item, 1));
                self.count(operation, index, value)
            }
        }
    }
}
