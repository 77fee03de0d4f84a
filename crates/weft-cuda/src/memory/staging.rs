//! Blocking copies between the card and ordinary host memory, which its copy engines cannot reach.
//!
//! The data passes through pinned chunks, so that the host fills one while the card drains another. One core's
//! `memcpy` is slower than the bus, so a large copy is shared among several threads.

use std::ptr::copy_nonoverlapping;
use std::thread;

use weft_runtime::pool::spawn_scoped;

use crate::driver::{Context, Current, Failure, Marker, Outcome, Pinned, Stream};
use crate::pool::Pool;
use crate::wait;

const CHUNK: usize = 2 << 20;
const BYTES_FOR_A_THREAD: usize = 8 << 20;
const MOST_THREADS: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    ToCard,
    ToHost,
}

#[derive(Default)]
pub struct Staging {
    streams: Pool<Stream>,
    conveyors: Pool<Conveyor>,
}

struct Conveyor {
    stream: Stream,
    chunks: [(Pinned, Marker); 2],
}

impl Staging {
    /// # Safety
    /// Both addresses must have `size` bytes, which nothing else writes meanwhile.
    pub unsafe fn copy(&self, context: Context, direction: Direction, host: u64, card: u64, size: usize) -> Outcome {
        if size <= CHUNK {
            let current = context.enter()?;
            let (to, from) = if direction == Direction::ToCard { (card, host) } else { (host, card) };
            return self.streams.with(
                || Stream::new(&current),
                |stream| {
                    // SAFETY: the caller's promise, and the copy ends before this returns.
                    unsafe { stream.copy(&current, to, from, size)? };
                    wait::until_idle(&current, stream)
                },
            );
        }
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let share =
            size.div_ceil((size / BYTES_FOR_A_THREAD).clamp(1, MOST_THREADS.min(cores))).next_multiple_of(CHUNK);
        let copy_share = |start: usize| {
            let current = context.enter()?;
            let (host, card, size) = (host + start as u64, card + start as u64, share.min(size - start));
            // SAFETY: the share lies within the caller's ranges.
            let carry = |conveyor: &mut Conveyor| unsafe { conveyor.carry(&current, direction, host, card, size) };
            self.conveyors.with(|| Conveyor::new(&current), carry)
        };
        thread::scope(|scope| {
            let spawn = |start| (start, spawn_scoped(scope, "weft-staging", move || copy_share(start)));
            let helpers: Vec<_> = (share..size).step_by(share).map(spawn).collect();
            copy_share(0)?;
            helpers.into_iter().try_for_each(|(start, helper)| match helper {
                Ok(helper) => helper.join().unwrap_or_else(|_| Err(Failure::new("a copying thread panicked"))),
                Err(_) => copy_share(start),
            })
        })
    }
}

impl Conveyor {
    fn new(current: &Current) -> Outcome<Self> {
        let chunk = || Ok((Pinned::new(current, CHUNK)?, Marker::for_sleeping(current)?));
        Ok(Self { stream: Stream::new(current)?, chunks: [chunk()?, chunk()?] })
    }

    /// # Safety
    /// As for [`Staging::copy`].
    unsafe fn carry(&self, current: &Current, direction: Direction, host: u64, card: u64, size: usize) -> Outcome {
        let count = size.div_ceil(CHUNK);
        let part = |index: usize| {
            let (pinned, marker) = &self.chunks[index % 2];
            ((index * CHUNK) as u64, CHUNK.min(size - index * CHUNK), pinned.address(), marker)
        };
        // Each turn ends the use of a chunk that began two turns before, and begins the next.
        for turn in 0..count + 2 {
            if let Some((offset, length, pinned, marker)) = turn.checked_sub(2).map(part) {
                wait::until_passed(current, marker)?;
                if direction == Direction::ToHost {
                    // SAFETY: the card has filled the chunk, and the part lies within the caller's range.
                    unsafe { copy_nonoverlapping(pinned as *const u8, (host + offset) as *mut u8, length) };
                }
            }
            if turn < count {
                let (offset, length, pinned, marker) = part(turn);
                // SAFETY: the chunk is idle, the part lies within the caller's ranges, and a later turn waits for it.
                unsafe {
                    if direction == Direction::ToCard {
                        copy_nonoverlapping((host + offset) as *const u8, pinned as *mut u8, length);
                        self.stream.copy(current, card + offset, pinned, length)?;
                    } else {
                        self.stream.copy(current, pinned, card + offset, length)?;
                    }
                }
                self.stream.record(current, marker)?;
            }
        }
        Ok(())
    }
}
