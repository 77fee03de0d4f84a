//! The machines. Each has a folder, and one line in [`TARGETS`].

mod aarch64;
mod nvptx;
mod registers;
mod wide_masks;
mod x86;

use weft_abi::explanation::Explanation;
use weft_abi::protocol::{Emit, Output};
use weft_abi::target::{Target as Request, Variant};

use crate::lower::Isolated;
use crate::lower::semantics::Arithmetic;
use crate::{Error, Result};

/// Gives a target if the request is for one of its machines.
type Select = fn(&Request) -> Option<Box<dyn Target>>;

const TARGETS: &[Select] = &[x86::select, aarch64::select, nvptx::select];

/// All that a machine decides.
pub trait Target {
    fn arithmetic(&self) -> Arithmetic;

    fn generate(&self, isolated: Isolated, variant: &Variant, emit: Emit) -> Result<Output>;

    /// What [`Self::generate`] chooses, and what is slow about it.
    fn explain(&self, _: Isolated, _: &Variant) -> Result<Explanation> {
        Err(Error::Program("only a CPU's code can be explained".into()))
    }
}

pub fn select(request: &Request) -> Result<Box<dyn Target>> {
    let found = TARGETS.iter().find_map(|select| select(request));
    found.ok_or_else(|| match request {
        Request::Cpu(cpu) => Error::Program(format!("no target is called '{}'", cpu.isa)),
        Request::Gpu(gpu) => Error::Program(format!("no target is called 'sm_{}'", gpu.sm)),
    })
}
