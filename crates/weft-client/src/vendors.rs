//! Shows a child process one driver alone.

use std::path::Path;
use std::process::Command;
use std::{fs, io};

use tempfile::TempDir;

/// A temporary directory with one `.icd` file. Every loader understands that; only some take a file's name.
pub struct Vendors(TempDir);

impl Vendors {
    /// `driver` is an `.icd` file, or else the driver's library.
    pub fn only(driver: &Path) -> io::Result<Self> {
        let line = if driver.extension().is_some_and(|extension| extension == "icd") {
            fs::read(driver)?
        } else {
            [driver.canonicalize()?.as_os_str().as_encoded_bytes(), b"\n"].concat()
        };
        let directory = tempfile::Builder::new().prefix("weft-vendors-").tempdir()?;
        fs::write(directory.path().join("only.icd"), line)?;
        Ok(Self(directory))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Makes the loader of `command` read `directory` and nothing else.
    pub fn select(command: &mut Command, directory: &Path) {
        // Older versions of the Khronos loader need the final slash.
        command.env("OCL_ICD_VENDORS", directory.join("")).env_remove("OCL_ICD_FILENAMES");
    }
}
