//! Buffers, sub-buffers and the commands on them.

use std::sync::Arc;

use crate::cl::*;

use super::operation::{Area, Kind, checked_pattern};
use super::{ALIGNMENT, Creation, HostPointer, MapFlags, Mapped, Mem, MemFlags, MemKind, Operation, Rect, Size};
use crate::object::WeakList;
use crate::{Context, Device, Result, ensure, error};

/// One side of a rectangular transfer, as the application gives it. A pitch of zero means no gap.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub origin: Size,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl Window {
    /// `side` is how the arguments' names start.
    fn rect(self, base: usize, region: Size, side: &str) -> Result<Rect> {
        ensure!(!region.contains(&0), CL_INVALID_VALUE, "region is {region:?}, but none of its sizes may be zero");
        let row_pitch = if self.row_pitch == 0 { region[0] } else { self.row_pitch };
        ensure!(row_pitch >= region[0], CL_INVALID_VALUE, "{side}_row_pitch is {row_pitch}, less than region[0]");
        let rows = row_pitch.saturating_mul(region[1]);
        ensure!(
            self.slice_pitch == 0 || self.slice_pitch >= rows && self.slice_pitch.is_multiple_of(row_pitch),
            CL_INVALID_VALUE,
            "{side}_slice_pitch is {}, but must be a multiple of the row pitch that holds region[1] rows",
            self.slice_pitch
        );
        Rect::at(base, self.origin, region, row_pitch, self.slice_pitch.max(rows))
            .ok_or_else(|| error!(CL_INVALID_VALUE, "the {side} region leaves the address space"))
    }
}

/// The largest object that some device of `context` accepts.
pub(super) fn largest_allocation(context: &Context) -> usize {
    context.devices().iter().map(|device| device.info().max_allocation as usize).max().unwrap_or(0)
}

/// A context's buffers that move between devices, and that kernels may reach by address rather than by argument.
#[derive(Default)]
pub struct PublicBuffers(WeakList<Mem>);

impl PublicBuffers {
    /// Those that `addresses` point into, or just past, on `device`. A launch must [`Mem::acquire`] them.
    pub fn reached_by(&self, device: &Device, addresses: &[u64]) -> Vec<Arc<Mem>> {
        if addresses.is_empty() {
            return Vec::new();
        }
        let mut all = self.0.living();
        all.retain(|buffer| {
            let bytes = buffer.address(device).map(|start| start..=start + buffer.size() as u64);
            bytes.is_ok_and(|bytes| addresses.iter().any(|address| bytes.contains(address)))
        });
        all
    }
}

impl Mem {
    /// # Safety
    /// A host pointer must be valid for `size` bytes; under `CL_MEM_USE_HOST_PTR`, as long as the buffer lives.
    pub unsafe fn buffer(creation: Creation, size: usize) -> Result<Arc<Self>> {
        let limit = largest_allocation(&creation.context);
        ensure!((1..=limit).contains(&size), CL_INVALID_BUFFER_SIZE, "size is {size}, but must be from 1 to {limit}");
        if let Some(shared) = creation.context.shared_memory.find(creation.host_pointer) {
            let room = shared.range.end - creation.host_pointer;
            ensure!(size <= room, CL_INVALID_BUFFER_SIZE, "size is {size}, but host_ptr's allocation has {room} bytes");
        }
        // SAFETY: the caller's promise.
        let buffer = Arc::new(unsafe { creation.allocate(MemKind::Buffer, size)? });
        if buffer.may_move() && buffer.has_public_address() {
            buffer.context().public_buffers.0.add(&buffer);
        }
        Ok(buffer)
    }

    pub fn sub_buffer(self: &Arc<Self>, flags: MemFlags, origin: usize, size: usize) -> Result<Self> {
        ensure!(self.parent().is_none(), CL_INVALID_MEM_OBJECT, "buffer is itself a sub-buffer");
        let range = self.linear(origin, size)?.span();
        ensure!(size != 0, CL_INVALID_BUFFER_SIZE, "the region's size is zero");
        ensure!(
            origin.is_multiple_of(ALIGNMENT),
            CL_MISALIGNED_SUB_BUFFER_OFFSET,
            "the region's origin, {origin}, is not a multiple of {ALIGNMENT} bytes"
        );
        let creation = Creation { context: self.context().clone(), flags, properties: Vec::new(), host_pointer: 0 };
        creation.view(MemKind::Buffer, self, range)
    }

    /// Whether the application may ask for the buffer's addresses, by `cl_ext_buffer_device_address`.
    pub fn has_public_address(&self) -> bool {
        let asked = |pair: &[cl_mem_properties]| pair[0] == CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT && pair[1] != 0;
        let root = self.parent().map_or(self, |parent| parent);
        self.is_buffer() && root.properties().chunks_exact(2).any(asked)
    }

