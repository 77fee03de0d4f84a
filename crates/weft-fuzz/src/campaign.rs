//! Runs kernels on a reference and on candidates, and reports where they differ.

use std::collections::HashMap;
use std::ops::{AddAssign, Range};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{io, mem};

use fastrand::Rng;
use serde::Serialize;
use weft_client::Target;

use crate::finding::{self, Finding, Reference};
use crate::worker::{self, Outcome};
use crate::{Case, Config, Recipe, generate, shrink};

const WIDTHS: [u32; 6] = [2, 4, 8, 16, 32, 64];
/// The widest take many times longer to compile, and the compiler itself never chooses them.
const LIKELY_WIDTHS: [u32; 20] = [2, 2, 4, 4, 4, 4, 4, 8, 8, 8, 8, 8, 8, 16, 16, 16, 16, 16, 32, 64];
const TILE_SEEDS: Range<u32> = 0..4;
/// For `WEFT_TEST_SWITCHES`: choices that the compiler seldom makes by itself.
const SWITCHES: [&str; 5] = ["quick-build", "stream", "every-pack", "whole-loads", "word-gathers"];

pub struct Campaign {
    /// The vendors directory of the driver under test.
    pub vendors: PathBuf,
    /// Whether that driver is Weft. The evaluator cannot know what another does where the specification is silent.
    pub is_weft: bool,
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

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Tally {
    pub kernels: usize,
    /// Pairs of a kernel and a candidate.
    pub comparisons: usize,
    /// Those of them whose candidate is a peer.
    pub with_peers: usize,
    /// Those whose candidate is the GPU.
    pub on_gpu: usize,
    /// Those whose reference is the evaluator. That of the others is the scalar path.
    pub with_evaluator: usize,
}

impl Tally {
    fn count(&mut self, reference: &Reference, candidate: &Config) {
        self.comparisons += 1;
        self.with_peers += usize::from(candidate.peer.is_some());
        self.on_gpu += usize::from(candidate.gpu);
        self.with_evaluator += usize::from(*reference == Reference::Evaluator);
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.kernels += other.kernels;
        self.comparisons += other.comparisons;
        self.with_peers += other.with_peers;
        self.on_gpu += other.on_gpu;
        self.with_evaluator += other.with_evaluator;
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
        let mut evaluations = HashMap::new();
        for (scalar, candidates) in self.configs(&mut Rng::with_seed(seed)) {
            let on_scalar_path = self.run_scalar_path(cases, &scalar, &candidates, cache.path())?;
            for candidate in candidates {
                let is_new = |case: &Case| findings.iter().all(|finding| finding.case != *case);
                let has_reference = |case: &Case| self.evaluates(case) || candidate != scalar;
                let is_due = |case: &Case| candidate.suits(&case.setup) && has_reference(case) && is_new(case);
                let (indices, due): (Vec<_>, Vec<_>) =
                    cases.iter().enumerate().filter(|(_, case)| is_due(case)).unzip();
                for (index, got) in indices.into_iter().zip(worker::run(&due, &candidate, cache.path())?) {
                    let case = &cases[index];
                    let (reference, expected) = match on_scalar_path.get(&index) {
                        Some(expected) => (Reference::Run(scalar.clone()), expected),
                        None => {
                            let choices = finding::choices(case, &candidate, &got);
                            let known = evaluations.entry((index, choices));
                            (Reference::Evaluator, &*known.or_insert_with(|| finding::evaluated(case, choices)))
                        }
                    };
                    tally.count(&reference, &candidate);
                    findings.extend(Finding::compare(case, (&reference, expected), (&candidate, &got)));
                }
            }
        }
        Ok((tally, findings))
    }

    fn evaluates(&self, case: &Case) -> bool {
        case.setup.exact && (self.is_weft || case.setup.portable)
    }

    /// The outcomes, by index, of the cases that some candidate runs and the evaluator does not.
    fn run_scalar_path(
        &self,
        cases: &[Case],
        scalar: &Config,
        candidates: &[Config],
        cache: &Path,
    ) -> io::Result<HashMap<usize, Outcome>> {
        let is_due = |case: &Case| !self.evaluates(case) && candidates.iter().any(|it| it.suits(&case.setup));
        let (indices, due): (Vec<_>, Vec<_>) = cases.iter().enumerate().filter(|(_, case)| is_due(case)).unzip();
        Ok(indices.into_iter().zip(worker::run(&due, scalar, cache)?).collect())
    }

    /// Scalar paths, each with its candidates. Only one instruction set's results need agree in floating point.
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
                let draw = |_| {
                    let config = match rng.u8(..10) {
                        0..=2 => drawn(rng.u32(TILE_SEEDS)),
                        3..=5 => on(isa, rng.choice(LIKELY_WIDTHS), rng.u8(..3) == 0),
                        6 => on(isa, Some(1), rng.bool()),
                        choice => on(isa, None, choice != 7),
                    };
                    Config { switches: SWITCHES.into_iter().filter(|_| rng.u8(..8) == 0).collect(), ..config }
                };
                (0..count).map(draw).collect()
            } else {
                let widths = [None, Some(1)].into_iter().chain(WIDTHS.map(Some));
                let both = widths.flat_map(|lanes| [on(isa, lanes, false), on(isa, lanes, true)]);
                let switched = SWITCHES.map(|switch| Config { switches: vec![switch], ..on(isa, None, true) });
                let unoptimised = Config { optimised: false, ..on(isa, None, false) };
                both.chain(TILE_SEEDS.map(drawn)).chain(switched).chain([unoptimised]).collect()
            };
            groups.push((on(isa, Some(1), false), candidates));
        }
        let peer =
            |(name, vendors): &(String, PathBuf)| Config { peer: Some(name.clone()), ..Config::new(vendors.clone()) };
        groups[0].1.extend(self.peers.iter().map(peer));
        groups[0].1.extend(self.gpu.then(|| {
            let specialised = rng.bool();
            let tile_seed = (specialised && rng.bool()).then(|| rng.u32(TILE_SEEDS));
            Config { gpu: true, specialised, tile_seed, ..base.clone() }
        }));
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
