//! Compiles each `cl/**/*.cl` to a unit of bitcode, and writes the index of the functions that the units define.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::{env, fs, thread};

/// The same target and address spaces as the front end's. Integers wrap and casts saturate, so that no argument makes
/// poison. LLVM's passes run apart: see [`OPT_FLAGS`].
const CLANG_FLAGS: &str = "-cc1 -triple nvptx64-nvidia-cuda -target-cpu sm_70 -target-feature +ptx70 \
    -ffake-address-space-map -cl-std=CL3.0 -cl-ext=+all -finclude-default-header -U__NVPTX__ -U__PTX__ -U__CUDA_ARCH__ \
    -D__IMAGE_SUPPORT__ -D__opencl_c_named_address_space_builtins -fblocks -fno-convergent-functions \
    -ffp-contract=off -cl-fp32-correctly-rounded-divide-sqrt -relaxed-aliasing \
    -fwrapv -fno-strict-float-cast-overflow -O2 -disable-llvm-passes \
    -Wall -Werror -Wno-unused-function -emit-llvm-bc";

/// No target takes part: NVPTX's alias analysis would take the generic address space for read-only memory.
const OPT_FLAGS: &str =
    "-mtriple=unknown-unknown-unknown -passes=default<O2> -vectorize-loops=false -vectorize-slp=false";

/// Runs a tool and returns what it printed.
fn run(command: &mut Command) -> String {
    let tool = command.get_program().to_owned();
    let output = command.output().unwrap_or_else(|error| panic!("{tool:?}: {error}; `./x build` installs it"));
    assert!(output.status.success(), "{tool:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn find_sources(directory: &Path, sources: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(directory).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            find_sources(&path, sources);
        } else if path.extension().is_some_and(|extension| extension == "cl") {
            sources.push(path);
        }
    }
}

/// Collects the text of `path` and of every file that it includes.
fn read_with_includes(path: &Path, files: &mut BTreeMap<PathBuf, String>) {
    let Ok(path) = path.canonicalize() else { return };
    if files.contains_key(&path) {
        return;
    }
    let text = fs::read_to_string(&path).unwrap();
    files.insert(path.clone(), text.clone());
    for line in text.lines().filter(|line| line.starts_with('#') && line.contains("include")) {
        if let Some(name) = line.split('"').nth(1) {
            read_with_includes(&path.with_file_name(name), files);
            read_with_includes(&Path::new("cl/include").join(name), files);
        }
    }
}

struct Compiler {
    /// Holds each unit under the hash of its inputs. Several checkouts may share it.
    cache: PathBuf,
    version: String,
    clang_headers: PathBuf,
}

impl Compiler {
    /// Returns the unit's bitcode file, beside which a `.names` file lists its functions.
    fn compile(&self, source: &Path) -> PathBuf {
        let mut files = BTreeMap::new();
        read_with_includes(source, &mut files);
        let mut hasher = DefaultHasher::new();
        (source, &self.version, CLANG_FLAGS, OPT_FLAGS, files.into_values().collect::<Vec<_>>()).hash(&mut hasher);
        let bitcode = self.cache.join(format!("{:016x}.bc", hasher.finish()));
        if bitcode.exists() {
            return bitcode;
        }

        let draft = |kind: &str| bitcode.with_extension(format!("{kind}.{}", std::process::id()));
        let (parsed, optimised, names) = (draft("parsed"), draft("optimised"), draft("names"));
        let mut clang = Command::new("clang-22");
        clang.args(CLANG_FLAGS.split_whitespace()).arg("-internal-isystem").arg(&self.clang_headers);
        run(clang.arg("-Icl/include").arg(source).arg("-o").arg(&parsed));
        run(Command::new("opt-22").args(OPT_FLAGS.split_whitespace()).arg(&parsed).arg("-o").arg(&optimised));
        let listing = run(Command::new("llvm-nm-22").args(["--defined-only", "--extern-only", "-j"]).arg(&optimised));
        fs::write(&names, listing).unwrap();
        fs::remove_file(parsed).unwrap();
        // The bitcode comes last, so that it marks a whole entry.
        fs::rename(names, bitcode.with_extension("names")).unwrap();
        fs::rename(optimised, &bitcode).unwrap();
        bitcode
    }
}

/// The Rust source of `UNITS` and of `SYMBOLS`, which is sorted by name.
fn index(units: &BTreeMap<PathBuf, PathBuf>) -> String {
    let mut text = String::from("static UNITS: &[Unit] = &[\n");
    let mut symbols = BTreeMap::new();
    for (unit, (source, bitcode)) in units.iter().enumerate() {
        let device = match source.iter().nth(1).and_then(|folder| folder.to_str()) {
            Some("cpu") => "Some(Device::Cpu)",
            Some("gpu") => "Some(Device::Gpu)",
            _ => "None",
        };
        writeln!(text, "Unit {{ device: {device}, bitcode: include_bytes!({bitcode:?}) }},").unwrap();
        for name in fs::read_to_string(bitcode.with_extension("names")).unwrap().lines() {
            if let Some((_, other)) = symbols.insert((name.to_owned(), device), (unit, source)) {
                panic!("{name} is defined in both {} and {}", other.display(), source.display());
            }
        }
    }
    text += "];\nstatic SYMBOLS: &[(&str, usize)] = &[\n";
    for ((name, _), (unit, _)) in symbols {
        writeln!(text, "({name:?}, {unit}),").unwrap();
    }
    text + "];\n"
}

fn main() {
    println!("cargo::rerun-if-changed=cl");
    println!("cargo::rerun-if-env-changed=WEFT_BUILTINS_CACHE");
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    let compiler = Compiler {
        cache: env::var_os("WEFT_BUILTINS_CACHE").map_or_else(|| out.clone(), PathBuf::from),
        version: run(Command::new("clang-22").arg("--version")),
        clang_headers: Path::new(run(Command::new("clang-22").arg("-print-resource-dir")).trim()).join("include"),
    };
    fs::create_dir_all(&compiler.cache).unwrap();

    let mut sources = Vec::new();
    find_sources(Path::new("cl"), &mut sources);
    let (pending, units) = (Mutex::new(sources), Mutex::new(BTreeMap::new()));
    let next = || pending.lock().unwrap().pop();
    thread::scope(|scope| {
        for _ in 0..env::var("NUM_JOBS").map_or(1, |jobs| jobs.parse().unwrap()) {
            scope.spawn(|| {
                while let Some(source) = next() {
                    let bitcode = compiler.compile(&source);
                    units.lock().unwrap().insert(source, bitcode);
                }
            });
        }
    });
    fs::write(out.join("index.rs"), index(&units.into_inner().unwrap())).unwrap();
}
