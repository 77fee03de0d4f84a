//! Target machines: optimising and emitting code.

use std::ptr::null_mut;
use std::sync::Once;

use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use llvm_sys::target::*;
use llvm_sys::target_machine::*;
use llvm_sys::transforms::pass_builder::*;

use crate::context::{take_diagnostics, take_frames};
use crate::module::take_buffer;
use crate::{Module, Value, raw_context, shim, text};

pub struct Machine(LLVMTargetMachineRef);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Object,
    Assembly,
}

pub struct Emitted {
    pub bytes: Vec<u8>,
    /// The size of each stack frame that is larger than its function's attribute `warn-stack-size` says.
    pub frames: Vec<u64>,
}

fn register_targets() {
    static ONCE: Once = Once::new();
    let steps: [unsafe extern "C" fn(); 14] = [
        LLVMInitializeX86TargetInfo,
        LLVMInitializeX86Target,
        LLVMInitializeX86TargetMC,
        LLVMInitializeX86AsmPrinter,
        LLVMInitializeX86AsmParser,
        LLVMInitializeAArch64TargetInfo,
        LLVMInitializeAArch64Target,
        LLVMInitializeAArch64TargetMC,
        LLVMInitializeAArch64AsmPrinter,
        LLVMInitializeAArch64AsmParser,
        LLVMInitializeNVPTXTargetInfo,
        LLVMInitializeNVPTXTarget,
        LLVMInitializeNVPTXTargetMC,
        LLVMInitializeNVPTXAsmPrinter,
    ];
    ONCE.call_once(|| steps.into_iter().for_each(|step| ffi!(step())));
}

impl Machine {
    /// A machine that emits position-independent code, at a `level` from 0 to 3.
    pub fn new(triple: &str, cpu: &str, features: &str, level: u32) -> Result<Self, String> {
        use LLVMCodeGenOptLevel::*;
        register_targets();
        let [triple, cpu, features] = [triple, cpu, features].map(text::c_string);
        let (mut target, mut error) = (null_mut(), null_mut());
        if ffi!(LLVMGetTargetFromTriple(triple.as_ptr(), &mut target, &mut error)) != 0 {
            return Err(text::message(error));
        }
        let levels = [LLVMCodeGenLevelNone, LLVMCodeGenLevelLess, LLVMCodeGenLevelDefault, LLVMCodeGenLevelAggressive];
        let machine = Self(ffi!(LLVMCreateTargetMachine(
            target,
            triple.as_ptr(),
            cpu.as_ptr(),
            features.as_ptr(),
            levels[level.min(3) as usize],
            LLVMRelocMode::LLVMRelocPIC,
            LLVMCodeModel::LLVMCodeModelDefault,
        )));
        // At level 0 AArch64 would take another instruction selector, which knows less of long vectors.
        ffi!(LLVMSetTargetMachineGlobalISel(machine.0, 0));
        Ok(machine)
    }

    /// LLVM's name for this processor.
    pub fn host_cpu() -> String {
        text::message(ffi!(LLVMGetHostCPUName()))
    }

    pub fn triple(&self) -> String {
        text::message(ffi!(LLVMGetTargetMachineTriple(self.0)))
    }

    pub fn layout_text(&self) -> String {
        let layout = ffi!(LLVMCreateTargetDataLayout(self.0));
        let string = text::message(ffi!(LLVMCopyStringRepOfTargetData(layout)));
        ffi!(LLVMDisposeTargetData(layout));
        string
    }

    /// Makes the assembly that this machine emits say where its loops, spills and reloads are.
    pub fn comment_assembly(&self) {
        ffi!(LLVMSetTargetMachineAsmVerbosity(self.0, 1));
    }

    /// Like [`Self::emit`], without the optional pass that `opt` knows by the name `skipped`.
    pub fn emit_without(&self, module: &Module, kind: FileKind, skipped: &str) -> Result<Emitted, String> {
        let skipped = text::c_string(skipped);
        ffi!(shim::weft_skip_pass(raw_context(), skipped.as_ptr()));
        let emitted = self.emit(module, kind);
        ffi!(shim::weft_skip_pass(raw_context(), c"".as_ptr()));
        emitted
    }

    pub fn emit(&self, module: &Module, kind: FileKind) -> Result<Emitted, String> {
        let kind = match kind {
            FileKind::Object => LLVMCodeGenFileType::LLVMObjectFile,
            FileKind::Assembly => LLVMCodeGenFileType::LLVMAssemblyFile,
        };
        let (mut error, mut buffer) = (null_mut(), null_mut());
        if ffi!(LLVMTargetMachineEmitToMemoryBuffer(self.0, module.0, kind, &mut error, &mut buffer)) != 0 {
            return Err(text::message(error));
        }
        let (code, errors) = (Emitted { bytes: take_buffer(buffer), frames: take_frames() }, take_diagnostics());
        if errors.is_empty() { Ok(code) } else { Err(errors) }
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        ffi!(LLVMDisposeTargetMachine(self.0));
    }
}

impl Module {
    /// Runs a pipeline, written as for `opt -passes`. Its `default<…>` parts do not vectorise.
    pub fn run_passes(&self, pipeline: &str, machine: Option<&Machine>) -> Result<(), String> {
        let (pipeline, machine) = (text::c_string(pipeline), machine.map_or(null_mut(), |machine| machine.0));
        with_options(|options| ffi!(LLVMRunPasses(self.0, pipeline.as_ptr(), machine, options)))
    }
}

impl Value {
    /// Runs a pipeline of function passes on this function.
    pub fn run_passes(self, pipeline: &str, machine: Option<&Machine>) -> Result<(), String> {
        let (pipeline, machine) = (text::c_string(pipeline), machine.map_or(null_mut(), |machine| machine.0));
        with_options(|options| ffi!(LLVMRunPassesOnFunction(self.0, pipeline.as_ptr(), machine, options)))
    }
}

fn with_options(run: impl FnOnce(LLVMPassBuilderOptionsRef) -> LLVMErrorRef) -> Result<(), String> {
    let options = ffi!(LLVMCreatePassBuilderOptions());
    ffi!(LLVMPassBuilderOptionsSetLoopVectorization(options, 0));
    ffi!(LLVMPassBuilderOptionsSetLoopInterleaving(options, 0));
    ffi!(LLVMPassBuilderOptionsSetSLPVectorization(options, 0));
    let error = run(options);
    ffi!(LLVMDisposePassBuilderOptions(options));
    if error.is_null() {
        return Ok(());
    }
    let message = ffi!(LLVMGetErrorMessage(error));
    let string = text::terminated(message);
    ffi!(LLVMDisposeErrorMessage(message));
    Err(string)
}
