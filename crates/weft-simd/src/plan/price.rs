//! What single instructions cost, and how long their chains take.

use rustc_hash::FxHashMap;
use weft_llvm::names::*;
use weft_llvm::{Layout, Value, space};

use crate::Unit;
use crate::analysis::cfg::Cfg;
use crate::analysis::effects;
use crate::primitive::Primitive;

/// About the instructions that a core looks ahead over, for work that does not wait.
const WINDOW: f64 = 160.0;

fn is_root(inst: Value) -> bool {
    inst.is(LLVMFDiv) || inst.callee().and_then(Value::intrinsic_name).is_some_and(|name| name == "llvm.sqrt")
}

/// The slots of an operation on one register.
pub fn operation(inst: Value) -> f64 {
    match inst.opcode() {
        Some(LLVMPHI | LLVMBitCast | LLVMFreeze | LLVMAddrSpaceCast | LLVMPtrToInt | LLVMIntToPtr | LLVMAlloca) => 0.0,
        Some(LLVMGetElementPtr | LLVMZExt | LLVMSExt | LLVMTrunc | LLVMExtractValue | LLVMInsertValue) => 0.3,
        Some(LLVMBr) => f64::from(inst.condition().is_some()),
        _ if effects::is_hint(inst) => 0.0,
        _ if effects::is_division(inst) => {
            if inst.operand(1).is_constant() {
                4.0
            } else {
                16.0
            }
        }
        _ if is_root(inst) => 10.0,
        Some(LLVMAtomicRMW | LLVMAtomicCmpXchg)
            if effects::pointer(inst).and_then(effects::address_space) == Some(space::LOCAL) =>
        {
            3.0
        }
        Some(LLVMAtomicRMW | LLVMAtomicCmpXchg) => 40.0,
        Some(LLVMCall) if !inst.callee().is_some_and(Value::is_intrinsic) => match Primitive::of(inst) {
            Some(Primitive::Barrier | Primitive::Yield) => 8.0,
            Some(_) => 0.0,
            None if inst.callee().is_some_and(Value::is_declaration) => 2.0,
            None => 100.0,
        },
        _ => 1.0,
    }
}

pub fn scalar(inst: Value, layout: Layout, unit: Unit) -> f64 {
    let ty = effects::accessed_type(inst);
    let bulk = inst.callee().and_then(Value::intrinsic_name).filter(|name| name.starts_with("llvm.mem"));
    let repeats = match ty {
        _ if bulk.is_some() => inst.operand(2).as_uint().map_or(32, |size| 2 * size.div_ceil(32)),
        _ if !ty.is_vector() || inst.is(LLVMInsertElement) => 1,
        _ if effects::is_division(inst) => ty.count(),
        _ => (layout.size(ty) * 8).div_ceil(unit.bits.into()),
    };
    operation(inst) * repeats as f64
}

fn cycles(inst: Value, in_vectors: bool) -> f64 {
    match inst.opcode() {
        Some(LLVMMul) if in_vectors || inst.ty().is_vector() => 10.0,
        Some(LLVMLoad) => 5.0,
        Some(LLVMStore) => 2.0,
        _ if is_root(inst) || effects::is_division(inst) => 14.0,
        Some(LLVMFAdd | LLVMFSub | LLVMFCmp | LLVMMul) => 3.0,
        Some(LLVMFMul | LLVMSIToFP | LLVMUIToFP | LLVMFPToSI | LLVMFPToUI | LLVMFPExt | LLVMFPTrunc) => 4.0,
        Some(LLVMCall) if inst.ty().scalar().is_float() => 4.0,
        _ => operation(inst).min(1.5),
    }
}

/// The least cycles that one pass takes through each loop, by header, and through the rest, at node 0.
pub struct Latencies(Vec<f64>);

/// When a value is ready: from the start of its pass, and from each of its loop's variables.
#[derive(Clone, Copy)]
struct Ready {
    owner: usize,
    from_start: f32,
    from_variable: [f32; VARIABLES],
}

/// A loop's further variables share these places, which can only lengthen its chains.
const VARIABLES: usize = 16;

impl Latencies {
    pub fn new(cfg: &Cfg, in_vectors: impl Fn(Value) -> bool) -> Self {
        let rare = super::rare_nodes(cfg);
        let mut ready: FxHashMap<Value, Ready> = FxHashMap::default();
        let (mut longest, mut counts) = (vec![0f64; cfg.nodes.len()], vec![0f64; cfg.nodes.len()]);
        let mut reloads = vec![(false, false); cfg.nodes.len()];
        for (node, block) in cfg.blocks().filter(|&(node, _)| !rare[node]) {
            let owner = cfg.nodes[node].in_loop.unwrap_or(0);
            for (position, inst) in block.instructions().into_iter().enumerate() {
                let mut own = Ready { owner, from_start: 0.0, from_variable: [f32::NEG_INFINITY; VARIABLES] };
                if inst.is(LLVMPHI) && node == owner {
                    own.from_variable[position % VARIABLES] = 0.0;
                }
                for input in
                    inst.operands().iter().filter_map(|operand| ready.get(operand)).filter(|r| r.owner == owner)
                {
                    own.from_start = own.from_start.max(input.from_start);
                    own.from_variable
                        .iter_mut()
                        .zip(input.from_variable)
                        .for_each(|(own, input)| *own = own.max(input));
                }
                let delay = cycles(inst, in_vectors(inst)) as f32;
                own.from_variable.iter_mut().chain([&mut own.from_start]).for_each(|time| *time += delay);
                ready.insert(inst, own);
                longest[owner] = longest[owner].max(own.from_start.into());
                counts[owner] += 1.0;
                if effects::pointer(inst).and_then(effects::address_space) == Some(space::PRIVATE) {
                    *if inst.is(LLVMStore) { &mut reloads[owner].0 } else { &mut reloads[owner].1 } = true;
                }
            }
        }
        let floor = |node: usize| {
            let phis = cfg.block(node).map(|block| block.phis()).unwrap_or_default();
            let around = |(position, phi): (usize, Value)| {
                let next = phi.operands().into_iter().filter_map(|value| ready.get(&value)).filter(|r| r.owner == node);
                next.fold(0f32, |most, next| most.max(next.from_variable[position % VARIABLES]))
            };
            let recurrence = f64::from(phis.into_iter().enumerate().map(around).fold(0.0, f32::max));
            // A private array that a loop both reads and writes often carries a chain too.
            let exposed = if reloads[node] == (true, true) && node > 0 { 0.5 } else { 0.0 };
            recurrence.max(longest[node] * (counts[node] / WINDOW).clamp(exposed, 1.0))
        };
        Self((0..cfg.nodes.len()).map(floor).collect())
    }

    pub fn floor(&self, header: usize) -> f64 {
        self.0[header]
    }
}
