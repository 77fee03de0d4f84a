//! Buffers and the commands on them.

use std::sync::Mutex;

use super::support::*;
use crate::prelude::*;

tests! {
    Host: reads_and_writes_ranges, moves_rectangles, copies_between_interleaved_rectangles, fills_with_every_pattern,
        moves_large_ranges, maps_the_host_pointer, sub_buffers_share_their_parent, destructors_run_last_first,
        immutable_buffers_refuse_writes, kernels_follow_device_addresses, pipes_describe_themselves,
        small_buffers_start_clear;
}

fn reads_and_writes_ranges(cl: &Cl) {
    let (queue, mut model) = (cl.queue.raw(), random::<u8>(1, 1000));
    let (buffer, patch) = (cl.buffer(&model), random::<u8>(2, 333));
    let written = enqueue!(clEnqueueWriteBuffer(queue, buffer.raw(), CL_FALSE, 7, 333, void(&patch)));
    model[7..340].copy_from_slice(&patch);
    let copied = enqueue!(clEnqueueCopyBuffer(queue, buffer.raw(), buffer.raw(), 1, 500, 499));
    model.copy_within(1..500, 500);
    let mut part = [0u8; 701];
    let read = enqueue!(clEnqueueReadBuffer(queue, buffer.raw(), CL_TRUE, 299, 701, void_mut(&mut part)));
    assert_same(&part, &model[299..]);
    let types = [written, copied, read].map(|event| event.command_type());
    assert_eq!(types, [CL_COMMAND_WRITE_BUFFER, CL_COMMAND_COPY_BUFFER, CL_COMMAND_READ_BUFFER]);
}

fn moves_rectangles(cl: &Cl) {
    let (queue, mut rng) = (cl.queue.raw(), Rng::with_seed(3));
    for round in 0..60 {
        let size = [rng.usize(1..20), rng.usize(1..5), rng.usize(1..4)];
        let mut side = || {
            let row = size[0] + rng.usize(0..3);
            ([0; 3].map(|_| rng.usize(0..3)), [row, row * (size[1] + rng.usize(0..2))])
        };
        let ((from, [a, b]), (to, [c, d])) = (side(), side());
        let (source, old) = (random::<u8>(round, 1000), random::<u8>(round + 100, 1000));
        let mut expected = old.clone();
        for (read, written) in box_indices(from, size, [a, b]).zip(box_indices(to, size, [c, d])) {
            expected[written] = source[read];
        }
        let (from, to, size) = (from.as_ptr(), to.as_ptr(), size.as_ptr());
        let (input, copied, written, mut read) = (cl.buffer(&source), cl.buffer(&old), cl.buffer(&old), old.clone());
        enqueue!(clEnqueueCopyBufferRect(queue, input.raw(), copied.raw(), from, to, size, a, b, c, d));
        enqueue!(clEnqueueWriteBufferRect(queue, written.raw(), CL_TRUE, to, from, size, c, d, a, b, void(&source)));
        enqueue!(clEnqueueReadBufferRect(queue, input.raw(), CL_TRUE, from, to, size, a, b, c, d, void_mut(&mut read)));
        [cl.read(&copied), cl.read(&written), read].iter().for_each(|got| assert_same(got, &expected));
    }
}

fn copies_between_interleaved_rectangles(cl: &Cl) {
    let values = random::<u8>(4, 80);
    let buffer = cl.buffer(&values);
    let (queue, raw, size, start) = (cl.queue.raw(), buffer.raw(), [4, 10, 1].as_ptr(), [0; 3].as_ptr());
    refused!(
        CL_MEM_COPY_OVERLAP,
        clEnqueueCopyBufferRect(queue, raw, raw, start, [3, 0, 0].as_ptr(), size, 8, 0, 8, 0)
    );
    enqueue!(clEnqueueCopyBufferRect(queue, raw, raw, start, [4, 0, 0].as_ptr(), size, 8, 0, 8, 0));
    assert_each(&cl.read(&buffer), |i| values[i & !4]);
}

fn fills_with_every_pattern(cl: &Cl) {
    for length in (0..8).map(|shift| 1 << shift) {
        let (buffer, pattern) = (cl.zeroed::<u8>(42 * length), random::<u8>(5, length));
        let (offset, size) = (3 * length, 37 * length);
        enqueue!(clEnqueueFillBuffer(cl.queue.raw(), buffer.raw(), void(&pattern), length, offset, size));
        assert_each(&cl.read(&buffer), |i| if (offset..offset + size).contains(&i) { pattern[i % length] } else { 0 });
    }
}

