//! The C API: the types and constants of `opencl-sys`, and the loader's functions.
//!
//! The loader is opened at the first call, so the tools start, and can say what is wrong, where there is none.

#![allow(non_upper_case_globals)]

use std::ffi::CStr;
use std::sync::LazyLock;

use libloading::Library;
pub use opencl_sys::cl_function_types::*;
pub use opencl_sys::*;

/// The name by which programs find the ICD loader.
pub const LOADER_NAME: &str = "libOpenCL.so.1";

static LOADER: LazyLock<Result<Library, String>> = LazyLock::new(|| {
    // SAFETY: the loader's initialisers ask nothing of the caller.
    unsafe { Library::new(LOADER_NAME) }.map_err(|error| {
        let cause = std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string);
        format!("no OpenCL loader: {cause}")
    })
});

/// The ICD loader, or why it cannot be opened.
pub fn loader() -> Result<&'static Library, &'static str> {
    LOADER.as_ref().map_err(String::as_str)
}

/// Names the function type inside one of the `Option`s of `opencl-sys`.
pub trait Nullable {
    type Function;
}

impl<F> Nullable for Option<F> {
    type Function = F;
}

/// # Safety
/// `F` is the type of the function `name`.
unsafe fn resolve<F: Copy>(name: &str) -> F {
    let loader = loader().unwrap_or_else(|why| panic!("{why}"));
    // SAFETY: the caller vouches for the type, and the loader is never closed.
    *unsafe { loader.get::<F>(name) }.unwrap_or_else(|_| panic!("the OpenCL loader has no {name}"))
}

fn is_exported(name: &str) -> bool {
    // SAFETY: the address is not used.
    loader().is_ok_and(|loader| unsafe { loader.get::<*const ()>(name) }.is_ok())
}

/// A platform's extension function.
///
/// # Safety
/// `platform` is valid, and `F` is the type of the function `name`.
pub unsafe fn extension_function<F: Copy>(platform: cl_platform_id, name: &CStr) -> Option<F> {
    const { assert!(size_of::<F>() == size_of::<usize>()) };
    // SAFETY: the caller vouches for the platform.
    let address = unsafe { clGetExtensionFunctionAddressForPlatform(platform, name.as_ptr()) };
    // SAFETY: the caller vouches for the type.
    (!address.is_null()).then(|| unsafe { std::mem::transmute_copy(&address) })
}

macro_rules! functions {
    ($($name:ident: $type:ty,)*) => {
        $(pub static $name: LazyLock<<$type as Nullable>::Function> =
            // SAFETY: each row pairs a name with its type from the Khronos headers.
            LazyLock::new(|| unsafe { resolve(stringify!($name)) });
        )*

        /// Looks up all the functions that the loader has. A child that is forked while another thread looks one up
        /// would wait for it for ever.
        pub fn resolve_all() {
            $(if is_exported(stringify!($name)) {
                LazyLock::force(&$name);
            })*
        }
    };
}

