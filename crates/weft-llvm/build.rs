//! Links LLVM statically, with the two targets that Weft uses.

use std::process::Command;

const COMPONENTS: &[&str] = &["x86", "nvptx", "passes", "linker", "irreader", "bitwriter", "bitreader"];

fn llvm_config(args: &[&str]) -> String {
    let output = Command::new("llvm-config-22").arg("--link-static").args(args).output();
    let output = output.expect("llvm-config-22 is missing: install llvm-22-dev, as `./x build` does");
    assert!(output.status.success(), "llvm-config-22: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-search=native={}", llvm_config(&["--libdir"]));
    for library in llvm_config(&[&["--libs"], COMPONENTS].concat()).split_whitespace() {
        println!("cargo::rustc-link-lib=static:-bundle={}", library.trim_start_matches("-l"));
    }
    // Of these only zlib is on every system, and an environment may put an older C++ library ahead of the system's.
    for library in ["z", "static:-bundle=zstd", "static:-bundle=stdc++"] {
        println!("cargo::rustc-link-lib={library}");
    }
}
