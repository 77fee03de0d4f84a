//! Platforms, devices, sub-devices and contexts.

use std::sync::Mutex;

use super::support::*;
use crate::prelude::*;

tests! {
    Host: refuses_bad_device_queries, lists_extensions_twice_alike, timers_advance, refuses_bad_contexts,
        destructors_run_in_reverse_after_the_last_use, errors_reach_the_callback, affinity_domains_keep_to_their_processors;
    Process: sub_devices_share_out_the_compute_units, shows_the_cpu_as_a_gpu;
}

fn refuses_bad_device_queries(cl: &Cl) {
    let (platform, mut device, mut count) = (cl.platform.raw(), null_mut(), 0);
    expect!(CL_INVALID_DEVICE_TYPE, clGetDeviceIDs(platform, 0, 1, &mut device, &mut count));
    expect!(CL_INVALID_VALUE, clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, &mut device, &mut count));
    expect!(CL_INVALID_VALUE, clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, null_mut(), null_mut()));
    expect!(CL_DEVICE_NOT_FOUND, clGetDeviceIDs(platform, CL_DEVICE_TYPE_CUSTOM, 1, &mut device, &mut count));
    assert_eq!(cl.platform.devices(CL_DEVICE_TYPE_DEFAULT).unwrap().len(), 1);
    assert_eq!(cl.device.try_info::<u16>(CL_DEVICE_MAX_COMPUTE_UNITS), Err(Status(CL_INVALID_VALUE)));
    assert_eq!(cl.device.try_info::<u32>(CL_CONTEXT_NUM_DEVICES), Err(Status(CL_INVALID_VALUE)));
}

fn lists_extensions_twice_alike(cl: &Cl) {
    cl.require_version(300);
    let versioned = info!([cl_name_version], clGetDeviceInfo(cl.device.raw(), CL_DEVICE_EXTENSIONS_WITH_VERSION));
    let mut versioned: Vec<_> = versioned.iter().map(|extension| text_of(bytes_of(&extension.name))).collect();
    let text = cl.device.text(CL_DEVICE_EXTENSIONS);
    let mut plain: Vec<_> = text.split_whitespace().collect();
    versioned.sort();
    plain.sort_unstable();
    assert_eq!(versioned, plain);
}

fn timers_advance(cl: &Cl) {
    cl.require_version(210);
    let read = || {
        let (mut device, mut host) = (0, 0);
        call!(clGetDeviceAndHostTimer(cl.device.raw(), &mut device, &mut host));
        (device, host)
    };
    let before = read();
    let queue = cl.context.queue(cl.device, CL_QUEUE_PROFILING_ENABLE);
    let event = fill(&queue, &cl.zeroed(1), 0, 1, &[]);
    event.wait();
    let (after, mut host) = (read(), 0);
    call!(clGetHostTimer(cl.device.raw(), &mut host));
    let queued = info!(u64, clGetEventProfilingInfo(event.raw(), CL_PROFILING_COMMAND_QUEUED));
    assert!([before.0, queued, after.0].is_sorted() && before.1 < after.1 && after.1 <= host);
    expect!(CL_INVALID_VALUE, clGetHostTimer(cl.device.raw(), null_mut()));
}

fn refuses_bad_contexts(cl: &Cl) {
    let (device, platform) = (cl.device.raw(), cl.platform.raw() as cl_context_properties);
    let create = |list: &[_]| try_create!(clCreateContext(list.as_ptr(), 1, &device, None, null_mut()));
    let twice = [CL_CONTEXT_PLATFORM, platform, CL_CONTEXT_PLATFORM, platform, 0];
    assert_eq!(create(&twice), Err(Status(CL_INVALID_PROPERTY)));
    assert_eq!(create(&[CL_CONTEXT_PLATFORM, platform, 0x7777, 1, 0]), Err(Status(CL_INVALID_PROPERTY)));
    expect_create!(CL_INVALID_VALUE, clCreateContext(null(), 1, &device, None, device));
    let context = Context::own(create(&twice[2..]).unwrap());
    assert_eq!(info!([isize], clGetContextInfo(context.raw(), CL_CONTEXT_PROPERTIES)), twice[2..]);
    let repeated = Context::new(&[cl.device; 2]);
    assert_eq!(info!(cl_uint, clGetContextInfo(repeated.raw(), CL_CONTEXT_NUM_DEVICES)), 1);
}

fn destructors_run_in_reverse_after_the_last_use(cl: &Cl) {
    static CALLS: Mutex<Vec<usize>> = Mutex::new(Vec::new());
    extern "C" fn note(_: cl_context, data: *mut c_void) {
        CALLS.lock().unwrap().push(data.addr());
    }
    cl.require_version(300);
    let context = Context::new(&[cl.device]);
    for number in 1..=3 {
        call!(clSetContextDestructorCallback(context.raw(), Some(note), std::ptr::without_provenance_mut(number)));
    }
    let queue = context.queue(cl.device, 0);
    drop(context);
    marker(&queue, &[]).wait();
    assert_eq!(CALLS.lock().unwrap().len(), 0);
    drop(queue);
    until(|| CALLS.lock().unwrap().len() == 3);
    assert_eq!(*CALLS.lock().unwrap(), [3, 2, 1]);
}

