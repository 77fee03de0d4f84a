//! The flags of memory objects and of mappings.

use crate::cl::*;

use crate::{Result, ensure};

const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const HOST_POINTER: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

/// `cl_mem_flags` that do not contradict each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemFlags(cl_mem_flags);

impl MemFlags {
    pub fn new(bits: cl_mem_flags) -> Result<Self> {
        let unknown = bits & !(KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER | CL_MEM_IMMUTABLE_EXT);
        ensure!(unknown == 0, CL_INVALID_VALUE, "flags has the unknown bits {unknown:#x}");
        let at_most_one = |of: cl_mem_flags| (bits & of).count_ones() <= 1;
        ensure!(
            at_most_one(KERNEL_ACCESS),
            CL_INVALID_VALUE,
            "flags may have only one of CL_MEM_READ_WRITE, CL_MEM_READ_ONLY and CL_MEM_WRITE_ONLY"
        );
        ensure!(at_most_one(HOST_ACCESS), CL_INVALID_VALUE, "flags may have only one of the CL_MEM_HOST_* flags");
        let flags = Self(bits);
        ensure!(
            !flags.has(CL_MEM_USE_HOST_PTR) || at_most_one(HOST_POINTER),
            CL_INVALID_VALUE,
            "flags may not have CL_MEM_USE_HOST_PTR with CL_MEM_ALLOC_HOST_PTR or CL_MEM_COPY_HOST_PTR"
        );
        ensure!(
            !flags.is_immutable() || !flags.has(CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_HOST_WRITE_ONLY),
            CL_INVALID_VALUE,
            "flags may not have CL_MEM_IMMUTABLE_EXT with a flag that asks for writing"
        );
        Ok(flags)
    }

    pub fn bits(self) -> cl_mem_flags {
        self.0
    }

    /// Whether any of `bits` is set.
    pub fn has(self, bits: cl_mem_flags) -> bool {
        self.0 & bits != 0
    }

    pub fn is_immutable(self) -> bool {
        self.has(CL_MEM_IMMUTABLE_EXT)
    }

    pub fn kernel_may_read(self) -> bool {
        !self.has(CL_MEM_WRITE_ONLY)
    }

    pub fn kernel_may_write(self) -> bool {
        !self.has(CL_MEM_READ_ONLY | CL_MEM_IMMUTABLE_EXT)
    }

    pub(super) fn check_host_read(self) -> Result<()> {
        let allowed = !self.has(CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS);
        ensure!(allowed, CL_INVALID_OPERATION, "the memory object's CL_MEM_HOST_* flag forbids the host to read it");
        Ok(())
    }

    pub(super) fn check_host_write(self) -> Result<()> {
        let allowed = !self.has(CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS);
        ensure!(allowed, CL_INVALID_OPERATION, "the memory object's CL_MEM_HOST_* flag forbids the host to write it");
        self.check_mutable()
    }

    pub(super) fn check_mutable(self) -> Result<()> {
        ensure!(!self.is_immutable(), CL_INVALID_OPERATION, "the destination was created with CL_MEM_IMMUTABLE_EXT");
        Ok(())
    }

    /// The flags of a sub-buffer or an image made from `parent`: they may narrow its access, and take the rest.
    pub(super) fn inherit(self, parent: Self) -> Result<Self> {
        ensure!(
            !self.has(HOST_POINTER),
            CL_INVALID_VALUE,
            "flags may have no CL_MEM_*_HOST_PTR flag, since the memory is that of another object"
        );
        let (kernel, host) = (self.0 & KERNEL_ACCESS, self.0 & HOST_ACCESS);
        let (parent_kernel, parent_host) = (parent.0 & KERNEL_ACCESS, parent.0 & HOST_ACCESS);
        ensure!(
            kernel == 0 || [0, CL_MEM_READ_WRITE, kernel].contains(&parent_kernel),
            CL_INVALID_VALUE,
            "flags gives kernels an access that the parent object's flags forbid"
        );
        ensure!(
            host == 0 || host == CL_MEM_HOST_NO_ACCESS || [0, host].contains(&parent_host),
            CL_INVALID_VALUE,
            "flags gives the host an access that the parent object's flags forbid"
        );
        let mut bits = self.0 | parent.0 & (HOST_POINTER | CL_MEM_IMMUTABLE_EXT);
        if kernel == 0 && !self.is_immutable() {
            bits |= parent_kernel;
        }
        if host == 0 {
            bits |= parent_host;
        }
        Self::new(bits)
    }
}

/// `cl_map_flags` that do not contradict each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MapFlags(cl_map_flags);

impl MapFlags {
    pub fn new(bits: cl_map_flags) -> Result<Self> {
        ensure!(
            bits & !(CL_MAP_READ | CL_MAP_WRITE) == 0 || bits == CL_MAP_WRITE_INVALIDATE_REGION,
            CL_INVALID_VALUE,
            "map_flags is {bits:#x}, but must be CL_MAP_READ, CL_MAP_WRITE, both, or CL_MAP_WRITE_INVALIDATE_REGION"
        );
        Ok(Self(bits))
    }

    /// Refuses what an object's flags forbid the host.
    pub fn check_against(self, object: MemFlags) -> Result<()> {
        if self.asks_to_read() {
            object.check_host_read()?;
        }
        if self.asks_to_write() { object.check_host_write() } else { Ok(()) }
    }

    pub(super) fn asks_to_read(self) -> bool {
        self.0 & CL_MAP_READ != 0
    }

    pub(super) fn asks_to_write(self) -> bool {
        self.0 & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION) != 0
    }

    /// Programs that pass no flag at all go on to both read and write.
    pub(super) fn may_write(self) -> bool {
        self.0 != CL_MAP_READ
    }

    pub(super) fn discards(self) -> bool {
        self.0 == CL_MAP_WRITE_INVALIDATE_REGION
    }
}

/// `cl_mem_migration_flags` without unknown bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Migration {
    pub to_host: bool,
    pub(super) discard: bool,
}

impl Migration {
    pub fn new(bits: cl_mem_migration_flags) -> Result<Self> {
        let unknown = bits & !(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED);
        ensure!(unknown == 0, CL_INVALID_VALUE, "flags has the unknown bits {unknown:#x}");
        let discard = bits & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED != 0;
        Ok(Self { to_host: bits & CL_MIGRATE_MEM_OBJECT_HOST != 0, discard })
    }
}
