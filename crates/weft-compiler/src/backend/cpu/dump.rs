//! `WEFT_DUMP`: shows the code of the variants that a real run gets.

use std::path::PathBuf;

use weft_llvm::{FileKind, Machine, Module};
use weft_simd::Tile;

use crate::{Error, Result};

pub fn write(module: &Module, kernel: &str, machine: &Machine, tile: Tile) -> Result<()> {
    let Some(directory) = std::env::var_os("WEFT_DUMP").map(PathBuf::from) else { return Ok(()) };
    let ir = module.to_string();
    let name: String = kernel.chars().filter(|&c| c.is_ascii_alphanumeric() || c == '_').take(100).collect();
    let [x, y, z] = [0, 1, 2].map(|dim| tile.size(dim));
    let stem = format!("{name}-{x}x{y}x{z}-{}", &blake3::hash(ir.as_bytes()).to_hex()[..6]);
    let save = |ending: &str, contents: &[u8]| {
        let path = directory.join(format!("{stem}.{ending}"));
        std::fs::write(&path, contents)
            .map_err(|error| Error::Program(format!("WEFT_DUMP: {}: {error}", path.display())))
    };
    // The IR comes first, so that it is there if LLVM crashes on it.
    save("ll", ir.as_bytes())?;
    save("s", &machine.emit(&module.clone(), FileKind::Assembly).map_err(Error::Internal)?.bytes)
}
