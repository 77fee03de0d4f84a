//! Metadata, wrapped as values, and source locations.

use llvm_sys::LLVMDbgRecordKind::LLVMDbgRecordDeclare;
use llvm_sys::core::*;
use llvm_sys::debuginfo::*;

use crate::{Value, raw_context, text};

fn kind_id(name: &str) -> u32 {
    ffi!(LLVMGetMDKindIDInContext(raw_context(), name.as_ptr().cast(), name.len() as u32))
}

impl Value {
    pub fn md_string(string: &str) -> Self {
        let context = raw_context();
        Self(ffi!(LLVMMetadataAsValue(context, LLVMMDStringInContext2(context, string.as_ptr().cast(), string.len()))))
    }

    /// A node of constants, strings and nodes.
    pub fn md_node(members: &[Self]) -> Self {
        let context = raw_context();
        let mut members: Vec<_> = members.iter().map(|member| ffi!(LLVMValueAsMetadata(member.0))).collect();
        Self(ffi!(LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, members.as_mut_ptr(), members.len()))))
    }

    /// The node for `llvm.loop`: itself, and then the hints.
    pub fn md_loop(hints: &[Self]) -> Self {
        let context = raw_context();
        let placeholder = ffi!(LLVMTemporaryMDNode(context, std::ptr::null_mut(), 0));
        let hints = hints.iter().map(|hint| ffi!(LLVMValueAsMetadata(hint.0)));
        let mut members: Vec<_> = [placeholder].into_iter().chain(hints).collect();
        let node = ffi!(LLVMMDNodeInContext2(context, members.as_mut_ptr(), members.len()));
        ffi!(LLVMMetadataReplaceAllUsesWith(placeholder, node));
        Self(ffi!(LLVMMetadataAsValue(context, node)))
    }

    pub fn as_md_string(self) -> Option<String> {
        let mut length = 0;
        let data = ffi!(LLVMGetMDString(self.0, &mut length));
        (!data.is_null()).then(|| text::string(data, length as usize))
    }

    /// Of a node, without its null members. Constants come as themselves.
    pub fn md_members(self) -> Vec<Self> {
        let mut members = vec![std::ptr::null_mut(); ffi!(LLVMGetMDNodeNumOperands(self.raw_metadata())) as usize];
        ffi!(LLVMGetMDNodeOperands(self.0, members.as_mut_ptr()));
        members.into_iter().filter_map(Self::from_raw).collect()
    }

    /// Of an instruction or a global.
    pub fn metadata(self, name: &str) -> Option<Self> {
        let kind = kind_id(name);
        if self.is_instruction() {
            return Self::from_raw(ffi!(LLVMGetMetadata(self.0, kind)));
        }
        let mut count = 0;
        let entries = ffi!(LLVMGlobalCopyAllMetadata(self.raw_global(), &mut count));
        let found = (0..count as u32).find(|&index| ffi!(LLVMValueMetadataEntriesGetKind(entries, index)) == kind);
        let node = found.map(|index| ffi!(LLVMValueMetadataEntriesGetMetadata(entries, index)));
        ffi!(LLVMDisposeValueMetadataEntries(entries));
        node.map(|node| Self(ffi!(LLVMMetadataAsValue(raw_context(), node))))
    }

    /// Of an instruction or a global. `None` removes it.
    pub fn set_metadata(self, name: &str, node: Option<Self>) {
        let kind = kind_id(name);
        match node {
            _ if self.is_instruction() => {
                ffi!(LLVMSetMetadata(self.0, kind, node.map_or(std::ptr::null_mut(), Self::raw)))
            }
            Some(node) => ffi!(LLVMGlobalSetMetadata(self.raw_global(), kind, LLVMValueAsMetadata(node.0))),
            None => ffi!(LLVMGlobalEraseMetadata(self.raw_global(), kind)),
        }
    }

    /// The file and line of an instruction, a function or a variable, given debug information.
    pub fn source_line(self) -> Option<(String, u32)> {
        let line = ffi!(LLVMGetDebugLocLine(self.0));
        (line != 0).then(|| {
            let mut length = 0;
            let data = ffi!(LLVMGetDebugLocFilename(self.0, &mut length));
            (text::string(data, length as usize), line)
        })
    }

    /// Of an instruction.
    pub fn source_column(self) -> u32 {
        ffi!(LLVMGetDebugLocColumn(self.raw_instruction()))
    }

    /// The text of an instruction's line, if the debug information embeds the source.
    pub fn source_text(self) -> Option<String> {
        let line = ffi!(LLVMGetDebugLocLine(self.0)).checked_sub(1)?;
        let file = ffi!(LLVMDIScopeGetFile(LLVMDILocationGetScope(LLVMInstructionGetDebugLoc(self.raw_instruction()))));
        let mut length = 0;
        let data = (!file.is_null()).then(|| ffi!(LLVMDIFileGetSource(file, &mut length))).filter(|_| length > 0)?;
        let source = ffi!(std::slice::from_raw_parts(data.cast::<u8>(), length as usize));
        let text = source.split(|&byte| byte == b'\n').nth(line as usize)?;
        Some(String::from_utf8_lossy(text).trim().to_owned())
    }

    /// The addresses that a function's debug information declares as variables, with their names.
    pub fn variable_names(self) -> Vec<(Self, String)> {
        let present = |record: llvm_sys::prelude::LLVMDbgRecordRef| (!record.is_null()).then_some(record);
        let records = self.instructions().into_iter().flat_map(|inst| {
            let first = present(ffi!(LLVMGetFirstDbgRecord(inst.0)));
            std::iter::successors(first, move |&record| present(ffi!(LLVMGetNextDbgRecord(record))))
        });
        let is_declaration = |record: &_| matches!(ffi!(LLVMDbgRecordGetKind(*record)), LLVMDbgRecordDeclare);
        let named = records.filter(is_declaration).filter_map(|record| {
            let variable = Self(ffi!(LLVMMetadataAsValue(raw_context(), LLVMDbgVariableRecordGetVariable(record))));
            let name = variable.md_members().into_iter().find_map(Self::as_md_string)?;
            Some((Self::from_raw(ffi!(LLVMDbgVariableRecordGetValue(record, 0)))?, name))
        });
        named.collect()
    }
}
