//! The front end for SPIR-V.

use weft_abi::protocol::CompileOptions;
use weft_llvm::Module;

use crate::{Error, Result};

pub fn translate(_binary: &[u8], _constants: &[(u32, Vec<u8>)], _options: &CompileOptions) -> Result<Module> {
    Err(Error::Internal("there is no SPIR-V reader".into()))
}
