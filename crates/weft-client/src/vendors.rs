//! Shows a child process one driver alone.

use std::path::Path;
use std::process::Command;
use std::{fs, io};

use tempfile::TempDir;

/// A temporary directory with one `.icd` file. Every loader understands that; only some take a file's name.
pub struct Vendors(TempDir);

impl Vendors {
    /// `library` is what `dlopen` will be given.
    pub fn naming(library: &Path) -> io::Result<Self> {
        let directory = tempfile::Builder::new().prefix("weft-vendors-").tempdir()?;
        fs::write(directory.path().join("only.icd"), [library.as_os_str().as_encoded_bytes(), b"\n"].concat())?;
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
