//! Asks `llvm-config` where LLVM is, for the build scripts of this crate and of `weft-compiler`.

use std::process::Command;

pub fn ask(args: &[&str]) -> String {
    let output = Command::new("llvm-config-22").arg("--link-static").args(args).output();
    let output = output.expect("llvm-config-22 is missing: install llvm-22-dev, as `./x build` does");
    assert!(output.status.success(), "llvm-config-22: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

/// In a cross build, where the other architecture's packages are unpacked. They are laid out as the host's are.
fn sysroot() -> String {
    println!("cargo::rerun-if-env-changed=WEFT_SYSROOT");
    std::env::var("WEFT_SYSROOT").unwrap_or_default()
}

/// Compiles C++ as LLVM's own was compiled.
pub fn cpp_build() -> cc::Build {
    let mut build = cc::Build::new();
    build
        .cpp(true)
        .cpp_link_stdlib(None)
        .compiler(format!("{}/clang++", ask(&["--bindir"])))
        .std("c++17")
        .flags(["-fno-exceptions", "-fno-rtti", "-isystem", &(sysroot() + &ask(&["--includedir"]))])
        .flag(format!("--sysroot={}/", sysroot()))
        .define("NDEBUG", None);
    build
}

/// Links `libraries` from LLVM's directory, and then its `components`, all statically.
pub fn link(libraries: &[&str], components: &[&str]) {
    println!("cargo::rustc-link-search=native={}{}", sysroot(), ask(&["--libdir"]));
    let flags = ask(&[&["--libs"], components].concat());
    // Polly is a package of its own, which nothing here uses.
    let needed =
        flags.split_whitespace().filter_map(|flag| flag.strip_prefix("-l")).filter(|name| !name.starts_with("Polly"));
    for library in libraries.iter().copied().chain(needed) {
        println!("cargo::rustc-link-lib=static:-bundle={library}");
    }
}
