//! Finds the loops in which a work-item may wait for another, and lets the others run meanwhile.
//!
//! A loop waits if its exit depends on an atomic or volatile read inside it, through values, branches, memory or calls.

use rustc_hash::FxHashSet;
use weft_ir::cfg::Cfg;
use weft_ir::{Primitive, edit, effects};
use weft_llvm::names::*;
use weft_llvm::{Block, Builder, Machine, Module, Value};

/// What the loops of a module wait for, from the least demanding on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Waiting {
    #[default]
    Nothing,
    /// For a value that some other work-item will write.
    Value,
    /// For an exchange to succeed. The holder of the lock may be a neighbour.
    Lock,
}

/// Puts a `Yield` on the back edge of each loop that waits.
pub fn insert_yields(module: &Module, machine: &Machine) -> Result<Waiting, String> {
    let polling = polling_functions(module);
    let mut most = Waiting::Nothing;
    for function in module.definitions().into_iter().filter(|function| polling.contains(function)) {
        function.run_passes("sroa,lower-switch,fix-irreducible,unreachableblockelim,loop-simplify", Some(machine))?;
        let cfg = Cfg::new(function).ok_or("a loop still has several entries")?;
        let judge =
            |(header, repeat)| (header, repeat, Cycle { cfg: &cfg, header, repeat, polling: &polling }.waits_for());
        for (header, repeat, waiting) in cfg.loops().map(judge).collect::<Vec<_>>() {
            if let (Some(header), Some(latch), true) =
                (cfg.block(header), cfg.block(repeat - 1), waiting != Waiting::Nothing)
            {
                yield_on_edge(module, latch, header);
            }
            most = most.max(waiting);
        }
    }
    Ok(most)
}

/// Whether any loop waits. One that is not in canonical form is taken to.
pub fn may_wait(module: &Module) -> bool {
    let polling = polling_functions(module);
    let waits = |cfg: Cfg| {
        let judge = |(header, repeat)| Cycle { cfg: &cfg, header, repeat, polling: &polling }.waits_for();
        cfg.loops().map(judge).any(|waiting| waiting != Waiting::Nothing)
    };
    polling.iter().any(|&function| Cfg::new(function).is_none_or(waits))
}

fn polling_functions(module: &Module) -> FxHashSet<Value> {
    edit::with_callers(module.instructions().into_iter().filter(|&inst| effects::polls(inst)).map(Value::function))
}

fn yield_on_edge(module: &Module, latch: Block, header: Block) {
    let edge = header.function().append_block("");
    let build = Builder::at_end(edge);
    Primitive::Yield.call(module, &build, &[]);
    build.br(header);
    latch.terminator().inspect(|end| end.replace_operand(header.as_value(), edge.as_value()));
    for phi in header.phis() {
        let mut incoming: Vec<_> = phi.incoming().into_iter().filter(|&(_, from)| from != latch).collect();
        incoming.extend(phi.incoming_from(latch).map(|value| (value, edge)));
        phi.replace_and_erase(Builder::before(phi).phi(phi.ty(), &incoming));
    }
}

/// One loop: the nodes from `header` up to `repeat`.
struct Cycle<'a> {
    cfg: &'a Cfg,
    header: usize,
    repeat: usize,
    /// The functions that poll, themselves or through others.
    polling: &'a FxHashSet<Value>,
}

