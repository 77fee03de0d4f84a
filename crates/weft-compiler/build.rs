//! Builds the C++ shim, and links Clang and lld statically.

#[path = "../weft-llvm/llvm_config.rs"]
mod llvm_config;

const CLANG_LIBRARIES: &[&str] = &[
    "clangCodeGen",
    "clangFrontend",
    "clangDriver",
    "clangOptions",
    "clangParse",
    "clangSerialization",
    "clangSema",
    "clangAPINotes",
    "clangAnalysisLifetimeSafety",
    "clangAnalysis",
    "clangASTMatchers",
    "clangEdit",
    "clangAST",
    "clangLex",
    "clangBasic",
    "clangSupport",
    "lldELF",
    "lldCommon",
];

/// What those libraries need of LLVM.
const COMPONENTS: &[&str] = &[
    "coverage",
    "dtlto",
    "frontenddriver",
    "frontendhlsl",
    "frontendopenmp",
    "lto",
    "option",
    "plugins",
    "windowsdriver",
];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=shim");
    let targets = llvm_config::ask(&["--targets-built"]);
    let absent = targets.split_whitespace().filter(|target| !["X86", "AArch64", "NVPTX"].contains(target));
    let absent: Vec<_> = absent.map(|target| format!("ABSENT({target})")).collect();
    llvm_config::cpp_build()
        .define("WEFT_ABSENT_TARGETS", absent.join(" ").as_str())
        .files(["shim/clang.cpp", "shim/lld.cpp", "shim/nesting.cpp"])
        .compile("weft_shim");

    let directory = llvm_config::ask(&["--libdir"]);
    println!("cargo::rustc-env=CLANG_HEADERS={directory}/clang/22/include");
    llvm_config::link(CLANG_LIBRARIES, COMPONENTS);
    // At a fixed address LLVM's tables need no relocation, which is a good part of the time to start.
    println!("cargo::rustc-link-arg-bins=-no-pie");
}
