//! From a portable module to a prepared program.

mod assembly;
mod assertions;
mod function_pointers;

use std::fmt::Write;

use weft_abi::program::{KernelInfo, KernelRole, ProgramInfo};
use weft_abi::target::Target;
use weft_ir::pipeline::{self, Pass, Unit};
use weft_llvm::names::*;
use weft_llvm::{Module, Slot, Value};

use super::call_graph::CallGraph;
use super::isolate::device;
use super::{aliasing, check, constructors, describe, enqueue, globals, printf, samplers, semantics};
use crate::{Error, Result, portable};

/// A prepared program: each kernel's encoded [`KernelInfo`], and the bitcode. Both are decoded only as far as needed.
pub(super) type Prepared<'a> = (Vec<&'a [u8]>, &'a [u8]);

/// The symbol of a kernel in prepared bitcode.
pub(super) fn kernel_symbol(index: usize) -> String {
    format!("weft.kernel.{index}")
}

/// A program on its way through [`PASSES`].
struct Program {
    module: Module,
    target: Target,
    /// In the order of [`ProgramInfo::kernels`].
    kernels: Vec<(Value, KernelRole)>,
    /// It joins `kernels` last.
    constructor: Option<Value>,
    info: ProgramInfo,
}

impl Unit for Program {
    type Error = Error;

    fn module(&self) -> &Module {
        &self.module
    }
}

const PASSES: &[Pass<Program>] = &[
    Pass::new("constructors", |program| program.constructor = constructors::gather(&program.module)),
    Pass::fallible("function-pointers", |program| function_pointers::lower(&program.module)),
    Pass::fallible("remove-unreachable", |program| remove_unreachable(&program.module)),
    Pass::fallible("assertions", |program| assertions::lower(&program.module)),
    Pass::new("empty-assembly", |program| assembly::remove_empty(&program.module, device(&program.target))),
    Pass::fallible("check", |program| check::program(&program.module, &program.target)),
    Pass::fallible("enqueue", Program::add_blocks),
    Pass::fallible("printf", |program| printf::lower(&program.module).map(|strings| program.info.strings = strings)),
    Pass::new("samplers", |program| samplers::lower(&program.module)),
    Pass::fallible("globals", |program| globals::lower(&program.module).map(|block| program.info.globals = block)),
    Pass::fallible("describe", Program::describe),
    Pass::new("separate-kernels", Program::separate_kernels),
];

/// Removes tail recursion, and the calls that constants rule out.
const SIMPLIFY: &[Pass<Program>] = &[
    Pass::new("forget-noalias", |program| aliasing::forget_in_callees(&program.module)),
    Pass::new("define-early", |program| semantics::define_early(&program.module)),
    Pass::llvm("simplify", "function(sroa,simplifycfg,tailcallelim),cgscc(inline,function(sroa,sccp,simplifycfg))"),
];

/// Checks, describes and lowers a whole program. Warnings go to `log`.
pub fn prepare(portable: &[u8], target: &Target, log: &mut String) -> Result<(Vec<u8>, ProgramInfo)> {
    let program = match Program::read(portable, target)?.run(PASSES) {
        Err(refusal @ (Error::Program(_) | Error::Diagnostics(_))) => retry_simplified(portable, target, refusal, log),
        outcome => outcome,
    }?;
    for fault in program.info.kernels.iter().filter_map(|kernel| check::launch_fault(kernel, target)) {
        let _ = writeln!(log, "warning: {fault}");
    }
    Ok((encode(&program.module, &program.info.kernels)?, program.info))
}

/// Other drivers look for faults only after optimising, so programs have faults that they never show.
fn retry_simplified(portable: &[u8], target: &Target, refusal: Error, log: &mut String) -> Result<Program> {
    let Ok(program) = Program::read(portable, target)?.run(SIMPLIFY)?.run(PASSES) else { return Err(refusal) };
    for fault in refusal.to_string().lines() {
        let _ = writeln!(log, "warning: {}, but the optimiser removes that", fault.trim_start_matches("error: "));
    }
    Ok(program)
}

