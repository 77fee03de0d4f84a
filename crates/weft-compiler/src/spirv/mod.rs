//! The front end for SPIR-V.
//!
//! It writes the portable form as LLVM's text. LLVM's builder trusts its caller and corrupts memory when types do
//! not fit, whereas its parser and verifier check everything. So the reader checks only what it needs to go on, and
//! whatever else is wrong with a module still ends in a refusal.

mod binary;
mod constants;
mod decorations;
mod emit;
mod function;
mod instructions;
mod kernel;
mod reader;
mod types;
mod variables;

use weft_abi::protocol::CompileOptions;
use weft_llvm::Module;

use self::reader::Reader;
use crate::{Error, portable};

/// The error says what is wrong with the module.
type Result<T> = std::result::Result<T, String>;

/// Reads a module, with the given values for its specialisation constants.
pub fn translate(binary: &[u8], constants: &[(u32, Vec<u8>)], options: &CompileOptions) -> crate::Result<Module> {
    let read = || {
        let words = binary::words(binary)?;
        let text = Reader::new(constants, options).read(&binary::instructions(&words)?)?;
        let module = Module::from_text(&text).map_err(|message| parser_complaint(&message))?;
        module.verify()?;
        Ok(module)
    };
    let module = read().map_err(|reason: String| Error::Program(format!("cannot use the SPIR-V module: {reason}")))?;
    // SPIR-V has no language version that would make groups uniform.
    let options = CompileOptions { language: weft_abi::protocol::Language::C(300), ..options.clone() };
    portable::finish(&module, &options);
    Ok(module)
}

/// Without the position in a text that the user never sees.
fn parser_complaint(message: &str) -> String {
    let complaint = message.lines().next().unwrap_or_default();
    complaint.split_once("error: ").map_or(complaint, |(_, complaint)| complaint).into()
}
