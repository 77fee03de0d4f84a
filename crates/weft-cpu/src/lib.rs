//! The CPU device: it loads kernels as shared objects and shares their work-groups out among the runtime's workers.

mod code;
mod enqueue;
mod host;
mod info;
mod launch;
mod policy;
mod scratch;

use std::sync::Arc;

use weft_abi::program::{Globals, KernelInfo};
use weft_abi::protocol::Output;
use weft_abi::target::{CPU_SUB_GROUP_SIZE, CpuTarget, Target};
use weft_runtime::device::{Backend, DeviceInfo, DeviceQueue};
use weft_runtime::error::log;
use weft_runtime::program::{Code, DeviceBlock, DeviceCode, FirstCode, GroupShape, Launch};
use weft_runtime::{Execution, Mode, Result, error, fail};
use weft_system::arch::LEAST_INSTRUCTION_SET;
use weft_system::pages::Pages;

use self::code::Source;

const GROUP_SHAPE: GroupShape = GroupShape {
    lanes: CPU_SUB_GROUP_SIZE as u64,
    lanes_span_rows: false,
    best_size: 4096,
    best_width: 4096,
    groups_per_unit: 8,
};

struct Cpu {
    info: DeviceInfo,
    target: Target,
}

/// The host's processor, as one device.
pub fn discover() -> Vec<Arc<dyn Backend>> {
    let processor = weft_system::arch::identify();
    let Some(isa) = host::instruction_set() else {
        log(format_args!("there is no CPU device, because the processor lacks {LEAST_INSTRUCTION_SET}"));
        return Vec::new();
    };
    vec![Arc::new(Cpu { info: info::describe(&processor, isa), target: Target::Cpu(host::target(&processor, isa)) })]
}

/// Zeroed memory for kernels' own use, with an inaccessible area below it.
fn pages_for(purpose: &str, size: usize) -> Result<Pages> {
    Pages::guarded(size).map_err(|why| error!(CL_OUT_OF_RESOURCES, "no {size} bytes for {purpose}: {why}"))
}

impl Cpu {
    fn load_from(&self, kernel: &KernelInfo, code: Output, source: Source) -> Result<Arc<dyn Code>> {
        let (code, checks) = match code {
            Output::Cpu(code) => (code, None),
            Output::CheckedCpu(code, checks) => (code, Some(checks)),
            _ => fail!(CL_OUT_OF_RESOURCES, "the compiler gave no code for the CPU"),
        };
        // Every worker may need as much at once.
        let private_limit = self.info.max_allocation / u64::from(self.info.compute_units);
        Ok(Arc::new(code::LoadedKernel::load(kernel, &code, source, checks, private_limit)?))
    }
}

impl Backend for Cpu {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn code(&self) -> &dyn DeviceCode {
        self
    }

    fn create_device_queue(&self, size: u32) -> Result<Box<dyn DeviceQueue>> {
        Ok(Box::new(enqueue::CpuQueue::new(size)))
    }
}

impl DeviceCode for Cpu {
    fn target(&self) -> &Target {
        &self.target
    }

    fn group_shape(&self) -> GroupShape {
        GROUP_SHAPE
    }

    fn mode(&self, launch: &Launch) -> Mode {
        policy::mode(launch)
    }

    fn first_code(&self, launch: &Launch) -> FirstCode {
        policy::first_code(launch)
    }

    fn code_size(&self, code: &Output) -> usize {
        if let Output::Cpu(code) | Output::CheckedCpu(code, _) = code { code.object.len() } else { 0 }
    }

    fn load(&self, kernel: &KernelInfo, code: Output) -> Result<Arc<dyn Code>> {
        self.load_from(kernel, code, Source::Cache)
    }

    fn load_confidential(&self, kernel: &KernelInfo, code: Output) -> Result<Arc<dyn Code>> {
        self.load_from(kernel, code, Source::Memory)
    }

    fn fallback_target(&self) -> Option<Target> {
        let Target::Cpu(cpu) = &self.target else { return None };
        cpu.lanes.is_none().then(|| Target::Cpu(CpuTarget { lanes: Some(1), ..cpu.clone() }))
    }

    fn create_globals(&self, globals: &Globals) -> Result<Box<dyn DeviceBlock>> {
        Ok(Box::new(code::Variables::new(globals)?))
    }

    fn launch(&self, launch: &Launch, code: &Arc<dyn Code>, execution: &Execution) -> Result<()> {
        launch::run(launch, code.downcast(), execution)
    }
}
