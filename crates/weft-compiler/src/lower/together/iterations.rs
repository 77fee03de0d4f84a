//! Pins sub-group calls to the iteration of the loop in which the source makes them.
//!
//! Lanes make a call together if they are in the same iteration of each loop round it. To LLVM, though, a block that
//! leads out of a loop is outside it, and runs once, for the lanes of all iterations. So each way through such a loop's
//! body is led to one latch, whose `Anchor` keeps LLVM from leading any past it again.
//!
//! A lock needs the same: its holder must release it before the others try again.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_ir::loops::{self, Loop};
use weft_ir::primitive::Convergence;
use weft_ir::{Primitive, edit, effects};
use weft_llvm::names::*;
use weft_llvm::{Attribute, Block, Builder, Module, Slot, Type, Value};

/// Clang gives every function this attribute, and the SPIR-V reader none.
const MADE_BY_CLANG: &str = "stack-protector-buffer-size";

/// The functions that, themselves or through others, do what pins a loop.
struct Callees {
    act_on_lanes: FxHashSet<Value>,
    poll: FxHashSet<Value>,
    share: FxHashSet<Value>,
}

impl Callees {
    fn of(module: &Module) -> Self {
        let acts_on_lanes = |function: &Value| {
            let convergence = Primitive::declared_by(*function).map(Primitive::convergence);
            matches!(convergence, Some(Convergence::ActiveLanes | Convergence::SubGroup))
        };
        let shared: Vec<_> =
            module.instructions().into_iter().filter(|&inst| effects::is_shared_access(inst)).collect();
        Self {
            act_on_lanes: edit::with_callers(module.functions().into_iter().filter(acts_on_lanes)),
            poll: edit::with_callers(shared.iter().filter(|&&inst| effects::polls(inst)).map(|inst| inst.function())),
            share: edit::with_callers(shared.iter().map(|inst| inst.function())),
        }
    }

    fn pin(&self, instructions: &[Value]) -> bool {
        let calls = |inst: Value, set: &FxHashSet<Value>| inst.callee().is_some_and(|callee| set.contains(&callee));
        let shares = |&&inst: &&Value| effects::is_shared_access(inst) || calls(inst, &self.share);
        let polls = |&inst: &Value| effects::polls(inst) || calls(inst, &self.poll);
        let may_hold_a_lock = instructions.iter().any(polls) && instructions.iter().filter(shares).count() > 1;
        may_hold_a_lock || instructions.iter().any(|&inst| calls(inst, &self.act_on_lanes))
    }
}

/// `own` are the program's functions. Needs the built-in functions linked, and control flow as the front end left it.
pub fn pin(module: &Module, own: &[Value]) -> Result<(), String> {
    let callees = Callees::of(module);
    for &function in &callees.act_on_lanes {
        for holder in function.calls().into_iter().chain([function]) {
            ["convergent", "nomerge"]
                .into_iter()
                .for_each(|name| holder.add_attribute(Slot::Function, Attribute::flag(name)));
        }
    }
    for &function in
        own.iter().filter(|function| callees.act_on_lanes.contains(function) || callees.poll.contains(function))
    {
        function.run_passes("unreachableblockelim", None)?;
        let mut pinned = Vec::new();
        for each in loops::innermost_first(function) {
            let end = end_in_source(&each);
            if callees.pin(&body(&each, end).into_iter().flat_map(Block::instructions).collect::<Vec<_>>()) {
                pinned.push((each.header, end));
            }
        }
        if !pinned.is_empty() {
            move_returns_to_the_end(function);
            // With every value in a variable, edges can be led anywhere.
            function.run_passes("reg2mem", None)?;
        }
        for (header, end) in pinned {
            if let Some(each) = loops::innermost_first(function).into_iter().find(|each| each.header == header) {
                lead_to_one_latch(module, &each, &body(&each, end));
            }
        }
    }
    Ok(())
}

/// Clang puts a function's only return where the source has it, which may be inside a loop.
fn move_returns_to_the_end(function: Value) {
    for end in function.blocks().into_iter().filter_map(Block::terminator).filter(|end| end.is(LLVMRet)) {
        let last = function.append_block("");
        Builder::before(end).br(last);
        Builder::at_end(last).move_here(end);
    }
}

