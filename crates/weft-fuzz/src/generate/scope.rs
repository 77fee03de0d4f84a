//! What the generator knows at one point of a kernel.

use crate::types::Type;

/// The work-items among which a value, or a decision, is sure to be the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Group,
    SubGroup,
    Item,
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub shape: Shape,
    /// It is assigned only values of this level, and only in control flow of this level.
    pub level: Level,
}

#[derive(Clone, Copy)]
pub enum Shape {
    Plain(Type),
    Array(Type, usize),
    /// An array of the kernel's one struct type.
    Structs(usize),
}

/// A loop's counter, which the body does not assign.
#[derive(Clone)]
pub struct Counter {
    pub name: String,
    pub greatest: usize,
    pub level: Level,
}

/// An array that a group shares. Anyone may read it, except between the two barriers around a change.
#[derive(Clone)]
pub struct Tile {
    pub name: String,
    pub length: usize,
    pub fence: &'static str,
}

/// An array of vectors, each of which a few neighbouring work-items share.
#[derive(Clone)]
pub struct SharedVectors {
    pub name: String,
    pub ty: Type,
    pub members_each: usize,
    /// The variable that numbers the work-items: `item` in global memory, and `lid` in local memory.
    pub id: &'static str,
}

#[derive(Clone)]
pub struct Function {
    pub name: String,
    /// The type that it takes and returns, or `None` for the kernel's struct.
    pub ty: Option<Type>,
    /// The control flow from which it may be called.
    pub level: Level,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Within {
    #[default]
    Kernel,
    /// It sees `in` and the work-item functions.
    Function,
    /// It sees `in`, and runs on a range of its own.
    Block,
}

#[derive(Clone, Default)]
pub struct Scope {
    pub within: Within,
    pub variables: Vec<Variable>,
    pub counters: Vec<Counter>,
    pub tiles: Vec<Tile>,
    pub shared_vectors: Option<SharedVectors>,
    pub functions: Vec<Function>,
}

/// The control flow around a statement.
///
/// A jump is allowed when it parts no work-items that its target keeps together. So each target has the level of the
/// code that the jump skips, and the jump's own flow and condition must be no more divergent than that.
#[derive(Clone)]
pub struct Flow {
    pub level: Level,
    pub depth: u32,
    /// The most times that the statement runs.
    pub trips: usize,
    /// Statements such as `break`, with their targets' levels.
    pub jumps: Vec<(String, Level)>,
    /// Whether it is defined which lanes run the statement together. A divergent `goto` or `switch` leaves that open.
    pub is_structured: bool,
}

impl Flow {
    pub fn new(level: Level) -> Self {
        Self { level, depth: 0, trips: 1, jumps: Vec::new(), is_structured: true }
    }

    pub fn nested(&self, level: Level) -> Self {
        Self { level, depth: self.depth + 1, ..self.clone() }
    }

    /// The flow inside a `switch`, or among labels.
    pub fn among_labels(self) -> Self {
        Self { is_structured: self.level != Level::Item, ..self }
    }

    pub fn repeated(self, times: usize) -> Self {
        Self { trips: self.trips * times, ..self }
    }

    /// Makes this flow the target of `jump`, in place of any outer one.
    pub fn catching(mut self, jump: &str) -> Self {
        self.jumps.retain(|(other, _)| other != jump);
        self.jumps.push((jump.into(), self.level));
        self
    }
}
