//! Spans in the Trace Event format, which Perfetto opens.

use std::collections::HashMap;
use std::io::{self, Write};

use serde_json::{Value, json};
use weft_abi::trace::Span;

/// One row of the timeline. Spans that overlap need a row each.
struct Track {
    id: usize,
    free_from: u64,
}

/// `spans` are in the order of their starts.
pub fn write(spans: &[Span], out: &mut impl Write) -> io::Result<()> {
    let origin = spans.first().map_or(0, |span| span.start);
    let microseconds = |nanoseconds: u64| nanoseconds as f64 / 1e3;
    out.write_all(br#"{"displayTimeUnit":"ns","traceEvents":["#)?;
    let mut separator = "";
    let mut emit = |event: Value| write!(out, "{}\n{event}", std::mem::replace(&mut separator, ","));

    let mut places: HashMap<(u32, &str), Vec<Track>> = HashMap::new();
    let mut track_count = 0;
    // The track and the start of each span, for the arrows from it.
    let mut drawn = HashMap::new();
    for (index, span) in spans.iter().enumerate() {
        let (pid, ts) = (span.process, microseconds(span.start - origin));
        let tracks = places.entry((pid, &span.place)).or_default();
        let free = tracks.iter().position(|track| track.free_from <= span.start).unwrap_or(tracks.len());
        if free == tracks.len() {
            track_count += 1;
            tracks.push(Track { id: track_count, free_from: 0 });
            emit(
                json!({"ph": "M", "name": "thread_name", "pid": pid, "tid": track_count, "args": {"name": span.place}}),
            )?;
        }
        tracks[free].free_from = span.end;
        let (tid, dur) = (tracks[free].id, microseconds(span.end.saturating_sub(span.start)));
        let args = if span.bytes > 0 { json!({"bytes": span.bytes}) } else { json!({}) };
        emit(json!({
            "ph": "X", "name": span.name, "cat": span.activity, "pid": pid, "tid": tid, "ts": ts, "dur": dur, "args": args
        }))?;
        // Perfetto drops an arrow that ends before it starts, and a parent on the GPU outlasts its children.
        drawn.insert((pid, span.id), (tid, ts));
        if let Some(&from) = span.parent.and_then(|parent| drawn.get(&(pid, parent))) {
            for (phase, (tid, ts)) in [("s", from), ("f", (tid, ts))] {
                emit(json!({
                    "ph": phase, "name": "enqueue", "cat": "child", "id": index, "bp": "e", "pid": pid, "tid": tid, "ts": ts
                }))?;
            }
        }
    }
    out.write_all(b"\n]}\n")
}

#[cfg(test)]
mod tests {
    use weft_abi::trace::Activity;

    use super::*;

    #[test]
    fn an_arrow_runs_forwards_from_a_parent_that_outlasts_its_child() {
        let span = |id, parent, start, end| {
            let (name, place) = ("k".into(), "queue".into());
            Span { activity: Activity::Kernel, name, place, process: 1, id, parent, start, end, bytes: 0 }
        };
        let mut text = Vec::new();
        write(&[span(0, None, 0, 100_000), span(1, Some(0), 10_000, 14_000)], &mut text).unwrap();
        let trace: Value = serde_json::from_slice(&text).unwrap();
        let [start, end] = ["s", "f"].map(|phase| {
            let event = trace["traceEvents"].as_array().unwrap().iter().find(|event| event["ph"] == phase).unwrap();
            (event["tid"].as_u64().unwrap(), event["ts"].as_f64().unwrap())
        });
        assert_eq!([start, end], [(1, 0.0), (2, 10.0)]);
    }
}
