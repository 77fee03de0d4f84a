//! The programs that a run built, and what each was made from.

use std::collections::HashMap;

use blake3::Hash;
use weft_abi::journal::{Module, Program};
use weft_abi::protocol::Request;

/// What some portable bitcode was made from.
pub struct Origin {
    /// From 1, in the order of the builds.
    number: usize,
    /// `None` for a program binary.
    pub module: Option<Module>,
}

impl Origin {
    pub fn request(&self) -> Option<&Request> {
        self.module.as_ref().map(|module| &module.request)
    }

    pub fn why_no_lines(&self) -> &'static str {
        match self.request() {
            None => "the program came as a binary; if the application caches binaries, empty that cache",
            Some(Request::Translate { .. }) => "the program's SPIR-V has none for them; compile it with -g",
            Some(_) => "the compiler could not place them",
        }
    }

    /// The name of the file that holds it, once saved.
    pub fn file_name(&self) -> String {
        let extension = match self.request() {
            Some(Request::Compile(_)) => "cl",
            Some(Request::Translate { constants, .. }) if constants.is_empty() => "spv",
            // Only a binary has all parts of a linked program, or the values of specialisation constants.
            _ => "bin",
        };
        format!("program-{}.{extension}", self.number)
    }
}

#[derive(Default)]
pub struct Programs {
    /// By the hash of the bitcode, so that a binary finds its source if this run built that too.
    origins: HashMap<Hash, Origin>,
    by_identity: HashMap<Hash, Program>,
}

impl Programs {
    pub fn add_module(&mut self, module: &Module) {
        // A link of one module gives that module.
        if !matches!(&module.request, Request::Link { modules } if modules.len() == 1) {
            self.add_origin(module.hash).module.get_or_insert_with(|| module.clone());
        }
    }

    pub fn add_program(&mut self, program: &Program) {
        self.add_origin(blake3::hash(&program.bitcode));
        self.by_identity.entry(program.identity).or_insert_with(|| program.clone());
    }

    fn add_origin(&mut self, hash: Hash) -> &mut Origin {
        let number = self.origins.len() + 1;
        self.origins.entry(hash).or_insert(Origin { number, module: None })
    }

    pub fn get(&self, identity: &Hash) -> Option<&Program> {
        self.by_identity.get(identity)
    }

    pub fn origin(&self, bitcode: &[u8]) -> Option<&Origin> {
        self.origins.get(&blake3::hash(bitcode))
    }

    pub fn origins(&self) -> impl Iterator<Item = &Origin> {
        self.origins.values()
    }

    pub fn executables(&self) -> impl Iterator<Item = &Program> {
        self.by_identity.values()
    }
}
