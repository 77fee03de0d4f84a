//! The results of a run, for people and for programs.

use std::fmt::{self, Write};

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    Skipped,
    Failed,
    Crashed,
    TimedOut,
}

impl Verdict {
    pub fn is_failure(self) -> bool {
        !matches!(self, Self::Passed | Self::Skipped)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    pub name: String,
    pub verdict: Verdict,
    /// One line; empty after a pass.
    pub reason: String,
    pub output: String,
    pub seconds: f64,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Summary {
    pub passed: usize,
    /// Crashes and time-outs included.
    pub failed: usize,
    pub skipped: usize,
}

impl Summary {
    pub fn of<'a>(outcomes: impl IntoIterator<Item = &'a Outcome>) -> Self {
        let mut summary = Self::default();
        for outcome in outcomes {
            match outcome.verdict {
                Verdict::Passed => summary.passed += 1,
                Verdict::Skipped => summary.skipped += 1,
                Verdict::Failed | Verdict::Crashed | Verdict::TimedOut => summary.failed += 1,
            }
        }
        summary
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} passed, {} failed, {} skipped", self.passed, self.failed, self.skipped)
    }
}

/// A JUnit XML document with one test suite.
pub fn junit(suite: &str, outcomes: &[Outcome]) -> String {
    let Summary { failed, skipped, .. } = Summary::of(outcomes);
    let mut xml = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n\
         <testsuite name=\"{}\" tests=\"{}\" failures=\"{failed}\" errors=\"0\" skipped=\"{skipped}\">\n",
        Xml(suite),
        outcomes.len()
    );
    for Outcome { name, verdict, reason, output, seconds } in outcomes {
        let (class, name) = name.rsplit_once("::").unwrap_or(("", name));
        let detail = match verdict {
            Verdict::Passed => String::new(),
            Verdict::Skipped => format!("<skipped message=\"{}\"/>", Xml(reason)),
            _ => format!("<failure message=\"{}\">{}</failure>", Xml(reason), Xml(output)),
        };
        let (class, name) = (Xml(class), Xml(name));
        xml += &format!("<testcase classname=\"{class}\" name=\"{name}\" time=\"{seconds:.3}\">{detail}</testcase>\n");
    }
    xml + "</testsuite>\n</testsuites>\n"
}

/// Prints text so that XML reads it as text.
struct Xml<'a>(&'a str);

impl fmt::Display for Xml<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|letter| match letter {
            '<' | '>' | '&' | '"' | '\r' => write!(out, "&#{};", u32::from(letter)),
            // XML 1.0 has no way to write these.
            '\0'..='\x08' | '\x0b'..='\x1f' | '\u{fffe}' | '\u{ffff}' => out.write_char(char::REPLACEMENT_CHARACTER),
            _ => out.write_char(letter),
        })
    }
}
