//! Device-side launches in `weft run --profile` and `--trace`. Those of one block in one wave are a single span.

use std::collections::HashMap;

use weft_runtime::program::Executable;
use weft_runtime::trace::SpanId;

use super::graph::ROOT;
use super::log::Entry;

/// The span of each launch.
pub struct Spans(HashMap<u64, SpanId>);

impl Spans {
    pub fn new(root: SpanId) -> Self {
        Self(HashMap::from([(ROOT, root)]))
    }

    pub fn record(&mut self, executable: &Executable, wave: &[(u64, Entry)], start: u64, end: u64) {
        let mut of_block = HashMap::new();
        for (id, Entry { command, .. }) in wave {
            let span = *of_block.entry(command.operand).or_insert_with(|| {
                let (span, block) = (SpanId::next()?, executable.info().kernels.get(command.operand as usize)?);
                span.record_child(*self.0.get(&command.parent)?, &block.name, start, end);
                Some(span)
            });
            self.0.extend(span.map(|span| (*id, span)));
        }
    }
}
