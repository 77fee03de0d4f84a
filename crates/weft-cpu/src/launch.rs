//! Running a launch's work-groups, on one thread or on many.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use weft_abi::launch::CpuLaunch;
use weft_abi::printf::Header;
use weft_abi::program::KernelInfo;
use weft_runtime::clock::now;
use weft_runtime::pool::Team;
use weft_runtime::program::Launch;
use weft_runtime::{Execution, Result};
use weft_sanitizer::{ArgumentMemory, Session};
use weft_system::pages::Pages;

use crate::code::LoadedKernel;
use crate::enqueue::run_family;
use crate::info::PRINTF_BUFFER;
use crate::pages_for;
use crate::scratch::Call;

/// Work of fewer nanoseconds than this is done before other threads could join in.
const WORTH_SHARING: u64 = 8_000;
/// The least work to take at once, in nanoseconds.
const GRAIN: u64 = 2_000;

/// Runs a launch from the host, with all its descendants.
pub fn run(launch: &Launch, kernel: &LoadedKernel, execution: &Execution) -> Result<()> {
    let (info, team) = (launch.info(), execution.device().team());
    let mut record = CpuLaunch { range: launch.range, environment: launch.environment(), args: launch.args.as_ptr() };
    let output = info.uses.printf.then(PrintfBuffer::new).transpose()?;
    record.environment.printf = output.as_ref().map_or(0, PrintfBuffer::address);
    let outcome = if info.uses.device_enqueue {
        run_family(launch, record.environment, execution, |parent| {
            record.environment.parent = parent;
            // SAFETY: the launch keeps what its arguments name, and the family outlives this call.
            let outcome = unsafe { run_groups(kernel, info, &record, &launch.argument_memory, team) };
            execution.mark_end();
            outcome
        })
    } else {
        // SAFETY: the launch keeps what its arguments name.
        unsafe { run_groups(kernel, info, &record, &launch.argument_memory, team) }
    };
    if let Some(output) = output {
        launch.executable.print(output.bytes());
    }
    outcome
}

/// # Safety
/// The record suits the kernel, and the addresses in it and in its arguments are alive.
pub unsafe fn run_groups(
    kernel: &LoadedKernel,
    info: &KernelInfo,
    record: &CpuLaunch,
    memory: &[ArgumentMemory],
    team: Team,
) -> Result<()> {
    // SAFETY: the caller's promise.
    let session = kernel.checked.as_ref().map(|checked| unsafe { Session::new(checked, record, memory) });
    let stand_in = session.as_ref().map(Session::stand_in);
    let (entry, record) = stand_in.as_ref().map_or((kernel.entry, record), |(entry, record)| (*entry, record));
    let needs = kernel.needs(info, &record.range)?;
    let call = Call { entry, launch: record, needs, flush_denormals: info.flush_denormals };
    // SAFETY: the caller's promise, and each group is run once.
    let run = |groups| unsafe { call.run(groups) };
    let count = record.range.num_groups.iter().product::<u64>() as usize;
    if count == 1 || team.size() == 1 {
        return run(0..count);
    }

    let items: u64 = record.range.local_size.iter().product();
    let note_cost = |groups: usize, nanoseconds: u64| {
        let cost = nanoseconds.saturating_mul(1000) / items.saturating_mul(groups as u64);
        kernel.item_cost.store(cost.max(1), Relaxed);
    };
    let mut group_cost = kernel.item_cost.load(Relaxed).saturating_mul(items);
    let mut done = 0;
    // Groups may wait for each other, which works on other devices while each has a core to itself. So few groups
    // are shared out one at a time, however short the launch seems.
    let may_wait = (info.uses.work_group || kernel.waits) && count <= team.size();
    if (1..WORTH_SHARING * 1000).contains(&group_cost.saturating_mul(count as u64)) && !may_wait {
        // The arguments may have changed since the measurement, so start small and keep an eye on the clock.
        let (start, mut spent) = (now(), 0);
        while done < count && spent < WORTH_SHARING {
            let next = count.min((done * 6).max(count.div_ceil(2 * team.size())));
            run(done..next)?;
            (done, spent) = (next, now() - start);
        }
        note_cost(done, spent);
        group_cost = 0;
    }

    let left = count - done;
    let grain =
        (GRAIN * 1000).checked_div(group_cost).map_or(1, |groups| (groups as usize).min(left / team.size() / 4));
    // A kernel may run neighbouring groups as one row of whole vectors.
    let grain = 1 << grain.max(1).ilog2();
    let failure = OnceLock::new();
    team.for_each(left, grain, |part| {
        let start = (part.start == 0).then(now);
        if let Err(error) = run(done + part.start..done + part.end) {
            let _ = failure.set(error);
        } else if let Some(start) = start {
            note_cost(part.len(), now() - start);
        }
    });
    failure.into_inner().map_or(Ok(()), Err)
}

struct PrintfBuffer(Pages);

impl PrintfBuffer {
    fn new() -> Result<Self> {
        let memory = pages_for("the printf buffer", size_of::<Header>() + PRINTF_BUFFER)?;
        // SAFETY: the mapping is new, aligned and large enough.
        unsafe { memory.start().cast::<Header>().write(Header { used: 0, capacity: PRINTF_BUFFER as u64 }) };
        Ok(Self(memory))
    }

    fn address(&self) -> u64 {
        self.0.start().expose_provenance() as u64
    }

    /// For when the kernels have ended.
    fn bytes(&self) -> &[u8] {
        // SAFETY: the pages are initialised, and nothing writes to them any more.
        unsafe { std::slice::from_raw_parts(self.0.start(), self.0.size()) }
    }
}
