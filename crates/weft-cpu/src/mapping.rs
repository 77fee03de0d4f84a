//! Memory for kernels' own use, which costs nothing until it is touched.

use weft_runtime::{Result, error};
use weft_system::pages::Pages;

/// Zeroed pages, with an inaccessible area below them.
pub struct Mapping(Pages);

impl Mapping {
    /// `purpose` is for the error.
    pub fn new(size: usize, purpose: &str) -> Result<Self> {
        Pages::guarded(size)
            .map(Self)
            .map_err(|why| error!(CL_OUT_OF_RESOURCES, "no {size} bytes for {purpose}: {why}"))
    }

    pub fn start(&self) -> *mut u8 {
        self.0.start()
    }

    pub fn size(&self) -> usize {
        self.0.size()
    }
}
