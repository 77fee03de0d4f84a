//! Global variables, and what they share with functions.

use llvm_sys::LLVMVisibility;
use llvm_sys::core::*;

use crate::{Linkage, Type, Value};

impl Value {
    /// What a global holds: a variable's type, or a function's.
    pub fn value_type(self) -> Type {
        Type(ffi!(LLVMGlobalGetValueType(self.raw_global())))
    }

    pub fn is_declaration(self) -> bool {
        ffi!(LLVMIsDeclaration(self.raw_global())) != 0
    }

    pub fn linkage(self) -> Linkage {
        ffi!(LLVMGetLinkage(self.raw_global()))
    }

    /// Also resets the visibility, which local linkage requires.
    pub fn set_linkage(self, linkage: Linkage) {
        ffi!(LLVMSetVisibility(self.raw_global(), LLVMVisibility::LLVMDefaultVisibility));
        ffi!(LLVMSetLinkage(self.0, linkage));
    }

    /// Of a variable.
    pub fn initializer(self) -> Option<Self> {
        Self::from_raw(ffi!(LLVMGetInitializer(self.raw_variable())))
    }

    pub fn set_initializer(self, value: Self) {
        ffi!(LLVMSetInitializer(self.raw_variable(), value.raw_constant()));
    }

    /// Of a variable.
    pub fn is_read_only(self) -> bool {
        ffi!(LLVMIsGlobalConstant(self.raw_variable())) != 0
    }

    pub fn set_read_only(self, read_only: bool) {
        ffi!(LLVMSetGlobalConstant(self.raw_variable(), read_only.into()));
    }
}
