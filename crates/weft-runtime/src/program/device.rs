//! What a device implements to load and launch code.

use std::any::Any;
use std::sync::Arc;
use std::time::{Duration, Instant};

use weft_abi::program::{Globals, KernelInfo};
use weft_abi::protocol::Output;
use weft_abi::target::Target;

use super::Launch;
use crate::{Execution, Mode, Result};

/// Any thread may call these.
pub trait DeviceCode: Send + Sync {
    fn target(&self) -> &Target;

    fn group_shape(&self) -> GroupShape;

    /// How a launch is best scheduled.
    fn mode(&self, launch: &Launch) -> Mode;

    /// What a launch that has no code yet should wait for.
    fn first_code(&self, _launch: &Launch) -> FirstCode {
        FirstCode::AnyLocalSize
    }

    /// Roughly the bytes of machine code in the compiler's answer, which say how long it takes to compile again.
    fn code_size(&self, code: &Output) -> usize;

    /// Loads the compiler's answer to a `Generate` for [`Self::target`].
    fn load(&self, kernel: &KernelInfo, code: Output) -> Result<Arc<dyn Code>>;

    /// Like [`Self::load`], for code that holds values which should be written to no file.
    fn load_confidential(&self, kernel: &KernelInfo, code: Output) -> Result<Arc<dyn Code>> {
        self.load(kernel, code)
    }

    /// A simpler target to try when the compiler fails on [`Self::target`].
    fn fallback_target(&self) -> Option<Target> {
        None
    }

    /// Allocates, fills and relocates a program's variables. Their size is never zero.
    fn create_globals(&self, globals: &Globals) -> Result<Box<dyn DeviceBlock>>;

    /// Runs `launch` in `code`, which [`Self::load`] made. Both stay alive until the event ends.
    ///
    /// Without a stream it returns when the kernel and its descendants have ended. With one it only issues the
    /// work, in such a way that what follows in the stream sees all of it done.
    fn launch(&self, launch: &Launch, code: &Arc<dyn Code>, execution: &Execution) -> Result<()>;

    /// Like [`Self::launch`], and gives `report` the kernel's running time, unless it fails. A device with streams does
    /// that when the command ends.
    fn time(&self, launch: &Launch, code: &Arc<dyn Code>, execution: &Execution, report: TimeReport) -> Result<()> {
        let start = Instant::now();
        self.launch(launch, code, execution)?;
        report(start.elapsed());
        Ok(())
    }
}

pub type TimeReport = Box<dyn FnOnce(Duration) + Send>;

/// Whether a kernel's first code assumes the local size, at the risk of a second compilation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FirstCode {
    AnyLocalSize,
    /// With no more effort than code for any size takes.
    ThisLocalSizeQuickly,
    ThisLocalSize,
}

/// One variant of one kernel, loaded.
pub trait Code: Any + Send + Sync {
    /// What the code takes of the device, in a few words for the build log.
    fn resources(&self) -> Option<String> {
        None
    }

    /// How many candidates the compiler has for its variant, if [`DeviceCode::time`] can time them.
    fn candidates(&self) -> u8 {
        1
    }

    /// Whether the device has the resources to run `launch` in this code.
    fn can_run(&self, _launch: &Launch) -> bool {
        true
    }
}

impl dyn Code {
    /// The device's own type.
    pub fn downcast<T: Code>(&self) -> &T {
        (self as &dyn Any).downcast_ref().expect("a device is given only the code that it loaded")
    }
}

/// Device memory that lives until it is dropped.
pub trait DeviceBlock: Send + Sync {
    fn address(&self) -> u64;
}

/// The groups that suit a device, for launches that give no local size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GroupShape {
    /// The work-items that run in step, which is the size of a sub-group unless the kernel requires another.
    pub lanes: u64,
    /// Whether lanes run on from one row of a group into the next.
    pub lanes_span_rows: bool,
    /// The size past which a larger group gains nothing.
    pub best_size: u64,
    /// The width past which more rows are better, since neighbours in both directions then share a cache.
    pub best_width: u64,
    /// The groups that keep one compute unit busy.
    pub groups_per_unit: u64,
}
