//! Tests of memory that moves, with simulated cards whose streams run as late as the rules allow.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use proptest::prelude::*;

use super::host_block::HostBlock;
use super::*;
use crate::cl::*;
use crate::device::{Backend, DeviceInfo, DeviceQueue};
use crate::pool::Team;
use crate::program::DeviceCode;
use crate::sync::Mutex;
use crate::{Context, Device, Execution, Result};

/// The test buffer is this many rows of as many bytes.
const SIDE: usize = 16;
const SIZE: usize = SIDE * SIDE;

#[derive(Default)]
struct Card {
    blocks: Mutex<Vec<HostBlock>>,
    bytes_moved: AtomicUsize,
}

impl DeviceMemory for Card {
    fn allocate(&self, _: Residence, size: usize) -> Result<u64> {
        let mut blocks = self.blocks.lock();
        blocks.extend(HostBlock::new(size, 1, usize::MAX));
        Ok(blocks[blocks.len() - 1].address() as u64)
    }

    unsafe fn free(&self, _: Residence, address: u64, _: usize) {
        self.blocks.lock().retain(|block| block.address() as u64 != address);
    }

    unsafe fn upload(&self, from: *const u8, to: u64, size: usize) -> Result<()> {
        self.bytes_moved.fetch_add(size, Relaxed);
        // SAFETY: the caller's promise; this card's addresses are the host's.
        unsafe { from.copy_to(to as *mut u8, size) };
        Ok(())
    }

    unsafe fn download(&self, from: u64, to: *mut u8, size: usize) -> Result<()> {
        // SAFETY: as above.
        unsafe { self.upload(from as *const u8, to as u64, size) }
    }

    fn copies_without_waiting(&self, _: super::Place, _: super::Place) -> bool {
        true
    }

    unsafe fn issue(&self, _: &Transfer, _: &Execution) -> Result<()> {
        unreachable!("the tests keep the streams themselves")
    }
}

struct Simulated(DeviceInfo, Option<Arc<dyn DeviceMemory>>);

impl Backend for Simulated {
    fn info(&self) -> &DeviceInfo {
        &self.0
    }

    fn memory(&self) -> Option<&Arc<dyn DeviceMemory>> {
        self.1.as_ref()
    }

    fn code(&self) -> &dyn DeviceCode {
        unreachable!("the tests build no program")
    }

    fn create_device_queue(&self, _: u32) -> Result<Box<dyn DeviceQueue>> {
        unreachable!("the tests make no queue")
    }
}

/// A CPU and two cards, which take turns at one buffer.
struct Machine {
    cards: [Arc<Card>; 2],
    buffer: Arc<Mem>,
    current: usize,
    /// What the current device has been given and has not yet run.
    stream: Vec<Transfer>,
}

impl Machine {
    fn new(flags: cl_mem_flags, host: &mut [u8; SIZE]) -> Self {
        let cards = [0; 2].map(|_| Arc::new(Card::default()));
        let info = DeviceInfo { max_allocation: 1 << 20, ..DeviceInfo::default() };
        let memories = [None, Some(cards[0].clone() as _), Some(cards[1].clone() as _)];
        let devices = memories.map(|memory| Device::new(Arc::new(Simulated(info.clone(), memory))));
        let (context, flags) = (Context::new(&devices, Vec::new(), None).unwrap(), MemFlags::new(flags).unwrap());
        let creation = Creation { context, flags, properties: Vec::new(), host_pointer: host.as_mut_ptr() as usize };
        // SAFETY: each test keeps `host` for longer than the machine.
        let buffer = unsafe { Mem::buffer(creation, SIZE).unwrap() };
        Self { cards, buffer, current: 0, stream: Vec::new() }
    }

    fn device(&self, index: usize) -> Arc<Device> {
        self.buffer.context().devices()[index].clone()
    }

    fn finish(&mut self) {
        // SAFETY: every address is the host's, and the tests finish before their pointers go.
        self.stream.drain(..).for_each(|transfer| unsafe { transfer.run_on_host(Team::all()) });
    }

    fn run(&mut self, device: usize, operation: Result<Operation>) {
        if std::mem::replace(&mut self.current, device) != device || device == 0 {
            self.finish();
        }
        self.stream.extend(operation.unwrap().start(&self.device(device)).unwrap());
    }

