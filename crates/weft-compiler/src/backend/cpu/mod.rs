//! The back end of all CPUs: from one work-item's function to a shared object that runs work-groups.

mod dump;
mod entry;
mod frame;
mod geometry;
mod groups;
mod inline;
mod object;
mod passes;
mod processor;
mod queries;
mod single_thread;
mod spills;

use weft_abi::explanation::Explanation;
use weft_abi::protocol::{CpuCode, Emit, Output};
use weft_abi::target::{CpuTarget, Variant};
use weft_ir::pipeline;
use weft_llvm::{FileKind, Machine, Module, Value};
use weft_simd::{Effort, RangeFunction};

use self::frame::Frame;
use self::geometry::Geometry;
pub use self::processor::Processor;
use crate::lower::Isolated;
use crate::lower::semantics::Arithmetic;
use crate::lower::together::lock_step::LocalObjects;
use crate::lower::together::waits::Waiting;
use crate::target::Target;
use crate::{Error, Result, explanation, sanitize};

pub struct Cpu {
    pub processor: &'static Processor,
    pub request: CpuTarget,
}

impl Target for Cpu {
    fn arithmetic(&self) -> Arithmetic {
        self.processor.arithmetic
    }

    fn generate(&self, isolated: Isolated, variant: &Variant, emit: Emit) -> Result<Output> {
        if !self.request.sanitize {
            return self.compile(isolated, variant, emit);
        }
        let (isolated, checks) = sanitize::instrument(isolated)?;
        let scalar = Self { request: CpuTarget { lanes: Some(1), ..self.request.clone() }, ..*self };
        Ok(match scalar.compile(isolated, variant, emit)? {
            Output::Cpu(code) => Output::CheckedCpu(code, checks),
            text => text,
        })
    }

    fn explain(&self, isolated: Isolated, variant: &Variant) -> Result<Explanation> {
        let kernel = self.run_passes(isolated, variant)?;
        let mut remarks: Vec<_> = kernel.range().remarks.iter().cloned().map(explanation::convert).collect();
        remarks.extend(spills::find(&kernel.module, &kernel.machine)?);
        Ok(Explanation { tile: kernel.geometry.tile(kernel.range()), remarks })
    }
}

impl Cpu {
    fn run_passes(&self, isolated: Isolated, variant: &Variant) -> Result<Kernel> {
        let mut kernel = Kernel::new(self, isolated, variant)?;
        for passes in
            [passes::TO_VECTORS, self.processor.after_widening, passes::FINISH, self.processor.before_emitting]
        {
            pipeline::run(passes, &mut kernel)?;
        }
        Ok(kernel)
    }

    fn compile(&self, isolated: Isolated, variant: &Variant, emit: Emit) -> Result<Output> {
        let kernel = self.run_passes(isolated, variant)?;
        let (module, range) = (&kernel.module, kernel.range());
        dump::write(module, &kernel.geometry.info.name, &kernel.machine, range.tile)?;
        Ok(match emit {
            Emit::Llvm => Output::Text(module.to_string()),
            Emit::Assembly => {
                let listing = kernel.machine.emit(module, FileKind::Assembly).map_err(Error::Internal)?;
                Output::Text(String::from_utf8_lossy(&listing.bytes).into_owned())
            }
            Emit::Code => {
                let (object, stack) = object::link(module, &kernel.machine, self.processor)?;
                Output::Cpu(CpuCode {
                    object: object.into(),
                    symbol: entry::SYMBOL.into(),
                    tile: kernel.geometry.tile(range),
                    private: kernel.geometry.private_layout(range),
                    stack,
                    waits: kernel.waits(),
                    candidates: range.candidates.try_into().unwrap_or(u8::MAX),
                })
            }
        })
    }
}

/// One variant of one kernel, on its way through the passes.
pub struct Kernel {
    pub module: Module,
    pub processor: &'static Processor,
    pub request: CpuTarget,
    machine: Machine,
    effort: Effort,
    frame: Frame,
    geometry: Geometry,
    local_objects: LocalObjects,
    tests_for_private: bool,
    waiting: Waiting,
    /// What the vectoriser made.
    range: Option<RangeFunction>,
}

impl pipeline::Unit for Kernel {
    type Error = Error;

    fn module(&self) -> &Module {
        &self.module
    }

    fn machine(&self) -> Option<&Machine> {
        Some(&self.machine)
    }
}

impl Kernel {
    fn new(cpu: &Cpu, Isolated { module, kernel, info }: Isolated, variant: &Variant) -> Result<Self> {
        let is_quick = variant.quick_build || cpu.request.switches.quick_build;
        let effort = match (info.optimise, variant.local_size) {
            (false, _) => Effort::None,
            (true, Some(_)) if !is_quick => Effort::Full,
            (true, _) => Effort::Quick,
        };
        let machine = cpu.processor.machine(&cpu.request, effort)?;
        module.set_target(&machine.triple(), &machine.layout_text());
        cpu.processor.configure(&module, &cpu.request);
        Ok(Self {
            frame: Frame::around(&module, kernel),
            local_objects: LocalObjects::of(&module),
            module,
            processor: cpu.processor,
            request: cpu.request.clone(),
            machine,
            effort,
            geometry: Geometry::new(info, variant),
            tests_for_private: false,
            waiting: Waiting::Nothing,
            range: None,
        })
    }

    /// The function that runs the kernel.
    pub fn function(&self) -> Value {
        self.frame.function
    }

    /// Whether a work-item may wait in a loop for another.
    pub fn waits(&self) -> bool {
        self.waiting != Waiting::Nothing
    }

    /// Whether the kernel runs often enough to be worth every pass.
    pub fn is_hot(&self) -> bool {
        self.effort == Effort::Full
    }

    fn range(&self) -> &RangeFunction {
        self.range.as_ref().expect("the kernel has been vectorised")
    }

    /// Runs a pass that works on one function over all.
    pub fn for_each_function(&self, pass: impl Fn(Value)) {
        self.module.definitions().into_iter().for_each(pass);
    }
}
