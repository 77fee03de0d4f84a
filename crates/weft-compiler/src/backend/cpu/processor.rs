//! What the CPU back end must be told of a processor.

use weft_abi::target::CpuTarget;
use weft_ir::{Pass, Primitive};
use weft_llvm::{Attribute, Machine, Module, Slot};
use weft_simd::{Costs, Effort, Unit};

use super::Kernel;
use crate::lower::semantics::Arithmetic;
use crate::{Error, Result, portable};

/// One instruction set.
pub struct Processor {
    /// LLVM's names for it.
    pub triple: &'static str,
    pub cpu: &'static str,
    pub features: fn(&CpuTarget) -> String,
    /// LLVM's name for the model to tune for, if it is not `cpu`.
    pub tuning: fn(&CpuTarget) -> Option<&'static str>,
    pub linker_flags: &'static [&'static str],
    /// The most bytes of stack that an object's code takes beyond the frames that LLVM reports.
    pub hidden_stack: fn(&[u8]) -> u64,
    /// The features that keep LLVM's vectorisers from gathers, which the plan found too dear if it chose the scalar path.
    pub without_gathers: Option<&'static str>,
    pub unit: Unit,
    pub costs: Costs,
    pub arithmetic: Arithmetic,
    /// Which of the primitives that ask for a feature, such as `HasFma`, are true.
    pub has: &'static [Primitive],
    /// Run on vector code, before LLVM optimises it.
    pub after_widening: &'static [Pass<Kernel>],
    /// Run after LLVM's last optimisation. They must lower the elementwise primitives that are left.
    pub before_emitting: &'static [Pass<Kernel>],
}

impl Processor {
    pub fn machine(&self, target: &CpuTarget, effort: Effort) -> Result<Machine> {
        let level = if effort == Effort::None { 0 } else { 2 };
        Machine::new(self.triple, self.cpu, &(self.features)(target), level).map_err(Error::Internal)
    }

    /// Gives every function this processor's attributes, in place of the front end's.
    pub fn configure(&self, module: &Module, target: &CpuTarget) {
        let width = self.unit.bits.to_string();
        let settings = [
            ("tune-cpu", (self.tuning)(target).unwrap_or(self.cpu)),
            ("prefer-vector-width", &width),
            ("min-legal-vector-width", &width),
            // A kernel's author wrote no call of the C library, so LLVM must not read one into a name or a loop.
            ("no-builtins", ""),
            // Makes LLVM report the size of every frame.
            ("warn-stack-size", "0"),
        ];
        for function in module.functions().into_iter().filter(|function| !function.is_intrinsic()) {
            portable::forget_target(function);
            for (key, value) in settings {
                function.add_attribute(Slot::Function, Attribute::string(key, value));
            }
        }
    }
}
