//! The memory of a pipe. `weft-builtins/cl/pipe.cl` declares the same layout, and alone changes it.

use crate::launch::LOCAL_ALIGN;

/// The start of a pipe. A 32-bit state for each packet follows, then the packets.
///
/// A new pipe is [`Self::total_size`] zeroed bytes, aligned to [`LOCAL_ALIGN`], with this header at the start.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct PipeHeader {
    /// The packets ever reserved, for writing and for reading.
    reserved: [u64; 2],
    /// The packets that can be reserved now, for writing and for reading.
    available: [i64; 2],
    packets_offset: u64,
    packet_size: u32,
    capacity: u32,
}

impl PipeHeader {
    pub fn new(packet_size: u32, max_packets: u32) -> Self {
        let states_end = size_of::<Self>() as u64 + 4 * u64::from(max_packets);
        let packets_offset = states_end.next_multiple_of(LOCAL_ALIGN as u64);
        let available = [i64::from(max_packets), 0];
        Self { reserved: [0; 2], available, packets_offset, packet_size, capacity: max_packets }
    }

    /// The bytes of the whole pipe, or `u64::MAX` if there are more.
    pub fn total_size(&self) -> u64 {
        self.packets_offset.saturating_add(u64::from(self.packet_size) * u64::from(self.capacity))
    }
}
