//! Turns the records of a kernel's `printf` calls into text on the host's standard output.
//!
//! An argument that does not suit its conversion is undefined behaviour for the kernel. Here it is converted, so that
//! no format can harm the host.

use std::ffi::{CString, c_char};
use std::io::Write;

use weft_abi::printf::{Argument, Header, Record, records};

/// The largest width or precision that is honoured.
const MAX_FIELD: usize = 1 << 16;
/// The most failures that are shown, since every work-item may have the same.
const MAX_FAILURES: usize = 16;

unsafe extern "C" {
    static stdout: *mut libc::FILE;
}

/// Prints a buffer that starts with its [`Header`], and returns whether it had room for every record.
pub(super) fn print(buffer: &[u8], strings: &[Vec<u8>]) -> bool {
    let Some((header, body)) = buffer.split_at_checked(size_of::<Header>()) else { return true };
    // SAFETY: `header` has the size of a `Header`, for which all bytes are valid.
    let Header { used, capacity } = unsafe { header.as_ptr().cast::<Header>().read_unaligned() };
    let (mut text, mut failures) = (Vec::new(), Vec::new());
    for record in records(&body[..body.len().min(used.min(capacity) as usize)], strings) {
        if record.is_failure {
            failures.push(record);
            continue;
        }
        format(&record, &mut text);
        if text.len() > MAX_FIELD {
            write_out(&std::mem::take(&mut text));
        }
    }
    write_out(&text);
    if !failures.is_empty() {
        abort(&failures);
    }
    used <= capacity
}

/// Ends the process, as a failed `assert` does on the host.
fn abort(failures: &[Record]) -> ! {
    let mut text = Vec::new();
    failures.iter().take(MAX_FAILURES).for_each(|failure| format(failure, &mut text));
    let _ = std::io::stderr().write_all(&text);
    std::process::abort()
}

/// Goes through C's stream, to stay in order with what the host prints.
fn write_out(text: &[u8]) {
    if !text.is_empty() {
        // SAFETY: the pointer and the length are a slice's, and the C library keeps `stdout` valid.
        unsafe {
            libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
            libc::fflush(stdout);
        }
    }
}

fn format(record: &Record, text: &mut Vec<u8>) {
    let mut arguments = record.arguments.iter().copied();
    let mut rest = record.format;
    while let Some(&byte) = rest.split_off_first() {
        if byte != b'%' {
            text.push(byte);
            continue;
        }
        let mut after = rest;
        let printed = Conversion::parse(&mut after, &mut arguments).and_then(|conversion| {
            if conversion.letter == b'%' {
                text.push(b'%');
            } else {
                conversion.write(arguments.next()?, text);
            }
            Some(())
        });
        match printed {
            Some(()) => rest = after,
            // What is malformed, or lacks its argument, is shown as it was written.
            None => text.push(b'%'),
        }
    }
}

/// `%[flags][width][.precision][vN][length]letter`
struct Conversion {
    flags: String,
    width: usize,
    precision: Option<usize>,
    lanes: usize,
    /// The bytes of an integer, where the format gives a length.
    length: Option<usize>,
    letter: u8,
}

