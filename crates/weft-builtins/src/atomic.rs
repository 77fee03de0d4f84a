//! Atomic functions and fences, as LLVM instructions.
//!
//! An instruction needs its order and scope as constants, which OpenCL C passes as arguments. So each call is replaced
//! where it stands, and an order or a scope that is not constant there becomes the strongest.

use weft_llvm::names::*;
use weft_llvm::space::{GENERIC, LOCAL, PRIVATE};
use weft_llvm::{AtomicOp, Builder, Ordering, Type, Value};

use crate::{Device, Param, Scalar, Signature};

/// A family of overloads of one atomic function.
pub struct Atomic {
    operation: Operation,
    /// The types of the arguments before the orders and the scope.
    operands: Vec<Type>,
    /// The number of all arguments.
    arity: usize,
    /// Whether it is one of OpenCL 1.x, which has no orders.
    is_legacy: bool,
    /// What the pointer points to.
    object: Type,
}

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Initialise,
    Load,
    Store,
    /// Without an operand, the operand is 1.
    Update(AtomicOp),
    /// Takes the expected value, and returns the old one.
    Swap,
    /// Takes a pointer to the expected value, and returns whether it was found.
    CompareExchange,
    TestAndSet,
    /// With an order, if the name implies one.
    Fence(Option<Ordering>),
}

#[derive(Clone, Copy)]
enum Scope {
    WorkGroup,
    Device,
    System,
}

/// The metadata on an update by a function of OpenCL 1.x, for a CPU whose relaxed order is weaker than programs expect.
pub const LEGACY_ATOMIC: &str = "weft.legacy";

const LOCAL_MEM_FENCE: i64 = 1;

fn update(name: &str, scalar: Scalar) -> Option<Operation> {
    let (float, signed) = (scalar.is_float(), scalar.is_signed());
    Some(Operation::Update(match name {
        "add" if float => LLVMAtomicRMWBinOpFAdd,
        "sub" if float => LLVMAtomicRMWBinOpFSub,
        "min" if float => LLVMAtomicRMWBinOpFMin,
        "max" if float => LLVMAtomicRMWBinOpFMax,
        _ if float => return None,
        "add" => LLVMAtomicRMWBinOpAdd,
        "sub" => LLVMAtomicRMWBinOpSub,
        "min" if signed => LLVMAtomicRMWBinOpMin,
        "max" if signed => LLVMAtomicRMWBinOpMax,
        "min" => LLVMAtomicRMWBinOpUMin,
        "max" => LLVMAtomicRMWBinOpUMax,
        "and" => LLVMAtomicRMWBinOpAnd,
        "or" => LLVMAtomicRMWBinOpOr,
        "xor" => LLVMAtomicRMWBinOpXor,
        _ => return None,
    }))
}

/// The operation, and the number of its operands after the pointer.
fn legacy_operation(name: &str, scalar: Scalar) -> Option<(Operation, usize)> {
    Some(match name {
        "inc" => (update("add", scalar).filter(|_| !scalar.is_float())?, 0),
        "dec" => (update("sub", scalar).filter(|_| !scalar.is_float())?, 0),
        "xchg" => (Operation::Update(LLVMAtomicRMWBinOpXchg), 1),
        "cmpxchg" => (Operation::Swap, 2),
        _ => (update(name, scalar)?, 1),
    })
}

/// The operation, and the number of its operands after the pointer.
fn c11_operation(name: &str, scalar: Scalar) -> Option<(Operation, usize)> {
    Some(match name.strip_suffix("_explicit").unwrap_or(name) {
        "init" => (Operation::Initialise, 1),
        "load" => (Operation::Load, 0),
        "store" => (Operation::Store, 1),
        "flag_clear" => (Operation::Store, 0),
        "flag_test_and_set" if !scalar.is_float() => (Operation::TestAndSet, 0),
        "exchange" => (Operation::Update(LLVMAtomicRMWBinOpXchg), 1),
        "compare_exchange_strong" | "compare_exchange_weak" => (Operation::CompareExchange, 2),
        name => (update(name.strip_prefix("fetch_")?, scalar)?, 1),
    })
}

