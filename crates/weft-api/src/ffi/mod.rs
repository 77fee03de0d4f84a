//! The C boundary: argument types, the generated shims and the writer of info queries.
//!
//! Values of these types come only from an application's call, so their methods rest on the application keeping the
//! specification's promises about its pointers.

#[macro_use]
pub mod entry;
#[macro_use]
pub mod info;
mod handle;
mod pointer;
#[macro_use]
pub mod signature;

pub use entry::{Entry, Plain};
pub use handle::Handle;
pub use info::InfoOut;
pub use pointer::{HostMemory, In, Out, Properties, UserData};
