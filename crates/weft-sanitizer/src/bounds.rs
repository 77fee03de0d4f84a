//! Whether an access stays within the object that its pointer was derived from.

use std::ops::Range;
use std::sync::Arc;

use weft_abi::program::{ArgKind, KernelInfo};
use weft_abi::sanitizer::{ObjectKind, Space};
use weft_system::pages::{is_unreadable, page_size};

use crate::allocations::{Allocation, Snapshot};
use crate::report::Fault;
use crate::session::ArgumentMemory;

/// What one launch knows of an object.
pub enum Extent {
    /// This many bytes from the pointer's origin.
    Sized {
        size: u64,
        space: Space,
    },
    /// An argument that points into memory of the runtime's.
    Memory {
        range: Range<u64>,
        space: Space,
        allocation: Option<Arc<Allocation>>,
        released: bool,
    },
    /// Only the address can tell.
    Unknown,
    Unchecked,
}

impl Extent {
    pub fn of(
        kind: &ObjectKind,
        kernel: &KernelInfo,
        args: &[u8],
        memory: &[ArgumentMemory],
        allocations: &Snapshot,
    ) -> Self {
        let index = match *kind {
            ObjectKind::Unknown => return Self::Unknown,
            ObjectKind::Internal => return Self::Unchecked,
            ObjectKind::Variable { size, space, .. } => return Self::Sized { size, space },
            ObjectKind::Argument(index) => index,
        };
        let (arg, given) = (&kernel.args[index as usize], memory.iter().find(|memory| memory.index == index));
        let space = match arg.kind {
            ArgKind::Local => {
                return given.map_or(Self::Unknown, |given| Self::Sized { size: given.size, space: Space::Local });
            }
            ArgKind::Constant => Space::Constant,
            _ => Space::Global,
        };
        let slot = args.get(arg.offset as usize..).and_then(<[u8]>::first_chunk);
        let address = slot.map_or(0, |slot| u64::from_le_bytes(*slot));
        let allocation = allocations.find(address).cloned();
        let (range, released) = match (given, &allocation) {
            (Some(given), _) => (address..address + given.size, given.released),
            (None, Some(allocation)) => (allocation.range.clone(), false),
            (None, None) => return Self::Unknown,
        };
        Self::Memory { range, space, allocation, released }
    }

    /// The addresses of an argument's memory.
    pub fn range(&self) -> Option<&Range<u64>> {
        if let Self::Memory { range, .. } = self { Some(range) } else { None }
    }
}

/// An access that must not take place.
pub struct Violation {
    pub fault: Fault,
    /// The memory that the pointer belongs to, if any.
    pub object: Option<(Range<u64>, Space)>,
}

#[inline]
fn covers(range: &Range<u64>, address: u64, size: u64) -> bool {
    address >= range.start && address <= range.end && size <= range.end - address
}

#[inline]
fn within(
    range: &Range<u64>,
    space: Space,
    is_freed: bool,
    address: u64,
    size: u64,
) -> Result<Option<Space>, Violation> {
    if !is_freed && covers(range, address, size) {
        return Ok(Some(space));
    }
    let fault = if is_freed { Fault::UseAfterFree } else { Fault::OutOfBounds };
    Err(Violation { fault, object: Some((range.clone(), space)) })
}

/// One worker's knowledge of memory.
pub struct Bounds {
    allocations: Snapshot,
    pub local: Range<u64>,
    /// The worker's scratch memory and its stack.
    pub private: [Range<u64>; 2],
    /// Pages of the host's own that are known to be mapped, each at its number modulo the length.
    mapped: [u64; 256],
}

impl Bounds {
    pub fn new(allocations: Snapshot) -> Self {
        Self { allocations, local: 0..0, private: [0..0, 0..0], mapped: [u64::MAX; 256] }
    }

    /// The space of a proper access, or `None` for one that is nobody's business.
    #[inline]
    pub fn check(&mut self, extent: &Extent, origin: u64, address: u64, size: u64) -> Result<Option<Space>, Violation> {
        match extent {
            Extent::Sized { size: limit, space } => within(&(origin..origin + limit), *space, false, address, size),
            Extent::Memory { range, space, allocation, released } => {
                let is_freed = *released || allocation.as_ref().is_some_and(|allocation| allocation.is_freed());
                within(range, *space, is_freed, address, size)
            }
            Extent::Unknown => self.check_by_address(origin, address, size),
            Extent::Unchecked => Ok(None),
        }
    }

    fn check_by_address(&mut self, origin: u64, address: u64, size: u64) -> Result<Option<Space>, Violation> {
        let allocation = |address| self.allocations.find(address);
        // The origin may itself have been out of bounds when it was stored, so a proper address excuses it, unless
        // the origin is clearly inside something else.
        let home = allocation(origin).filter(|home| origin < home.range.end);
        if let Some(found) = home.or_else(|| allocation(address)).or_else(|| allocation(origin)) {
            return within(&found.range, Space::Global, found.is_freed(), address, size);
        }
        if self.private.iter().any(|range| covers(range, address, size)) {
            Ok(Some(Space::Private))
        } else if self.local.contains(&origin) || self.local.contains(&address) {
            within(&self.local, Space::Local, false, address, size)
        } else if self.is_mapped(address) && self.is_mapped(address.saturating_add(size - 1)) {
            Ok(Some(Space::Global))
        } else {
            Err(Violation { fault: Fault::OutOfBounds, object: None })
        }
    }

    fn is_mapped(&mut self, address: u64) -> bool {
        let page = address >> page_size().trailing_zeros();
        let known = &mut self.mapped[page as usize % self.mapped.len()];
        if *known != page {
            if is_unreadable(address as usize) {
                return false;
            }
            *known = page;
        }
        true
    }
}
