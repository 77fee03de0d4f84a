//! `cl_khr_command_buffer`, with mutable dispatch.
//!
//! A sync point can only name an earlier command, so the order of recording satisfies them all: a buffer runs as one
//! command of its queue, step after step. A submission keeps the steps as they were, which makes simultaneous use and
//! updates in flight safe.

use std::sync::{Arc, Weak};

use super::{Arguments, Grid, Kernel};
use crate::cl::*;
use crate::memory::{SharedUse, UsesMemory};
use crate::object::Header;
use crate::sync::Mutex;
use crate::{Command, Device, Execution, Mode, Queue, Result, ensure, error, object};

/// The fields that an update may change.
pub const UPDATABLE_FIELDS: cl_mutable_dispatch_fields_khr = CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR
    | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_ARGUMENTS_KHR
    | CL_MUTABLE_DISPATCH_EXEC_INFO_KHR;

/// The most brief steps that are still brief together.
const BRIEF_STEPS: usize = 16;

#[repr(C)]
pub struct CommandBuffer {
    header: Header,
    pub options: CommandBufferOptions,
    state: Mutex<State>,
    queue: Arc<Queue>,
}

object!(CommandBuffer, "command buffer", CL_INVALID_COMMAND_BUFFER_KHR);

#[derive(Default)]
pub struct CommandBufferOptions {
    pub mutable: bool,
    /// Whether the application asserts that updates add no work-groups.
    pub fixed_groups: bool,
    /// As the application gave it, terminator included.
    pub list: Vec<cl_command_buffer_properties_khr>,
}

/// `None` has nothing to do, or still lacks arguments.
type Step = Option<Arc<dyn UsesMemory>>;

#[derive(Default)]
struct State {
    /// By sync point, less one. Shared with the submissions in flight.
    steps: Arc<Vec<Step>>,
    dispatches: Vec<Arc<Dispatch>>,
    /// The dispatches that lack arguments.
    incomplete: usize,
    finalized: bool,
}

/// A recorded launch, which is what a `cl_mutable_command_khr` names.
#[repr(C)]
pub struct Dispatch {
    header: Header,
    pub kernel: Arc<Kernel>,
    pub updatable: cl_mutable_dispatch_fields_khr,
    /// As the application gave them, terminator included.
    pub properties: Vec<cl_command_properties_khr>,
    buffer: Weak<CommandBuffer>,
    step: usize,
    /// Changes only under the buffer's lock, which is taken first.
    configuration: Mutex<Configuration>,
}

object!(Dispatch, "mutable command", CL_INVALID_MUTABLE_COMMAND_KHR);

#[derive(Clone)]
pub struct Configuration {
    pub grid: Grid,
    pub arguments: Arguments,
}

impl CommandBuffer {
    pub fn new(queue: Arc<Queue>, options: CommandBufferOptions) -> Arc<Self> {
        Arc::new(Self { header: Header::new::<Self>(), options, state: Mutex::default(), queue })
    }

    pub fn queue(&self) -> &Arc<Queue> {
        &self.queue
    }

    pub fn status(&self) -> cl_command_buffer_state_khr {
        self.state.lock().status()
    }

    /// Checks that a command which waits for `sync_points` may be recorded.
    pub fn check_recording(&self, sync_points: &[cl_sync_point_khr]) -> Result<()> {
        let state = self.state.lock();
        state.check_open()?;
        let known = sync_points.iter().all(|&point| (1..=state.steps.len()).contains(&(point as usize)));
        ensure!(known, CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, "a sync point is not one of this command buffer");
        Ok(())
    }

    pub fn record(&self, command: Arc<dyn UsesMemory>) -> Result<cl_sync_point_khr> {
        self.state.lock().push(Some(command))
    }

    pub fn record_launch(
        self: &Arc<Self>,
        kernel: Arc<Kernel>,
        grid: Grid,
        updatable: cl_mutable_dispatch_fields_khr,
        properties: Vec<cl_command_properties_khr>,
    ) -> Result<(cl_sync_point_khr, Arc<Dispatch>)> {
        let configuration = Configuration { grid, arguments: kernel.arguments().clone() };
        let may_wait = self.options.mutable && updatable & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR != 0;
        let step = self.launch(&kernel, &configuration, may_wait)?;
        let mut state = self.state.lock();
        let point = state.push(step)?;
        state.incomplete += usize::from(!configuration.arguments.is_complete());
        let (header, buffer, step) = (Header::new::<Dispatch>(), Arc::downgrade(self), point as usize - 1);
        let configuration = Mutex::new(configuration);
        let dispatch = Arc::new(Dispatch { header, kernel, updatable, properties, buffer, step, configuration });
        state.dispatches.push(dispatch.clone());
        Ok((point, dispatch))
    }

