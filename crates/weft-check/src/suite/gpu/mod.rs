//! The paths that Weft's GPU device has of its own. Those tests that suit any device run on any.

mod divisions;
mod faults;
mod kernels;
mod merged_groups;
mod order;
mod textures;
mod transfers;
mod vendor;
mod with_cpu;

use crate::prelude::*;

fn require_weft_gpu(cl: &Cl) {
    cl.require_weft();
    if !cl.device.is_gpu() {
        skip("needs a GPU device");
    }
}

/// For a test with a process of its own.
fn open_specialising() -> Cl {
    // SAFETY: the process has one thread.
    unsafe { std::env::set_var("WEFT_SPECIALISE", "always") };
    open()
}

fn cpu_of(platform: Platform) -> Device {
    platform.devices(CL_DEVICE_TYPE_CPU).unwrap()[0]
}
