//! Contexts.

use std::ffi::{CString, c_char, c_void};
use std::sync::Arc;

use weft_runtime::cl::*;
use weft_runtime::context::Notify;
use weft_runtime::object::Object;
use weft_runtime::{Context, Device, Result, ensure, error, fail};

use crate::ffi::{Handle, In, InfoOut, Out, Properties, UserData};
use crate::platform::platform;

type NotifyFn = extern "C" fn(message: *const c_char, details: *const c_void, size: usize, data: UserData);

entry_points! {
    clCreateContext => create,
    clCreateContextFromType => create_from_type,
    clRetainContext => Handle::<Context>::retain,
    clReleaseContext => Handle::<Context>::release,
    clGetContextInfo => get_info,
    clSetContextDestructorCallback => set_destructor,
}

fn create(
    properties: In<cl_context_properties>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    notify: Option<NotifyFn>,
    data: UserData,
) -> Result<Arc<Context>> {
    let (properties, notify) = (read_properties(properties)?, read_notify(notify, data)?);
    let devices = devices.non_empty(count, "devices")?.iter().map(|device| device.get());
    Context::new(&devices.collect::<Result<Vec<_>>>()?, properties, notify)
}

fn create_from_type(
    properties: In<cl_context_properties>,
    kind: cl_device_type,
    notify: Option<NotifyFn>,
    data: UserData,
) -> Result<Arc<Context>> {
    let (properties, notify) = (read_properties(properties)?, read_notify(notify, data)?);
    Context::new(&platform().devices(kind)?, properties, notify)
}

fn read_properties(list: In<cl_context_properties>) -> Result<Vec<cl_context_properties>> {
    let properties = Properties::read(list, CL_INVALID_PROPERTY)?;
    for (name, value) in properties.pairs() {
        match name {
            CL_CONTEXT_PLATFORM => {
                let ours = value as usize == Handle::of(platform()).address();
                ensure!(ours, CL_INVALID_PLATFORM, "CL_CONTEXT_PLATFORM is not this platform");
            }
            CL_CONTEXT_INTEROP_USER_SYNC => {
                ensure!(matches!(value, 0 | 1), CL_INVALID_PROPERTY, "CL_CONTEXT_INTEROP_USER_SYNC is not a cl_bool");
            }
            _ => fail!(CL_INVALID_PROPERTY, "{name:#x} is not a supported context property"),
        }
    }
    Ok(properties.into_list())
}

fn read_notify(notify: Option<NotifyFn>, data: UserData) -> Result<Option<Notify>> {
    ensure!(notify.is_some() || data.is_null(), CL_INVALID_VALUE, "user_data is given without pfn_notify");
    Ok(notify.map(|notify| -> Notify {
        Box::new(move |message| {
            let message = CString::new(message.replace('\0', "\\0")).unwrap_or_default();
            notify(message.as_ptr(), std::ptr::null(), 0, data);
        })
    }))
}

fn get_info(
    context: Handle<Context>,
    name: cl_context_info,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> Result<()> {
    let context = context.get()?;
    info_table!(name, InfoOut { size, value, size_ret }, {
        CL_CONTEXT_REFERENCE_COUNT: cl_uint = context.header().references(),
        CL_CONTEXT_NUM_DEVICES: cl_uint = context.devices().len() as cl_uint,
        CL_CONTEXT_DEVICES: &[Arc<Device>] = context.devices(),
        CL_CONTEXT_PROPERTIES: &[cl_context_properties] = context.properties(),
    })
}

fn set_destructor(
    handle: Handle<Context>,
    callback: Option<extern "C" fn(Handle<Context>, UserData)>,
    data: UserData,
) -> Result<()> {
    let context = handle.get()?;
    let callback = callback.ok_or_else(|| error!(CL_INVALID_VALUE, "pfn_notify is null"))?;
    context.destructors.add(move || callback(handle, data));
    Ok(())
}
