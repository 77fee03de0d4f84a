//! Fills with patterns that the driver's own `memset` cannot make.

use std::sync::{Arc, OnceLock};

use weft_runtime::memory::{Pattern, Rect};

use crate::driver::{Context, Grid, Kernel, Launch, Outcome};
use crate::kernel::load_ptx;
use crate::queue::GpuStream;

/// The bytes of one store, and its type and operand in PTX. The widest that a region's alignment allows is used.
const UNITS: [(usize, &str, &str); 3] = [(16, "v4.b32", "{%v0, %v1, %v2, %v3}"), (4, "b32", "%v0"), (1, "u8", "%v0")];
const THREADS: usize = 256;
/// Enough to fill any card. The threads loop over the rest.
const MOST_GROUPS: usize = 4096;

#[derive(Default)]
pub struct Filler([OnceLock<Arc<Kernel>>; UNITS.len()]);

fn source((unit, ty, value): (usize, &str, &str)) -> String {
    include_str!("fill.ptx").replace("UNIT", &unit.to_string()).replace("TYPE", ty).replace("VALUE", value)
}

impl Filler {
    /// # Safety
    /// The card must reach the region, which must stay valid until the stream has passed the fill.
    pub unsafe fn fill(&self, context: Context, queue: &GpuStream, to: Rect, pattern: &Pattern) -> Outcome {
        let [row_bytes, rows, slices] = to.size;
        if let ([byte], 1, 1) = (pattern.bytes(), rows, slices) {
            // SAFETY: the caller's promise.
            return queue
                .issue(|current, stream| unsafe { stream.set_bytes(current, to.start as u64, *byte, row_bytes) });
        }
        let offsets = to.start | row_bytes | to.row_pitch | to.slice_pitch;
        let index = UNITS.iter().position(|(unit, ..)| offsets.is_multiple_of(*unit)).unwrap_or(UNITS.len() - 1);
        let kernel = self.kernel(context, index)?;
        let across = (row_bytes / UNITS[index].0).div_ceil(THREADS).min(MOST_GROUPS);
        let groups = [across, rows.min(MOST_GROUPS / across), 1].map(|count| count as u32);
        let grid = Grid { groups, threads: [THREADS as u32, 1, 1], shared_memory: 0 };
        let repeated: [u8; Pattern::MAX] = std::array::from_fn(|at| pattern.bytes()[at % pattern.bytes().len()]);
        (0..slices).try_for_each(|slice| {
            let words = [to.start + slice * to.slice_pitch, row_bytes, rows, to.row_pitch].map(usize::to_ne_bytes);
            // SAFETY: these are the kernel's parameters, it is never unloaded, and it writes only the slice.
            unsafe { queue.launch(Launch::new(kernel, grid, &[words.as_flattened(), &repeated])) }
        })
    }

    fn kernel(&self, context: Context, index: usize) -> Outcome<&Arc<Kernel>> {
        if let Some(kernel) = self.0[index].get() {
            return Ok(kernel);
        }
        let loaded = load_ptx(&context.enter()?, &source(UNITS[index]), "weft_fill", vec![0, 8, 16, 24, 32])?;
        Ok(self.0[index].get_or_init(|| loaded))
    }
}
