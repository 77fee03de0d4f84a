//! The GPU's pipeline.

use weft_abi::gpu::{MAX_GRID, padded_local_memory};
use weft_abi::program::KernelRole;
use weft_ir::{Pass, Property, edit};
use weft_llvm::Value;
use weft_llvm::names::LLVMInternalLinkage;

use super::{
    Kernel, atomics, choices, divisions, early_loads, entry, merge, numbers, primitives, reciprocals, registers,
    spaces, sub_groups, unroll,
};
use crate::lower::disjoint;
use crate::lower::semantics::floats::SETTLED;
use crate::lower::semantics::undefined::CASTS_SATURATE;
use crate::lower::together::lock_step;
use crate::{Error, Result};

pub const ALL: &[Pass<Kernel>] = &[
    Pass::new("request-inlining", request_inlining).needs(&[Property::Linked, SETTLED, CASTS_SATURATE]),
    Pass::new("fold-queries", |kernel| primitives::fold_constants(&kernel.module, kernel.sub_group_size())),
    Pass::llvm("inline", "always-inline,globaldce,function(sroa<preserve-cfg>)"),
    Pass::fallible("lock-step", keep_lock_step).only_if(|kernel| lock_step::may_apply(kernel.function)),
    Pass::new("disjoint-buffers", assume_disjoint_buffers).only_if(|kernel| kernel.variant.disjoint_buffers),
    Pass::fallible("entry", add_entry),
    Pass::fallible("lower-sub-groups", lower_sub_groups).leaves(&[Property::Lowered]),
    Pass::llvm("optimise", "globaldce,thinlto-pre-link<O3>").only_if(optimises).leaves(&[SETTLED, CASTS_SATURATE]),
    Pass::fallible("private-arrays", unroll_private_arrays).only_if(optimises),
    Pass::llvm("infer-spaces", "function(infer-address-spaces,dce)").only_if(optimises),
    Pass::new("reciprocals", |kernel: &mut Kernel| reciprocals::replace_divisions(kernel.function)).only_if(optimises),
    Pass::new("merge-groups", merge_groups).only_if(optimises),
    Pass::llvm("simplify", SIMPLIFY).only_if(optimises),
    Pass::new("request-unrolling", request_unrolling).only_if(optimises),
    Pass::llvm("finish", FINISH).only_if(optimises),
    Pass::llvm("tidy", "globaldce,function(sroa,early-cse,simplifycfg)").only_if(|kernel| !optimises(kernel)),
    Pass::llvm("last-spaces", "function(infer-address-spaces),globaldce"),
    Pass::new("early-loads", |kernel: &mut Kernel| early_loads::hoist(kernel.function)).only_if(optimises),
    Pass::new("batch-divisions", |kernel: &mut Kernel| divisions::batch(kernel.function))
        .only_if(|kernel| optimises(kernel) && choices::is_hot(&kernel.variant)),
    Pass::new("registers", limit_registers).only_if(optimises),
    Pass::new("hide-approximated-constants", |kernel| numbers::hide_approximated_constants(kernel.function)),
    Pass::new("saturating-casts", |kernel| numbers::saturate_in_hardware(&kernel.module)),
    Pass::new("short-integers", |kernel| numbers::avoid_short_instructions(&kernel.module)),
    Pass::new("keep-bits", |kernel| numbers::keep_bits(&kernel.module)),
    Pass::new("null-pointers", |kernel| spaces::keep_null_pointers(&kernel.module)),
    Pass::new("atomics", |kernel| atomics::lower(&kernel.module)),
];

const SIMPLIFY: &str =
    "function(early-cse,instcombine<no-verify-fixpoint>,loop(loop-rotate,loop-deletion),simplifycfg)";
/// What follows the simplifying half of LLVM's own pipeline, less what does nothing for this card.
const FINISH: &str = "function(loop-mssa(licm),loop-unroll<O3>,sroa,\
    instcombine<no-verify-fixpoint>,infer-alignment,loop-mssa(licm),div-rem-pairs,simplifycfg)";

fn optimises(kernel: &Kernel) -> bool {
    kernel.info.optimise
}

impl Kernel {
    fn run_llvm(&self, passes: &str) -> Result<()> {
        self.function.run_passes(passes, Some(&self.machine)).map_err(Error::Internal)
    }
}

fn request_inlining(kernel: &mut Kernel) {
    let marks = lock_step::request_inlining(&kernel.module);
    primitives::request_inlining(
        &kernel.module,
        kernel.function,
        choices::is_hot(&kernel.variant),
        &mut kernel.choices,
    );
    marks.into_iter().for_each(Value::erase);
}

fn keep_lock_step(kernel: &mut Kernel) -> Result<()> {
    kernel.run_llvm(lock_step::SIMPLIFY)?;
    lock_step::keep(&kernel.module, kernel.function, &kernel.local_objects);
    Ok(())
}

fn assume_disjoint_buffers(kernel: &mut Kernel) {
    disjoint::assume(&kernel.module, kernel.function, &kernel.info);
}

/// One pass, since any optimisation would drop the entry's answers before the queries use them.
fn add_entry(kernel: &mut Kernel) -> Result<()> {
    let entry = entry::build(&kernel.module, kernel.function, &kernel.info, &kernel.variant);
    kernel.threads = entry.threads;
    kernel.function.set_linkage(LLVMInternalLinkage);
    edit::force_inlining(std::mem::replace(&mut kernel.function, entry.function));
    kernel.module.run_passes("always-inline", Some(&kernel.machine)).map_err(Error::Internal)?;
    primitives::lower_queries(&kernel.module, &entry, kernel.sub_group_size())
}

fn lower_sub_groups(kernel: &mut Kernel) -> Result<()> {
    sub_groups::lower(&kernel.module, kernel.function, kernel.sub_group_size()).map_err(Error::Internal)
}

fn unroll_private_arrays(kernel: &mut Kernel) -> Result<()> {
    if !unroll::request_for_private_arrays(kernel.function, kernel.module.layout()) {
        return Ok(());
    }
    kernel.run_llvm("loop(loop-unroll-full),sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg")
}

fn merge_groups(kernel: &mut Kernel) {
    if let Some(shape) = fixed_shape(kernel) {
        kernel.merged = merge::merge_groups(&kernel.module, kernel.function, &shape, &mut kernel.choices);
    }
}

fn request_unrolling(kernel: &mut Kernel) {
    unroll::request_for_innermost_loops(kernel.function, &mut kernel.choices);
}

fn limit_registers(kernel: &mut Kernel) {
    registers::offer_limits(kernel.function, kernel.threads, &mut kernel.choices);
}

/// The launch, if the variant fixes it and one grid holds it.
fn fixed_shape(Kernel { info, variant, .. }: &Kernel) -> Option<merge::Shape> {
    let (local, global) = (variant.local_size?.map(u64::from), variant.global_size?);
    let groups: [u64; 3] = std::array::from_fn(|dim| global[dim] / local[dim]);
    let fits = (0..3).all(|dim| groups[dim] <= MAX_GRID[dim].into());
    let (group_size, local_memory) = (local.iter().product(), padded_local_memory(variant.local_memory?));
    let shape = merge::Shape { groups, group_size, local_memory };
    (fits && variant.uniform_groups && info.role == KernelRole::User).then_some(shape)
}
