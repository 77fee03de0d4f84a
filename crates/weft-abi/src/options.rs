//! The option strings of `clBuildProgram`, `clCompileProgram` and `clLinkProgram`.

use crate::protocol::{CompileOptions, Language};

/// The longest option string, in bytes.
pub const MAX_LENGTH: usize = 1 << 20;

/// The starts of options that tune other vendors' compilers. Programs pass them blindly, so they only get a warning.
const FOREIGN: &[&str] = &[
    "-cl-amd-",
    "-cl-arm-",
    "-cl-ext-",
    "-cl-img-",
    "-cl-intel-",
    "-cl-nv-",
    "-cl-qcom-",
    "-cl-no-prera-",
    "-cl-auto-vectorize-",
    "-auto-prefetch-level",
    "-ze-",
    "-nv-",
    "-qcom-",
    "-save-temps",
    "-legacy",
    "-gline-",
    "-profiling",
    "--nv-",
    "-O",
    "-W",
    "-fno-",
    "-fbin-",
    "-ffast-",
    "-ffp-",
    "-funroll-",
    "-fkernel-",
];

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OptionError {
    #[error("the options are {0} bytes long, over the limit of {MAX_LENGTH}")]
    TooLong(usize),
    #[error("the option '{0}' is unknown")]
    Unknown(String),
    #[error("the option '{0}' needs an argument")]
    MissingArgument(String),
    #[error("'-cl-std={0}' names no supported language: use CL1.0 to CL3.1, CLC++, CLC++1.0 or CLC++2021")]
    Language(String),
    #[error("the option '{0}' does not take '{1}'")]
    BadArgument(String, String),
    #[error("the option '-enable-link-options' needs '-create-library'")]
    LinkOptionsWithoutLibrary,
}

/// Checked options, and what the build log should say about them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parsed<T> {
    pub options: T,
    pub warnings: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LinkOptions {
    pub create_library: bool,
}

/// Reads the options of a build or a compilation.
pub fn parse_compile(text: &str) -> Result<Parsed<CompileOptions>, OptionError> {
    compile_from_words(split(text)?)
}

/// The same, for options that a shell has already split.
pub fn compile_from_words(words: impl IntoIterator<Item = String>) -> Result<Parsed<CompileOptions>, OptionError> {
    let mut words = words.into_iter().peekable();
    let mut options = CompileOptions::default();
    let mut warnings = String::new();
    while let Some(word) = words.next() {
        if let Some(flag) = flag(&mut options, &word) {
            *flag = true;
        } else if let Some(name) = word.strip_prefix("-cl-std=") {
            (options.language, options.names_language) = (language(name)?, true);
        } else if let Some((name @ ("-D" | "-I" | "-U"), joined)) = word.split_at_checked(2) {
            let argument = if joined.is_empty() { words.next() } else { Some(joined.to_owned()) };
            let argument = argument.ok_or_else(|| OptionError::MissingArgument(name.to_owned()))?;
            match name {
                "-D" => options.defines.push(argument),
                "-I" => options.include_directories.push(argument),
                _ => options.defines.retain(|define| define.split(['=', '(']).next() != Some(&argument)),
            }
        } else if let Some(count) = argument_of("-cl-nv-maxrregcount", &word, &mut words)? {
            let refusal = || OptionError::BadArgument("-cl-nv-maxrregcount".into(), count.clone());
            options.max_registers = Some(count.parse().map_err(|_| refusal())?);
        } else if let Some(kind) = argument_of("-x", &word, &mut words)? {
            match (kind.as_str(), options.language) {
                ("cl", _) | ("clc++" | "clcpp", Language::Cpp(_)) => {}
                ("clc++" | "clcpp", _) => (options.language, options.names_language) = (Language::Cpp(100), true),
                _ => return Err(OptionError::BadArgument("-x".into(), kind)),
            }
        } else if argument_of("-s", &word, &mut words)?.is_some() {
            // It names the source's file for a debugger. Under `-g` Weft writes a file of its own.
        } else if FOREIGN.iter().any(|start| word.starts_with(start)) {
            warnings += &format!("warning: the option '{word}' is for another compiler and has no effect\n");
            // Some take a number as a word of its own.
            words.next_if(|next| next.bytes().all(|byte| byte.is_ascii_digit()));
        } else if !matches!(&*word, "-cl-strict-aliasing" | "-cl-no-subgroup-ifp") {
            return Err(OptionError::Unknown(word));
        }
    }
    options.finite_math_only |= options.fast_relaxed_math;
    options.unsafe_math |= options.fast_relaxed_math;
    options.no_signed_zeros |= options.unsafe_math;
    options.mad_enable |= options.unsafe_math;
    options.denorms_are_zero |= options.unsafe_math;
    if options.no_warnings {
        warnings.clear();
    }
    Ok(Parsed { options, warnings })
}

