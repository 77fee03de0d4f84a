//! How much the machine has.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;

use crate::pages::page_size;

pub(crate) fn read_number(path: impl AsRef<Path>) -> Option<u64> {
    fs::read_to_string(path).ok()?.trim().parse().ok()
}

pub(crate) fn system_value(name: i32) -> u64 {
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
    // Arm's `cpuinfo` has no frequency, but a server's firmware tells it.
    let nominal = || read_number("/sys/devices/system/cpu/cpu0/acpi_cppc/nominal_freq").map(|mhz| mhz as u32);
    top.map(|kilohertz| (kilohertz / 1000) as u32).or_else(current).or_else(nominal).unwrap_or(0)
}

/// The bytes that this process may use.
pub fn memory_limit() -> u64 {
    let physical = system_value(libc::_SC_PHYS_PAGES) * page_size() as u64;
    cgroup_limit().map_or(physical, |limit| limit.min(physical))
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

/// The memory that a process of this user has in use; zero if it has ended.
pub fn resident_bytes(process: u32) -> u64 {
    let pages = fs::read_to_string(format!("/proc/{process}/statm")).unwrap_or_default();
    pages.split(' ').nth(1).and_then(|pages| pages.parse().ok()).unwrap_or(0) * page_size() as u64
}