    fn read(&mut self, device: usize) -> [u8; SIZE] {
        let mut bytes = [0; SIZE];
        // SAFETY: the operation has run before the bytes are returned.
        let to = unsafe { HostPointer::new(bytes.as_mut_ptr()) };
        self.run(device, Operation::read_buffer(&self.buffer, 0, SIZE, to));
        self.finish();
        bytes
    }

    fn bytes_moved(&self) -> usize {
        self.cards.iter().map(|card| card.bytes_moved.swap(0, Relaxed)).sum()
    }
}

fn any_tile() -> impl Strategy<Value = Rect> {
    ([0..SIDE / 2, 0..SIDE / 2], [1..SIDE / 2, 1..SIDE / 2]).prop_map(|([x, y], [width, height])| Rect {
        start: y * SIDE + x,
        size: [width, height, 1],
        row_pitch: SIDE,
        slice_pitch: SIZE,
    })
}

fn offsets(tile: Rect) -> impl Iterator<Item = usize> {
    (0..tile.size[1]).flat_map(move |row| tile.row(row)..tile.row(row) + tile.size[0])
}

proptest! {
    #[test]
    fn every_device_sees_every_write(
        flags in prop::sample::select(&[CL_MEM_USE_HOST_PTR, CL_MEM_COPY_HOST_PTR, CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR]),
        steps in prop::collection::vec((0..7, 0..3usize, 0..3usize, any_tile(), any::<u8>()), 1..30),
    ) {
        let source: [u8; SIZE] = std::array::from_fn(|index| index as u8);
        let (mut host, mut model) = ([7; SIZE], [7; SIZE]);
        let mut machine = Machine::new(flags, &mut host);
        let buffer = machine.buffer.clone();
        for (action, device, other, tile, byte) in steps {
            match action {
                0 => {
                    machine.run(device, Operation::fill_buffer(&buffer, &[byte], tile.start, tile.span().len()));
                    model[tile.span()].fill(byte);
                }
                1 => {
                    // SAFETY: the source has the buffer's size, and is only read.
                    let from = unsafe { HostPointer::new(source.as_ptr().cast_mut()) };
                    machine.run(device, Operation::write(&buffer, tile, from, |start| Ok(tile.moved(start))));
                    offsets(tile).for_each(|offset| model[offset] = source[offset]);
                }
                2 | 3 => {
                    let flags = if action == 2 { CL_MAP_WRITE } else { CL_MAP_WRITE_INVALIDATE_REGION };
                    let mapped = buffer.map(tile, MapFlags::new(flags).unwrap()).unwrap();
                    machine.run(device, Ok(mapped.operation));
                    machine.finish();
                    for offset in offsets(tile) {
                        // SAFETY: the byte is mapped.
                        let old = unsafe { ((mapped.pointer + offset - tile.start) as *mut u8).replace(byte) };
                        prop_assert!(action == 3 || old == model[offset]);
                        model[offset] = byte;
                    }
                    machine.run(other, buffer.unmap(mapped.pointer));
                }
                4 => {
                    // The unmap is issued before the map has run.
                    let mapped = buffer.map(tile, MapFlags::new(CL_MAP_WRITE).unwrap()).unwrap();
                    machine.run(device, Ok(mapped.operation));
                    machine.run(device, buffer.unmap(mapped.pointer));
                }
                5 => {
                    let how = Migration { to_host: other == 0, discard: false };
                    machine.run(device, Ok(Operation::migrate(vec![buffer.clone()], how)));
                }
                _ => prop_assert_eq!(machine.read(device), model),
            }
        }
        prop_assert_eq!([0, 1, 2].map(|device| machine.read(device)), [model; 3]);
    }
}

#[test]
fn only_stale_bytes_move() {
    let mut host = [1; SIZE];
    let machine = Machine::new(CL_MEM_COPY_HOST_PTR, &mut host);
    let half = machine.buffer.sub_buffer(MemFlags::new(0).unwrap(), SIZE / 2, SIZE / 2).unwrap();
    for (mem, device, writes, moved) in [
        (&*machine.buffer, 1, false, SIZE),
        (&*machine.buffer, 0, false, 0),
        (&half, 1, true, 0),
        (&*machine.buffer, 0, false, SIZE / 2),
        (&*machine.buffer, 1, true, 0),
        (&half, 2, false, SIZE),
    ] {
        mem.acquire(&machine.device(device), writes).unwrap();
        assert_eq!(machine.bytes_moved(), moved);
    }
    let cards = machine.cards.clone();
    drop((half, machine));
    assert!(cards.iter().all(|card| card.blocks.lock().is_empty()));
}
