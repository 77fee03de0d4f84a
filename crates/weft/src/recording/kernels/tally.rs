//! Adds up launches by kernel, variant, candidate and shape, as the records go by.

use std::collections::{BTreeMap, HashMap};
use std::iter::Sum;
use std::ops::AddAssign;

use blake3::Hash;
use serde::Serialize;
use weft_abi::journal::{Code, CodeId, Launch, Standing, Trial};
use weft_abi::target::Variant;
use weft_abi::trace::{Activity, Span};

use super::programs::Programs;
use crate::findings::Shape;

#[derive(Clone, Copy, Default, Serialize)]
pub struct Usage {
    pub launches: u64,
    pub total_ns: u64,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.launches += other.launches;
        self.total_ns += other.total_ns;
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut sum = Self::default();
        parts.for_each(|part| sum += part);
        sum
    }
}

pub struct KernelTally {
    pub program: Hash,
    pub kernel: u32,
    /// Those that ran, the costliest first.
    pub variants: Vec<VariantTally>,
}

impl KernelTally {
    pub fn usage(&self) -> Usage {
        self.variants.iter().map(VariantTally::usage).sum()
    }
}

#[derive(Default)]
pub struct VariantTally {
    /// With the candidate that held at the end.
    pub variant: Variant,
    /// For a hot variant: how its race stood when the run began.
    pub standing: Option<Standing>,
    pub candidates: BTreeMap<u8, CandidateTally>,
    pub shapes: BTreeMap<Shape, Usage>,
    /// The number of its last launch among all.
    pub last_launch: u64,
}

impl VariantTally {
    pub fn usage(&self) -> Usage {
        self.shapes.values().copied().sum()
    }
}

#[derive(Default)]
pub struct CandidateTally {
    pub code: Option<Code>,
    pub usage: Usage,
    pub trial: Option<Trial>,
}

#[derive(Default)]
pub struct Tally {
    /// By the id of candidate 0.
    variants: HashMap<CodeId, VariantTally>,
    launches: u64,
    /// By span, the commands with launches that have not ended.
    open: HashMap<(u32, u64), Command>,
    /// By process and name, the device-side launches whose root has not told their program yet.
    children: HashMap<(u32, String), Usage>,
}

/// One launch, or those of a command buffer.
#[derive(Default)]
struct Command {
    timed_ns: u64,
    untimed: Vec<(CodeId, Shape)>,
}

impl Tally {
    fn variant(&mut self, id: &CodeId) -> &mut VariantTally {
        let first = CodeId { variant: Variant { candidate: 0, ..id.variant.clone() }, ..*id };
        self.variants.entry(first).or_insert_with(|| VariantTally { variant: id.variant.clone(), ..Default::default() })
    }

    fn candidate(&mut self, id: &CodeId) -> &mut CandidateTally {
        self.variant(id).candidates.entry(id.variant.candidate).or_default()
    }

    fn count(&mut self, id: &CodeId, shape: Shape, usage: Usage) {
        self.launches += 1;
        let (number, variant) = (self.launches, self.variant(id));
        variant.last_launch = number;
        *variant.shapes.entry(shape).or_default() += usage;
        variant.candidates.entry(id.variant.candidate).or_default().usage += usage;
    }

    pub fn add_code(&mut self, id: &CodeId, code: &Code) {
        self.candidate(id).code = Some(code.clone());
    }

    pub fn add_hot(&mut self, id: &CodeId, standing: Standing) {
        self.variant(id).standing.get_or_insert(standing);
    }

    pub fn add_trial(&mut self, id: &CodeId, trial: Trial) {
        self.candidate(id).trial = Some(trial);
        self.variant(id).variant.candidate = if trial.won { id.variant.candidate } else { trial.against };
    }

    pub fn add_launch(&mut self, id: &CodeId, launch: &Launch, programs: &Programs) {
        let shape = Shape { local_size: Some(launch.local_size), global_size: Some(launch.global_size) };
        let total_ns = launch.nanoseconds.unwrap_or(0);
        self.count(id, shape, Usage { launches: 1, total_ns });
        let command = self.open.entry(launch.span).or_default();
        command.timed_ns += total_ns;
        command.untimed.extend(launch.nanoseconds.is_none().then(|| (id.clone(), shape)));

        let Some(program) = programs.get(&id.program) else { return };
        for &block in &program.kernels[id.kernel as usize].blocks {
            if let Some(usage) = self.children.remove(&(launch.span.0, program.kernels[block as usize].name.clone())) {
                // Blocks run in the code that assumes nothing.
                self.count(&CodeId { kernel: block, variant: Variant::default(), ..*id }, Shape::default(), usage);
            }
        }
    }

    pub fn add_span(&mut self, span: &Span) {
        let time = span.end.saturating_sub(span.start);
        if span.activity == Activity::Child {
            let usage = Usage { launches: 1, total_ns: time };
            *self.children.entry((span.process, span.name.clone())).or_default() += usage;
        } else if let Some(Command { timed_ns, untimed }) = self.open.remove(&(span.process, span.id)) {
            for (id, shape) in &untimed {
                let total_ns = time.saturating_sub(timed_ns) / untimed.len() as u64;
                self.count(id, *shape, Usage { launches: 0, total_ns });
            }
        }
    }

    /// The kernels that ran, the costliest first.
    pub fn into_kernels(self) -> Vec<KernelTally> {
        let mut variants: Vec<_> = self.variants.into_iter().filter(|(_, tally)| !tally.shapes.is_empty()).collect();
        variants.sort_by_cached_key(|(_, tally)| std::cmp::Reverse(tally.usage().total_ns));
        let mut by_kernel: HashMap<_, Vec<_>> = HashMap::new();
        for (id, tally) in variants {
            by_kernel.entry((id.program, id.kernel)).or_default().push(tally);
        }
        let tally = |((program, kernel), variants)| KernelTally { program, kernel, variants };
        let mut kernels: Vec<_> = by_kernel.into_iter().map(tally).collect();
        kernels.sort_by_cached_key(|kernel| std::cmp::Reverse(kernel.usage().total_ns));
        kernels
    }
}
