//! Fixes what each operation gives, before LLVM optimises and before a variant's facts become constants.
//!
//! Wherever LLVM would be free to choose, it might choose differently in two variants of one kernel.

pub mod floats;
pub mod half_range;
pub mod members;
pub mod overflow;
pub mod undefined;

use weft_llvm::Module;

/// What a machine decides about arithmetic.
#[derive(Clone, Copy, Debug)]
pub struct Arithmetic {
    /// The narrowest type, in bits, whose products are fused with sums where the program allows it.
    pub fuses_from_bits: u32,
    /// Whether `fmin` and `fmax` take -0 for less than +0. If not, they give the first of two zeros.
    pub orders_zeros: bool,
    /// Whether division and square root have faster forms, for programs that allow them.
    pub approximates: bool,
}

/// For a whole program that must be simplified before its kernels are isolated.
pub fn define_early(module: &Module) {
    members::narrow_stores(module);
    undefined::zero_variables(&module.definitions());
    undefined::define(module);
    half_range::clamp_casts(module);
    overflow::wrap_everywhere(&module.definitions());
}
