//! The CPU back end.

use weft_abi::protocol::{Emit, Output};
use weft_abi::target::{CpuTarget, Variant};

use crate::lower::Isolated;
use crate::{Error, Result};

pub fn generate(_isolated: Isolated, _target: &CpuTarget, _variant: &Variant, _emit: Emit) -> Result<Output> {
    Err(Error::Internal("there is no CPU back end".into()))
}
