//! Makes SVE's predicated instructions of masked loads and stores, gathers and scatters.
//!
//! A NEON register is the first 128 bits of an SVE one. Each predicate is off beyond those, so the code is right at
//! every vector length, and moving a value between the two kinds of register is free.

use weft_llvm::{Attribute, Builder, Slot, Type, Value};

use super::REGISTER_BITS;
use super::lanes::Indexed;

/// The longest register that the architecture allows.
const LONGEST_REGISTER_BYTES: u64 = 256;
/// The operand of `ptrue` for the first 16 elements. For 8 or fewer it is their number.
const FIRST_SIXTEEN: i32 = 9;

/// Comes after the optimiser, and lets instruction selection use SVE, which is among `features`.
pub fn lower(function: Value, features: &str) {
    function.add_attribute(Slot::Function, Attribute::string("target-features", features));
    for access in function.instructions().into_iter().filter_map(Access::of) {
        access.replace();
    }
}

/// The room in all frames for SVE's own registers, which LLVM leaves out of the sizes that it reports.
///
/// A prologue makes that room with `addvl r, r, #-n`, so this adds up each such `n`.
pub fn scalable_stack(object: &[u8]) -> u64 {
    const OPCODE_BITS: u32 = 0xffe0_f800;
    const ADDVL: u32 = 0x0420_5000;
    let registers_taken = |word: u32| {
        let (to, from, count) = (word & 31, word >> 16 & 31, word >> 5 & 63);
        if word & OPCODE_BITS == ADDVL && to == from && count >= 32 { u64::from(64 - count) } else { 0 }
    };
    let words = object.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes));
    words.map(registers_taken).sum::<u64>() * LONGEST_REGISTER_BYTES
}

/// A call of one of the four masked intrinsics.
struct Access {
    call: Value,
    intrinsic: String,
    stored: Option<Value>,
    /// One pointer, or a vector of them.
    address: Value,
    mask: Value,
    ty: Type,
}

impl Access {
    fn of(call: Value) -> Option<Self> {
        let intrinsic = call.called_intrinsic()?;
        let stored = match intrinsic.as_str() {
            "llvm.masked.load" | "llvm.masked.gather" => None,
            "llvm.masked.store" | "llvm.masked.scatter" => Some(call.operand(0)),
            _ => return None,
        };
        let (ty, first) = (stored.unwrap_or(call).ty(), u32::from(stored.is_some()));
        let is_regular =
            ty.count() > 1 && ty.count().is_power_of_two() && matches!(ty.element().bits(), 8 | 16 | 32 | 64);
        is_regular.then(|| Self {
            call,
            intrinsic,
            stored,
            address: call.operand(first),
            mask: call.operand(first + 1),
            ty,
        })
    }

    fn replace(&self) {
        let (build, bits) = (Builder::before(self.call), self.ty.element().bits());
        let is_scattered = self.address.ty().is_vector();
        let indexed = Indexed::of(&build, self.address).filter(|_| is_scattered);
        let address_bits = match indexed {
            Some(indexed) => indexed.index.ty().element().bits().max(u32::BITS),
            None if is_scattered => u64::BITS,
            None => 0,
        };
        let lanes = (REGISTER_BITS / bits.max(address_bits)).min(self.ty.count() as u32);
        let register = Register { build: &build, lanes };
        let pieces = |vector| weft_simd::rechunk(&build, vec![vector], lanes);
        let addresses: Vec<_> = match indexed {
            Some(indexed) => pieces(indexed.index).into_iter().map(|index| register.indexed(indexed, index)).collect(),
            None if is_scattered => pieces(self.address).into_iter().map(|piece| register.enter(piece)).collect(),
            None => {
                let offsets = (0..self.ty.count() as u32).step_by(lanes as usize).map(|lane| lane * bits / 8);
                offsets.map(|offset| build.offset(self.address, Value::i64(offset.into()))).collect()
            }
        };
        let on = pieces(build.sext(self.mask, self.mask.ty().with_scalar(register.lane())));
        let places = addresses.into_iter().zip(on.into_iter().map(|on| register.predicate(on)));

        let (words, in_memory) = (self.ty.with_scalar(Type::int(bits)), Type::int(bits).scalable_vector(lanes));
        let is_pointer = self.ty.element().is_ptr();
        let convert = |value, to| if is_pointer { build.pointer_cast(value, to) } else { build.bitcast(value, to) };
        let emit = |address: Value, args: &[Value]| build.intrinsic(&self.intrinsic, &[in_memory, address.ty()], args);
        if let Some(stored) = self.stored {
            for ((address, on), piece) in places.zip(pieces(convert(stored, words))) {
                let piece = register.enter(build.zext(piece, register.lane().vector(lanes)));
                emit(address, &[build.zext(piece, in_memory), address, on]);
            }
        } else {
            let load = |(address, on)| register.leave(emit(address, &[address, on, in_memory.zero()]));
            let joined = weft_simd::rechunk(&build, places.map(load).collect(), self.ty.count() as u32)[0];
            let (loaded, otherwise) = (convert(build.zext(joined, words), self.ty), self.call.operand(2));
            let keeps_others = !(otherwise.is_zero() || otherwise.is_undef());
            self.call.replace_uses(if keeps_others { build.select(self.mask, loaded, otherwise) } else { loaded });
        }
        self.call.erase();
    }
}

/// The first 128 bits of an SVE register, in some number of lanes. Narrower elements lie one in each lane.
struct Register<'a> {
    build: &'a Builder,
    lanes: u32,
}

impl Register<'_> {
    fn lane(&self) -> Type {
        Type::int(REGISTER_BITS / self.lanes)
    }

    /// `vector` fills a NEON register.
    fn enter(&self, vector: Value) -> Value {
        let ty = vector.ty().element().scalable_vector(self.lanes);
        self.build.intrinsic("llvm.vector.insert", &[ty, vector.ty()], &[ty.poison(), vector, Value::i64(0)])
    }

    fn leave(&self, loaded: Value) -> Value {
        let whole = self.build.zext(loaded, self.lane().scalable_vector(self.lanes));
        let ty = self.lane().vector(self.lanes);
        self.build.intrinsic("llvm.vector.extract", &[ty, whole.ty()], &[whole, Value::i64(0)])
    }

    fn indexed(&self, indexed: Indexed, index: Value) -> Value {
        let index = self.enter(indexed.extend(self.build, index, self.lane().vector(self.lanes)));
        indexed.at(self.build, indexed.extend(self.build, index, Type::i64().scalable_vector(self.lanes)))
    }

    /// `on` has all bits of a lane set or none.
    fn predicate(&self, on: Value) -> Value {
        let pattern = Value::i32(if self.lanes == 16 { FIRST_SIXTEEN } else { self.lanes as i32 });
        let first =
            self.build.intrinsic("llvm.aarch64.sve.ptrue", &[Type::i1().scalable_vector(self.lanes)], &[pattern]);
        if on == on.ty().ones() {
            return first;
        }
        let on = self.enter(on);
        self.build.intrinsic("llvm.aarch64.sve.cmpne", &[on.ty()], &[first, on, on.ty().zero()])
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_scalable_stack_is_what_prologues_take() {
        // `addvl sp, sp, #-3`, `addvl x9, x9, #-32`, `addvl sp, sp, #3` and `addvl x8, x29, #-1`.
        let code = [0x043f_57bf_u32, 0x0429_5409, 0x043f_507f, 0x043d_57e8].map(u32::to_le_bytes);
        assert_eq!(super::scalable_stack(code.as_flattened()), 35 * 256);
    }
}