impl Cycle<'_> {
    fn waits_for(&self) -> Waiting {
        let blocks = (self.header..self.repeat).filter_map(|node| self.cfg.block(node));
        let instructions: Vec<_> = blocks.flat_map(Block::instructions).collect();
        if !instructions.iter().any(|&inst| self.polls(inst))
            || instructions.iter().any(|&inst| self.always_suspends_at(inst))
        {
            return Waiting::Nothing;
        }
        let writes: Vec<_> =
            instructions.into_iter().filter(|&inst| effects::writes(inst) && Primitive::of(inst).is_none()).collect();
        let tests = self.cfg.loop_controls(self.header).filter_map(|node| self.cfg.condition(node));
        let mut pending: Vec<_> = tests.filter(|&test| !retries(test)).collect();
        let (mut seen, mut most) = (FxHashSet::default(), Waiting::Nothing);
        while let Some(value) = pending.pop() {
            let Some(node) = self.node_of(value).filter(|_| seen.insert(value)) else { continue };
            if self.polls(value) {
                most = most.max(if may_take_a_lock(value) { Waiting::Lock } else { Waiting::Value });
                continue;
            }
            pending.extend(value.operands());
            if value.is(LLVMPHI) && node != self.header {
                pending.extend((self.cfg.nodes[node].scope..node).filter_map(|before| self.cfg.condition(before)));
            }
            if effects::writes(value) {
                pending.extend(self.tests_before(node));
            }
            if !value.is(LLVMStore) && effects::touches_memory(value) && Primitive::of(value).is_none() {
                pending.extend(writes.iter().filter(|&&write| may_overlap(value, write)));
            }
        }
        most
    }

    fn node_of(&self, value: Value) -> Option<usize> {
        let node = value.is_instruction().then(|| self.cfg.node_of(value.block()))??;
        (self.header..self.repeat).contains(&node).then_some(node)
    }

    fn polls(&self, inst: Value) -> bool {
        effects::polls(inst) || inst.callee().is_some_and(|callee| self.polling.contains(&callee))
    }

    fn always_suspends_at(&self, inst: Value) -> bool {
        let in_every_iteration =
            |node: usize| self.cfg.follows_scope(node) && self.cfg.nodes[node].scope <= self.header;
        Primitive::of(inst) == Some(Primitive::Barrier) && self.node_of(inst).is_some_and(in_every_iteration)
    }

    /// The conditions that decide whether `node` runs in an iteration.
    fn tests_before(&self, node: usize) -> impl Iterator<Item = Value> {
        let deciding = (self.header..node).filter(move |&before| self.cfg.nodes[before].post_dominator > node);
        deciding.filter_map(|before| self.cfg.condition(before)).filter(|&test| !retries(test))
    }
}

fn may_take_a_lock(poll: Value) -> bool {
    poll.is(LLVMCall)
        || poll.is(LLVMAtomicCmpXchg)
        || poll.is(LLVMAtomicRMW) && poll.atomic_op() == LLVMAtomicRMWBinOpXchg
}

/// Two arguments count as two objects here: nobody passes a polled value from one to the other.
fn may_overlap(a: Value, b: Value) -> bool {
    let (Some(a), Some(b)) = (effects::pointer(a), effects::pointer(b)) else { return true };
    let other_spaces = effects::address_space(a).zip(effects::address_space(b)).is_some_and(|(a, b)| a != b);
    let is_object = |root: Value| root.is_argument() || root.is(LLVMAlloca);
    let (a, b) = (effects::root(a), effects::root(b));
    let other_objects = is_object(a) && is_object(b) && a != b;
    !(other_spaces || other_objects)
}

/// Whether `test` asks if a compare-and-swap found the value that was last read. If not, another work-item has made
/// progress, and the next try may succeed without anyone's help.
fn retries(test: Value) -> bool {
    let result_of =
        |value: Value| value.is(LLVMExtractValue).then(|| value.operand(0)).filter(|swap| swap.is(LLVMAtomicCmpXchg));
    let compares = |a, b| result_of(test.operand(a)).filter(|swap| swap.operand(1) == test.operand(b));
    let is_equality = test.is(LLVMICmp) && matches!(test.int_predicate(), LLVMIntEQ | LLVMIntNE);
    let Some(swap) = (if is_equality { compares(0, 1).or_else(|| compares(1, 0)) } else { result_of(test) }) else {
        return false;
    };
    let expected = swap.operand(1);
    let reads_again =
        expected.is(LLVMLoad) && expected.operand(0) == swap.operand(0) && expected.block() == swap.block();
    reads_again || expected.is(LLVMPHI) && expected.operands().into_iter().any(|value| result_of(value) == Some(swap))
}