impl Conversion {
    fn parse<'a>(rest: &mut &[u8], arguments: &mut impl Iterator<Item = Argument<'a>>) -> Option<Self> {
        let mut flags: String = take_while(rest, |byte| b"-+ #0".contains(byte)).into();
        let mut field = |rest: &mut &[u8]| match skip(rest, "*") {
            true => Some(Lane::of(arguments.next()?, 0)?.signed(4)),
            false => Some(number(rest) as i64),
        };
        let width = field(rest)?;
        if width < 0 {
            flags.push('-');
        }
        let precision = if skip(rest, ".") { usize::try_from(field(rest)?).ok() } else { None };
        let lanes = if skip(rest, "v") { number(rest) } else { 1 };
        let lengths = [("hh", 1), ("hl", 4), ("h", 2), ("ll", 8), ("l", 8), ("z", 8), ("t", 8), ("j", 8)];
        let length = lengths.into_iter().find(|(name, _)| skip(rest, name)).map(|(_, bytes)| bytes);
        let letter = *rest.split_off_first().filter(|letter| b"diouxXfFeEgGaAcsp%".contains(letter))?;
        let width = (width.unsigned_abs() as usize).min(MAX_FIELD);
        Some(Self { flags, width, precision: precision.map(|digits| digits.min(MAX_FIELD)), lanes, length, letter })
    }

    fn write(&self, argument: Argument, text: &mut Vec<u8>) {
        if let Argument::String(string) = argument {
            return self.pad(&string[..string.len().min(self.precision.unwrap_or(usize::MAX))], text);
        }
        for (index, lane) in (0..self.lanes).map_while(|index| Lane::of(argument, index)).enumerate() {
            if index > 0 {
                text.push(b',');
            }
            let length = self.length.unwrap_or(if self.lanes > 1 { lane.width() } else { 4 });
            match self.letter {
                b'c' => self.pad(&[lane.unsigned(1) as u8], text),
                b'p' | b's' => self.pad(format!("{:#x}", lane.unsigned(8)).as_bytes(), text),
                b'd' | b'i' => self.write_integer(lane.signed(length) as u64, text),
                b'o' | b'u' | b'x' | b'X' => self.write_integer(lane.unsigned(length), text),
                _ => self.write_float(lane.float(), text),
            }
        }
    }

    fn pad(&self, field: &[u8], text: &mut Vec<u8>) {
        let spaces = &vec![b' '; self.width.saturating_sub(field.len())][..];
        text.extend(if self.flags.contains('-') { [field, spaces] } else { [spaces, field] }.concat());
    }

    fn write_integer(&self, value: u64, text: &mut Vec<u8>) {
        // SAFETY: the format is one conversion of a `long`, and `to` has `room` bytes.
        self.through_c("l", text, |to, room, format| unsafe { libc::snprintf(to, room, format, value) });
    }

    fn write_float(&self, value: f64, text: &mut Vec<u8>) {
        // Which NaN an operation gives differs between devices, so its sign would only be noise.
        let value = if value.is_nan() { f64::NAN.abs() } else { value };
        // SAFETY: the format is one conversion of a `double`, and `to` has `room` bytes.
        self.through_c("", text, |to, room, format| unsafe { libc::snprintf(to, room, format, value) });
    }

    fn through_c(&self, length: &str, text: &mut Vec<u8>, print: impl Fn(*mut c_char, usize, *const c_char) -> i32) {
        let width = if self.width > 0 { self.width.to_string() } else { String::new() };
        let precision = self.precision.map(|digits| format!(".{digits}")).unwrap_or_default();
        let format = format!("%{}{width}{precision}{length}{}", self.flags, char::from(self.letter));
        let format = CString::new(format).unwrap_or_default();
        // The largest double has 309 digits before the point.
        let room = self.width + self.precision.unwrap_or(0) + 330;
        let start = text.len();
        text.resize(start + room, 0);
        let written = print(text[start..].as_mut_ptr().cast(), room, format.as_ptr());
        text.truncate(start + usize::try_from(written).unwrap_or(0).min(room - 1));
    }
}

/// One number of an argument.
#[derive(Clone, Copy)]
enum Lane {
    Integer { bits: u64, width: usize },
    Float(f64),
}

impl Lane {
    fn of(argument: Argument, index: usize) -> Option<Self> {
        let (Argument::Integer { width, bytes } | Argument::Float { width, bytes }) = argument else { return None };
        let bits = bytes.chunks_exact(width).nth(index)?.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        Some(match (argument, width) {
            (Argument::Integer { .. }, _) => Self::Integer { bits, width },
            (_, 2) => Self::Float(half::f16::from_bits(bits as u16).into()),
            (_, 4) => Self::Float(f32::from_bits(bits as u32).into()),
            _ => Self::Float(f64::from_bits(bits)),
        })
    }

