//! The report, for a reader.

use std::path::Path;
use std::time::Duration;

use weft_abi::journal::Trial;

use super::assumptions::{Argument, Assumptions};
use super::report::{CandidateReport, KernelReport, Race, Report, ShapeReport, VariantReport};
use super::tally::Usage;
use crate::findings::{self, Findings, Shape};
use crate::output::printable;

const MAX_SHAPES: usize = 3;
/// Names from SYCL run to thousands of characters. The JSON has them whole.
const MAX_NAME: usize = 160;

/// `saved` is where the sources are.
pub fn of(report: &Report, saved: Option<&Path>) -> String {
    if report.kernels.is_empty() {
        return "weft: the program ran no kernel on Weft".into();
    }
    let (hottest, others) = report.kernels.split_at(report.top);
    let mut lines =
        vec![format!("weft: {} took {}", count(report.kernels.len() as u64, "kernel"), usage(report.usage))];
    let row = |share: f64, used: Usage, name: &str| {
        format!("{:>6.1}% {:>9} {:>8}  {name}", 100.0 * share, time(used.total_ns), used.launches)
    };
    lines.push(format!("{:>7} {:>9} {:>8}  kernel", "share", "total", "launches"));
    lines.extend(hottest.iter().map(|kernel| row(kernel.share, kernel.usage, &title(kernel))));
    if !others.is_empty() {
        let (share, used) =
            (others.iter().map(|other| other.share).sum(), others.iter().map(|other| other.usage).sum());
        lines.push(row(share, used, &format!("{} more, which --top adds", others.len())));
    }
    for kernel in hottest {
        lines.push(format!("\n{}: {:.1}% of the time", title(kernel), 100.0 * kernel.share));
        lines.extend(indent(kernel_lines(kernel, saved)));
    }
    lines.join("\n")
}

fn title(KernelReport { kernel, program, device, .. }: &KernelReport) -> String {
    let name = demangled(kernel).unwrap_or_else(|| kernel.clone());
    let cut = name.char_indices().nth(MAX_NAME).map(|(end, _)| format!("{}...", &name[..end]));
    format!("{} ({program}, {})", printable(&cut.unwrap_or(name)), device.to_uppercase())
}

/// SYCL names a kernel by the symbol of a C++ type's name.
fn demangled(kernel: &str) -> Option<String> {
    let symbol = cpp_demangle::Symbol::new(kernel).ok().filter(|_| kernel.starts_with("_Z"))?;
    Some(symbol.demangle().ok()?.trim_start_matches("typeinfo name for ").into())
}

fn kernel_lines(kernel: &KernelReport, saved: Option<&Path>) -> Vec<String> {
    let (mut lines, mut shown) = (Vec::new(), Vec::new());
    for variant in &kernel.variants {
        lines.push(format!("{} variant: {}", variant.kind, usage(variant.usage)));
        lines.extend(indent(variant_lines(variant)));
        let found = variant.explanation.as_ref().map(|explanation| explanation.lines()).unwrap_or_default();
        if found.len() > 1 && found == shown {
            lines.push("    the same findings as above".into());
        } else if !found.is_empty() {
            lines.extend(indent(indent(found.clone())));
            shown = found;
        }
    }
    if kernel.device == "gpu" {
        lines.push("note: only the CPU's code has findings by line".into());
    } else {
        let lacks_lines = kernel.variants.iter().flat_map(|variant| &variant.explanation).any(Findings::lacks_lines);
        lines.extend(
            kernel.why_no_lines.filter(|_| lacks_lines).map(|why| format!("note: findings have no lines, since {why}")),
        );
        lines.extend(saved.map(|directory| format!("again: {}", explain_command(kernel, directory))));
    }
    lines
}

fn variant_lines(variant: &VariantReport) -> Vec<String> {
    let mut lines: Vec<_> = variant.shapes.iter().take(MAX_SHAPES).map(shape_line).collect();
    if let Some(rest @ [_, ..]) = variant.shapes.get(MAX_SHAPES..) {
        let used = usage(rest.iter().map(|shape| shape.usage).sum());
        lines.push(format!("launch: {}, {used}", count(rest.len() as u64, "other shape")));
    }
    lines.push(format!("assumes: {}", assumptions(&variant.assumes)));
    if let Some(race) = &variant.race {
        lines.push(format!("race: {}", race_line(race, variant.holder)));
        if variant.candidates.len() > 1 {
            lines.extend(indent(variant.candidates.iter().map(|one| candidate_line(one, variant)).collect()));
        }
    }
    let holder = variant.candidates.iter().find(|candidate| candidate.candidate == variant.holder);
    let summary = variant.explanation.as_ref().map(|explanation| explanation.summary.clone());
    lines.extend(summary.or_else(|| holder.map(|holder| code(holder, variant))).map(|code| format!("code: {code}")));
    lines.extend(variant.error.iter().map(|error| format!("  not explained: {}", printable(error))));
    lines
}

