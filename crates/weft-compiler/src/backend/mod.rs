//! The back ends that several machines share. What one machine decides is in [`crate::target`].

pub mod cpu;