functions! {
    clBuildProgram: clBuildProgram_t,
    clCloneKernel: clCloneKernel_t,
    clCompileProgram: clCompileProgram_t,
    clCreateBuffer: clCreateBuffer_t,
    clCreateBufferWithProperties: clCreateBufferWithProperties_t,
    clCreateCommandQueue: clCreateCommandQueue_t,
    clCreateCommandQueueWithProperties: clCreateCommandQueueWithProperties_t,
    clCreateContext: clCreateContext_t,
    clCreateContextFromType: clCreateContextFromType_t,
    clCreateImage: clCreateImage_t,
    clCreateImage2D: clCreateImage2D_t,
    clCreateImage3D: clCreateImage3D_t,
    clCreateImageWithProperties: clCreateImageWithProperties_t,
    clCreateKernel: clCreateKernel_t,
    clCreateKernelsInProgram: clCreateKernelsInProgram_t,
    clCreatePipe: clCreatePipe_t,
    clCreateProgramWithBinary: clCreateProgramWithBinary_t,
    clCreateProgramWithBuiltInKernels: clCreateProgramWithBuiltInKernels_t,
    clCreateProgramWithIL: clCreateProgramWithIL_t,
    clCreateProgramWithSource: clCreateProgramWithSource_t,
    clCreateSampler: clCreateSampler_t,
    clCreateSamplerWithProperties: clCreateSamplerWithProperties_t,
    clCreateSubBuffer: clCreateSubBuffer_t,
    clCreateSubDevices: clCreateSubDevices_t,
    clCreateUserEvent: clCreateUserEvent_t,
    clEnqueueBarrier: clEnqueueBarrier_t,
    clEnqueueBarrierWithWaitList: clEnqueueBarrierWithWaitList_t,
    clEnqueueCopyBuffer: clEnqueueCopyBuffer_t,
    clEnqueueCopyBufferRect: clEnqueueCopyBufferRect_t,
    clEnqueueCopyBufferToImage: clEnqueueCopyBufferToImage_t,
    clEnqueueCopyImage: clEnqueueCopyImage_t,
    clEnqueueCopyImageToBuffer: clEnqueueCopyImageToBuffer_t,
    clEnqueueFillBuffer: clEnqueueFillBuffer_t,
    clEnqueueFillImage: clEnqueueFillImage_t,
    clEnqueueMapBuffer: clEnqueueMapBuffer_t,
    clEnqueueMapImage: clEnqueueMapImage_t,
    clEnqueueMarker: clEnqueueMarker_t,
    clEnqueueMarkerWithWaitList: clEnqueueMarkerWithWaitList_t,
    clEnqueueMigrateMemObjects: clEnqueueMigrateMemObjects_t,
    clEnqueueNDRangeKernel: clEnqueueNDRangeKernel_t,
    clEnqueueNativeKernel: clEnqueueNativeKernel_t,
    clEnqueueReadBuffer: clEnqueueReadBuffer_t,
    clEnqueueReadBufferRect: clEnqueueReadBufferRect_t,
    clEnqueueReadImage: clEnqueueReadImage_t,
    clEnqueueSVMFree: clEnqueueSVMFree_t,
    clEnqueueSVMMap: clEnqueueSVMMap_t,
    clEnqueueSVMMemFill: clEnqueueSVMMemFill_t,
    clEnqueueSVMMemcpy: clEnqueueSVMMemcpy_t,
    clEnqueueSVMMigrateMem: clEnqueueSVMMigrateMem_t,
    clEnqueueSVMUnmap: clEnqueueSVMUnmap_t,
    clEnqueueTask: clEnqueueTask_t,
    clEnqueueUnmapMemObject: clEnqueueUnmapMemObject_t,
    clEnqueueWaitForEvents: clEnqueueWaitForEvents_t,
    clEnqueueWriteBuffer: clEnqueueWriteBuffer_t,
    clEnqueueWriteBufferRect: clEnqueueWriteBufferRect_t,
    clEnqueueWriteImage: clEnqueueWriteImage_t,
    clFinish: clFinish_t,
    clFlush: clFlush_t,
    clGetCommandQueueInfo: clGetCommandQueueInfo_t,
    clGetContextInfo: clGetContextInfo_t,
    clGetDeviceAndHostTimer: clGetDeviceAndHostTimer_t,
    clGetDeviceIDs: clGetDeviceIDs_t,
    clGetDeviceInfo: clGetDeviceInfo_t,
    clGetEventInfo: clGetEventInfo_t,
    clGetEventProfilingInfo: clGetEventProfilingInfo_t,
    clGetExtensionFunctionAddress: clGetExtensionFunctionAddress_t,
    clGetExtensionFunctionAddressForPlatform: clGetExtensionFunctionAddressForPlatform_t,
    clGetHostTimer: clGetHostTimer_t,
    clGetImageInfo: clGetImageInfo_t,
    clGetKernelArgInfo: clGetKernelArgInfo_t,
    clGetKernelInfo: clGetKernelInfo_t,
    clGetKernelSubGroupInfo: clGetKernelSubGroupInfo_t,
    clGetKernelWorkGroupInfo: clGetKernelWorkGroupInfo_t,
    clGetMemObjectInfo: clGetMemObjectInfo_t,
    clGetPipeInfo: clGetPipeInfo_t,
    clGetPlatformIDs: clGetPlatformIDs_t,
    clGetPlatformInfo: clGetPlatformInfo_t,
    clGetProgramBuildInfo: clGetProgramBuildInfo_t,
    clGetProgramInfo: clGetProgramInfo_t,
    clGetSamplerInfo: clGetSamplerInfo_t,
    clGetSupportedImageFormats: clGetSupportedImageFormats_t,
    clLinkProgram: clLinkProgram_t,
    clReleaseCommandQueue: clReleaseCommandQueue_t,
    clReleaseContext: clReleaseContext_t,
    clReleaseDevice: clReleaseDevice_t,
    clReleaseEvent: clReleaseEvent_t,
    clReleaseKernel: clReleaseKernel_t,
    clReleaseMemObject: clReleaseMemObject_t,
    clReleaseProgram: clReleaseProgram_t,
    clReleaseSampler: clReleaseSampler_t,
    clRetainCommandQueue: clRetainCommandQueue_t,
    clRetainContext: clRetainContext_t,
    clRetainDevice: clRetainDevice_t,
    clRetainEvent: clRetainEvent_t,
    clRetainKernel: clRetainKernel_t,
    clRetainMemObject: clRetainMemObject_t,
    clRetainProgram: clRetainProgram_t,
    clRetainSampler: clRetainSampler_t,
    clSVMAlloc: clSVMAlloc_t,
    clSVMFree: clSVMFree_t,
    clSetCommandQueueProperty: clSetCommandQueueProperty_t,
    clSetContextDestructorCallback: clSetContextDestructorCallback_t,
    clSetDefaultDeviceCommandQueue: clSetDefaultDeviceCommandQueue_t,
    clSetEventCallback: clSetEventCallback_t,
    clSetKernelArg: clSetKernelArg_t,
    clSetKernelArgSVMPointer: clSetKernelArgSVMPointer_t,
    clSetKernelExecInfo: clSetKernelExecInfo_t,
    clSetMemObjectDestructorCallback: clSetMemObjectDestructorCallback_t,
    clSetProgramReleaseCallback: clSetProgramReleaseCallback_t,
    clSetProgramSpecializationConstant: clSetProgramSpecializationConstant_t,
    clSetUserEventStatus: clSetUserEventStatus_t,
    clUnloadCompiler: clUnloadCompiler_t,
    clUnloadPlatformCompiler: clUnloadPlatformCompiler_t,
    clWaitForEvents: clWaitForEvents_t,
}
