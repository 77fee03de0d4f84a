//! The calls into `shim/clang.cpp` and `shim/nesting.cpp`.

use std::ffi::{OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use weft_llvm::Module;
use weft_llvm::sys::prelude::{LLVMContextRef, LLVMModuleRef};

use super::files::Files;
use crate::shim::{Bytes, CommandLine, Sink};

#[repr(u32)]
enum EntryKind {
    Missing,
    File,
    Directory,
}

#[repr(C)]
struct RawEntry {
    kind: EntryKind,
    device: u64,
    inode: u64,
    contents: Bytes,
}

#[repr(C)]
struct RawFiles {
    state: *mut c_void,
    look_up: unsafe extern "C" fn(*mut c_void, Bytes) -> RawEntry,
    directory: Bytes,
}

#[repr(C)]
struct RawCompiled {
    module: LLVMModuleRef,
    hides_builtin: bool,
    passes_limit: bool,
}

#[expect(improper_ctypes, reason = "C++ never looks into the state of a sink")]
unsafe extern "C" {
    fn weft_clang_compile(
        context: LLVMContextRef,
        args: *const *const c_char,
        count: usize,
        files: RawFiles,
        log: Sink,
    ) -> RawCompiled;
    fn weft_clang_use_stack(depth: usize);
}

/// Lets Clang recurse through nearly all of the calling thread's stack.
///
/// # Safety
/// The thread has only just started, with a stack of `size` bytes.
pub unsafe fn use_whole_stack(size: usize) {
    // SAFETY: by the caller's promise that depth lies within the stack.
    unsafe { weft_clang_use_stack(size / 16 * 15) }
}

pub struct Compiled {
    pub module: Option<Module>,
    pub log: String,
    /// Whether the program overloads the name of a built-in function.
    pub hides_builtin: bool,
    /// Whether it passes a limit of `shim/nesting.cpp`, as it would in any language.
    pub passes_limit: bool,
}

pub fn run(command: &CommandLine, files: &mut Files) -> Compiled {
    let directory = files.directory().to_owned();
    let directory = Bytes::of(directory.as_os_str().as_bytes());
    let files = RawFiles { state: std::ptr::from_mut(files).cast(), look_up, directory };
    let (args, count, mut log) = (command.pointers.as_ptr(), command.pointers.len(), Vec::new());
    // SAFETY: all that the pointers name outlives the call, and `Files` never moves or frees the contents it lent.
    let raw = unsafe { weft_clang_compile(weft_llvm::raw_context(), args, count, files, Sink::new(&mut log)) };
    let log = String::from_utf8_lossy(&log).into_owned();
    Compiled {
        module: Module::from_raw(raw.module),
        log,
        hides_builtin: raw.hides_builtin,
        passes_limit: raw.passes_limit,
    }
}

unsafe extern "C" fn look_up(state: *mut c_void, path: Bytes) -> RawEntry {
    // SAFETY: `state` is the `Files` that `run` holds exclusively, and Clang lends the path for this call.
    let (files, path) = unsafe { (&mut *state.cast::<Files>(), path.get()) };
    let Some(entry) = files.look_up(Path::new(OsStr::from_bytes(path))) else {
        return RawEntry { kind: EntryKind::Missing, device: 0, inode: 0, contents: Bytes::of(&[]) };
    };
    let (kind, contents) = match &entry.contents {
        Some(terminated) => (EntryKind::File, &terminated[..terminated.len() - 1]),
        None => (EntryKind::Directory, &[][..]),
    };
    RawEntry { kind, device: entry.identity.0, inode: entry.identity.1, contents: Bytes::of(contents) }
}
