//! The report, as its JSON has it.

use std::cmp::Reverse;

use serde::Serialize;
use weft_abi::explanation::Tile;
use weft_abi::journal::{CodeId, Program, Trial};
use weft_abi::target::{Target, Variant};

use super::assumptions::Assumptions;
use super::programs::{Origin, Programs};
use super::rebuild::Rebuilt;
use super::tally::{KernelTally, Usage, VariantTally};
use crate::findings::{Findings, Shape, Subject};
use crate::output;

/// A variant is explained if it took one part in this many of its kernel's time, or the most, or if it ran last.
const WORTH_EXPLAINING: u64 = 4;

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub usage: Usage,
    /// All that ran, the costliest first.
    pub kernels: Vec<KernelReport>,
    /// How many of them are explained.
    #[serde(skip)]
    pub top: usize,
}

#[derive(Serialize)]
pub struct KernelReport {
    pub kernel: String,
    /// The name under which `--save-sources` keeps it.
    pub program: String,
    pub device: &'static str,
    /// Of the time of all kernels.
    pub share: f64,
    #[serde(flatten)]
    pub usage: Usage,
    pub variants: Vec<VariantReport>,
    /// Whether the application gave the program as a source or as SPIR-V, with options that count.
    #[serde(skip)]
    pub has_options: bool,
    #[serde(skip)]
    pub why_no_lines: Option<&'static str>,
}

#[derive(Serialize)]
pub struct VariantReport {
    /// `general`, `first` or `hot`.
    pub kind: &'static str,
    #[serde(flatten)]
    pub usage: Usage,
    /// The costliest first.
    pub shapes: Vec<ShapeReport>,
    pub assumes: Assumptions,
    /// The candidate that ran it at the end, which the explanation is of.
    pub holder: u8,
    pub candidates: Vec<CandidateReport>,
    pub race: Option<Race>,
    pub explanation: Option<Findings>,
    /// Why there is no explanation, although there should be.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Serialize)]
pub struct ShapeReport {
    #[serde(flatten)]
    pub shape: Shape,
    #[serde(flatten)]
    pub usage: Usage,
}

#[derive(Serialize)]
pub struct CandidateReport {
    pub candidate: u8,
    #[serde(flatten)]
    pub usage: Usage,
    pub tile: Option<Tile>,
    pub resources: Option<String>,
    pub trial: Option<Trial>,
}

/// Counts of challengers.
#[derive(Serialize)]
pub struct Race {
    pub challengers: u8,
    pub tried_in_earlier_runs: u8,
    pub untried: u8,
}

impl Report {
    pub fn new(tallies: Vec<KernelTally>, programs: &Programs, top: usize) -> Self {
        let usage: Usage = tallies.iter().map(KernelTally::usage).sum();
        let (progress, mut kernels) = (output::progress(top.min(tallies.len())), Vec::new());
        for tally in &tallies {
            let Some(program) = programs.get(&tally.program) else { continue };
            let mut report = KernelReport::new(tally, program, programs, usage);
            if kernels.len() < top && matches!(program.target, Target::Cpu(_)) {
                progress.set_message(output::printable(&report.kernel));
                report.explain(tally, program, programs);
                progress.inc(1);
            }
            kernels.push(report);
        }
        progress.finish_and_clear();
        Self { usage, top: top.min(kernels.len()), kernels }
    }
}

impl KernelReport {
    fn new(tally: &KernelTally, program: &Program, programs: &Programs, all: Usage) -> Self {
        let origin = programs.origin(&program.bitcode);
        let file_name = origin.map(Origin::file_name).unwrap_or_default();
        Self {
            kernel: program.kernels[tally.kernel as usize].name.clone(),
            has_options: !file_name.ends_with(".bin"),
            why_no_lines: origin.map(Origin::why_no_lines),
            program: file_name,
            device: if matches!(program.target, Target::Cpu(_)) { "cpu" } else { "gpu" },
            share: tally.usage().total_ns as f64 / all.total_ns.max(1) as f64,
            usage: tally.usage(),
            variants: tally.variants.iter().map(|variant| VariantReport::new(variant, tally, program)).collect(),
        }
    }

    fn explain(&mut self, tally: &KernelTally, program: &Program, programs: &Programs) {
        let mut rebuilt = Rebuilt::new(program, programs);
        let last_launch = tally.variants.iter().map(|variant| variant.last_launch).max();
        for (rank, (ran, report)) in tally.variants.iter().zip(&mut self.variants).enumerate() {
            let is_large = report.usage.total_ns * WORTH_EXPLAINING >= self.usage.total_ns;
            let is_wanted = rank == 0 || is_large || Some(ran.last_launch) == last_launch;
            let holder = ran.candidates.get(&report.holder).and_then(|holder| holder.code.as_ref());
            let Some(code) = holder.filter(|_| is_wanted) else { continue };
            let id = CodeId { program: tally.program, kernel: tally.kernel, variant: ran.variant.clone() };
            let (kernel, shape) = (&program.kernels[tally.kernel as usize], report.shapes[0].shape);
            let subject = Subject { kernel, target: &code.target, variant: &id.variant, shape };
            match rebuilt.explain(&id, code) {
                Ok(found) => report.explanation = Some(Findings::new(found, &subject, &mut rebuilt.sources)),
                Err(error) => report.error = Some(error.to_string()),
            }
        }
    }
}

impl VariantReport {
    fn new(tally: &VariantTally, of: &KernelTally, program: &Program) -> Self {
        let mut shapes: Vec<_> = tally.shapes.iter().map(|(&shape, &usage)| ShapeReport { shape, usage }).collect();
        shapes.sort_by_key(|shape| Reverse(shape.usage.total_ns));
        let candidates = tally.candidates.iter().map(|(&candidate, ran)| CandidateReport {
            candidate,
            usage: ran.usage,
            tile: ran.code.as_ref().and_then(|code| code.tile),
            resources: ran.code.as_ref().and_then(|code| code.resources.clone()),
            trial: ran.trial,
        });
        let race = tally.standing.filter(|standing| standing.candidates > 1).map(|standing| {
            let decided = tally.candidates.iter().filter(|(_, ran)| ran.trial.is_some()).map(|(number, _)| number + 1);
            let untried = standing.candidates.saturating_sub(decided.fold(standing.tried, u8::max));
            Race { challengers: standing.candidates - 1, tried_in_earlier_runs: standing.tried - 1, untried }
        });
        let shows_values = tally.candidates.values().flat_map(|ran| &ran.code).all(|code| !code.is_confidential);
        Self {
            kind: match tally.standing {
                Some(_) => "hot",
                None if tally.variant == Variant::default() => "general",
                None => "first",
            },
            usage: tally.usage(),
            shapes,
            assumes: Assumptions::of(&tally.variant, &program.kernels[of.kernel as usize], shows_values),
            holder: tally.variant.candidate,
            candidates: candidates.collect(),
            race,
            explanation: None,
            error: None,
        }
    }
}
