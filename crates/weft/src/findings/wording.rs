//! What each kind of finding tells the author of a kernel.

use weft_abi::explanation::{RemarkKind, When};

/// The name, the cause and the advice.
pub fn of(kind: RemarkKind) -> (&'static str, &'static str, &'static str) {
    match kind {
        RemarkKind::Gather => (
            "gather",
            "neighbouring work-items read addresses that are not next to each other",
            "index the last dimension by the work-item's id, or store a struct of arrays",
        ),
        RemarkKind::Scatter => (
            "scatter",
            "neighbouring work-items write addresses that are not next to each other",
            "let each work-item write the element of its own id, and read from wherever it must",
        ),
        RemarkKind::DivergentLoop => (
            "divergent loop",
            "work-items leave this loop at different times, and a vector runs until its last one does",
            "give neighbours similar trip counts, for instance by sorting the work, or use a common bound",
        ),
        RemarkKind::ScalarCall => (
            "scalar call",
            "this call runs once for each work-item",
            "remove `noinline`, or keep atomics, printf and large arrays out of the function",
        ),
        RemarkKind::VectorLoop => ("vector loop", "this loop's iterations run in vectors", "nothing"),
        RemarkKind::ScalarAccess => (
            "scalar access",
            "this atomic or volatile access runs once for each work-item",
            "combine the values first with a sub-group or work-group reduction, or in local memory",
        ),
        RemarkKind::ScalarOperation => (
            "scalar operation",
            "the processor cannot do this in vectors, so it runs once for each work-item",
            "use a narrower type, or an index or divisor that is the same for all work-items",
        ),
        RemarkKind::Spill => (
            "spills",
            "a loop here has more values than there are registers",
            "keep fewer values alive at once: smaller private arrays and tiles, or less unrolling",
        ),
        RemarkKind::IdleLanes => (
            "idle lanes",
            "the launch has too few work-items in a row to fill the vectors",
            "launch more work-items along that dimension, in groups whose width is a multiple of 16",
        ),
    }
}

/// The cause and the advice, for a gather or a scatter that only some vectors run.
pub fn of_fallback(when: When) -> Option<(&'static str, &'static str)> {
    match when {
        When::Always => None,
        When::GuessFails => Some((
            "only where neighbours' addresses turn out not to be evenly spaced, as at an edge",
            "nothing, unless most vectors meet such an edge",
        )),
        When::LanesOff => Some((
            "only where some work-items of a vector do not take part",
            "nothing, unless neighbours often take different branches; 32-bit elements can be masked",
        )),
    }
}
