//! From the last IR to a shared object that needs nothing but the C library's copying.

use weft_ir::pipeline;
use weft_llvm::names::*;
use weft_llvm::{FileKind, Machine, Module, Type};

use super::Processor;
use crate::{Error, Result, lld};

/// LLVM calls these for long copies, and every process has them.
const FROM_THE_C_LIBRARY: [&str; 3] = ["memcpy", "memmove", "memset"];
/// What a call may take beyond its frame: the return address, the red zone, and padding up to a page.
const CALL_OVERHEAD: u64 = 4096 + 256;

/// Gives the object, and the most bytes of stack that it can use.
pub fn link(module: &Module, machine: &Machine, processor: &Processor) -> Result<(Vec<u8>, u64)> {
    // The linker refuses any undefined symbol that is not weak.
    for name in FROM_THE_C_LIBRARY {
        module.declare(name, Type::function(Type::void(), &[])).set_linkage(LLVMExternalWeakLinkage);
    }
    let calls = module.definitions().len() as u64;
    let emitted = pipeline::timed("emit", || machine.emit(module, FileKind::Object)).map_err(Error::Internal)?;
    let unreported = calls * CALL_OVERHEAD + (processor.hidden_stack)(&emitted.bytes);
    // Nothing is recursive, so no function has two frames at once.
    let stack = emitted.frames.into_iter().fold(unreported, u64::saturating_add);
    Ok((pipeline::timed("link", || lld::link_shared(&emitted.bytes, processor.linker_flags))?, stack))
}
