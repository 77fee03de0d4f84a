//! Many threads, many commands and long chains.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs;
use std::sync::{Arc, Barrier};

use super::support::*;
use crate::prelude::*;

tests! {
    Host: a_long_chain_takes_little_stack, a_long_chain_fails_whole, a_long_chain_of_callbacks_takes_little_stack,
        resources_stay_flat_over_many_launches, resources_stay_flat_over_many_builds, threads_share_one_queue;
    Process: sixteen_threads_start_at_once;
}

const CHAIN: usize = 100_000;

/// Markers on two queues, each waiting for the one before, and the first for a user event that then gets `status`.
fn end_of_chain(cl: &Cl, status: cl_int) -> cl_int {
    cl.require_weft();
    let queues = [OUT_OF_ORDER, 0].map(|properties| cl.context.queue(cl.device, properties));
    let gate = cl.context.user_event();
    let last = (0..CHAIN).fold(marker(&queues[0], &[&gate]), |last, link| marker(&queues[link / 10 % 2], &[&last]));
    on_small_stack(|| {
        gate.set(status);
        queues.iter().for_each(Queue::finish);
    });
    last.status()
}

fn a_long_chain_takes_little_stack(cl: &Cl) {
    assert_eq!(end_of_chain(cl, CL_COMPLETE), CL_COMPLETE);
}

fn a_long_chain_fails_whole(cl: &Cl) {
    assert!(end_of_chain(cl, -1) < 0);
}

fn a_long_chain_of_callbacks_takes_little_stack(cl: &Cl) {
    cl.require_weft();
    let events: Vec<_> = (0..CHAIN).map(|_| Arc::new(cl.context.user_event())).collect();
    for pair in events.windows(2) {
        let next = pair[1].clone();
        on_status(&pair[0], CL_COMPLETE, move |status| next.set(status));
    }
    on_small_stack(|| events[0].set(CL_COMPLETE));
    assert_eq!(events[CHAIN - 1].status(), CL_COMPLETE);
}

/// A process's private memory in KiB, its threads, its descriptors and its mappings.
fn holdings(process: impl Display + Copy) -> [u64; 4] {
    let descriptors = fs::read_dir(format!("/proc/{process}/fd")).unwrap().count();
    let mappings = fs::read(format!("/proc/{process}/maps")).unwrap().split(|&byte| byte == b'\n').count() - 1;
    [system::anonymous_memory(process), system::status_number(process, "Threads"), descriptors as u64, mappings as u64]
}

fn assert_no_growth(who: &str, before: [u64; 4], after: [u64; 4], slack: [u64; 4]) {
    println!("{who}: KiB, threads, descriptors and mappings went from {before:?} to {after:?}");
    assert!((0..4).all(|kind| after[kind] <= before[kind] + slack[kind]), "{who} has grown");
}

/// Does `work` for a twentieth of `count` rounds and then for `count`, and compares what the process holds.
fn assert_flat(cl: &Cl, count: u32, mut work: impl FnMut(u32)) {
    cl.require_weft();
    cl.require_cpu();
    let mut held_after = |rounds| {
        (0..rounds).for_each(&mut work);
        holdings("self")
    };
    let (before, after) = (held_after(count / 20), held_after(count));
    // Workers start late, and a hot kernel brings a thread and a compiler.
    let threads = u64::from(cl.device.info::<u32>(CL_DEVICE_MAX_COMPUTE_UNITS)) + 2;
    assert_no_growth("the host", before, after, [2000, threads, 4, 16 * threads]);
}

fn resources_stay_flat_over_many_launches(cl: &Cl) {
    let (kernel, count) = counter(cl);
    assert_flat(cl, 2000, |_| {
        (0..500).for_each(|_| drop(cl.queue.launch(&kernel, 1, &[])));
        cl.queue.finish();
    });
    assert_eq!(cl.read(&count), [1_050_000]);
}

/// Only some of the programs go through the compiler, to be quick, and the rest come from the cache.
fn resources_stay_flat_over_many_builds(cl: &Cl) {
    const BUILDS: u32 = 10_000;
    let distinct = std::env::var("WEFT_CHECK_SOURCES").map_or(20, |number| number.parse().unwrap());
    let (out, mut compilers) = (cl.zeroed::<u32>(1), BTreeMap::<_, Vec<_>>::new());
    assert_flat(cl, BUILDS, |round| {
        let value = round * distinct / BUILDS;
        let program = cl.context.program(format!("kernel void store(global uint *out) {{ *out = {value}; }}"));
        program.build(cl.device, "").unwrap();
        cl.run(&program.kernel("store"), 1, &[&out]);
        assert_eq!(cl.read(&out), [value]);
        // These rounds have just used the compiler, so it is not about to be ended.
        if round > 0 && round % (BUILDS / 20) == 0 {
            system::children().into_iter().for_each(|id| compilers.entry(id).or_default().push(holdings(id)));
        }
    });
    assert!(!compilers.is_empty());
    for (id, samples) in compilers {
        assert_no_growth(&format!("compiler {id}"), samples[0], samples[samples.len() - 1], [20_000, 2, 4, 16]);
    }
}

fn threads_share_one_queue(cl: &Cl) {
    let (kernel, count) = counter(cl);
    for properties in [0, OUT_OF_ORDER] {
        let queue = cl.context.queue(cl.device, properties);
        process::in_parallel(&[(); 16], 16, |()| {
            for round in 0..100 {
                let event = queue.launch(&kernel, 50, &[]);
                match round % 10 {
                    0 => queue.finish(),
                    3 => event.wait(),
                    5 => drop(barrier(&queue, &[&event])),
                    7 => call!(clFlush(queue.raw())),
                    _ => {}
                }
            }
        });
        queue.finish();
    }
    assert_eq!(cl.read(&count), [2 * 16 * 100 * 50]);
}

fn sixteen_threads_start_at_once() {
    let start = Barrier::new(16);
    let work = |thread: i32| {
        start.wait();
        let cl = open();
        let kernel = cl.kernel("kernel void add(global int *data, int k) { data[get_global_id(0)] += k; }");
        for round in 1..=20 {
            let values = vec![round; 1 << (round % 16)];
            let data = cl.buffer(&values);
            cl.run(&kernel, values.len(), &[&data, &thread]);
            assert_each(&cl.read(&data), |_| round + thread);
        }
    };
    std::thread::scope(|scope| (0..16).for_each(|thread| drop(scope.spawn(move || work(thread)))));
}
