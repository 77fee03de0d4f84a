//! Turns each `printf` into a record in private memory, and a call that appends it to the launch's buffer.
//!
//! The record has the items of [`weft_abi::printf`], except that a pointer has the tag [`POINTER`]: whether it is
//! a string depends on the format, which the built-in library reads when the kernel runs.

use std::collections::HashMap;

use weft_abi::printf::{Kind, Tag};
use weft_llvm::names::*;
use weft_llvm::{Builder, Module, Type, Value, space};

use super::primitive::{self, calls_of};
use crate::{Error, Result};

const PRINTF: &str = "printf";
/// Takes what `printf` takes, with a literal format.
const FAILURE: &str = "weft.failure";
/// A function of the built-in library.
pub const WRITE_RECORD: &str = "__weft_printf";

/// The tag of a generic address. `printf.cl` knows it too.
const POINTER: u64 = 0xff | 8 << 8 | 1 << 32;

/// Emits what prints a message and then ends the host's process, once the launch is over. The work-item goes on.
pub fn report_failure(module: &Module, build: &Builder, format: &str, args: &[Value]) {
    let bytes = Value::const_bytes(&[format.as_bytes(), &[0]].concat());
    let text = module.add_variable("failure", bytes.ty(), space::CONSTANT);
    text.set_initializer(bytes);
    text.set_read_only(true);
    text.set_linkage(LLVMPrivateLinkage);
    let params: Vec<_> = [text].iter().chain(args).map(|arg| arg.ty()).collect();
    let ty = Type::function(Type::i32(), &params);
    build.call_indirect(ty, module.declare(FAILURE, ty), &[&[text], args].concat());
}

/// Whether [`lower`] replaces the calls of this function, whatever their types.
pub fn is_lowered(name: &str) -> bool {
    [PRINTF, FAILURE].contains(&name)
}

/// Gives the formats that records name by index.
pub fn lower(module: &Module) -> Result<Vec<Vec<u8>>> {
    let mut formats = Formats::default();
    for (name, kind) in [(PRINTF, Kind::Literal), (FAILURE, Kind::Failure)] {
        calls_of(module, name).into_iter().try_for_each(|call| lower_call(module, call, kind, &mut formats))?;
    }
    Ok(formats.texts)
}

#[derive(Default)]
struct Formats {
    texts: Vec<Vec<u8>>,
    indices: HashMap<Vec<u8>, u32>,
}

impl Formats {
    fn index(&mut self, text: Vec<u8>) -> u32 {
        *self.indices.entry(text).or_insert_with_key(|text| {
            self.texts.push(text.clone());
            self.texts.len() as u32 - 1
        })
    }
}

/// `kind` is that of the format, if it is a literal.
fn lower_call(module: &Module, call: Value, kind: Kind, formats: &mut Formats) -> Result<()> {
    let args = call.args();
    let Some((&format, args)) = args.split_first().filter(|(f, _)| f.ty().is_ptr() && call.ty() == Type::i32()) else {
        return Err(Error::Program("'printf' is declared with the wrong type".into()));
    };
    let build = Builder::before(call);
    let mut record = Record { build: &build, fields: Vec::new(), size: 0 };
    match literal(format) {
        Some(text) => record.push_word(Tag { kind, width: 0, count: formats.index(text) }.to_bits()),
        None => record.push_item(format)?,
    }
    args.iter().try_for_each(|&arg| record.push_item(arg))?;

    let words = record.size / 8;
    let memory = Builder::at_start(call.function().entry()).alloca(Type::i64().array(words));
    for (offset, value) in record.fields {
        build.store(value, build.offset(memory, Value::i64(offset as i64))).set_alignment(8);
    }
    let args = [build.pointer_cast(format, Type::ptr(space::GENERIC)), memory, Value::i32(words as i32)];
    call.replace_and_erase(primitive::call(module, &build, WRITE_RECORD, Type::i32(), &args));
    Ok(())
}

/// The text up to the terminator, if `pointer` is the start of a constant string.
fn literal(pointer: Value) -> Option<Vec<u8>> {
    match pointer.opcode() {
        Some(LLVMAddrSpaceCast) => literal(pointer.operand(0)),
        _ if pointer.is_variable() && pointer.is_read_only() => {
            Some(pointer.initializer()?.as_bytes()?.into_iter().take_while(|&byte| byte != 0).collect())
        }
        _ => None,
    }
}

struct Record<'a> {
    build: &'a Builder,
    /// Each value with its offset.
    fields: Vec<(u64, Value)>,
    size: u64,
}

impl Record<'_> {
    fn push(&mut self, value: Value, size: u64) {
        self.fields.push((self.size, value));
        self.size += size.next_multiple_of(8);
    }

    fn push_word(&mut self, word: u64) {
        self.push(Value::i64(word as i64), 8);
    }

    fn push_item(&mut self, value: Value) -> Result<()> {
        let (ty, scalar) = (value.ty(), value.ty().scalar());
        if ty.is_ptr() {
            let generic = self.build.pointer_cast(value, Type::ptr(space::GENERIC));
            self.push_word(POINTER);
            self.push(self.build.pointer_cast(generic, Type::i64()), 8);
            return Ok(());
        }
        if !(scalar.is_int() || scalar.is_float()) || ![8, 16, 32, 64].contains(&scalar.bits()) {
            return Err(Error::Program("an argument of 'printf' is no number, vector or pointer".into()));
        }
        let kind = if scalar.is_int() { Kind::Integer } else { Kind::Float };
        let tag =
            Tag { kind, width: (scalar.bits() / 8) as u8, count: if ty.is_vector() { ty.count() as u32 } else { 1 } };
        self.push_word(tag.to_bits());
        self.push(value, tag.data_size() as u64);
        Ok(())
    }
}
