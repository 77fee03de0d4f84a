//! Which processors share a memory node or a cache.

use std::fs;
use std::path::Path;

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
pub struct Seat {
    /// For each [`Domain`], a number that is the same for those who share it, if the system tells.
    domains: [Option<usize>; 4],
    pub processor: usize,
}

/// `directory` is `/sys/devices/system/cpu`.
pub fn seats(directory: &Path, processors: impl Iterator<Item = usize>) -> Vec<Seat> {
    let mut seats: Vec<_> = processors.map(|processor| Seat::read(directory, processor)).collect();
    seats.sort_unstable();
    seats
}

/// How many of `seats` each domain of that kind has.
pub fn sizes(seats: &[Seat], domain: Domain) -> Vec<usize> {
    seats.chunk_by(|a, b| a.domains[domain as usize] == b.domains[domain as usize]).map(<[Seat]>::len).collect()
}

impl Seat {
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
        Self { domains: [node, cache(3), cache(2), cache(1)], processor }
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
        let seats = seats(root.path(), 1..8);
        assert_eq!(seats.iter().map(|seat| seat.processor).collect::<Vec<_>>(), [4, 1, 5, 2, 6, 3, 7]);
        let sizes = [Domain::Node, Domain::L3, Domain::L2, Domain::L1].map(|domain| sizes(&seats, domain));
        assert_eq!(sizes, [vec![3, 4], vec![3, 4], vec![1, 2, 2, 2], vec![7]]);
    }
}