fn shape_line(ShapeReport { shape, usage: used }: &ShapeReport) -> String {
    match shape.global_size.zip(shape.local_size) {
        Some((global, local)) => format!("launch: global {}, local {}, {}", size(global), size(local), usage(*used)),
        None => "launch: by other kernels".into(),
    }
}

fn assumptions(Assumptions { local_size, global_size, facts, arguments }: &Assumptions) -> String {
    let mut all: Vec<_> = facts.iter().map(ToString::to_string).collect();
    all.extend(global_size.map(|_| "the global size".into()));
    all.extend(local_size.map(|_| "the local size".into()));
    all.extend(arguments.iter().map(|Argument { name, value }| match value {
        Some(value) => format!("{} = {value}", printable(name)),
        None => format!("`{}`", printable(name)),
    }));
    if all.is_empty() { "nothing".into() } else { all.join(", ") }
}

fn race_line(&Race { challengers, tried_in_earlier_runs: earlier, untried }: &Race, holder: u8) -> String {
    let (all, now) = (count(challengers.into(), "challenger"), challengers.saturating_sub(earlier + untried));
    let verb = if untried == 0 { "won" } else { "leads" };
    format!("candidate {holder} {verb}; of {all}, this run tried {now} and earlier runs {earlier}")
}

fn candidate_line(candidate: &CandidateReport, variant: &VariantReport) -> String {
    let outcome = match candidate.trial {
        Some(Trial { against, ratio: Some(ratio), won }) => {
            format!("{} at {ratio:.2} times the time of {against}", if won { "won" } else { "lost" })
        }
        Some(_) => "met no like launches".into(),
        None if candidate.candidate == variant.candidates[0].candidate => "started".into(),
        None => "was still on trial".into(),
    };
    format!("{} {outcome}: {}; {}", candidate.candidate, code(candidate, variant), usage(candidate.usage))
}

fn code(candidate: &CandidateReport, variant: &VariantReport) -> String {
    let tile = candidate.tile.as_ref().map(|tile| findings::describe(tile, variant.shapes[0].shape));
    tile.or_else(|| candidate.resources.as_ref().map(|used| used.to_lowercase())).unwrap_or_else(|| "unknown".into())
}

/// The command that explains the kernel for its costliest launch, after an edit for instance.
fn explain_command(kernel: &KernelReport, directory: &Path) -> String {
    let file = directory.join(&kernel.program);
    let mut command = format!("weft explain {} --kernel {}", quoted(&file.to_string_lossy()), quoted(&kernel.kernel));
    if let Shape { global_size: Some(global), local_size: Some(local) } = kernel.variants[0].shapes[0].shape {
        command += &format!(" --global {} --local {}", size(global), size(local));
    }
    if kernel.has_options {
        command += &format!(" --options-file {}", quoted(&file.with_extension("options").to_string_lossy()));
    }
    command
}

/// As one word of a shell.
fn quoted(text: &str) -> String {
    let is_plain = text.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-./".contains(letter));
    if is_plain { text.into() } else { format!("'{}'", printable(text).replace('\'', r"'\''")) }
}

/// As `--global` and `--local` take it.
fn size(size: [u64; 3]) -> String {
    let dimensions = size.iter().rposition(|&extent| extent > 1).unwrap_or(0) + 1;
    size.map(|extent| extent.to_string())[..dimensions].join(",")
}

fn usage(Usage { launches, total_ns }: Usage) -> String {
    format!("{} in {launches} launch{}", time(total_ns), if launches == 1 { "" } else { "es" })
}

fn time(nanoseconds: u64) -> String {
    format!("{:.1?}", Duration::from_nanos(nanoseconds))
}

fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn indent(lines: Vec<String>) -> Vec<String> {
    lines.into_iter().map(|line| format!("  {line}")).collect()
}
