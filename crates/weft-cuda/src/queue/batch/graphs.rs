//! The graphs of the sequences that a stream keeps launching. A graph's runs never overlap, so no two streams share one.

use rustc_hash::FxHashMap;

use super::Fingerprint;
use crate::driver::{Current, Graph, Launch};

/// Making a graph takes about as long as it saves in this many launches.
const DIRECT_LAUNCHES: usize = 64;
/// Past either limit the stream forgets all and learns again, which also lets go of released programs' modules.
const MOST_GRAPHS: usize = 256;
const MOST_COUNTS: usize = 4096;

#[derive(Default)]
pub struct Graphs {
    made: FxHashMap<Fingerprint, Graph>,
    /// For each sequence without a graph, the kernels that it has launched.
    direct_launches: FxHashMap<Fingerprint, usize>,
}

impl Graphs {
    /// The graph that does `launches`. Without one they go directly, and report whatever was wrong with them.
    pub fn set_to(&mut self, current: &Current, launches: &[Launch]) -> Option<&mut Graph> {
        let key = launches.iter().fold(Fingerprint::default(), |key, launch| key.then(launch.kernel().id()));
        match self.made.get_mut(&key) {
            Some(graph) => {
                if !graph.fits(launches) || graph.update(current, launches).is_err() {
                    self.made.remove(&key);
                }
            }
            None => self.count_or_make(current, key, launches),
        }
        self.made.get_mut(&key)
    }

    fn count_or_make(&mut self, current: &Current, key: Fingerprint, launches: &[Launch]) {
        if self.direct_launches.len() == MOST_COUNTS {
            self.direct_launches.clear();
        }
        let count = self.direct_launches.entry(key).or_default();
        if *count < DIRECT_LAUNCHES {
            *count += launches.len();
            return;
        }
        self.direct_launches.remove(&key);
        if self.made.len() == MOST_GRAPHS {
            self.made.clear();
        }
        self.made.extend(Graph::new(current, launches).ok().map(|graph| (key, graph)));
    }
}
