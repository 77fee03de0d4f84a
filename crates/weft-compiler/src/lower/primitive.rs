//! Calls of the functions that `weft.h` and the built-in library declare.

use weft_llvm::{Attribute, Builder, Module, Slot, Type, Value};

/// Calls `name`, which is declared to fit if the module lacks it.
pub fn call(module: &Module, build: &Builder, name: &str, result: Type, args: &[Value]) -> Value {
    let params: Vec<_> = args.iter().map(|arg| arg.ty()).collect();
    build.call(module.declare(name, Type::function(result, &params)), args)
}

/// Calls a primitive that gives the same address all through a launch.
pub fn address(module: &Module, build: &Builder, name: &str, space: u32, align: u64) -> Value {
    let function = module.declare(name, Type::function(Type::ptr(space), &[]));
    for attribute in [Attribute::number("memory", 0), Attribute::flag("nounwind"), Attribute::flag("willreturn")] {
        function.add_attribute(Slot::Function, attribute);
    }
    let call = build.call(function, &[]);
    call.add_attribute(Slot::Result, Attribute::number("align", align));
    call
}

/// The calls of the undefined function `name`.
pub fn calls_of(module: &Module, name: &str) -> Vec<Value> {
    module.function(name).filter(|function| function.is_declaration()).map(Value::calls).unwrap_or_default()
}

/// The name in a mangled symbol of the global scope: `sin` for `_Z3sinf`.
pub fn source_name(symbol: &str) -> &str {
    let mangled = || {
        let rest = symbol.strip_prefix("_Z")?;
        let (length, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        rest.get(..length.parse().ok()?)
    };
    mangled().unwrap_or(symbol.trim_start_matches(crate::portable::KERNEL_BODY_PREFIX))
}