/// Where the loop's statement ends. Clang lays blocks out in the order of the source, whereas an optimiser that made
/// SPIR-V may have used any.
fn end_in_source(each: &Loop) -> Option<Block> {
    let function =
        Some(each.header.function()).filter(|function| function.has_attribute(Slot::Function, MADE_BY_CLANG))?;
    let last_of = |some: &[Block]| function.blocks().into_iter().rfind(|block| some.contains(block));
    let last_latch = last_of(&each.latches)?;
    let tests_first = last_latch.terminator()?.condition().is_none();
    // A `while` loop's body may go on after its last `continue`, up to the target of the loop's own test.
    if tests_first { last_of(&[each.header.successors(), vec![last_latch]].concat()) } else { Some(last_latch) }
}

/// The loop's blocks in the order of the function, with those before `end` that always leave it.
fn body(each: &Loop, end: Option<Block>) -> Vec<Block> {
    let from_header = || std::iter::successors(Some(each.header), |block| block.next());
    let mut inside = each.blocks.clone();
    if end.is_some_and(|end| from_header().any(|block| block == end)) {
        inside.extend(from_header().take_while(|&block| Some(block) != end));
    }
    // A `goto` may enter from outside.
    let is_entered = |block: &Block, inside: &FxHashSet<Block>| {
        !each.blocks.contains(block) && block.predecessors().iter().any(|from| !inside.contains(from))
    };
    while let Some(entered) = inside.iter().copied().find(|block| is_entered(block, &inside)) {
        inside.remove(&entered);
    }
    each.header.function().blocks().into_iter().filter(|block| inside.contains(block)).collect()
}

fn lead_to_one_latch(module: &Module, each: &Loop, body: &[Block]) {
    let function = each.header.function();
    let [latch, leave] = [(); 2].map(|()| function.append_block(""));
    latch.move_after(*body.last().expect("a loop has a header"));
    leave.move_after(latch);

    // The exits of blocks that may also repeat stay as they are, so that LLVM can still count the iterations.
    let leaving: Vec<_> = body.iter().copied().filter(|block| !each.blocks.contains(block)).collect();
    let leaving =
        if leaving.iter().any(|block| block.instructions().into_iter().any(is_visible)) { leaving } else { Vec::new() };
    let (choice, mut targets) = (edit::variable(function, Type::i32()), vec![each.header]);
    let mut steps = FxHashMap::default();
    for from in each.latches.iter().chain(&leaving) {
        let end = from.terminator().expect("a block has a terminator");
        for (to, index) in end.successors().into_iter().zip(0..) {
            if to == each.header || leaving.contains(from) && !body.contains(&to) {
                let step = *steps.entry(to).or_insert_with(|| {
                    targets.extend((to != each.header).then_some(to));
                    let number = targets.iter().position(|&target| target == to).unwrap_or(0);
                    step_to(latch, end, choice, number)
                });
                end.set_successor(index, step);
            }
        }
    }

    let hints = each
        .latches
        .iter()
        .filter_map(|block| block.terminator())
        .filter_map(take_hints)
        .fold(None, |_, hints| Some(hints));
    let build = Builder::at_end(latch);
    build.locate(each.header.terminator());
    Primitive::Anchor.call(module, &build, &[]);
    let back = if let [_, first_exit, others @ ..] = &targets[..] {
        let chosen = build.load(Type::i32(), choice);
        let back = build.cond_br(build.icmp(LLVMIntEQ, chosen, Value::i32(0)), each.header, leave);
        build.seek_end(leave);
        let cases: Vec<_> = (2..).map(Value::i32).zip(others.iter().copied()).collect();
        build.switch(build.load(Type::i32(), choice), *first_exit, &cases);
        back
    } else {
        leave.erase();
        build.br(each.header)
    };
    back.set_metadata("llvm.loop", hints);
}

/// A block that notes where to go after the latch, and goes there.
fn step_to(latch: Block, like: Value, choice: Value, number: usize) -> Block {
    let step = latch.function().append_block("");
    step.move_before(latch);
    let build = Builder::at_end(step);
    build.locate(Some(like));
    build.store(Value::i32(number as i32), choice);
    build.br(latch);
    step
}

fn take_hints(branch: Value) -> Option<Value> {
    branch.metadata("llvm.loop").inspect(|_| branch.set_metadata("llvm.loop", None))
}

/// Whether another work-item could tell when `inst` runs.
fn is_visible(inst: Value) -> bool {
    inst.is(LLVMCall) || effects::pointer(inst).is_some_and(|pointer| !effects::root(pointer).is(LLVMAlloca))
}
