//! What differs between processors with one instruction set.

use weft_abi::target::CpuTarget;

/// LLVM's name for a model of Intel's. Its models of AMD's Zen schedule once more after allocating registers, in time
/// quadratic in a block's length, so those get none.
pub fn tuning(target: &CpuTarget) -> Option<&'static str> {
    let processor = Some(&target.processor).filter(|processor| processor.vendor == "GenuineIntel")?;
    Some(match (processor.family, processor.model) {
        (6, 0x3c | 0x3f | 0x45 | 0x46) => "haswell",
        (6, 0x3d | 0x47 | 0x4f | 0x56) => "broadwell",
        (6, 0x4e | 0x5e | 0x8e | 0x9e | 0xa5 | 0xa6) => "skylake",
        (6, 0x55) => "skylake-avx512",
        (6, 0x7d | 0x7e | 0x8c | 0x8d | 0xa7) => "icelake-client",
        (6, 0x6a | 0x6c) => "icelake-server",
        (6, 0x8f | 0xad | 0xae | 0xcf) => "sapphirerapids",
        (6, 0x97 | 0x9a | 0xaa | 0xac | 0xb5 | 0xb7 | 0xba | 0xbd | 0xbf | 0xc5 | 0xc6) => "alderlake",
        _ => return None,
    })
}

/// AMD's first Zen runs them from microcode.
pub fn has_slow_masked_loads(target: &CpuTarget) -> bool {
    let processor = &target.processor;
    processor.vendor == "AuthenticAMD" && processor.family == 0x17 && processor.model < 0x30
}

/// Intel's earlier servers have slow gathers once their microcode is mended, and AMD's are no faster than single loads.
pub fn has_fast_gathers(target: &CpuTarget) -> bool {
    tuning(target) == Some("sapphirerapids")
}
