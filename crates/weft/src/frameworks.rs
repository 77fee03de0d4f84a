//! Frameworks that pass over Weft's devices, or hide their sources, unless a variable of theirs is set.

use std::env;
use std::process::Command;

pub struct Framework {
    pub name: &'static str,
    pub variable: &'static str,
    pub value: &'static str,
    /// What happens without the variable.
    pub otherwise: &'static str,
}

pub const FRAMEWORKS: [Framework; 2] = [
    Framework {
        name: "sycl",
        variable: "SYCL_DEVICE_ALLOWLIST",
        // Any value replaces the list in `sycl.conf`, and an empty one hides nothing.
        value: "",
        otherwise: "Intel's SYCL runtime, and so dpnp, may hide the devices of other vendors",
    },
    Framework {
        name: "opencv",
        variable: "OPENCV_OPENCL_DEVICE",
        // A platform without a type of device means its GPU, or else its CPU.
        value: "Weft::",
        otherwise: "OpenCV uses no CPU device",
    },
];

/// What makes PyOpenCL and OpenCV build from source, and not from the binaries that they keep, which have no lines.
const WITHOUT_BINARY_CACHES: [(&str, &str); 2] = [("PYOPENCL_NO_CACHE", "1"), ("OPENCV_OPENCL_CACHE_ENABLE", "0")];

/// Leaves alone the variables that the user has set.
pub fn reveal_sources(command: &mut Command) {
    command.envs(WITHOUT_BINARY_CACHES.into_iter().filter(|(variable, _)| env::var_os(variable).is_none()));
}

/// Sets the variables that the user has not.
pub fn reveal_devices(command: &mut Command) {
    for framework in FRAMEWORKS.iter().filter(|framework| env::var_os(framework.variable).is_none()) {
        command.env(framework.variable, framework.value);
    }
}
