//! Builds the C++ shim, and links Clang and lld statically.

use std::process::Command;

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

fn llvm_config(args: &[&str]) -> String {
    let output = Command::new("llvm-config-22").arg("--link-static").args(args).output();
    let output = output.expect("llvm-config-22 is missing: install llvm-22-dev, as `./x build` does");
    assert!(output.status.success(), "llvm-config-22: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=shim");
    let targets = llvm_config(&["--targets-built"]);
    let absent = targets.split_whitespace().filter(|target| !["X86", "NVPTX"].contains(target));
    let absent: Vec<_> = absent.map(|target| format!("ABSENT({target})")).collect();
    cc::Build::new()
        .cpp(true)
        .cpp_link_stdlib(None)
        .compiler(format!("{}/clang++", llvm_config(&["--bindir"])))
        .std("c++17")
        .flags(["-fno-exceptions", "-fno-rtti", "-isystem", &llvm_config(&["--includedir"])])
        .define("NDEBUG", None)
        .define("WEFT_ABSENT_TARGETS", absent.join(" ").as_str())
        .files(["shim/clang.cpp", "shim/lld.cpp"])
        .compile("weft_shim");

    let directory = llvm_config(&["--libdir"]);
    println!("cargo::rustc-env=CLANG_HEADERS={directory}/clang/22/include");
    println!("cargo::rustc-link-search=native={directory}");
    let llvm = llvm_config(&[&["--libs"], COMPONENTS].concat());
    let llvm = llvm.split_whitespace().filter_map(|flag| flag.strip_prefix("-l"));
    for library in CLANG_LIBRARIES.iter().copied().chain(llvm.filter(|name| !name.starts_with("Polly"))) {
        println!("cargo::rustc-link-lib=static:-bundle={library}");
    }
    // At a fixed address LLVM's tables need no relocation, which is a good part of the time to start.
    println!("cargo::rustc-link-arg-bins=-no-pie");
}
