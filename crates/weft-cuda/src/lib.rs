//! The NVIDIA device, over the CUDA driver API.
//!
//! Cards are listed through NVML, and CUDA starts with the first context that has one. Host queues are streams.
//! `driver` holds every call into NVIDIA's libraries; `docs/gpu.md` describes the device as users see it.

mod discovery;
mod driver;
mod info;
mod kernel;
mod memory;
mod pool;
mod queue;
mod uploads;
mod wait;

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use driver::nvml::Card;
use driver::{Context, Failure, Outcome};
use weft_runtime::device::{Backend, DeviceInfo, DeviceQueue, Stream};
use weft_runtime::memory::DeviceMemory;
use weft_runtime::program::DeviceCode;
use weft_runtime::{Error, Result, cl};

/// A device for each usable card. Why there are none goes only to the log.
pub fn discover() -> Vec<Arc<dyn Backend>> {
    // A program that chose the card would pass unchecked.
    if weft_runtime::settings::settings().sanitize {
        return Vec::new();
    }
    let (cards, reasons) = discovery::survey();
    reasons.iter().for_each(weft_runtime::error::log);
    cards.into_iter().map(|card| Arc::new(Gpu::new(card)) as _).collect()
}

/// The usable cards' names, and a sentence on each reason why there are not more.
pub fn diagnose() -> (Vec<String>, Vec<String>) {
    let (cards, reasons) = discovery::survey();
    (cards.into_iter().map(|card| card.name).collect(), reasons)
}

/// A card, and its CUDA context from the first use on.
struct Connection {
    card: Card,
    context: OnceLock<Context>,
}

impl Connection {
    fn context(&self) -> Outcome<Context> {
        match self.context.get() {
            Some(context) => Ok(*context),
            None => Context::open(&self.card).map(|opened| *self.context.get_or_init(|| opened)),
        }
    }
}

struct Gpu {
    connection: Arc<Connection>,
    /// What the device reports before its first context, and from then on.
    likely_info: DeviceInfo,
    known_info: OnceLock<DeviceInfo>,
    memory: Arc<dyn DeviceMemory>,
    kernels: kernel::Kernels,
    clock: Arc<queue::Clock>,
    uploads: Arc<uploads::Uploads>,
    device_queues: AtomicU32,
}

impl Gpu {
    fn new(card: Card) -> Self {
        let likely_info = info::describe(&card, info::likely_abilities(&card));
        let connection = Arc::new(Connection { card, context: OnceLock::new() });
        let uploads = Arc::<uploads::Uploads>::default();
        let memory = Arc::new(memory::GpuMemory::new(connection.clone(), uploads.clone()));
        let kernels = kernel::Kernels::new(connection.clone(), memory.clone());
        let (known_info, clock, device_queues) = Default::default();
        Self { connection, likely_info, known_info, memory, kernels, clock, uploads, device_queues }
    }
}

impl Backend for Gpu {
    fn info(&self) -> &DeviceInfo {
        self.known_info.get().unwrap_or(&self.likely_info)
    }

    fn open(&self) -> Result<()> {
        let abilities = self.connection.context().and_then(|context| context.abilities());
        let abilities = abilities.map_err(|failure| Error::from(failure).with_code(cl::CL_DEVICE_NOT_AVAILABLE))?;
        self.known_info.get_or_init(|| info::describe(&self.connection.card, abilities));
        Ok(())
    }

    fn memory(&self) -> Option<&Arc<dyn DeviceMemory>> {
        Some(&self.memory)
    }

    fn code(&self) -> &dyn DeviceCode {
        &self.kernels
    }

    fn create_stream(&self) -> Result<Option<Box<dyn Stream>>> {
        let stream = queue::GpuStream::new(self.connection.context()?, self.clock.clone(), self.uploads.clone())?;
        Ok(Some(Box::new(stream)))
    }

    fn create_device_queue(&self, size: u32) -> Result<Box<dyn DeviceQueue>> {
        let number = self.device_queues.fetch_add(1, Ordering::Relaxed);
        Ok(Box::new(QueueHandle(weft_abi::gpu::queue_handle(number, size))))
    }
}

/// An on-device queue has no storage of its own: see [`kernel::nested`].
struct QueueHandle(u64);

impl DeviceQueue for QueueHandle {
    fn handle(&self) -> u64 {
        self.0
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let code = if failure.out_of_memory { cl::CL_MEM_OBJECT_ALLOCATION_FAILURE } else { cl::CL_OUT_OF_RESOURCES };
        Self::new(code, format!("the GPU failed: {failure}"))
    }
}
