//! The front end for SPIR-V.
//!
//! It writes the portable form as LLVM's text. LLVM's builder trusts its caller and corrupts memory when types do
//! not fit, whereas its parser and verifier check everything. So the reader checks only what it needs to go on, and
//! whatever else is wrong with a module still ends in a refusal.
//!
//! The parts follow a module's sections. Each owns what it learns, and later ones only read that:
//!
//! | Part | Reads | Keeps |
//! | --- | --- | --- |
//! | [`preamble`] | Capabilities, entry points, names and decorations | Those |
//! | [`declarations`] | Types, constants, variables and the signatures of functions | What each of their ids stands for |
//! | [`function`] | One function's blocks, with [`instructions`] for what is inside them | Its values, in a [`scope`], and its text, in a [`builder`] |
//! | [`kernel`] | The entry points | Their metadata |
//! | [`lines`] | Debug information, for `weft explain` and the sanitizer | The place of each instruction |

mod binary;
mod builder;
mod built_in;
mod constants;
mod declarations;
mod decorations;
mod extensions;
mod function;
mod function_pointers;
mod globals;
mod instructions;
mod kernel;
mod lines;
pub mod marks;
mod opencl_c;
mod preamble;
mod scope;
mod signature;
mod ty;
mod types;
mod value;
mod variables;

use weft_abi::protocol::CompileOptions;
use weft_llvm::Module;

use self::builder::Support;
use self::lines::Lines;
use self::preamble::Sections;
use crate::{Error, portable};

/// The error says what is wrong with the module.
type Result<T> = std::result::Result<T, String>;

/// Reads a module, with the given values for its specialisation constants.
pub fn translate(binary: &[u8], constants: &[(u32, Vec<u8>)], options: &CompileOptions) -> crate::Result<Module> {
    let read = |lines| {
        let text = to_text(binary, constants, options, lines)?;
        let module = Module::from_text(&text).map_err(|message| parser_complaint(&message))?;
        module.verify()?;
        Ok(module)
    };
    let refusal = |reason: String| Error::Program(format!("cannot use the SPIR-V module: {reason}"));
    let mut module = read(Lines::default()).map_err(refusal)?;
    // LLVM's parser aborts on an invalid module that has debug information, so that comes only in a second reading.
    if options.describe_source {
        let mut words = binary::words(binary).map_err(refusal)?;
        let lines = Lines::read(binary::instructions(&mut words).map_err(refusal)?.flatten());
        if !lines.is_empty() {
            module = read(lines).map_err(refusal)?;
        }
    }
    // SPIR-V has no language version that would make groups uniform.
    let options = CompileOptions { language: weft_abi::protocol::Language::C(300), ..options.clone() };
    portable::finish(&module, &options);
    Ok(module)
}

fn to_text(binary: &[u8], constants: &[(u32, Vec<u8>)], options: &CompileOptions, mut lines: Lines) -> Result<String> {
    let mut words = binary::words(binary)?;
    let Sections { preamble, declarations, functions } = Sections::read(binary::instructions(&mut words)?)?;
    let functions = function::split(&functions)?;
    let mut text = format!("target datalayout = \"{}\"\ntarget triple = \"{}\"\n", portable::LAYOUT, portable::TRIPLE);

    let mut reader = declarations::Reader::new(preamble, binary, constants, options);
    declarations.iter().try_for_each(|inst| reader.declare(inst).map_err(|reason| inst.blame(reason)))?;
    functions.iter().try_for_each(|function| reader.declare_function(function.head, function.parameters))?;
    let module = reader.finish(&mut text);

    let mut support = Support::new();
    for function in &functions {
        text += &function.write(&module, &mut support, &mut lines)?;
    }
    text += &kernel::write_all(&module, &mut lines)?;
    text += &lines.text();
    // A module may import a built-in function that the reader calls too.
    for symbol in module.symbols() {
        support.remove(symbol);
    }
    text.extend(support.into_values());
    Ok(text)
}

/// Without the position in a text that the user never sees.
fn parser_complaint(message: &str) -> String {
    let complaint = message.lines().next().unwrap_or_default();
    complaint.split_once("error: ").map_or(complaint, |(_, complaint)| complaint).into()
}
