//! One buffer on every device of a platform. With a single device, two queues take turns.

use super::support::*;
use crate::prelude::*;

tests! {
    Host: a_buffer_follows_its_commands, devices_write_sub_buffers_at_once;
}

/// A session for each device, all in one context, with a kernel that changes every element.
fn everywhere(cl: &Cl) -> Vec<(Cl, Kernel)> {
    let devices = cl.platform.devices(CL_DEVICE_TYPE_ALL).unwrap();
    let context = Context::new(&devices);
    let session = |&device: &Device| {
        call!(clRetainContext(context.raw()));
        let cl = Cl { queue: context.queue(device, 0), context: Context::own(context.raw()), device, ..*cl };
        let kernel = cl.kernel("kernel void advance(global uint *data, uint add) { data[get_global_id(0)] = 3 * data[get_global_id(0)] + add; }");
        (cl, kernel)
    };
    devices.iter().cycle().take(devices.len().max(2)).map(session).collect()
}

fn advance(model: &mut [u32], add: u32) {
    model.iter_mut().for_each(|value| *value = value.wrapping_mul(3).wrapping_add(add));
}

fn a_buffer_follows_its_commands(cl: &Cl) {
    let (sessions, mut rng, mut model) = (everywhere(cl), Rng::with_seed(1), random::<u32>(2, 500));
    let buffer = sessions[0].0.buffer(&model);
    for step in 0..200 {
        let (cl, kernel) = &sessions[rng.usize(..sessions.len())];
        let (queue, raw, start, length) = (cl.queue.raw(), buffer.raw(), rng.usize(..250), rng.usize(1..250));
        let part = &mut model[start..start + length];
        match rng.u8(..5) {
            0 => {
                cl.run(kernel, Range::new([length]).offset([start]), &[&buffer, &step]);
                advance(part, step);
            }
            1 => {
                enqueue!(clEnqueueFillBuffer(queue, raw, void(&[step]), 4, 4 * start, 4 * length)).wait();
                part.fill(step);
            }
            2 => {
                let flags = CL_MAP_READ | CL_MAP_WRITE;
                let pointer = create!(clEnqueueMapBuffer(
                    queue,
                    raw,
                    CL_TRUE,
                    flags,
                    4 * start,
                    4 * length,
                    0,
                    null(),
                    null_mut()
                ));
                advance(mapped(pointer, length), step);
                advance(part, step);
                let other = &sessions[rng.usize(..sessions.len())].0;
                enqueue!(clEnqueueUnmapMemObject(other.queue.raw(), raw, pointer)).wait();
            }
            3 => enqueue!(clEnqueueMigrateMemObjects(queue, 1, &raw, CL_MIGRATE_MEM_OBJECT_HOST * rng.u64(..2))).wait(),
            _ => assert_same(&cl.read(&buffer), &model),
        }
    }
    assert_same(&sessions[1].0.read(&buffer), &model);
}

fn devices_write_sub_buffers_at_once(cl: &Cl) {
    let sessions = everywhere(cl);
    let length = sessions.iter().map(|(cl, _)| alignment(cl.device)).max().unwrap();
    let mut model = random::<u32>(3, length * sessions.len());
    let whole = sessions[0].0.buffer(&model);
    for (index, (cl, kernel)) in sessions.iter().enumerate() {
        let part = sub_buffer::<u32>(&whole, 0, 4 * index * length, 4 * length);
        kernel.set_args(&[&part, &(index as u32)]);
        cl.queue.launch(kernel, length, &[]);
        advance(&mut model[index * length..][..length], index as u32);
    }
    sessions.iter().for_each(|(cl, _)| cl.queue.finish());
    sessions.iter().for_each(|(cl, _)| assert_same(&cl.read(&whole), &model));
}
