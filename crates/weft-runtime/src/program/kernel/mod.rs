//! The kernel object.

mod arguments;
mod grid;
mod local_size;

use std::sync::Arc;

use weft_abi::program::{ArgInfo, KernelInfo};

pub use self::arguments::{Argument, Arguments, Reach};
pub use self::grid::Grid;
use super::{Executable, Launch, Program};
use crate::object::Header;
use crate::settings::settings;
use crate::sync::{Mutex, MutexGuard};
use crate::{Context, Device, Queue, Result, ensure, error, object};

#[repr(C)]
pub struct Kernel {
    header: Header,
    /// One for each device of the context; at least one is `Some`.
    definitions: Vec<Option<Definition>>,
    arguments: Mutex<Arguments>,
    program: Attachment,
}

object!(Kernel, "kernel", CL_INVALID_KERNEL);

#[derive(Clone)]
struct Definition {
    executable: Arc<Executable>,
    index: u32,
}

impl Definition {
    fn info(&self) -> &KernelInfo {
        self.executable.kernel(self.index)
    }
}

/// Keeps a program from being built again.
struct Attachment(Arc<Program>);

impl Attachment {
    fn to(program: &Arc<Program>) -> Self {
        program.state().kernels += 1;
        Self(program.clone())
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        self.0.state().kernels -= 1;
    }
}

/// How a kernel's work-groups may look on one device.
pub struct GroupLimits<'a> {
    pub info: &'a KernelInfo,
    pub max_size: u64,
    pub sub_group_size: u64,
}

impl Kernel {
    pub fn new(program: &Arc<Program>, name: &str) -> Result<Arc<Self>> {
        let attachment = Attachment::to(program);
        program.any_executable()?;
        // A sub-device that has no build of its own uses its parent's.
        let executable = |device| {
            let mut lineage = std::iter::successors(Some(device), |device: &&Arc<Device>| device.parent());
            lineage.find_map(|device| program.build_for(device).ok()?.executable.clone())
        };
        let mut missing = false;
        let mut define = |executable: Arc<Executable>| {
            let index = executable.find(name);
            missing |= index.is_none();
            Some(Definition { index: index?, executable })
        };
        let definitions: Vec<_> =
            program.context().devices().iter().map(|device| define(executable(device)?)).collect();
        let mut infos = definitions.iter().flatten().map(Definition::info);
        let first = infos.next().ok_or_else(|| error!(CL_INVALID_KERNEL_NAME, "the program has no kernel {name}"))?;
        let alike =
            !missing && infos.all(|other| other.args.iter().map(signature).eq(first.args.iter().map(signature)));
        ensure!(alike, CL_INVALID_KERNEL_DEFINITION, "kernel {name} is not defined alike on all devices");
        let arguments = Mutex::new(Arguments::unset(first));
        Ok(Arc::new(Self { header: Header::new::<Self>(), definitions, arguments, program: attachment }))
    }

    /// Every kernel that is defined alike on all devices.
    pub fn all(program: &Arc<Program>) -> Result<Vec<Arc<Self>>> {
        Ok(program.any_executable()?.kernel_names().filter_map(|name| Self::new(program, name).ok()).collect())
    }

    pub fn duplicate(&self) -> Arc<Self> {
        let (definitions, arguments) = (self.definitions.clone(), Mutex::new(self.arguments().clone()));
        let program = Attachment::to(self.program());
        Arc::new(Self { header: Header::new::<Self>(), definitions, arguments, program })
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.program.0
    }

    pub fn context(&self) -> &Arc<Context> {
        self.program().context()
    }

    /// The name and the arguments, which are alike on all devices.
    pub fn info(&self) -> &KernelInfo {
        self.definitions.iter().flatten().next().expect("a kernel is defined on some device").info()
    }

    pub fn arg(&self, index: u32) -> Result<&ArgInfo> {
        let KernelInfo { name, args, .. } = self.info();
        let count = args.len();
        args.get(index as usize).ok_or_else(|| {
            error!(CL_INVALID_ARG_INDEX, "arg_index is {index}, but kernel {name} has {count} arguments")
        })
    }

