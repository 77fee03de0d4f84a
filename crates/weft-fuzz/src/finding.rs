//! What a kernel must give, and how a run falls short of that.

use std::fmt;
use std::path::Path;

use crate::evaluate::{Choices, evaluate};
use crate::worker::{self, Outcome};
use crate::{Case, Config};

/// Where the right results come from.
#[derive(Clone, Debug, PartialEq)]
pub enum Reference {
    Evaluator,
    Run(Config),
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub case: Case,
    pub candidate: Config,
    pub description: String,
    reference: Reference,
    fault: Fault,
}

#[derive(Clone, Debug, PartialEq)]
enum Fault {
    Differs,
    /// Holds the failure's [`signature`].
    ReferenceFails(String),
    CandidateFails(String),
}

/// Stands for an outcome that does not matter, because the other side fails.
pub const NO_RESULTS: Outcome = Outcome::Results { bytes: Vec::new(), sub_group_size: None };

impl fmt::Display for Reference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Evaluator => out.write_str("the evaluator"),
            Self::Run(config) => config.fmt(out),
        }
    }
}

/// What the evaluator must know of a candidate to expect its results. `None` if it has failed.
pub fn choices(case: &Case, candidate: &Config, got: &Outcome) -> Option<Choices> {
    let &Outcome::Results { sub_group_size, .. } = got else { return None };
    Some(Choices { sub_group_size, orders_zeros: candidate.gpu && !case.setup.portable })
}

pub fn evaluated(case: &Case, choices: Option<Choices>) -> Outcome {
    let Some(choices) = choices else { return NO_RESULTS };
    match evaluate(case, choices) {
        Ok(bytes) => Outcome::Results { bytes, sub_group_size: choices.sub_group_size },
        Err(why) => Outcome::Failed { end: "no result".into(), output: why },
    }
}

impl Finding {
    pub(crate) fn compare(
        case: &Case,
        (reference, expected): (&Reference, &Outcome),
        (candidate, got): (&Config, &Outcome),
    ) -> Option<Self> {
        let (fault, description) = match (expected, got) {
            (Outcome::Failed { end, output }, _) => {
                (Fault::ReferenceFails(signature(end, output)), format!("{reference} fails with {end}\n{output}"))
            }
            (_, Outcome::Failed { end, output }) => {
                (Fault::CandidateFails(signature(end, output)), format!("{candidate} fails with {end}\n{output}"))
            }
            (Outcome::Results { bytes: expected, .. }, Outcome::Results { bytes: got, .. }) => {
                let word = |bytes: &[u8; 4]| u32::from_le_bytes(*bytes);
                let pairs = expected.as_chunks().0.iter().zip(got.as_chunks().0).enumerate();
                let mut wrong = (expected != got).then_some(pairs.filter(|(_, (expected, got))| expected != got))?;
                let (index, (expected, got)) = wrong.next()?;
                let (place, expected, got, others) = (locate(case, index), word(expected), word(got), wrong.count());
                let text = format!(
                    "{place} is {got:#x} on {candidate} but {expected:#x} on {reference}; {others} more differ"
                );
                (Fault::Differs, text)
            }
        };
        let description = description.trim_end().into();
        Some(Self {
            case: case.clone(),
            reference: reference.clone(),
            candidate: candidate.clone(),
            description,
            fault,
        })
    }

    /// The same fault in another case, if it has it.
    pub(crate) fn try_again(&self, case: &Case, cache: &Path) -> Option<Self> {
        let run = |config| worker::run(&[case], config, cache).ok()?.pop();
        // A failure shows in one configuration alone.
        let only_reference = matches!((&self.fault, &self.reference), (Fault::ReferenceFails(_), Reference::Run(_)));
        let got = if only_reference { NO_RESULTS } else { run(&self.candidate)? };
        let expected = match &self.reference {
            _ if matches!(self.fault, Fault::CandidateFails(_)) => NO_RESULTS,
            Reference::Evaluator => evaluated(case, choices(case, &self.candidate, &got)),
            Reference::Run(config) => run(config)?,
        };
        Self::compare(case, (&self.reference, &expected), (&self.candidate, &got)).filter(|it| it.fault == self.fault)
    }
}

/// What stays the same about a failure while its kernel shrinks.
fn signature(end: &str, output: &str) -> String {
    let letters = output.lines().take(1).flat_map(str::chars).filter(|letter| letter.is_alphabetic());
    format!("{end} {}", letters.take(80).collect::<String>())
}

/// Names the word at `index` of a case's results.
fn locate(case: &Case, mut index: usize) -> String {
    for (name, bytes) in case.setup.outputs() {
        match index.checked_sub(bytes / 4) {
            Some(rest) => index = rest,
            None => return format!("word {index} of {name}"),
        }
    }
    unreachable!("the results are those buffers")
}
