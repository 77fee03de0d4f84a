//! What the commands' output has in common.

use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

/// Restores the usual behaviour of `weft … | head`, which Rust turns into a panic.
pub fn end_quietly_on_a_closed_pipe() {
    // SAFETY: the default action needs no handler.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
}

/// A bar on standard error, drawn only on a terminal.
pub fn progress(length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {wide_msg}").expect("a valid template");
    ProgressBar::new(length as u64).with_style(style)
}

/// One line of another's text, without the control characters that a terminal would obey.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

pub fn print_json(value: &impl Serialize) -> anyhow::Result<()> {
    println!("{}", serde_json::to_string_pretty(value)?);
    Ok(())
}

pub fn exit_code(success: bool) -> ExitCode {
    if success { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
