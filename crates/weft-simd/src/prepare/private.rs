//! Moves stack variables into private memory.
//!
//! A variable that is only loaded from and stored to is interleaved: the same element of all lanes lies side by side,
//! so a uniform index gives a plain vector access. Its pointers keep their arithmetic, on an address that is the same
//! in every lane, and only accesses translate it. Any other variable has a copy for each lane.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_ir::{Primitive, effects};
use weft_llvm::names::*;
use weft_llvm::{Attribute, Builder, Layout, Module, Slot, Type, Value};

use crate::PRIVATE_ALIGN;
use crate::analysis::access::is_element;
use crate::analysis::primitive::waits_in;

/// Marks the accesses that [`interleave`] has changed.
const INTERLEAVED: &str = "weft.interleaved";
/// Where the shared addresses start, away from null.
const ORIGIN: u64 = 1 << 20;
/// Offsets into interleaved variables must fit 31 bits, after multiplying by the lanes.
const MAX_INTERLEAVED: u64 = 1 << 22;
/// The most bytes of variables that the scalar path leaves on the stack.
const MAX_STACK: u64 = 64 << 10;

/// The private memory of one work-item.
#[derive(Clone, Copy, Default)]
pub struct Private(u64);

impl Private {
    pub fn bytes(self, lanes: u32) -> u64 {
        self.0.saturating_mul(lanes.into()).checked_next_multiple_of(PRIVATE_ALIGN).unwrap_or(u64::MAX)
    }

    /// Makes room, and gives its offset and padded size.
    fn place(&mut self, layout: Layout, alloca: Value, align: u64) -> (u64, u64) {
        let align = u64::from(alloca.alignment()).max(align);
        let (offset, size) = (self.0.next_multiple_of(align), size(layout, alloca).next_multiple_of(align));
        self.0 = offset + size;
        (offset, size)
    }
}

fn size(layout: Layout, alloca: Value) -> u64 {
    layout.size(alloca.allocated_type()).saturating_mul(alloca.operand(0).as_uint().unwrap_or(1)).min(1 << 48)
}

fn allocas(function: Value) -> Vec<Value> {
    function.instructions().into_iter().filter(|inst| inst.is(LLVMAlloca)).collect()
}

/// Rounds `pointer` up, for a variable that asks for more than private memory has.
fn realign(build: &Builder, pointer: Value, alloca: Value) -> Value {
    if u64::from(alloca.alignment()) <= PRIVATE_ALIGN {
        return pointer;
    }
    let short = build.sub(Value::i64(0), build.pointer_cast(pointer, Type::i64()));
    build.offset(pointer, build.and(short, Value::i64(i64::from(alloca.alignment()) - 1)))
}

fn slack(alloca: Value) -> u64 {
    Some(u64::from(alloca.alignment())).filter(|&align| align > PRIVATE_ALIGN).unwrap_or(0)
}

fn fits_stack(layout: Layout, allocas: &[Value]) -> bool {
    allocas.iter().map(|&alloca| size(layout, alloca) + slack(alloca)).sum::<u64>() <= MAX_STACK
}

fn replace(alloca: Value, with: Value) {
    alloca.users().into_iter().filter(|&user| effects::is_hint(user)).for_each(Value::erase);
    alloca.replace_and_erase(with);
}

/// For the scalar path: moves all variables, or only if they are too large for the stack. Returns the bytes used.
pub fn off_stack(module: &Module, function: Value, all: bool) -> u64 {
    let (layout, allocas, mut private) = (module.layout(), allocas(function), Private::default());
    if all || !fits_stack(layout, &allocas) {
        for alloca in allocas {
            let (offset, _) = private.place(layout, alloca, 1);
            private.0 += slack(alloca);
            let build = Builder::before(alloca);
            let start = build.offset(Primitive::Private.call(module, &build, &[]), Value::i64(offset as i64));
            replace(alloca, realign(&build, start, alloca));
        }
    }
    private.bytes(1)
}

