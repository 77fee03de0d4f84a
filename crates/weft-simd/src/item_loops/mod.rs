//! Runs a work-item's own loops in vectors, for a kernel that is on the scalar path.
//!
//! A counted loop whose iterations are independent is a group range in all but name. Its body becomes a function of
//! [`Primitive::Item`], which is vectorised as a kernel is. What one iteration passes to the next is split off into
//! scalar loops before and after that function. The loop itself stays, for short runs.

mod body;
mod counted;
mod driver;
mod independence;
mod recurrences;
mod scratch;

use weft_ir::cfg::Cfg;
use weft_ir::{Primitive, primitive};
use weft_llvm::names::*;
use weft_llvm::{Module, Value};

use self::body::Body;
use self::counted::Counted;
use self::recurrences::Recurrences;
use crate::options::{Extent, Options, TestSwitches};
use crate::passes::RangeFunction;
use crate::prepare::CANONICAL;
use crate::remark::{Irregular, Remark, RemarkKind, When};
use crate::tile::Tile;

/// Fewer iterations than this run in the scalar loop.
const LEAST_ITERATIONS: u64 = 4;
/// Far enough from 2^31 that no tile's coordinates overflow.
const MOST_ITERATIONS: u64 = 1 << 30;

type Vectorise = fn(&Module, Value, &Options) -> Result<RangeFunction, String>;

/// Which of the loops that can run in vectors do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    /// Those that are likely to gain. A loop that gathers gains little, and loses much if it turns out short.
    Likely,
    /// The others, as a challenger in a race.
    Doubtful,
}

/// Returns the remarks on the loops that now run in vectors.
pub fn run(
    module: &Module,
    function: Value,
    choice: Choice,
    options: &Options,
    vectorise: Vectorise,
) -> Result<Vec<Remark>, String> {
    function.run_passes(CANONICAL, Some(options.machine))?;
    let Some(cfg) = Cfg::new(function) else { return Ok(Vec::new()) };
    let (mut remarks, mut done_up_to) = (Vec::new(), 0);
    for (header, repeat) in cfg.loops() {
        let wanted = (header >= done_up_to).then(|| worth_trying(&cfg, header, repeat, options)).flatten();
        let Some((counted, recurrences)) = wanted else { continue };
        if let Some(found) = replace(module, &counted, &recurrences, choice, options, vectorise)? {
            remarks.extend(found);
            done_up_to = repeat;
        }
    }
    Ok(remarks)
}

/// Whether [`run`] may change the function, which this only brings into canonical form.
pub fn may_apply(function: Value, options: &Options) -> Result<bool, String> {
    function.run_passes(CANONICAL, Some(options.machine))?;
    let Some(cfg) = Cfg::new(function) else { return Ok(false) };
    Ok(cfg.loops().into_iter().any(|(header, repeat)| worth_trying(&cfg, header, repeat, options).is_some()))
}

fn worth_trying(cfg: &Cfg, header: usize, repeat: usize, options: &Options) -> Option<(Counted, Recurrences)> {
    let counted = Counted::recognise(cfg, header, repeat)
        .filter(|counted| !llvm_vectorises(counted) && independence::may_hold(counted))?;
    let is_wanted = |found: &Recurrences| found.are_minor(&counted) || options.switches.tile_seed.is_some();
    let recurrences = Recurrences::split(cfg, &counted).filter(is_wanted)?;
    Some((counted, recurrences))
}

/// Gives the loop a vector version, and returns its remarks, if that is sound and pays.
fn replace(
    module: &Module,
    counted: &Counted,
    recurrences: &Recurrences,
    choice: Choice,
    options: &Options,
    vectorise: Vectorise,
) -> Result<Option<Vec<Remark>>, String> {
    let body = Body::outline(module, counted, recurrences);
    body.function.run_passes(CANONICAL, Some(options.machine))?;
    let most = independence::safe_iterations(module, counted, body.function, &body.copies).min(MOST_ITERATIONS);
    if !(LEAST_ITERATIONS..=most).contains(&counted.known_iterations().map_or(most, u64::from)) {
        body.function.erase();
        return Ok(None);
    }
    body.function.run_passes("sroa,adce", Some(options.machine))?;

    // Only the kernel's own function orders streaming stores at its end.
    let switches = TestSwitches { always_stream: false, ..options.switches };
    let extents = [driver::extent(counted), Extent::Exactly(1), Extent::Exactly(1)];
    let mut range =
        vectorise(module, body.function, &Options { extents, items: None, launch: None, switches, ..*options })?;
    let gathers = |remark: &Remark| matches!(remark.kind, RemarkKind::Gather(Irregular { when: When::Always, .. }));
    let is_doubtful = counted.known_iterations().is_none() && range.remarks.iter().any(gathers);
    let is_chosen = is_doubtful == (choice == Choice::Doubtful) || options.switches.tile_seed.is_some();
    if range.tile == Tile::SCALAR || !is_chosen {
        range.function.erase();
        return Ok(None);
    }
    answer_range(range.function);
    driver::call_before(counted, recurrences, &body, range.function, LEAST_ITERATIONS..=most);
    range.remarks.push(Remark::at(counted.back_edge(), RemarkKind::VectorLoop));
    Ok(Some(range.remarks))
}

/// LLVM's loop vectoriser runs later, and takes straight code that calls only intrinsics and carries only integers.
fn llvm_vectorises(counted: &Counted) -> bool {
    let is_plain = |inst: Value| inst.callee().is_none_or(Value::is_intrinsic);
    counted.blocks.len() == 1
        && counted.instructions().all(is_plain)
        && counted.carried.iter().all(|carried| !carried.phi.ty().scalar().is_float())
}

/// Tells a vectorised body how long its range is. It has no variables, and so needs no private memory.
fn answer_range(function: Value) {
    let iterations = *function.params().last().expect("the number of iterations is a parameter");
    for (call, found) in primitive::calls_in(function) {
        match found {
            Primitive::Extent => call.replace_and_erase(iterations),
            Primitive::Private => call.replace_and_erase(call.ty().zero()),
            _ => {}
        }
    }
    // They lie in the scope of the kernel.
    function.instructions().into_iter().for_each(|inst| inst.set_metadata("dbg", None));
    function.set_linkage(LLVMInternalLinkage);
}
