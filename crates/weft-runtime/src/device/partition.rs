//! Sub-devices: each gets some of its parent's workers.

use std::sync::Arc;

use super::Device;
use crate::cl::*;
use crate::object::Header;
use crate::pool::{Domain, Team};
use crate::{Result, ensure, error};

const DOMAINS: [(cl_device_affinity_domain, Domain); 4] = [
    (CL_DEVICE_AFFINITY_DOMAIN_NUMA, Domain::Node),
    (CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE, Domain::L3),
    (CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE, Domain::L2),
    (CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE, Domain::L1),
];

pub enum Partition {
    /// As many sub-devices as fit, each with this many compute units.
    Equally(isize),
    ByCounts(Vec<isize>),
    ByDomain(cl_device_affinity_domain),
}

impl Device {
    /// The most sub-devices that it can be split into.
    pub fn max_sub_devices(&self) -> u32 {
        Some(self.compute_units()).filter(|&units| units > 1 && self.info().partitionable).unwrap_or(0)
    }

    /// As `CL_DEVICE_PARTITION_PROPERTIES` lists them.
    pub fn partition_schemes(&self) -> &'static [cl_device_partition_property] {
        match (self.max_sub_devices(), self.affinity_domains()) {
            (0, _) => &[0],
            (_, 0) => &[CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS],
            _ => &[CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS, CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN],
        }
    }

    pub fn affinity_domains(&self) -> cl_device_affinity_domain {
        self.splits().fold(0, |all, (bit, _)| all | bit | CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE)
    }

    /// The kinds of domain of which the device spans several, widest first.
    fn splits(&self) -> impl Iterator<Item = (cl_device_affinity_domain, Vec<Team>)> {
        let domains = DOMAINS.into_iter().filter(|_| self.info().partitionable);
        domains.map(|(bit, domain)| (bit, self.team.split(domain))).filter(|(_, teams)| teams.len() > 1)
    }

    pub fn partition(self: &Arc<Self>, partition: Partition) -> Result<Vec<Arc<Self>>> {
        let units = self.max_sub_devices() as isize;
        ensure!(units != 0, CL_INVALID_VALUE, "the device cannot be partitioned");
        let (teams, properties) = match partition {
            Partition::Equally(each) => {
                ensure!(each > 0, CL_INVALID_VALUE, "a sub-device cannot have {each} compute units");
                ensure!(each != units, CL_DEVICE_PARTITION_FAILED, "{each} compute units are the whole device");
                let counts = vec![each; (units / each).max(1) as usize];
                (self.share_out(&counts)?, vec![CL_DEVICE_PARTITION_EQUALLY, each, 0])
            }
            Partition::ByCounts(counts) => {
                let end = [CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0];
                (self.share_out(&counts)?, [&[CL_DEVICE_PARTITION_BY_COUNTS], &counts[..], &end].concat())
            }
            Partition::ByDomain(wanted) => {
                let any = wanted == CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE;
                let split = self.splits().find(|&(bit, _)| any || bit == wanted);
                let (bit, teams) = split.ok_or_else(|| {
                    error!(CL_INVALID_VALUE, "the device does not span several affinity domains of kind {wanted:#x}")
                })?;
                (teams, vec![CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, bit as isize, 0])
            }
        };
        let sub_device = |team| {
            let (backend, parent) = (self.backend.clone(), Some(self.clone()));
            Arc::new(Self { header: Header::new::<Self>(), backend, team, parent, partition: properties.clone() })
        };
        Ok(teams.into_iter().map(sub_device).collect())
    }

    fn share_out(&self, counts: &[isize]) -> Result<Vec<Team>> {
        let units = self.team.size() as isize;
        let fits = counts.iter().all(|count| (1..=units).contains(count)) && counts.iter().sum::<isize>() <= units;
        ensure!(
            fits && !counts.is_empty(),
            CL_INVALID_DEVICE_PARTITION_COUNT,
            "the counts {counts:?} do not share out {units} compute units"
        );
        let mut used = 0;
        let teams = counts.iter().map(|&count| {
            let team = self.team.part(used, count as usize);
            used += team.size();
            team
        });
        Ok(teams.collect())
    }
}
