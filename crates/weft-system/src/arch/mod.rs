//! What differs between instruction sets. Another one needs a file beside `x86_64.rs` with the same public items.

#[cfg(target_arch = "x86_64")]
mod x86_64;

#[cfg(target_arch = "x86_64")]
pub use x86_64::{CACHE_LINE, call_on_stack, finish_streaming, identify, instruction_sets, stream_line};

#[cfg(not(target_arch = "x86_64"))]
compile_error!("weft-system/src/arch has no file for this instruction set");

/// What the processor says of itself.
pub struct Processor {
    /// As in `GenuineIntel`.
    pub vendor: String,
    pub brand: String,
    pub family: u32,
    pub model: u32,
    /// Tells the vendor's models, and their revisions, apart.
    pub signature: u32,
}

/// How a kernel's floating-point instructions behave. In both modes they round to nearest, and never trap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatMode {
    KeepDenormals,
    /// Denormal inputs and results are zero.
    FlushDenormals,
}

#[derive(Clone, Copy, Debug)]
pub struct InstructionSet {
    /// As one of the compiler's targets knows it.
    pub name: &'static str,
    pub vector_bytes: u32,
}
