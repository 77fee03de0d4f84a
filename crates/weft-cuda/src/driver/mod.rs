//! NVIDIA's two libraries, loaded at run time, behind types that own their handles.
//!
//! The bindings are Weft's own: they take a missing symbol for a missing driver, and an error code that is newer
//! than they are for an error.

mod api;
mod array;
mod context;
mod exit;
mod graph;
mod kernel;
mod memory;
mod module;
pub mod nvml;
mod stream;

pub use api::{Failure, Outcome};
pub use array::{Addressing, Array, Channel};
pub use context::{Abilities, Context, Current, check_not_forked, visible_cards};
pub use graph::Graph;
pub use kernel::{Grid, Kernel, Launch};
pub use memory::{Allocation, Pinned, Reach, Side};
pub use module::Module;
pub use stream::{Marker, Stream};

/// Declares a table of C functions that all return a status, and its loader.
macro_rules! library {
    ($table:ident = $file:literal { $($name:ident($($parameter:ty),*);)* }) => {
        #[allow(non_snake_case, clippy::type_complexity)]
        pub struct $table {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> u32,)*
        }

        impl $table {
            /// The library stays loaded for good: it starts threads of its own.
            pub fn load() -> Result<Self, libloading::Error> {
                // SAFETY: the library is the vendor's, and each signature is the documented one.
                unsafe {
                    let library = std::mem::ManuallyDrop::new(libloading::Library::new($file)?);
                    Ok(Self { $($name: *library.get(stringify!($name))?,)* })
                }
            }
        }
    };
}
use library;
