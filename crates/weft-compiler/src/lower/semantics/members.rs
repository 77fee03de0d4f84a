//! Makes an access to some members of a vector touch no others.
//!
//! For `v[i].x = 1` front ends load the whole vector, change one member and store it all, which undoes what another
//! work-item wrote to `v[i].y` meanwhile. Program binaries hold that form. Leaving out the store of a member that has
//! just been loaded is right in any program, so nothing needs to know what the source said.

use weft_ir::{Property, effects};
use weft_llvm::names::*;
use weft_llvm::{Builder, Module, Type, Value};

use super::undefined::member_index;

pub const NARROW_STORES: Property =
    Property::Forbids("the store writes back members that it did not change", |inst| Update::of(inst).is_some());

/// A store that writes back members of the vector that `load` read.
struct Update {
    load: Value,
    /// The indices of the other members.
    changed: Vec<Value>,
}

impl Update {
    fn of(store: Value) -> Option<Self> {
        let (vector, pointer) = store.is(LLVMStore).then(|| (store.operand(0), store.operand(1)))?;
        let is_edited = vector.is(LLVMInsertElement) || vector.is(LLVMShuffleVector);
        if !is_edited || !has_addressable_members(vector.ty()) || effects::root(pointer).is(LLVMAlloca) {
            return None;
        }
        let is_old =
            |load: Value| load.is(LLVMLoad) && load.ty() == vector.ty() && same_address(load.operand(0), pointer);
        let update = if vector.is(LLVMInsertElement) && is_old(vector.operand(0)) {
            Self { load: vector.operand(0), changed: vec![vector.operand(2)] }
        } else {
            let origins: Vec<_> = (0..vector.ty().count() as u32).map(|index| (index, origin(vector, index))).collect();
            let (_, (load, _)) = *origins.iter().find(|&&(index, (from, at))| at == index && is_old(from))?;
            let changed = origins.into_iter().filter(|&(index, origin)| origin != (load, index));
            Self { load, changed: changed.map(|(index, _)| Value::i32(index as i32)).collect() }
        };
        reaches_unchanged(update.load, store).then_some(update)
    }
}

pub fn narrow_stores(module: &Module) {
    let stores = module.instructions().into_iter().filter(|inst| inst.is(LLVMStore));
    for store in stores.collect::<Vec<_>>() {
        let Some(Update { load, changed }) = Update::of(store) else { continue };
        let (build, vector) = (Builder::before(store), store.operand(0));
        for index in changed {
            let is_inserted = vector.is(LLVMInsertElement) && vector.operand(2) == index;
            let member = if is_inserted { vector.operand(1) } else { extract(&build, vector, index) };
            let (address, align) = address_of_member(&build, store, index);
            build.store(member, address).set_alignment(align).set_volatile(store.is_volatile());
        }
        store.erase();
        // LLVM would keep a volatile load, and the sanitizer would see any.
        erase_if_unused(vector, load);
    }
}

/// Loads only the members that are used. It is for the sanitizer: otherwise a wide load does no harm, and is faster.
pub fn narrow_loads(module: &Module) {
    let loads =
        module.instructions().into_iter().filter(|inst| inst.is(LLVMLoad) && has_addressable_members(inst.ty()));
    for load in loads.filter(|load| !effects::root(load.operand(0)).is(LLVMAlloca)).collect::<Vec<_>>() {
        let [user] = load.users()[..] else { continue };
        if load.next() != Some(user) || user.operand(0) != load {
            continue;
        }
        let build = Builder::before(load);
        let member = |index| {
            let (address, align) = address_of_member(&build, load, index);
            build.load(load.ty().element(), address).set_alignment(align).set_volatile(load.is_volatile())
        };
        let is_own = |index: &i32| (0..load.ty().count() as i32).contains(index);
        let narrow = match user.opcode() {
            Some(LLVMExtractElement) => member(user.operand(1)),
            Some(LLVMShuffleVector) if user.ty() != load.ty() && user.shuffle_mask().iter().all(is_own) => {
                build.aggregate(user.ty(), user.shuffle_mask().into_iter().map(|index| member(Value::i32(index))))
            }
            _ => continue,
        };
        user.replace_and_erase(narrow);
        load.erase();
    }
}

fn has_addressable_members(ty: Type) -> bool {
    ty.is_vector() && ty.element().bits() >= 8 && ty.element().bits().is_power_of_two()
}

fn same_address(a: Value, b: Value) -> bool {
    let plain =
        |pointer: Value| std::iter::successors(Some(pointer), |&p| p.is(LLVMBitCast).then(|| p.operand(0))).last();
    plain(a) == plain(b)
}

/// The vector that member `index` of `vector` was copied from, and its index there.
fn origin(mut vector: Value, mut index: u32) -> (Value, u32) {
    loop {
        if vector.is(LLVMInsertElement) && vector.operand(2).as_uint().is_some_and(|at| at != u64::from(index)) {
            vector = vector.operand(0);
        } else if vector.is(LLVMShuffleVector)
            && let Ok(from) = u32::try_from(vector.shuffle_mask()[index as usize])
        {
            let length = vector.operand(0).ty().count() as u32;
            (vector, index) = (vector.operand(from / length), from % length);
        } else {
            return (vector, index);
        }
    }
}

fn extract(build: &Builder, vector: Value, index: Value) -> Value {
    let (from, at) = origin(vector, index.as_uint().expect("only an inserted member has a variable index") as u32);
    if from.is(LLVMInsertElement) && from.operand(2).is_constant() { from.operand(1) } else { build.extract(from, at) }
}

/// Whether the work-item itself writes no memory between the two.
fn reaches_unchanged(load: Value, store: Value) -> bool {
    let is_maths = |call: Value| {
        call.callee().is_some_and(Value::is_declaration)
            && call.ty().scalar().is_float()
            && !call.args().iter().any(|arg| arg.ty().is_ptr())
    };
    let mut after = std::iter::successors(load.next(), |inst| inst.next());
    after.find(|&inst| effects::writes(inst) && !is_maths(inst)) == Some(store)
}

/// The address of a member of the vector that `access` moves, and its alignment.
fn address_of_member(build: &Builder, access: Value, index: Value) -> (Value, u32) {
    let vector = if access.is(LLVMStore) { access.operand(0) } else { access };
    let (element, index) = (vector.ty().element(), member_index(build, index, vector));
    let offset = index.as_uint().unwrap_or(1) as u32 * (element.bits() / 8);
    let pointer = effects::pointer(access).expect("it is a load or a store");
    let address = build.inbounds_gep(element, pointer, &[build.zext(index, Type::i64())]);
    (address, 1 << (access.alignment() | offset).trailing_zeros())
}

/// Erases the edits that led from `load` to `vector`, and then the load, as far as nothing else uses them.
fn erase_if_unused(mut vector: Value, load: Value) {
    while !vector.is_used() && (vector.is(LLVMInsertElement) || vector.is(LLVMShuffleVector)) {
        let edited = vector.operand(0);
        vector.erase();
        vector = edited;
    }
    if !load.is_used() {
        load.erase();
    }
}
