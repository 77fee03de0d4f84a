//! Calls of the functions of the built-in library.

use weft_llvm::{Builder, Module, Type, Value};

/// Calls `name`, which is declared to fit if the module lacks it.
pub fn call(module: &Module, build: &Builder, name: &str, result: Type, args: &[Value]) -> Value {
    let params: Vec<_> = args.iter().map(|arg| arg.ty()).collect();
    build.call(module.declare(name, Type::function(result, &params)), args)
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
