//! File tests of the vectoriser, pass by pass. Each `.ll` file here holds cases, and declarations that they share.
//!
//! A case starts with `; after: PASS FUNCTION [SETTING...]`. It vectorises `FUNCTION` with the verifier on, and matches
//! the [`filecheck`] directives below it against the functions that were being worked on after that pass. For `plan`,
//! which changes no IR, they are matched against the tile and the remarks. [`Settings::set`] lists the settings.
//!
//! `WEFT_SHOW=1 cargo test -p weft-simd --test files -- NAME` prints the outputs.

use std::fs;
use std::path::Path;

use filecheck::{CheckerBuilder, NO_VARIABLES};
use libtest_mimic::{Arguments, Failed, Trial};
use weft_ir::pipeline::{Watch, watching};
use weft_llvm::{Machine, Module};
use weft_simd::{Costs, Effort, Extent, Options, RangeFunction, TestSwitches, Unit};

const AVX2: Unit = Unit {
    bits: 256,
    registers: 16,
    narrowest_masked: 32,
    gathers: true,
    gathers_words: false,
    scatters: false,
    most_interleaved: 1,
};
const AVX512: Unit = Unit {
    bits: 512,
    registers: 32,
    narrowest_masked: 8,
    gathers: true,
    gathers_words: false,
    scatters: true,
    most_interleaved: 1,
};

fn main() {
    let mut trials = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|end| end == "ll") {
            let source = fs::read_to_string(&path).unwrap();
            for case in source.split("; after: ").skip(1) {
                let name = format!("{}: {}", path.file_stem().unwrap().display(), case.lines().next().unwrap());
                let (source, case) = (source.clone(), case.to_owned());
                // SAFETY: the passes run as in the compiler, and only a verdict comes out.
                trials.push(Trial::test(name, move || unsafe { weft_llvm::with_context(|| test(&source, &case)) }));
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn test(source: &str, case: &str) -> Result<(), Failed> {
    let mut words = case.lines().next().unwrap().split_whitespace();
    let (pass, name) = (words.next().unwrap(), words.next().unwrap());
    let machine = Machine::new("x86_64-unknown-linux-gnu", "x86-64-v3", "", 2)?;
    let mut settings = Settings::new(&machine);
    words.for_each(|word| settings.set(word));

    let module = Module::from_text(source)?;
    module.set_target(&machine.triple(), &machine.layout_text());
    let function = module.function(name).ok_or("there is no such function")?;
    let before = definitions(&module.to_string());
    let watch = Watch { verify: true, print_after: vec![pass.into()], ..Watch::default() };
    let (result, printed) = watching(watch, || weft_simd::vectorise(&module, function, &settings.0));
    let output = match result {
        Err(error) => format!("error: {error}"),
        Ok(result) if pass == "plan" => describe(&result),
        Ok(_) if printed.is_empty() => return Err("the pass did not run".into()),
        Ok(_) => definitions(&printed).into_iter().filter(|text| !before.contains(text)).collect(),
    };
    if std::env::var_os("WEFT_SHOW").is_some() {
        println!("{output}");
    }
    let checker = CheckerBuilder::new().text(case)?.finish();
    match checker.explain(&output, NO_VARIABLES)? {
        _ if checker.is_empty() => Err("the case expects nothing".into()),
        (true, _) => Ok(()),
        (false, explanation) => Err(explanation.into()),
    }
}

/// The text of each function that has a body.
fn definitions(module: &str) -> Vec<String> {
    let body = |rest: &str| format!("define {}\n}}\n", rest.split("\n}\n").next().unwrap());
    module.split("\ndefine ").skip(1).map(body).collect()
}

fn describe(RangeFunction { tile, remarks, candidates, .. }: &RangeFunction) -> String {
    let remarks: String = remarks.iter().map(|remark| format!("{:?}\n", remark.kind)).collect();
    format!("{tile:?}\ncandidates: {candidates}\n{remarks}")
}

struct Settings<'a>(Options<'a>);

impl<'a> Settings<'a> {
    /// A group of 8 x 1 x 1 on AVX2, for a launch that waits.
    fn new(machine: &'a Machine) -> Self {
        Self(Options {
            machine,
            unit: AVX2,
            costs: Costs::X86,
            extents: [8, 1, 1].map(Extent::Exactly),
            lanes: None,
            switches: TestSwitches::default(),
            candidate: 0,
            effort: Effort::Quick,
            items: None,
            launch: None,
            cache_bytes: 1 << 20,
            no_stack: false,
        })
    }

    fn set(&mut self, word: &str) {
        let (options, (key, value)) = (&mut self.0, word.split_once('=').unwrap_or((word, "")));
        match key {
            "avx512" => options.unit = AVX512,
            "hot" => options.effort = Effort::Full,
            "lanes" => options.lanes = Some(value.parse().unwrap()),
            "candidate" => options.candidate = value.parse().unwrap(),
            "items" => options.items = Some(value.parse().unwrap()),
            "gather-cost" => {
                let (costs, per_lane) = (&mut options.costs, value.parse().unwrap());
                (costs.memory.gather_per_lane, costs.latencies.gather_per_lane) = (per_lane, per_lane);
                costs.latencies.gather = costs.latencies.load;
            }
            "group" => {
                let sizes = value.split(',').map(|size| size.parse().map_or(Extent::Unknown, Extent::Exactly));
                options.extents.iter_mut().zip(sizes).for_each(|(extent, size)| *extent = size);
            }
            _ => panic!("there is no setting `{key}`"),
        }
    }
}
