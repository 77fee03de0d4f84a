//! The table of time by kernel, build and transfer.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;
use weft_abi::trace::{Activity, Span};

#[derive(Serialize)]
pub struct Row<'a> {
    kind: Activity,
    name: &'a str,
    calls: u64,
    total_ns: u64,
    min_ns: u64,
    max_ns: u64,
    bytes: u64,
}

/// The costliest first.
pub fn summarise(spans: &[Span]) -> Vec<Row<'_>> {
    let mut rows = BTreeMap::new();
    for span in spans {
        let (kind, name, time) = (span.activity, span.name.as_str(), span.end.saturating_sub(span.start));
        let empty = Row { kind, name, calls: 0, total_ns: 0, min_ns: time, max_ns: time, bytes: 0 };
        let row = rows.entry((kind, name)).or_insert(empty);
        row.calls += 1;
        row.total_ns += time;
        row.min_ns = row.min_ns.min(time);
        row.max_ns = row.max_ns.max(time);
        row.bytes += span.bytes;
    }
    let mut rows: Vec<_> = rows.into_values().collect();
    rows.sort_by_key(|row| Reverse(row.total_ns));
    rows
}

pub fn table(rows: &[Row]) -> String {
    if rows.is_empty() {
        return "weft: the program built and ran nothing on Weft\n".into();
    }
    let line = |[total, share, calls, mean, min, max, rate, kind, name]: [&str; 9]| {
        format!("{total:>9} {share:>6} {calls:>8} {mean:>9} {min:>9} {max:>9} {rate:>7}  {kind:<8}  {name}\n")
    };
    let time = |nanoseconds| format!("{:.1?}", Duration::from_nanos(nanoseconds));
    let all = rows.iter().map(|row| row.total_ns).sum::<u64>().max(1) as f64;
    let mut text = line(["total", "share", "calls", "mean", "min", "max", "GB/s", "kind", "name"]);
    for row in rows {
        let rate = (row.bytes > 0).then(|| format!("{:.2}", row.bytes as f64 / row.total_ns.max(1) as f64));
        text += &line([
            &time(row.total_ns),
            &format!("{:.1}%", 100.0 * row.total_ns as f64 / all),
            &row.calls.to_string(),
            &time(row.total_ns / row.calls),
            &time(row.min_ns),
            &time(row.max_ns),
            &rate.unwrap_or_default(),
            &format!("{:?}", row.kind).to_lowercase(),
            // A name from SPIR-V may hold anything, a terminal's control codes included.
            &row.name.escape_debug().to_string(),
        ]);
    }
    text
}
