//! Buffers whose next byte faults.

use std::ptr::null_mut;

use weft_client::sys::*;
use weft_client::{Buffer, Cl, Mem, create};

/// Wide enough for the stride of any lane that should have been off, and a multiple of the page size.
const GUARD_BYTES: usize = 1 << 20;

/// A buffer over host memory that ends where a guard starts. The memory stays for the rest of the process.
pub fn buffer(cl: &Cl, flags: cl_mem_flags, contents: &[u8]) -> Buffer<u32> {
    let room = contents.len().next_multiple_of(GUARD_BYTES);
    // SAFETY: the mapping is new, and both the opened part and the copy lie inside it.
    let start = unsafe {
        let whole = room + 2 * GUARD_BYTES;
        let mapping = libc::mmap(null_mut(), whole, libc::PROT_NONE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0);
        assert_ne!(mapping, libc::MAP_FAILED, "{}", std::io::Error::last_os_error());
        let end = mapping.byte_add(GUARD_BYTES + room);
        let opened = contents.len().next_multiple_of(libc::sysconf(libc::_SC_PAGESIZE) as usize);
        assert_eq!(libc::mprotect(end.byte_sub(opened), opened, libc::PROT_READ | libc::PROT_WRITE), 0);
        let start = end.byte_sub(contents.len());
        start.cast::<u8>().copy_from_nonoverlapping(contents.as_ptr(), contents.len());
        start
    };
    let handle = create!(clCreateBuffer(cl.context.raw(), flags | CL_MEM_USE_HOST_PTR, contents.len(), start));
    Buffer::from_mem(Mem::own(handle))
}
