//! The one platform, and its root devices.

use std::sync::Arc;

use crate::cl::*;
use crate::device::Backend;
use crate::object::Header;
use crate::program::TUNING_ALLOWANCE;
use crate::settings::settings;
use crate::sync::OnceLock;
use crate::{Device, Result, ensure, object};

/// Finds the devices of one type. It may be slow, so it is called only for a query that they could match.
pub type Discover = fn() -> Vec<Arc<dyn Backend>>;

struct Family {
    kind: cl_device_type,
    discover: Discover,
    devices: OnceLock<Vec<Arc<Device>>>,
}

#[repr(C)]
pub struct Platform {
    header: Header,
    families: Vec<Family>,
}

object!(Platform, "platform", CL_INVALID_PLATFORM);

/// The type that applications see for hardware of type `kind`.
pub fn shown_type(kind: cl_device_type) -> cl_device_type {
    if settings().as_gpu { CL_DEVICE_TYPE_GPU } else { kind }
}

impl Platform {
    /// The first device of the first family is the default one.
    pub fn new(families: &[(cl_device_type, Discover)]) -> Arc<Self> {
        TUNING_ALLOWANCE.start_run();
        let families = families.iter().map(|&(kind, discover)| Family { kind, discover, devices: OnceLock::new() });
        Arc::new(Self { header: Header::new::<Self>(), families: families.collect() })
    }

    /// The devices of the types in `wanted`; at least one.
    pub fn devices(&self, wanted: cl_device_type) -> Result<Vec<Arc<Device>>> {
        const KNOWN: cl_device_type = (CL_DEVICE_TYPE_CUSTOM << 1) - 1;
        // Programs write "all" with 32 bits set, as the header does, or with 64.
        let valid = wanted != 0 && (wanted & !KNOWN == 0 || wanted & CL_DEVICE_TYPE_ALL == CL_DEVICE_TYPE_ALL);
        ensure!(valid, CL_INVALID_DEVICE_TYPE, "{wanted:#x} is not a device type");
        let mut found = Vec::new();
        let mut wants_default = wanted & CL_DEVICE_TYPE_DEFAULT != 0;
        for family in &self.families {
            let whole_family = wanted & shown_type(family.kind) != 0;
            if whole_family || wants_default {
                let devices = family.devices.get_or_init(|| (family.discover)().into_iter().map(Device::new).collect());
                found.extend(devices.iter().take(if whole_family { usize::MAX } else { 1 }).cloned());
                wants_default &= devices.is_empty();
            }
        }
        ensure!(!found.is_empty(), CL_DEVICE_NOT_FOUND, "there is no device of type {wanted:#x}");
        Ok(found)
    }
}