/// Past the sizes at which a transfer is shared among cores and bypasses the caches.
fn moves_large_ranges(cl: &Cl) {
    const SIZE: usize = (33 << 20) + 32;
    let (queue, pattern) = (cl.queue.raw(), random::<u8>(6, 32));
    let (filled, copied) = (cl.zeroed::<u8>(SIZE + 64), cl.zeroed::<u8>(SIZE + 64));
    enqueue!(clEnqueueFillBuffer(queue, filled.raw(), void(&pattern), 32, 32, SIZE));
    enqueue!(clEnqueueCopyBuffer(queue, filled.raw(), copied.raw(), 31, 4, SIZE + 2));
    let expected = [&[0; 5][..], &pattern.repeat(SIZE / 32), &[0; 59]].concat();
    assert!(cl.read(&copied) == expected, "the copy of the filled buffer differs");
}

fn maps_the_host_pointer(cl: &Cl) {
    let mut host: Vec<u32> = (0..1024).collect();
    let (queue, start) = (cl.queue.raw(), void_mut(&mut host));
    let buffer =
        Buffer::<u32>::from_mem(Mem::own(create!(clCreateBuffer(cl.context.raw(), CL_MEM_USE_HOST_PTR, 4096, start))));
    let double = cl.kernel("kernel void twice(global uint *data) { data[get_global_id(0)] *= 2; }");
    cl.run(&double, 1024, &[&buffer]);

    let flags = CL_MAP_READ | CL_MAP_WRITE;
    let pointer = create!(clEnqueueMapBuffer(queue, buffer.raw(), CL_TRUE, flags, 40, 400, 0, null(), null_mut()));
    assert_eq!(pointer, start.wrapping_byte_add(40));
    assert_eq!(info!(cl_uint, clGetMemObjectInfo(buffer.raw(), CL_MEM_MAP_COUNT)), 1);
    assert_each(mapped::<u32>(pointer, 100), |i| 2 * (i as u32 + 10));
    mapped::<u32>(pointer, 100).fill(7);
    enqueue!(clEnqueueUnmapMemObject(queue, buffer.raw(), pointer));

    cl.run(&double, 1024, &[&buffer]);
    assert_each(&cl.read(&buffer), |i| if (10..110).contains(&i) { 14 } else { 4 * i as u32 });
    assert_eq!(info!(cl_uint, clGetMemObjectInfo(buffer.raw(), CL_MEM_MAP_COUNT)), 0);
}

fn sub_buffers_share_their_parent(cl: &Cl) {
    let step = alignment(cl.device);
    let mut model = random::<u8>(7, 3 * step);
    let parent = cl.buffer(&model);
    let (first, last) =
        (sub_buffer::<u8>(&parent, CL_MEM_READ_ONLY, 0, step - 3), sub_buffer::<u8>(&parent, 0, 2 * step, step - 3));
    let kernel = cl.kernel("kernel void mix_in(global uchar *to, global const uchar *from) { to[get_global_id(0)] ^= from[get_global_id(0)]; }");
    cl.run(&kernel, step - 3, &[&last, &first]);
    (0..step - 3).for_each(|i| model[2 * step + i] ^= model[i]);
    assert_same(&cl.read(&parent), &model);

    assert_eq!(info!(usize, clGetMemObjectInfo(last.raw(), CL_MEM_OFFSET)), 2 * step);
    assert_eq!(info!(cl_mem, clGetMemObjectInfo(last.raw(), CL_MEM_ASSOCIATED_MEMOBJECT)), parent.raw());
    let flags = info!(cl_mem_flags, clGetMemObjectInfo(first.raw(), CL_MEM_FLAGS));
    assert_eq!(flags, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR);
    drop(parent);
    assert_same(&cl.read(&last), &model[2 * step..3 * step - 3]);
}

fn destructors_run_last_first(cl: &Cl) {
    static CALLED: Mutex<Vec<usize>> = Mutex::new(Vec::new());
    extern "C" fn note(_: cl_mem, number: *mut c_void) {
        CALLED.lock().unwrap().push(number.addr());
    }
    // Other drivers may take their time.
    cl.require_weft();
    let parent = cl.zeroed::<u8>(16);
    let part = sub_buffer::<u8>(&parent, 0, 0, 8);
    for (number, mem) in [&parent, &parent, &part].into_iter().enumerate() {
        call!(clSetMemObjectDestructorCallback(mem.raw(), Some(note), number as *mut c_void));
    }
    let gate = cl.context.user_event();
    call!(clEnqueueFillBuffer(cl.queue.raw(), part.raw(), void(&[1u8]), 1, 0, 8, 1, &gate.raw(), null_mut()));
    drop((parent, part));
    assert!(CALLED.lock().unwrap().is_empty(), "a queued command still needs the objects");
    gate.set(CL_COMPLETE);
    cl.queue.finish();
    assert_eq!(*CALLED.lock().unwrap(), [2, 1, 0]);
}

