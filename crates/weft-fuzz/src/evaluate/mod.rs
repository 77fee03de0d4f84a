//! Computes a case's results without any compiler, since scalar and vector code can be wrong together.
//!
//! It reads the case's source, so shrunk and saved kernels are evaluated like new ones. [`translate`] turns the part
//! of OpenCL C that the generator writes into scalar [`code`], and [`run`] interprets that. What OpenCL leaves open
//! has the value that Weft defines ([`number`]). Undefined behaviour that it notices is an error.

mod code;
mod number;
mod run;
#[cfg(test)]
mod tests;
mod translate;

use crate::Case;

/// Says why a kernel has no result: it is undefined, or holds something that the evaluator does not know.
type Result<T> = std::result::Result<T, String>;

/// What differs between Weft's devices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Choices {
    /// `None` if the kernel cannot tell.
    pub sub_group_size: Option<usize>,
    /// Whether `fmin` and `fmax` put -0 below +0, as on the GPU. Otherwise they give the first of two zeros.
    pub orders_zeros: bool,
}

/// The buffers of [`crate::case::Setup::outputs`] after all launches, one after another.
pub fn evaluate(case: &Case, choices: Choices) -> Result<Vec<u8>> {
    let program = translate::translate(&case.source, &case.name(), choices.orders_zeros)?;
    run::run(&program, &case.setup, choices.sub_group_size)
}
