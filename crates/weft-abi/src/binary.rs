//! Program binaries. Users store them for years, so every later version must read each format that was released.
//!
//! Format 1, with little-endian numbers:
//!
//! | Bytes | Field |
//! | --- | --- |
//! | 8 | `WEFTPROG` |
//! | 4 | The format: 1 |
//! | 4 | The [`Kind`] |
//! | 8 | The size of the sections |
//! | any | Sections, each a 4-byte tag, an 8-byte size and its data. A reader skips tags that it does not know. |
//! | 32 | BLAKE3 of all the above |
//!
//! Section `BITC` holds the portable bitcode. Bytes past the checksum are ignored, since some programs pad files.

const MAGIC: &[u8; 8] = b"WEFTPROG";
const FORMAT: u32 = 1;
const BITCODE: [u8; 4] = *b"BITC";

/// The largest binary, in bytes.
pub const MAX_SIZE: usize = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Object = 1,
    Library = 2,
    Executable = 3,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binary {
    pub kind: Kind,
    pub bitcode: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BinaryError {
    #[error("it is not a Weft program binary")]
    Foreign,
    #[error("it has format {0}, and this version of Weft reads formats up to {FORMAT}")]
    Newer(u32),
    #[error("it is cut short or damaged")]
    Damaged,
    #[error("it is {0} bytes long, over the limit of {MAX_SIZE}")]
    TooLarge(usize),
}

impl Binary {
    /// The length of [`Self::to_bytes`].
    pub fn size(&self) -> usize {
        Self { kind: self.kind, bitcode: Vec::new() }.to_bytes().len() + self.bitcode.len()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let section = [&BITCODE[..], &(self.bitcode.len() as u64).to_le_bytes(), &self.bitcode].concat();
        seal(self.kind, &section)
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, BinaryError> {
        if bytes.len() > MAX_SIZE {
            return Err(BinaryError::TooLarge(bytes.len()));
        }
        let mut rest = bytes.strip_prefix(MAGIC).ok_or(BinaryError::Foreign)?;
        let format = u32::from_le_bytes(take(&mut rest)?);
        if format > FORMAT {
            return Err(BinaryError::Newer(format));
        }
        let kind = u32::from_le_bytes(take(&mut rest)?);
        let kind = [Kind::Object, Kind::Library, Kind::Executable].into_iter().find(|&known| known as u32 == kind);
        let mut sections = take_sized(&mut rest)?;
        let checksum = blake3::hash(&bytes[..bytes.len() - rest.len()]);
        if checksum != take(&mut rest)? {
            return Err(BinaryError::Damaged);
        }
        loop {
            let (tag, data) = (take(&mut sections)?, take_sized(&mut sections)?);
            if tag == BITCODE {
                return Ok(Self { kind: kind.ok_or(BinaryError::Damaged)?, bitcode: data.to_vec() });
            }
        }
    }
}

fn seal(kind: Kind, sections: &[u8]) -> Vec<u8> {
    let size = sections.len() as u64;
    let mut bytes = [MAGIC, &FORMAT.to_le_bytes()[..], &(kind as u32).to_le_bytes(), &size.to_le_bytes()].concat();
    bytes.extend_from_slice(sections);
    bytes.extend_from_slice(blake3::hash(&bytes).as_bytes());
    bytes
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], BinaryError> {
    let (field, rest) = bytes.split_first_chunk().ok_or(BinaryError::Damaged)?;
    *bytes = rest;
    Ok(*field)
}

fn take_sized<'a>(bytes: &mut &'a [u8]) -> Result<&'a [u8], BinaryError> {
    let size = u64::from_le_bytes(take(bytes)?) as usize;
    bytes.split_off(..size).ok_or(BinaryError::Damaged)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{Index, select};

    use super::*;

    fn binaries() -> impl Strategy<Value = Binary> {
        let kinds = select(&[Kind::Object, Kind::Library, Kind::Executable]);
        (kinds, any::<Vec<u8>>()).prop_map(|(kind, bitcode)| Binary { kind, bitcode })
    }

    #[test]
    fn unknown_sections_are_skipped() {
        let bytes = seal(Kind::Library, b"NEXT\x01\0\0\0\0\0\0\0?BITC\x02\0\0\0\0\0\0\0BC");
        assert_eq!(Binary::from_bytes(&bytes), Ok(Binary { kind: Kind::Library, bitcode: b"BC".to_vec() }));
    }

    #[test]
    fn refusals_tell_foreign_from_newer() {
        assert_eq!(Binary::from_bytes(b"\x7fELF and so on"), Err(BinaryError::Foreign));
        assert_eq!(Binary::from_bytes(b"WEFTPROG\x02\0\0\0"), Err(BinaryError::Newer(2)));
    }

    proptest! {
        #[test]
        fn a_binary_reads_back_even_when_padded(binary in binaries(), padding in 0..9usize) {
            prop_assert_eq!(Binary::from_bytes(&[binary.to_bytes(), vec![0; padding]].concat()), Ok(binary));
        }

        #[test]
        fn any_damage_is_refused(binary in binaries(), place in any::<Index>(), flip in 1..=255u8) {
            let mut bytes = binary.to_bytes();
            let place = place.index(bytes.len());
            prop_assert!(Binary::from_bytes(&bytes[..place]).is_err());
            bytes[place] ^= flip;
            prop_assert!(Binary::from_bytes(&bytes).is_err());
        }
    }
}
