//! Where the parts of this copy of Weft are.

use std::path::PathBuf;

use anyhow::{Context, Result};

/// The driver, `libweft.so`. It finds the compiler from its own place.
#[cfg(not(bundled))]
pub fn library() -> Result<PathBuf> {
    let program = std::env::current_exe().context("cannot find this program's file")?;
    let directory = program.parent().context("this program is in no directory")?;
    // Cargo leaves everything in one directory.
    let places = [directory.with_file_name("lib").join("libweft.so"), directory.join("libweft.so")];
    let found = places.iter().find_map(|place| place.canonicalize().ok());
    found.with_context(|| format!("{} is missing; reinstall Weft", places[0].display()))
}

/// The driver, `libweft.so`. The first call unpacks it and the compiler into the user's data directory.
#[cfg(bundled)]
pub fn library() -> Result<PathBuf> {
    use std::os::unix::fs::PermissionsExt;
    use std::{env, fs, io};

    static FILES: [(&str, &[u8]); 2] = [
        ("weft-compiler", include_bytes!(concat!(env!("BUNDLE_DIRECTORY"), "/weft-compiler"))),
        ("libweft.so", include_bytes!(concat!(env!("BUNDLE_DIRECTORY"), "/libweft.so"))),
    ];
    let data = env::var_os("XDG_DATA_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let data = data.or_else(|| Some(env::home_dir()?.join(".local/share"))).context("HOME is not set")?;
    let directory = data.join("weft").join(env!("BUNDLE_IDENTITY"));
    let unpack = |name, contents| -> io::Result<()> {
        fs::create_dir_all(&directory)?;
        // Another process may be doing the same, so each file appears whole.
        let file = tempfile::NamedTempFile::new_in(&directory)?;
        fs::write(&file, contents)?;
        fs::set_permissions(&file, fs::Permissions::from_mode(0o755))?;
        file.persist(directory.join(name)).map(drop).map_err(Into::into)
    };
    for (name, contents) in FILES.into_iter().filter(|(name, _)| !directory.join(name).exists()) {
        unpack(name, contents).with_context(|| format!("cannot unpack Weft into {}", directory.display()))?;
    }
    Ok(directory.join("libweft.so"))
}
