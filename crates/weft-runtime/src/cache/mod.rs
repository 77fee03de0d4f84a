//! The cache on disk, which all of a user's processes share.
//!
//! Nothing here can fail a build: an entry that cannot be written is not kept, and one that is damaged is not found.
//! Files appear by a rename and carry a checksum, so they need neither a lock nor an `fsync` to be read safely.

mod lock;
#[cfg(test)]
mod tests;

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use blake3::Hash;
use serde::Serialize;
use serde::de::DeserializeOwned;
use weft_system::environment::{self, is_privileged, user};
use weft_system::io::largest_file;

pub use self::lock::Lock;
use crate::error::log;
use crate::sync::OnceLock;

const DEFAULT_LIMIT_MIB: u64 = 1024;
/// How stale an entry's date may get before a hit renews it.
const DATE_PRECISION: Duration = Duration::from_secs(600);
/// Space is counted in blocks of this size, as most file systems spend it.
const BLOCK: u64 = 4096;
/// Holds the bytes in use, and then [`FORMAT`]. Its byte ranges are the locks.
const LEDGER: &str = "ledger";
/// A part of every key. It changes with the rules for what an entry may hold or assume, and a cache of another format
/// is emptied before it is written to.
pub(crate) const FORMAT: u64 = 2;
const ROOT: u32 = 0;

pub struct Cache {
    directory: PathBuf,
    limit: u64,
}

/// One file of the cache.
pub struct Entry {
    pub path: PathBuf,
    pub size: u64,
    pub last_used: SystemTime,
}

/// The user's cache, unless it is turned off or cannot be trusted.
pub fn global() -> Option<&'static Cache> {
    static CACHE: OnceLock<Option<Cache>> = OnceLock::new();
    let open = || {
        let (directory, limit) = (directory()?, Some(limit()).filter(|&limit| limit > 0)?);
        let complain = |error: &_| log(format_args!("the cache {} is not used: {error}", directory.display()));
        Cache::open(directory.clone(), limit).inspect_err(complain).ok()
    };
    // A process may change its user after it has opened the cache.
    CACHE.get_or_init(open).as_ref().filter(|_| !is_privileged())
}

/// Where the environment puts the cache. A set-id process has none: its caller could choose the code that it runs.
pub fn directory() -> Option<PathBuf> {
    let path = |name| environment::variable(name).map(PathBuf::from);
    let base = || path("XDG_CACHE_HOME").filter(|base| base.is_absolute());
    let home = || Some(std::env::home_dir().filter(|_| !is_privileged())?.join(".cache"));
    let chosen = path("WEFT_CACHE_DIR").and_then(|chosen| std::path::absolute(chosen).ok());
    chosen.or_else(|| Some(base().or_else(home)?.join("weft")))
}

/// The bytes that the environment allows the cache.
pub fn limit() -> u64 {
    let chosen = crate::settings::parsed("WEFT_CACHE_SIZE", "a number of MiB", |_| true);
    chosen.unwrap_or(DEFAULT_LIMIT_MIB).saturating_mul(1 << 20)
}

/// A file in the user's cache with these contents, for `dlopen`. Equal paths mean equal contents.
pub fn publish(object: &[u8]) -> Option<PathBuf> {
    global()?.publish(object)
}

/// Keeps a source for debuggers to show, and gives the directory in which it has that name.
pub fn publish_source(name: &str, source: &[u8]) -> Option<String> {
    let cache = global()?;
    let directory = cache.path(&blake3::hash(source), "source");
    let file = directory.join(name);
    if read(&file).is_none_or(|found| found != source) {
        cache.write(&file, source).ok()?;
    }
    directory.into_os_string().into_string().ok()
}

