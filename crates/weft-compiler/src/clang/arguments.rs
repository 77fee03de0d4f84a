//! The command line of `clang -cc1`.

use weft_abi::protocol::{Compile, CompileOptions, Dialect, Language};

use super::files::{EXTENSIONS_HEADER, HIDE_DEFINES_HEADER, SHOW_DEFINES_HEADER, SYSTEM_DIRECTORY};
use crate::portable;

/// How the built-in functions are declared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Declarations {
    /// From Clang's tables, each when its name is first used.
    OnDemand,
    /// The same, and the extensions that the tables lack.
    WithExtensions,
    /// The extensions and `opencl-c.h`, which takes far longer than most programs.
    All,
}

const ALWAYS: &[&str] = &[
    "-ffake-address-space-map",
    "-U__NVPTX__",
    "-U__PTX__",
    // No pass runs here. The level only makes Clang emit `inline` functions and leave out `optnone`.
    "-O2",
    "-discard-value-names",
    "-disable-lifetime-markers",
    // Real programs pun types and pass uninitialised values. Neither may become a wrong result.
    "-relaxed-aliasing",
    "-no-enable-noundef-analysis",
    // Casts saturate, also those that Clang folds itself.
    "-fno-strict-float-cast-overflow",
    "-fno-strict-return",
    // Neither device has wider numbers, or a library for complex ones.
    "-mlong-double-64",
    "-complex-range=improved",
    "-fno-threadsafe-statics",
    "-cl-kernel-arg-info",
    // No look at the disk that the source did not ask for, which would tie the cached result to one directory.
    "-nobuiltininc",
    "-nostdsysteminc",
    "-fshow-overloads=best",
    "-ferror-limit",
    "20",
    "-Wno-builtin-macro-redefined",
    "-Wno-cuda-compat",
];

/// Errors in recent Clang that other drivers accept.
const TOLERATED: &[&str] = &["incompatible-pointer-types", "int-conversion", "implicit-int", "return-mismatch"];

/// Clang's own extensions that a program may enable with a pragma.
const CLANG_EXTENSIONS: &[&str] =
    &["cl_clang_storage_class_specifiers", "__cl_clang_bitfields", "__cl_clang_non_portable_kernel_param_types"];

/// One way to compile a program.
#[derive(Clone, Copy)]
pub struct Attempt {
    pub language: Language,
    pub declarations: Declarations,
    /// Whether `asm` and `typeof` are keywords. OpenCL C does not reserve them, but programs for NVIDIA's cards use them.
    pub gnu_keywords: bool,
}

pub fn build(request: &Compile, Attempt { language: standard, declarations, gnu_keywords }: Attempt) -> Vec<String> {
    let options = &request.options;
    let mut line: Vec<String> = ALWAYS.iter().map(|&argument| argument.into()).collect();
    line.extend(["-triple", portable::TRIPLE, "-internal-isystem", SYSTEM_DIRECTORY].map(String::from));
    line.push(if gnu_keywords { "-fgnu-keywords" } else { "-fno-gnu-keywords" }.into());
    line.extend(["-include", HIDE_DEFINES_HEADER].map(String::from));
    let header = if declarations == Declarations::All { "opencl-c.h" } else { "opencl-c-base.h" };
    line.extend(["-include".into(), format!("{SYSTEM_DIRECTORY}/{header}")]);
    if declarations != Declarations::OnDemand {
        line.extend(["-include", EXTENSIONS_HEADER].map(String::from));
    }
    line.extend(["-include".into(), format!("{SYSTEM_DIRECTORY}/weft-prelude.h")]);
    line.extend(["-include", SHOW_DEFINES_HEADER].map(String::from));
    if declarations != Declarations::All {
        line.push("-fdeclare-opencl-builtins".into());
    }
    language(standard, &mut line);
    dialect(&request.dialect, standard, &mut line);
    switches(options, &mut line);
    if options.debug || options.describe_source {
        let working = String::from_utf8_lossy(&request.directory);
        line.push(format!("-fdebug-compilation-dir={}", request.source_directory.as_deref().unwrap_or(&working)));
        line.extend(["-main-file-name".into(), request.name.clone()]);
    }
    for define in &options.defines {
        line.extend(["-D".into(), define.clone()]);
    }
    // The request's headers appear in the working directory, and must be found before any other.
    let first = (!request.headers.is_empty()).then_some(".");
    for directory in first.into_iter().chain(options.include_directories.iter().map(String::as_str)).chain(["."]) {
        line.extend(["-I".into(), directory.into()]);
    }
    let is_option = request.name.starts_with('-');
    line.push(format!("{}{}", if is_option { "./" } else { "" }, request.name));
    line
}

fn language(language: Language, line: &mut Vec<String>) {
    let (kind, standard) = match language {
        Language::C(version) => ("cl", format!("CL{}.{}", version.min(300) / 100, version.min(300) / 10 % 10)),
        Language::Cpp(100) => ("clcpp", "CLC++1.0".into()),
        Language::Cpp(_) => ("clcpp", "CLC++2021".into()),
    };
    line.extend(["-x".into(), kind.into(), format!("-cl-std={standard}"), "-DCL_VERSION_3_1=310".into()]);
    // Clang does not know 3.1, which differs from 3.0 only in features that it does know.
    if let Language::C(version @ 301..) = language {
        line.extend(["-U__OPENCL_C_VERSION__".into(), format!("-D__OPENCL_C_VERSION__={version}")]);
    }
}

fn dialect(dialect: &Dialect, language: Language, line: &mut Vec<String>) {
    let has_feature_macros = !matches!(language, Language::C(..200));
    let features = dialect.features.iter().map(String::as_str);
    let features: Vec<_> = features.filter(|name| has_feature_macros || !name.starts_with("__opencl_c_")).collect();
    line.push(format!("-cl-ext=-all,+{}", [&features, CLANG_EXTENSIONS].concat().join(",+")));
    // Clang itself defines macros only for the extensions that change the language.
    line.extend(features.iter().map(|name| format!("-D{name}=1")));
    line.extend(dialect.macros.iter().map(|definition| format!("-D{definition}")));
}

fn switches(options: &CompileOptions, line: &mut Vec<String>) {
    let switches = [
        (options.single_precision_constant, "-cl-single-precision-constant"),
        (options.correctly_rounded_divide_sqrt, "-cl-fp32-correctly-rounded-divide-sqrt"),
        (options.mad_enable || options.unsafe_math || options.fast_relaxed_math, "-ffp-contract=fast"),
        (options.no_signed_zeros, "-cl-no-signed-zeros"),
        (options.unsafe_math, "-cl-unsafe-math-optimizations"),
        (options.finite_math_only, "-cl-finite-math-only"),
        (options.fast_relaxed_math, "-cl-fast-relaxed-math"),
        (options.no_warnings, "-w"),
        (options.warnings_are_errors, "-Werror"),
        (options.debug || options.describe_source, "-debug-info-kind=limited"),
        (options.debug || options.describe_source, "-dwarf-version=4"),
        (options.debug || options.describe_source, "-gembed-source"),
    ];
    line.extend(switches.into_iter().filter(|(on, _)| *on).map(|(_, switch)| switch.into()));
    if !options.warnings_are_errors {
        line.extend(TOLERATED.iter().map(|warning| format!("-Wno-error={warning}")));
    }
}
