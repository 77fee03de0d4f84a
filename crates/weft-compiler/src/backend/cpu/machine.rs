//! The instruction sets.

use std::sync::LazyLock;

use weft_abi::target::{CpuTarget, Isa};
use weft_llvm::{Attribute, Machine, Module, Slot};
use weft_simd::{Effort, Unit};

use crate::{Error, Result, portable};

fn cpu(isa: Isa) -> (&'static str, &'static str) {
    match isa {
        Isa::Sse42 => ("x86-64-v2", ""),
        // Otherwise LLVM gathers with a branch for each lane, on most processors.
        Isa::Avx2 => ("x86-64-v3", "+fast-gather"),
        Isa::Avx512 => ("x86-64-v4", ""),
    }
}

pub fn new(target: &CpuTarget, effort: Effort) -> Result<Machine> {
    let (cpu, features) = cpu(target.isa);
    let level = if effort == Effort::None { 0 } else { 2 };
    Machine::new("x86_64-unknown-linux-gnu", cpu, features, level).map_err(Error::Internal)
}

pub fn unit(isa: Isa) -> Unit {
    match isa {
        Isa::Sse42 => Unit { bits: 128, registers: 16, narrowest_masked: u32::MAX, gathers: false, scatters: false },
        Isa::Avx2 => Unit { bits: 256, registers: 16, narrowest_masked: 32, gathers: true, scatters: false },
        Isa::Avx512 => Unit { bits: 512, registers: 32, narrowest_masked: 8, gathers: true, scatters: true },
    }
}

/// The processor that LLVM tunes for.
fn tuning(isa: Isa) -> String {
    // Its models of Zen schedule once more after allocating registers, in time quadratic in a block's length.
    Some(Machine::host_cpu()).filter(|host| !host.starts_with("znver")).unwrap_or_else(|| cpu(isa).0.into())
}

/// Gives every function the target's attributes, in place of the front end's.
pub fn configure(module: &Module, target: &CpuTarget) {
    let (tune, width) = (tuning(target.isa), unit(target.isa).bits.to_string());
    let settings = [("tune-cpu", &tune[..]), ("prefer-vector-width", &width), ("min-legal-vector-width", &width)];
    for function in module.functions().into_iter().filter(|function| !function.is_intrinsic()) {
        portable::forget_target(function);
        for (key, value) in settings {
            function.add_attribute(Slot::Function, Attribute::string(key, value));
        }
        // A kernel's author wrote no call of the C library, so LLVM must not read one into a name or a loop.
        function.add_attribute(Slot::Function, Attribute::string("no-builtins", ""));
    }
}

/// The bytes that stay in the caches from one launch to the next: part of the last level, which others use too.
pub fn useful_cache() -> u64 {
    static BYTES: LazyLock<u64> = LazyLock::new(|| (last_level_cache().unwrap_or(0) / 5 * 3).max(16 << 20));
    *BYTES
}

/// On AMD's processors the C library gives the whole package's, even to a virtual machine with a few of its cores.
fn last_level_cache() -> Option<u64> {
    let read = |name| std::fs::read_to_string(format!("/sys/devices/system/cpu/cpu0/cache/index3/{name}")).ok();
    let kibibytes: u64 = read("size")?.trim_end().strip_suffix('K')?.parse().ok()?;
    let sharers: u32 =
        read("shared_cpu_map")?.chars().filter_map(|digit| digit.to_digit(16)).map(u32::count_ones).sum();
    let processors = std::thread::available_parallelism().ok()?.get() as u64;
    Some((kibibytes << 10) * processors.div_ceil(sharers.max(1).into()))
}
