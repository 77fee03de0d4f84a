//! The one table of primitives: the calls through which a work-item speaks of its place, its neighbours and its machine.
//!
//! Built-in functions call them through `weft.h`, passes add more, and each back end replaces them all in the end.

use weft_llvm::{Attribute, Builder, Module, Slot, Type, Value, space};

const PREFIX: &str = "__weft_";
/// LLVM's `memory(inaccessiblemem: readwrite)`.
const HIDDEN_STATE: u64 = 0b1100;

/// A type in a primitive's signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Void,
    Bool,
    U32,
    U64,
    /// A literal from 0 to 2.
    Dimension,
    Pointer(u32),
    /// Any one floating-point type, or vector of it. The symbol names the type: `each_rsqrt_float`, `each_rsqrt.16`.
    Real,
    /// An integer of 32 bits, or a vector of them. The symbol names the type as `uint`.
    Words,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effects {
    /// The call may be moved, merged or dropped, as far as its convergence allows.
    None,
    /// The call stays where it is, but memory accesses may move across it.
    Stays,
    /// Other work-items may read and write memory during the call.
    Synchronises,
}

/// Which work-items get the same result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// All of a work-group that pass the same arguments. Calls without a result count as this too.
    Group,
    /// The lanes of a sub-group, or of a vector, that make the call together.
    SubGroup,
    /// None need.
    Item,
    /// Those that pass the same arguments, whatever their group. It is arithmetic, with a form for vectors.
    Elementwise,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convergence {
    /// It does not matter who else makes the call.
    Free,
    /// Acts on the lanes that the source's control flow brings to the call together.
    ActiveLanes,
    /// The whole sub-group makes the call.
    SubGroup,
    /// The whole work-group makes the call.
    Group,
}

struct Row {
    name: &'static str,
    params: &'static [Kind],
    result: Kind,
    effects: Effects,
    shape: Shape,
    convergence: Convergence,
}

