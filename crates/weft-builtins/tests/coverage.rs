//! Every function that a program can call has a definition.

use std::collections::BTreeSet;
use std::process::Command;

use weft_builtins::{Device, Signature, provides};

/// Parts of the names of what Clang's header declares and no device advertises.
const NOT_OFFERED: &[&str] = &["amd_", "arm_", "_avc_", "_ime_", "bfloat16", "block_prefetch", "msaa"];

/// The symbols that Clang's header and Weft's own declare.
fn declared_symbols() -> BTreeSet<String> {
    let flags = "-x cl -target nvptx64-nvidia-cuda -cl-std=CL3.0 -cl-no-stdinc -include opencl-c.h -fsyntax-only \
        -D__opencl_c_named_address_space_builtins -Xclang -cl-ext=+all -Xclang -ffake-address-space-map \
        -Xclang -ast-dump=json cl/include/extensions.h";
    let output = Command::new("clang-22").args(flags.split_whitespace()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let json = String::from_utf8(output.stdout).unwrap();
    let names = json.split("\"mangledName\": \"").skip(1).filter_map(|rest| rest.split('"').next());
    names.filter(|name| name.starts_with("_Z")).map(str::to_owned).collect()
}

#[test]
fn each_declared_function_is_provided_on_each_device() {
    // SAFETY: no handle is kept.
    unsafe { weft_llvm::with_context(look_for_each_function) }
}

fn look_for_each_function() {
    let mut symbols = declared_symbols();
    symbols.retain(|symbol| !NOT_OFFERED.iter().any(|part| symbol.contains(part)));
    // A slip in Clang's header.
    symbols.retain(|symbol| !(symbol.contains("block_write") && symbol.contains("image2d_ro")));
    assert!(symbols.len() > 10_000, "only {} symbols were found", symbols.len());
    for device in [Device::Cpu, Device::Gpu] {
        let mut missing: Vec<_> = symbols.iter().filter(|symbol| !provides(symbol, device)).collect();
        missing.dedup_by_key(|symbol| Signature::parse(symbol).map(|signature| signature.name));
        assert!(missing.is_empty(), "{device:?} lacks these, and maybe further overloads of them: {missing:?}");
    }
}