/// Reads a `memory_order`.
fn ordering(order: Option<&Value>) -> Ordering {
    match order.and_then(|order| order.as_int()) {
        Some(0) => LLVMAtomicOrderingMonotonic,
        Some(1 | 2) => LLVMAtomicOrderingAcquire,
        Some(3) => LLVMAtomicOrderingRelease,
        Some(4) => LLVMAtomicOrderingAcquireRelease,
        _ => LLVMAtomicOrderingSequentiallyConsistent,
    }
}

/// LLVM refuses a load that releases and a store that acquires.
fn only(half: Ordering, order: Ordering) -> Ordering {
    if order == LLVMAtomicOrderingMonotonic || order == half { order } else { LLVMAtomicOrderingSequentiallyConsistent }
}

impl Scope {
    /// Reads a `memory_scope`.
    fn of(scope: Option<&Value>) -> Self {
        match scope.map(|scope| scope.as_int()) {
            Some(Some(0 | 1 | 4)) => Self::WorkGroup,
            None | Some(Some(2)) => Self::Device,
            _ => Self::System,
        }
    }

    fn name(self, device: Device) -> &'static str {
        match (self, device) {
            // One thread runs a whole work-group.
            (Self::WorkGroup, Device::Cpu) => "singlethread",
            (Self::WorkGroup, Device::Gpu) => "block",
            (Self::Device, Device::Gpu) => "device",
            _ => "",
        }
    }
}

/// Clang makes the pointer generic to call the function; the instruction is better off without.
fn in_own_space(pointer: Value) -> Value {
    let is_cast = pointer.ty().address_space() == GENERIC && pointer.opcode() == Some(LLVMAddrSpaceCast);
    if is_cast { pointer.operand(0) } else { pointer }
}

impl Atomic {
    pub fn find(signature: &Signature) -> Option<Self> {
        let arity = signature.params.len();
        let fence = |order| {
            let (operation, object) = (Operation::Fence(order), Type::i32());
            (arity > 0).then(|| Self { operation, operands: vec![object], arity, is_legacy: false, object })
        };
        let name = match signature.name.as_str() {
            "atomic_work_item_fence" => return fence(None),
            "mem_fence" => return fence(Some(LLVMAtomicOrderingAcquireRelease)),
            "read_mem_fence" => return fence(Some(LLVMAtomicOrderingAcquire)),
            "write_mem_fence" => return fence(Some(LLVMAtomicOrderingRelease)),
            name => name.strip_prefix("atomic_").or_else(|| name.strip_prefix("atom_"))?,
        };
        let Param::Pointer(_, pointee) = signature.params.first()? else { return None };
        let (scalar, is_legacy, (operation, count)) = match **pointee {
            Param::Scalar(scalar) => (scalar, true, legacy_operation(name, scalar)?),
            Param::Atomic(scalar) => (scalar, false, c11_operation(name, scalar)?),
            _ => return None,
        };
        let object = Param::Scalar(scalar).llvm_type().filter(|ty| ty.bits() >= 8)?;
        let operands: Vec<_> = signature.params.get(..=count)?.iter().map(Param::llvm_type).collect::<Option<_>>()?;
        let fits = |(index, ty): (usize, &Type)| match (index, operation) {
            (0, _) | (1, Operation::CompareExchange) => ty.is_ptr(),
            _ => *ty == object,
        };
        operands.iter().enumerate().all(fits).then_some(Self { operation, operands, arity, is_legacy, object })
    }

    /// Replaces the calls of `function`, and erases it. Returns false if its type or a use does not fit its symbol.
    pub fn replace(&self, function: Value, device: Device) -> bool {
        let (ty, calls) = (function.value_type(), function.calls());
        let fits_result = match self.operation {
            Operation::Initialise | Operation::Store | Operation::Fence(_) => ty.result().is_void(),
            Operation::CompareExchange | Operation::TestAndSet => ty.result().is_int(),
            Operation::Load | Operation::Update(_) | Operation::Swap => ty.result() == self.object,
        };
        let fits_params = ty.params().len() == self.arity && ty.params().starts_with(&self.operands);
        let only_called = calls.len() == function.users().len() && calls.iter().all(|call| call.called_type() == ty);
        if !(fits_result && fits_params && only_called) {
            return false;
        }
        for call in calls {
            match self.emit(call, device) {
                Some(result) => call.replace_and_erase(result),
                None => call.erase(),
            }
        }
        function.erase();
        true
    }

