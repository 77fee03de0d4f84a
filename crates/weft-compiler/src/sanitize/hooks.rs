//! Emits calls of [`Hooks`], and numbers the places that make them.

use std::mem::offset_of;

use weft_abi::sanitizer::{Hooks, Location, Site};
use weft_llvm::{Attribute, Builder, Module, Slot, Type, Value};

#[derive(Clone, Copy)]
pub enum Hook {
    Access = offset_of!(Hooks, access) as isize,
    Arrive = offset_of!(Hooks, arrive) as isize,
    Resume = offset_of!(Hooks, resume) as isize,
    SubGroupBarrier = offset_of!(Hooks, sub_group_barrier) as isize,
}

pub struct HookCalls {
    hooks: Value,
    /// The linear local id.
    pub item: Value,
    sites: Vec<Site>,
}

impl HookCalls {
    /// The kernel's last parameter points to the hooks.
    pub fn new(module: &Module, kernel: Value) -> Self {
        let build = Builder::at_start(kernel.entry());
        let query = |name, dimension| {
            let function = module.declare(name, Type::function(Type::i64(), &[Type::i32()]));
            function.add_attribute(Slot::Function, Attribute::number("memory", 0));
            build.zext(build.call(function, &[Value::i32(dimension)]), Type::i32())
        };
        let item = (0..3).rev().fold(Value::i32(0), |outer, dimension| {
            build.add(build.mul(outer, query("__weft_local_size", dimension)), query("__weft_local_id", dimension))
        });
        let hooks = *kernel.params().last().expect("the kernel has the hooks as a parameter");
        Self { hooks, item, sites: Vec::new() }
    }

    /// Numbers `site`, which lies where `inst` does.
    pub fn site(&mut self, inst: Value, site: Site) -> Value {
        let column = inst.source_column();
        let location = inst.source_line().map(|(file, line)| Location { file, line, column, text: inst.source_text() });
        self.sites.push(Site { location, ..site });
        Value::i32(self.sites.len() as i32 - 1)
    }

    pub fn call(&self, build: &Builder, hook: Hook, result: Type, args: &[Value]) -> Value {
        let function = build.load(Type::ptr(0), build.offset(self.hooks, Value::i64(hook as i64)));
        let args = [&[self.hooks], args].concat();
        let ty = Type::function(result, &args.iter().map(|arg| arg.ty()).collect::<Vec<_>>());
        build.call_indirect(ty, function, &args)
    }

    pub fn into_sites(self) -> Vec<Site> {
        self.sites
    }
}