impl Program {
    fn read(portable: &[u8], target: &Target) -> Result<Self> {
        let (module, names) = portable::read_reachable(portable)?;
        let kernels = names.iter().filter_map(|name| Some((module.function(name)?, KernelRole::User))).collect();
        Ok(Self { module, target: target.clone(), kernels, constructor: None, info: ProgramInfo::default() })
    }

    fn run(mut self, passes: &[Pass<Self>]) -> Result<Self> {
        pipeline::run(passes, &mut self).map(|()| self)
    }

    fn add_blocks(&mut self) -> Result<()> {
        let blocks = enqueue::lower(&self.module, self.kernels.len() as u32)?;
        self.kernels.extend(blocks.into_iter().map(|block| (block, KernelRole::Block)));
        Ok(())
    }

    fn describe(&mut self) -> Result<()> {
        self.kernels.extend(self.constructor.take().map(|constructor| (constructor, KernelRole::Constructor)));
        let graph = CallGraph::new(&self.module)?;
        let describe = |&(kernel, role): &(Value, KernelRole)| describe::kernel(&self.module, &graph, kernel, role);
        self.info.kernels = self.kernels.iter().map(describe).collect();
        describe::add_descendants(&mut self.info.kernels);
        Ok(())
    }

    fn separate_kernels(&mut self) {
        let kernels = self.kernels.drain(..).map(|(kernel, _)| without_wrapper(&self.module, kernel));
        make_separable(&self.module, kernels.collect());
    }
}

/// Code that no kernel reaches may call undefined functions, as on other drivers.
fn remove_unreachable(module: &Module) -> Result<()> {
    module.variables().into_iter().filter(|list| list.linkage() == LLVMAppendingLinkage).for_each(Value::erase);
    module.run_passes("globaldce", None).map_err(Error::Internal)
}

/// A kernel's body can stand for it unless another kernel calls it, which saves inlining and a debugger's frame.
fn without_wrapper(module: &Module, kernel: Value) -> Value {
    let Some(body) = module.function(&format!("{}{}", portable::KERNEL_BODY_PREFIX, kernel.name())) else {
        return kernel;
    };
    body.hide_linkage_name();
    let by_value = |function: Value, index| function.has_attribute(Slot::Param(index), "byval");
    let same_interface = body.value_type() == kernel.value_type()
        && (0..kernel.params().len() as u32).all(|index| by_value(body, index) == by_value(kernel, index));
    let only_wrapped = matches!(body.users()[..], [call] if call.callee() == Some(body) && call.function() == kernel);
    if !same_interface || !only_wrapped || body.is_declaration() || kernel.is_used() {
        return kernel;
    }
    kernel.erase();
    body
}

/// Lets the linker pull out one kernel with just what it uses.
fn make_separable(module: &Module, kernels: Vec<Value>) {
    for symbol in [module.functions(), module.variables()].concat().into_iter().filter(|s| !s.is_declaration()) {
        let name = symbol.name();
        if symbol.is_function() && (symbol.calling_convention() != 0 || name.starts_with(portable::KERNEL_BODY_PREFIX))
        {
            symbol.remove_attribute(Slot::Function, "noinline");
            symbol.set_calling_convention(0);
            symbol.calls().into_iter().for_each(|call| call.set_calling_convention(0));
        }
        symbol.set_linkage(LLVMInternalLinkage);
        // The user's `memcpy` or `sinf` must not be taken for the C library's, nor replace a built-in function.
        symbol.set_name(&format!("{name}.user"));
    }
    for (index, kernel) in kernels.into_iter().enumerate() {
        kernel.set_name(&kernel_symbol(index));
        kernel.set_linkage(LLVMLinkOnceODRLinkage);
    }
}

fn encode(module: &Module, kernels: &[KernelInfo]) -> Result<Vec<u8>> {
    let encode = || {
        let kernels = kernels.iter().map(postcard::to_stdvec).collect::<postcard::Result<Vec<_>>>()?;
        postcard::to_stdvec(&(kernels, weft_abi::protocol::ByteBuf::from(module.to_bitcode())))
    };
    encode().map_err(|error| Error::Internal(error.to_string()))
}
