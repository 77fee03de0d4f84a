//! Weft leaves its host's process as it found it, and survives what hosts do.

use std::path::Path;
use std::sync::Mutex;
use std::{fs, mem};

use super::support::*;
use crate::prelude::system::field;
use crate::prelude::*;

tests! {
    Host: ignores_and_keeps_the_floating_point_mode, workers_sleep_when_idle, huge_private_arrays_are_an_error;
    Kernel: divides_by_zero_without_a_trap, large_private_arrays_need_no_stack;
    Process: leaves_signals_alone, exits_with_work_in_flight, works_in_an_exit_handler,
        keeps_to_the_affinity_mask, keeps_to_the_control_group, a_failed_allocation_is_an_error;
}

/// A file of `/proc` for each of Weft's threads.
fn of_own_threads(file: &str) -> Vec<String> {
    let tasks = fs::read_dir("/proc/self/task").unwrap().map(|task| task.unwrap().path());
    let own = tasks.filter(|task| {
        fs::read_to_string(task.join("comm")).is_ok_and(|name| ["weft-worker", "weft-timer"].contains(&name.trim_end()))
    });
    let texts: Vec<_> = own.map(|task| fs::read_to_string(task.join(file)).unwrap()).collect();
    assert!(!texts.is_empty());
    texts
}

fn leaves_signals_alone() {
    // The C library keeps 32 and 33 for its own threads.
    let handlers = || {
        let handler = |signal| {
            // SAFETY: a null action only reads the current one.
            unsafe {
                let mut action: libc::sigaction = mem::zeroed();
                libc::sigaction(signal, null(), &mut action);
                action.sa_sigaction
            }
        };
        let mask = field(&fs::read_to_string("/proc/thread-self/status").unwrap(), "SigBlk").to_owned();
        ((1..32).chain(34..65).map(handler).collect::<Vec<_>>(), mask)
    };
    // Loading the other platforms beside Weft would prove nothing about it.
    if role().is_none() {
        open_weft().require_cpu();
        if Platform::all().unwrap().len() > 1 {
            skip("needs Weft as the only platform");
        }
        return assert!(rerun("alone").status().unwrap().success());
    }
    let before = handlers();
    let cl = open();
    count_to(&cl, &counter(&cl), 100_000);
    assert_eq!(handlers(), before);
    for status in of_own_threads("status") {
        let blocked = u64::from_str_radix(field(&status, "SigBlk"), 16).unwrap();
        assert!([libc::SIGINT, libc::SIGCHLD, libc::SIGALRM].iter().all(|signal| blocked >> (signal - 1) & 1 == 1));
    }
}

#[cfg(target_arch = "x86_64")]
mod float_mode {
    /// Flush to zero, denormals are zero, round towards zero, and trap on overflow and invalid or zero divisions.
    pub const ODD: u32 = 0xf940;

    /// Leaves out of the old mode the exceptions that have occurred.
    pub fn swap(mode: u32) -> u32 {
        let mut old = 0u32;
        // SAFETY: until it swaps back, this thread only calls the driver.
        unsafe { std::arch::asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &mut old, in(reg) &mode) };
        old & !0x3f
    }
}

#[cfg(target_arch = "aarch64")]
mod float_mode {
    /// Another format of halves, default NaNs, flush to zero, and round towards zero. Few cores can trap.
    pub const ODD: u64 = 0x07c0_0000;

    pub fn swap(mode: u64) -> u64 {
        let old;
        // SAFETY: until it swaps back, this thread only calls the driver.
        unsafe { std::arch::asm!("mrs {}, fpcr", "msr fpcr, {}", out(reg) old, in(reg) mode) };
        old
    }
}

fn ignores_and_keeps_the_floating_point_mode(cl: &Cl) {
    cl.require_weft();
    let source = "
        kernel void mix_up(global float4 *out, float tiny, float one) {
            float zero = one - 1;
            out[get_global_id(0)] = (float4)(tiny * 0.5f, one + 0x1.8p-24f, one / zero, isnan(zero / zero));
        }";
    let out = cl.zeroed::<[f32; 4]>(100_000);
    for size in [1, out.length()] {
        let usual = float_mode::swap(float_mode::ODD);
        cl.run(&cl.kernel(source), size, &[&out, &f32::from_bits(6), &1f32]);
        assert_eq!(float_mode::swap(usual), float_mode::ODD);
        assert_each(&cl.read(&out)[..size], |_| [f32::from_bits(3), 1f32.next_up(), f32::INFINITY, 1.0]);
    }
}

