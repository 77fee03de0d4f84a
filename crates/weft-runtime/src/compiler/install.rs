//! Finds the compiler's file, and tells one build of it from another.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub(super) const NAME: &str = "weft-compiler";

/// The compiler's executable.
pub(super) struct Install {
    path: PathBuf,
    /// Held open, so that an upgrade cannot swap the compiler under a running host.
    file: File,
    inode: (u64, u64),
    pub identity: blake3::Hash,
}

impl Install {
    /// Looks in `../bin` from the library's own file, and then beside it, where Cargo leaves it.
    pub fn find() -> io::Result<Self> {
        let library = own_file()?;
        let directory = library.parent().unwrap_or(&library);
        let installed = directory.with_file_name("bin").join(NAME);
        Self::open(&installed).or_else(|error| Self::open(&directory.join(NAME)).map_err(|_| error))
    }

    pub fn open(path: &Path) -> io::Result<Self> {
        let named = |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", path.display()));
        let file = File::open(path).map_err(named)?;
        let metadata = file.metadata()?;
        // The first page holds the linker's build id, which differs even where a packager fixes all dates.
        let mut hasher = blake3::Hasher::new();
        hasher.update_reader((&file).take(4096)).map_err(named)?;
        for number in [metadata.len() as i64, metadata.mtime(), metadata.mtime_nsec()] {
            hasher.update(&number.to_le_bytes());
        }
        let inode = (metadata.dev(), metadata.ino());
        Ok(Self { path: std::path::absolute(path)?, file, inode, identity: hasher.finalize() })
    }

    /// What to execute. The real path is better while it holds, because it names the process.
    pub fn program(&self) -> PathBuf {
        let is_ours = |found: io::Result<fs::Metadata>| found.is_ok_and(|file| (file.dev(), file.ino()) == self.inode);
        // A daemon may have closed the descriptor and reused its number.
        if !is_ours(fs::metadata(&self.path)) && is_ours(self.file.metadata()) {
            format!("/proc/self/fd/{}", self.file.as_raw_fd()).into()
        } else {
            self.path.clone()
        }
    }
}

/// The file that holds this code. `dladdr` would repeat the loader's path, which may be relative to an earlier
/// working directory.
fn own_file() -> io::Result<PathBuf> {
    let here = own_file as *const () as usize;
    let holds_this_code = |line: &&[u8]| {
        let mut bounds = line.split(|byte| b"- ".contains(byte));
        let mut bound = || usize::from_str_radix(str::from_utf8(bounds.next()?).ok()?, 16).ok();
        matches!((bound(), bound()), (Some(start), Some(end)) if (start..end).contains(&here))
    };
    let maps = fs::read("/proc/self/maps")?;
    let line = maps.split(|&byte| byte == b'\n').find(holds_this_code);
    let path = line.and_then(|line| Some(&line[line.iter().position(|&byte| byte == b'/')?..]));
    path.map(|path| OsStr::from_bytes(path).into()).ok_or_else(|| io::Error::other("the library's file is unknown"))
}
