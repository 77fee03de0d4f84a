//! Variables outside functions, the built-in ones among them.

use std::fmt::Write;

use rspirv::spirv::{BuiltIn, Decoration, LinkageType};
use weft_llvm::space;

use super::Result;
use super::binary::{Id, Instruction};
use super::emit::{Val, quoted};
use super::reader::Reader;
use super::types::Ty;

/// What SPIR-V declares once, but the portable form computes at the start of each function that uses it.
#[derive(Clone)]
pub enum PerFunction {
    /// The variable's type, the function that gives its value, and that function's result.
    BuiltIn { pointer: Ty, function: &'static str, result: Ty },
    /// The `CLK_*` bits.
    Sampler(u32),
}

fn built_in_function(number: u32) -> Result<(&'static str, Ty)> {
    use BuiltIn::*;
    let ballot = Ty::I32.vector(4);
    Ok(match BuiltIn::from_u32(number) {
        Some(GlobalInvocationId) => ("get_global_id", Ty::I64),
        Some(GlobalSize) => ("get_global_size", Ty::I64),
        Some(GlobalOffset) => ("get_global_offset", Ty::I64),
        Some(GlobalLinearId) => ("get_global_linear_id", Ty::I64),
        Some(LocalInvocationId) => ("get_local_id", Ty::I64),
        Some(LocalInvocationIndex) => ("get_local_linear_id", Ty::I64),
        Some(WorkgroupSize) => ("get_local_size", Ty::I64),
        Some(EnqueuedWorkgroupSize) => ("get_enqueued_local_size", Ty::I64),
        Some(WorkgroupId) => ("get_group_id", Ty::I64),
        Some(NumWorkgroups) => ("get_num_groups", Ty::I64),
        Some(WorkDim) => ("get_work_dim", Ty::I32),
        Some(SubgroupSize) => ("get_sub_group_size", Ty::I32),
        Some(SubgroupMaxSize) => ("get_max_sub_group_size", Ty::I32),
        Some(NumSubgroups) => ("get_num_sub_groups", Ty::I32),
        Some(NumEnqueuedSubgroups) => ("get_enqueued_num_sub_groups", Ty::I32),
        Some(SubgroupId) => ("get_sub_group_id", Ty::I32),
        Some(SubgroupLocalInvocationId) => ("get_sub_group_local_id", Ty::I32),
        Some(SubgroupEqMask) => ("get_sub_group_eq_mask", ballot),
        Some(SubgroupGeMask) => ("get_sub_group_ge_mask", ballot),
        Some(SubgroupGtMask) => ("get_sub_group_gt_mask", ballot),
        Some(SubgroupLeMask) => ("get_sub_group_le_mask", ballot),
        Some(SubgroupLtMask) => ("get_sub_group_lt_mask", ballot),
        _ => return Err(format!("OpenCL has no built-in variable {number}")),
    })
}

impl Reader<'_> {
    pub fn declare_variable(&mut self, inst: &Instruction) -> Result<()> {
        let pointer = self.ty(inst.type_id)?;
        let (ty, space) = (self.pointee(&pointer)?, pointer.address_space().unwrap_or_default());
        if let Some(number) = self.decorations.literal(inst.id, Decoration::BuiltIn) {
            let (function, result) = built_in_function(number)?;
            let pointer = Ty::Pointer { space: space::PRIVATE, id: inst.type_id };
            self.per_function.insert(inst.id, PerFunction::BuiltIn { pointer, function, result });
            return Ok(());
        }
        let initial = match (space, inst.operands.get(1)) {
            (space::PRIVATE | space::GENERIC, _) => return Err("its storage class needs a function".into()),
            (space::LOCAL, _) => Val::new(&ty, "undef"),
            (_, Some(&initializer)) => self.value(initializer)?,
            (_, None) => Val::zero(&ty),
        };
        let (name, linkage, contents) = match self.decorations.linkage(inst.id)? {
            Some((name, LinkageType::Import)) => (name, "external", ty.to_string()),
            Some((name, LinkageType::Export)) => (name, "", initial.to_string()),
            Some((name, _)) => (name, "linkonce_odr", initial.to_string()),
            None => (format!("spirv.{}", inst.id), "internal", initial.to_string()),
        };
        let marked = self.decorations.has(inst.id, Decoration::Constant);
        let kind = if space == space::CONSTANT || space == space::GLOBAL && marked { "constant" } else { "global" };
        let align = self.decorations.literal(inst.id, Decoration::Alignment);
        let align = align.map(|align| format!(", align {align}")).unwrap_or_default();
        let name = format!("@{}", quoted(&name));
        let _ = writeln!(self.text, "{name} = {linkage} addrspace({space}) {kind} {contents}{align}");
        self.values.insert(inst.id, Val::new(&pointer, name));
        Ok(())
    }

    /// Computes a [`PerFunction`] value at the start of the current function.
    pub fn instantiate(&mut self, id: Id) -> Result<Val> {
        let what = self.per_function.get(&id).cloned().ok_or_else(|| format!("%{id} is not a value defined above"))?;
        std::mem::swap(&mut self.body.text, &mut self.body.prologue);
        let value = match what {
            PerFunction::Sampler(bits) => {
                self.call(crate::lower::samplers::INITIALIZER, &Ty::Sampler, &[Val::i32(bits)])
            }
            PerFunction::BuiltIn { pointer, function, result } => {
                let value = self.read_built_in(function, &result, &self.pointee(&pointer)?)?;
                self.spill(&value).retyped(&pointer)
            }
        };
        std::mem::swap(&mut self.body.text, &mut self.body.prologue);
        self.body.values.insert(id, value.clone());
        Ok(value)
    }

    fn read_built_in(&mut self, function: &str, result: &Ty, ty: &Ty) -> Result<Val> {
        let value = if ty.length() == result.length() {
            self.builtin(function, result, &[])?
        } else {
            let dimension = |dimension| self.builtin(function, result, &[Val::i32(dimension).unsigned()]);
            let dimensions = (0..ty.length()).map(dimension).collect::<Result<Vec<_>>>()?;
            self.compose(&ty.with_scalar(result.clone()), &dimensions)?
        };
        self.resize(&value, ty, false)
    }
}
