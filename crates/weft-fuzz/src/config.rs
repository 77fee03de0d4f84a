//! One way to compile and run a kernel.

use std::fmt;
use std::path::PathBuf;

use weft_client::Target;

#[derive(Clone, Debug, PartialEq)]
pub struct Config {
    /// What reports call the driver, if it is not the one under test.
    pub peer: Option<String>,
    /// A directory for `OCL_ICD_VENDORS` that names one driver.
    pub vendors: PathBuf,
    pub gpu: bool,
    pub target: Target,
    /// For `WEFT_TILE_SEED`.
    pub tile_seed: Option<u32>,
    /// Whether the most specialised variant runs, or the generic one.
    pub specialised: bool,
    pub optimised: bool,
}

impl Config {
    pub fn new(vendors: PathBuf) -> Self {
        Self {
            peer: None,
            vendors,
            gpu: false,
            target: Target::default(),
            tile_seed: None,
            specialised: false,
            optimised: true,
        }
    }

    /// Whether it may round or form sub-groups in another way than the scalar path does.
    pub fn needs_portable_kernels(&self) -> bool {
        self.peer.is_some() || self.gpu || !self.optimised
    }
}

impl fmt::Display for Config {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.peer {
            Some(name) => out.write_str(name)?,
            None if self.gpu => out.write_str("gpu")?,
            None => self.target.fmt(out)?,
        }
        self.tile_seed.map_or(Ok(()), |seed| write!(out, "-tile{seed}"))?;
        let flags = [(self.specialised, "-specialised"), (!self.optimised, "-unoptimised")];
        flags.into_iter().filter(|(set, _)| *set).try_for_each(|(_, name)| out.write_str(name))
    }
}
