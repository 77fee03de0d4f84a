//! Emits calls of [`Hooks`], and numbers the places that make them.

use std::mem::offset_of;

use weft_abi::sanitizer::{Hooks, Location, Site};
use weft_ir::Primitive;
use weft_llvm::{Builder, Module, Type, Value};

#[derive(Clone, Copy, Debug)]
pub enum Hook {
    Access = offset_of!(Hooks, access) as isize,
    Arrive = offset_of!(Hooks, arrive) as isize,
    Resume = offset_of!(Hooks, resume) as isize,
    SubGroupBarrier = offset_of!(Hooks, sub_group_barrier) as isize,
    Fence = offset_of!(Hooks, fence) as isize,
    BeginCopy = offset_of!(Hooks, begin_copy) as isize,
    EndCopy = offset_of!(Hooks, end_copy) as isize,
    WaitForCopies = offset_of!(Hooks, wait_for_copies) as isize,
}

fn marker_name(hook: Hook) -> String {
    format!("weft.hook.{hook:?}")
}

/// Stands for a call of `hook` in a function that has yet to be inlined into the kernel, which alone has the hooks.
pub fn mark(module: &Module, build: &Builder, hook: Hook, result: Type, args: &[Value]) -> Value {
    let ty = Type::function(result, &args.iter().map(|arg| arg.ty()).collect::<Vec<_>>());
    build.call(module.declare(&marker_name(hook), ty), args)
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
        let query =
            |primitive: Primitive, dimension| build.zext(primitive.call_for(module, &build, dimension), Type::i32());
        let item = (0..3).rev().fold(Value::i32(0), |outer, dimension| {
            build.add(build.mul(outer, query(Primitive::LocalSize, dimension)), query(Primitive::LocalId, dimension))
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

    /// Turns each [`mark`] of `hook` into its call. The work-item comes before the marker's arguments, and the site
    /// before that if the hook takes one.
    pub fn replace_marks(&mut self, module: &Module, hook: Hook) {
        let Some(marker) = module.function(&marker_name(hook)) else { return };
        for mark in marker.calls() {
            let site = matches!(hook, Hook::Arrive).then(|| self.site(mark, Site::default()));
            let args: Vec<_> = site.into_iter().chain([self.item]).chain(mark.args()).collect();
            mark.replace_and_erase(self.call(&Builder::before(mark), hook, mark.ty(), &args));
        }
        marker.erase();
    }

    pub fn into_sites(self) -> Vec<Site> {
        self.sites
    }
}
