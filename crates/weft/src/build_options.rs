//! Build options on a command line, where a shell may or may not have cut them into words.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use weft_abi::options::{self, MAX_LENGTH, Parsed};
use weft_abi::protocol::CompileOptions;

#[derive(clap::Args)]
pub struct BuildOptions {
    /// Read build options from a file that holds clBuildProgram's string, such as `weft run --save-sources` writes
    #[arg(long, value_name = "FILE")]
    options_file: Option<PathBuf>,
    /// Options as clBuildProgram takes them: a word each, or all in one string
    #[arg(last = true, value_name = "BUILD_OPTIONS")]
    words: Vec<String>,
}

impl BuildOptions {
    /// Also prints the warnings.
    pub fn parse(&self) -> Result<CompileOptions> {
        let mut words = self.options_file.as_deref().map_or(Ok(Vec::new()), read_words)?;
        words.extend(unquote_directories(self.words.iter().flat_map(|word| split_if_many(word))));
        let Parsed { options, warnings } = options::compile_from_words(words)?;
        eprint!("{warnings}");
        Ok(options)
    }
}

fn read_words(path: &Path) -> Result<Vec<String>> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_LENGTH as u64 + 1).read_to_end(&mut bytes));
    read.with_context(|| format!("cannot read {}", path.display()))?;
    let text = String::from_utf8(bytes).with_context(|| format!("{} is not UTF-8", path.display()))?;
    Ok(options::split(&text)?)
}

/// `-I "my headers" -w` is a whole string of options, but `-DSUM=1 + 2` and `-DNAME="text"` are one word each.
fn split_if_many(word: &str) -> Vec<String> {
    let is_whole_string = |parts: &Vec<_>| parts.len() != 1 && options::compile_from_words(parts.clone()).is_ok();
    options::split(word).ok().filter(is_whole_string).unwrap_or_else(|| vec![word.to_owned()])
}

/// Drops the quotes around the path of an `-I`, and joins its parts if the shell has cut it in spite of them.
fn unquote_directories(mut words: impl Iterator<Item = String>) -> Vec<String> {
    let mut plain: Vec<String> = Vec::new();
    while let Some(mut word) = words.next() {
        let is_path = word.starts_with('"') && plain.last().is_some_and(|last| last == "-I");
        if is_path || word.starts_with("-I\"") {
            while word.matches('"').count() % 2 == 1
                && let Some(next) = words.next()
            {
                word = format!("{word} {next}");
            }
            word = word.replace('"', "");
        }
        plain.push(word);
    }
    plain
}
