//! Untyped handles over LLVM's C API.
//!
//! Passes treat most values alike, so [`Value`], [`Type`] and [`Block`] are plain `Copy` handles that all belong to
//! the thread's current context (see [`with_context`]).
//!
//! # The contract
//! A call of LLVM is sound if its handles are alive, of the kind that it takes, and its indices in range.
//! - This crate checks kinds and indices, in `checked.rs`, and panics. The compiler makes a failed build of that.
//! - It cannot see when a pass frees an instruction. So handles exist only inside [`with_context`], which is `unsafe`
//!   and whose caller answers for their lifetimes.

/// Calls LLVM's C API.
macro_rules! ffi {
    ($call:expr) => {
        // SAFETY: the caller of `with_context` keeps the handles alive and the operands' types fitting. An argument
        // that must be of one kind has passed a `raw_*` check or a test of its kind, an index has been compared with
        // the count, and a pointer comes with the length of the slice or string that it was made from.
        unsafe { $call }
    };
}

mod block;
mod builder;
mod checked;
mod constant;
mod context;
mod debug;
mod function;
mod global;
mod instruction;
mod machine;
mod metadata;
mod module;
mod shim;
pub mod space;
mod text;
mod types;
mod value;

pub use block::Block;
pub use builder::Builder;
pub use context::{raw_context, with_context};
pub use function::{Attribute, Slot};
pub use instruction::FastMath;
pub use llvm_sys as sys;
pub use llvm_sys::{
    LLVMAtomicOrdering as Ordering, LLVMAtomicRMWBinOp as AtomicOp, LLVMIntPredicate as IntPredicate,
    LLVMLinkage as Linkage, LLVMOpcode as Opcode, LLVMRealPredicate as RealPredicate, LLVMTypeKind as TypeKind,
    LLVMValueKind as ValueKind,
};
pub use machine::{Emitted, FileKind, Machine};
pub use module::{Layout, Module};
pub use types::Type;
pub use value::Value;

/// The short names of LLVM's enumerators, for `match`.
pub mod names {
    pub use llvm_sys::LLVMAtomicOrdering::*;
    pub use llvm_sys::LLVMAtomicRMWBinOp::*;
    pub use llvm_sys::LLVMIntPredicate::*;
    pub use llvm_sys::LLVMLinkage::*;
    pub use llvm_sys::LLVMOpcode::*;
    pub use llvm_sys::LLVMRealPredicate::*;
    pub use llvm_sys::LLVMTypeKind::*;
    pub use llvm_sys::LLVMValueKind::*;
}
