//! What a file of tests needs: `use crate::prelude::*`.

pub use std::ffi::{CStr, CString, c_void};
pub use std::ptr::{null, null_mut};

pub use fastrand::Rng;
pub use half::f16;
pub use weft_client::sys::*;
pub use weft_client::*;

pub use crate::harness::child::{open, rerun, role, scratch};
pub use crate::harness::support::{Require, assert_each, assert_same, extension, open_weft, random, skip, until};
pub use crate::harness::system;
