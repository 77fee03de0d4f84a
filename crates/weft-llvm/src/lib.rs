//! Untyped handles over LLVM's C API.
