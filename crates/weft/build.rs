//! `cargo install` copies nothing but a package's programs, so there `weft` must carry the driver and the compiler.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() {
    println!("cargo::rustc-check-cfg=cfg(bundled)");
    println!("cargo::rerun-if-changed=build.rs");
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    // Cargo marks its own checkouts of a git repository with this file.
    if !workspace.join(".cargo-ok").exists() && env::var_os("CARGO_FEATURE_BUNDLE").is_none() {
        return;
    }
    println!("cargo::rerun-if-changed={}", workspace.join("crates").display());
    let target = PathBuf::from(env::var_os("OUT_DIR").expect("set by Cargo")).join("bundle");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--locked", "--package=weft-api", "--package=weft-compiler", "--target-dir"]);
    let profile = env::var("PROFILE").expect("set by Cargo");
    cargo.arg(&target).args((profile == "release").then_some("--release"));
    let status = cargo.current_dir(workspace).env_remove("CARGO_BUILD_TARGET").status();
    assert!(status.expect("running Cargo").success(), "the driver did not build; docs/install.md says what it needs");

    let built = target.join(profile);
    let mut identity = DefaultHasher::new();
    for name in ["libweft.so", "weft-compiler"] {
        fs::read(built.join(name)).expect("what Cargo has built").hash(&mut identity);
    }
    println!("cargo::rustc-cfg=bundled");
    println!("cargo::rustc-env=BUNDLE_DIRECTORY={}", built.display());
    println!("cargo::rustc-env=BUNDLE_IDENTITY={:016x}", identity.finish());
}
