//! Mapping. The pointer is always into the host's copy, so where that is the only one, a mapping costs nothing.

use std::sync::Arc;

use crate::sync::Mutex;

use super::open_maps::{Mapping, OpenMaps, Owner};
use super::operation::{Kind, acquire};
use super::storage::Side;
use super::{MapFlags, Mem, Operation, Place, Rect, Transfer};
use crate::{Result, ensure, error, reserve};

/// A new mapping, which counts from now on.
pub struct Mapped {
    pub pointer: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
    /// Makes the bytes current.
    pub operation: Operation,
}

/// With this many mappings open, a host that is short of memory gets no more, even by a blocking call.
const MAPS_ALWAYS_ALLOWED: usize = 4096;

/// The open mappings of one storage.
#[derive(Default)]
pub(super) struct Mappings(Mutex<OpenMaps>);

fn identity(mem: &Mem) -> Owner {
    std::ptr::from_ref(mem).addr()
}

impl Mappings {
    pub fn forget(&self, mem: &Mem) {
        self.0.lock().close_all(identity(mem));
    }
}

impl Mem {
    /// Maps the region `rect`, counted from the start of the object.
    pub(super) fn map(self: &Arc<Self>, rect: Rect, flags: MapFlags) -> Result<Mapped> {
        flags.check_against(self.flags())?;
        let rect = rect.moved(self.range.start);
        let pointer = self.store.storage.address(None)?.1 + rect.start;
        let mut open = self.store.mappings.0.lock();
        if open.total() >= MAPS_ALWAYS_ALLOWED {
            reserve::check()?;
        }
        let is_free = open.open(identity(self), Mapping { rect, flags });
        ensure!(is_free, CL_INVALID_OPERATION, "a part of the region is already mapped for writing");
        let operation = Operation(Kind::Map { mem: self.clone(), rect, flags });
        Ok(Mapped { pointer, row_pitch: rect.row_pitch, slice_pitch: rect.slice_pitch, operation })
    }

    /// Ends the latest mapping at `pointer`, and gives the operation that publishes what the host wrote.
    pub fn unmap(self: &Arc<Self>, pointer: usize) -> Result<Operation> {
        ensure!(self.as_pipe().is_none(), CL_INVALID_MEM_OBJECT, "memobj is a pipe, which cannot be mapped");
        let unknown = || error!(CL_INVALID_VALUE, "mapped_ptr is not an open mapping of memobj");
        // An object that was never mapped may have no copy on the host, and asking for its address would make one.
        if self.map_count() == 0 {
            return Err(unknown());
        }
        let start = pointer.wrapping_sub(self.store.storage.address(None)?.1);
        let Mapping { rect, flags } = self.store.mappings.0.lock().close(identity(self), start).ok_or_else(unknown)?;
        Ok(Operation(Kind::Unmap { mem: self.clone(), rect, flags }))
    }

    pub fn map_count(&self) -> usize {
        self.store.mappings.0.lock().count(identity(self))
    }

    pub(super) fn start_map(&self, side: Side, rect: Rect, flags: MapFlags) -> Result<Option<Transfer>> {
        if flags.discards() { Ok(None) } else { self.bring_to_host(side, rect) }
    }

    /// A card's own bytes come by a transfer, since the commands that write them may still be running. The host's
    /// copy is not recorded as current then: nobody else may rely on it before the transfer has run.
    pub(super) fn bring_to_host(&self, side: Side, rect: Rect) -> Result<Option<Transfer>> {
        if side.is_some_and(|card| self.store.storage.is_newer_on(card, rect.span())) {
            return Ok(Some(Transfer::copy(acquire(self, side, rect, false)?, self.on_host(rect)?)));
        }
        self.acquire_rows_on_host(rect, false).map(|()| None)
    }

    pub(super) fn start_unmap(&self, side: Side, rect: Rect, flags: MapFlags) -> Result<Option<Transfer>> {
        if !flags.may_write() {
            return Ok(None);
        }
        // Bringing a stale card up to date could pass other bytes through the host's copy, over what was written.
        if side.is_some_and(|card| self.store.storage.is_current_on(card, rect.span())) {
            return Ok(Some(Transfer::copy(self.on_host(rect)?, acquire(self, side, rect, true)?)));
        }
        self.acquire_rows_on_host(rect, true).map(|()| None)
    }

    fn on_host(&self, rect: Rect) -> Result<Place> {
        let (space, address) = self.store.storage.address(None)?;
        Ok(Place { space, rect: rect.moved(address) })
    }

    /// Leaves the gaps between the rows alone: they may belong to another mapping that the host is writing.
    fn acquire_rows_on_host(&self, rect: Rect, written: bool) -> Result<()> {
        let rect = rect.flattened();
        let rows = if self.may_move() { rect.size[1] * rect.size[2] } else { 0 };
        (0..rows).try_for_each(|row| acquire(self, None, Rect::linear(rect.row(row), rect.size[0]), written).map(drop))
    }
}
