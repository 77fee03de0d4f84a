//! The compiled units of `cl/`, and the search for a function in them.

use crate::{Device, Signature};

struct Unit {
    /// The only device that it serves.
    device: Option<Device>,
    bitcode: &'static [u8],
}

include!(concat!(env!("OUT_DIR"), "/index.rs"));

/// A function that a unit defines.
#[derive(Clone, Copy, Debug)]
pub struct Definition {
    pub symbol: &'static str,
    pub unit: usize,
}

pub fn bitcode(unit: usize) -> &'static [u8] {
    UNITS[unit].bitcode
}

/// The definition that `accept` takes among those whose symbol starts with `prefix`. The device's own wins.
fn search(prefix: &str, device: Device, accept: impl Fn(&str) -> bool) -> Option<Definition> {
    let first = SYMBOLS.partition_point(|(symbol, _)| *symbol < prefix);
    let candidates = SYMBOLS[first..].iter().take_while(|(symbol, _)| symbol.starts_with(prefix));
    candidates
        .filter(|&&(symbol, unit)| UNITS[unit].device.is_none_or(|only| only == device) && accept(symbol))
        .max_by_key(|&&(_, unit)| UNITS[unit].device.is_some())
        .map(|&(symbol, unit)| Definition { symbol, unit })
}

pub fn find_symbol(symbol: &str, device: Device) -> Option<Definition> {
    search(symbol, device, |candidate| candidate == symbol)
}

pub fn find_signature(signature: &Signature, device: Device) -> Option<Definition> {
    search(&signature.prefix(), device, |candidate| Signature::parse(candidate).as_ref() == Some(signature))
}
