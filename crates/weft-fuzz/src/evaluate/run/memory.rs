//! Buffers and variables, with every access checked against their bounds.

use crate::evaluate::Result;
use crate::evaluate::code::{OFFSET_BITS, Variable, address_of};
use crate::evaluate::number::{Bits, wrap};
use crate::types::Type;

struct Object {
    start: usize,
    bytes: usize,
    /// The distance between two work-items' copies. It is 0 for what they share.
    stride: usize,
}

/// Groups run one after another, so they all use the same local and private memory.
#[derive(Default)]
pub struct Memory {
    objects: Vec<Object>,
    bytes: Vec<u8>,
}

impl Memory {
    pub fn new(variables: &[Variable], group_size: usize) -> Self {
        let mut memory = Self::default();
        for &Variable { is_local, bytes } in variables {
            let (start, stride) = (memory.bytes.len(), if is_local { 0 } else { bytes });
            memory.objects.push(Object { start, bytes, stride });
            memory.bytes.resize(start + bytes + stride * (group_size - 1), 0);
        }
        memory
    }

    /// Gives the new buffer's address.
    pub fn add_buffer(&mut self, contents: &[u8]) -> Bits {
        self.objects.push(Object { start: self.bytes.len(), bytes: contents.len(), stride: 0 });
        self.bytes.extend(contents);
        address_of(self.objects.len() - 1)
    }

    /// The bytes at `address`, as the work-item with the local id `item` sees them.
    #[inline]
    pub fn at(&mut self, address: Bits, length: usize, item: usize) -> Result<&mut [u8]> {
        let (number, offset) = (address as usize >> OFFSET_BITS, address as usize % (1 << OFFSET_BITS));
        let object = self.objects.get(number.wrapping_sub(1)).filter(|it| offset.saturating_add(length) <= it.bytes);
        let object = object.ok_or("an access is out of bounds")?;
        Ok(&mut self.bytes[object.start + object.stride * item + offset..][..length])
    }

    #[inline]
    pub fn load(&mut self, address: Bits, ty: Type, item: usize) -> Result<Bits> {
        let value = match *self.at(address, ty.element_bytes(), item)? {
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
            ref bytes => bytes.iter().rfold(0, |value, &byte| value << 8 | Bits::from(byte)),
        };
        Ok(wrap(ty, value))
    }

    #[inline]
    pub fn store(&mut self, address: Bits, ty: Type, item: usize, value: Bits) -> Result<()> {
        let length = ty.element_bytes();
        self.at(address, length, item)?.copy_from_slice(&value.to_le_bytes()[..length]);
        Ok(())
    }
}
