//! Weft's own verifier: the rules that keep optimisation invisible, as properties that passes need and leave.

use weft_llvm::{Module, Value};

use crate::{Primitive, primitive};

#[derive(Clone, Copy, Debug)]
pub enum Property {
    /// Only intrinsics and primitives are undefined.
    Linked,
    /// Only one function calls primitives that need inlining.
    Inlined,
    /// No primitive is left.
    Lowered,
    /// No instruction passes the test. The text says what is wrong with one that does.
    Forbids(&'static str, fn(Value) -> bool),
}

impl Property {
    pub fn check(self, module: &Module) -> Result<(), String> {
        let instructions = || module.instructions().into_iter();
        let forbid = |fault: &str, found: Option<Value>| match found {
            Some(inst) => Err(format!("in '{}': {fault}: {inst:?}", inst.function().name())),
            None => Ok(()),
        };
        match self {
            Self::Linked => primitive::check_declarations(module),
            Self::Forbids(fault, test) => forbid(fault, instructions().find(|&inst| test(inst))),
            Self::Inlined => {
                let mut calls =
                    instructions().filter(|&inst| Primitive::of(inst).is_some_and(Primitive::needs_inlining));
                let kernel = calls.next().map(Value::function);
                forbid("a primitive is outside the kernel", calls.find(|call| Some(call.function()) != kernel))
            }
            Self::Lowered => forbid("a primitive is left", instructions().find(|&inst| Primitive::of(inst).is_some())),
        }
    }
}
