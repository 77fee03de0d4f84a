//! Where the parts of this copy of Weft are.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};

/// The driver, `libweft.so`.
pub fn library() -> Result<PathBuf> {
    let program = env::current_exe().context("cannot find this program's file")?;
    let directory = program.parent().context("this program is in no directory")?;
    let places = [directory.join("../lib/libweft.so"), directory.join("libweft.so")];
    let found = places.iter().find_map(|place| place.canonicalize().ok());
    found.with_context(|| format!("{} is missing", places[0].display()))
}
