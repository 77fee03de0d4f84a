//! The program object: what it was made from, and how it stands on each device.

use std::collections::BTreeMap;
use std::sync::Arc;

use weft_abi::binary::Binary;

use super::{Executable, spirv};
use crate::cl::*;
use crate::object::Header;
use crate::sync::{Mutex, MutexGuard};
use crate::{Context, Device, Result, ensure, error, fork, object};

/// The largest source or SPIR-V module, in bytes.
pub const MAX_SOURCE_SIZE: usize = 64 << 20;

#[repr(C)]
pub struct Program {
    header: Header,
    pub(super) origin: Origin,
    state: Mutex<State>,
    devices: Vec<Arc<Device>>,
    context: Arc<Context>,
}

object!(Program, "program", CL_INVALID_PROGRAM);

pub(super) enum Origin {
    Source(Vec<u8>),
    Il { module: Vec<u8>, constant_sizes: BTreeMap<u32, usize> },
    Binary,
    Link,
}

pub(super) struct State {
    /// One for each of the program's devices.
    pub builds: Vec<Arc<Build>>,
    /// The kernel objects that are attached.
    pub kernels: usize,
    /// The values of specialisation constants, by id.
    pub constants: BTreeMap<u32, Vec<u8>>,
    /// The [`fork::generation`] whose threads run the builds that are in progress.
    generation: u32,
}

/// The outcome of the last build, compilation or link for one device.
pub struct Build {
    pub status: cl_build_status,
    pub options: String,
    pub log: String,
    pub binary: Option<Arc<Binary>>,
    pub executable: Option<Arc<Executable>>,
}

impl Build {
    pub(super) fn none(binary: Option<Arc<Binary>>) -> Self {
        Self { status: CL_BUILD_NONE, options: String::new(), log: String::new(), binary, executable: None }
    }
}

impl Program {
    /// Joins `parts`, without their null characters.
    pub fn from_source(context: Arc<Context>, parts: &[&[u8]]) -> Result<Arc<Self>> {
        check_size(parts.iter().fold(0, |size, part| part.len().saturating_add(size)), "the source")?;
        let mut source = parts.concat();
        if source.contains(&0) {
            source.retain(|&byte| byte != 0);
        }
        Ok(Self::unbuilt(context.devices().to_vec(), context, Origin::Source(source)))
    }

    pub fn from_il(context: Arc<Context>, module: &[u8]) -> Result<Arc<Self>> {
        check_size(module.len(), "il")?;
        let constant_sizes =
            spirv::constant_sizes(module).map_err(|why| error!(CL_INVALID_VALUE, "il is not usable SPIR-V: {why}"))?;
        Ok(Self::unbuilt(context.devices().to_vec(), context, Origin::Il { module: module.to_vec(), constant_sizes }))
    }

    /// The devices are the context's.
    pub fn from_binaries(context: Arc<Context>, devices: Vec<Arc<Device>>, binaries: Vec<Binary>) -> Arc<Self> {
        let program = Self::unbuilt(devices, context, Origin::Binary);
        let builds = binaries.into_iter().map(|binary| Arc::new(Build::none(Some(Arc::new(binary)))));
        program.state().builds = builds.collect();
        program
    }

    pub(super) fn unbuilt(devices: Vec<Arc<Device>>, context: Arc<Context>, origin: Origin) -> Arc<Self> {
        let builds = devices.iter().map(|_| Arc::new(Build::none(None))).collect();
        let state =
            Mutex::new(State { builds, kernels: 0, constants: BTreeMap::new(), generation: fork::generation() });
        Arc::new(Self { header: Header::new::<Self>(), origin, state, devices, context })
    }

    /// In a forked child, the builds that the parent had in progress have failed.
    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock();
        if std::mem::replace(&mut state.generation, fork::generation()) != fork::generation() {
            for build in state.builds.iter_mut().filter(|build| build.status == CL_BUILD_IN_PROGRESS) {
                let (options, log) = (build.options.clone(), "error: the process forked during this build\n".into());
                *build = Arc::new(Build { status: CL_BUILD_ERROR, options, log, ..Build::none(build.binary.clone()) });
            }
        }
        state
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn devices(&self) -> &[Arc<Device>] {
        &self.devices
    }

    pub fn source(&self) -> Option<&[u8]> {
        if let Origin::Source(source) = &self.origin { Some(source) } else { None }
    }

    pub fn il(&self) -> Option<&[u8]> {
        if let Origin::Il { module, .. } = &self.origin { Some(module) } else { None }
    }

    /// One for each of [`Self::devices`].
    pub fn builds(&self) -> Vec<Arc<Build>> {
        self.state().builds.clone()
    }

    /// A sub-device without a build of its own has that of its nearest ancestor with one.
    pub fn build_for(&self, device: &Device) -> Result<Arc<Build>> {
        let own = self.index_of(device)?;
        let builds = &self.state().builds;
        let lineage = std::iter::successors(Some(device), |device| device.parent().map(|parent| &**parent));
        let mut candidates = lineage.filter_map(|device| self.index_of(device).ok());
        let built = candidates.find(|&index| builds[index].status != CL_BUILD_NONE || builds[index].binary.is_some());
        Ok(builds[built.unwrap_or(own)].clone())
    }

    /// The executable of the first device that has one.
    pub fn any_executable(&self) -> Result<Arc<Executable>> {
        let found = self.state().builds.iter().find_map(|build| build.executable.clone());
        found.ok_or_else(|| error!(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built for any device"))
    }

    /// Sets a specialisation constant for later builds.
    pub fn set_constant(&self, id: u32, value: Option<&[u8]>) -> Result<()> {
        let Origin::Il { constant_sizes, .. } = &self.origin else {
            return Err(error!(CL_INVALID_PROGRAM, "the program was not made from SPIR-V"));
        };
        let size = constant_sizes.get(&id);
        let size = *size.ok_or_else(|| error!(CL_INVALID_SPEC_ID, "the module has no specialisation constant {id}"))?;
        let value = value.ok_or_else(|| error!(CL_INVALID_VALUE, "spec_value is null"))?;
        ensure!(value.len() == size, CL_INVALID_VALUE, "spec_size is {}, but constant {id} has {size}", value.len());
        self.state().constants.insert(id, value.to_vec());
        Ok(())
    }

    pub(super) fn index_of(&self, device: &Device) -> Result<usize> {
        let index = self.devices.iter().position(|member| **member == *device);
        index.ok_or_else(|| error!(CL_INVALID_DEVICE, "the device is not one of the program's"))
    }
}

pub(super) fn check_size(size: usize, what: &str) -> Result<()> {
    ensure!(
        size <= MAX_SOURCE_SIZE,
        CL_OUT_OF_RESOURCES,
        "{what} has {size} bytes, over the limit of {MAX_SOURCE_SIZE}"
    );
    Ok(())
}
