//! `weft install` and `weft uninstall`

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};

use crate::{icd, tree};

const FILE_NAME: &str = "weft.icd";

/// Registers this copy of Weft with the OpenCL loader, for the system or for one environment
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  sudo weft install\n  weft install --prefix \"$VIRTUAL_ENV\"")]
pub struct Install {
    #[command(flatten)]
    place: Place,
}

/// Removes what `weft install` has written
#[derive(clap::Args)]
#[command(after_help = "Example:\n  weft uninstall --prefix \"$CONDA_PREFIX\"")]
pub struct Uninstall {
    #[command(flatten)]
    place: Place,
}

#[derive(clap::Args)]
#[group(multiple = false)]
struct Place {
    /// A conda or Python environment, in place of the system
    #[arg(long, value_name = "DIRECTORY")]
    prefix: Option<PathBuf>,
    /// The very directory for the .icd file [default: /etc/OpenCL/vendors]
    #[arg(long, value_name = "DIRECTORY")]
    vendors: Option<PathBuf>,
}

impl Place {
    fn files(&self) -> Result<Vec<PathBuf>> {
        let Some(prefix) = &self.prefix else {
            return Ok(vec![self.vendors.as_deref().unwrap_or(icd::SYSTEM_VENDORS.as_ref()).join(FILE_NAME)]);
        };
        ensure!(prefix.is_dir(), "{} is not a directory", prefix.display());
        // conda's loader reads the first; the one in pyopencl's wheel reads the others.
        let mut directories = vec![prefix.join("etc/OpenCL/vendors")];
        for python in fs::read_dir(prefix.join("lib")).into_iter().flatten().flatten() {
            let packages = python.path().join("site-packages");
            if packages.is_dir() && !python.path().is_symlink() {
                directories.push(packages.join("pyopencl/.libs"));
            }
        }
        Ok(directories.into_iter().map(|directory| directory.join(FILE_NAME)).collect())
    }

    /// The files that exist, unless one of them belongs to something else.
    fn existing(&self) -> Result<Vec<PathBuf>> {
        let mut files = self.files()?;
        files.retain(|file| file.exists());
        for file in &files {
            let library = icd::library_of(file).with_context(|| format!("cannot read {}", file.display()))?;
            ensure!(icd::is_weft(&library), "{} names {}, which is not Weft", file.display(), library.display());
        }
        Ok(files)
    }
}

pub fn install(Install { place }: Install) -> Result<ExitCode> {
    let library = tree::library()?;
    place.existing()?;
    for file in place.files()? {
        write(&file, &library).map_err(|error| refusal("write", &file, &error))?;
        println!("wrote {}", file.display());
    }
    // As when `sudo` has run a copy that lies, or unpacks itself, in a home directory.
    let is_private = |path: &&Path| fs::metadata(path).is_ok_and(|it| it.permissions().mode() & 0o001 == 0);
    if place.prefix.is_none()
        && place.vendors.is_none()
        && let Some(private) = library.ancestors().skip(1).find(is_private)
    {
        eprintln!(
            "weft: other users will not see Weft, since it lies in {}, which is closed to them",
            private.display()
        );
    }
    Ok(ExitCode::SUCCESS)
}

pub fn uninstall(Uninstall { place }: Uninstall) -> Result<ExitCode> {
    let files = place.existing()?;
    for file in &files {
        fs::remove_file(file).map_err(|error| refusal("remove", file, &error))?;
        println!("removed {}", file.display());
    }
    if files.is_empty() {
        println!("there is no {}", place.files()?[0].display());
    }
    Ok(ExitCode::SUCCESS)
}

/// Replaces the file in one step, since a program may be starting.
fn write(file: &Path, library: &Path) -> io::Result<()> {
    let directory = file.parent().expect("a file in a directory");
    fs::create_dir_all(directory)?;
    let draft = tempfile::NamedTempFile::new_in(directory)?;
    fs::write(&draft, [library.as_os_str().as_encoded_bytes(), b"\n"].concat())?;
    fs::set_permissions(&draft, fs::Permissions::from_mode(0o644))?;
    draft.persist(file).map(drop).map_err(Into::into)
}

fn refusal(verb: &str, file: &Path, error: &io::Error) -> anyhow::Error {
    let advice = if error.kind() == ErrorKind::PermissionDenied { "; use sudo, or --prefix" } else { "" };
    anyhow!("cannot {verb} {}: {}{advice}", file.display(), error.kind())
}
