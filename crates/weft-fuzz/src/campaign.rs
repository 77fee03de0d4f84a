//! Runs kernels on a reference and on candidates, and reports where they differ.

use std::ops::{AddAssign, Range};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{io, mem};

use fastrand::Rng;
use serde::Serialize;
use weft_client::Target;
use weft_client::process::End;

use crate::worker::{self, Outcome};
use crate::{Case, Config, Recipe, generate, shrink};

const WIDTHS: [u32; 6] = [2, 4, 8, 16, 32, 64];
/// The widest take many times longer to compile, and the compiler itself never chooses them.
const LIKELY_WIDTHS: [u32; 20] = [2, 2, 4, 4, 4, 4, 4, 8, 8, 8, 8, 8, 8, 16, 16, 16, 16, 16, 32, 64];
const TILE_SEEDS: Range<u32> = 0..4;

pub struct Campaign {
    /// The vendors directory of the driver under test.
    pub vendors: PathBuf,
    /// Other drivers, by name and vendors directory.
    pub peers: Vec<(String, PathBuf)>,
    /// Whether the driver's GPU device is a candidate too.
    pub gpu: bool,
    pub recipe: Recipe,
    pub breadth: Breadth,
}

/// What each batch is compared with.
#[derive(Clone, Copy, PartialEq)]
pub enum Breadth {
    /// So many widths, tiles and variants, drawn at random on one instruction set.
    Sample(usize),
    Everything,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub case: Case,
    pub reference: Config,
    pub candidate: Config,
    pub description: String,
    fault: Fault,
}

#[derive(Clone, Debug, PartialEq)]
enum Fault {
    Differs,
    /// Holds the failure's [`signature`].
    ReferenceFails(String),
    CandidateFails(String),
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Tally {
    pub kernels: usize,
    /// Pairs of a kernel and a candidate.
    pub comparisons: usize,
    /// Those of them whose candidate is a peer.
    pub with_peers: usize,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.kernels += other.kernels;
        self.comparisons += other.comparisons;
        self.with_peers += other.with_peers;
    }
}

impl Campaign {
    /// Generates the kernels of `seeds` and runs them as one program.
    pub fn run_batch(&self, seeds: Range<u64>) -> io::Result<(Tally, Vec<Finding>)> {
        let cases: Vec<_> = seeds.clone().map(|seed| generate(seed, &self.recipe).case).collect();
        self.run_cases(&cases, seeds.start)
    }

    /// Gives at most one finding for each case. `seed` picks the sample of configurations.
    pub fn run_cases(&self, cases: &[Case], seed: u64) -> io::Result<(Tally, Vec<Finding>)> {
        let cache = tempfile::tempdir()?;
        let mut tally = Tally { kernels: cases.len(), ..Tally::default() };
        let mut findings: Vec<Finding> = Vec::new();
        for (reference, candidates) in self.configs(&mut Rng::with_seed(seed)) {
            let expected = worker::run(&cases.iter().collect::<Vec<_>>(), &reference, cache.path())?;
            for candidate in candidates {
                let suits = |case: &Case| case.setup.portable || !candidate.needs_portable_kernels();
                let is_new = |case: &Case| findings.iter().all(|finding| finding.case != *case);
                let pairs = cases.iter().zip(&expected).filter(|(case, _)| suits(case) && is_new(case));
                let (cases, expected): (Vec<_>, Vec<_>) = pairs.unzip();
                tally.comparisons += cases.len();
                tally.with_peers += if candidate.peer.is_some() { cases.len() } else { 0 };
                let outcomes = worker::run(&cases, &candidate, cache.path())?;
                for ((case, expected), got) in cases.into_iter().zip(expected).zip(&outcomes) {
                    findings.extend(compare(case, (&reference, expected), (&candidate, got)));
                }
            }
        }
        Ok((tally, findings))
    }

