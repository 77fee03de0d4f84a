//! Untyped handles over LLVM's C API.
//!
//! Passes treat most values alike, so [`Value`], [`Type`] and [`Block`] are plain `Copy` handles that all belong to
//! the thread's current context (see [`with_context`]).
//!
//! # The contract
//! The types do not track LLVM's ownership. Callers keep three rules: use no handle after what it names was erased,
//! or its module or context dropped; call a method only on the kind of value that its documentation names; and keep
//! indices in range. Only the compiler process links this crate, so a breach is a failed build, never a dead host.

/// Calls LLVM's C API.
macro_rules! ffi {
    ($call:expr) => {
        // SAFETY: by the crate's contract the handles are live and of the kind that the function takes, and each
        // pointer comes with the length of the slice or string that it was made from.
        unsafe { $call }
    };
}

mod block;
mod builder;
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