/// If `word` is the option `name`: what follows its `=`, or else the next word.
fn argument_of(name: &str, word: &str, rest: &mut impl Iterator<Item = String>) -> Result<Option<String>, OptionError> {
    match word.strip_prefix(name) {
        Some("") => rest.next().map(Some).ok_or_else(|| OptionError::MissingArgument(name.to_owned())),
        joined => Ok(joined.and_then(|joined| joined.strip_prefix('=')).map(str::to_owned)),
    }
}

/// Reads the options of a link.
///
/// A linker may ignore the maths options, and programs often pass it all their compiler options, so those are only
/// checked.
pub fn parse_link(text: &str) -> Result<Parsed<LinkOptions>, OptionError> {
    let mut words = split(text)?;
    let mut take = |name: &str| words.extract_if(.., |word| word == name).count() > 0;
    let create_library = take("-create-library");
    if take("-enable-link-options") && !create_library {
        return Err(OptionError::LinkOptionsWithoutLibrary);
    }
    Ok(Parsed { options: LinkOptions { create_library }, warnings: compile_from_words(words)?.warnings })
}

fn flag<'a>(options: &'a mut CompileOptions, word: &str) -> Option<&'a mut bool> {
    Some(match word {
        "-cl-single-precision-constant" => &mut options.single_precision_constant,
        "-cl-denorms-are-zero" => &mut options.denorms_are_zero,
        "-cl-fp32-correctly-rounded-divide-sqrt" => &mut options.correctly_rounded_divide_sqrt,
        "-cl-opt-disable" => &mut options.opt_disable,
        "-cl-mad-enable" => &mut options.mad_enable,
        // OpenCL 1.2 spells the linker's option with an "e".
        "-cl-no-signed-zeros" | "-cl-no-signed-zeroes" => &mut options.no_signed_zeros,
        "-cl-unsafe-math-optimizations" => &mut options.unsafe_math,
        "-cl-finite-math-only" => &mut options.finite_math_only,
        "-cl-fast-relaxed-math" => &mut options.fast_relaxed_math,
        "-cl-uniform-work-group-size" => &mut options.uniform_work_group_size,
        "-cl-kernel-arg-info" => &mut options.kernel_arg_info,
        "-cl-nv-verbose" => &mut options.report_resources,
        "-w" => &mut options.no_warnings,
        "-Werror" => &mut options.warnings_are_errors,
        "-g" => &mut options.debug,
        _ => return None,
    })
}

fn language(name: &str) -> Result<Language, OptionError> {
    Ok(match &*name.to_ascii_uppercase() {
        "CL1.0" => Language::C(100),
        "CL1.1" => Language::C(110),
        "CL1.2" => Language::C(120),
        "CL2.0" => Language::C(200),
        "CL3.0" => Language::C(300),
        "CL3.1" => Language::C(310),
        "CLC++" | "CLC++1.0" => Language::Cpp(100),
        "CLC++2021" => Language::Cpp(202100),
        _ => return Err(OptionError::Language(name.to_owned())),
    })
}