fn errors_reach_the_callback(cl: &Cl) {
    static HEARD: Mutex<Vec<String>> = Mutex::new(Vec::new());
    extern "C" fn note(message: *const std::ffi::c_char, _: *const c_void, _: usize, _: *mut c_void) {
        // SAFETY: the specification promises a C string.
        HEARD.lock().unwrap().push(unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned());
    }
    cl.require_weft();
    let context = Context::own(create!(clCreateContext(null(), 1, &cl.device.raw(), Some(note), null_mut())));
    let event = context.user_event();
    expect!(CL_INVALID_VALUE, clSetUserEventStatus(event.raw(), 7));
    expect!(CL_INVALID_EVENT, clRetainEvent(context.raw()));
    let heard = HEARD.lock().unwrap();
    assert_eq!(*heard, ["clSetUserEventStatus: status 7 is neither CL_COMPLETE nor negative (error -30)"]);
}

fn sub_devices_share_out_the_compute_units() {
    let cl = open_weft();
    cl.require_cpu();
    if role().is_none() {
        return assert!(rerun("five").env("WEFT_THREADS", "5").status().unwrap().success());
    }
    let split = |device: Device, scheme: &[isize]| {
        let (mut parts, mut count) = ([null_mut(); 5], 0);
        status!(clCreateSubDevices(device.raw(), scheme.as_ptr(), 5, parts.as_mut_ptr(), &mut count)).result()?;
        // SAFETY: they are never released.
        Ok(parts[..count as usize].iter().map(|&part| unsafe { Device::from_raw(part) }).collect::<Vec<_>>())
    };
    let units =
        |parts: &[Device]| parts.iter().map(|part| part.info(CL_DEVICE_MAX_COMPUTE_UNITS)).collect::<Vec<u32>>();
    assert_eq!(units(&split(cl.device, &[CL_DEVICE_PARTITION_EQUALLY, 2, 0]).unwrap()), [2, 2]);
    let too_many = split(cl.device, &[CL_DEVICE_PARTITION_BY_COUNTS, 3, 3, 0, 0]);
    assert_eq!(too_many, Err(Status(CL_INVALID_DEVICE_PARTITION_COUNT)));
    let mut parts = split(cl.device, &[CL_DEVICE_PARTITION_BY_COUNTS, 2, 3, 0, 0]).unwrap();
    parts.extend(split(parts[1], &[CL_DEVICE_PARTITION_EQUALLY, 1, 0]).unwrap());
    assert_eq!(units(&parts), [2, 3, 1, 1, 1]);
    assert_eq!(parts[4].info::<cl_device_id>(CL_DEVICE_PARENT_DEVICE), parts[1].raw());
    for part in parts {
        let cl = Cl::new(part);
        let (kernel, count) = counter(&cl);
        cl.queue.launch(&kernel, 100_000, &[]).wait();
        assert_eq!(cl.read(&count), [100_000]);
    }
}

fn affinity_domains_keep_to_their_processors(cl: &Cl) {
    static SEEN: Mutex<Vec<Vec<usize>>> = Mutex::new(Vec::new());
    extern "C" fn note_processors(_: *mut c_void) {
        // SAFETY: the set is initialised, and as large as the call is told.
        unsafe {
            let mut set = std::mem::zeroed();
            libc::sched_getaffinity(0, size_of::<libc::cpu_set_t>(), &mut set);
            SEEN.lock().unwrap().push((0..1024).filter(|&processor| libc::CPU_ISSET(processor, &set)).collect());
        }
    }
    cl.require_weft();
    if cl.device.info::<cl_bitfield>(CL_DEVICE_PARTITION_AFFINITY_DOMAIN) == 0 {
        skip("needs a device that spans several nodes or caches");
    }
    let processors_of = |cl: &Cl| {
        let event = enqueued(&[], |count, list, event| {
            let (queue, note) = (cl.queue.raw(), Some(note_processors as _));
            call!(clEnqueueNativeKernel(queue, note, null_mut(), 0, 0, null(), null_mut(), count, list, event));
        });
        event.wait();
        SEEN.lock().unwrap().pop().unwrap()
    };
    let scheme = [CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE as isize, 0];
    let (mut parts, mut count, mut all) = ([null_mut(); 1024], 0, Vec::new());
    call!(clCreateSubDevices(cl.device.raw(), scheme.as_ptr(), 1024, parts.as_mut_ptr(), &mut count));
    for &part in &parts[..count as usize] {
        // SAFETY: it is never released.
        let part = Cl::new(unsafe { Device::from_raw(part) });
        let own = processors_of(&part);
        assert_eq!(own.len() as u32, part.device.info::<u32>(CL_DEVICE_MAX_COMPUTE_UNITS));
        all.extend(own);
    }
    all.sort_unstable();
    assert_eq!(all, processors_of(cl));
}

fn shows_the_cpu_as_a_gpu() {
    if role().is_none() {
        let cl = open_weft();
        cl.require_cpu();
        return assert!(rerun("gpu").env("WEFT_AS_GPU", "1").status().unwrap().success());
    }
    let weft = Platform::all().unwrap().into_iter().find(|platform| platform.is_weft()).unwrap();
    let cl = Cl::new(weft.devices(CL_DEVICE_TYPE_GPU).unwrap()[0]);
    assert!(cl.device.is_gpu() && cl.device.info::<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_TRUE);
    let (kernel, count) = counter(&cl);
    cl.queue.launch(&kernel, 9, &[]);
    assert_eq!(cl.read(&count), [9]);
}