    /// References, each with its candidates. Only one instruction set's results need agree in floating point.
    fn configs(&self, rng: &mut Rng) -> Vec<(Config, Vec<Config>)> {
        let base = Config::new(self.vendors.clone());
        let all = Target::host_isas();
        let isas = if self.breadth == Breadth::Everything { all } else { Vec::from_iter(rng.choice(all)) };
        let on = |isa: &str, lanes, specialised| Config {
            target: Target { isa: Some(isa.into()), lanes },
            specialised,
            ..base.clone()
        };
        let mut groups = Vec::new();
        for isa in isas {
            // Only specialised code has a choice of tiles.
            let drawn = |seed| Config { tile_seed: Some(seed), ..on(isa, None, true) };
            let candidates: Vec<_> = if let Breadth::Sample(count) = self.breadth {
                let draw = |_| match rng.u8(..8) {
                    0..=2 => drawn(rng.u32(TILE_SEEDS)),
                    3..=5 => on(isa, rng.choice(LIKELY_WIDTHS), rng.u8(..3) == 0),
                    choice => on(isa, None, choice == 6),
                };
                (0..count).map(draw).collect()
            } else {
                let widths = [None].into_iter().chain(WIDTHS.map(Some));
                let both = widths.flat_map(|lanes| [on(isa, lanes, false), on(isa, lanes, true)]);
                let rest = [on(isa, Some(1), true), Config { optimised: false, ..on(isa, None, false) }];
                both.chain(TILE_SEEDS.map(drawn)).chain(rest).collect()
            };
            groups.push((on(isa, Some(1), false), candidates));
        }
        let peer =
            |(name, vendors): &(String, PathBuf)| Config { peer: Some(name.clone()), ..Config::new(vendors.clone()) };
        groups[0].1.extend(self.peers.iter().map(peer));
        groups[0].1.extend(self.gpu.then(|| Config { gpu: true, specialised: rng.bool(), ..base.clone() }));
        groups
    }

    /// The same fault in the smallest kernel found within `time`. The finding is one of [`Self::run_batch`].
    pub fn shrink(&self, finding: Finding, time: Duration) -> io::Result<Finding> {
        let (cache, deadline) = (tempfile::tempdir()?, Instant::now() + time);
        let mut smallest = finding;
        if time.is_zero() {
            return Ok(smallest);
        }
        shrink::shrink(&mut generate(smallest.case.setup.seed, &self.recipe).tree, &mut |source| {
            let case = Case { setup: smallest.case.setup.clone(), source: source.into() };
            let found = (Instant::now() < deadline).then(|| smallest.try_again(&case, cache.path())).flatten();
            found.map(|found| mem::replace(&mut smallest, found)).is_some()
        });
        Ok(smallest)
    }
}

impl Finding {
    fn try_again(&self, case: &Case, cache: &Path) -> Option<Self> {
        let run = |config| worker::run(&[case], config, cache).ok()?.pop();
        // A failure shows in one configuration alone.
        let unknown = || Some(Outcome::Results(Vec::new()));
        let expected = if matches!(self.fault, Fault::CandidateFails(_)) { unknown() } else { run(&self.reference) }?;
        let got = if matches!(self.fault, Fault::ReferenceFails(_)) { unknown() } else { run(&self.candidate) }?;
        compare(case, (&self.reference, &expected), (&self.candidate, &got)).filter(|found| found.fault == self.fault)
    }
}

fn compare(
    case: &Case,
    (reference, expected): (&Config, &Outcome),
    (candidate, got): (&Config, &Outcome),
) -> Option<Finding> {
    let (fault, description) = match (expected, got) {
        (Outcome::Failed { end, output }, _) => {
            (Fault::ReferenceFails(signature(*end, output)), format!("{reference} fails with {end}\n{output}"))
        }
        (_, Outcome::Failed { end, output }) => {
            (Fault::CandidateFails(signature(*end, output)), format!("{candidate} fails with {end}\n{output}"))
        }
        (Outcome::Results(expected), Outcome::Results(got)) => {
            let word = |bytes: &[u8; 4]| u32::from_le_bytes(*bytes);
            let pairs = expected.as_chunks().0.iter().zip(got.as_chunks().0).enumerate();
            let mut wrong = (expected != got).then_some(pairs.filter(|(_, (expected, got))| expected != got))?;
            let (index, (expected, got)) = wrong.next()?;
            let (place, expected, got, others) = (locate(case, index), word(expected), word(got), wrong.count());
            let text =
                format!("{place} is {got:#x} on {candidate} but {expected:#x} on {reference}; {others} more differ");
            (Fault::Differs, text)
        }
    };
    let description = description.trim_end().into();
    Some(Finding { case: case.clone(), reference: reference.clone(), candidate: candidate.clone(), description, fault })
}

/// What stays the same about a failure while its kernel shrinks.
fn signature(end: End, output: &str) -> String {
    let letters = output.lines().take(1).flat_map(str::chars).filter(|letter| letter.is_alphabetic());
    format!("{end} {}", letters.take(80).collect::<String>())
}

/// Names the word at `index` of a case's results.
fn locate(case: &Case, mut index: usize) -> String {
    for (name, bytes) in worker::output_sizes(&case.setup) {
        match index.checked_sub(bytes / 4) {
            Some(rest) => index = rest,
            None => return format!("word {index} of {name}"),
        }
    }
    unreachable!("the results are those buffers")
}
