//! From SPIR's address spaces to NVPTX's.
//!
//! Private (0), global (1) and local (3) keep their numbers. Generic (4) joins private in NVPTX's generic space, 0.
//! Constant (2) becomes global memory that is read through the non-coherent cache: the card's own constant bank
//! cannot hold a buffer, and is slow when lanes read different addresses.

use weft_llvm::names::*;
use weft_llvm::{Builder, Module, Value, space};

use crate::{Error, Result};

pub const GENERIC: u32 = 0;
pub const GLOBAL: u32 = 1;
pub const SHARED: u32 = 3;

/// LLVM's C API cannot change a value's type, so this goes through the module's text.
pub fn renumber(module: Module) -> Result<Module> {
    for inst in module.functions().into_iter().flat_map(Value::instructions) {
        if inst.is(LLVMLoad) && inst.operand(0).ty().address_space() == space::CONSTANT && !inst.is_volatile() {
            inst.set_metadata("invariant.load", Some(Value::md_node(&[])));
        }
    }
    let text = renumber_text(&module.to_string());
    drop(module);
    Module::from_text(&text).map_err(Error::Internal)
}

const CAST: &str = "addrspacecast ";
/// As long as [`CAST`], so that it can replace it in place.
const NO_CAST: &str = "bitcast       ";
const SPACE: &str = "addrspace(";

/// A cast whose destination type is still to come.
struct OpenCast {
    position: usize,
    depth: usize,
    from: u32,
}

fn renumber_text(mut rest: &str) -> String {
    let mut out = String::with_capacity(rest.len());
    let (mut casts, mut depth) = (Vec::<OpenCast>::new(), 0);
    while let Some(first) = rest.chars().next() {
        let length = match first {
            // LLVM escapes every quote inside a string.
            '"' => rest[1..].find('"').map_or(rest.len(), |end| end + 2),
            ';' => rest.find('\n').unwrap_or(rest.len()),
            '%' | '@' | '!' | 'a'..='z' | 'A'..='Z' | '_' => 1 + rest[1..].find(ends_word).unwrap_or(rest.len() - 1),
            other => other.len_utf8(),
        };
        if let Some((space, after)) = split_space(rest) {
            out.push_str(&format!("{SPACE}{space})"));
            rest = after;
            continue;
        }
        let (token, after) = rest.split_at(length);
        match token {
            "(" => depth += 1,
            ")" => depth -= 1,
            "addrspacecast" if after.starts_with(' ') => {
                let depth = depth + usize::from(after.starts_with(" ("));
                casts.push(OpenCast { position: out.len(), depth, from: space_of_type(after) });
            }
            "to" => {
                if let Some(cast) = casts.pop_if(|cast| cast.depth == depth)
                    && cast.from == space_of_type(after)
                {
                    out.replace_range(cast.position..cast.position + CAST.len(), NO_CAST);
                }
            }
            _ => {}
        }
        out.push_str(token);
        rest = after;
    }
    out
}

fn ends_word(character: char) -> bool {
    !(character.is_ascii_alphanumeric() || matches!(character, '_' | '.' | '$' | '-'))
}

/// If `text` starts with an address space: its new number, and what follows.
fn split_space(text: &str) -> Option<(u32, &str)> {
    let (number, rest) = text.strip_prefix(SPACE)?.split_once(')')?;
    let space = match number.parse().ok()? {
        space::CONSTANT => GLOBAL,
        space::GENERIC => GENERIC,
        same => same,
    };
    Some((space, rest))
}

/// The new address space of the pointer, or vector of pointers, whose type comes next.
fn space_of_type(text: &str) -> u32 {
    let after = text.split_once("ptr").map_or("", |(_, after)| after);
    after.strip_prefix(' ').and_then(split_space).map_or(GENERIC, |(space, _)| space)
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
        let module = renumber(module.unwrap()).unwrap();
        module.verify().unwrap();
        let text = module.to_string();
        assert!(text.contains(r#"@text = addrspace(1) constant [12 x i8] c"addrspace(4)""#), "{text}");
        assert!(text.contains("%private = bitcast ptr %to to ptr\n"), "{text}");
        assert!(text.contains("%local = addrspacecast ptr addrspace(3) %addrspacecast to ptr\n"), "{text}");
        assert!(text.contains("@llvm.memcpy.p0.p0.i64") && text.contains("!invariant.load"), "{text}");
    }
}
