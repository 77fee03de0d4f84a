//! Which processors the driver may use, and which of them share a memory node or a cache.

use std::fs;
use std::path::Path;

use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

use crate::sync::OnceLock;

/// From the widest to the narrowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    Node,
    L3,
    L2,
    L1,
}

/// One processor. In their order, those that share a domain are neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cpu {
    /// For each [`Domain`], a number that is the same for those who share it, if the system tells.
    domains: [Option<usize>; 4],
    number: usize,
}

struct Allowed {
    count: usize,
    mask: Option<CpuSet>,
}

/// The processors of the thread that first asked.
fn allowed() -> &'static Allowed {
    static ALLOWED: OnceLock<Allowed> = OnceLock::new();
    ALLOWED.get_or_init(|| Allowed {
        count: std::thread::available_parallelism().map_or(1, usize::from),
        mask: sched_getaffinity(None).ok(),
    })
}

/// How many processors the affinity mask and the control group's quota allow.
pub fn parallelism() -> usize {
    allowed().count
}

/// The processors of the affinity mask, in order.
pub fn allowed_cpus() -> Vec<Cpu> {
    let is_allowed = |&number: &usize| allowed().mask.is_some_and(|mask| mask.is_set(number));
    read_cpus(Path::new("/sys/devices/system/cpu"), (0..CpuSet::MAX_CPU).filter(is_allowed))
}

/// Keeps the calling thread to `cpus`. If they are no longer allowed, it stays where it is.
pub fn keep_to(cpus: &[Cpu]) {
    let mut mask = CpuSet::new();
    cpus.iter().for_each(|cpu| mask.set(cpu.number));
    let _ = sched_setaffinity(None, &mask);
}

/// Lets the calling thread use all the [`allowed_cpus`].
pub fn keep_to_allowed() {
    if let Some(mask) = &allowed().mask {
        let _ = sched_setaffinity(None, mask);
    }
}

fn read_cpus(directory: &Path, processors: impl Iterator<Item = usize>) -> Vec<Cpu> {
    let mut cpus: Vec<_> = processors.map(|processor| Cpu::read(directory, processor)).collect();
    cpus.sort_unstable();
    cpus
}

/// How many of `cpus` each domain of that kind has.
pub fn sizes(cpus: &[Cpu], domain: Domain) -> Vec<usize> {
    cpus.chunk_by(|a, b| a.domains[domain as usize] == b.domains[domain as usize]).map(<[Cpu]>::len).collect()
}

impl Cpu {
    fn read(directory: &Path, processor: usize) -> Self {
        let directory = directory.join(format!("cpu{processor}"));
        let entries = |path: &Path| fs::read_dir(path).into_iter().flatten().flatten();
        let first_number = |path: &Path| fs::read_to_string(path).ok()?.split([',', '-', '\n']).next()?.parse().ok();
        let node = entries(&directory).find_map(|entry| entry.file_name().to_str()?.strip_prefix("node")?.parse().ok());
        let caches: Vec<_> = entries(&directory.join("cache")).map(|entry| entry.path()).collect();
        let cache = |level| {
            let cache = caches.iter().find(|cache| first_number(&cache.join("level")) == Some(level))?;
            first_number(&cache.join("shared_cpu_list"))
        };
        Self { domains: [node, cache(3), cache(2), cache(1)], number: processor }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two nodes of two cores, numbered as Linux does: each core's second thread comes after all the first ones.
    #[test]
    fn threads_of_a_core_and_cores_of_a_node_are_neighbours() {
        let root = tempfile::tempdir().unwrap();
        for processor in 0..8 {
            let (core, directory) = (processor % 4, root.path().join(format!("cpu{processor}")));
            fs::create_dir_all(directory.join(format!("node{}", core / 2))).unwrap();
            for (level, sharers) in
                [(2, format!("{core},{}\n", core + 4)), (3, ["0-1,4-5\n", "2-3,6-7\n"][core / 2].into())]
            {
                let cache = directory.join(format!("cache/index{level}"));
                fs::create_dir_all(&cache).unwrap();
                fs::write(cache.join("level"), format!("{level}\n")).unwrap();
                fs::write(cache.join("shared_cpu_list"), sharers).unwrap();
            }
        }
        let cpus = read_cpus(root.path(), 1..8);
        assert_eq!(cpus.iter().map(|cpu| cpu.number).collect::<Vec<_>>(), [4, 1, 5, 2, 6, 3, 7]);
        let sizes = [Domain::Node, Domain::L3, Domain::L2, Domain::L1].map(|domain| sizes(&cpus, domain));
        assert_eq!(sizes, [vec![3, 4], vec![3, 4], vec![1, 2, 2, 2], vec![7]]);
    }
}