/// For the scalar path under a debugger, which finds variables only on the stack: they stay there, and each work-item
/// saves its values while it waits. Returns the bytes used.
pub fn swap_at_waits(module: &Module, function: Value) -> u64 {
    let (layout, allocas, mut private) = (module.layout(), allocas(function), Private::default());
    let waits = waits_in(function);
    if waits.is_empty() || !fits_stack(layout, &allocas) {
        return off_stack(module, function, !waits.is_empty());
    }
    for alloca in allocas {
        alloca.users().into_iter().filter(|&user| effects::is_hint(user)).for_each(Value::erase);
        let (offset, bytes) = (private.place(layout, alloca, 1).0, Value::i64(size(layout, alloca) as i64));
        let saved =
            |build: &Builder| build.offset(Primitive::Private.call(module, build, &[]), Value::i64(offset as i64));
        for &(wait, _) in &waits {
            let (before, after) = (Builder::before(wait), Builder::after(wait));
            // Or a breakpoint on the next line would stop before the values are back.
            after.locate(Some(wait));
            before.memcpy(saved(&before), alloca, bytes, 1);
            after.memcpy(alloca, saved(&after), bytes, 1);
        }
    }
    private.bytes(1)
}

/// Gives each `byval` argument a variable, so that each lane has a copy of its own to change.
pub fn copy_by_value_arguments(module: &Module, function: Value) {
    for (param, slot) in function.params().into_iter().zip((0..).map(Slot::Param)) {
        let Some(ty) = function.attribute(slot, "byval").map(Attribute::as_type) else { continue };
        let natural = module.layout().align(ty);
        let align = function.attribute(slot, "align").map_or(natural, |align| align.as_number() as u32);
        let copy = weft_ir::edit::variable(function, ty).set_alignment(align.max(natural));
        let build = Builder::after(copy);
        param.replace_uses(build.pointer_cast(copy, param.ty()));
        build.memcpy(copy, param, Value::i64(module.layout().size(ty) as i64), align);
        ["byval", "readnone", "writeonly"].into_iter().for_each(|name| function.remove_attribute(slot, name));
    }
}

/// Variables whose pointers meet in a phi or a `select`, and so need one layout.
#[derive(Default)]
struct Class {
    allocas: Vec<Value>,
    accesses: Vec<Value>,
    escapes: bool,
}

/// For the vector path: moves all variables.
pub fn spread(module: &Module, function: Value) -> Private {
    let (layout, mut private) = (module.layout(), Private::default());
    let mut seen = FxHashSet::default();
    let classes: Vec<_> = allocas(function).into_iter().map(|alloca| Class::around(alloca, &mut seen)).collect();
    let mut granules = FxHashMap::default();
    for class in &classes {
        let total = class.allocas.iter().map(|&alloca| size(layout, alloca)).sum::<u64>();
        let granule = class.granule().filter(|_| private.0 + total < MAX_INTERLEAVED);
        for &alloca in &class.allocas {
            let (offset, size) = private.place(layout, alloca, granule.unwrap_or(1));
            let build = Builder::before(alloca);
            let pointer = if granule.is_some() {
                Value::i64((ORIGIN + offset) as i64).const_cast(alloca.ty())
            } else {
                private.0 += slack(alloca);
                let number = |call| build.zext(call, Type::i64());
                let start = build.mul(number(Primitive::Lanes.call(module, &build, &[])), Value::i64(offset as i64));
                let own = build.mul(number(Primitive::Lane.call(module, &build, &[])), Value::i64(size as i64));
                let start = realign(&build, build.offset(Primitive::Private.call(module, &build, &[]), start), alloca);
                build.offset(start, own)
            };
            replace(alloca, pointer);
        }
        granules.extend(granule.iter().flat_map(|&granule| class.accesses.iter().map(move |&at| (at, granule))));
    }
    for access in function.instructions() {
        granules.get(&access).inspect(|&&granule| interleave(module, access, granule));
    }
    private
}