fn immutable_buffers_refuse_writes(cl: &Cl) {
    cl.require("cl_ext_immutable_memory_objects");
    let (context, queue, values) = (cl.context.raw(), cl.queue.raw(), random::<u8>(8, 64));
    expect_create!(CL_INVALID_VALUE, clCreateBuffer(context, CL_MEM_IMMUTABLE_EXT, 64, null_mut()));
    let fixed =
        Mem::own(create!(clCreateBuffer(context, CL_MEM_IMMUTABLE_EXT | CL_MEM_COPY_HOST_PTR, 64, void(&values))));
    let (part, other) = (sub_buffer::<u8>(&fixed, 0, 0, 32), cl.zeroed::<u8>(64));
    refused!(CL_INVALID_OPERATION, clEnqueueWriteBuffer(queue, fixed.raw(), CL_TRUE, 0, 1, void(&values)));
    refused!(CL_INVALID_OPERATION, clEnqueueFillBuffer(queue, part.raw(), void(&values), 1, 0, 1));
    refused!(CL_INVALID_OPERATION, clEnqueueCopyBuffer(queue, other.raw(), fixed.raw(), 0, 0, 64));
    enqueue!(clEnqueueCopyBuffer(queue, fixed.raw(), other.raw(), 0, 0, 64));
    assert_same(&cl.read(&other), &values);
}

fn kernels_follow_device_addresses(cl: &Cl) {
    cl.require("cl_ext_buffer_device_address");
    let public = |values: &[u64]| {
        let (properties, size) = ([CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, 1, 0], size_of_val(values));
        let handle = create!(clCreateBufferWithProperties(
            cl.context.raw(),
            properties.as_ptr(),
            CL_MEM_COPY_HOST_PTR,
            size,
            void(values)
        ));
        (Buffer::<u64>::from_mem(Mem::own(handle)), info!(u64, clGetMemObjectInfo(handle, CL_MEM_DEVICE_ADDRESS_EXT)))
    };
    let (far, far_address) = public(&[10, 20]);
    let (_near, near_address) = public(&[0, far_address + 8]);
    let kernel = cl.kernel("kernel void follow(global ulong *link) { *(global ulong *)*link += 5; }");
    let set_pointer = extension::<clSetKernelArgDevicePointerEXT_t>(cl, c"clSetKernelArgDevicePointerEXT");
    call!(set_pointer(kernel.raw(), 0, near_address + 8));
    call!(clSetKernelExecInfo(kernel.raw(), CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT, 8, void(&[far_address])));
    cl.queue.launch(&kernel, 1, &[]);
    assert_eq!(cl.read(&far), [10, 25]);
    let private = try_info!(u64, clGetMemObjectInfo(cl.zeroed::<u8>(1).raw(), CL_MEM_DEVICE_ADDRESS_EXT));
    assert_eq!(private, Err(Status(CL_INVALID_OPERATION)));
}

fn small_buffers_start_clear(cl: &Cl) {
    cl.require_weft();
    cl.require_cpu();
    for size in [4, 1000, 64 << 10] {
        drop(cl.buffer(&vec![0xffu8; size]));
        let fresh = Buffer::<u8>::from_mem(Mem::own(create!(clCreateBuffer(cl.context.raw(), 0, size, null_mut()))));
        assert_each(&cl.read(&fresh), |_| 0);
    }
}

fn pipes_describe_themselves(cl: &Cl) {
    cl.require("__opencl_c_pipes");
    let context = cl.context.raw();
    let pipe = Mem::own(create!(clCreatePipe(context, 0, 12, 100, null())));
    assert_eq!(info!(cl_uint, clGetPipeInfo(pipe.raw(), CL_PIPE_PACKET_SIZE)), 12);
    assert_eq!(info!(cl_uint, clGetPipeInfo(pipe.raw(), CL_PIPE_MAX_PACKETS)), 100);
    assert_eq!(info!(cl_mem_object_type, clGetMemObjectInfo(pipe.raw(), CL_MEM_TYPE)), CL_MEM_OBJECT_PIPE);
    expect_create!(CL_INVALID_PIPE_SIZE, clCreatePipe(context, 0, 0, 100, null()));
    expect_create!(CL_INVALID_PIPE_SIZE, clCreatePipe(context, 0, 4, 0, null()));
    expect_create!(CL_INVALID_VALUE, clCreatePipe(context, CL_MEM_READ_ONLY, 4, 1, null()));
}
