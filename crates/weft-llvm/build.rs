//! Builds the C++ shim, and links LLVM statically, with the three targets that Weft uses.

mod llvm_config;

const COMPONENTS: &[&str] = &["x86", "aarch64", "nvptx", "passes", "linker", "irreader", "bitwriter", "bitreader"];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=shim.cpp");
    llvm_config::cpp_build().file("shim.cpp").compile("weft_llvm_shim");
    llvm_config::link(&[], COMPONENTS);
    // Of these only zlib is on every system, and an environment may put an older C++ library ahead of the system's.
    for library in ["z", "static:-bundle=zstd", "static:-bundle=stdc++"] {
        println!("cargo::rustc-link-lib={library}");
    }
}
