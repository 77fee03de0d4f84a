//! Programs and kernels.
//!
//! A [`Program`] is built into an [`Executable`] for each device, without any native code. A [`Kernel`] with its
//! arguments and a [`Grid`] makes a [`Launch`], and the first launch has the code generated. A device sees only
//! launches, through [`DeviceCode`].

mod build;
mod code;
mod command_buffer;
mod device;
mod kernel;
mod launch;
mod object;
mod printf;
mod spirv;

pub use build::{Job, dialect};
pub use code::Executable;
pub(crate) use code::allowance::ALLOWANCE as TUNING_ALLOWANCE;
pub use command_buffer::{CommandBuffer, CommandBufferOptions, Configuration, Dispatch, UPDATABLE_FIELDS};
pub use device::{Code, DeviceBlock, DeviceCode, FirstCode, GroupShape, TimeReport};
pub use kernel::{Argument, Arguments, Grid, GroupLimits, Kernel, Reach};
pub use launch::{ArgBlock, Launch};
pub use object::{Build, MAX_SOURCE_SIZE, Program};
