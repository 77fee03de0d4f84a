//! File tests: each `.cl`, `.ll` and `.spvasm` file below this folder says, in comments, what to run and what to expect.
//!
//! | Directive | Meaning |
//! | --- | --- |
//! | `run: STAGE [KERNEL]` | Starts a case. [`stages::run`] lists the stages. |
//! | `options: TEXT` | Build options, for this case and those after it. |
//! | `variant: JSON` | Fields of the variant, for this case. |
//! | `check: TEXT` | A line of the output has `TEXT`, after the previous check's match. `...` skips within the line. |
//! | `not: TEXT` | No line has `TEXT`, between the checks before and after this directive. |
//! | `fails: TEXT` | The stage fails; a `check` on its log. |
//!
//! `WEFT_SHOW=1 cargo test -p weft-compiler --test files -- NAME` prints the outputs.

mod damage;
mod stages;

use std::fs;
use std::path::{Path, PathBuf};

use libtest_mimic::{Arguments, Failed, Trial};

#[derive(Clone, Default)]
pub struct Case {
    path: PathBuf,
    stage: String,
    kernel: Option<String>,
    options: String,
    variant: Option<String>,
    fails: bool,
    expectations: Vec<Expectation>,
}

#[derive(Clone)]
enum Expectation {
    Present(String),
    Absent(String),
}

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files");
    let mut trials = Vec::new();
    for path in inputs(&root) {
        if path.extension().is_some_and(|end| end == "spvasm") {
            let (name, module) = (path.strip_prefix(&root).unwrap().display(), stages::assemble(&path));
            trials.push(Trial::test(format!("{name}:damaged"), move || damage::is_refused_cleanly(&module)));
        }
        for (number, case) in cases(&path).into_iter().enumerate() {
            let name = format!("{}:{}:{}", path.strip_prefix(&root).unwrap().display(), number + 1, case.stage);
            trials.push(Trial::test(name, move || test(&case)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn inputs(path: &Path) -> Vec<PathBuf> {
    if !path.is_dir() {
        return path
            .extension()
            .filter(|&end| end == "cl" || end == "ll" || end == "spvasm")
            .map(|_| path.into())
            .into_iter()
            .collect();
    }
    let mut all: Vec<_> = fs::read_dir(path).unwrap().flat_map(|entry| inputs(&entry.unwrap().path())).collect();
    all.sort();
    all
}

fn cases(path: &Path) -> Vec<Case> {
    let marker = if path.extension().is_some_and(|end| end != "cl") { "; " } else { "// " };
    let source = fs::read(path).unwrap();
    let (mut cases, mut options) = (Vec::<Case>::new(), "");
    let source = String::from_utf8_lossy(&source);
    for (directive, text) in source.lines().filter_map(|line| line.split_once(marker)?.1.split_once(": ")) {
        match (directive, cases.last_mut()) {
            ("run", _) => {
                let (stage, kernel) = text.split_once(' ').map_or((text, None), |(s, k)| (s, Some(k.into())));
                let (path, stage, options) = (path.into(), stage.into(), options.into());
                cases.push(Case { path, stage, kernel, options, ..Case::default() });
            }
            ("options", case) => {
                options = text;
                case.into_iter().for_each(|case| case.options = text.into());
            }
            ("variant", Some(case)) => case.variant = Some(text.into()),
            ("not", Some(case)) => case.expectations.push(Expectation::Absent(text.into())),
            ("check" | "fails", Some(case)) => {
                case.fails |= directive == "fails";
                case.expectations.push(Expectation::Present(text.into()));
            }
            _ => {}
        }
    }
    let is_complete = !cases.is_empty() && cases.iter().all(|case| !case.expectations.is_empty());
    assert!(is_complete, "{} has no case, or one that expects nothing", path.display());
    cases
}

fn test(case: &Case) -> Result<(), Failed> {
    let mut log = String::new();
    // SAFETY: these are the steps of `server::serve`, and only text comes out.
    let result = unsafe { weft_llvm::with_context(|| stages::run(case, &mut log)) };
    let failed = result.is_err();
    let output = log + &result.unwrap_or_else(|error| error.to_string());
    if std::env::var_os("WEFT_SHOW").is_some() {
        println!("{output}");
    }
    let verdict = match (failed, case.fails) {
        (true, false) => Err("the stage failed".into()),
        (false, true) => Err("the stage did not fail".into()),
        _ => compare(&output, &case.expectations),
    };
    verdict.map_err(|reason| format!("{reason}; its output:\n{output}").into())
}

fn compare(mut rest: &str, expectations: &[Expectation]) -> Result<(), String> {
    let mut forbidden = Vec::new();
    let ensure_absent = |text: &str, forbidden: &[&String]| match forbidden.iter().find(|f| find(text, f).is_some()) {
        Some(pattern) => Err(format!("found `{pattern}`")),
        None => Ok(()),
    };
    for expectation in expectations {
        match expectation {
            Expectation::Absent(pattern) => forbidden.push(pattern),
            Expectation::Present(pattern) => {
                let (start, end) = find(rest, pattern).ok_or_else(|| format!("did not find `{pattern}`"))?;
                ensure_absent(&rest[..start], &std::mem::take(&mut forbidden))?;
                rest = &rest[end..];
            }
        }
    }
    ensure_absent(rest, &forbidden)
}

/// The start of the first line that matches, and the end of the match.
fn find(text: &str, pattern: &str) -> Option<(usize, usize)> {
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        if let Some(end) = pattern.split("...").try_fold(0, |at, part| Some(at + line[at..].find(part)? + part.len())) {
            return Some((start, start + end));
        }
        start += line.len();
    }
    None
}
