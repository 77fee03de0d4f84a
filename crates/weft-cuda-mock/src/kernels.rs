//! The kernels that the stand-in can run, known by their names: Weft's own, and those of `weft check`'s tests that it serves.

use std::mem::offset_of;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use weft_abi::gpu::Launch;
use weft_abi::launch::ImageDescriptor;

use crate::cards::Card;
use crate::memory::touch;

/// Takes each parameter's bytes. `None` is a fault.
pub type Body = fn(&Card, &[Vec<u8>]) -> Option<()>;

pub fn find(name: &str) -> Option<Body> {
    Some(match name {
        "weft_copy" => copy,
        "weft_fill" => fill,
        "weft_affine" => affine,
        "weft_await_gate" => await_gate,
        "weft_wild" => wild,
        "weft_first_texel" => first_texel,
        // Its test looks only at what reaches the disk.
        "weft_encrypt" => |_, _| Some(()),
        _ => return None,
    })
}

fn number(bytes: &[u8]) -> usize {
    bytes.iter().take(8).rev().fold(0, |number, &byte| number << 8 | usize::from(byte))
}

fn words(card: &Card, pointer: &[u8], count: usize) -> Option<&'static [AtomicU32]> {
    // SAFETY: `touch` found the bytes in a block, which Weft keeps until the kernel has ended.
    touch(card, number(pointer), 4 * count).map(|start| unsafe { std::slice::from_raw_parts(start.cast(), count) })
}

fn copy(card: &Card, values: &[Vec<u8>]) -> Option<()> {
    let count = number(&values[2]) / 4;
    for (to, from) in words(card, &values[0], count)?.iter().zip(words(card, &values[1], count)?) {
        to.store(from.load(Ordering::Relaxed), Ordering::Relaxed);
    }
    Some(())
}

fn fill(card: &Card, values: &[Vec<u8>]) -> Option<()> {
    let [start, row_bytes, rows, pitch] = std::array::from_fn(|index| number(&values[index]));
    let bytes: Vec<u8> = values[4].iter().copied().cycle().take(row_bytes).collect();
    for row in 0..rows {
        // SAFETY: `touch` found the row in a block.
        unsafe { touch(card, start + row * pitch, row_bytes)?.copy_from(bytes.as_ptr(), row_bytes) };
    }
    Some(())
}

/// `x[id] = x[id] * 3 + n`
fn affine(card: &Card, values: &[Vec<u8>]) -> Option<()> {
    let items = number(&values[0][offset_of!(Launch, range.global_size)..]);
    for x in words(card, &values[1], items)? {
        x.store(x.load(Ordering::Relaxed).wrapping_mul(3).wrapping_add(number(&values[2]) as u32), Ordering::Relaxed);
    }
    Some(())
}

/// Waits until `*gate` is not zero, and stores it in `*out`.
fn await_gate(card: &Card, values: &[Vec<u8>]) -> Option<()> {
    let (gate, out) = (&words(card, &values[1], 1)?[0], &words(card, &values[2], 1)?[0]);
    while gate.load(Ordering::Acquire) == 0 {
        card.check().ok()?;
        std::thread::sleep(Duration::from_micros(100));
    }
    out.store(gate.load(Ordering::Acquire), Ordering::Relaxed);
    Some(())
}

/// Stores 1 at an address.
fn wild(card: &Card, values: &[Vec<u8>]) -> Option<()> {
    words(card, &values[1], 1).map(|word| word[0].store(1, Ordering::Relaxed))
}

/// Stores the first texel of a volume of `float`, as its texture has it.
fn first_texel(card: &Card, values: &[Vec<u8>]) -> Option<()> {
    let table = touch(card, number(&values[2]) + offset_of!(ImageDescriptor, textures), 8)?;
    // SAFETY: `touch` found the word in a block, and a descriptor is aligned.
    let texture = unsafe { table.cast::<[u8; 8]>().read() };
    let texel = words(card, &texture, 1)?[0].load(Ordering::Relaxed);
    words(card, &values[1], 1).map(|out| out[0].store(texel, Ordering::Relaxed))
}