    pub fn map_buffer(self: &Arc<Self>, offset: usize, size: usize, flags: MapFlags) -> Result<Mapped> {
        let rect = self.linear(offset, size)?;
        ensure!(size != 0, CL_INVALID_VALUE, "size is zero");
        self.map(rect, flags)
    }

    pub(super) fn linear(&self, offset: usize, size: usize) -> Result<Rect> {
        self.check_buffer()?;
        ensure!(
            offset.checked_add(size).is_some_and(|end| end <= self.size()),
            CL_INVALID_VALUE,
            "{size} bytes at offset {offset} do not fit a buffer of {} bytes",
            self.size()
        );
        Ok(Rect::linear(offset, size))
    }

    fn window(&self, window: Window, region: Size, side: &str) -> Result<Rect> {
        self.check_buffer()?;
        let rect = window.rect(0, region, side)?;
        let (end, size) = (rect.span().end, self.size());
        ensure!(end <= size, CL_INVALID_VALUE, "the {side} region ends at byte {end} of a buffer of {size} bytes");
        Ok(rect)
    }

    fn check_buffer(&self) -> Result<()> {
        ensure!(self.is_buffer(), CL_INVALID_MEM_OBJECT, "a buffer is needed, not an image or a pipe");
        Ok(())
    }
}

impl Operation {
    pub fn read_buffer(buffer: &Arc<Mem>, offset: usize, size: usize, to: HostPointer) -> Result<Self> {
        Self::read(buffer, buffer.linear(offset, size)?, to, |start| Ok(Rect::linear(start, size)))
    }

    pub fn write_buffer(buffer: &Arc<Mem>, offset: usize, size: usize, from: HostPointer) -> Result<Self> {
        Self::write(buffer, buffer.linear(offset, size)?, from, |start| Ok(Rect::linear(start, size)))
    }

    pub fn read_buffer_rect(
        buffer: &Arc<Mem>,
        part: Window,
        host: Window,
        region: Size,
        to: HostPointer,
    ) -> Result<Self> {
        Self::read(buffer, buffer.window(part, region, "buffer")?, to, |start| host.rect(start, region, "host"))
    }

    pub fn write_buffer_rect(
        buffer: &Arc<Mem>,
        part: Window,
        host: Window,
        region: Size,
        from: HostPointer,
    ) -> Result<Self> {
        Self::write(buffer, buffer.window(part, region, "buffer")?, from, |start| host.rect(start, region, "host"))
    }

    /// Each side is a buffer and an offset.
    pub fn copy_buffer(from: (&Arc<Mem>, usize), to: (&Arc<Mem>, usize), size: usize) -> Result<Self> {
        Self::copy_between(Area::of(from.0, from.0.linear(from.1, size)?), Area::of(to.0, to.0.linear(to.1, size)?))
    }

    pub fn copy_buffer_rect(from: (&Arc<Mem>, Window), to: (&Arc<Mem>, Window), region: Size) -> Result<Self> {
        let (read, written) = (from.0.window(from.1, region, "src")?, to.0.window(to.1, region, "dst")?);
        ensure!(
            !Arc::ptr_eq(from.0, to.0)
                || (read.row_pitch, read.slice_pitch) == (written.row_pitch, written.slice_pitch),
            CL_INVALID_VALUE,
            "within one buffer, the source and the destination must have the same pitches"
        );
        Self::copy_between(Area::of(from.0, read), Area::of(to.0, written))
    }

    pub fn fill_buffer(buffer: &Arc<Mem>, pattern: &[u8], offset: usize, size: usize) -> Result<Self> {
        let to = Area::of(buffer, buffer.linear(offset, size)?);
        let pattern = checked_pattern(pattern, offset, size)?;
        buffer.flags().check_mutable()?;
        Ok(Self(Kind::Fill { to, pattern }))
    }

    /// `lay_out` gives the host's region from its address.
    pub(super) fn read(
        mem: &Arc<Mem>,
        part: Rect,
        to: HostPointer,
        lay_out: impl FnOnce(usize) -> Result<Rect>,
    ) -> Result<Self> {
        let host = lay_out(to.address())?;
        mem.flags().check_host_read()?;
        Ok(Self(Kind::Copy { from: Area::of(mem, part), to: Area::on_host(host) }))
    }

    pub(super) fn write(
        mem: &Arc<Mem>,
        part: Rect,
        from: HostPointer,
        lay_out: impl FnOnce(usize) -> Result<Rect>,
    ) -> Result<Self> {
        let host = lay_out(from.address())?;
        mem.flags().check_host_write()?;
        Ok(Self(Kind::Copy { from: Area::on_host(host), to: Area::of(mem, part) }))
    }
}
