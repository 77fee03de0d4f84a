//! The child process that builds a batch of cases as one program, and runs them.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use serde::{Deserialize, Serialize};
use weft_client::sys::*;
use weft_client::{Arg, Buffer, Cl, Kernel, Local, Program, Selection, bytes_of, info};

use crate::case::{BUFFER_ALIGN, Case, IN_BYTES, SpecialArguments, TABLE_BYTES, noise};
use crate::guarded;
use crate::watchdog::{Clock, Watchdog};
use crate::worker::Outcome;

/// Names the directory that holds the [`Orders`] and receives the results.
pub const DIRECTORY_VARIABLE: &str = "WEFT_FUZZ_BATCH";
pub const ORDERS_FILE: &str = "orders.json";
/// Appears when the program is built. Any later failure is that of the first case without results.
pub const BUILT_FILE: &str = "built";

/// Weft's compiler is another process, so only a kernel that spins uses this much of the host's processor time.
const SPIN_LIMIT: (Clock, Duration) = (Clock::Processor, Duration::from_secs(5));
/// For drivers that compile in the host, or whose kernels run elsewhere.
const WAIT_LIMIT: (Clock, Duration) = (Clock::Wall, Duration::from_secs(40));

/// Only the device knows a buffer's address.
const LINK_SOURCE: &str = "kernel void store_link(global uint *out, global ulong *links) { *links = (ulong)out; }\n";
/// A GPU has one sub-group size.
const ANY_SUB_GROUP_SIZE: &str = "#define intel_reqd_sub_group_size(size)\n";

#[derive(Serialize, Deserialize)]
pub struct Orders {
    pub cases: Vec<Case>,
    pub gpu: bool,
    pub optimised: bool,
}

/// If a [`crate::Campaign`] started this process, runs its cases and exits. Call it first in `main`.
pub fn serve_if_child() {
    let Some(directory) = env::var_os(DIRECTORY_VARIABLE).map(PathBuf::from) else { return };
    let orders = fs::read(directory.join(ORDERS_FILE)).expect("reading the orders");
    let orders: Orders = serde_json::from_slice(&orders).expect("the campaign's orders");
    let selection = Selection { device: if orders.gpu { "gpu" } else { "cpu" }.into(), ..Selection::default() };
    let cl = Cl::new(selection.find().unwrap_or_else(|why| panic!("{why}")));
    let program = build(&cl, &orders);
    fs::write(directory.join(BUILT_FILE), "").expect("writing a mark");
    let _device_queue = orders.cases.iter().any(|case| case.setup.enqueues).then(|| cl.default_device_queue());
    let inputs = [IN_BYTES, TABLE_BYTES].map(|bytes| guarded::buffer(&cl, CL_MEM_READ_ONLY, &noise(bytes)));
    let (clock, limit) = if cl.device.platform().is_weft() && !orders.gpu { SPIN_LIMIT } else { WAIT_LIMIT };
    for (index, case) in orders.cases.iter().enumerate() {
        let _watchdog = Watchdog::start(clock, limit);
        let kernel = program.kernel(&case.name());
        let mut words = run_case(&cl, &program, &kernel, case, &inputs);
        words.push(if case.uses_sub_groups() { sub_group_size(&cl, &kernel, case) } else { 0 });
        fs::write(directory.join(index.to_string()), bytes_of(&words)).expect("writing the results");
    }
    std::process::exit(0);
}

/// Reads what a child wrote for a case: its buffers, and a last word with the sub-group size or 0.
pub fn results(directory: &Path, index: usize) -> Option<Outcome> {
    let file = fs::read(directory.join(index.to_string())).ok()?;
    let (bytes, &size) = file.split_last_chunk()?;
    let sub_group_size = Some(u32::from_ne_bytes(size) as usize).filter(|&size| size != 0);
    Some(Outcome::Results { bytes: bytes.into(), sub_group_size })
}

fn build(cl: &Cl, Orders { cases, gpu, optimised }: &Orders) -> Program {
    let preamble = [(*gpu, ANY_SUB_GROUP_SIZE), (cases.iter().any(|case| case.setup.links), LINK_SOURCE)];
    let preamble = preamble.into_iter().filter(|(is_needed, _)| *is_needed).map(|(_, text)| text);
    let source: String = preamble.chain(cases.iter().map(|case| case.source.as_str())).collect();
    let mut options = String::from("-cl-std=CL3.0 -w");
    if cases.iter().any(|case| case.setup.exact && !case.setup.portable) {
        options += " -cl-fp32-correctly-rounded-divide-sqrt";
    }
    if !optimised {
        options += " -cl-opt-disable";
    }
    cl.try_build(&source, &options).unwrap_or_else(|error| panic!("{error}"))
}

fn run_case(cl: &Cl, program: &Program, kernel: &Kernel, case: &Case, [input, table]: &[Buffer<u32>; 2]) -> Vec<u32> {
    let setup = &case.setup;
    let outputs = setup.initial_outputs().map(|contents| guarded::buffer(cl, CL_MEM_READ_WRITE, &contents));
    let ([out, twin, typed, shared], lent) = (&outputs, Local(setup.lent_bytes));
    let link = setup.links.then(|| {
        let links = cl.zeroed::<u64>(BUFFER_ALIGN / size_of::<u64>());
        cl.run(&program.kernel("store_link"), 1, &[out, &links]);
        (cl.read(&links)[0], links)
    });
    for launch in &setup.launches {
        let twin = if launch.twin_is_out { out } else { twin };
        let mut arguments: Vec<&dyn Arg> =
            vec![out, twin, typed, shared, input, table, &lent, &setup.n, &launch.u, &launch.w];
        if let Some(SpecialArguments { floats: [x, y], double, ints: [s, t], long }) = &launch.special {
            arguments.extend([x as &dyn Arg, y, double, s, t, long]);
        }
        if let Some((address, links)) = &link {
            arguments.extend([links as &dyn Arg, address]);
        }
        cl.run(kernel, &setup.range, &arguments);
    }
    outputs.iter().flat_map(|buffer| cl.read(buffer)).collect()
}

fn sub_group_size(cl: &Cl, kernel: &Kernel, case: &Case) -> u32 {
    let local = case.setup.range.local.as_deref().unwrap_or(&[1]);
    let (name, device) = (CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, cl.device.raw());
    info!(usize, clGetKernelSubGroupInfo(kernel.raw(), device, name, size_of_val(local), local.as_ptr().cast())) as u32
}
