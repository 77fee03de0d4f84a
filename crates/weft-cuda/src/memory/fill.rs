//! Fills with patterns that the driver's own `memset` cannot make.

use std::ffi::c_void;
use std::sync::OnceLock;

use weft_runtime::memory::{Pattern, Rect};

use crate::driver::{Current, Function, Grid, Module, Outcome, Stream};
use crate::kernel::load_ptx;

/// The bytes of one store, and its type and operand in PTX. The widest that a box's alignment allows is used.
const UNITS: [(usize, &str, &str); 3] = [(16, "v4.b32", "{%v0, %v1, %v2, %v3}"), (4, "b32", "%v0"), (1, "u8", "%v0")];
const THREADS: usize = 256;
/// Enough to fill any card. The threads loop over the rest.
const MOST_GROUPS: usize = 4096;

#[derive(Default)]
pub struct Filler([OnceLock<(Module, Function)>; UNITS.len()]);

fn source((unit, ty, value): (usize, &str, &str)) -> String {
    include_str!("fill.ptx").replace("UNIT", &unit.to_string()).replace("TYPE", ty).replace("VALUE", value)
}

impl Filler {
    /// # Safety
    /// The card must reach the box, which must stay valid until the stream has passed the fill.
    pub unsafe fn fill(&self, current: &Current, stream: &Stream, to: Rect, pattern: &Pattern) -> Outcome {
        let [row_bytes, rows, slices] = to.size;
        if let ([byte], 1, 1) = (pattern.bytes(), rows, slices) {
            // SAFETY: the caller's promise.
            return unsafe { stream.set_bytes(current, to.start as u64, *byte, row_bytes) };
        }
        let offsets = to.start | row_bytes | to.row_pitch | to.slice_pitch;
        let index = UNITS.iter().position(|(unit, ..)| offsets.is_multiple_of(*unit)).unwrap_or(UNITS.len() - 1);
        let function = self.function(current, index)?;
        let across = (row_bytes / UNITS[index].0).div_ceil(THREADS).min(MOST_GROUPS);
        let groups = [across, rows.min(MOST_GROUPS / across), 1].map(|count| count as u32);
        let grid = Grid { groups, threads: [THREADS as u32, 1, 1], shared_memory: 0 };
        let repeated: [u8; Pattern::MAX] = std::array::from_fn(|at| pattern.bytes()[at % pattern.bytes().len()]);
        (0..slices).try_for_each(|slice| {
            let words = [to.start + slice * to.slice_pitch, row_bytes, rows, to.row_pitch];
            let [a, b, c, d] = words.each_ref().map(|word| std::ptr::from_ref(word).cast::<c_void>());
            // SAFETY: these are the kernel's parameters, its module is never unloaded, and it writes only the slice.
            unsafe { stream.launch(current, function, grid, &[a, b, c, d, repeated.as_ptr().cast()]) }
        })
    }

    fn function(&self, current: &Current, index: usize) -> Outcome<Function> {
        if let Some((_, function)) = self.0[index].get() {
            return Ok(*function);
        }
        let loaded = load_ptx(current, &source(UNITS[index]), "weft_fill")?;
        Ok(self.0[index].get_or_init(|| loaded).1)
    }
}
