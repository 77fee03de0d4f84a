//! What buffers, images and pipes have in common.

use std::ops::Range;
use std::sync::Arc;

use crate::cl::*;
use crate::object::{Destructors, Header};

use super::image::Image;
use super::map::Mappings;
use super::storage::{Contents, Intent, Storage};
use super::{MemFlags, Pipe, Space};
use crate::{Context, Device, Result, ensure, object};

/// A memory object.
#[repr(C)]
pub struct Mem {
    header: Header,
    /// They run before the memory and the parent go.
    pub destructors: Destructors,
    kind: MemKind,
    flags: MemFlags,
    properties: Vec<cl_mem_properties>,
    parent: Option<Arc<Mem>>,
    pub(super) store: Arc<Store>,
    /// This object's part of the storage.
    pub(super) range: Range<usize>,
    context: Arc<Context>,
}

object!(Mem, "memory object", CL_INVALID_MEM_OBJECT);

pub enum MemKind {
    Buffer,
    Image(Box<Image>),
    Pipe(Pipe),
}

/// What an object shares with the objects made from it.
pub(super) struct Store {
    pub storage: Storage,
    pub mappings: Mappings,
}

/// The arguments that every call that creates a buffer or an image has.
pub struct Creation {
    pub context: Arc<Context>,
    pub flags: MemFlags,
    /// As given, with the terminator, or empty.
    pub properties: Vec<cl_mem_properties>,
    /// Zero for none.
    pub host_pointer: usize,
}

impl Creation {
    pub(super) fn contents(&self) -> Result<Contents> {
        let needed = self.flags.has(CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
        ensure!(
            needed == (self.host_pointer != 0),
            CL_INVALID_HOST_PTR,
            "host_ptr must be given if, and only if, flags has CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR"
        );
        Ok(match needed {
            false => Contents::Undefined,
            true if self.flags.has(CL_MEM_USE_HOST_PTR) => Contents::Borrowed(self.host_pointer),
            true => Contents::CopyOf(self.host_pointer),
        })
    }

    /// An object with storage of its own.
    ///
    /// # Safety
    /// A host pointer must be valid for `size` bytes; under `CL_MEM_USE_HOST_PTR`, as long as the object lives.
    pub(super) unsafe fn allocate(self, kind: MemKind, size: usize) -> Result<Mem> {
        let (contents, pinned) = (self.contents()?, self.flags.has(CL_MEM_ALLOC_HOST_PTR));
        ensure!(
            !self.flags.is_immutable() || self.host_pointer != 0,
            CL_INVALID_VALUE,
            "an object with CL_MEM_IMMUTABLE_EXT needs CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR for its contents"
        );
        // SAFETY: the caller's promise.
        let storage = unsafe { Storage::new(&self.context, size, contents, pinned)? };
        Ok(self.finish(kind, Arc::new(Store { storage, mappings: Mappings::default() }), 0..size, None))
    }

    /// An object that shows the bytes `range` of `parent`.
    pub(super) fn view(mut self, kind: MemKind, parent: &Arc<Mem>, range: Range<usize>) -> Result<Mem> {
        self.flags = self.flags.inherit(parent.flags)?;
        let range = parent.range.start + range.start..parent.range.start + range.end;
        Ok(self.finish(kind, parent.store.clone(), range, Some(parent.clone())))
    }

    fn finish(self, kind: MemKind, store: Arc<Store>, range: Range<usize>, parent: Option<Arc<Mem>>) -> Mem {
        let Self { context, flags, properties, .. } = self;
        let (header, destructors) = (Header::new::<Mem>(), Destructors::default());
        Mem { header, destructors, kind, flags, properties, parent, store, range, context }
    }
}

impl Mem {
    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn kind(&self) -> &MemKind {
        &self.kind
    }

    pub fn is_buffer(&self) -> bool {
        matches!(self.kind, MemKind::Buffer)
    }

    pub fn as_image(&self) -> Option<&Image> {
        if let MemKind::Image(image) = &self.kind { Some(image) } else { None }
    }

    pub fn as_pipe(&self) -> Option<&Pipe> {
        if let MemKind::Pipe(pipe) = &self.kind { Some(pipe) } else { None }
    }

    pub fn object_type(&self) -> cl_mem_object_type {
        match &self.kind {
            MemKind::Buffer => CL_MEM_OBJECT_BUFFER,
            MemKind::Image(image) => image.image_type().code(),
            MemKind::Pipe(_) => CL_MEM_OBJECT_PIPE,
        }
    }

    pub fn flags(&self) -> MemFlags {
        self.flags
    }

    pub fn properties(&self) -> &[cl_mem_properties] {
        &self.properties
    }

    /// The object that this one was made from.
    pub fn parent(&self) -> Option<&Arc<Mem>> {
        self.parent.as_ref()
    }

    pub fn size(&self) -> usize {
        self.as_image().map_or(self.range.len(), Image::size)
    }

    /// A sub-buffer's origin, and zero for all else.
    pub fn origin(&self) -> usize {
        if self.is_buffer() { self.range.start } else { 0 }
    }

    /// The application's memory that holds this object, under `CL_MEM_USE_HOST_PTR`.
    pub fn host_pointer(&self) -> Option<usize> {
        let borrowed = self.flags.has(CL_MEM_USE_HOST_PTR).then(|| self.store.storage.address(None).ok())??;
        Some(borrowed.1 + self.range.start)
    }

    pub fn uses_shared_memory(&self) -> bool {
        self.is_buffer() && matches!(self.store.storage, Storage::Single { space: Space::Shared, .. })
    }

    /// What a kernel argument on `device` holds: the address of a buffer or a pipe, or of an image's descriptor.
    ///
    /// The first call allocates the device's copy; later ones give the same address.
    pub fn address(&self, device: &Device) -> Result<u64> {
        let data = self.data_address(device)?;
        self.as_image().map_or(Ok(data), |image| image.descriptor_address(device.memory(), data))
    }

    /// The address on `device` of the first byte.
    pub fn data_address(&self, device: &Device) -> Result<u64> {
        Ok((self.store.storage.address(device.memory())?.1 + self.range.start) as u64)
    }

    /// Whether [`Self::acquire`] can have anything to do: only in a context with a card.
    pub fn may_move(&self) -> bool {
        matches!(self.store.storage, Storage::Replicated(_))
    }

    /// Brings the contents to `device` for a kernel that is about to run there. Commands that it waits for on other
    /// devices must have finished. Unless `writes` is false, the other copies become stale.
    pub fn acquire(&self, device: &Device, writes: bool) -> Result<()> {
        // Reading a pipe changes it.
        let writes = writes && self.flags.kernel_may_write() || self.as_pipe().is_some();
        let intent = if writes { Intent::Update } else { Intent::Read };
        self.store.storage.acquire(device.memory(), self.range.clone(), intent).map(drop)
    }
}

impl Drop for Mem {
    fn drop(&mut self) {
        self.store.mappings.forget(self);
    }
}