impl Cache {
    /// Creates the directory if need be. It holds code that will run, so it must be this user's alone.
    pub fn open(directory: PathBuf, limit: u64) -> io::Result<Self> {
        if user() == ROOT && is_in_other_users_tree(&directory) {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is in another user's directory"));
        }
        if limit > 0 {
            create_private(&directory)?;
        }
        let metadata = fs::metadata(&directory)?;
        if metadata.uid() != user() || metadata.permissions().mode() & 0o022 != 0 {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "other users can write to it"));
        }
        Ok(Self { directory, limit })
    }

    pub fn get<T: DeserializeOwned>(&self, key: &Hash) -> Option<T> {
        let bytes = read(&self.path(key, "entry"))?;
        let (checksum, body) = bytes.split_first_chunk()?;
        (blake3::keyed_hash(key.as_bytes(), body) == *checksum).then(|| postcard::from_bytes(body).ok())?
    }

    pub fn put(&self, key: &Hash, value: &impl Serialize) {
        let Ok(mut bytes) = postcard::to_extend(value, vec![0; blake3::OUT_LEN]) else { return };
        let (checksum, body) = bytes.split_at_mut(blake3::OUT_LEN);
        checksum.copy_from_slice(blake3::keyed_hash(key.as_bytes(), body).as_bytes());
        let _ = self.write(&self.path(key, "entry"), &bytes);
    }

    /// See [`publish`].
    pub fn publish(&self, object: &[u8]) -> Option<PathBuf> {
        let path = self.path(&blake3::hash(object), "so");
        (read(&path).is_some_and(|found| found == object) || self.write(&path, object).is_ok()).then_some(path)
    }

    /// Waits for whoever is making the entry, so that racing processes compile once between them.
    pub fn lock(&self, key: &Hash, patience: Duration) -> Option<Lock> {
        let place = u64::from_le_bytes(*key.as_bytes().first_chunk()?) >> 2;
        Lock::take(&self.directory.join(LEDGER), place + 1, patience).ok()
    }

    /// The files that Weft made, those that a killed writer left included. Any others are left alone.
    pub fn entries(&self) -> io::Result<Vec<Entry>> {
        let describe = |file: fs::DirEntry| {
            Hash::from_hex(file.file_name().to_str()?.split_once('.')?.0).ok()?;
            let mut metadata = file.metadata().ok()?;
            if metadata.is_dir() && file.path().extension()? == "source" {
                let only_file = fs::read_dir(file.path()).ok()?.flatten().next();
                metadata = only_file.and_then(|file| file.metadata().ok()).unwrap_or(metadata);
            } else if !metadata.is_file() {
                return None;
            }
            let size = metadata.len().next_multiple_of(BLOCK);
            Some(Entry { path: file.path(), size, last_used: metadata.modified().ok()? })
        };
        Ok(fs::read_dir(&self.directory)?.flatten().filter_map(describe).collect())
    }

    /// Removes the least recently used entries until `size` bytes are left at most, and returns how many are.
    pub fn trim(&self, size: u64) -> io::Result<u64> {
        let mut entries = self.entries()?;
        entries.sort_by_key(|entry| entry.last_used);
        let mut used = entries.iter().map(|entry| entry.size).sum();
        for entry in &entries {
            if used > size && fs::remove_file(&entry.path).or_else(|_| fs::remove_dir_all(&entry.path)).is_ok() {
                used -= entry.size;
            }
        }
        Ok(used)
    }

    fn path(&self, key: &Hash, extension: &str) -> PathBuf {
        self.directory.join(format!("{key}.{extension}"))
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let size = (bytes.len() as u64).next_multiple_of(BLOCK);
        // Passing the limit on file sizes would raise SIGXFSZ in the host.
        if size > (self.limit / 2).min(largest_file()) {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        // The directory may have been removed, or the process have become another user.
        Self::open(self.directory.clone(), self.limit)?;
        self.reserve(size)?;
        // Only now, as making room removes an empty directory.
        path.parent().into_iter().try_for_each(create_private)?;
        let name = path.strip_prefix(&self.directory).ok().and_then(|inside| inside.iter().next()).unwrap_or_default();
        let mut file = tempfile::Builder::new().prefix(name).suffix(".part").tempfile_in(&self.directory)?;
        file.write_all(bytes)?;
        file.persist(path)?;
        Ok(())
    }

    /// Counts `size` more bytes, making room first. The count may run high; each trim corrects it.
    fn reserve(&self, size: u64) -> io::Result<()> {
        let ledger = Lock::take(&self.directory.join(LEDGER), 0, Duration::from_secs(2))?;
        let mut words = [[0; 8]; 2];
        let read = ledger.file().read_exact_at(words.as_flattened_mut(), 0);
        let used = match read.map(|()| words.map(u64::from_le_bytes)) {
            Ok([used, FORMAT]) if used <= self.limit - size => used,
            Ok([_, FORMAT]) => self.trim((self.limit - size) / 4 * 3)?,
            _ => self.trim(0)?,
        };
        ledger.file().write_all_at([used + size, FORMAT].map(u64::to_le_bytes).as_flattened(), 0)
    }
}

/// Under `sudo -E` root has the caller's `HOME`. That user could not remove root's files from it, and could swap them.
fn is_in_other_users_tree(directory: &Path) -> bool {
    const STICKY: u32 = 0o1000;
    let is_foreign = |found: fs::Metadata| found.uid() != user() && found.mode() & STICKY == 0;
    let nearest = directory.ancestors().find_map(|path| fs::metadata(path).ok());
    let home = std::env::home_dir().filter(|home| directory.starts_with(home));
    nearest.is_some_and(is_foreign) || home.and_then(|home| fs::metadata(home).ok()).is_some_and(is_foreign)
}

fn create_private(directory: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(directory)
}

/// Reads a file that only this user can have written, and notes its use.
fn read(path: &Path) -> Option<Vec<u8>> {
    let mut file = File::open(path).ok()?;
    let metadata = file.metadata().ok()?;
    if metadata.uid() != user() {
        return None;
    }
    if metadata.modified().ok()?.elapsed().is_ok_and(|age| age > DATE_PRECISION) {
        let _ = file.set_modified(SystemTime::now());
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).ok()?;
    Some(bytes)
}
