//! The CPU back end: from one work-item's function to a shared object that runs work-groups.

mod arithmetic;
mod constant_masks;
mod contention;
mod dump;
mod entry;
mod frame;
mod gathers;
mod geometry;
mod groups;
mod half_runtime;
mod inline;
mod instructions;
mod machine;
mod masked_moves;
mod masks;
mod queries;
mod single_thread;
mod whole_loads;

use weft_abi::protocol::{CpuCode, Emit, Output};
use weft_abi::target::{CpuTarget, Isa, Variant};
use weft_llvm::{FileKind, Machine, Module, Value};
use weft_simd::{Effort, Options, Remark, Tile};

use self::frame::Frame;
use self::geometry::Geometry;
use crate::lower::Isolated;
use crate::{Error, Result, lld};

/// Before inlining, so that sizes are real and each copy is small.
const PROMOTE: &str = "function(sroa,instsimplify,simplifycfg),globaldce";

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

const MANY_BLOCKS: usize = 300;

pub fn generate(isolated: Isolated, target: &CpuTarget, variant: &Variant, emit: Emit) -> Result<Output> {
    let item = Item::new(isolated, target, variant)?;
    let (module, options) = (&item.module, item.options());
    let run = weft_simd::run_box(module, item.frame.function, &options).map_err(Error::Internal)?;
    let frame = Frame { function: run.function, ..item.frame };
    single_thread::relax(frame.function);
    module.functions().into_iter().for_each(contention::look_before_swapping);
    gathers::lower(frame.function, target.isa);
    groups::loop_over_groups(module, &frame, &item.geometry);
    single_thread::drain_streams(frame.function);
    let symbol = entry::add(module, &frame, &item.geometry.info);
    machine::configure(module, target);
    verify(module)?;
    item.passes(match options.effort {
        Effort::None => "function(unreachableblockelim),globaldce",
        Effort::Quick => FINISH_QUICK,
        Effort::Full => FINISH_FULL,
    })?;
    if run.tile.lanes == 1 && options.lanes.is_none() && options.effort == Effort::Full {
        item.passes(VECTORISE_ITEM)?;
    }
    instructions::lower(module, target.isa);
    if target.isa < Isa::Avx512 && run.tile.lanes > 1 {
        masks::widen(frame.function);
    }
    if target.isa == Isa::Avx2 {
        let whole_loads = whole_loads::are_faster(target);
        for function in module.functions() {
            masked_moves::split(function, whole_loads);
            if whole_loads {
                whole_loads::replace_masked(function);
            }
        }
    }
    if target.isa == Isa::Avx512 {
        module.functions().into_iter().for_each(constant_masks::hide);
    }
    half_runtime::link(module, target.isa)?;

    dump::write(module, &item.geometry.info.name, &item.machine, run.tile)?;

    let code = |kind| item.machine.emit(module, kind).map_err(Error::Internal);
    Ok(match emit {
        Emit::Llvm => Output::Text(module.to_string()),
        Emit::Assembly => Output::Text(String::from_utf8_lossy(&code(FileKind::Assembly)?).into_owned()),
        Emit::Code => {
            let object = lld::link_shared(&code(FileKind::Object)?)?.into();
            Output::Cpu(CpuCode { object, symbol, private: item.geometry.private_layout(&run), stack: 0, waits: false })
        }
    })
}

/// The tile that [`generate`] chooses, and what is slow about the kernel in vectors.
pub fn explain(isolated: Isolated, target: &CpuTarget, variant: &Variant) -> Result<(Tile, Vec<Remark>)> {
    let item = Item::new(isolated, target, variant)?;
    let run = weft_simd::run_box(&item.module, item.frame.function, &item.options()).map_err(Error::Internal)?;
    Ok((run.tile, run.remarks))
}

fn verify(module: &Module) -> Result<()> {
    if cfg!(debug_assertions) { module.verify().map_err(Error::Internal) } else { Ok(()) }
}

/// The function of one work-item, ready for `weft-simd`.
struct Item {
    module: Module,
    frame: Frame,
    geometry: Geometry,
    machine: Machine,
    target: CpuTarget,
    effort: Effort,
    tests_for_private: bool,
}

impl Item {
    fn new(Isolated { module, kernel, info }: Isolated, target: &CpuTarget, variant: &Variant) -> Result<Self> {
        // Tests' launches are too small to be hurried, so half of their seeds stand in.
        let hurried = variant.hurried || target.tile_seed.is_some_and(|seed| seed & 4 != 0);
        let effort = match (info.optimise, variant.local_size) {
            (false, _) => Effort::None,
            (true, Some(_)) if !hurried => Effort::Full,
            (true, _) => Effort::Quick,
        };
        let machine = machine::new(target, effort)?;
        module.set_target(&machine.triple(), &machine.layout_text());
        machine::configure(&module, target);
        arithmetic::settle(&module, target.isa);
        instructions::allow_hoisting(&module);
        let (frame, geometry) = (Frame::around(&module, kernel), Geometry::new(info, variant));
        let mut item =
            Self { module, frame, geometry, machine, target: target.clone(), effort, tests_for_private: false };
        item.simplify()?;
        Ok(item)
    }

    fn simplify(&mut self) -> Result<()> {
        queries::fold_constants(&self.module, &self.geometry, self.target.isa);
        if self.effort > Effort::None {
            self.passes(PROMOTE)?;
        }
        inline::mark(&self.module, self.frame.function, self.effort);
        self.passes("always-inline,globaldce")?;
        inline::finish(&self.module, self.frame.function);
        self.geometry.notice_sub_groups(self.frame.function);
        queries::express_ids(&self.module, &self.frame, &self.geometry);
        if self.effort > Effort::None {
            self.passes(SIMPLIFY)?;
        }
        self.tests_for_private = queries::test_address_spaces(&self.module);
        if self.effort > Effort::None {
            self.passes(OPTIMISE_ITEM)?;
            self.thread_jumps()?;
        }
        weft_simd::yield_in_spin_loops(&self.module, self.frame.function, &self.machine).map_err(Error::Internal)?;
        self.geometry.notice_groups(self.frame.function);
        queries::express_global_ids(&self.module);
        verify(&self.module)
    }

    /// Merges chains of branches on one condition, which take LLVM's register allocator quadratic time.
    fn thread_jumps(&self) -> Result<()> {
        let mut crowded = self.module.functions().into_iter().filter(|function| function.blocks().len() > MANY_BLOCKS);
        let thread =
            |function: Value| function.run_passes("jump-threading,simplifycfg,early-cse<memssa>", Some(&self.machine));
        crowded.try_for_each(thread).map_err(Error::Internal)
    }

    fn passes(&self, pipeline: &str) -> Result<()> {
        self.module.run_passes(pipeline, Some(&self.machine)).map_err(Error::Internal)
    }

    fn options(&self) -> Options<'_> {
        Options {
            machine: &self.machine,
            unit: machine::unit(self.target.isa),
            extents: self.geometry.extents(),
            lanes: self.geometry.sub_groups().or(self.target.lanes.filter(|_| self.effort > Effort::None)),
            tile_seed: self.target.tile_seed,
            effort: self.effort,
            items: self.geometry.variant.global_size.map(|size| size.into_iter().fold(1, u64::saturating_mul)),
            cache_bytes: machine::useful_cache(),
            no_stack: self.tests_for_private,
        }
    }
}
