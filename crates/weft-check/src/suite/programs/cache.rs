//! The kernel cache on disk.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{compilations, log_of, stored, storing};
use crate::prelude::*;

tests! {
    Process: a_warm_run_needs_no_compiler, racing_processes_compile_once, damaged_entries_are_made_again,
        an_unusable_directory_is_no_fault, a_changed_header_is_noticed, a_changed_target_is_noticed;
}

/// In a further process, builds and runs a kernel and returns true.
fn is_worker() -> bool {
    let cl = open();
    cl.require_weft();
    role().inspect(|_| assert_eq!(stored(&cl, &cl.build(&storing(77), "")), 77)).is_some()
}

fn worker() -> Command {
    let mut command = rerun("worker");
    command.env_remove("WEFT_CACHE_DIR").env_remove("WEFT_CACHE_SIZE");
    command
}

fn entries() -> Vec<PathBuf> {
    fs::read_dir(scratch().join("cache/weft")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn a_warm_run_needs_no_compiler() {
    if !is_worker() {
        assert!(compilations(&log_of(&mut worker())) > 0);
        assert_eq!(compilations(&log_of(worker().current_dir("/"))), 0);
    }
}

fn racing_processes_compile_once() {
    if !is_worker() {
        let alone = compilations(&log_of(worker().env("WEFT_CACHE_SIZE", "0")));
        let together = process::in_parallel(&[(); 4], 4, |()| compilations(&log_of(&mut worker())));
        assert_eq!(together.into_iter().sum::<usize>(), alone);
    }
}

fn damaged_entries_are_made_again() {
    if is_worker() {
        return;
    }
    let cold = compilations(&log_of(&mut worker()));
    let damages: [fn(&mut Vec<u8>); 3] = [Vec::clear, |bytes| bytes.truncate(bytes.len() / 2), |bytes| bytes.reverse()];
    for damage in damages {
        for path in entries() {
            let mut bytes = fs::read(&path).unwrap();
            damage(&mut bytes);
            fs::write(path, bytes).unwrap();
        }
        assert_eq!(compilations(&log_of(&mut worker())), cold);
    }
    assert_eq!(compilations(&log_of(&mut worker())), 0);
}

fn an_unusable_directory_is_no_fault() {
    use std::os::unix::process::CommandExt;
    if is_worker() {
        return;
    }
    let file = scratch().join("file");
    fs::write(&file, "mine").unwrap();
    log_of(worker().env("XDG_CACHE_HOME", &file));
    assert_eq!(fs::read(&file).unwrap(), b"mine");

    // With no room for a ledger, every write fails, as on a full or read-only disk.
    fs::create_dir_all(scratch().join("cache/weft/ledger")).unwrap();
    log_of(&mut worker());
    assert_eq!(entries().len(), 1);

    let mut generous = worker();
    // SAFETY: `umask` is async-signal-safe.
    unsafe { generous.pre_exec(|| Ok(_ = libc::umask(0))) };
    log_of(generous.env("XDG_CACHE_HOME", scratch().join("other")));
    let permissions = fs::metadata(scratch().join("other/weft")).unwrap().permissions();
    assert_eq!(std::os::unix::fs::PermissionsExt::mode(&permissions) & 0o077, 0);
}

fn a_changed_header_is_noticed() {
    let cl = open();
    cl.require_weft();
    let source = format!("#include <n.h>\n{}", storing("N + M"));
    let value = |m: i32| stored(&cl, &cl.build(&source, &format!("-I near -I far -D M={m}")));
    let define = |directory: &str, n: i32| {
        fs::create_dir_all(directory).unwrap();
        fs::write(Path::new(directory).join("n.h"), format!("#define N {n}\n")).unwrap();
    };
    std::env::set_current_dir(scratch()).unwrap();
    define("far", 10);
    assert_eq!([value(0), value(0), value(1)], [10, 10, 11]);
    define("far", 20);
    assert_eq!(value(0), 20, "a header of the same size changed");
    define("near", 30);
    assert_eq!(value(0), 30, "a header appeared earlier on the path");
    define("other/far", 40);
    std::env::set_current_dir("other").unwrap();
    assert_eq!(value(0), 40, "the working directory changed");
    fs::remove_file("far/n.h").unwrap();
    assert!(cl.try_build(&source, "-I near -I far -D M=0").is_err());
}

fn a_changed_target_is_noticed() {
    if !is_worker() {
        open().require_cpu();
        log_of(worker().env("WEFT_LANES", "4"));
        assert!(compilations(&log_of(worker().env("WEFT_LANES", "8"))) > 0);
    }
}
