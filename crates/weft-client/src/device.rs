//! Platforms and devices, and how a user picks one.

use std::ptr::null_mut;

use serde::{Deserialize, Serialize};

use crate::sys::{self, *};
use crate::{Plain, Status, info, status, text_of, try_info};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Platform(cl_platform_id);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Device(cl_device_id);

// SAFETY: the API may be called on a platform or a device from any thread.
unsafe impl Send for Platform {}
// SAFETY: as above.
unsafe impl Sync for Platform {}
// SAFETY: as above.
unsafe impl Send for Device {}
// SAFETY: as above.
unsafe impl Sync for Device {}

/// Asks for the count, then for the handles. `none` is the status that stands for an empty list.
fn list(
    none: cl_int,
    query: impl Fn(cl_uint, *mut cl_device_id, *mut cl_uint) -> Status,
) -> Result<Vec<cl_device_id>, Status> {
    let mut count = 0;
    match query(0, null_mut(), &mut count) {
        status if status == none => return Ok(Vec::new()),
        status => status.result()?,
    }
    let mut handles = vec![null_mut(); count as usize];
    if count > 0 {
        query(count, handles.as_mut_ptr(), null_mut()).result()?;
    }
    Ok(handles)
}

impl Platform {
    pub fn all() -> Result<Vec<Self>, String> {
        sys::loader()?;
        let handles = list(CL_PLATFORM_NOT_FOUND_KHR, |room, to, count| status!(clGetPlatformIDs(room, to, count)));
        Ok(handles.map_err(|status| format!("clGetPlatformIDs gave {status}"))?.into_iter().map(Self).collect())
    }

    pub fn raw(self) -> cl_platform_id {
        self.0
    }

    pub fn text(self, name: cl_platform_info) -> String {
        info!(String, clGetPlatformInfo(self.0, name))
    }

    pub fn devices(self, kind: cl_device_type) -> Result<Vec<Device>, Status> {
        let query = |room, to, count| status!(clGetDeviceIDs(self.0, kind, room, to, count));
        Ok(list(CL_DEVICE_NOT_FOUND, query)?.into_iter().map(Device).collect())
    }

    pub fn is_weft(self) -> bool {
        self.text(CL_PLATFORM_NAME).starts_with("Weft")
    }
}

impl Device {
    /// The devices of every platform that answers.
    pub fn all() -> Result<Vec<Self>, String> {
        let platforms = Platform::all()?.into_iter();
        Ok(platforms.flat_map(|platform| platform.devices(CL_DEVICE_TYPE_ALL).unwrap_or_default()).collect())
    }

    /// # Safety
    /// The handle is valid for as long as the result is used.
    pub unsafe fn from_raw(handle: cl_device_id) -> Self {
        Self(handle)
    }

    pub fn raw(self) -> cl_device_id {
        self.0
    }

    #[track_caller]
    pub fn info<T: Plain>(self, name: cl_device_info) -> T {
        self.try_info(name).unwrap_or_else(|status| panic!("device query {name:#x} gave {status}"))
    }

    pub fn try_info<T: Plain>(self, name: cl_device_info) -> Result<T, Status> {
        try_info!(T, clGetDeviceInfo(self.0, name))
    }

    pub fn text(self, name: cl_device_info) -> String {
        info!(String, clGetDeviceInfo(self.0, name))
    }

    pub fn platform(self) -> Platform {
        Platform(self.info(CL_DEVICE_PLATFORM))
    }

    pub fn is_gpu(self) -> bool {
        self.info::<cl_device_type>(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU != 0
    }

    /// The OpenCL version, as 120 or 300.
    pub fn version(self) -> u32 {
        let text = self.text(CL_DEVICE_VERSION);
        let number = text.split(' ').nth(1).and_then(|number| number.replace('.', "").parse::<u32>().ok());
        10 * number.unwrap_or_else(|| panic!("CL_DEVICE_VERSION is {text:?}"))
    }

    /// Whether the device has an extension, or an `__opencl_c_*` feature.
    pub fn has(self, name: &str) -> bool {
        if !name.starts_with("__opencl_c_") {
            return self.text(CL_DEVICE_EXTENSIONS).split_whitespace().any(|extension| extension == name);
        }
        let features = try_info!([cl_name_version], clGetDeviceInfo(self.0, CL_DEVICE_OPENCL_C_FEATURES));
        features.unwrap_or_default().iter().any(|feature| text_of(crate::bytes_of(&feature.name)) == name)
    }

    pub fn summary(self) -> DeviceSummary {
        DeviceSummary {
            platform: self.platform().text(CL_PLATFORM_NAME),
            name: self.text(CL_DEVICE_NAME),
            version: self.text(CL_DEVICE_VERSION),
            driver: self.text(CL_DRIVER_VERSION),
            gpu: self.is_gpu(),
            weft: self.platform().is_weft(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeviceSummary {
    pub platform: String,
    pub name: String,
    pub version: String,
    pub driver: String,
    pub gpu: bool,
    pub weft: bool,
}

/// A user's choice of device. Names match in part and in any case; an empty one matches all.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Selection {
    pub platform: String,
    /// `cpu`, `gpu`, or a name.
    pub device: String,
}

impl Selection {
    /// Loads every driver into this process, and gives the device that [`Self::choose`] picks.
    pub fn find(&self) -> Result<Device, String> {
        let devices = Device::all()?;
        let summaries: Vec<_> = devices.iter().map(|device| device.summary()).collect();
        Ok(devices[self.choose(&summaries)?])
    }

    /// The index of the first device that matches, with Weft's ahead of the rest.
    pub fn choose(&self, devices: &[DeviceSummary]) -> Result<usize, String> {
        let matching = (0..devices.len()).filter(|&index| self.matches(&devices[index]));
        if let Some(index) = matching.min_by_key(|&index| !devices[index].weft) {
            return Ok(index);
        }
        if devices.is_empty() {
            return Err("the loader finds no OpenCL device; `weft doctor` says why".into());
        }
        let names: Vec<_> = devices.iter().map(|it| format!("{} on {}", it.name, it.platform)).collect();
        Err(format!("no such OpenCL device; there are: {}", names.join(", ")))
    }

    fn matches(&self, device: &DeviceSummary) -> bool {
        let contains = |name: &str, part: &str| name.to_lowercase().contains(&part.to_lowercase());
        contains(&device.platform, &self.platform)
            && match self.device.to_lowercase().as_str() {
                "cpu" => !device.gpu,
                "gpu" => device.gpu,
                part => contains(&device.name, part),
            }
    }
}
