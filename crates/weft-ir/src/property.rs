//! Weft's own verifier: the rules that keep optimisation invisible, as properties that passes need and leave.

use weft_llvm::{Module, Value};

use crate::{Primitive, primitive};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    /// Only intrinsics and primitives are undefined.
    Linked,
    /// No instruction can make poison of defined operands.
    Defined,
    /// Only one function calls primitives that need inlining.
    Inlined,
    /// No primitive is left.
    Lowered,
}

impl Property {
    pub fn check(self, module: &Module) -> Result<(), String> {
        let instructions = || module.functions().into_iter().flat_map(Value::instructions);
        let forbid = |fault: &str, found: Option<Value>| match found {
            Some(inst) => Err(format!("in '{}': {fault}: {inst:?}", inst.function().name())),
            None => Ok(()),
        };
        match self {
            Self::Linked => primitive::check_declarations(module),
            Self::Defined => {
                forbid("the result may be undefined", instructions().find(|inst| inst.is(weft_llvm::names::LLVMFPToSI)))
            }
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
