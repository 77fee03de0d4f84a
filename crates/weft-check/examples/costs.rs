//! Prints the processor time that each command, buffer and kernel takes when there are many, and ten times as many.
//!
//! Each figure is the least of several runs, each in a new process. It includes the driver's threads and its compiler.
//! Arguments choose the rows whose names contain them.

use std::env;
use std::mem::zeroed;

use weft_check::prelude::*;

const RUNS: usize = 5;
/// Holds a row's index and the count, for the process that measures them.
const ORDERS: &str = "WEFT_COSTS_ORDERS";

/// A name, the usual count, and the work for a count.
type Row = (&'static str, usize, fn(&Cl, &Kernel, usize));

const ROWS: &[Row] = &[
    ("Launches pending in an in-order queue", 20_000, |cl, kernel, count| pending(cl, kernel, count, 0)),
    ("Launches pending in an out-of-order queue", 20_000, |cl, kernel, count| {
        pending(cl, kernel, count, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    }),
    ("Buffers alive, each used by a launch", 10_000, buffers),
    ("Kernel objects alive, each launched", 10_000, kernel_objects),
    ("Programs alive, each compiled and launched", 30, |cl, _, count| programs(cl, count, 1)),
    ("Kernels in one program, each compiled and launched", 30, |cl, _, count| programs(cl, 1, count)),
];

fn main() {
    if let Ok(orders) = env::var(ORDERS) {
        let (row, count): (usize, usize) = serde_json::from_str(&orders).expect("a row and a count");
        return println!("{}", measure(ROWS[row].2, count));
    }
    let filters: Vec<_> = env::args().skip(1).collect();
    println!("| What | Usual number | µs each | At ten times the number |\n| --- | --- | --- | --- |");
    for (row, &(name, usual, _)) in ROWS.iter().enumerate() {
        if filters.is_empty() || filters.iter().any(|filter| name.contains(filter)) {
            let [few, many] = [usual, 10 * usual].map(|count| least_of_runs(row, count));
            println!("| {name} | {usual} | {few:.2} | {many:.2} |");
        }
    }
}

fn least_of_runs(row: usize, count: usize) -> f64 {
    let run = |_| {
        let mut command = process::this_program();
        let output = command.env(ORDERS, format!("[{row}, {count}]")).env("WEFT_CACHE_SIZE", "0").output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim().parse().expect("a time")
    };
    (0..RUNS).map(run).fold(f64::INFINITY, f64::min)
}

/// Microseconds for each of `count`.
fn measure(work: fn(&Cl, &Kernel, usize), count: usize) -> f64 {
    let selection = Selection { device: "cpu".into(), ..Selection::default() };
    let cl = Cl::new(selection.find().unwrap_or_else(|why| panic!("{why}")));
    let (kernel, out) = (cl.kernel(&source(0..1)), cl.zeroed::<u32>(1));
    cl.run(&kernel, 1, &[&out]);
    let start = processor_time(&cl);
    work(&cl, &kernel, count);
    (processor_time(&cl) - start) / count as f64
}

/// In microseconds. A child's time counts once it has ended, so this ends the compiler.
fn processor_time(cl: &Cl) -> f64 {
    call!(clUnloadPlatformCompiler(cl.platform.raw()));
    let times = [libc::RUSAGE_SELF, libc::RUSAGE_CHILDREN].into_iter().flat_map(|who| {
        // SAFETY: all zeros is a valid record.
        let mut usage = unsafe { zeroed() };
        raw!(libc::getrusage(who, &mut usage));
        [usage.ru_utime, usage.ru_stime]
    });
    times.map(|time| time.tv_sec as f64 * 1e6 + time.tv_usec as f64).sum()
}

fn source(numbers: std::ops::Range<usize>) -> String {
    numbers.map(|n| format!("kernel void k{n}(global uint *out) {{ out[get_global_id(0)] = {n}; }}\n")).collect()
}

fn pending(cl: &Cl, kernel: &Kernel, count: usize, properties: cl_command_queue_properties) {
    let (queue, gate) = (cl.context.queue(cl.device, properties), cl.context.user_event());
    let _events: Vec<_> = (0..count).map(|_| queue.launch(kernel, 1, &[&gate])).collect();
    gate.set(CL_COMPLETE);
    queue.finish();
}

fn buffers(cl: &Cl, kernel: &Kernel, count: usize) {
    let buffers: Vec<_> = (0..count).map(|_| cl.zeroed::<u32>(256)).collect();
    buffers.iter().for_each(|buffer| cl.run(kernel, 1, &[buffer]));
}

fn kernel_objects(cl: &Cl, kernel: &Kernel, count: usize) {
    let program = info!(cl_program, clGetKernelInfo(kernel.raw(), CL_KERNEL_PROGRAM));
    let kernels: Vec<_> = (0..count).map(|_| Kernel::own(create!(clCreateKernel(program, c"k0".as_ptr())))).collect();
    let out = cl.zeroed::<u32>(1);
    kernels.iter().for_each(|kernel| cl.run(kernel, 1, &[&out]));
}

fn programs(cl: &Cl, count: usize, kernels_each: usize) {
    let out = cl.zeroed::<u32>(1);
    let build_and_run = |index: usize| {
        let numbers = index * kernels_each..(index + 1) * kernels_each;
        let program = cl.build(&source(numbers.clone()), "");
        numbers.for_each(|n| cl.run(&program.kernel(&format!("k{n}")), 1, &[&out]));
        program
    };
    let _alive: Vec<_> = (0..count).map(build_and_run).collect();
}
