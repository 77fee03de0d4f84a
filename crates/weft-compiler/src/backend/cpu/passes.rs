//! The passes that every CPU runs. A [`super::Processor`] adds its own after each list.

use weft_ir::{Pass, Primitive, Property, edit};
use weft_llvm::{Attribute, Slot, Value};
use weft_simd::{Effort, Launch, Options, TestSwitches};

use super::{Kernel, entry, groups, inline, queries, single_thread};
use crate::lower::disjoint;
use crate::lower::semantics::floats::SETTLED;
use crate::lower::semantics::undefined::CASTS_SATURATE;
use crate::lower::together::lock_step::{self, Reliance};
use crate::lower::together::waits::{self, Waiting};
use crate::{Error, Result};

/// From one work-item's function to one that runs a group range.
pub const TO_VECTORS: &[Pass<Kernel>] = &[
    Pass::new("fold-queries", |kernel: &mut Kernel| {
        queries::fold_constants(&kernel.module, &kernel.geometry, kernel.processor)
    })
    .needs(&[Property::Linked, SETTLED, CASTS_SATURATE]),
    // Before inlining, so that sizes are real and each copy is small.
    Pass::llvm("promote", "function(sroa,instsimplify,simplifycfg),globaldce").only_if(optimises),
    Pass::fallible("inline", inline_calls).leaves(&[Property::Inlined]),
    Pass::fallible("lock-step", keep_lock_step).only_if(|kernel| !kernel.request.sanitize),
    Pass::new("express-ids", express_ids),
    Pass::llvm("simplify", SIMPLIFY).only_if(optimises),
    Pass::new("disjoint-buffers", assume_disjoint_buffers).only_if(|kernel| kernel.geometry.variant.disjoint_buffers),
    Pass::new("address-spaces", |kernel| kernel.tests_for_private = queries::test_address_spaces(&kernel.module)),
    Pass::llvm("optimise-item", OPTIMISE_ITEM).only_if(optimises).leaves(&[SETTLED, CASTS_SATURATE]),
    Pass::fallible("thread-jumps", thread_jumps).only_if(optimises),
    Pass::fallible("waits", let_others_run).leaves(&[Property::Inlined]),
    Pass::new("group-range", choose_group_range),
    Pass::fallible("vectorise", vectorise),
    Pass::new("single-thread", |kernel| single_thread::relax(kernel.function())),
];

pub const FINISH: &[Pass<Kernel>] = &[
    Pass::new("group-loop", |kernel: &mut Kernel| {
        groups::loop_over_groups(&kernel.module, &kernel.frame, &kernel.geometry)
    }),
    Pass::new("entry", add_entry),
    Pass::llvm("tidy", "function(unreachableblockelim),globaldce").only_if(|kernel| kernel.effort == Effort::None),
    Pass::llvm("finish-quick", FINISH_QUICK).only_if(|kernel| kernel.effort == Effort::Quick),
    Pass::llvm("finish", FINISH_FULL).only_if(|kernel| kernel.effort == Effort::Full),
    Pass::fallible("vectorise-item", vectorise_item).only_if(|kernel| {
        kernel.range().tile.lanes == 1 && forced_lanes(kernel).is_none() && kernel.effort == Effort::Full
    }),
];

/// Before widening. Passes that copy branches or lose no-wrap flags are left out: both cost strides and masks.
const SIMPLIFY: &str = "function(lower-expect,sroa,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>)";
const OPTIMISE_ITEM: &str = "function(sccp,simplifycfg,loop(loop-instsimplify,loop-rotate),simplifycfg,\
    loop(indvars,loop-deletion,loop-unroll-full),sroa,memcpyopt,sroa,loop-mssa(licm<allowspeculation>),\
    gvn<no-pre;no-load-pre>,correlated-propagation,instcombine<no-verify-fixpoint>,dse,adce,\
    simplifycfg<switch-range-to-icmp;switch-to-lookup>),globaldce";

/// After the loops over work-items and groups exist.
const FINISH_QUICK: &str = "function(simplifycfg,sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,\
    loop-mssa(licm<allowspeculation>),simplifycfg,adce),globaldce";
const FINISH_FULL: &str = "function(simplifycfg,sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,\
    correlated-propagation,simplifycfg,loop-mssa(licm<allowspeculation>),loop(indvars,loop-deletion,loop-unroll-full),\
    sroa,gvn,instcombine<no-verify-fixpoint>,dse,loop-mssa(licm<allowspeculation>),adce,simplifycfg),globaldce";

/// For the scalar path, where a work-item's own loops and repeated steps may still fill vectors. No sum is reordered.
const VECTORISE_ITEM: &str = "function(loop(loop-rotate),\
    loop-vectorize<no-interleave-forced-only;no-vectorize-forced-only>,instcombine<no-verify-fixpoint>,\
    vector-combine,early-cse,instcombine<no-verify-fixpoint>,simplifycfg<bonus-inst-threshold=4>,slp-vectorizer,\
    vector-combine,instcombine<no-verify-fixpoint>,simplifycfg)";

/// Past this many blocks, chains of branches on one condition take LLVM's register allocator quadratic time.
const MANY_BLOCKS: usize = 300;

fn optimises(kernel: &Kernel) -> bool {
    kernel.effort > Effort::None
}

impl Kernel {
    fn run_llvm(&self, passes: &str) -> Result<()> {
        self.module.run_passes(passes, Some(&self.machine)).map_err(Error::Internal)
    }

