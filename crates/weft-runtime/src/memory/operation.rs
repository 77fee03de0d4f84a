//! Memory commands, checked, and how each becomes transfers.

use std::ops::Range;
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::storage::{Intent, Side};
use super::{DeviceMemory, MapFlags, Mem, Migration, Pattern, Place, Rect, Space, Transfer};
use crate::{Command, Context, Device, Execution, Mode, Result, ensure};

/// Copying this much takes about as long as waking a thread.
const BRIEF_BYTES: u64 = 64 << 10;

/// A read, write, copy, fill, map or migration. It keeps its memory objects alive, and may run any number of times.
#[derive(Clone)]
pub struct Operation(pub(super) Kind);

#[derive(Clone)]
pub(super) enum Kind {
    Copy { from: Area, to: Area },
    Fill { to: Area, pattern: Pattern },
    Map { mem: Arc<Mem>, rect: Rect, flags: MapFlags },
    Unmap { mem: Arc<Mem>, rect: Rect, flags: MapFlags },
    Migrate { objects: Vec<Arc<Mem>>, how: Migration },
    Prefetch { ranges: Vec<Range<usize>>, to_host: bool },
}

#[derive(Clone)]
pub(super) enum Area {
    /// The region counts from the start of the object's storage.
    Object(Arc<Mem>, Rect),
    Pointer(Place),
}

impl Area {
    /// The region `rect`, counted from the start of `mem`.
    pub fn of(mem: &Arc<Mem>, rect: Rect) -> Self {
        Self::Object(mem.clone(), rect.moved(mem.range.start))
    }

    pub fn on_host(rect: Rect) -> Self {
        Self::Pointer(Place { space: Space::Host, rect })
    }

    fn mem(&self) -> Option<&Arc<Mem>> {
        if let Self::Object(mem, _) = self { Some(mem) } else { None }
    }

    fn volume(&self) -> usize {
        let (Self::Object(_, rect) | Self::Pointer(Place { rect, .. })) = self;
        rect.volume()
    }

    fn acquire(&self, side: Side, writes: bool) -> Result<Place> {
        match self {
            Self::Pointer(place) => Ok(*place),
            Self::Object(mem, rect) => acquire(mem, side, *rect, writes),
        }
    }
}

/// Makes the region `rect` of `mem`'s storage ready on `side` to be read, or to be overwritten.
pub(super) fn acquire(mem: &Mem, side: Side, rect: Rect, writes: bool) -> Result<Place> {
    let intent = match writes {
        false => Intent::Read,
        true if rect.is_contiguous() => Intent::Replace,
        true => Intent::Update,
    };
    let (space, address) = mem.store.storage.acquire(side, rect.span(), intent)?;
    Ok(Place { space, rect: rect.moved(address) })
}

impl Operation {
    /// Allocates what the operation needs on `device`, so that the call that enqueues it can report a failure.
    pub fn reserve(&self, device: &Device) -> Result<()> {
        let reserve = |mem: &Arc<Mem>| mem.data_address(device).map(drop);
        match &self.0 {
            Kind::Copy { from, to } => from.mem().into_iter().chain(to.mem()).try_for_each(reserve),
            Kind::Fill { to, .. } => to.mem().into_iter().try_for_each(reserve),
            Kind::Migrate { objects, how } if !how.to_host => objects.iter().try_for_each(reserve),
            _ => Ok(()),
        }
    }

    /// Brings the memory to `device`, and gives what is left for the device to do, in order.
    ///
    /// The commands that this one waits for must have finished, or be ahead of it in a stream of the same device.
    pub(super) fn start(&self, device: &Device) -> Result<SmallVec<[Transfer; 1]>> {
        let side = device.memory();
        Ok(match &self.0 {
            Kind::Copy { to, .. } | Kind::Fill { to, .. } if to.volume() == 0 => smallvec![],
            Kind::Copy { from, to } => smallvec![Transfer::copy(from.acquire(side, false)?, to.acquire(side, true)?)],
            Kind::Fill { to, pattern } => smallvec![Transfer::fill(to.acquire(side, true)?, pattern.clone())],
            Kind::Map { mem, rect, flags } => mem.start_map(side, *rect, *flags)?.into_iter().collect(),
            Kind::Unmap { mem, rect, flags } => mem.start_unmap(side, *rect, *flags)?.into_iter().collect(),
            Kind::Migrate { objects, how } => {
                objects.iter().filter_map(|mem| migrate(mem, side, *how).transpose()).collect::<Result<_>>()?
            }
            Kind::Prefetch { ranges, to_host } => {
                ranges.iter().map(|range| Transfer::Prefetch { range: range.clone(), to_host: *to_host }).collect()
            }
        })
    }

