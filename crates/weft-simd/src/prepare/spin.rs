//! Lets other work-items run while one waits in a loop for an atomic or volatile value to change.

use rustc_hash::FxHashSet;
use weft_llvm::names::*;
use weft_llvm::{Builder, Machine, Module, Value, space};

use crate::analysis::cfg::Cfg;
use crate::analysis::effects;
use crate::primitive::{self, Primitive};

fn polls(inst: Value) -> bool {
    let reads = matches!(inst.opcode(), Some(LLVMLoad | LLVMAtomicRMW | LLVMAtomicCmpXchg));
    reads
        && (inst.is_atomic() || inst.is_volatile())
        && effects::pointer(inst).and_then(effects::address_space) != Some(space::PRIVATE)
}

/// Puts a yield on the back edge of each loop whose exit depends on such a read inside it.
pub fn yield_in_spin_loops(module: &Module, function: Value, machine: &Machine) -> Result<(), String> {
    if !function.instructions().into_iter().any(polls) {
        return Ok(());
    }
    function.run_passes("sroa,lower-switch,fix-irreducible,unreachableblockelim,loop-simplify", Some(machine))?;
    let cfg = Cfg::new(function).ok_or("a loop still has several entries")?;
    let spinning: Vec<_> = cfg.loops().filter(|&(header, repeat)| spins(&cfg, header, repeat)).collect();
    for (header, repeat) in spinning {
        let (Some(header), Some(latch)) = (cfg.block(header), cfg.block(repeat - 1)) else { continue };
        let edge = function.append_block("");
        let build = Builder::at_end(edge);
        primitive::yield_now(module, &build);
        build.br(header);
        latch.terminator().inspect(|end| end.replace_operand(header.as_value(), edge.as_value()));
        for phi in header.phis() {
            let mut incoming: Vec<_> = phi.incoming().into_iter().filter(|&(_, from)| from != latch).collect();
            incoming.extend(phi.incoming_from(latch).map(|value| (value, edge)));
            phi.replace_and_erase(Builder::before(phi).phi(phi.ty(), &incoming));
        }
    }
    Ok(())
}

pub fn yields(function: Value) -> bool {
    primitive::calls_in(function).iter().any(|&(_, found)| found == Primitive::Yield)
}

fn spins(cfg: &Cfg, header: usize, repeat: usize) -> bool {
    let inside = |inst: Value| cfg.node_of(inst.block()).filter(|node| (header..repeat).contains(node));
    let waits = |node| {
        cfg.block(node).is_some_and(|block| {
            cfg.follows_scope(node)
                && cfg.nodes[node].scope <= header
                && block.instructions().into_iter().any(|inst| Primitive::of(inst) == Some(Primitive::Barrier))
        })
    };
    if (header..repeat).any(waits) {
        return false;
    }
    let mut work: Vec<_> =
        cfg.loop_controls(header).filter_map(|node| cfg.condition(node)).filter(|&test| !retries(test)).collect();
    let mut seen = FxHashSet::default();
    while let Some(value) = work.pop() {
        let Some(node) = value.is_instruction().then(|| inside(value)).flatten().filter(|_| seen.insert(value)) else {
            continue;
        };
        if polls(value) {
            return true;
        }
        work.extend(value.operands());
        if value.is(LLVMPHI) && node != header {
            work.extend((cfg.nodes[node].scope..node).filter_map(|before| cfg.condition(before)));
        }
    }
    false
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
