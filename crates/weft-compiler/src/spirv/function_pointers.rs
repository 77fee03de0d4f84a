//! The addresses of functions.
//!
//! Each kernel is compiled alone, so a function has no one address, yet a pointer that one kernel stores may be called
//! by another, even of another program. A pointer is therefore a number made from the function's name.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use super::Result;
use super::binary::Id;
use super::marks::FUNCTION_TABLE;
use super::preamble::Preamble;
use super::signature;
use super::ty::Ty;
use super::value::{Val, list, quoted};
use rspirv::spirv::Capability;

/// C++ keeps a flag in the low bit of a pointer to a member function.
const ALIGNMENT: u64 = 16;

pub struct FunctionPointers<'a> {
    binary: &'a [u8],
    /// Of `binary`. It keeps the internal functions of two modules apart.
    digest: OnceCell<blake3::Hash>,
    symbols: BTreeMap<u64, String>,
}

impl<'a> FunctionPointers<'a> {
    pub fn new(binary: &'a [u8]) -> Self {
        Self { binary, digest: OnceCell::new(), symbols: BTreeMap::new() }
    }

    pub fn take_address(&mut self, function: Id, pointer: &Ty, preamble: &Preamble) -> Result<Val> {
        let number = self.add(function, preamble)?;
        Ok(Val::new(pointer, format_args!("inttoptr (i64 {number} to {pointer})")))
    }

    /// Lets calls through pointers reach `function`, and gives its number.
    pub fn add(&mut self, function: Id, preamble: &Preamble) -> Result<u64> {
        let (symbol, _) = signature::symbol(function, preamble)?;
        let mut hasher = blake3::Hasher::new();
        hasher.update(symbol.as_bytes());
        if preamble.decorations.linkage(function)?.is_none() {
            hasher.update(self.digest.get_or_init(|| blake3::hash(self.binary)).as_bytes());
        }
        let mut bytes = [0; 8];
        hasher.finalize_xof().fill(&mut bytes);
        let number = (u64::from_le_bytes(bytes) / ALIGNMENT).max(1) * ALIGNMENT;
        self.symbols.insert(number, symbol);
        Ok(number)
    }

    /// The text of [`FUNCTION_TABLE`].
    pub fn table(self, preamble: &Preamble) -> String {
        if !preamble.has_capability(Capability::FunctionPointersINTEL) && self.symbols.is_empty() {
            return String::new();
        }
        let row =
            |(number, symbol): (&u64, &String)| format!("{{ i64, ptr }} {{ i64 {number}, ptr @{} }}", quoted(symbol));
        let (count, rows) = (self.symbols.len(), list(self.symbols.iter().map(row)));
        format!("@{FUNCTION_TABLE} = appending global [{count} x {{ i64, ptr }}] [{rows}]\n")
    }
}
