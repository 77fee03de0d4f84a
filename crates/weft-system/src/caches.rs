//! The processor's caches. On Arm the C library knows no sizes, and the last level may be the second.

use std::fs;
use std::path::Path;

use crate::machine::{read_number, system_value};

const OF_FIRST_PROCESSOR: &str = "/sys/devices/system/cpu/cpu0/cache";
/// Where the system does not say.
const USUAL_LINE: u64 = 64;

/// The size of the last level; zero if the system does not say.
pub fn size() -> u64 {
    let known = [libc::_SC_LEVEL3_CACHE_SIZE, libc::_SC_LEVEL2_CACHE_SIZE].map(system_value);
    let listed = || Some(last_level(Path::new(OF_FIRST_PROCESSOR))?.size);
    known.into_iter().find(|&size| size > 0).or_else(listed).unwrap_or(0)
}

/// The bytes of a line of the first level.
pub fn line_size() -> u32 {
    Some(system_value(libc::_SC_LEVEL1_DCACHE_LINESIZE)).filter(|&size| size > 0).unwrap_or(USUAL_LINE) as u32
}

/// The bytes of the last level that the allowed processors have between them.
///
/// On AMD's processors [`size`] is the whole package's, even in a virtual machine with a few of its cores.
pub fn own_size() -> Option<u64> {
    let Cache { size, sharers } = last_level(Path::new(OF_FIRST_PROCESSOR))?;
    Some(size * (crate::topology::parallelism() as u64).div_ceil(sharers.max(1).into()))
}

#[derive(Debug, PartialEq)]
struct Cache {
    size: u64,
    sharers: u32,
}

fn last_level(directory: &Path) -> Option<Cache> {
    let caches = fs::read_dir(directory).ok()?.flatten().map(|entry| entry.path());
    let last = caches.max_by_key(|cache| read_number(cache.join("level")))?;
    let read = |name| fs::read_to_string(last.join(name)).ok();
    let kibibytes: u64 = read("size")?.trim_end().strip_suffix('K')?.parse().ok()?;
    let sharers = read("shared_cpu_map")?.chars().filter_map(|digit| digit.to_digit(16)).map(u32::count_ones).sum();
    Some(Cache { size: kibibytes << 10, sharers })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_level_may_be_the_second() {
        let root = tempfile::tempdir().unwrap();
        fs::write(root.path().join("uevent"), "").unwrap();
        for (index, cache) in [["1", "32K", "1"], ["1", "48K", "1"], ["2", "1024K", "00,0f"]].iter().enumerate() {
            let directory = root.path().join(format!("index{index}"));
            fs::create_dir(&directory).unwrap();
            for (name, value) in ["level", "size", "shared_cpu_map"].iter().zip(cache) {
                fs::write(directory.join(name), format!("{value}\n")).unwrap();
            }
        }
        assert_eq!(last_level(root.path()), Some(Cache { size: 1 << 20, sharers: 4 }));
    }
}
