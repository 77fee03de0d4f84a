//! What differs between architectures. Each has a file here, with the same public items.

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
compile_error!("weft-system/src/arch has no file for this architecture");

#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
mod host;

pub use host::{
    CACHE_LINE, LEAST_INSTRUCTION_SET, call_on_stack, finish_streaming, identify, instruction_sets, stream_line,
};

/// What the processor says of itself.
pub struct Processor {
    /// As in `GenuineIntel`.
    pub vendor: String,
    pub brand: String,
    pub family: u32,
    pub model: u32,
    /// Tells the vendor's models, and their revisions, apart.
    pub signature: u32,
    /// What it has beyond its instruction sets, by the names in Linux's `/proc/cpuinfo`.
    pub features: Vec<String>,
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
