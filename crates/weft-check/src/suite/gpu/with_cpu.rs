//! One context over the CPU and the GPU.

use super::{cpu_of, require_weft_gpu};
use crate::prelude::*;

tests! {
    Host: a_buffer_follows_its_kernels, a_linked_list_is_one_everywhere;
}

/// A queue and the only kernel of `source`, for the GPU and for the CPU.
fn both(cl: &Cl, source: &str) -> (Context, [(Queue, Kernel); 2]) {
    require_weft_gpu(cl);
    let devices = [cl.device, cpu_of(cl.platform)];
    let context = Context::new(&devices);
    let sides = devices.map(|device| {
        let program = context.program(source);
        program.build(device, "-cl-std=CL3.0").unwrap_or_else(|error| panic!("{error}"));
        (context.queue(device, 0), program.kernel("step_once"))
    });
    (context, sides)
}

fn a_buffer_follows_its_kernels(cl: &Cl) {
    let source = "kernel void step_once(global uint *x, uint n) { x[get_global_id(0)] = x[get_global_id(0)] * 3 + n; }";
    let (context, sides) = both(cl, source);
    let mut values = random::<u32>(1, 5000);
    let expected: Vec<_> = values.iter().map(|&x| (0..7).fold(x, |x, n| x.wrapping_mul(3).wrapping_add(n))).collect();
    let (size, host) = (size_of_val(&values[..]), values.as_mut_ptr().cast());
    let buffer = Mem::own(create!(clCreateBuffer(context.raw(), CL_MEM_COPY_HOST_PTR, size, host)));

    // Nothing runs until every step is queued, so only the events can order them.
    let start = context.user_event();
    let mut events = Vec::<Event>::new();
    for (n, (queue, kernel)) in (0..7_u32).zip(sides.iter().cycle()) {
        kernel.set_args(&[&buffer, &n]);
        events.push(queue.launch(kernel, values.len(), &[events.last().unwrap_or(&start)]));
    }
    start.set(CL_COMPLETE);
    let (cpu, last) = (sides[1].0.raw(), events[6].raw());
    call!(clEnqueueReadBuffer(cpu, buffer.raw(), CL_TRUE, 0, size, host, 1, &last, null_mut()));
    assert_same(&values, &expected);
}

fn a_linked_list_is_one_everywhere(cl: &Cl) {
    let source = "typedef struct node { global struct node *next; ulong value; } node;
        kernel void step_once(global node *list) { for (; list; list = list->next) list->value = list->value * 2 + 1; }";
    let (context, sides) = both(cl, source);
    let list = raw!(clSVMAlloc(context.raw(), CL_MEM_SVM_FINE_GRAIN_BUFFER, 16 * 100, 0)).cast::<[u64; 2]>();
    assert!(!list.is_null());
    let next = |index: usize| if index < 99 { list.wrapping_add(index + 1) as u64 } else { 0 };
    // SAFETY: the allocation holds 100 nodes, and no kernel runs yet.
    (0..100).for_each(|index| unsafe { list.add(index).write([next(index), index as u64]) });
    for (queue, kernel) in &sides {
        kernel.set_args(&[&Svm(list)]);
        queue.launch(kernel, 1, &[]).wait();
    }
    // SAFETY: the kernels have ended.
    assert_each(unsafe { std::slice::from_raw_parts(list, 100) }, |index| [next(index), 4 * index as u64 + 3]);
    raw!(clSVMFree(context.raw(), list.cast()));
}
