//! The linker, in process.

use crate::{Error, Result};

/// Makes a shared object of one x86-64 object file.
pub fn link_shared(_object: &[u8]) -> Result<Vec<u8>> {
    Err(Error::Internal("lld is not linked in".into()))
}