    pub fn arguments(&self) -> MutexGuard<'_, Arguments> {
        self.arguments.lock()
    }

    /// The device that a query is about, where null stands for the only one.
    pub fn queried_device(&self, given: Option<Arc<Device>>) -> Result<Arc<Device>> {
        match (given, self.program().devices()) {
            (Some(device), _) => Ok(device),
            (None, [only]) => Ok(only.clone()),
            (None, _) => Err(error!(CL_INVALID_DEVICE, "device is null, but the kernel has several")),
        }
    }

    pub fn group_limits(&self, device: &Device) -> Result<GroupLimits<'_>> {
        let index = self.context().index_of(device)?;
        if self.definitions[index].is_none() {
            self.program().index_of(device)?;
        }
        Ok(GroupLimits::of(self.definitions[index].as_ref().map_or(self.info(), Definition::info), device))
    }

    /// The local size that a launch would get if it gave none.
    pub fn suggested_local_size(&self, queue: &Queue, grid: Grid) -> Result<[u64; 3]> {
        let info = self.definition(queue)?.info();
        self.arguments().check_complete(info)?;
        let range = Grid { local: None, ..grid }.resolve(info, queue.device())?;
        range.map(|range| range.local_size).ok_or_else(|| error!(CL_INVALID_GLOBAL_WORK_SIZE, "the global size is 0"))
    }

    /// Checks all of a launch but its arguments.
    pub fn check_grid(&self, queue: &Queue, grid: Grid) -> Result<()> {
        grid.resolve(self.definition(queue)?.info(), queue.device()).map(drop)
    }

    /// A launch with `arguments`, or else with the kernel's own; `None` if there are no work-items.
    ///
    /// Waits for the compiler if no code that suits the launch is loaded.
    pub fn launch(&self, queue: &Queue, grid: Grid, arguments: Option<&Arguments>) -> Result<Option<Box<Launch>>> {
        let definition = self.definition(queue)?;
        let launch = match arguments {
            Some(arguments) => self.bind(definition, queue, grid, arguments, true)?,
            None => self.bind(definition, queue, grid, &self.arguments(), false)?,
        };
        // The arguments are unlocked by now, as they must be for so long a wait.
        launch.iter().try_for_each(|launch| definition.executable.provide(launch))?;
        Ok(launch)
    }

    fn bind(
        &self,
        definition: &Definition,
        queue: &Queue,
        grid: Grid,
        arguments: &Arguments,
        are_retained: bool,
    ) -> Result<Option<Box<Launch>>> {
        arguments.check_complete(definition.info())?;
        let Some(range) = grid.resolve(definition.info(), queue.device())? else { return Ok(None) };
        let mut launch = arguments.bind(&definition.executable, definition.index, range, queue)?;
        if launch.info().uses.device_enqueue {
            launch.default_queue = self.context().default_device_queue(queue.device());
        }
        if settings().sanitize {
            launch.argument_memory = arguments.memory(are_retained);
        }
        Ok(Some(launch))
    }

    fn definition(&self, queue: &Queue) -> Result<&Definition> {
        queue.context().check_same(self.context(), "the kernel")?;
        let unbuilt =
            || error!(CL_INVALID_PROGRAM_EXECUTABLE, "the kernel's program is not built for the queue's device");
        self.definitions[queue.device_index()].as_ref().ok_or_else(unbuilt)
    }
}

impl<'a> GroupLimits<'a> {
    fn of(info: &'a KernelInfo, device: &Device) -> Self {
        let required =
            info.required_local_size.map(|size| size.map(u64::from).into_iter().fold(1, u64::saturating_mul));
        let max_size = required.unwrap_or(u64::MAX).min(device.info().max_work_group_size as u64);
        let lanes = || device.backend().code().group_shape().lanes;
        Self { info, max_size, sub_group_size: info.required_sub_group_size.map_or_else(lanes, u64::from) }
    }

    pub fn sub_groups(&self, group_size: u64) -> u64 {
        group_size.div_ceil(self.sub_group_size)
    }

    /// A local size that gives exactly `count` sub-groups.
    pub fn local_size_for(&self, count: u64) -> Option<[u64; 3]> {
        let size = match self.info.required_local_size {
            Some(required) => required.map(u64::from),
            None => [count.checked_mul(self.sub_group_size)?, 1, 1],
        };
        let items = size.into_iter().fold(1, u64::saturating_mul);
        ((1..=self.max_size).contains(&items) && self.sub_groups(items) == count).then_some(size)
    }
}

/// What must match between devices.
fn signature(arg: &ArgInfo) -> impl PartialEq + '_ {
    (arg.kind, arg.offset, arg.size, &arg.type_name)
}
