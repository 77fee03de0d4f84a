//! From SPIR's address spaces to NVPTX's.
//!
//! Private (0), global (1) and local (3) keep their numbers. Generic (4) joins private in NVPTX's generic space, 0.
//! Constant (2) becomes global memory that is read through the non-coherent cache: the card's own constant bank
//! cannot hold a buffer, and is slow when lanes read different addresses.

use weft_llvm::names::*;
use weft_llvm::{Builder, Module, Value, space};

pub const GENERIC: u32 = 0;
pub const GLOBAL: u32 = 1;
pub const SHARED: u32 = 3;

pub fn renumber(module: Module) -> Module {
    extern "C" fn on_the_card(space: u32) -> u32 {
        match space {
            space::CONSTANT => GLOBAL,
            space::GENERIC => GENERIC,
            same => same,
        }
    }
    for inst in module.instructions() {
        if inst.is(LLVMLoad) && inst.operand(0).ty().address_space() == space::CONSTANT && !inst.is_volatile() {
            inst.set_metadata("invariant.load", Some(Value::md_node(&[])));
        }
    }
    module.with_address_spaces(on_the_card)
}

/// The card's conversions between shared and generic addresses add an offset, to a null pointer too.
///
/// Runs late, when only the casts that address-space inference could not remove are left.
pub fn keep_null_pointers(module: &Module) {
    for inst in module.functions().into_iter().flat_map(Value::instructions) {
        for (index, operand) in (0..).zip(inst.operands()) {
            if operand.is_const_expr() && operand.opcode() == Some(LLVMAddrSpaceCast) && operand.operand(0).is_zero() {
                inst.set_operand(index, operand.ty().zero());
            }
        }
        if inst.is(LLVMAddrSpaceCast) && [inst, inst.operand(0)].iter().any(|end| end.ty().address_space() == SHARED) {
            let (build, from) = (Builder::before(inst), inst.operand(0));
            let is_null = build.icmp(LLVMIntEQ, from, from.ty().zero());
            inst.replace_and_erase(build.select(is_null, inst.ty().zero(), build.pointer_cast(from, inst.ty())));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn casts_within_one_space_vanish_and_strings_stay() {
        // SAFETY: no handle is kept.
        unsafe { weft_llvm::with_context(renumber_a_module) }
    }

    fn renumber_a_module() {
        let module = Module::from_text(
            r#"@text = addrspace(2) constant [12 x i8] c"addrspace(4)"
            @null = addrspace(1) global ptr addrspace(4) addrspacecast (ptr null to ptr addrspace(4))
            define i8 @to(ptr %to, ptr addrspace(3) %addrspacecast) {
              %private = addrspacecast ptr %to to ptr addrspace(4)
              %local = addrspacecast ptr addrspace(3) %addrspacecast to ptr addrspace(4)
              call void @llvm.memcpy.p4.p4.i64(ptr addrspace(4) %private, ptr addrspace(4) %local, i64 8, i1 false)
              %byte = load i8, ptr addrspace(2) @text
              ret i8 %byte
            }"#,
        );
        let module = renumber(module.unwrap());
        module.verify().unwrap();
        let text = module.to_string();
        assert!(text.contains(r#"@text = addrspace(1) constant [12 x i8] c"addrspace(4)""#), "{text}");
        assert!(text.contains("global ptr null") && text.matches(" = addrspacecast").count() == 1, "{text}");
        assert!(text.contains("%local = addrspacecast ptr addrspace(3) %1 to ptr\n"), "{text}");
        assert!(text.contains("@llvm.memcpy.p0.p0.i64") && text.contains("!invariant.load"), "{text}");
    }
}
