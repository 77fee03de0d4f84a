//! The stack arrays through which the scalar loops and the vector function pass a value for each iteration.

use weft_llvm::{Builder, Type, Value};

/// The iterations that the arrays hold: one for each bit of a word.
pub const CHUNK: u32 = 64;
/// Narrower integers are kept as this, which vectors store best.
const LEAST_BITS: u32 = 32;

/// Whether values of this type can be kept.
pub fn holds(ty: Type) -> bool {
    let member = ty.scalar();
    member.is_int() && member.bits() <= LEAST_BITS || matches!(member.bits(), 32 | 64)
}

fn stored_type(member: Type) -> Type {
    if member.bits() < LEAST_BITS { Type::int(LEAST_BITS) } else { member }
}

/// The place of one value. Each member of a vector has an array of its own.
#[derive(Clone, Copy)]
pub struct Column {
    ty: Type,
    offset: u64,
}

#[derive(Default)]
pub struct Scratch {
    pub bytes: u64,
}

impl Scratch {
    pub fn add(&mut self, ty: Type) -> Column {
        let column = Column { ty, offset: self.bytes };
        self.bytes += u64::from(column.members()) * column.array_bytes();
        column
    }
}

impl Column {
    fn members(self) -> u32 {
        if self.ty.is_vector() { self.ty.count() as u32 } else { 1 }
    }

    fn array_bytes(self) -> u64 {
        (CHUNK * stored_type(self.ty.scalar()).bits() / 8).into()
    }

    /// Of one member, for the iteration `index` of the chunk.
    pub fn address(self, build: &Builder, scratch: Value, member: u32, index: Value) -> Value {
        let array = build.offset(scratch, Value::i64((self.offset + u64::from(member) * self.array_bytes()) as i64));
        build.gep(stored_type(self.ty.scalar()), array, &[build.zext(index, Type::i64())])
    }

    pub fn store(self, build: &Builder, scratch: Value, index: Value, value: Value) {
        for member in 0..self.members() {
            let scalar = if self.ty.is_vector() { build.extract(value, member) } else { value };
            let stored = if scalar.ty().is_int() { build.zext(scalar, stored_type(scalar.ty())) } else { scalar };
            build.store(stored, self.address(build, scratch, member, index));
        }
    }

    pub fn load(self, build: &Builder, scratch: Value, index: Value) -> Value {
        let ty = self.ty.scalar();
        let load = |member| {
            let stored = build.load(stored_type(ty), self.address(build, scratch, member, index));
            if ty.is_int() { build.zext(stored, ty) } else { stored }
        };
        if self.ty.is_vector() { build.aggregate(self.ty, (0..self.members()).map(load)) } else { load(0) }
    }
}
