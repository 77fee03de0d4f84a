//! Kernels as loaded shared objects, and their programs' variables.

use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicU64, Ordering};

use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use weft_abi::launch::{CpuEntry, Range};
use weft_abi::program::{Globals, KernelInfo};
use weft_abi::protocol::{CpuCode, PrivateLayout};
use weft_abi::sanitizer::Checks;
use weft_runtime::program::{Code, DeviceBlock, Launch};
use weft_runtime::{Result, cache, ensure, error, fork};
use weft_sanitizer::CheckedKernel;
use weft_system::io::anonymous_file;
use weft_system::pages::Pages;

use crate::pages_for;
use crate::scratch::Needs;

/// Where the loader finds a kernel's shared object.
#[derive(Clone, Copy)]
pub enum Source {
    /// A file that debuggers and profilers can read; or memory, if the cache is off, full or `noexec`.
    Cache,
    Memory,
}

pub struct LoadedKernel {
    pub entry: CpuEntry,
    /// Under the sanitizer, which must stand between the device and `entry`.
    pub checked: Option<CheckedKernel>,
    /// Whether a work-item may wait in a loop for one of another group.
    pub waits: bool,
    private: PrivateLayout,
    stack: u64,
    candidates: u8,
    private_limit: u64,
    /// What a work-item took lately, in picoseconds; zero before the first measurement.
    pub item_cost: AtomicU64,
    _library: Loaded,
}

impl Code for LoadedKernel {
    fn candidates(&self) -> u8 {
        // Such a kernel takes as long as the work-items that it waits for, which says nothing of its code.
        if self.waits { 1 } else { self.candidates }
    }

    fn can_run(&self, launch: &Launch) -> bool {
        self.needs(launch.info(), &launch.range).is_ok()
    }
}

impl LoadedKernel {
    pub fn load(
        kernel: &KernelInfo,
        code: &CpuCode,
        source: Source,
        checks: Option<Checks>,
        private_limit: u64,
    ) -> Result<Self> {
        let refusal = |why: io::Error| error!(CL_OUT_OF_RESOURCES, "cannot load kernel {}: {why}", kernel.name);
        let from_cache = match source {
            Source::Cache => cache::publish(&code.object).and_then(|path| open(path).ok()),
            Source::Memory => None,
        };
        let library = from_cache.map_or_else(|| open_from_memory(&code.object), Ok).map_err(refusal)?;
        // SAFETY: the compiler gives the symbol this type, and the pointer is kept no longer than the library.
        let entry = unsafe { library.0.get::<CpuEntry>(code.symbol.as_str()) };
        let entry = *entry.map_err(|why| refusal(explained(why)))?;
        let checked = checks.map(|checks| CheckedKernel::new(kernel.clone(), checks, entry));
        Ok(Self {
            entry,
            checked,
            waits: code.waits,
            private: code.private,
            stack: code.stack,
            candidates: code.candidates,
            private_limit,
            item_cost: AtomicU64::new(0),
            _library: library,
        })
    }

    /// What a thread needs to run the groups of `range`.
    pub fn needs(&self, kernel: &KernelInfo, range: &Range) -> Result<Needs> {
        let private = self.private.bytes(range.local_size);
        let (total, limit) = (private.saturating_add(self.stack), self.private_limit);
        ensure!(
            total <= limit,
            CL_OUT_OF_RESOURCES,
            "a work-group of kernel {} needs {total} bytes of private memory and stack, and the limit is {limit}",
            kernel.name
        );
        Ok(Needs::new(self.stack as usize, private as usize))
    }
}

fn explained(error: libloading::Error) -> io::Error {
    io::Error::other(std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string))
}

/// A shared object that is opened and closed between the host's forks.
struct Loaded(ManuallyDrop<Library>);

impl Drop for Loaded {
    fn drop(&mut self) {
        // SAFETY: the library is not used again.
        fork::held_off(|| unsafe { ManuallyDrop::drop(&mut self.0) });
    }
}

fn open(path: impl AsRef<std::path::Path>) -> io::Result<Loaded> {
    // SAFETY: the object is our own compiler's, and has no constructors.
    let library = fork::held_off(|| unsafe { Library::open(Some(path.as_ref()), RTLD_NOW | RTLD_LOCAL) });
    library.map(|library| Loaded(ManuallyDrop::new(library))).map_err(explained)
}

fn open_from_memory(object: &[u8]) -> io::Result<Loaded> {
    static LOADS: AtomicU64 = AtomicU64::new(0);
    let mut file = anonymous_file(c"weft-kernel")?;
    file.write_all(object)?;
    // `dlopen` knows a loaded object by its path, and descriptors are reused. Spelling a serial number in `./` and
    // `//` makes each path new without keeping a descriptor for each kernel. A debugger needs the process's number.
    let serial = format!("{:b}", LOADS.fetch_add(1, Ordering::Relaxed)).replace('1', "./").replace('0', "//");
    let process = std::fs::read_link("/proc/self")?;
    open(format!("/proc/{}/fd/{serial}{}", process.display(), file.as_raw_fd()))
}

/// The block of a program's variables.
pub struct Variables {
    address: u64,
    _memory: Pages,
}

impl Variables {
    pub fn new(globals: &Globals) -> Result<Self> {
        let align = globals.align.max(1) as usize;
        let memory = pages_for("the program's variables", globals.size as usize + align)?;
        let start = memory.start().wrapping_add(memory.start().align_offset(align));
        // SAFETY: the mapping is new, and has room for the block after any padding.
        let block = unsafe { std::slice::from_raw_parts_mut(start, globals.size as usize) };
        block[..globals.initial.len()].copy_from_slice(&globals.initial);
        let address = start.expose_provenance() as u64;
        for &offset in &globals.relocations {
            let word = block[offset as usize..].first_chunk_mut().expect("a relocation lies within the block");
            *word = u64::from_ne_bytes(*word).wrapping_add(address).to_ne_bytes();
        }
        Ok(Self { address, _memory: memory })
    }
}

impl DeviceBlock for Variables {
    fn address(&self) -> u64 {
        self.address
    }
}
