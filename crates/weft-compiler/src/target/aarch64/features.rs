//! The optional parts of the architecture that code may use.

use weft_abi::target::CpuTarget;

/// Linux's name for each, and LLVM's.
const OPTIONAL: [(&str, &str); 4] =
    [("atomics", "+lse"), ("lrcpc", "+rcpc"), ("asimdhp", "+fullfp16"), ("asimddp", "+dotprod")];

/// A host that is no Arm compiles for a Neoverse, which has them all.
fn has(target: &CpuTarget, feature: &str) -> bool {
    let is_listed = |name| target.processor.features.iter().any(|listed| listed == name);
    is_listed(feature) || !is_listed("asimd")
}

pub fn has_halves_and_dots(target: &CpuTarget) -> bool {
    has(target, "asimdhp") && has(target, "asimddp")
}

/// Never SVE, so that LLVM's own vectorisers keep to vectors of a fixed length.
pub fn for_llvm(target: &CpuTarget) -> String {
    let present = OPTIONAL.into_iter().filter(|(name, _)| has(target, name)).map(|(_, flag)| flag);
    // Any processor without the newer atomics may be a Cortex-A53, or share its threads with one.
    let errata = (!has(target, "atomics")).then_some("+fix-cortex-a53-835769");
    ["+neon"].into_iter().chain(present).chain(errata).collect::<Vec<_>>().join(",")
}

/// For instruction selection.
pub fn with_sve(target: &CpuTarget) -> String {
    for_llvm(target) + ",+sve"
}