fn divides_by_zero_without_a_trap(cl: &Cl) {
    let kernel = cl.kernel(
        "kernel void divide(global long *out, global const int *a, global const int *b, int zero) {
            size_t i = get_global_id(0);
            out[2 * i] = a[i] / b[i] + (long)(a[i] % b[i]);
            out[2 * i + 1] = (long)a[i] * (1l << 32) / b[i] + 7 / zero + (uint)a[i] % (uint)zero;
        }",
    );
    let (a, b) = ([7, i32::MIN, 9].repeat(11), [0, -1, 2].repeat(11));
    let out = cl.zeroed::<[i64; 2]>(a.len());
    cl.run(&kernel, a.len(), &[&out, &cl.buffer(&a), &cl.buffer(&b), &0]);
    assert!(cl.read(&out).iter().skip(2).step_by(3).all(|pair| pair[0] == 5));
}

fn private_array(cl: &Cl, length: u64) -> Kernel {
    cl.kernel(&format!(
        "kernel void walk(global uint *out, uint step) {{
            uint array[{length}], id = get_global_id(0);
            for (uint i = 0; i < {length}; i += step) array[i] = i + id;
            out[id] = array[id % 8 * step];
        }}"
    ))
}

fn large_private_arrays_need_no_stack(cl: &Cl) {
    cl.require_weft();
    cl.require_cpu();
    let (kernel, out) = (private_array(cl, 1 << 20), cl.zeroed::<u32>(40));
    kernel.set_args(&[&out, &100_000u32]);
    let queue = &cl.queue;
    on_small_stack(|| queue.launch(&kernel, Range::new([40]).local([20]), &[]).wait());
    assert_each(&cl.read(&out), |id| (id % 8 * 100_000 + id) as u32);
}

fn huge_private_arrays_are_an_error(cl: &Cl) {
    cl.require_weft();
    cl.require_cpu();
    // The barrier keeps all 4,096 arrays of 1 GiB alive at once.
    let kernel = cl.kernel(
        "kernel void walk(global uint *out, uint i) {
            uint array[1 << 28];
            array[i] = array[2 * i] = get_local_id(0);
            barrier(CLK_GLOBAL_MEM_FENCE);
            *out = array[*out];
        }",
    );
    let out = cl.zeroed::<u32>(1);
    kernel.set_args(&[&out, &1u32]);
    let launched = cl.queue.try_launch(&kernel, Range::new([4096]).local([4096]), &[]);
    assert_eq!(
        launched.map_or_else(|status| status, |_| status!(clFinish(cl.queue.raw()))),
        Status(CL_OUT_OF_RESOURCES)
    );
    count_to(cl, &counter(cl), 10);
}

fn workers_sleep_when_idle(cl: &Cl) {
    cl.require_weft();
    cl.require_cpu();
    count_to(cl, &counter(cl), 100_000);
    let activity = || {
        let summary = |status: &String| ["State", "voluntary_ctxt_switches"].map(|name| field(status, name).to_owned());
        of_own_threads("status").iter().map(summary).collect::<Vec<_>>()
    };
    // Asleep, and not woken since the last look.
    until(|| {
        let before = activity();
        std::thread::sleep(std::time::Duration::from_millis(100));
        before.iter().all(|[state, _]| state.starts_with('S')) && activity() == before
    });
}

fn exits_with_work_in_flight() {
    let cl = open_weft();
    cl.require_cpu();
    if role().is_none() {
        return assert_eq!(rerun("leaver").status().unwrap().code(), Some(42));
    }
    let (kernel, flag) =
        (cl.kernel("kernel void spin(volatile global int *flag) { while (!*flag) {} }"), cl.zeroed::<i32>(1));
    kernel.set_args(&[&flag]);
    let events = [(); 2].map(|()| cl.queue.launch(&kernel, Range::new([64]).local([1]), &[]));
    until(|| events[0].status() == CL_RUNNING);
    drop((events, kernel, flag, cl));
    std::process::exit(42);
}

