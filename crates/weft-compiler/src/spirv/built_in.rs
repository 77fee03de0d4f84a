//! Built-in variables, as calls of the work-item functions.

use rspirv::spirv;
use weft_llvm::space;

use super::Result;
use super::binary::Id;
use super::builder::Builder;
use super::ty::Ty;
use super::value::Val;

pub struct BuiltIn {
    /// Private, whatever the module says, since each function has a copy.
    pub pointer: Ty,
    ty: Ty,
    function: &'static str,
    result: Ty,
}

impl BuiltIn {
    /// `number` is the operand of the decoration, and `ty` what the type `pointer` points to.
    pub fn new(number: u32, pointer: Id, ty: Ty) -> Result<Self> {
        let (function, result) = source(number)?;
        Ok(Self { pointer: Ty::Pointer { space: space::PRIVATE, id: pointer }, ty, function, result })
    }

    pub fn read(&self, build: &mut Builder) -> Result<Val> {
        let Self { ty, function, result, .. } = self;
        let value = if ty.length() == result.length() {
            build.builtin(function, result, &[])?
        } else {
            let dimension = |dimension| build.builtin(function, result, &[Val::i32(dimension).unsigned()]);
            let dimensions = (0..ty.length()).map(dimension).collect::<Result<Vec<_>>>()?;
            build.compose(&ty.with_scalar(result.clone()), &dimensions)?
        };
        build.resize(&value, ty, false)
    }
}

/// The function that gives a variable's value, and that function's result.
fn source(number: u32) -> Result<(&'static str, Ty)> {
    use spirv::BuiltIn::*;
    let ballot = Ty::I32.vector(4);
    Ok(match spirv::BuiltIn::from_u32(number) {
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
