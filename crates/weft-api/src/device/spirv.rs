//! What devices report of SPIR-V. One reader serves them all.

use weft_abi::spirv::{CAPABILITIES, NEWEST_MINOR_VERSION};
pub use weft_abi::spirv::{EXTENSIONS, INSTRUCTION_SETS};
use weft_runtime::device::{Named, version};

pub fn versions() -> Vec<Named> {
    (0..=NEWEST_MINOR_VERSION).map(|minor| Named { name: "SPIR-V", version: version(1, minor, 0) }).collect()
}

pub fn versions_text() -> String {
    (0..=NEWEST_MINOR_VERSION).map(|minor| format!("SPIR-V_1.{minor}")).collect::<Vec<_>>().join(" ")
}

pub fn capabilities() -> Vec<u32> {
    CAPABILITIES.iter().map(|&(number, _)| number).collect()
}