    fn run_llvm_on(&self, function: Value, passes: &str) -> Result<()> {
        function.run_passes(passes, Some(&self.machine)).map_err(Error::Internal)
    }
}

fn inline_calls(kernel: &mut Kernel) -> Result<()> {
    let marks = lock_step::request_inlining(&kernel.module);
    inline::mark(&kernel.module, kernel.function(), kernel.effort);
    marks.into_iter().for_each(Value::erase);
    kernel.run_llvm("always-inline,globaldce")
}

fn keep_lock_step(kernel: &mut Kernel) -> Result<()> {
    if kernel.geometry.local_size() == Some([1; 3]) || !lock_step::may_apply(kernel.function()) {
        return Ok(());
    }
    let examine = |function| {
        kernel.run_llvm_on(function, lock_step::SIMPLIFY)?;
        Ok::<_, Error>(lock_step::keep(&kernel.module, function, &kernel.local_objects))
    };
    // A kernel for a debugger keeps its variables unless it must run in step.
    if !optimises(kernel) {
        let copy = edit::copy_function(&kernel.module, kernel.function());
        let reliance = examine(copy)?;
        copy.erase();
        if reliance == Reliance::None {
            return Ok(());
        }
    }
    kernel.geometry.reliance = examine(kernel.function())?;
    Ok(())
}

fn express_ids(kernel: &mut Kernel) {
    kernel.geometry.notice_sub_groups(kernel.frame.function);
    queries::express_ids(&kernel.module, &kernel.frame, &kernel.geometry);
}

fn assume_disjoint_buffers(kernel: &mut Kernel) {
    disjoint::assume(&kernel.module, kernel.function(), &kernel.geometry.info);
}

fn vectorise_item(kernel: &mut Kernel) -> Result<()> {
    for function in kernel.module.functions().into_iter().filter(|function| !function.is_declaration()) {
        weft_simd::keep_wrapping_loops_scalar(function, &kernel.machine).map_err(Error::Internal)?;
    }
    if let Some(features) = kernel.processor.without_gathers {
        let features = Attribute::string("target-features", features);
        kernel.for_each_function(|function| function.add_attribute(Slot::Function, features));
    }
    kernel.run_llvm(VECTORISE_ITEM)?;
    kernel.processor.configure(&kernel.module, &kernel.request);
    Ok(())
}

fn thread_jumps(kernel: &mut Kernel) -> Result<()> {
    let mut crowded = kernel.module.functions().into_iter().filter(|function| function.blocks().len() > MANY_BLOCKS);
    crowded.try_for_each(|function| kernel.run_llvm_on(function, "jump-threading,simplifycfg,early-cse<memssa>"))
}

fn let_others_run(kernel: &mut Kernel) -> Result<()> {
    kernel.waiting = waits::insert_yields(&kernel.module, &kernel.machine).map_err(Error::Internal)?;
    // Only the kernel's own function can be left and resumed.
    let mut waiting = edit::with_callers(Primitive::Yield.calls(&kernel.module).into_iter().map(Value::function));
    waiting.remove(&kernel.function());
    if !waiting.is_empty() {
        waiting.into_iter().for_each(edit::force_inlining);
        kernel.run_llvm("always-inline,globaldce")?;
    }
    // Lanes that run in step cannot take turns at every kind of lock.
    if kernel.waiting == Waiting::Lock {
        kernel.geometry.reliance = Reliance::None;
    }
    if forced_lanes(kernel).is_none() {
        [Primitive::InStep, Primitive::Anchor].into_iter().for_each(|idle| idle.erase_calls(&kernel.module));
    }
    Ok(())
}

fn choose_group_range(kernel: &mut Kernel) {
    kernel.geometry.notice_groups(kernel.frame.function);
    queries::express_global_ids(&kernel.module);
}

fn forced_lanes(kernel: &Kernel) -> Option<u32> {
    kernel.geometry.visible_lanes().or(kernel.request.lanes.filter(|_| optimises(kernel)))
}

fn vectorise(kernel: &mut Kernel) -> Result<()> {
    let (request, variant) = (&kernel.request, &kernel.geometry.variant);
    let switches = request.switches;
    let options = Options {
        machine: &kernel.machine,
        unit: kernel.processor.unit,
        costs: kernel.processor.costs,
        extents: kernel.geometry.extents(),
        lanes: forced_lanes(kernel),
        switches: TestSwitches {
            tile_seed: request.tile_seed,
            always_stream: switches.stream,
            every_pack: switches.every_pack,
        },
        candidate: variant.candidate.into(),
        effort: kernel.effort,
        items: variant.global_size.map(|size| size.into_iter().fold(1, u64::saturating_mul)),
        launch: kernel.geometry.enqueued_size().map(|local| Launch { local, global: variant.global_size }),
        cache_bytes: request.useful_cache,
        no_stack: kernel.tests_for_private,
    };
    let range = weft_simd::vectorise(&kernel.module, kernel.function(), &options).map_err(Error::Internal)?;
    kernel.frame.function = range.function;
    kernel.range = Some(range);
    Ok(())
}

fn add_entry(kernel: &mut Kernel) {
    let blends_local = kernel.range().tile.lanes > 1 && kernel.processor.unit.blends_local_memory();
    entry::add(&kernel.module, &kernel.frame, &kernel.geometry.info, blends_local);
    kernel.processor.configure(&kernel.module, &kernel.request);
}
