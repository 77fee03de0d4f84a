//! The copy of a 3D image that the texture units filter.
//!
//! The image itself stays in plain memory, where every other command finds it. It is copied again when a kernel is about
//! to filter it and it may have changed.

use std::mem::offset_of;
use std::sync::Arc;

use weft_abi::launch::{ImageDescriptor, SAMPLER_MODES};
use weft_runtime::cl::*;
use weft_runtime::memory::{DeviceMemory, Format, Texture};
use weft_runtime::sync::BlockingMutex;
use weft_runtime::{Execution, Result};

use super::GpuMemory;
use crate::driver::{Addressing, Array, Channel, Context, Marker, Outcome, Side};
use crate::queue::GpuStream;

/// In the order of the `CLK_ADDRESS_*` values. The first is for a sampler without addressing.
const ADDRESSING: [Addressing; SAMPLER_MODES / 2] =
    [Addressing::Clamp, Addressing::Clamp, Addressing::Border, Addressing::Wrap, Addressing::Mirror];

struct Volume {
    context: Context,
    array: Array,
    source: Side,
    last_copy: BlockingMutex<LastCopy>,
}

#[derive(Default)]
struct LastCopy {
    version: Option<u64>,
    /// Its end, until that is known to be passed. Other streams must wait for it too.
    end: Option<Marker>,
}

/// `cl/gpu/texture_unit.cl` makes the same test.
fn channel_of(format: Format) -> Option<Channel> {
    let channel = match format.data_type {
        CL_UNORM_INT8 => Channel::Unsigned8,
        CL_SNORM_INT8 => Channel::Signed8,
        CL_UNORM_INT16 => Channel::Unsigned16,
        CL_SNORM_INT16 => Channel::Signed16,
        CL_HALF_FLOAT => Channel::Half,
        CL_FLOAT => Channel::Float,
        _ => return None,
    };
    (![CL_sRGBA, CL_sBGRA].contains(&format.order)).then_some(channel)
}

/// # Safety
/// As for [`DeviceMemory::create_texture`].
pub unsafe fn create(memory: &GpuMemory, image: &ImageDescriptor, address: u64) -> Result<Option<Arc<dyn Texture>>> {
    let format = Format::from_bits(image.format);
    let Some(channel) = channel_of(format) else { return Ok(None) };
    let current = memory.connection.context()?.enter()?;
    let extent = [image.width, image.height, image.depth].map(|length| length as usize);
    let mut array = memory.heap.with_room(|| Array::new(&current, extent, channel, format.element_size()))?;

    let modes = ADDRESSING.into_iter().flat_map(|addressing| [(addressing, false), (addressing, true)]);
    let filters = modes.map(|(addressing, is_normalised)| array.add_filter(&current, addressing, is_normalised));
    let filters = filters.collect::<Outcome<Vec<u64>>>()?;
    let table = address + offset_of!(ImageDescriptor, textures) as u64;
    // SAFETY: the descriptor has a word for each mode.
    unsafe { memory.upload(filters.as_ptr().cast(), table, size_of_val(&*filters))? };

    let (row_pitch, rows) = (image.row_pitch as usize, (image.slice_pitch / image.row_pitch) as usize);
    let source = Side { address: image.data, row_pitch, rows, pageable: false };
    Ok(Some(Arc::new(Volume { context: *current, array, source, last_copy: BlockingMutex::default() })))
}

impl Texture for Volume {
    fn refresh(&self, version: Option<u64>, execution: &Execution) -> Result<()> {
        let (queue, current) = (GpuStream::of(execution)?, self.context.enter()?);
        let mut last_copy = self.last_copy.lock();
        match &last_copy.end {
            Some(end) if !end.is_passed(&current)? => queue.issue(|current, stream| stream.wait_for(current, end))?,
            _ => last_copy.end = None,
        }
        if version.is_none() || version != last_copy.version {
            let end = Marker::for_ordering(&current)?;
            queue.issue(|current, stream| {
                // SAFETY: the command keeps the image, which has both the source and this texture.
                unsafe { stream.copy_to_array(current, &self.array, self.source)? };
                stream.record(current, &end)
            })?;
            *last_copy = LastCopy { version, end: Some(end) };
        }
        Ok(())
    }
}
