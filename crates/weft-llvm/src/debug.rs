//! Changes to the debug information that Clang emitted.

use std::ptr::null_mut;

use llvm_sys::core::*;
use llvm_sys::debuginfo::*;

use crate::{Value, raw_context};

// The places of operands in LLVM's nodes, for which its C API has no accessors.
const SUBPROGRAM_NAME: u32 = 2;
const SUBPROGRAM_LINKAGE_NAME: u32 = 3;
const VARIABLE_NAME: u32 = 1;
const VARIABLE_TYPE: u32 = 3;
const GLOBAL_DISPLAY_NAME: u32 = 4;

const DW_OP_DEREF: u64 = 0x06;

fn operand(node: Value, index: u32) -> Option<Value> {
    let mut all = vec![null_mut(); ffi!(LLVMGetMDNodeNumOperands(node.0)) as usize];
    ffi!(LLVMGetMDNodeOperands(node.0, all.as_mut_ptr()));
    Value::from_raw(*all.get(index as usize)?)
}

fn set_operand(node: Value, index: u32, to: Value) {
    ffi!(LLVMReplaceMDNodeOperandWith(node.0, index, LLVMValueAsMetadata(to.0)));
}

impl Value {
    /// Of a function: makes debuggers show the name that it has in the source.
    pub fn hide_linkage_name(self) {
        if let Some(subprogram) = self.metadata("dbg") {
            operand(subprogram, SUBPROGRAM_NAME)
                .inspect(|&name| set_operand(subprogram, SUBPROGRAM_LINKAGE_NAME, name));
        }
    }

    fn debug_variable(self) -> Option<Self> {
        let pair = ffi!(LLVMValueAsMetadata(self.metadata("dbg")?.0));
        Some(Self(ffi!(LLVMMetadataAsValue(raw_context(), LLVMDIGlobalVariableExpressionGetVariable(pair)))))
    }

    /// Of a global variable: tells debuggers that, in the function of `before`, `slot` holds its address.
    pub fn declare_through(self, slot: Self, before: Self) -> Option<()> {
        let (function, variable) = (before.function(), self.debug_variable()?);
        let name = operand(variable, VARIABLE_NAME)?.as_md_string()?;
        let nodes = [function.metadata("dbg")?, operand(variable, VARIABLE_TYPE)?, variable];
        let [scope, ty, variable] = nodes.map(|node| ffi!(LLVMValueAsMetadata(node.0)));
        let (file, line) = (ffi!(LLVMDIVariableGetFile(variable)), ffi!(LLVMDIVariableGetLine(variable)));
        let build = ffi!(LLVMCreateDIBuilder(LLVMGetGlobalParent(function.0)));
        let (text, length) = (name.as_ptr().cast(), name.len());
        let local = ffi!(LLVMDIBuilderCreateAutoVariable(build, scope, text, length, file, line, ty, 0, 0, 0));
        let indirect = ffi!(LLVMDIBuilderCreateExpression(build, [DW_OP_DEREF].as_mut_ptr(), 1));
        let place = ffi!(LLVMDIBuilderCreateDebugLocation(raw_context(), line, 0, scope, null_mut()));
        ffi!(LLVMDIBuilderInsertDeclareRecordBefore(build, slot.0, local, indirect, place, before.0));
        ffi!(LLVMDisposeDIBuilder(build));
        Some(())
    }

    /// Of a global variable that is about to be erased: keeps debuggers from finding it, without a value, by its name.
    pub fn forget_debug_name(self) {
        self.debug_variable().inspect(|&variable| set_operand(variable, GLOBAL_DISPLAY_NAME, Self::md_string("")));
    }
}
