//! The buffer that kernels fill with `printf` records, and its reader.
//!
//! The buffer is a [`Header`] and then the records. A record is its size in bytes, as a `u64`, and then the format
//! and each argument as an item: a [`Tag`] and its data, padded to a multiple of 8. The first record that does not
//! fit leaves a size of zero.

/// The start of the buffer, aligned to 8.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Header {
    /// The bytes that records asked for. Zero at launch; above `capacity` when some were dropped.
    pub used: u64,
    /// The bytes that follow the header, a multiple of 8.
    pub capacity: u64,
}

/// What an item holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    /// `count` integers of `width` bytes. A pointer is one of 8.
    Integer,
    /// `count` floating-point numbers of `width` bytes.
    Float,
    /// No data; `count` is an index of [`crate::program::ProgramInfo::strings`].
    Literal,
    /// `count` characters of a string that only the running kernel knows.
    Text,
    /// As `Literal`, for the format of a record that reports a failure, such as that of an assertion.
    Failure,
}

/// The first word of an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tag {
    pub kind: Kind,
    pub width: u8,
    pub count: u32,
}

impl Tag {
    pub fn to_bits(self) -> u64 {
        self.kind as u64 | u64::from(self.width) << 8 | u64::from(self.count) << 32
    }

    fn from_bits(bits: u64) -> Option<Self> {
        let kind =
            *[Kind::Integer, Kind::Float, Kind::Literal, Kind::Text, Kind::Failure].get(usize::from(bits as u8))?;
        Some(Self { kind, width: (bits >> 8) as u8, count: (bits >> 32) as u32 })
    }

    /// The bytes of data, without padding.
    pub fn data_size(self) -> usize {
        usize::from(self.width) * self.count as usize
    }
}

/// An argument as the kernel passed it, which need not be what the format asks for.
///
/// Scalars have had C's promotions; vectors have not. Numbers are little-endian, `bytes.len() / width` of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument<'a> {
    Integer {
        width: usize,
        bytes: &'a [u8],
    },
    Float {
        width: usize,
        bytes: &'a [u8],
    },
    /// Without its terminator.
    String(&'a [u8]),
}

/// One call of `printf`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record<'a> {
    pub format: &'a [u8],
    pub arguments: Vec<Argument<'a>>,
    /// Whether the program must end with this message.
    pub is_failure: bool,
}

/// Reads `bytes`, the `min(used, capacity)` bytes after the header, up to the first damaged record.
pub fn records<'a>(mut bytes: &'a [u8], strings: &'a [Vec<u8>]) -> impl Iterator<Item = Record<'a>> {
    std::iter::from_fn(move || {
        let size = usize::try_from(u64::from_le_bytes(*bytes.first_chunk()?)).ok()?;
        let mut items = bytes.get(8..size)?;
        bytes = &bytes[size..];
        let is_failure = items.first() == Some(&(Kind::Failure as u8));
        let Argument::String(format) = take_item(&mut items, strings)? else { return None };
        let arguments = std::iter::from_fn(|| take_item(&mut items, strings)).collect();
        Some(Record { format, arguments, is_failure })
    })
}

fn take_item<'a>(items: &mut &'a [u8], strings: &'a [Vec<u8>]) -> Option<Argument<'a>> {
    let (tag, rest) = items.split_first_chunk()?;
    let tag = Tag::from_bits(u64::from_le_bytes(*tag))?;
    let (padded, rest) = rest.split_at_checked(tag.data_size().next_multiple_of(8))?;
    *items = rest;
    let (width, bytes) = (usize::from(tag.width), &padded[..tag.data_size()]);
    match tag.kind {
        Kind::Integer => matches!(width, 1 | 2 | 4 | 8).then_some(Argument::Integer { width, bytes }),
        Kind::Float => matches!(width, 2 | 4 | 8).then_some(Argument::Float { width, bytes }),
        Kind::Literal | Kind::Failure => strings.get(tag.count as usize).map(|string| Argument::String(string)),
        Kind::Text => Some(Argument::String(bytes)),
    }
}
