//! Makes one kernel of the constructors of C++ objects at program scope.
//!
//! Destructors do not run: the language leaves that to the implementation.

use weft_llvm::{Builder, Module, Slot, Type, Value};

use super::primitive::calls_of;

/// `None` where there is nothing to construct.
pub fn gather(module: &Module) -> Option<Value> {
    for call in calls_of(module, "__cxa_atexit") {
        call.replace_and_erase(call.ty().zero());
    }
    let table = module.variable("llvm.global_ctors")?.initializer()?;
    let entry = |index| {
        let entry = table.const_member(index)?;
        Some((entry.const_member(0)?.as_int()?, entry.const_member(1).filter(|function| function.is_function())?))
    };
    let mut constructors: Vec<_> = (0..table.ty().count() as u32).filter_map(entry).collect();
    constructors.sort_by_key(|&(priority, _)| priority);

    let kernel = module.add_function("__construct_globals", Type::function(Type::void(), &[]));
    let build = Builder::at_end(kernel.append_block(""));
    for (_, constructor) in constructors {
        // Clang makes it a kernel, which nothing may call.
        constructor.set_calling_convention(0);
        constructor.remove_attribute(Slot::Function, "noinline");
        build.call(constructor, &[]);
    }
    build.ret(None);
    Some(kernel)
}
