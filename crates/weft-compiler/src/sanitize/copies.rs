//! Reports where each asynchronous copy begins and ends, and each wait for one.
//!
//! The built-in functions copy at once and make no events, so the sanitizer makes those.

use weft_builtins::Signature;
use weft_llvm::{Builder, Module, Type, Value};

use super::hooks::{self, Hook};

const COPIES: [&str; 4] = [
    "async_work_group_copy",
    "async_work_group_strided_copy",
    "async_work_group_copy_2D2D",
    "async_work_group_copy_3D3D",
];

fn is_one_of(function: Value, names: &[&str]) -> bool {
    Signature::parse(&function.name()).is_some_and(|signature| names.contains(&signature.name.as_str()))
}

fn calls_of(module: &Module, names: &[&str]) -> Vec<Value> {
    module.functions().into_iter().filter(|&function| is_one_of(function, names)).flat_map(Value::calls).collect()
}

/// Needs the built-in functions not yet inlined.
pub fn mark(module: &Module) {
    // Some of these functions call the others.
    for copy in calls_of(module, &COPIES).into_iter().filter(|call| !is_one_of(call.function(), &COPIES)) {
        let (build, given) = (Builder::before(copy), *copy.args().last().expect("a copy takes an event"));
        let event =
            hooks::mark(module, &build, Hook::BeginCopy, Type::i64(), &[build.pointer_cast(given, Type::i64())]);
        copy.replace_uses(build.pointer_cast(event, copy.ty()));
        hooks::mark(module, &Builder::after(copy), Hook::EndCopy, Type::void(), &[]);
    }
    for wait in calls_of(module, &["wait_group_events"]) {
        let build = Builder::before(wait);
        let args = [wait.operand(0), build.pointer_cast(wait.operand(1), Type::i64())];
        hooks::mark(module, &build, Hook::WaitForCopies, Type::void(), &args);
    }
}