fn works_in_an_exit_handler() {
    static LEFT: Mutex<Option<(Cl, Counter)>> = Mutex::new(None);
    extern "C" fn at_exit() {
        let (cl, counter) = LEFT.lock().unwrap().take().unwrap();
        for size in [1, 100_000] {
            cl.queue.launch(&counter.0, size, &[]).wait();
        }
        println!("{:?}", cl.read(&counter.1));
    }
    if role().is_none() {
        open_weft().require_cpu();
        let output = rerun("leaver").output().unwrap();
        return assert_eq!((output.status.code(), text_of(output.stdout)), (Some(0), "[100002]\n".into()));
    }
    // SAFETY: it takes no argument. Registered first, it runs after any handler of the driver's.
    unsafe { libc::atexit(at_exit) };
    let cl = open();
    let counter = counter(&cl);
    cl.queue.launch(&counter.0, 1, &[]).wait();
    *LEFT.lock().unwrap() = Some((cl, counter));
}

fn keeps_to_the_affinity_mask() {
    // SAFETY: the set is initialised, and as large as the call is told.
    let processor = unsafe {
        let (mut set, processor) = (mem::zeroed(), libc::sched_getcpu());
        libc::CPU_SET(processor as usize, &mut set);
        assert_eq!(libc::sched_setaffinity(0, size_of::<libc::cpu_set_t>(), &set), 0);
        processor
    };
    let cl = open_weft();
    cl.require_cpu();
    if std::env::var_os("WEFT_THREADS").is_some() {
        skip("WEFT_THREADS is set");
    }
    assert_eq!(cl.device.info::<u32>(CL_DEVICE_MAX_COMPUTE_UNITS), 1);
    count_to(&cl, &counter(&cl), 100_000);
    for status in of_own_threads("status") {
        assert_eq!(field(&status, "Cpus_allowed_list"), processor.to_string());
    }
}

/// The limits are only a picture of a control group's files, in both versions, so nothing enforces them.
fn keeps_to_the_control_group() {
    const MEMORY: u64 = 512 << 20;
    if std::env::var_os("WEFT_THREADS").is_some() || std::thread::available_parallelism().unwrap().get() == 1 {
        skip("needs two processors, and no WEFT_THREADS");
    }
    let root = Path::new("/sys/fs/cgroup");
    system::PrivateMounts::enter().tmpfs(root, 0);
    let memory = MEMORY.to_string();
    let hierarchies = [
        ("", &[("cgroup.controllers", "cpu memory"), ("cpu.max", "100000 100000"), ("memory.max", &memory)][..]),
        ("cpu", &[("cpu.cfs_quota_us", "100000"), ("cpu.cfs_period_us", "100000")]),
        ("memory", &[("memory.limit_in_bytes", &memory)]),
    ];
    for line in fs::read_to_string("/proc/self/cgroup").unwrap().lines() {
        let (controllers, group) = line.split_once(':').unwrap().1.split_once(":/").unwrap();
        for (name, files) in hierarchies.iter().filter(|(name, _)| controllers.split(',').any(|it| it == *name)) {
            let directory = root.join(name).join(group);
            fs::create_dir_all(&directory).unwrap();
            files.iter().for_each(|(file, text)| fs::write(directory.join(file), text).unwrap());
        }
    }
    let cl = open_weft();
    cl.require_cpu();
    assert_eq!(cl.device.info::<u32>(CL_DEVICE_MAX_COMPUTE_UNITS), 1);
    assert!(cl.device.info::<u64>(CL_DEVICE_GLOBAL_MEM_SIZE) <= MEMORY);
    let allocate = || try_create!(clCreateBuffer(cl.context.raw(), 0, 100 << 20, null_mut())).map(Mem::own);
    let _held = [(); 5].map(|()| allocate().unwrap());
    assert_eq!(allocate().err(), Some(Status(CL_MEM_OBJECT_ALLOCATION_FAILURE)));
}

fn a_failed_allocation_is_an_error() {
    let cl = open_weft();
    cl.require_cpu();
    let (small, large, out) = (counter(&cl), private_array(&cl, 1 << 25), cl.zeroed::<u32>(1));
    count_to(&cl, &small, 100_000);
    large.set_args(&[&out, &1_000_000u32]);
    let gate = cl.context.user_event();
    let Ok(_launch) = cl.queue.try_launch(&large, 1, &[&gate]) else { skip("needs more memory") };
    system::cap_growth(100 << 20);
    gate.set(CL_COMPLETE);
    expect!(CL_OUT_OF_RESOURCES, clFinish(cl.queue.raw()));
    let refusal =
        try_create!(clCreateBuffer(cl.context.raw(), CL_MEM_ALLOC_HOST_PTR, 128 << 20, null_mut())).unwrap_err();
    assert!([CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY].contains(&refusal.0), "{refusal}");
    count_to(&cl, &small, 1000);
}
