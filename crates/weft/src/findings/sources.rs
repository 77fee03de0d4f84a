//! The text of the lines that findings name.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use weft_abi::explanation::Place;

use crate::output;

/// Files that were not given are read from the disk.
#[derive(Default)]
pub struct Sources {
    /// What relative names start from; empty for the working directory.
    directory: PathBuf,
    lines: HashMap<PathBuf, Vec<String>>,
}

impl Sources {
    pub fn give(&mut self, directory: &Path, name: &str, contents: &[u8]) {
        self.directory = directory.to_owned();
        self.lines.insert(directory.join(name), split_lines(contents));
    }

    pub(super) fn line(&mut self, place: &Place) -> Option<String> {
        // `#line` may name anything, a pipe too.
        let read = |path: &PathBuf| path.is_file().then(|| fs::read(path).ok()).flatten().unwrap_or_default();
        let lines = self.lines.entry(self.directory.join(&place.file)).or_insert_with_key(|at| split_lines(&read(at)));
        Some(output::printable(lines.get(place.line.checked_sub(1)? as usize)?.trim()))
    }
}

fn split_lines(contents: &[u8]) -> Vec<String> {
    String::from_utf8_lossy(contents).lines().map(String::from).collect()
}
