//! The process in which one test runs.

use std::path::{Path, PathBuf};
use std::process::{Command, exit};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs};

use serde::{Deserialize, Serialize};
use weft_client::{Cl, Selection, process};

use super::{Body, Test};

/// Holds the [`Orders`], as JSON.
pub const ORDERS_VARIABLE: &str = "WEFT_CHECK_ORDERS";
const ROLE_VARIABLE: &str = "WEFT_CHECK_ROLE";

/// The exit status of a skipped test, as in Automake.
pub const SKIPPED: i32 = 77;
/// Starts the line of standard error that says why a test was skipped.
pub const SKIP_PREFIX: &str = "skipped: ";
/// The last line of standard error after a pass, since a driver that calls `exit(0)` has passed nothing.
pub const PASSED: &str = "weft-check: passed\n";

#[derive(Serialize, Deserialize)]
pub struct Orders {
    pub test: String,
    pub selection: Selection,
    pub scratch: PathBuf,
    /// Where to save the programs that the test builds.
    pub sources: Option<PathBuf>,
}

static ORDERS: OnceLock<Orders> = OnceLock::new();

fn orders() -> &'static Orders {
    ORDERS.get().expect("called by a test")
}

/// If a [`crate::Runner`] started this process, runs its test and exits. Call it first in `main`.
pub fn serve_if_child() {
    let Ok(text) = env::var(ORDERS_VARIABLE) else { return };
    let orders = ORDERS.get_or_init(|| serde_json::from_str(&text).expect("the runner's orders"));
    match Test::all().find(|test| test.name() == orders.test).expect("a known test").body {
        Body::Host(body) | Body::Kernel(body) => body(&open()),
        Body::Process(body) => body(),
    }
    if role().is_none() {
        eprint!("{PASSED}");
    }
    exit(0);
}

/// Opens the device under test.
pub fn open() -> Cl {
    let device = orders().selection.find().unwrap_or_else(|why| panic!("{why}"));
    Cl { on_build: save_source, ..Cl::new(device) }
}

/// A directory for this test alone. `XDG_CACHE_HOME` is its subdirectory `cache`.
pub fn scratch() -> &'static Path {
    &orders().scratch
}

/// A command that runs this test again in a further process, in which [`role`] gives `role`.
pub fn rerun(role: &str) -> Command {
    let mut command = process::this_program();
    command.env(ROLE_VARIABLE, role);
    command
}

/// What [`rerun`] was given, or `None` in a test's first process.
pub fn role() -> Option<String> {
    env::var(ROLE_VARIABLE).ok()
}

fn save_source(source: &str, options: &str) {
    static SAVED: AtomicUsize = AtomicUsize::new(0);
    let Some(directory) = &orders().sources else { return };
    let stem =
        directory.join(format!("{}-{}", orders().test.replace("::", "-"), SAVED.fetch_add(1, Ordering::Relaxed)));
    for (extension, text) in [("cl", source), ("options", options)] {
        fs::write(stem.with_extension(extension), text).expect("saving a program");
    }
}
