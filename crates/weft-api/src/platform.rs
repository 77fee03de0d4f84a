//! The platform, and the symbols through which a loader finds it.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use weft_runtime::cl::*;
use weft_runtime::device::{Named, version};
use weft_runtime::platform::Platform;
use weft_runtime::sync::OnceLock;
use weft_runtime::{Result, ensure, object};

use crate::dispatch;
use crate::ffi::{Handle, In, InfoOut, Out, Plain};

pub const VENDOR: &str = "The Weft project";
pub const PROFILE: &str = "FULL_PROFILE";
pub const VERSION: &str = concat!("OpenCL 3.1 Weft ", env!("CARGO_PKG_VERSION"));
pub const NUMERIC_VERSION: cl_version = version(3, 1, 0);

entry_points! {
    clGetPlatformIDs => get_ids,
    clGetPlatformInfo => get_info,
    clGetExtensionFunctionAddress => function_address,
    clGetExtensionFunctionAddressForPlatform => function_address_for,
    ; extensions
    clIcdGetPlatformIDsKHR => get_ids,
}

pub fn platform() -> &'static Arc<Platform> {
    static PLATFORM: OnceLock<Arc<Platform>> = OnceLock::new();
    PLATFORM.get_or_init(|| {
        object::set_dispatch_table(dispatch::table());
        Platform::new(&[(CL_DEVICE_TYPE_CPU, weft_cpu::discover), (CL_DEVICE_TYPE_GPU, weft_cuda::discover)])
    })
}

/// The platform, which a null handle means too.
pub fn or_default(handle: Handle<Platform>) -> Result<Arc<Platform>> {
    Ok(handle.optional()?.unwrap_or_else(|| platform().clone()))
}

/// Checks the outputs of a call that lists objects.
pub fn check_list_outputs<T>(capacity: cl_uint, list: Out<T>, count: Out<cl_uint>) -> Result<()> {
    ensure!(capacity != 0 || list.is_null(), CL_INVALID_VALUE, "num_entries is 0 but the list is not null");
    ensure!(!list.is_null() || !count.is_null(), CL_INVALID_VALUE, "both the list and its count are null");
    Ok(())
}

/// The names, with spaces between.
pub fn joined(list: &[Named]) -> String {
    list.iter().map(|named| named.name).collect::<Vec<_>>().join(" ")
}

fn get_ids(capacity: cl_uint, platforms: Out<Handle<Platform>>, count: Out<cl_uint>) -> Result<()> {
    check_list_outputs(capacity, platforms, count)?;
    platforms.write(Handle::of(platform()));
    count.write(1);
    Ok(())
}

/// Those that any device has. Listing them must not start a search for devices.
fn extensions() -> Vec<Named> {
    const PLATFORM_WIDE: [&str; 5] = [
        "cl_khr_icd",
        "cl_khr_create_command_queue",
        "cl_khr_extended_versioning",
        "cl_khr_il_program",
        "cl_khr_semaphore",
    ];
    let mut extensions = weft_runtime::device::common_extensions();
    extensions.retain(|extension| PLATFORM_WIDE.contains(&extension.name));
    extensions
}

fn get_info(
    platform: Handle<Platform>,
    name: cl_platform_info,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> Result<()> {
    or_default(platform)?;
    info_table!(name, InfoOut { size, value, size_ret }, {
        CL_PLATFORM_PROFILE: &str = PROFILE,
        CL_PLATFORM_VERSION: &str = VERSION,
        CL_PLATFORM_NUMERIC_VERSION: cl_version = NUMERIC_VERSION,
        CL_PLATFORM_NAME: &str = "Weft",
        CL_PLATFORM_VENDOR: &str = VENDOR,
        CL_PLATFORM_EXTENSIONS: String = joined(&extensions()),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION: Vec<Named> = extensions(),
        CL_PLATFORM_HOST_TIMER_RESOLUTION: cl_ulong = 1,
        CL_PLATFORM_ICD_SUFFIX_KHR: &str = "WEFT",
        CL_PLATFORM_SEMAPHORE_TYPES_KHR: [cl_uint; 1] = [CL_SEMAPHORE_TYPE_BINARY_KHR],
    })
}

fn function_address(name: In<c_char>) -> Result<Plain<*const c_void>> {
    Ok(Plain(name.c_str().and_then(|name| dispatch::function_address(name.to_bytes())).unwrap_or_default()))
}

fn function_address_for(platform: Handle<Platform>, name: In<c_char>) -> Result<Plain<*const c_void>> {
    platform.get()?;
    function_address(name)
}

/// The library's only symbols. They call no exported name, since the loader's own would take its place.
mod exports {
    use weft_runtime::error::guarded;

    use super::*;

    fn code(call: impl FnOnce() -> Result<()>) -> cl_int {
        guarded(call).map_or_else(|error| error.code(), |()| CL_SUCCESS)
    }

    #[unsafe(export_name = "clGetExtensionFunctionAddress")]
    extern "C" fn function_address(name: In<c_char>) -> *const c_void {
        guarded(|| super::function_address(name)).map_or(std::ptr::null(), |address| address.0)
    }

    #[unsafe(export_name = "clIcdGetPlatformIDsKHR")]
    extern "C" fn get_ids(capacity: cl_uint, platforms: Out<Handle<Platform>>, count: Out<cl_uint>) -> cl_int {
        code(|| super::get_ids(capacity, platforms, count))
    }

    #[unsafe(export_name = "clGetPlatformInfo")]
    extern "C" fn get_info(
        platform: Handle<Platform>,
        name: cl_platform_info,
        size: usize,
        value: Out<u8>,
        size_ret: Out<usize>,
    ) -> cl_int {
        code(|| super::get_info(platform, name, size, value, size_ret))
    }
}
