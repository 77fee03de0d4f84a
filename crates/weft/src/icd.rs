//! The `.icd` files that tell a loader where drivers are.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::Context;
use weft_client::Vendors;

pub const SYSTEM_VENDORS: &str = "/etc/OpenCL/vendors";

/// What the loader reads: a directory, or under ocl-icd also one `.icd` file or one library.
pub fn vendors() -> PathBuf {
    let set = ["OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"].into_iter().filter_map(env::var_os).find(|it| !it.is_empty());
    set.map_or_else(|| SYSTEM_VENDORS.into(), PathBuf::from)
}

/// The `.icd` files and libraries that the environment shows to the loader.
pub fn visible() -> Vec<PathBuf> {
    let vendors = vendors();
    let mut found: Vec<_> = match fs::read_dir(&vendors) {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).filter(|path| is_icd_file(path)).collect(),
        Err(_) => Vec::from_iter(vendors.is_file().then_some(vendors)),
    };
    found.sort();
    let named = env::var_os("OCL_ICD_FILENAMES").unwrap_or_default();
    found.extend(env::split_paths(&named).filter(|path| !path.as_os_str().is_empty()));
    found
}

fn is_icd_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "icd")
}

/// The library that one of [`visible`] stands for.
pub fn library_of(driver: &Path) -> io::Result<PathBuf> {
    if !is_icd_file(driver) {
        return Ok(driver.into());
    }
    let line = fs::read(driver)?;
    Ok(OsStr::from_bytes(line.strip_suffix(b"\n").unwrap_or(&line)).into())
}

/// Shows a child process only `driver`, which is an `.icd` file or a library.
pub fn alone(driver: &Path) -> anyhow::Result<Vendors> {
    let library = library_of(&driver.canonicalize().with_context(|| format!("cannot read {}", driver.display()))?);
    library.and_then(|library| Vendors::naming(&library)).with_context(|| format!("cannot use {}", driver.display()))
}

pub fn is_weft(library: &Path) -> bool {
    library.file_name().is_some_and(|name| name == "libweft.so")
}

/// What reports call a driver.
pub fn short_name(driver: &Path) -> String {
    driver.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
