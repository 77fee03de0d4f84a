//! Registers, runs and reports tests.

pub mod child;
pub mod report;
pub mod runner;
pub mod support;
pub mod system;

use weft_client::Cl;

pub struct Test {
    pub module: &'static str,
    pub function: &'static str,
    pub body: Body,
}

pub enum Body {
    Host(fn(&Cl)),
    Kernel(fn(&Cl)),
    Process(fn()),
}

inventory::collect!(Test);

impl Test {
    /// The path below `suite`, as in `memory::buffers::copies`.
    pub fn name(&self) -> String {
        format!("{}::{}", self.module.trim_start_matches("weft_check::suite::"), self.function)
    }

    pub fn all() -> impl Iterator<Item = &'static Self> {
        inventory::iter::<Self>.into_iter()
    }
}

/// Lists a file's tests by kind: `tests! { Host: copies, maps; Kernel: adds; }`.
///
/// | Kind | Signature | Runs |
/// | --- | --- | --- |
/// | `Host` | `fn(&Cl)` | once |
/// | `Kernel` | `fn(&Cl)` | once, and with all targets also on each narrower instruction set and the scalar path |
/// | `Process` | `fn()` | once, in a process that has one thread and has not touched OpenCL; it calls `open()` |
macro_rules! tests {
    ($($kind:ident: $($function:ident),+ $(,)?);+ $(;)?) => {$($(
        inventory::submit! {
            $crate::harness::Test {
                module: module_path!(),
                function: stringify!($function),
                body: $crate::harness::Body::$kind($function),
            }
        }
    )+)+};
}
