//! Device-side enqueue.
//!
//! Kernels append commands to a log in the card's memory. When they have ended, the host reads the log, works out
//! which launches are free to run, and starts those as the next *wave*, until none are left.

mod graph;
mod log;
mod spans;
mod table;
mod times;

use std::mem::offset_of;
use std::sync::Arc;

use graph::{Graph, ROOT};
use spans::Spans;
use table::Wave;
use times::Times;
use weft_abi::gpu::{Log, Parent};
use weft_abi::launch::Environment;
use weft_runtime::cl::{CL_COMPLETE, CL_OUT_OF_RESOURCES};
use weft_runtime::clock::now;
use weft_runtime::device::Stream as _;
use weft_runtime::program::{DeviceBlock, Launch};
use weft_runtime::trace::SpanId;
use weft_runtime::{Error, Result, ensure, error, fail};

use super::Loaded;
use crate::memory::{GpuMemory, Scratch};
use crate::queue::GpuStream;

pub const MAX_QUEUE_SIZE: u32 = 16 << 20;
/// Room for every advertised queue to fill up at once.
const LOG_CAPACITY: usize = 4 * MAX_QUEUE_SIZE as usize;
/// Enough to fill the card, and few enough that their children fit a queue.
const WAVE_LAUNCHES: usize = 8192;
/// Stops a recursion without end before it takes the host's memory.
const MOST_OPEN_COMMANDS: usize = 1 << 22;
/// The words that one copy fetches with the log's header. Most waves write no more.
const FIRST_READ: usize = 2048;

struct Nest<'a> {
    memory: &'a Arc<GpuMemory>,
    launch: &'a Launch,
    environment: Environment,
    queue: &'a GpuStream,
    log: Scratch,
    tables: Option<Scratch>,
    times: Times,
    spans: Option<Spans>,
    graph: Graph,
    events: u64,
}

/// Runs the host's launch, through `issue_root`, and all its descendants.
pub fn run(
    memory: &Arc<GpuMemory>,
    launch: &Launch,
    environment: Environment,
    queue: &GpuStream,
    span: Option<SpanId>,
    issue_root: impl FnOnce(Environment) -> Result<()>,
) -> Result<()> {
    let log = Scratch::new(memory, size_of::<Log>() + LOG_CAPACITY)?;
    let mut nest = Nest {
        memory,
        launch,
        environment,
        queue,
        log,
        tables: None,
        times: Times::default(),
        spans: span.map(Spans::new),
        graph: Graph::new(),
        events: 0,
    };
    let result = nest.run(issue_root);
    // Whatever failed, the log and the tables must outlive the kernels that did start.
    result.and(queue.synchronize())
}

impl Nest<'_> {
    fn run(&mut self, issue_root: impl FnOnce(Environment) -> Result<()>) -> Result<()> {
        self.reset_log()?;
        let (mut running, mut started) = (vec![(ROOT, CL_COMPLETE)], now());
        issue_root(Environment { parent: self.log.address() + offset_of!(Log, root) as u64, ..self.environment })?;
        let mut ready = Vec::new();
        loop {
            self.queue.synchronize()?;
            let ended = now();
            if let Some(spans) = &mut self.spans {
                spans.record(&self.launch.executable, &ready, started, ended);
            }
            self.read_log()?;
            running.into_iter().for_each(|(id, status)| self.graph.end(id, status, started, ended));
            ready = self.graph.advance(ended, WAVE_LAUNCHES);
            self.write_captured_times()?;
            if ready.is_empty() {
                break;
            }
            let open = self.graph.open_commands();
            ensure!(open <= MOST_OPEN_COMMANDS, CL_OUT_OF_RESOURCES, "{open} device-side commands are not complete");
            self.reset_log()?;
            started = now();
            running = self.start_wave(&ready)?;
        }
        match self.graph.status {
            Some(CL_COMPLETE) => Ok(()),
            Some(status) => Err(Error::new(status, "a device-side command failed")),
            None => fail!(CL_OUT_OF_RESOURCES, "a device-side command waits for a user event that no kernel set"),
        }
    }

    fn reset_log(&mut self) -> Result<()> {
        let (times, timed_events) = self.times.publish(self.graph.timed.drain(..), self.memory, self.queue)?;
        let header = Log {
            used: 0,
            capacity: LOG_CAPACITY as u64,
            events: self.events,
            times,
            timed_events,
            explains: self.launch.info().debug.into(),
            root: Parent { log: self.log.address(), id: ROOT },
            queued: self.graph.queued,
        };
        // SAFETY: the log starts with a header, and outlives the nest.
        unsafe { self.queue.write(self.log.address(), &[header]) }
    }

    fn read_log(&mut self) -> Result<()> {
        const HEADER: usize = size_of::<Log>() / 8;
        let mut words = self.log.read_words(0, FIRST_READ)?;
        let used = words[offset_of!(Log, used) / 8] as usize;
        self.events = words[offset_of!(Log, events) / 8];
        ensure!(
            used <= LOG_CAPACITY,
            CL_OUT_OF_RESOURCES,
            "kernels made over {LOG_CAPACITY} bytes of commands at once"
        );
        let end = HEADER + used / 8;
        if end > FIRST_READ {
            words.extend(self.log.read_words(8 * FIRST_READ, end - FIRST_READ)?);
        }
        let mut rest = &words[HEADER..end];
        while !rest.is_empty() {
            let entry = log::take(&mut rest);
            self.graph.add(entry.ok_or_else(|| error!(CL_OUT_OF_RESOURCES, "a kernel overwrote its device queue"))?);
        }
        Ok(())
    }

    fn write_captured_times(&mut self) -> Result<()> {
        // SAFETY: a kernel named the address for this, and could as well have written there itself.
        self.graph.captured.drain(..).try_for_each(|(address, times)| unsafe { self.queue.write(address, &times) })
    }

    /// Gives each launch's id, and the status with which it will have ended.
    fn start_wave(&mut self, ready: &[(u64, log::Entry)]) -> Result<Vec<(u64, i32)>> {
        let (executable, mut wave) = (&self.launch.executable, Wave::default());
        let mut add = |(id, entry): &(u64, log::Entry)| {
            let kernel = self.launch.info().blocks.iter().find(|&&block| u64::from(block) == entry.command.operand)?;
            wave.add(entry, executable.kernel(*kernel), self.environment, Parent { log: self.log.address(), id: *id })
        };
        let running = ready.iter().map(|launch| (launch.0, add(launch).map_or(CL_OUT_OF_RESOURCES, |()| 0))).collect();
        if wave.size() == 0 {
            return Ok(running);
        }
        let tables = match self.tables.take().filter(|tables| tables.size() >= wave.size()) {
            Some(tables) => self.tables.insert(tables),
            None => self.tables.insert(Scratch::new(self.memory, wave.size().next_power_of_two().max(1 << 20))?),
        };
        let (words, batches) = wave.finish(tables.address());
        // SAFETY: the tables have the wave's size, and outlive it.
        unsafe { self.queue.write(tables.address(), &words)? };
        for batch in batches {
            let kernel = &executable.code(batch.kernel)?.downcast::<Loaded>().kernel;
            let table = (tables.address() + batch.offset).to_ne_bytes();
            // SAFETY: a block kernel takes the address of its table. The code and the memory outlive the wave.
            unsafe { self.queue.launch(crate::driver::Launch::new(kernel, batch.grid, &[&table]))? };
        }
        Ok(running)
    }
}
