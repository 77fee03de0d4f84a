//! Sub-devices: each gets some of its parent's workers.

use std::sync::Arc;

use super::Device;
use crate::cl::cl_device_partition_property;
use crate::object::Header;
use crate::{Result, ensure};

pub enum Partition {
    /// As many sub-devices as fit, each with this many compute units.
    Equally(isize),
    ByCounts(Vec<isize>),
}

impl Device {
    /// The most sub-devices that it can be split into.
    pub fn max_sub_devices(&self) -> u32 {
        Some(self.compute_units()).filter(|&units| units > 1 && self.info().partitionable).unwrap_or(0)
    }

    /// `properties` is what the sub-devices will report as their partition type.
    pub fn partition(
        self: &Arc<Self>,
        partition: Partition,
        properties: &[cl_device_partition_property],
    ) -> Result<Vec<Arc<Self>>> {
        let units = self.max_sub_devices() as isize;
        ensure!(units != 0, CL_INVALID_VALUE, "the device cannot be partitioned");
        let counts = match partition {
            Partition::Equally(each) => {
                ensure!(each > 0, CL_INVALID_VALUE, "a sub-device cannot have {each} compute units");
                ensure!(each != units, CL_DEVICE_PARTITION_FAILED, "{each} compute units are the whole device");
                vec![each; (units / each).max(1) as usize]
            }
            Partition::ByCounts(counts) => counts,
        };
        let fits = counts.iter().all(|count| (1..=units).contains(count)) && counts.iter().sum::<isize>() <= units;
        ensure!(
            fits && !counts.is_empty(),
            CL_INVALID_DEVICE_PARTITION_COUNT,
            "the counts {counts:?} do not share out {units} compute units"
        );
        let mut used = 0;
        let sub_devices = counts.into_iter().map(|count| {
            let team = self.team.part(used, count as usize);
            used += team.size();
            let (backend, parent) = (self.backend.clone(), Some(self.clone()));
            Arc::new(Self { header: Header::new::<Self>(), backend, team, parent, partition: properties.to_vec() })
        });
        Ok(sub_devices.collect())
    }
}