    pub fn finalize(&self) -> Result<()> {
        let mut state = self.state.lock();
        state.check_open()?;
        state.finalized = true;
        Ok(())
    }

    pub fn check_updatable(&self) -> Result<()> {
        ensure!(self.state.lock().finalized, CL_INVALID_OPERATION, "the command buffer is not finalized");
        ensure!(self.options.mutable, CL_INVALID_OPERATION, "the command buffer lacks CL_COMMAND_BUFFER_MUTABLE_KHR");
        Ok(())
    }

    /// Gives some of this buffer's dispatches new configurations: all of them, or after an error none.
    pub fn update(&self, changes: Vec<(Arc<Dispatch>, Configuration)>) -> Result<()> {
        let steps = changes.iter().map(|(dispatch, configuration)| self.launch(&dispatch.kernel, configuration, true));
        let mut steps = steps.collect::<Result<Vec<_>>>()?;
        let mut state = self.state.lock();
        for ((dispatch, configuration), step) in changes.into_iter().zip(&mut steps) {
            std::mem::swap(&mut Arc::make_mut(&mut state.steps)[dispatch.step], step);
            state.incomplete += usize::from(!configuration.arguments.is_complete());
            let old = std::mem::replace(&mut *dispatch.configuration.lock(), configuration);
            state.incomplete -= usize::from(!old.arguments.is_complete());
        }
        // The old steps may hold the last references to memory objects, whose callbacks must find no lock held.
        drop(state);
        Ok(())
    }

    /// The command that runs the buffer on `queue`.
    pub fn submission(&self, queue: &Queue) -> Result<impl UsesMemory + use<>> {
        self.queue.context().check_same(queue.context(), "the command queue")?;
        ensure!(queue.device() == self.queue.device(), CL_INVALID_DEVICE, "the command queue has another device");
        let state = self.state.lock();
        ensure!(state.finalized, CL_INVALID_OPERATION, "the command buffer is not finalized");
        ensure!(state.incomplete == 0, CL_INVALID_OPERATION, "a recorded kernel still lacks arguments");
        Ok(Replay(state.steps.clone()))
    }

    fn launch(&self, kernel: &Kernel, configuration: &Configuration, may_wait: bool) -> Result<Step> {
        let Configuration { grid, arguments } = configuration;
        if may_wait && !arguments.is_complete() {
            return kernel.check_grid(&self.queue, *grid).map(|()| None);
        }
        Ok(kernel.launch(&self.queue, *grid, Some(arguments))?.map(|launch| Arc::<super::Launch>::from(launch) as _))
    }
}

impl State {
    fn status(&self) -> cl_command_buffer_state_khr {
        match (self.finalized, self.incomplete) {
            (false, _) => CL_COMMAND_BUFFER_STATE_RECORDING_KHR,
            (true, 0) => CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR,
            (true, _) => CL_COMMAND_BUFFER_STATE_FINALIZED_KHR,
        }
    }

    fn check_open(&self) -> Result<()> {
        ensure!(!self.finalized, CL_INVALID_OPERATION, "the command buffer is finalized already");
        Ok(())
    }

    fn push(&mut self, step: Step) -> Result<cl_sync_point_khr> {
        self.check_open()?;
        let point = (self.steps.len() + 1).try_into();
        let point = point.map_err(|_| error!(CL_OUT_OF_RESOURCES, "the command buffer has run out of sync points"))?;
        Arc::make_mut(&mut self.steps).push(step);
        Ok(point)
    }
}

impl Dispatch {
    pub fn buffer(&self) -> Result<Arc<CommandBuffer>> {
        self.buffer.upgrade().ok_or_else(|| error!(CL_INVALID_MUTABLE_COMMAND_KHR, "its command buffer was released"))
    }

    pub fn configuration(&self) -> Configuration {
        self.configuration.lock().clone()
    }
}

struct Replay(Arc<Vec<Step>>);

impl UsesMemory for Replay {
    fn add_shared_use(&self, to: &mut SharedUse) {
        self.0.iter().flatten().for_each(|step| step.add_shared_use(to));
    }
}

impl Command for Replay {
    fn run(&self, execution: &Execution) -> Result<()> {
        self.0.iter().flatten().try_for_each(|step| step.run(execution))
    }

    fn mode(&self, device: &Device) -> Mode {
        let mut modes = self.0.iter().flatten().map(|step| step.mode(device));
        if modes.clone().all(|mode| mode == Mode::Streamed) {
            Mode::Streamed
        } else if modes.clone().any(|mode| mode == Mode::Synchronising) {
            Mode::Synchronising
        } else if self.0.len() <= BRIEF_STEPS && modes.all(|mode| mode != Mode::Long) {
            Mode::Brief
        } else {
            Mode::Long
        }
    }
}
