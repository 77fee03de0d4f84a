//! The intrinsics that work on vectors element by element.

use weft_ir::Primitive;
use weft_ir::primitive::Shape;
use weft_llvm::{Type, Value};

/// How to call an intrinsic on vectors.
pub struct Elementwise {
    pub name: String,
    overloads: &'static [Overload],
    /// Whether the last argument is a flag that stays scalar.
    pub has_flag: bool,
}

#[derive(Clone, Copy)]
enum Overload {
    Result,
    Argument(usize),
}

impl Elementwise {
    pub fn of(call: Value) -> Option<Self> {
        use Overload::*;
        let name = call.callee()?.intrinsic_name()?;
        if call.args().iter().any(|arg| arg.ty().is_vector()) {
            return None;
        }
        let (overloads, has_flag): (&[_], _) = match name.strip_prefix("llvm.")? {
            "sqrt" | "fabs" | "fma" | "fmuladd" | "copysign" | "floor" | "ceil" | "trunc" | "rint" | "nearbyint"
            | "round" | "roundeven" | "minnum" | "maxnum" | "minimum" | "maximum" | "minimumnum" | "maximumnum"
            | "canonicalize" | "smin" | "smax" | "umin" | "umax" | "ctpop" | "bswap" | "bitreverse" | "fshl"
            | "fshr" | "sadd.sat" | "uadd.sat" | "ssub.sat" | "usub.sat" | "sshl.sat" | "ushl.sat"
            | "sadd.with.overflow" | "uadd.with.overflow" | "ssub.with.overflow" | "usub.with.overflow"
            | "smul.with.overflow" | "umul.with.overflow" => (&[Argument(0)], false),
            "abs" | "ctlz" | "cttz" | "is.fpclass" => (&[Argument(0)], true),
            "fptosi.sat" | "fptoui.sat" | "scmp" | "ucmp" | "lrint" | "llrint" => (&[Result, Argument(0)], false),
            "ldexp" => (&[Result, Argument(1)], false),
            _ => return None,
        };
        Some(Self { name, overloads, has_flag })
    }

    pub fn overloads(&self, result: Type, args: &[Value]) -> Vec<Type> {
        let ty = |overload: &Overload| match *overload {
            Overload::Result => result,
            Overload::Argument(index) => args[index].ty(),
        };
        self.overloads.iter().map(ty).collect()
    }
}

/// Whether `call` is of a primitive that the back end implements for any vector of its one type.
pub fn is_back_end_elementwise(call: Value) -> bool {
    Primitive::of(call).is_some_and(|primitive| primitive.shape() == Shape::Elementwise)
}

/// Whether `inst` converts a real number to the nearest integer in range.
pub fn is_saturating_cast(inst: Value) -> bool {
    matches!(inst.callee().and_then(Value::intrinsic_name).as_deref(), Some("llvm.fptosi.sat" | "llvm.fptoui.sat"))
}
