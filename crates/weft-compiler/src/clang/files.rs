//! The files that Clang sees: those of the request, the built-in headers, and then the disk.
//!
//! Every look at the disk is recorded, failed ones too, since a header that appears earlier in the search path
//! changes the result as much as one that is edited.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsStr;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use weft_abi::protocol::{ByteBuf, Compile, Dependency};

/// Where the built-in headers appear.
pub const SYSTEM_DIRECTORY: &str = "/weft-include";
/// Declares the built-in functions that Clang does not know.
pub const EXTENSIONS_HEADER: &str = "/weft-include/extensions.h";

/// These two keep the macros of `-D` out of the built-in headers, where `-D x=0` would break `float sin(float x)`.
pub const HIDE_DEFINES_HEADER: &str = "/weft-include/hide-defines.h";
pub const SHOW_DEFINES_HEADER: &str = "/weft-include/show-defines.h";

/// The largest file that may be included.
const MAX_HEADER_SIZE: u64 = 256 << 20;

/// Each ends in the zero byte that Clang's lexer needs.
const HEADERS: [(&str, &str); 3] = [
    ("weft-prelude.h", concat!(include_str!("prelude.h"), "\0")),
    ("opencl-c-base.h", concat!(include_str!(concat!(env!("CLANG_HEADERS"), "/opencl-c-base.h")), "\0")),
    ("opencl-c.h", concat!(include_str!(concat!(env!("CLANG_HEADERS"), "/opencl-c.h")), "\0")),
];

/// The device number of files that are not on a disk.
const IN_MEMORY: u64 = u64::MAX;

pub struct Entry {
    /// The device and the inode.
    pub identity: (u64, u64),
    /// A file's bytes and a final zero; `None` for a directory.
    pub contents: Option<Cow<'static, [u8]>>,
}

pub struct Files {
    directory: PathBuf,
    /// By path without `.` or `..`.
    supplied: HashMap<PathBuf, Entry>,
    /// By absolute path as Clang spelt it, since `..` after a symbolic link is for the system to resolve.
    on_disk: BTreeMap<PathBuf, Option<Entry>>,
    /// Why files that exist were not read.
    pub refusals: Vec<String>,
}

impl Files {
    pub fn new(request: &Compile) -> Self {
        let directory = Path::new("/").join(OsStr::from_bytes(&request.directory));
        let mut files = Self { directory, supplied: HashMap::new(), on_disk: BTreeMap::new(), refusals: Vec::new() };
        for (name, text) in HEADERS {
            files.supply(&Path::new(SYSTEM_DIRECTORY).join(name), text.as_bytes().into());
        }
        files.supply(Path::new(EXTENSIONS_HEADER), [weft_builtins::DECLARATIONS.as_bytes(), &[0]].concat().into());
        let names = everyday_macros(&request.options.defines);
        let lines = |line: fn(&str) -> String| {
            (names.iter().map(|name| line(name)).collect::<String>() + "\0").into_bytes().into()
        };
        files.supply(
            Path::new(HIDE_DEFINES_HEADER),
            lines(|name| format!("#pragma push_macro(\"{name}\")\n#undef {name}\n")),
        );
        files.supply(Path::new(SHOW_DEFINES_HEADER), lines(|name| format!("#pragma pop_macro(\"{name}\")\n")));
        let headers = request.headers.iter().map(|(name, text)| (name, text));
        for (name, text) in [(&request.name, &request.source)].into_iter().chain(headers) {
            // Hosts often count a C string's terminator into its length.
            let end = text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
            files.supply(Path::new(name), [&text[..end], &[0]].concat().into());
        }
        files
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    /// Adds a file and the directories above it. Of two files with one name the first holds, as the API specifies.
    fn supply(&mut self, name: &Path, contents: Cow<'static, [u8]>) {
        let path = without_dots(&self.directory.join(name));
        let mut contents = Some(contents);
        for path in path.ancestors() {
            let entry = Entry { identity: (IN_MEMORY, self.supplied.len() as u64), contents: contents.take() };
            self.supplied.entry(path.to_owned()).or_insert(entry);
        }
    }

    pub fn look_up(&mut self, name: &Path) -> Option<&Entry> {
        let path: PathBuf = self.directory.join(name).components().collect();
        if let Some(entry) = self.supplied.get(&without_dots(&path)) {
            return Some(entry);
        }
        if path.starts_with(SYSTEM_DIRECTORY) {
            return None;
        }
        let entry = self.on_disk.entry(path).or_insert_with_key(|path| {
            read(path).unwrap_or_else(|reason| {
                self.refusals.push(format!("cannot include {}: {reason}", path.display()));
                None
            })
        });
        entry.as_ref()
    }

    pub fn into_dependencies(self) -> Vec<Dependency> {
        let dependency = |(path, entry): (PathBuf, Option<Entry>)| {
            let hash = match entry {
                // A directory matters only through the files that were looked for in it.
                Some(entry) => Some(blake3::hash(entry.contents?.split_last()?.1)),
                None => None,
            };
            Some(Dependency { path: ByteBuf::from(path.into_os_string().into_vec()), hash })
        };
        self.on_disk.into_iter().filter_map(dependency).collect()
    }
}

/// The names that `defines` define, without those that are meant for the headers, such as an extension's.
fn everyday_macros(defines: &[String]) -> BTreeSet<&str> {
    let is_identifier = |name: &&str| {
        name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.chars().all(|next| next.is_ascii_alphanumeric() || next == '_')
    };
    let names = defines.iter().filter_map(|define| define.split(['=', '(']).next());
    names.filter(is_identifier).filter(|name| !name.starts_with("cl_")).collect()
}

fn read(path: &Path) -> Result<Option<Entry>, String> {
    let Ok(about) = path.metadata() else { return Ok(None) };
    let identity = (about.dev(), about.ino());
    if about.is_dir() {
        return Ok(Some(Entry { identity, contents: None }));
    }
    if !about.is_file() {
        return Err("it is not a regular file".into());
    }
    if about.len() > MAX_HEADER_SIZE {
        return Err(format!("it is over the limit of {} MiB", MAX_HEADER_SIZE >> 20));
    }
    let mut contents = std::fs::read(path).map_err(|error| error.to_string())?;
    contents.push(0);
    Ok(Some(Entry { identity, contents: Some(contents.into()) }))
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(plain.pop()),
            _ => plain.push(component),
        }
    }
    plain
}
