//! Runs a work-item's own loops in vectors, for a kernel that is on the scalar path.
//!
//! A counted loop whose iterations are independent is a group range in all but name. Its body becomes a function of
//! [`Primitive::Item`], which is vectorised as a kernel is. The loop itself stays, for short runs.

mod counted;
mod independence;

use rustc_hash::FxHashMap;
use weft_ir::cfg::Cfg;
use weft_ir::{Primitive, edit, primitive};
use weft_llvm::names::*;
use weft_llvm::{Builder, Module, Slot, Type, Value};

use self::counted::Counted;
use crate::options::{Extent, Options, TestSwitches};
use crate::passes::RangeFunction;
use crate::prepare::CANONICAL;
use crate::remark::{Remark, RemarkKind};
use crate::tile::Tile;

/// Fewer iterations than this run in the scalar loop.
const LEAST_ITERATIONS: i64 = 4;
/// Far enough from 2^31 that no tile's coordinates overflow.
const MOST_ITERATIONS: i64 = 1 << 30;

type Vectorise = fn(&Module, Value, &Options) -> Result<RangeFunction, String>;

/// Returns the remarks on the loops that now run in vectors.
pub fn run(module: &Module, function: Value, options: &Options, vectorise: Vectorise) -> Result<Vec<Remark>, String> {
    function.run_passes(CANONICAL, Some(options.machine))?;
    let Some(cfg) = Cfg::new(function) else { return Ok(Vec::new()) };
    // Only the kernel's own function orders streaming stores at its end.
    let switches = TestSwitches { always_stream: false, ..options.switches };
    let extents = [Extent::MultipleOf(1), Extent::Exactly(1), Extent::Exactly(1)];
    let options = Options { extents, items: None, switches, candidate: 0, ..*options };

    let (mut remarks, mut done_up_to) = (Vec::new(), 0);
    for (header, repeat) in cfg.loops() {
        let counted = (header >= done_up_to).then(|| Counted::recognise(&cfg, header, repeat)).flatten();
        let Some(counted) = counted.filter(|counted| !llvm_vectorises(counted)) else { continue };
        let body = Body::outline(module, function, &counted);
        body.function.run_passes(CANONICAL, Some(options.machine))?;
        if !independence::holds(module, &counted, body.function, &body.copies) {
            body.function.erase();
            continue;
        }
        let mut range = vectorise(module, body.function, &options)?;
        if range.tile == Tile::SCALAR {
            range.function.erase();
            continue;
        }
        remarks.append(&mut range.remarks);
        remarks.push(Remark::at(counted.back_edge(), RemarkKind::VectorLoop));
        answer_range(range.function);
        call_before(&counted, range.function, &body.inputs);
        done_up_to = repeat;
    }
    Ok(remarks)
}

/// LLVM's loop vectoriser runs later, and takes straight code that calls only intrinsics.
fn llvm_vectorises(counted: &Counted) -> bool {
    let is_plain = |inst: Value| inst.callee().is_none_or(Value::is_intrinsic);
    counted.blocks.len() == 1 && counted.instructions().all(is_plain)
}

/// A function that runs one iteration.
struct Body {
    /// Takes the inputs, and then the number of iterations.
    function: Value,
    /// What the loop uses of the code before it.
    inputs: Vec<Value>,
    /// What became of each value.
    copies: FxHashMap<Value, Value>,
}

impl Body {
    fn outline(module: &Module, outer: Value, counted: &Counted) -> Self {
        let inputs = counted.inputs();
        let params: Vec<_> = inputs.iter().map(|input| input.ty()).chain([Type::i32()]).collect();
        let function = module.add_function(&format!("{}.loop", outer.name()), Type::function(Type::void(), &params));
        function.copy_attributes(Slot::Function, outer, Slot::Function);
        let build = Builder::at_end(function.append_block(""));
        let mut copies: FxHashMap<_, _> = inputs.iter().copied().zip(function.params()).collect();
        let blocks = edit::copy_blocks(&counted.blocks, function, &mut copies);

        let iteration = Primitive::Item.call_for(module, &build, 0);
        for variable in &counted.variables {
            let start = copies.get(&variable.start).copied().unwrap_or(variable.start);
            let value = variable.in_iteration(&build, start, iteration);
            copies.insert(variable.phi, value).inspect(|phi| phi.replace_and_erase(value));
        }
        build.br(blocks[0]);
        let back_edge = copies[&counted.back_edge()];
        Builder::before(back_edge).ret(None);
        back_edge.erase();
        Self { function, inputs, copies }
    }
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

/// Calls `range` in place of the loop, where that is long enough.
fn call_before(counted: &Counted, range: Value, inputs: &[Value]) {
    let entry = counted.preheader.terminator().expect("a block ends in a terminator");
    let build = Builder::before(entry);
    let (iterations, is_exact) = counted.iterations(&build);
    let constant = |value| iterations.ty().const_int(value);
    let beyond_least = build.sub(iterations, constant(LEAST_ITERATIONS));
    let fits = build.icmp(LLVMIntULE, beyond_least, constant(MOST_ITERATIONS - LEAST_ITERATIONS));
    let in_vectors = counted.preheader.function().append_block("");
    in_vectors.move_after(counted.preheader);
    build.cond_br(build.and(is_exact, fits), in_vectors, counted.blocks[0]);
    entry.erase();
    build.seek_end(in_vectors);
    build.call(range, &[inputs, &[build.zext(iterations, Type::i32())]].concat());
    build.br(counted.exit);
}
