//! Global variables, and what they share with functions.

use llvm_sys::LLVMVisibility;
use llvm_sys::core::*;

use crate::{Linkage, Type, Value};

impl Value {
    /// What a global holds: a variable's type, or a function's.
    pub fn value_type(self) -> Type {
        Type(ffi!(LLVMGlobalGetValueType(self.0)))
    }

    pub fn is_declaration(self) -> bool {
        ffi!(LLVMIsDeclaration(self.0)) != 0
    }

    pub fn linkage(self) -> Linkage {
        ffi!(LLVMGetLinkage(self.0))
    }

    /// Also resets the visibility, which local linkage requires.
    pub fn set_linkage(self, linkage: Linkage) {
        ffi!(LLVMSetVisibility(self.0, LLVMVisibility::LLVMDefaultVisibility));
        ffi!(LLVMSetLinkage(self.0, linkage));
    }

    /// Of a variable.
    pub fn initializer(self) -> Option<Self> {
        Self::from_raw(ffi!(LLVMGetInitializer(self.0)))
    }

    pub fn set_initializer(self, value: Self) {
        ffi!(LLVMSetInitializer(self.0, value.0));
    }

    /// Of a variable.
    pub fn is_read_only(self) -> bool {
        ffi!(LLVMIsGlobalConstant(self.0)) != 0
    }

    pub fn set_read_only(self, read_only: bool) {
        ffi!(LLVMSetGlobalConstant(self.0, read_only.into()));
    }
}
