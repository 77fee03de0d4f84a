//! Turns the samplers that a program declares into their bits, which is how sampler arguments arrive too.

use weft_llvm::{Builder, Module, Type};

use super::primitive::calls_of;

pub const INITIALIZER: &str = "__translate_sampler_initializer";

pub fn lower(module: &Module) {
    for call in calls_of(module, INITIALIZER) {
        let build = Builder::before(call);
        call.replace_and_erase(build.pointer_cast(build.zext(call.operand(0), Type::i64()), call.ty()));
    }
}
