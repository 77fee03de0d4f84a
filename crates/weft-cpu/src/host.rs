//! What the environment makes of the machine.

use weft_abi::target::{CpuTarget, LEAST_USEFUL_CACHE, ProcessorModel};
use weft_runtime::settings::parsed;
pub use weft_system::arch::Processor;
use weft_system::arch::{InstructionSet, instruction_sets};
use weft_system::caches;
pub use weft_system::machine::{clock_mhz, memory_limit};

/// The best that the processor has, unless the environment asks for another. `None` for a processor that is too old.
pub fn instruction_set() -> Option<InstructionSet> {
    let available = instruction_sets();
    let named = |name: &str| available.iter().copied().find(|set| set.name == name);
    let forced =
        parsed::<String>("WEFT_ISA", "an instruction set that this processor has", |name| named(name).is_some());
    forced.as_deref().and_then(named).or(available.last().copied())
}

pub fn target(processor: &Processor, isa: InstructionSet) -> CpuTarget {
    CpuTarget {
        model: format!("{} {:x}", processor.vendor, processor.signature),
        processor: ProcessorModel {
            vendor: processor.vendor.clone(),
            family: processor.family,
            model: processor.model,
            features: processor.features.clone(),
        },
        useful_cache: useful_cache(),
        switches: parsed("WEFT_TEST_SWITCHES", "a list of known switches", |_| true).unwrap_or_default(),
        tile_seed: parsed("WEFT_TILE_SEED", "a number", |_| true),
        lanes: parsed("WEFT_LANES", "a power of two up to 64", |lanes: &u32| lanes.is_power_of_two() && *lanes <= 64),
        sanitize: weft_runtime::settings::settings().sanitize,
        ..CpuTarget::new(isa.name)
    }
}

/// Part of the last level, which others use too.
fn useful_cache() -> u64 {
    (caches::own_size().unwrap_or(0) / 5 * 3).max(LEAST_USEFUL_CACHE)
}

/// How much of `limit` the device reports.
pub fn memory_size(limit: u64) -> u64 {
    let chosen = parsed("WEFT_MEMORY", "a number of MiB from 256 up", |&size: &u64| size >= 256);
    chosen.map_or(limit, |size| size.saturating_mul(1 << 20).min(limit))
}
