//! Makes a kernel report each memory access and all its synchronisation to the sanitizer's hooks.
//!
//! It runs before any optimisation, which would delete or merge the very accesses that are wrong. The result is an
//! ordinary kernel with one more argument, for the CPU's scalar path.

mod accesses;
mod barriers;
mod copies;
mod hooks;
mod objects;

use weft_abi::program::{ArgInfo, ArgKind, KernelInfo};
use weft_abi::sanitizer::Checks;
use weft_ir::{edit, pipeline};
use weft_llvm::{Attribute, Module, Slot, Type, Value, space};

use self::hooks::{Hook, HookCalls};
use self::objects::Objects;
use crate::lower::Isolated;
use crate::{Error, Result};

pub fn instrument(isolated: Isolated) -> Result<(Isolated, Checks)> {
    let Isolated { module, kernel, mut info } = isolated;
    let mut objects = Objects::mark_variables(&module, &info);
    barriers::mark(&module);
    copies::mark(&module);
    pipeline::step("flatten", &module, || flatten(&module, kernel))?;

    let (kernel, hooks_offset) = add_hooks_argument(&module, kernel, &mut info);
    objects.read_names(kernel);
    let mut hooks = HookCalls::new(&module, kernel);
    let (summary, objects) = pipeline::step("sanitize", &module, || {
        let summary = accesses::instrument(&module, kernel, &mut objects, &mut hooks);
        barriers::instrument(&module, kernel, &hooks);
        for hook in [Hook::Arrive, Hook::BeginCopy, Hook::EndCopy, Hook::WaitForCopies] {
            hooks.replace_marks(&module, hook);
        }
        let objects = objects.finish();
        module.strip_debug_info();
        Ok::<_, Error>((summary, objects))
    })?;
    let checks = Checks { hooks_offset, sites: hooks.into_sites(), objects, ..summary };
    Ok((Isolated { module, kernel, info }, checks))
}

/// Inlines all but the rare paths of built-in functions, and frees pointers from their variables so that they can be
/// traced. Arrays and structs stay in memory.
fn flatten(module: &Module, kernel: Value) -> Result<()> {
    for function in module.functions().into_iter().filter(|&function| function != kernel && !function.is_declaration())
    {
        if function.name().ends_with(".user") || !function.has_attribute(Slot::Function, "noinline") {
            for attribute in ["optnone", "noinline"] {
                function.remove_attribute(Slot::Function, attribute);
                function.calls().into_iter().for_each(|call| call.remove_attribute(Slot::Function, attribute));
            }
            function.add_attribute(Slot::Function, Attribute::flag("alwaysinline"));
        }
    }
    module.run_passes("always-inline,globaldce,function(unreachableblockelim,mem2reg)", None).map_err(Error::Internal)
}

/// Returns the new kernel, and the offset of its last argument.
fn add_hooks_argument(module: &Module, old: Value, info: &mut KernelInfo) -> (Value, u32) {
    let kernel = edit::declare_like(module, old, &[Type::ptr(space::GLOBAL)]);
    kernel.take_body(old);
    old.params().into_iter().zip(kernel.params()).for_each(|(old, new)| old.replace_uses(new));
    edit::succeed(old, kernel);

    let offset = info.args_size.next_multiple_of(8);
    info.args_size = offset + 8;
    info.args.push(ArgInfo {
        kind: ArgKind::Global,
        offset,
        size: 8,
        name: "hooks".into(),
        type_name: "void*".into(),
        is_const: false,
        is_restrict: false,
        is_volatile: false,
    });
    (kernel, offset)
}
