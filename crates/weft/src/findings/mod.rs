//! What slows a kernel's code down in a launch, as `weft explain` and `weft run --explain` both tell it.

mod sources;
mod wording;

use std::cmp::Reverse;

use serde::Serialize;
use weft_abi::explanation::{Explanation, Place, Reach, Remark, RemarkKind, Spills, Tile, When};
use weft_abi::program::KernelInfo;
use weft_abi::target::{Target, Variant};

pub use self::sources::Sources;
use crate::output;

/// Lanes are reported as idle if no more than this part of them has work.
const POOR_FILL: f64 = 0.75;

/// As much as is known of a launch.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Shape {
    pub local_size: Option<[u64; 3]>,
    pub global_size: Option<[u64; 3]>,
}

impl Shape {
    /// The work-items from which the vectors of `tile` are filled.
    fn row(&self, tile: &Tile) -> Option<u64> {
        match (tile.reach, tile.dimension as usize) {
            (Reach::RowOfGroups, 0) => Some(self.global_size?[0]),
            (Reach::LinearGroup, _) => Some(self.local_size?.iter().product()),
            (_, dim) => Some(self.local_size?[dim]),
        }
    }
}

/// What was explained.
pub struct Subject<'a> {
    pub kernel: &'a KernelInfo,
    pub target: &'a Target,
    pub variant: &'a Variant,
    pub shape: Shape,
}

impl Subject<'_> {
    fn why_scalar(&self, tile: &Tile) -> &'static str {
        match self.target {
            _ if !self.kernel.optimise => "as -cl-opt-disable asks",
            Target::Cpu(cpu) if cpu.lanes == Some(1) => "as WEFT_LANES asks",
            _ if self.variant.candidate > 0 => "which won the race",
            _ if tile.reach != Reach::RowOfGroups && self.shape.local_size == Some([1; 3]) => {
                "since a group has only one"
            }
            _ => "since vectors would not pay",
        }
    }
}

#[derive(Serialize)]
pub struct Findings {
    /// How the code runs, in a few words.
    #[serde(skip)]
    pub summary: String,
    #[serde(skip)]
    reach: Reach,
    #[serde(skip)]
    knows_local_size: bool,
    lanes: u32,
    /// Fewer than `lanes` where a row of the launch is shorter than a vector. `None` if the launch is unknown.
    busy_lanes: Option<u64>,
    dimension: u32,
    vectors: [u32; 3],
    findings: Vec<Finding>,
    /// Gathers and scatters that only some vectors run.
    fallbacks: Vec<Finding>,
    /// Where work-items run one at a time, their loops that run in vectors. The findings are then about those.
    vector_loops: Vec<Finding>,
}

#[derive(Serialize)]
struct Finding {
    kind: RemarkKind,
    #[serde(flatten)]
    place: Option<Place>,
    when: When,
    emulated: bool,
    #[serde(flatten)]
    spills: Option<Spills>,
    cause: &'static str,
    advice: &'static str,
    /// The line's text.
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
}

impl Findings {
    pub fn new(Explanation { tile, mut remarks }: Explanation, subject: &Subject, sources: &mut Sources) -> Self {
        let Tile { lanes, dimension, vectors, reach } = tile;
        let row = subject.shape.row(&tile);
        let width = u64::from(lanes * vectors[dimension as usize]);
        if lanes > 1 && row.is_some_and(|row| row as f64 / (row.div_ceil(width) as f64 * width as f64) <= POOR_FILL) {
            remarks.push(Remark::new(None, RemarkKind::IdleLanes));
        }
        // Unrolling and inlining repeat an operation. Of the copies of a loop, the one that spills most stays.
        let identity = |remark: &Remark| Remark { spills: None, ..remark.clone() };
        remarks.sort_by_cached_key(|remark| (identity(remark), Reverse(remark.spills)));
        remarks.dedup_by_key(|remark| identity(remark));

        let all = remarks.into_iter().map(|remark| Finding::new(remark, sources));
        let (vector_loops, slow): (_, Vec<_>) = all.partition(|found| found.kind == RemarkKind::VectorLoop);
        let (findings, fallbacks) = slow.into_iter().partition(|found| found.when == When::Always);
        let busy_lanes = row.map(|row| row.min(lanes.into()));
        let mut summary = describe(&tile, subject.shape);
        if lanes == 1 {
            summary = format!("{summary}, {}", subject.why_scalar(&tile));
        }
        let knows_local_size = subject.shape.local_size.is_some();
        Self {
            summary,
            reach,
            knows_local_size,
            lanes,
            busy_lanes,
            dimension,
            vectors,
            findings,
            fallbacks,
            vector_loops,
        }
    }