    /// Whether `card` can take the operation without making the caller wait.
    fn streams_on(&self, card: &Arc<dyn DeviceMemory>) -> bool {
        let place = |area: &Area| match area {
            Area::Object(_, rect) => Place { space: Space::Device, rect: *rect },
            Area::Pointer(place) => *place,
        };
        match &self.0 {
            Kind::Copy { from, to } => card.copies_without_waiting(place(from), place(to)),
            Kind::Fill { to, .. } => !matches!(to, Area::Pointer(Place { space: Space::Host, .. })),
            Kind::Map { mem, .. } | Kind::Unmap { mem, .. } if !mem.may_move() => true,
            Kind::Unmap { flags, .. } if !flags.may_write() => true,
            Kind::Map { mem, rect, .. } => {
                mapped_places(card, mem, *rect).is_some_and(|(own, host)| card.copies_without_waiting(own, host))
            }
            Kind::Unmap { mem, rect, .. } => {
                mapped_places(card, mem, *rect).is_some_and(|(own, host)| card.copies_without_waiting(host, own))
            }
            Kind::Migrate { .. } => false,
            Kind::Prefetch { .. } => true,
        }
    }

    pub fn migrate(objects: Vec<Arc<Mem>>, how: Migration) -> Self {
        Self(Kind::Migrate { objects, how })
    }

    /// A copy between raw addresses.
    ///
    /// # Safety
    /// Whenever the operation runs, `from` must be readable and `to` writable, each in its space.
    pub unsafe fn copy_places(from: Place, to: Place) -> Self {
        Self(Kind::Copy { from: Area::Pointer(from), to: Area::Pointer(to) })
    }

    /// A copy between two objects.
    pub(super) fn copy_between(from: Area, to: Area) -> Result<Self> {
        if let (Area::Object(source, read), Area::Object(target, written)) = (&from, &to) {
            target.flags().check_mutable()?;
            let overlap = Arc::ptr_eq(&source.store, &target.store) && read.overlaps(written);
            ensure!(!overlap, CL_MEM_COPY_OVERLAP, "the source and the destination have bytes in common");
        }
        Ok(Self(Kind::Copy { from, to }))
    }
}

impl Command for Operation {
    fn run(&self, execution: &Execution) -> Result<()> {
        let device = execution.device();
        for transfer in self.start(device)? {
            // SAFETY: the operation holds its objects, and the application vouches for its own pointers.
            unsafe {
                match device.memory() {
                    Some(card) => card.issue(&transfer, execution)?,
                    None => transfer.run_on_host(device.team()),
                }
            }
        }
        Ok(())
    }

    fn mode(&self, device: &Device) -> Mode {
        match device.memory() {
            Some(card) if self.streams_on(card) => Mode::Streamed,
            Some(_) => Mode::Synchronising,
            None if self.bytes() <= BRIEF_BYTES => Mode::Brief,
            None => Mode::Long,
        }
    }

    fn bytes(&self) -> u64 {
        if let Kind::Copy { to, .. } | Kind::Fill { to, .. } = &self.0 { to.volume() as u64 } else { 0 }
    }
}

/// The region of a mapping on the card and on the host, if at most a copy between the two will ever be needed.
/// That is so once a context's only device has all the object's bytes, since nothing takes them from it again.
fn mapped_places(card: &Arc<dyn DeviceMemory>, mem: &Mem, rect: Rect) -> Option<(Place, Place)> {
    let storage = &mem.store.storage;
    (mem.context().devices().len() == 1 && storage.is_current_on(card, 0..usize::MAX)).then_some(())?;
    let (space, address) = storage.address(None).ok()?;
    Some((Place { space: Space::Device, rect }, Place { space, rect: rect.moved(address) }))
}

fn migrate(mem: &Mem, side: Side, how: Migration) -> Result<Option<Transfer>> {
    let whole = Rect::linear(mem.range.start, mem.range.len());
    if how.to_host && side.is_some() && mem.may_move() {
        // The card's earlier commands may still be running, so the bytes must follow them in its stream, and its
        // copy remains the one to trust.
        return if how.discard { Ok(None) } else { mem.bring_to_host(side, whole) };
    }
    let place = acquire(mem, side, whole, how.discard)?;
    Ok((place.space == Space::Shared).then(|| Transfer::Prefetch { range: place.rect.span(), to_host: how.to_host }))
}

/// Checks the arguments that all fills have. `start` is an offset or an address.
pub(super) fn checked_pattern(pattern: &[u8], start: usize, size: usize) -> Result<Pattern> {
    let length = pattern.len();
    ensure!(
        length.is_power_of_two() && length <= Pattern::MAX,
        CL_INVALID_VALUE,
        "pattern_size is {length}, but must be a power of two up to {}",
        Pattern::MAX
    );
    ensure!(start.is_multiple_of(length), CL_INVALID_VALUE, "the start is not a multiple of pattern_size, {length}");
    ensure!(size.is_multiple_of(length), CL_INVALID_VALUE, "size, {size}, is not a multiple of pattern_size, {length}");
    Ok(Pattern::new(pattern))
}

/// Copies host memory outside any queue, on all the cores that the context has.
///
/// # Safety
/// `from` must be readable, and `to` writable, for `size` bytes.
pub(super) unsafe fn copy_now(context: &Context, from: usize, to: usize, size: usize) {
    let place = |start| Place { space: Space::Host, rect: Rect::linear(start, size) };
    let transfer = Transfer::copy(place(from), place(to));
    // SAFETY: the caller's promise.
    unsafe { transfer.run_on_host(context.devices()[0].team()) }
}
