//! Command queues, on the host and on the device.

mod schedule;
mod streams;
mod unfinished;

use std::sync::Arc;

use schedule::State;
pub use schedule::Submission;
use streams::Streams;

use crate::cl::*;
use crate::device::DeviceQueue;
use crate::object::Header;
use crate::sync::Mutex;
use crate::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use crate::{Context, Device, Result, ensure, object};

/// The properties that every device offers for host queues, and with device-side enqueue for its own.
pub const SUPPORTED_PROPERTIES: cl_command_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

#[derive(Clone, Debug, Default)]
pub struct QueueOptions {
    pub properties: cl_command_queue_properties,
    /// `CL_QUEUE_SIZE`.
    pub size: Option<u64>,
    /// The list as the application gave it, terminator included.
    pub list: Vec<cl_queue_properties>,
}

#[repr(C)]
pub struct Queue {
    header: Header,
    streams: Streams,
    on_device: Option<(Box<dyn DeviceQueue>, u32)>,
    device: Arc<Device>,
    device_index: usize,
    number: u64,
    properties: AtomicU64,
    property_list: Vec<cl_queue_properties>,
    state: Mutex<State>,
    /// Whether the pool will look at the ready list in a moment.
    watched: AtomicBool,
    /// Whether a worker is on its way to the ready list.
    called: AtomicBool,
    /// The [`crate::pool::generation`] that the flags and the unfinished commands belong to.
    generation: AtomicU32,
    context: Arc<Context>,
}

object!(Queue, "command queue", CL_INVALID_COMMAND_QUEUE);

impl Queue {
    /// A new queue; or the existing one, when the default on-device queue is asked for again.
    pub fn new(context: Arc<Context>, device: Arc<Device>, options: QueueOptions) -> Result<Arc<Self>> {
        let index = context.index_of(&device)?;
        check_options(&device, &options)?;
        if options.properties & CL_QUEUE_ON_DEVICE_DEFAULT == 0 {
            return Self::create(context, index, options);
        }
        let mut defaults = context.default_queues().lock();
        if let Some(queue) = defaults[index].upgrade() {
            return Ok(queue);
        }
        let queue = Self::create(context.clone(), index, options)?;
        defaults[index] = Arc::downgrade(&queue);
        Ok(queue)
    }

    fn create(context: Arc<Context>, device_index: usize, options: QueueOptions) -> Result<Arc<Self>> {
        static CREATED: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);
        let device = context.devices()[device_index].clone();
        let (stream, on_device) = if options.properties & CL_QUEUE_ON_DEVICE == 0 {
            (device.backend().create_stream()?, None)
        } else {
            let size = options.size.map_or(device.info().preferred_device_queue_size, |size| size as u32);
            (None, Some((device.backend().create_device_queue(size)?, size)))
        };
        let queue = Arc::new(Self {
            header: Header::new::<Self>(),
            streams: Streams::new(stream),
            on_device,
            device,
            device_index,
            number: CREATED.fetch_add(1, Ordering::Relaxed) + 1,
            properties: AtomicU64::new(options.properties),
            property_list: options.list,
            state: Mutex::default(),
            watched: AtomicBool::new(false),
            called: AtomicBool::new(false),
            generation: AtomicU32::new(crate::pool::generation()),
            context,
        });
        queue.context.queues.add(&queue);
        Ok(queue)
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn device(&self) -> &Arc<Device> {
        &self.device
    }

    /// The device's place in [`Context::devices`].
    pub fn device_index(&self) -> usize {
        self.device_index
    }

    /// `None` for a host queue.
    pub fn on_device(&self) -> Option<&dyn DeviceQueue> {
        self.on_device.as_ref().map(|(queue, _)| &**queue)
    }

    /// The size of an on-device queue.
    pub fn size(&self) -> Option<u32> {
        self.on_device.as_ref().map(|&(_, size)| size)
    }

    pub fn properties(&self) -> cl_command_queue_properties {
        self.properties.load(Ordering::Relaxed)
    }

    pub fn property_list(&self) -> &[cl_queue_properties] {
        &self.property_list
    }

    pub fn is_in_order(&self) -> bool {
        self.properties() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0
    }

    pub fn is_profiling(&self) -> bool {
        self.properties() & CL_QUEUE_PROFILING_ENABLE != 0
    }

    /// Counts from 1 in the order of creation.
    pub(crate) fn number(&self) -> u64 {
        self.number
    }

    /// Turns properties on or off, as OpenCL 1.0 allows, and returns the old ones.
    pub fn set_properties(
        self: &Arc<Self>,
        properties: cl_command_queue_properties,
        enable: bool,
    ) -> Result<cl_command_queue_properties> {
        ensure!(properties & !SUPPORTED_PROPERTIES == 0, CL_INVALID_VALUE, "properties {properties:#x} cannot be set");
        let old = self.properties();
        let new = if enable { old | properties } else { old & !properties };
        if (old ^ new) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
            self.finish()?;
        }
        self.properties.store(new, Ordering::Relaxed);
        Ok(old)
    }

    /// Makes this the queue that `get_default_queue` returns on its device.
    pub fn make_default(self: &Arc<Self>) -> Result<()> {
        ensure!(self.on_device.is_some(), CL_INVALID_COMMAND_QUEUE, "the command queue is not an on-device queue");
        self.context.default_queues().lock()[self.device_index] = Arc::downgrade(self);
        Ok(())
    }
}

fn check_options(device: &Device, options: &QueueOptions) -> Result<()> {
    let properties = options.properties;
    let has = |bit| properties & bit != 0;
    let known = SUPPORTED_PROPERTIES | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
    ensure!(properties & !known == 0, CL_INVALID_VALUE, "queue properties {properties:#x} have unknown bits");
    if !has(CL_QUEUE_ON_DEVICE) {
        ensure!(!has(CL_QUEUE_ON_DEVICE_DEFAULT), CL_INVALID_VALUE, "a default queue needs CL_QUEUE_ON_DEVICE");
        ensure!(options.size.is_none(), CL_INVALID_VALUE, "CL_QUEUE_SIZE needs CL_QUEUE_ON_DEVICE");
        return Ok(());
    }
    let out_of_order = has(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    ensure!(out_of_order, CL_INVALID_VALUE, "an on-device queue needs CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE");
    let limit = u64::from(device.info().max_device_queue_size);
    ensure!(limit != 0, CL_INVALID_QUEUE_PROPERTIES, "the device has no on-device queues");
    if let Some(size) = options.size {
        ensure!(size <= limit, CL_INVALID_VALUE, "CL_QUEUE_SIZE {size} is over the device's limit of {limit}");
    }
    Ok(())
}
