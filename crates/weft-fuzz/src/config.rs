//! One way to compile and run a kernel.

use std::fmt;
use std::path::PathBuf;

use weft_client::Target;

use crate::case::Setup;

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
    /// For `WEFT_TEST_SWITCHES`.
    pub switches: Vec<&'static str>,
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
            switches: Vec::new(),
            specialised: false,
            optimised: true,
        }
    }

    /// Whether it is known what this must give for a kernel.
    pub(crate) fn suits(&self, setup: &Setup) -> bool {
        let rounds_like_the_scalar_path = !self.gpu && self.optimised;
        setup.portable || self.peer.is_none() && (setup.exact || rounds_like_the_scalar_path)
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
        self.switches.iter().try_for_each(|switch| write!(out, "+{switch}"))?;
        let flags = [(self.specialised, "-specialised"), (!self.optimised, "-unoptimised")];
        flags.into_iter().filter(|(set, _)| *set).try_for_each(|(_, name)| out.write_str(name))
    }
}
