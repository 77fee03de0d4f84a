//! What all of Weft's passes share, whichever machine they compile for.

pub mod cfg;
pub mod division;
pub mod edit;
pub mod effects;
pub mod loops;
pub mod pipeline;
pub mod primitive;
pub mod property;

pub use crate::pipeline::Pass;
pub use crate::primitive::Primitive;
pub use crate::property::Property;
