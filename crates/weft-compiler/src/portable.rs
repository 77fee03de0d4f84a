//! Portable bitcode: what both front ends emit, and what program binaries hold.
//!
//! It is what Clang 22 emits for [`TRIPLE`] with SPIR's address spaces, and on each kernel the attributes below.
//! Users store it, so later versions must go on reading all that this one writes.

use weft_abi::protocol::{CompileOptions, Language};
use weft_llvm::names::*;
use weft_llvm::{Attribute, Module, Slot, Value};

use crate::{Error, Result};

/// Unlike `spir64`, it makes handles plain pointers and passes vectors as they are. It does not name the device.
pub const TRIPLE: &str = "nvptx64-nvidia-cuda";
pub const LAYOUT: &str = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64";

/// The calling convention of kernels, `ptx_kernel`.
pub const KERNEL_CONVENTION: u32 = 71;

/// The build options that outlive the front end, as string attributes of kernels.
pub mod option {
    pub const ARG_INFO: &str = "weft-arg-info";
    pub const DEBUG: &str = "weft-debug";
    pub const FLUSH_DENORMALS: &str = "weft-flush-denormals";
    /// On every function, with the number as its value.
    pub const MAX_REGISTERS: &str = "weft-max-registers";
    pub const OPT_DISABLE: &str = "weft-opt-disable";
    pub const UNIFORM_GROUPS: &str = "weft-uniform-groups";
}

/// Clang puts a kernel's body into a function with this prefix, so that other kernels can call it.
pub const KERNEL_BODY_PREFIX: &str = "__clang_ocl_kern_imp_";

pub fn is_kernel(function: Value) -> bool {
    function.calling_convention() == KERNEL_CONVENTION && !function.is_declaration()
}

/// The last step of both front ends.
pub fn finish(module: &Module, options: &CompileOptions) {
    let uniform_groups = options.uniform_work_group_size || matches!(options.language, Language::C(..200));
    let marks = [
        (options.kernel_arg_info, option::ARG_INFO),
        (options.debug, option::DEBUG),
        (options.denorms_are_zero, option::FLUSH_DENORMALS),
        (options.opt_disable, option::OPT_DISABLE),
        (uniform_groups, option::UNIFORM_GROUPS),
    ];
    for function in module.functions() {
        // By C99 a plain `inline` function needs a second, external definition. No driver asks for one.
        if function.linkage() == LLVMAvailableExternallyLinkage {
            function.set_linkage(LLVMLinkOnceODRLinkage);
        }
        if let Some(limit) = options.max_registers.filter(|_| !function.is_declaration()) {
            function.add_attribute(Slot::Function, Attribute::string(option::MAX_REGISTERS, &limit.to_string()));
        }
        if is_kernel(function) {
            for (_, name) in marks.iter().filter(|(on, _)| *on) {
                function.add_attribute(Slot::Function, Attribute::string(name, ""));
            }
            // Only blocks and constructors have no argument metadata, and their names may repeat in other modules.
            if function.metadata("kernel_arg_addr_space").is_none() {
                function.set_linkage(LLVMInternalLinkage);
            }
        }
    }
}

/// Drops what the front end said of generating `function`'s code, which is a back end's to say.
pub fn forget_target(function: Value) {
    for name in ["target-cpu", "target-features", "frame-pointer", "optnone"] {
        function.remove_attribute(Slot::Function, name);
    }
}

/// An empty module.
pub fn module(name: &str) -> Module {
    let module = Module::new(name);
    module.set_target(TRIPLE, LAYOUT);
    module
}

fn damaged(reason: String) -> Error {
    Error::Program(format!("the program's code is damaged: {reason}"))
}

/// Reads the user's kernels and what they reach, which is little of a program that includes a large library.
/// Also gives the kernels' names, in the order of the source.
pub fn read_reachable(bitcode: &[u8]) -> Result<(Module, Vec<String>)> {
    let (reachable, mut kernels) = (module("program"), Vec::new());
    let choose = |whole: &Module| {
        for function in whole.functions().into_iter().filter(|function| !function.is_declaration()) {
            let is_users = is_kernel(function) && function.linkage() != LLVMInternalLinkage;
            function.set_linkage(if is_users { LLVMExternalLinkage } else { LLVMInternalLinkage });
            kernels.extend(is_users.then(|| function.name()));
        }
        for table in whole.variables().into_iter().filter(|table| table.is_read_only() && !table.is_declaration()) {
            table.set_linkage(LLVMInternalLinkage);
        }
    };
    reachable.link_bitcode(bitcode, choose).map_err(damaged)?;
    Ok((reachable, kernels))
}

/// Joins compiled objects and libraries. Symbols may stay undefined.
pub fn link<'a>(modules: impl IntoIterator<Item = &'a [u8]>) -> Result<Module> {
    let whole = module("program");
    for bitcode in modules {
        let module = Module::from_bitcode(bitcode).map_err(damaged)?;
        // LLVM drops a `linkonce` definition that nothing needs yet, though a later module may.
        for symbol in [module.functions(), module.variables()].concat() {
            if symbol.linkage() == LLVMLinkOnceODRLinkage {
                symbol.set_linkage(LLVMWeakODRLinkage);
            }
        }
        whole.link(module).map_err(|reason| Error::Program(reason.replace(KERNEL_BODY_PREFIX, "")))?;
    }
    Ok(whole)
}