    /// Whether there are findings that should have a place, and none has.
    pub fn lacks_lines(&self) -> bool {
        let mut in_code =
            self.findings.iter().chain(&self.fallbacks).filter(|found| found.kind != RemarkKind::IdleLanes);
        in_code.clone().next().is_some() && in_code.all(|found| found.place.is_none())
    }

    /// The text below the summary.
    pub fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if self.lanes > 1 && !self.knows_local_size {
            lines.push("for groups of any size; with --local it may differ, down to one work-item at a time".into());
        }
        lines.extend(self.vector_loops.iter().map(Finding::cause));
        if self.lanes == 1 && self.vector_loops.is_empty() {
            let (real, avoided): (Vec<_>, _) = self.findings.iter().partition(|found| found.kind == RemarkKind::Spill);
            lines.extend(real.into_iter().flat_map(Finding::lines));
            lines.extend((!avoided.is_empty()).then(|| "in vectors it would have:".into()));
            lines.extend(avoided.into_iter().flat_map(Finding::lines));
            return lines;
        }
        lines.extend(self.findings.iter().flat_map(Finding::lines));
        lines.extend(self.fallbacks.iter().map(Finding::cause));
        // Code for any groups says little of a kernel that can see them.
        let is_settled = self.knows_local_size || self.reach == Reach::RowOfGroups;
        if is_settled && self.findings.is_empty() && self.fallbacks.is_empty() {
            lines.push("no gather, scatter, divergent loop or scalar call".into());
        }
        lines
    }
}

/// How `tile` runs a launch of `shape`.
pub fn describe(tile: &Tile, shape: Shape) -> String {
    let Tile { lanes, dimension, vectors, reach } = *tile;
    let vector = match shape.row(tile) {
        _ if lanes == 1 => return "one work-item at a time".into(),
        Some(1) => format!("one work-item at a time, in vectors of {lanes}"),
        Some(row) if row < lanes.into() => format!("{row} work-items at a time, in vectors of {lanes}"),
        None if reach != Reach::RowOfGroups => format!("up to {lanes} work-items at a time,"),
        _ => format!("{lanes} work-items at a time,"),
    };
    match vectors {
        [1, 1, 1] => format!("{vector} along dimension {dimension}"),
        [x, y, z] => format!("{vector} along dimension {dimension}, with {x} x {y} x {z} vectors interleaved"),
    }
}

impl Finding {
    fn new(Remark { place, kind, when, emulated, spills }: Remark, sources: &mut Sources) -> Self {
        let (_, cause, advice) = wording::of(kind);
        let (cause, advice) = wording::of_fallback(when).unwrap_or((cause, advice));
        let source = place.as_ref().and_then(|place| sources.line(place));
        Self { kind, place, when, emulated, spills, cause, advice, source }
    }

    fn cause(&self) -> String {
        let at = self.place.as_ref().map(|at| format!("{}:{}:{}: ", at.file, at.line, at.column)).unwrap_or_default();
        let how = if self.emulated { "emulated " } else { "" };
        let counts = self.spills.map(|Spills { moves, instructions }| {
            format!(", and {moves} of its {instructions} instructions go to the stack for them")
        });
        let (name, cause) = (wording::of(self.kind).0, self.cause);
        format!("{}{how}{name}: {cause}{}", output::printable(&at), counts.unwrap_or_default())
    }

    fn lines(&self) -> Vec<String> {
        let source = self.source.as_ref().map(|line| format!("  | {line}"));
        [Some(self.cause()), source, Some(format!("  help: {}", self.advice))].into_iter().flatten().collect()
    }
}
