//! The calls through which a work-item function speaks of its place and its neighbours.

use weft_llvm::{Attribute, Builder, Module, Slot, Type, Value};

/// Most are declared in `weft.h`. `Item`, `Extent`, `Private` and `Yield` exist only here and in the CPU back end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Primitive {
    /// The work-item's `i32` coordinate in the box that is run. After widening, that of a tile's first work-item.
    Item(usize),
    /// The box's `i32` size.
    Extent(usize),
    /// The private memory of a vector of work-items. After widening, that of a tile; in the end, that of the box.
    Private,
    Barrier,
    /// Lets the other tiles run.
    Yield,
    Lanes,
    Lane,
    SubGroupId,
    Ballot,
    Shuffle,
    SubGroupBarrier,
    Any,
    /// Any other query, whose answer is the same throughout the box.
    Fixed,
}

impl Primitive {
    /// The primitive that `inst` calls.
    pub fn of(inst: Value) -> Option<Self> {
        let callee = inst.callee().filter(|callee| callee.is_declaration() && !callee.is_intrinsic())?;
        let dim = || inst.operand(0).as_uint().map(|dim| dim as usize);
        Some(match callee.name().strip_prefix("__weft_")? {
            "item" => Self::Item(dim()?),
            "extent" => Self::Extent(dim()?),
            "private" => Self::Private,
            "barrier" => Self::Barrier,
            "yield" => Self::Yield,
            "lanes" => Self::Lanes,
            "lane" => Self::Lane,
            "sub_group_id" => Self::SubGroupId,
            "ballot" => Self::Ballot,
            "shuffle" => Self::Shuffle,
            "sub_group_barrier" => Self::SubGroupBarrier,
            "any" => Self::Any,
            name if !name.starts_with("each_") && crate::analysis::effects::is_pure_call(inst) => Self::Fixed,
            _ => return None,
        })
    }

    /// Whether other tiles run before the call returns.
    pub fn suspends(self) -> bool {
        matches!(self, Self::Barrier | Self::Yield)
    }
}

/// Declares a function that reads no memory and may be called anywhere.
pub fn declare_query(module: &Module, name: &str, result: Type, params: &[Type]) -> Value {
    let function = module.declare(name, Type::function(result, params));
    for flag in ["memory", "nounwind", "willreturn", "speculatable"] {
        function.add_attribute(Slot::Function, Attribute::flag(flag));
    }
    function
}

fn query(module: &Module, build: &Builder, name: &str, result: Type, args: &[Value]) -> Value {
    build.call(declare_query(module, name, result, &args.iter().map(|arg| arg.ty()).collect::<Vec<_>>()), args)
}

pub fn item(module: &Module, build: &Builder, dim: usize) -> Value {
    query(module, build, "__weft_item", Type::i32(), &[Value::i32(dim as i32)])
}

pub fn extent(module: &Module, build: &Builder, dim: usize) -> Value {
    query(module, build, "__weft_extent", Type::i32(), &[Value::i32(dim as i32)])
}

pub(crate) fn yield_now(module: &Module, build: &Builder) -> Value {
    build.call(module.declare("__weft_yield", Type::function(Type::void(), &[])), &[])
}

/// The calls of primitives in `function`.
pub fn calls_in(function: Value) -> Vec<(Value, Primitive)> {
    function.instructions().into_iter().filter_map(|inst| Some((inst, Primitive::of(inst)?))).collect()
}
