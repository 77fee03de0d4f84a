//! A device as applications see it, and the [`Backend`] behind it.

mod backend;
mod extensions;
mod info;
mod partition;

use std::sync::Arc;

pub use backend::{Backend, DeviceQueue, FenceNumber, Stream};
pub use extensions::{common_extensions, common_features};
pub use info::{DeviceInfo, ImageLimits, Named, UsmCapabilities, version};
pub use partition::Partition;

use crate::cl::cl_device_partition_property;
use crate::memory::DeviceMemory;
use crate::object;
use crate::object::Header;
use crate::pool::Team;

/// A root device or a sub-device. Sub-devices share their root's backend, and so its memory and code.
#[repr(C)]
pub struct Device {
    header: Header,
    backend: Arc<dyn Backend>,
    team: Team,
    parent: Option<Arc<Device>>,
    /// The properties that made this sub-device, terminator included.
    partition: Vec<cl_device_partition_property>,
}

object!(Device, "device", CL_INVALID_DEVICE);

impl Device {
    pub fn new(backend: Arc<dyn Backend>) -> Arc<Self> {
        let header = Header::new::<Self>();
        Arc::new(Self { header, backend, team: Team::all(), parent: None, partition: Vec::new() })
    }

    pub fn backend(&self) -> &Arc<dyn Backend> {
        &self.backend
    }

    pub fn info(&self) -> &DeviceInfo {
        self.backend.info()
    }

    /// `None` for a device that works in the host's memory.
    pub fn memory(&self) -> Option<&Arc<dyn DeviceMemory>> {
        self.backend.memory()
    }

    /// The host threads that work for this device.
    pub fn team(&self) -> Team {
        self.team
    }

    pub fn compute_units(&self) -> u32 {
        if self.parent.is_some() { self.team.size() as u32 } else { self.info().compute_units }
    }

    pub fn parent(&self) -> Option<&Arc<Device>> {
        self.parent.as_ref()
    }

    pub fn partition_type(&self) -> &[cl_device_partition_property] {
        &self.partition
    }

    /// Whether both are parts of one root device.
    pub fn shares_backend(&self, other: &Device) -> bool {
        Arc::ptr_eq(&self.backend, &other.backend)
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Device {}
