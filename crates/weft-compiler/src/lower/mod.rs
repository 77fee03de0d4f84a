//! Lowering that both back ends share.

use weft_abi::program::KernelInfo;

/// One variant of one kernel, with all that it calls.
pub struct Isolated {
    pub info: KernelInfo,
}