    fn width(self) -> usize {
        match self {
            Self::Integer { width, .. } => width,
            Self::Float(_) => 8,
        }
    }

    fn unsigned(self, length: usize) -> u64 {
        let bits = match self {
            Self::Integer { bits, .. } => bits,
            Self::Float(value) => value as i64 as u64,
        };
        bits & u64::MAX >> (64 - 8 * length)
    }

    fn signed(self, length: usize) -> i64 {
        let unused = 64 - 8 * length.min(self.width());
        (self.unsigned(8) as i64) << unused >> unused
    }

    fn float(self) -> f64 {
        match self {
            Self::Integer { .. } => self.signed(8) as f64,
            Self::Float(value) => value,
        }
    }
}

fn skip(rest: &mut &[u8], start: &str) -> bool {
    rest.strip_prefix(start.as_bytes()).map(|after| *rest = after).is_some()
}

/// `wanted` must accept ASCII only.
fn take_while<'a>(rest: &mut &'a [u8], wanted: impl Fn(&u8) -> bool) -> &'a str {
    let count = rest.iter().take_while(|byte| wanted(byte)).count();
    rest.split_off(..count).and_then(|taken| str::from_utf8(taken).ok()).unwrap_or_default()
}

fn number(rest: &mut &[u8]) -> usize {
    let digits = take_while(rest, u8::is_ascii_digit).bytes();
    digits.fold(0, |number, digit| (number * 10 + usize::from(digit - b'0')).min(MAX_FIELD))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn text(template: &str, arguments: &[Argument]) -> String {
        let mut text = Vec::new();
        format(&Record { format: template.as_bytes(), arguments: arguments.to_vec(), is_failure: false }, &mut text);
        String::from_utf8_lossy(&text).into_owned()
    }

    const MINUS_TWO: Argument = Argument::Integer { width: 4, bytes: &(-2i32).to_le_bytes() };
    const QUARTER: Argument = Argument::Float { width: 8, bytes: &0.25f64.to_le_bytes() };

    #[test]
    fn scalars_print_as_in_c() {
        assert_eq!(text("%05d|%u|%hhx|%#ho|%ld", &[MINUS_TWO; 5]), "-0002|4294967294|fe|0177776|-2");
        assert_eq!(text("%+7.1e|%-6g|%a|100%%", &[QUARTER; 3]), "+2.5e-01|0.25  |0x1p-2|100%");
        assert_eq!(text("%-4.2s|%4s|", &[Argument::String(b"a%n"); 2]), "a%  | a%n|");
        assert_eq!(text("%*s|", &[MINUS_TWO, Argument::String(b"a")]), "a |");
    }

    #[test]
    fn vectors_print_each_lane() {
        let bytes = Argument::Integer { width: 1, bytes: &[1, 2, 255, 9] };
        let halves = Argument::Float { width: 2, bytes: &[0, 0x3c, 0, 0xc0] };
        assert_eq!(text("%2v3hhd|%v4hhu|%.1v2hf", &[bytes, bytes, halves]), " 1, 2,-1|1,2,255,9|1.0,-2.0");
    }

    #[test]
    fn malformed_conversions_stay_text() {
        assert_eq!(text("%n %d %d %", &[MINUS_TWO]), "%n -2 %d %");
    }

    proptest! {
        #[test]
        fn no_format_prints_without_bound(template in "(%|[-+#0 .*vhl]|[0-9]{1,12}|[dxfgascpn]){0,16}") {
            let printed = text(&template, &[QUARTER, MINUS_TWO, Argument::String(b"s")]);
            prop_assert!(printed.len() <= template.len() + 3 * (2 * MAX_FIELD + 330));
        }
    }
}
