//! The GPU back end.

use weft_abi::protocol::{Emit, Output};
use weft_abi::target::{GpuTarget, Variant};

use crate::lower::Isolated;
use crate::{Error, Result};

pub fn generate(_isolated: Isolated, _target: &GpuTarget, _variant: &Variant, _emit: Emit) -> Result<Output> {
    Err(Error::Internal("there is no GPU back end".into()))
}
