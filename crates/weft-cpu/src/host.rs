//! What the machine is.

use std::arch::x86_64::__cpuid;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;

use weft_abi::target::{CpuTarget, Isa};
use weft_runtime::settings::parsed;

pub struct Processor {
    /// As in `GenuineIntel`.
    pub vendor: String,
    pub brand: String,
    /// Family, model and stepping.
    pub signature: u32,
}

impl Processor {
    pub fn identify() -> Self {
        let text = |words: &[u32]| {
            let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
            String::from_utf8_lossy(&bytes).trim_matches([' ', '\0']).to_owned()
        };
        let vendor = __cpuid(0);
        let brand =
            [0x8000_0002, 0x8000_0003, 0x8000_0004].map(__cpuid).map(|part| [part.eax, part.ebx, part.ecx, part.edx]);
        Self {
            vendor: text(&[vendor.ebx, vendor.edx, vendor.ecx]),
            brand: text(brand.as_flattened()),
            signature: __cpuid(1).eax,
        }
    }

    /// `None` for a processor below x86-64-v2.
    pub fn target(&self) -> Option<CpuTarget> {
        let best = best_isa()?;
        let named = |name: &str| match name {
            "sse4.2" => Some(Isa::Sse42),
            "avx2" => Some(Isa::Avx2),
            "avx512" => Some(Isa::Avx512),
            _ => None,
        };
        let forced = parsed::<String>("WEFT_ISA", "one of sse4.2, avx2 and avx512 that this processor has", |name| {
            named(name).is_some_and(|isa| isa <= best)
        });
        Some(CpuTarget {
            isa: forced.as_deref().and_then(named).unwrap_or(best),
            model: format!("{} {:x}", self.vendor, self.signature),
            tile_seed: parsed("WEFT_TILE_SEED", "a number", |_| true),
            lanes: parsed("WEFT_LANES", "a power of two up to 64", |lanes: &u32| {
                lanes.is_power_of_two() && *lanes <= 64
            }),
            sanitize: weft_runtime::settings::settings().sanitize,
        })
    }
}

fn best_isa() -> Option<Isa> {
    macro_rules! has {
        ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* };
    }
    let levels = [
        (Isa::Sse42, has!("sse3" "ssse3" "sse4.1" "sse4.2" "popcnt" "cmpxchg16b")),
        (Isa::Avx2, has!("avx" "avx2" "bmi1" "bmi2" "f16c" "fma" "lzcnt" "movbe")),
        (Isa::Avx512, has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl")),
    ];
    levels.into_iter().take_while(|&(_, present)| present).last().map(|(isa, _)| isa)
}

fn read_number(path: impl AsRef<Path>) -> Option<u64> {
    fs::read_to_string(path).ok()?.trim().parse().ok()
}

fn system_value(name: i32) -> u64 {
    // SAFETY: the call takes no pointer.
    unsafe { libc::sysconf(name) }.max(0) as u64
}

/// Zero if the system does not say.
pub fn clock_mhz() -> u32 {
    // Virtual machines have no frequency driver.
    let current = || {
        let lines = BufReader::with_capacity(512, File::open("/proc/cpuinfo").ok()?).lines();
        let line = lines.map_while(Result::ok).find(|line| line.starts_with("cpu MHz"))?;
        Some(line.split_once(':')?.1.trim().parse::<f64>().ok()?.round() as u32)
    };
    let top = read_number("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq");
    top.map(|kilohertz| (kilohertz / 1000) as u32).or_else(current).unwrap_or(0)
}

/// The size of the last level.
pub fn cache_size() -> u64 {
    Some(system_value(libc::_SC_LEVEL3_CACHE_SIZE))
        .filter(|&size| size > 0)
        .unwrap_or_else(|| system_value(libc::_SC_LEVEL2_CACHE_SIZE))
}

/// The bytes that this process may use.
pub fn memory_limit() -> u64 {
    let physical = system_value(libc::_SC_PHYS_PAGES) * system_value(libc::_SC_PAGESIZE);
    cgroup_limit().map_or(physical, |limit| limit.min(physical))
}

/// How much of `limit` the device reports.
pub fn memory_size(limit: u64) -> u64 {
    let chosen = parsed("WEFT_MEMORY", "a number of MiB from 256 up", |&size: &u64| size >= 256);
    chosen.map_or(limit, |size| size.saturating_mul(1 << 20).min(limit))
}

/// The tightest limit of the process's control group and its ancestors, in either version of cgroups.
fn cgroup_limit() -> Option<u64> {
    let groups = fs::read_to_string("/proc/self/cgroup").ok()?;
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (root, file) = match controllers {
            "" => (Path::new("/sys/fs/cgroup"), "memory.max"),
            "memory" => (Path::new("/sys/fs/cgroup/memory"), "memory.limit_in_bytes"),
            _ => return None,
        };
        Path::new(group).ancestors().filter_map(|group| read_number(root.join(group).join(file))).min()
    };
    groups.lines().filter_map(limit_of).min()
}