macro_rules! primitives {
    ($($(#[$doc:meta])* $variant:ident = $name:literal ($($param:expr),*) -> $result:expr,
        $effects:ident, $shape:ident, $convergence:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Primitive { $($(#[$doc])* $variant),* }

        impl Primitive {
            fn named(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)* _ => None }
            }

            fn row(self) -> &'static Row {
                use Kind::*;
                match self {
                    $(Self::$variant => &Row {
                        name: $name,
                        params: &[$($param),*],
                        result: $result,
                        effects: Effects::$effects,
                        shape: Shape::$shape,
                        convergence: Convergence::$convergence,
                    }),*
                }
            }
        }
    };
}

// `weft.h` and `x86.h` describe those that built-in functions call.
primitives! {
    WorkDim = "work_dim" () -> U32, None, Group, Free;
    GlobalId = "global_id" (Dimension) -> U64, None, Item, Free;
    GlobalSize = "global_size" (Dimension) -> U64, None, Group, Free;
    GlobalOffset = "global_offset" (Dimension) -> U64, None, Group, Free;
    LocalId = "local_id" (Dimension) -> U64, None, Item, Free;
    LocalSize = "local_size" (Dimension) -> U64, None, Group, Free;
    EnqueuedLocalSize = "enqueued_local_size" (Dimension) -> U64, None, Group, Free;
    GroupId = "group_id" (Dimension) -> U64, None, Group, Free;
    NumGroups = "num_groups" (Dimension) -> U64, None, Group, Free;
    Barrier = "barrier" () -> Void, Synchronises, Group, Group;

    Lanes = "lanes" () -> U32, None, Group, Free;
    Lane = "lane" () -> U32, None, Item, Free;
    SubGroupId = "sub_group_id" () -> U32, None, SubGroup, Free;
    Ballot = "ballot" (Bool) -> U64, Stays, SubGroup, ActiveLanes;
    Shuffle = "shuffle" (U32, U32) -> U32, Stays, Item, ActiveLanes;
    SubGroupBarrier = "sub_group_barrier" () -> Void, Synchronises, Group, SubGroup;
    Converge = "converge" () -> Void, Stays, Group, SubGroup;
    /// Orders the memory accesses of the lanes that run together, in a kernel that may rely on lock step.
    InStep = "in_step" () -> Void, Synchronises, Group, ActiveLanes;
    /// Does nothing, but no pass may copy it or lead a branch round it. It pins a loop's shape.
    Anchor = "anchor" () -> Void, Stays, Group, ActiveLanes;

    IsLocal = "is_local" (Pointer(space::GENERIC)) -> Bool, None, Group, Free;
    IsPrivate = "is_private" (Pointer(space::GENERIC)) -> Bool, None, Group, Free;
    LocalMemory = "local_memory" () -> Pointer(space::LOCAL), None, Group, Free;
    GroupScratch = "group_scratch" () -> Pointer(space::LOCAL), None, Group, Free;
    Globals = "globals" () -> Pointer(space::GLOBAL), None, Group, Free;
    PrintfBuffer = "printf_buffer" () -> Pointer(space::GLOBAL), None, Group, Free;
    DefaultQueue = "default_queue" () -> Pointer(space::GLOBAL), None, Group, Free;
    Parent = "parent" () -> Pointer(space::GLOBAL), None, Group, Free;
    ImageFormat = "image_format" (Pointer(space::GLOBAL)) -> U32, None, Group, Free;

    HasFma = "has_fma" () -> Bool, None, Group, Free;
    HasAvx512 = "has_avx512" () -> Bool, None, Group, Free;
    HasHalfFma = "has_half_fma" () -> Bool, None, Group, Free;
    HasDot = "has_dot" () -> Bool, None, Group, Free;
    Any = "any" (Bool) -> Bool, None, SubGroup, Free;
    Clock = "clock" () -> U64, Stays, Item, Free;

    EstimateRsqrt = "each_rsqrt" (Real) -> Real, None, Elementwise, Free;
    EstimateReciprocal = "each_reciprocal" (Real) -> Real, None, Elementwise, Free;
    Exponent = "each_exponent" (Real) -> Real, None, Elementwise, Free;
    Significand = "each_significand" (Real) -> Real, None, Elementwise, Free;
    Scale = "each_scale" (Real, Real) -> Real, None, Elementwise, Free;
    Lookup = "each_lookup" (
        Real, Real, Real, Real, Real, Real, Real, Real, Real, Real, Real, Real, Real, Real, Real, Real, Real
    ) -> Real, None, Elementwise, Free;
    SignedDot = "each_signed_dot" (Words, Words) -> Words, None, Elementwise, Free;
    UnsignedDot = "each_unsigned_dot" (Words, Words) -> Words, None, Elementwise, Free;

    // The rest exist only on the CPU, where one call runs a range of work-items: a group, or a row of groups.
    /// The work-item's coordinate in the range. After widening, that of a tile's first work-item.
    Item = "item" (Dimension) -> U32, None, Item, Free;
    /// The range's size.
    Extent = "extent" (Dimension) -> U32, None, Group, Free;
    /// The global id of the range's first work-item.
    RangeStart = "range_start" (Dimension) -> U64, None, Group, Free;
    /// A global id that is below 2^31, until it becomes a sum of `RangeStart` and `Item`.
    NarrowId = "narrow_id" (Dimension) -> U32, None, Item, Free;
    /// The same, for any global id.
    WideId = "wide_id" (Dimension) -> U64, None, Item, Free;
    /// The private memory of a vector of work-items. After widening, that of a tile; in the end, that of the range.
    Private = "private" () -> Pointer(space::PRIVATE), None, SubGroup, Free;
    /// The word at this offset in `CpuScratch`.
    ScratchWord = "scratch_word" (U32) -> U64, None, Group, Free;
    /// Lets the other tiles run.
    Yield = "yield" () -> Void, Synchronises, Group, Free;
}

impl Kind {
    fn ty(self, real: Option<Type>) -> Type {
        match self {
            Self::Void => Type::void(),
            Self::Bool => Type::i1(),
            Self::U32 | Self::Dimension => Type::i32(),
            Self::U64 => Type::i64(),
            Self::Pointer(space) => Type::ptr(space),
            Self::Real | Self::Words => real.expect("an elementwise primitive has an argument"),
        }
    }

    /// The GPU's back end gives address spaces other numbers.
    fn admits(self, ty: Type) -> bool {
        match self {
            Self::Pointer(_) => ty.is_ptr(),
            Self::Real => ty.scalar().is_float(),
            Self::Words => ty.scalar() == Type::i32(),
            _ => ty == self.ty(None),
        }
    }
}

impl Primitive {
    /// The primitive that `inst` calls. [`check_declarations`] refuses calls of any other undefined function.
    pub fn of(inst: Value) -> Option<Self> {
        Self::declared_by(inst.callee()?)
    }

    pub fn declared_by(function: Value) -> Option<Self> {
        let symbol = (function.is_declaration() && !function.is_intrinsic()).then(|| function.name())?;
        let name = symbol.strip_prefix(PREFIX)?;
        Self::named(name).or_else(|| {
            let typed = name.split('.').next()?;
            let untyped = typed.trim_end_matches("_float").trim_end_matches("_double").trim_end_matches("_uint");
            Self::named(untyped).filter(|primitive| primitive.shape() == Shape::Elementwise)
        })
    }

    pub fn effects(self) -> Effects {
        self.row().effects
    }

    pub fn shape(self) -> Shape {
        self.row().shape
    }

    pub fn convergence(self) -> Convergence {
        self.row().convergence
    }

    /// Whether, on the CPU, other tiles run before the call returns.
    pub fn suspends(self) -> bool {
        matches!(self, Self::Barrier | Self::Yield)
    }

    /// Whether the answer depends on the work-item or the launch, which only the kernel's own function knows.
    pub fn needs_inlining(self) -> bool {
        self != Self::Any && self.shape() != Shape::Elementwise
    }

    /// Emits a call. An elementwise primitive takes its type from the arguments.
    pub fn call(self, module: &Module, build: &Builder, args: &[Value]) -> Value {
        let (row, real) = (self.row(), args.first().map(|arg| arg.ty()));
        let suffix = match real.filter(|_| row.shape == Shape::Elementwise) {
            Some(ty) if ty.scalar().is_int() => format!("_uint.{}", ty.count()),
            Some(ty) => format!("_{}.{}", if ty.scalar() == Type::float() { "float" } else { "double" }, ty.count()),
            None => String::new(),
        };
        let params: Vec<_> = row.params.iter().map(|kind| kind.ty(real)).collect();
        let ty = Type::function(row.result.ty(real), &params);
        let function = module.declare(&format!("{PREFIX}{}{suffix}", row.name), ty);
        self.describe_to_llvm(function);
        build.call(function, args)
    }

    /// Emits a call of a primitive that takes a dimension.
    pub fn call_for(self, module: &Module, build: &Builder, dimension: usize) -> Value {
        self.call(module, build, &[Value::i32(dimension as i32)])
    }

    /// All its calls in the module.
    pub fn calls(self, module: &Module) -> Vec<Value> {
        if self.shape() == Shape::Elementwise {
            return calls_where(module, |&found| found == self).map(|(call, _)| call).collect();
        }
        let function = module.function(&format!("{PREFIX}{}", self.row().name));
        function.filter(|function| function.is_declaration()).map(Value::calls).unwrap_or_default()
    }

    /// Replaces each call for which `answer`, given a builder before the call, has a value.
    pub fn replace(self, module: &Module, mut answer: impl FnMut(&Builder, Value) -> Option<Value>) {
        for call in self.calls(module) {
            if let Some(value) = answer(&Builder::before(call), call) {
                call.replace_and_erase(value);
            }
        }
    }

    /// Removes all calls of a primitive that has no result.
    pub fn erase_calls(self, module: &Module) {
        self.calls(module).into_iter().for_each(Value::erase);
    }

    /// Gives the declaration the attributes that say what the table says.
    pub fn describe_to_llvm(self, function: Value) {
        let add = |name, value| function.add_attribute(Slot::Function, Attribute::number(name, value));
        add("nounwind", 0);
        match self.effects() {
            Effects::None => ["memory", "willreturn", "speculatable"].into_iter().for_each(|name| add(name, 0)),
            Effects::Stays => {
                add("memory", HIDDEN_STATE);
                add("willreturn", 0);
            }
            Effects::Synchronises => {}
        }
        if self.convergence() == Convergence::Free {
            function.remove_attribute(Slot::Function, "convergent");
        } else {
            add("convergent", 0);
            add("nomerge", 0);
        }
    }

    fn fits(self, ty: Type) -> bool {
        let (row, params) = (self.row(), ty.params());
        row.result.admits(ty.result())
            && row.params.len() == params.len()
            && row.params.iter().zip(params).all(|(kind, ty)| kind.admits(ty))
    }
}

/// The dimension that a call asks about, or 0 if it takes none.
pub fn dimension(call: Value) -> usize {
    call.args().first().and_then(|dimension| dimension.as_uint()).unwrap_or(0) as usize
}

/// The calls of primitives in `function`.
pub fn calls_in(function: Value) -> Vec<(Value, Primitive)> {
    function.instructions().into_iter().filter_map(|inst| Some((inst, Primitive::of(inst)?))).collect()
}

/// The module's calls of the primitives that are `wanted`. Each may be erased once it has been given.
pub fn calls_where(module: &Module, wanted: impl Fn(&Primitive) -> bool) -> impl Iterator<Item = (Value, Primitive)> {
    let declared = move |function| Some((function, Primitive::declared_by(function).filter(&wanted)?));
    let declarations = module.functions().into_iter().filter_map(declared);
    declarations.flat_map(|(function, primitive)| function.calls().into_iter().map(move |call| (call, primitive)))
}

/// Refuses a module that calls an undefined function which is neither an intrinsic nor a primitive of the right type.
pub fn check_declarations(module: &Module) -> Result<(), String> {
    let is_undefined = |function: &Value| function.is_declaration() && !function.is_intrinsic() && function.is_used();
    module.functions().into_iter().filter(is_undefined).try_for_each(|function| {
        match Primitive::declared_by(function) {
            Some(primitive) if primitive.fits(function.value_type()) => Ok(()),
            Some(_) => Err(format!("the primitive '{}' has the wrong type", function.name())),
            None => Err(format!("'{}' is neither defined nor a primitive", function.name())),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(declaration: &str, call: &str) -> Result<(), String> {
        let text = format!("declare {declaration}\ndefine void @k() {{\n call {call}\n ret void\n}}");
        // SAFETY: no handle is kept.
        unsafe { weft_llvm::with_context(|| check_declarations(&Module::from_text(&text).unwrap())) }
    }

    fn in_a_function(test: fn(&Module, &Builder)) {
        let work = || {
            let module = Module::new("");
            test(
                &module,
                &Builder::at_end(module.add_function("k", Type::function(Type::void(), &[])).append_block("")),
            );
        };
        // SAFETY: the tests erase nothing, and keep no handle.
        unsafe { weft_llvm::with_context(work) }
    }

    #[test]
    fn only_known_primitives_of_the_right_type_may_be_undefined() {
        assert_eq!(check("i32 @__weft_lane()", "i32 @__weft_lane()"), Ok(()));
        assert!(check("i32 @__weft_lame()", "i32 @__weft_lame()").unwrap_err().contains("neither defined"));
        assert!(check("i64 @__weft_lane()", "i64 @__weft_lane()").unwrap_err().contains("wrong type"));
        assert!(check("i32 @__weft_lane_float()", "i32 @__weft_lane_float()").is_err());
    }

    #[test]
    fn calls_are_found_again_in_every_width() {
        in_a_function(|module, build| {
            let forms = [Type::float(), Type::double().vector(8)];
            let calls = forms.map(|ty| Primitive::EstimateRsqrt.call(module, build, &[ty.zero()]));
            assert_eq!(Primitive::EstimateRsqrt.calls(module), calls);
            assert_eq!(dimension(Primitive::Extent.call_for(module, build, 2)), 2);
        });
    }

    #[test]
    fn a_call_that_stays_touches_no_visible_memory() {
        in_a_function(|module, build| {
            Primitive::Anchor.call(module, build, &[]);
            let text = module.to_string();
            assert!(
                text.contains("convergent nomerge nounwind willreturn memory(inaccessiblemem: readwrite)"),
                "{text}"
            );
        });
    }
}