/// Points `access` at this lane's copy of the element.
fn interleave(module: &Module, access: Value, granule: u64) {
    let (build, position) = (Builder::before(access), u32::from(access.is(LLVMStore)));
    let size = effects::accessed_type(access).bits() / 8;
    let address = build.zext(integer(module, &build, access.operand(position), 8), Type::i32());
    let offset = build.sub(address, Value::i32(ORIGIN as i32));
    let within = build.and(offset, Value::i32((granule as i32 - 1) & -(size as i32)));
    let within = if granule == size.into() { Value::i32(0) } else { within };
    let row = build.mul(build.sub(offset, within), Primitive::Lanes.call(module, &build, &[])).set_no_wrap(true, true);
    let own = build.mul(Primitive::Lane.call(module, &build, &[]), Value::i32(granule as i32)).set_no_wrap(true, true);
    let bytes = build.add(build.add(row, within).set_no_wrap(true, true), own).set_no_wrap(true, true);
    access.set_operand(
        position,
        build.offset(Primitive::Private.call(module, &build, &[]), build.sext(bytes, Type::i64())),
    );
    access.set_alignment(size).set_volatile(false);
    access.set_metadata(INTERLEAVED, Some(Value::md_node(&[])));
}

/// Whether `access` is to an interleaved variable, so that the elements beside its lane's are the other lanes'.
pub fn is_interleaved(access: Value) -> bool {
    access.metadata(INTERLEAVED).is_some()
}

/// `pointer` as a number, with its nearest arithmetic redone on integers, where LLVM folds it better.
fn integer(module: &Module, build: &Builder, pointer: Value, depth: u32) -> Value {
    match pointer.opcode() {
        Some(LLVMAddrSpaceCast) => integer(module, build, pointer.operand(0), depth),
        Some(LLVMIntToPtr) => pointer.operand(0),
        Some(LLVMGetElementPtr) if depth > 0 => {
            let (offset, terms) = effects::gep_terms(pointer, module.layout());
            let start = build.add(integer(module, build, pointer.operand(0), depth - 1), Value::i64(offset));
            let term = |(index, scale)| build.mul(build.sext(index, Type::i64()), Value::i64(scale));
            terms.into_iter().map(term).fold(start, |sum, term| build.add(sum, term))
        }
        _ => build.pointer_cast(pointer, Type::i64()),
    }
}

impl Class {
    /// Follows pointers both ways from `alloca`. Empty if an earlier class has it.
    fn around(alloca: Value, seen: &mut FxHashSet<Value>) -> Self {
        let (mut class, mut work) = (Self::default(), vec![alloca]);
        while let Some(pointer) = work.pop() {
            if pointer.is_undef() || pointer.is_constant() && pointer.is_zero() {
                continue;
            }
            let inputs = match pointer.opcode().filter(|_| pointer.is_instruction() && pointer.ty().is_ptr()) {
                Some(LLVMAlloca) => Vec::new(),
                Some(LLVMGetElementPtr | LLVMAddrSpaceCast | LLVMFreeze) => vec![pointer.operand(0)],
                Some(LLVMSelect) => vec![pointer.operand(1), pointer.operand(2)],
                Some(LLVMPHI) => pointer.operands(),
                _ => {
                    class.escapes = true;
                    continue;
                }
            };
            if !seen.insert(pointer) {
                continue;
            }
            work.extend(inputs);
            class.allocas.extend(pointer.is(LLVMAlloca).then_some(pointer));
            for user in pointer.users() {
                match user.opcode() {
                    Some(LLVMGetElementPtr | LLVMAddrSpaceCast | LLVMFreeze | LLVMSelect | LLVMPHI) => work.push(user),
                    Some(LLVMLoad) => class.accesses.push(user),
                    Some(LLVMStore) if user.operand(0) != pointer => class.accesses.push(user),
                    Some(LLVMICmp) => work.extend(user.operands()),
                    _ => class.escapes = true,
                }
            }
        }
        class
    }

    /// The bytes of one lane that stay together, if no access would straddle them.
    fn granule(&self) -> Option<u64> {
        let size = |&access: &Value| {
            let ty = effects::accessed_type(access);
            (is_element(ty) && access.alignment() >= ty.bits() / 8 && !access.is_atomic()).then_some(ty.bits() / 8)
        };
        let largest = self.accesses.iter().try_fold(1, |largest, access| Some(size(access)?.max(largest)))?;
        (!self.escapes).then_some(largest.into())
    }
}