/// Cuts at white space outside double quotes. A backslash protects a quote, a space or another backslash.
///
/// Single quotes are ordinary characters, as in `-DSEPARATOR='x'`.
pub fn split(text: &str) -> Result<Vec<String>, OptionError> {
    if text.len() > MAX_LENGTH {
        return Err(OptionError::TooLong(text.len()));
    }
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quoted = false;
    let mut characters = text.trim_start_matches('\u{feff}').chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '"' => {
                quoted = !quoted;
                word.get_or_insert_default();
            }
            '\\' => {
                let protected = characters.next_if(|next| matches!(next, '"' | ' ' | '\\'));
                word.get_or_insert_default().push(protected.unwrap_or('\\'));
            }
            _ if character.is_ascii_whitespace() && !quoted => words.extend(word.take()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    Ok(words)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn quotes_keep_paths_and_definitions_whole() {
        let text = "-I \"my headers\" -Ilib-g-w\r\n-D A=1 -DB=\"x y\" -DC=\\\"s\\n\\\" -DD='c' -DE(x)=#x -UA";
        let options = parse_compile(text).unwrap().options;
        assert_eq!(options.include_directories, ["my headers", "lib-g-w"]);
        assert_eq!(options.defines, ["B=x y", "C=\"s\\n\"", "D='c'", "E(x)=#x"]);
        assert!(!options.debug && !options.no_warnings);
    }

    #[test]
    fn relaxed_maths_implies_its_parts() {
        let options = parse_compile("-cl-fast-relaxed-math").unwrap().options;
        assert!(options.finite_math_only && options.unsafe_math && options.mad_enable && options.no_signed_zeros);
    }

    #[test]
    fn other_vendors_options_only_warn() {
        let parsed = parse_compile("-cl-nv-opt-level 3 -O3 -Werror").unwrap();
        assert_eq!(parsed.warnings.lines().count(), 2);
        assert_eq!(parsed.options, CompileOptions { warnings_are_errors: true, ..CompileOptions::default() });
        assert_eq!(parse_compile("-O3 -w").unwrap().warnings, "");
    }

    #[test]
    fn options_take_their_arguments() {
        for text in ["-cl-nv-maxrregcount=32 -g -s kernel.cl", "-x cl -cl-nv-maxrregcount 32 -g"] {
            let options = CompileOptions { max_registers: Some(32), debug: true, ..CompileOptions::default() };
            assert_eq!(parse_compile(text), Ok(Parsed { options, warnings: String::new() }));
        }
        assert_eq!(parse_compile("-x clc++").unwrap().options.language, Language::Cpp(100));
        assert_eq!(parse_compile("-x spir"), Err(OptionError::BadArgument("-x".into(), "spir".into())));
        assert_eq!(parse_compile("-s"), Err(OptionError::MissingArgument("-s".into())));
    }

    #[test]
    fn faults_are_named() {
        assert_eq!(parse_compile("-cl-fast"), Err(OptionError::Unknown("-cl-fast".into())));
        assert_eq!(parse_compile("-w -D"), Err(OptionError::MissingArgument("-D".into())));
        assert_eq!(parse_compile("-cl-std=CL9"), Err(OptionError::Language("CL9".into())));
        assert_eq!(parse_compile(&" ".repeat(MAX_LENGTH + 1)), Err(OptionError::TooLong(MAX_LENGTH + 1)));
        assert_eq!(parse_link("-enable-link-options"), Err(OptionError::LinkOptionsWithoutLibrary));
        assert!(parse_link("-enable-link-options -create-library").unwrap().options.create_library);
    }

    proptest! {
        #[test]
        fn any_path_survives_quoting(path in any::<String>()) {
            let quoted = path.replace('\\', "\\\\").replace('"', "\\\"");
            let options = parse_compile(&format!("-w -I \"{quoted}\" -g")).unwrap().options;
            prop_assert_eq!(options.include_directories, [path]);
            prop_assert!(options.no_warnings && options.debug);
        }

        #[test]
        fn a_link_takes_whatever_a_compilation_takes(text in "(-[DIUwgO]|-cl-std=|CL2.0|[ \"\\\\=aé-]){0,12}") {
            prop_assert_eq!(parse_link(&text).err(), parse_compile(&text).err());
        }
    }
}
