//! What the cache must not hold, and whose word the driver must not take.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, chown};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{compilations, log_of, stored, storing};
use crate::prelude::*;

tests! {
    Process: nothing_on_disk_depends_on_an_argument, sizes_are_remembered, another_format_is_removed,
        a_set_id_process_ignores_its_environment, root_leaves_nothing_in_another_home;
}

const ITEMS: usize = 1 << 14;
const NOBODY: u32 = 65534;

const ENCRYPT: &str =
    "kernel void encrypt(global uint *data, uint count, ulong key, uint pin, uchar letter, float2 gain) {
    uint i = get_global_id(0), x = data[i];
    for (int round = 0; round < 50; round++) x = (x ^ (uint)(key >> round)) * pin + letter;
    if (i < count) data[i] = x + (gain.x > 1);
}";

/// In a further process, whose role is a secret number, launches until the log says that the kernel is specialised.
fn encrypt_until_hot(secret: u64) {
    let cl = open_weft();
    let (kernel, data) = (cl.kernel(ENCRYPT), cl.zeroed::<u32>(ITEMS));
    let key = secret.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    kernel.set_args(&[&data, &(ITEMS as u32), &key, &(secret as u32), &(secret as u8), &[secret as f32; 2]]);
    let always = std::env::var_os("WEFT_SPECIALISE").is_some_and(|policy| policy == "always");
    loop {
        cl.queue.launch(&kernel, ITEMS, &[]).wait();
        if always || fs::read_to_string(scratch().join("log")).unwrap().contains("is specialised") {
            return;
        }
    }
}

/// Runs [`encrypt_until_hot`] with its cache in `directory`, and returns its log.
fn encrypt(secret: u64, directory: &Path, variables: &[(&str, &str)]) -> String {
    let (log, mut command) = (scratch().join("log"), rerun(&secret.to_string()));
    command.env("WEFT_CACHE_DIR", directory).env("WEFT_LOG", "1").env("WEFT_SPECIALISE", "hot");
    let status = command.envs(variables.iter().copied()).stderr(fs::File::create(&log).unwrap()).status().unwrap();
    let log = fs::read_to_string(log).unwrap();
    assert!(status.success(), "{log}");
    log
}

fn is_encrypter() -> bool {
    open_weft().require_no_sanitizer();
    role().inspect(|secret| encrypt_until_hot(secret.parse().unwrap())).is_some()
}

/// The hash of each file, by name.
fn contents(directory: &Path) -> BTreeMap<std::ffi::OsString, u64> {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    let hash = |path| BuildHasherDefault::<DefaultHasher>::default().hash_one(fs::read::<PathBuf>(path).unwrap());
    fs::read_dir(directory).unwrap().flatten().map(|file| (file.file_name(), hash(file.path()))).collect()
}

fn nothing_on_disk_depends_on_an_argument() {
    if is_encrypter() {
        return;
    }
    let caches = |variable: (&str, &str)| {
        [4711, 1234].map(|secret| {
            let directory = scratch().join(format!("{}-{secret}", variable.1));
            encrypt(secret, &directory, &[variable]);
            contents(&directory)
        })
    };
    for policy in ["hot", "always"] {
        let [one, other] = caches(("WEFT_SPECIALISE", policy));
        assert_eq!(one, other, "{policy}");
    }
    let [one, other] = caches(("WEFT_CACHE_ARGUMENTS", "all"));
    assert_ne!(one, other);
}

fn sizes_are_remembered() {
    if is_encrypter() {
        return;
    }
    let assumptions = |log: &str| -> usize {
        log.split_once("is specialised on ").unwrap().1.split_once(' ').unwrap().0.parse().unwrap()
    };
    for (kept, forgotten) in [("sizes", 3), ("none", 4), ("all", 0)] {
        let [first, later] = [(); 2].map(|()| encrypt(4711, &scratch().join(kept), &[("WEFT_CACHE_ARGUMENTS", kept)]));
        assert_eq!((assumptions(&later), compilations(&later)), (assumptions(&first) - forgotten, 0), "{kept}");
    }
}

/// In a further process, builds and runs a kernel and returns true.
fn is_worker() -> bool {
    role().inspect(|_| run_kernel(&open_weft())).is_some()
}

fn run_kernel(cl: &Cl) {
    assert_eq!(stored(cl, &cl.build(&storing(77), "")), 77);
}

/// Format 1 had only a count in its ledger, and kept every argument.
fn another_format_is_removed() {
    if is_worker() {
        return;
    }
    open_weft();
    let directory = scratch().join("old");
    let [entry, notes] = [&format!("{}.entry", "a".repeat(64)), "notes"].map(|name| directory.join(name));
    fs::create_dir(&directory).unwrap();
    fs::set_permissions(&directory, fs::Permissions::from_mode(0o700)).unwrap();
    for path in [&entry, &notes, &directory.join("ledger")] {
        fs::write(path, 4096u64.to_le_bytes()).unwrap();
    }
    log_of(rerun("worker").env("WEFT_CACHE_DIR", &directory));
    assert!(!entry.exists() && notes.exists());
}

fn require_root() {
    if raw!(libc::geteuid()) != 0 || chown(tempfile::tempdir().unwrap().path(), Some(NOBODY), None).is_err() {
        skip("needs root");
    }
}

fn a_set_id_process_ignores_its_environment() {
    let outputs = scratch().join("outputs");
    if role().is_some() {
        // Loaders ignore their own variables in such a process, so this one becomes set-id once it has the driver.
        let platforms = Platform::all().unwrap();
        assert_eq!(raw!(libc::setreuid(NOBODY, 0)), 0);
        let cl = open();
        assert_ne!(cl.device.info::<u32>(CL_DEVICE_MAX_COMPUTE_UNITS), 777);
        drop(platforms);
        return run_kernel(&cl);
    }
    open_weft().require_cpu();
    require_root();
    fs::create_dir(&outputs).unwrap();
    let record = tempfile::NamedTempFile::new().unwrap();
    let mut command = rerun("set-id");
    for name in ["WEFT_CACHE_DIR", "XDG_CACHE_HOME", "HOME", "WEFT_DUMP", "TMPDIR"] {
        command.env(name, &outputs);
    }
    command.env("WEFT_RECORD", record.path()).env("WEFT_THREADS", "777").env("WEFT_COMPILER_TIME_LIMIT", "0.000001");
    assert_eq!(log_of(&mut command), "");
    assert_eq!((contents(&outputs).len(), fs::read(record.path()).unwrap().len()), (0, 0));
}

/// As under `sudo -E`.
fn root_leaves_nothing_in_another_home() {
    if is_worker() {
        return;
    }
    open_weft();
    require_root();
    let home = scratch().join("home");
    fs::create_dir(&home).unwrap();
    chown(&home, Some(NOBODY), Some(NOBODY)).unwrap();
    let worker = |name: &str, value: PathBuf| -> Command {
        let mut command = rerun("worker");
        command.env_remove("WEFT_CACHE_DIR").env_remove("XDG_CACHE_HOME").env(name, value);
        // NVIDIA's driver has a cache of its own.
        command.env("CUDA_CACHE_DISABLE", "1");
        command
    };
    for (name, value) in [("HOME", ""), ("XDG_CACHE_HOME", "cache"), ("WEFT_CACHE_DIR", "deep/weft")] {
        assert!(log_of(&mut worker(name, home.join(value))).contains("is not used"));
        assert_eq!(fs::read_dir(&home).unwrap().count(), 0, "{name}");
    }
}
