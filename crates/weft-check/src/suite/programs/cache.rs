//! The kernel cache on disk.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{compilations, log_of, stored, storing};
use crate::prelude::*;

tests! {
    Process: a_warm_run_needs_no_compiler, racing_processes_compile_once, damaged_entries_are_made_again,
        an_unusable_directory_is_no_fault, a_changed_header_is_noticed, a_changed_target_is_noticed,
        a_changed_compiler_is_noticed, a_killed_writer_leaves_no_entry, a_full_disk_is_no_fault,
        a_read_only_cache_is_used, a_noexec_cache_is_used, a_source_for_debuggers_may_be_the_first_entry;
}

/// In a further process, builds and runs a kernel and returns true.
fn is_worker() -> bool {
    let cl = open_weft();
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
    if is_worker() {
        return;
    }
    let file = scratch().join("file");
    fs::write(&file, "mine").unwrap();
    log_of(worker().env("XDG_CACHE_HOME", &file));
    assert_eq!(fs::read(&file).unwrap(), b"mine");

    let mut generous = worker();
    // SAFETY: `umask` is async-signal-safe.
    unsafe { generous.pre_exec(|| Ok(_ = libc::umask(0))) };
    log_of(generous.env("XDG_CACHE_HOME", scratch().join("other")));
    let permissions = fs::metadata(scratch().join("other/weft")).unwrap().permissions();
    assert_eq!(permissions.mode() & 0o077, 0);
}

fn a_changed_header_is_noticed() {
    let cl = open_weft();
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
        for isa in Target::host_isas() {
            assert!(compilations(&log_of(worker().env("WEFT_LANES", "2").env("WEFT_ISA", isa))) > 0, "{isa}");
        }
    }
}

/// A copy of the driver gets a script for its compiler, which is then replaced.
fn a_changed_compiler_is_noticed() {
    if is_worker() {
        return;
    }
    open().build(&storing(1), "");
    let compiler = fs::read_link(format!("/proc/{}/exe", system::children()[0])).unwrap();
    let maps = String::from_utf8_lossy(&fs::read("/proc/self/maps").unwrap()).into_owned();
    let line = maps.lines().find(|line| line.contains("/libweft.so")).unwrap();
    let (library, script) = (scratch().join("libweft.so"), scratch().join("weft-compiler"));
    fs::copy(&line[line.find('/').unwrap()..], &library).unwrap();
    let vendors = Vendors::naming(&library).unwrap();
    let compilations_of_a_run = || {
        let mut command = worker();
        Vendors::select(&mut command, vendors.path());
        compilations(&log_of(command.env("REAL_COMPILER", &compiler)))
    };
    let counts = [1, 2].map(|version| {
        fs::write(&script, format!("#!/bin/sh\nexec \"$REAL_COMPILER\" # {version}\n")).unwrap();
        fs::set_permissions(&script, fs::Permissions::from_mode(0o700)).unwrap();
        [compilations_of_a_run(), compilations_of_a_run()]
    });
    assert!(counts[0][0] > 0 && counts == [[counts[0][0], 0]; 2], "{counts:?}");
}

/// The system kills the first worker as it is about to give an entry its name, with that entry's lock in hand.
fn a_killed_writer_leaves_no_entry() {
    if is_worker() {
        return;
    }
    let step = |code: u32, k: u32, jt: u8| libc::sock_filter { code: code as u16, jt, jf: 0, k };
    let if_call = |number: libc::c_long, skip| step(libc::BPF_JMP | libc::BPF_JEQ, number as u32, skip);
    let mut filter = [
        step(libc::BPF_LD | libc::BPF_ABS, 0, 0),
        #[cfg(target_arch = "x86_64")]
        if_call(libc::SYS_rename, 3),
        if_call(libc::SYS_renameat, 2),
        if_call(libc::SYS_renameat2, 1),
        step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
        step(libc::BPF_RET, libc::SECCOMP_RET_KILL_PROCESS, 0),
    ];
    let mut doomed = worker();
    // SAFETY: these are plain system calls, and the filter outlives the one that reads it.
    unsafe {
        doomed.pre_exec(move || {
            let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
            libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1u64, 0u64, 0u64, 0u64);
            match libc::prctl(libc::PR_SET_SECCOMP, u64::from(libc::SECCOMP_MODE_FILTER), &program) {
                0 => Ok(()),
                _ => Err(std::io::Error::last_os_error()),
            }
        })
    };
    let end = doomed.status().unwrap_or_else(|error| skip(format_args!("needs seccomp: {error}")));
    assert_eq!(end.signal(), Some(libc::SIGSYS));
    let kinds: Vec<_> = entries().iter().filter_map(|path| path.extension().map(ToOwned::to_owned)).collect();
    assert_eq!(kinds, ["part"]);
    assert!(compilations(&log_of(&mut worker())) > 0);
    assert_eq!(compilations(&log_of(&mut worker())), 0);
}

/// Puts the cache on a small file system of its own, unless this is a worker, which has then done its work.
fn own_disk(flags: libc::c_ulong) -> Option<(system::PrivateMounts, PathBuf)> {
    let disk = role().is_none().then(|| {
        let (mounts, directory) = (system::PrivateMounts::enter(), scratch().join("cache"));
        fs::create_dir_all(&directory).unwrap();
        mounts.tmpfs(&directory, flags);
        (mounts, directory)
    });
    is_worker();
    disk
}

fn a_full_disk_is_no_fault() {
    let Some((_, directory)) = own_disk(0) else { return };
    let filler = directory.join("filler");
    assert_eq!(fs::write(&filler, vec![1; 2 << 20]).unwrap_err().kind(), std::io::ErrorKind::StorageFull);
    let (filler, cold) = (fs::File::options().write(true).open(filler).unwrap(), compilations(&log_of(&mut worker())));
    assert_eq!(compilations(&log_of(&mut worker())), cold);
    // Room comes a page at a time, so that writes fail part of the way.
    while compilations(&log_of(&mut worker())) > 0 {
        assert!(entries().iter().all(|path| path.extension().is_none_or(|kind| kind != "part")));
        filler.set_len(filler.metadata().unwrap().len() - 4096).unwrap();
    }
}

fn a_read_only_cache_is_used() {
    let Some((mounts, directory)) = own_disk(0) else { return };
    log_of(&mut worker());
    mounts.tmpfs(&directory, libc::MS_REMOUNT | libc::MS_RDONLY);
    assert_eq!(compilations(&log_of(&mut worker())), 0);
    let cl = open();
    assert_eq!(stored(&cl, &cl.build(&storing(78), "")), 78);
}

fn a_noexec_cache_is_used() {
    if own_disk(libc::MS_NOEXEC).is_some() {
        assert!(compilations(&log_of(&mut worker())) > 0);
        assert_eq!(compilations(&log_of(&mut worker())), 0);
    }
}

fn a_source_for_debuggers_may_be_the_first_entry() {
    let cl = open_weft();
    if role().is_some() {
        return drop(cl.build(&storing(5), "-g"));
    }
    log_of(&mut worker());
    let sources: Vec<_> =
        entries().iter().filter_map(|path| fs::read_to_string(path.join("program.cl")).ok()).collect();
    assert_eq!(sources, [storing(5)]);
}
