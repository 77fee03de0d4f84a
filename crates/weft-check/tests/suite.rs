//! The whole suite under `cargo test`, on the tree that `./x build` left, or else on `OCL_ICD_VENDORS`.

use std::env;
use std::time::Duration;

use libtest_mimic::{Arguments, Completion, Trial};
use weft_check::{Job, Runner, Verdict};
use weft_client::Selection;

/// Ample for a driver that was built without optimisation.
const TIME_LIMIT: Duration = Duration::from_secs(120);

fn main() {
    weft_check::serve_if_child();
    if env::var_os("OCL_ICD_VENDORS").is_none() {
        let built = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/dist/etc/OpenCL/vendors/");
        // SAFETY: there is no other thread yet.
        unsafe { env::set_var("OCL_ICD_VENDORS", built) };
    }
    let selection = Selection { device: "cpu".into(), ..Selection::default() };
    let runner = Runner { selection, time_limit: TIME_LIMIT, sources: None };
    let trials = Job::plan(true).into_iter().map(|job| {
        let runner = runner.clone();
        Trial::ignorable_test(job.to_string(), move || {
            let outcome = runner.run(&job);
            match outcome.verdict {
                Verdict::Passed => Ok(Completion::Completed),
                Verdict::Skipped => Ok(Completion::ignored_with(outcome.reason)),
                _ => Err(format!("{}\n{}", outcome.reason, outcome.output).into()),
            }
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}