    /// The orders for success and failure, and the scope.
    fn constraints(&self, rest: &[Value], device: Device) -> (Ordering, Ordering, Scope) {
        if self.is_legacy {
            // Programs build locks from exchanges and forget the fences, which cost an x86 exchange nothing.
            let exchanges = matches!(self.operation, Operation::Swap | Operation::Update(LLVMAtomicRMWBinOpXchg));
            let order = if exchanges && device == Device::Cpu { ordering(None) } else { LLVMAtomicOrderingMonotonic };
            (order, order, Scope::Device)
        } else if self.operation == Operation::CompareExchange {
            (ordering(rest.first()), only(LLVMAtomicOrderingAcquire, ordering(rest.get(1))), Scope::of(rest.get(2)))
        } else {
            (ordering(rest.first()), ordering(None), Scope::of(rest.get(1)))
        }
    }

    /// Emits the instructions before `call`, and returns its result.
    fn emit(&self, call: Value, device: Device) -> Option<Value> {
        let (build, args) = (Builder::before(call), call.args());
        let (operands, rest) = args.split_at(self.operands.len());
        let (order, failure, scope) = self.constraints(rest, device);
        if let Operation::Fence(implied) = self.operation {
            let order = implied.unwrap_or(order);
            let scope = if operands[0].as_int() == Some(LOCAL_MEM_FENCE) { Scope::WorkGroup } else { scope };
            if order != LLVMAtomicOrderingMonotonic {
                build.fence(order).set_sync_scope(scope.name(device));
            }
            return None;
        }

        let pointer = in_own_space(operands[0]);
        let scope = if pointer.ty().address_space() == LOCAL { Scope::WorkGroup } else { scope }.name(device);
        let operand = |default| operands.get(1).copied().unwrap_or_else(|| self.object.const_int(default));
        let swap = |expected, new| {
            let bits = |value| build.bitcast(value, Type::int(self.object.bits()));
            let pair = build.cmpxchg(pointer, bits(expected), bits(new), order, failure).set_sync_scope(scope);
            (build.bitcast(build.extract(pair, 0), self.object), pair)
        };
        match self.operation {
            Operation::Initialise => {
                build.store(operand(0), pointer);
                None
            }
            Operation::Store => {
                let order = only(LLVMAtomicOrderingRelease, order);
                build.store(operand(0), pointer).set_ordering(order).set_sync_scope(scope);
                None
            }
            Operation::Load => {
                let order = only(LLVMAtomicOrderingAcquire, order);
                Some(build.load(self.object, pointer).set_ordering(order).set_sync_scope(scope))
            }
            Operation::Update(op) => {
                let update = build.atomic_rmw(op, pointer, operand(1), order).set_sync_scope(scope);
                let is_marked = self.is_legacy && device == Device::Cpu;
                update.set_metadata(LEGACY_ATOMIC, is_marked.then(|| Value::md_node(&[])));
                Some(update)
            }
            Operation::TestAndSet => {
                let old = build.atomic_rmw(LLVMAtomicRMWBinOpXchg, pointer, operand(1), order).set_sync_scope(scope);
                Some(build.zext(build.icmp(LLVMIntNE, old, self.object.zero()), call.ty()))
            }
            Operation::Swap => Some(swap(operands[1], operands[2]).0),
            Operation::CompareExchange => {
                let expected = in_own_space(operands[1]);
                let (old, pair) = swap(build.load(self.object, expected), operands[2]);
                let found = build.extract(pair, 1);
                store_unless(found, old, expected, call);
                Some(Builder::before(call).zext(found, call.ty()))
            }
            Operation::Fence(_) => None,
        }
    }
}

/// Stores before `call`. After a success the place holds `value` already, but others may own it by then.
fn store_unless(found: Value, value: Value, place: Value, call: Value) {
    if place.ty().address_space() == PRIVATE {
        Builder::before(call).store(value, place);
        return;
    }
    let head = call.block().split_off_head(call);
    let (rest, missed) = (call.block(), call.function().append_block(""));
    missed.move_after(head);
    head.terminator().inspect(|branch| branch.erase());
    Builder::at_end(head).cond_br(found, rest, missed);
    let build = Builder::at_end(missed);
    build.locate(Some(call));
    build.store(value, place);
    build.br(rest);
}
