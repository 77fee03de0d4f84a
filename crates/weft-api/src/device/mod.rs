//! Listing and partitioning devices, and their timers.

mod info;
mod spirv;

use weft_runtime::cl::*;
use weft_runtime::device::Partition;
use weft_runtime::platform::Platform;
use weft_runtime::{Device, Result, clock, ensure, fail};

use crate::ffi::{Handle, In, Out};
use crate::platform;

entry_points! {
    clGetDeviceIDs => get_ids,
    clGetDeviceInfo => info::get_info,
    clCreateSubDevices => create_sub_devices,
    clRetainDevice => retain,
    clReleaseDevice => release,
    clGetDeviceAndHostTimer => get_both_timers,
    clGetHostTimer => get_host_timer,
}

fn get_ids(
    platform: Handle<Platform>,
    kind: cl_device_type,
    capacity: cl_uint,
    devices: Out<Handle<Device>>,
    count: Out<cl_uint>,
) -> Result<()> {
    let platform = platform::or_default(platform)?;
    platform::check_list_outputs(capacity, devices, count)?;
    // Many programs read the count without looking at the error.
    let found = platform.devices(kind).inspect_err(|_| count.write(0))?;
    devices.write_all(found.iter().take(capacity as usize).map(Handle::of));
    count.write(found.len() as cl_uint);
    Ok(())
}

fn create_sub_devices(
    device: Handle<Device>,
    properties: In<cl_device_partition_property>,
    capacity: cl_uint,
    devices: Out<Handle<Device>>,
    count: Out<cl_uint>,
) -> Result<()> {
    let device = device.get()?;
    let scheme = properties.required("properties")?;
    let mut values = properties.walk().skip(1);
    let partition = match scheme {
        CL_DEVICE_PARTITION_EQUALLY => Partition::Equally(values.next().unwrap_or(0)),
        CL_DEVICE_PARTITION_BY_COUNTS => {
            Partition::ByCounts(values.take_while(|&count| count != CL_DEVICE_PARTITION_BY_COUNTS_LIST_END).collect())
        }
        CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN => Partition::ByDomain(values.next().unwrap_or(0) as cl_bitfield),
        _ => fail!(CL_INVALID_VALUE, "the device cannot be partitioned by scheme {scheme:#x}"),
    };
    let parts = device.partition(partition)?;
    let needed = parts.len() as cl_uint;
    ensure!(devices.is_null() || capacity >= needed, CL_INVALID_VALUE, "num_devices is {capacity}, not {needed}");
    devices.write_all(parts.into_iter().map(Handle::give));
    count.write(needed);
    Ok(())
}

/// Root devices are not counted.
fn retain(device: Handle<Device>) -> Result<()> {
    if device.get()?.parent().is_some() { device.retain() } else { Ok(()) }
}

fn release(device: Handle<Device>) -> Result<()> {
    if device.get()?.parent().is_some() { device.release() } else { Ok(()) }
}

/// Every device reports its times on the host's clock.
fn get_both_timers(device: Handle<Device>, device_time: Out<cl_ulong>, host_time: Out<cl_ulong>) -> Result<()> {
    device.get()?;
    ensure!(!device_time.is_null() && !host_time.is_null(), CL_INVALID_VALUE, "a timestamp pointer is null");
    let now = clock::now();
    device_time.write(now);
    host_time.write(now);
    Ok(())
}

fn get_host_timer(device: Handle<Device>, host_time: Out<cl_ulong>) -> Result<()> {
    get_both_timers(device, host_time, host_time)
}
