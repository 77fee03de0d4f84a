//! Plans tests and runs each in a child process.

use std::path::PathBuf;
use std::time::Duration;
use std::{fmt, io};

use weft_client::process::{self, End, Finished};
use weft_client::{Selection, Target};

use super::child::{ORDERS_VARIABLE, Orders, PASSED, SKIP_PREFIX, SKIPPED};
use super::report::{Outcome, Verdict};
use super::{Body, Test};

const BACKTRACE_NOTE: &str = "note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace\n";

/// One test on one target. It prints as `test` or `test@target`.
#[derive(Clone, Debug)]
pub struct Job {
    test: String,
    target: Target,
}

impl Job {
    /// Every test once, and with `all_targets` each test of kernel code on every other target too.
    pub fn plan(all_targets: bool) -> Vec<Self> {
        let mut jobs = Vec::new();
        for test in Test::all() {
            let everywhere = all_targets && matches!(test.body, Body::Kernel(_));
            let targets = if everywhere { Target::all() } else { vec![Target::default()] };
            jobs.extend(targets.into_iter().map(|target| Self { test: test.name(), target }));
        }
        jobs.sort_by(|left, right| left.test.cmp(&right.test));
        jobs
    }
}

impl fmt::Display for Job {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.test)?;
        if self.target == Target::default() { Ok(()) } else { write!(out, "@{}", self.target) }
    }
}

#[derive(Clone, Debug)]
pub struct Runner {
    pub selection: Selection,
    /// For one test.
    pub time_limit: Duration,
    /// A directory that receives each program built, as `NAME.cl` and `NAME.options`.
    pub sources: Option<PathBuf>,
}

impl Runner {
    pub fn run(&self, job: &Job) -> Outcome {
        let (verdict, reason, output, seconds) = match self.start(job) {
            Ok(finished) => {
                let (verdict, reason) = judge(&finished);
                let output = finished.stdout + &finished.stderr.replace(PASSED, "").replace(BACKTRACE_NOTE, "");
                (verdict, reason, output, finished.time.as_secs_f64())
            }
            Err(error) => (Verdict::Failed, format!("cannot start the test: {error}"), String::new(), 0.0),
        };
        Outcome { name: job.to_string(), verdict, reason, output, seconds }
    }

    fn start(&self, job: &Job) -> io::Result<Finished> {
        let scratch = tempfile::Builder::new().prefix("weft-check-").tempdir()?;
        let orders = Orders {
            test: job.test.clone(),
            selection: self.selection.clone(),
            scratch: scratch.path().into(),
            sources: self.sources.clone(),
        };
        let mut command = process::worker(&scratch.path().join("cache"));
        command.env(ORDERS_VARIABLE, serde_json::to_string(&orders)?);
        job.target.apply(&mut command);
        process::run(&mut command, self.time_limit)
    }
}

fn judge(finished: &Finished) -> (Verdict, String) {
    let skip_reason = finished.stderr.lines().rev().find_map(|line| line.strip_prefix(SKIP_PREFIX));
    match (finished.end, skip_reason) {
        (End::Exited(0), _) if finished.stderr.contains(PASSED) => (Verdict::Passed, String::new()),
        (End::Exited(0), _) => (Verdict::Failed, "the process exited before the test's end".into()),
        (End::Exited(SKIPPED), Some(reason)) => (Verdict::Skipped, reason.into()),
        (end @ End::Exited(_), _) => (Verdict::Failed, end.to_string()),
        (end @ End::Killed { .. }, _) => (Verdict::Crashed, end.to_string()),
        (end @ End::TimedOut(_), _) => (Verdict::TimedOut, end.to_string()),
    }
}
