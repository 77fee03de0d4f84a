//! Makes x86's own gathers and scatters of those that have a scalar base and a 32-bit index.
//!
//! LLVM finds that form too, but only if no pass has moved or widened the address first. Otherwise it gathers through
//! vectors of pointers, half as many lanes at a time.

use weft_llvm::names::*;
use weft_llvm::{Builder, Type, Value};
use weft_simd::Unit;

struct Address {
    base: Value,
    /// Signed, 32 bits.
    index: Value,
    scale: i64,
}

pub fn lower(function: Value, unit: Unit) {
    let bits = unit.bits;
    for call in function.instructions() {
        let stored = match call.callee().and_then(Value::intrinsic_name).as_deref() {
            Some("llvm.masked.gather") if unit.gathers => None,
            Some("llvm.masked.scatter") if unit.scatters => Some(call.operand(0)),
            _ => continue,
        };
        let (ty, first) = (stored.unwrap_or(call).ty(), u32::from(stored.is_some()));
        let (element, lanes) = (ty.element(), ty.count() as u32);
        if element.is_ptr() || !matches!(element.bits(), 32 | 64) || element.bits() * lanes < bits {
            continue;
        }
        let build = Builder::before(call);
        let Some(address) = Address::of(&build, call.operand(first)) else { continue };
        let width = bits / element.bits();
        let piece = |number: u32| {
            let slice = |vector: Value| {
                build.shuffle(vector, vector, (number * width..(number + 1) * width).map(|at| at as i32))
            };
            let address = Address { index: slice(address.index), ..address };
            address.access(&build, element.vector(width), slice(call.operand(first + 1)), stored.map(slice))
        };
        let pieces: Vec<_> = (0..lanes / width).map(piece).collect();
        if stored.is_none() {
            call.replace_uses(weft_simd::rechunk(&build, pieces, lanes)[0]);
        }
        call.erase();
    }
}

impl Address {
    fn of(build: &Builder, pointers: Value) -> Option<Self> {
        let is_simple =
            pointers.is(LLVMGetElementPtr) && pointers.operand_count() == 2 && pointers.operand(0).ty().is_ptr();
        let source =
            is_simple.then(|| pointers.gep_source()).filter(|ty| ty.is_array() && ty.element() == Type::i8())?;
        let scale = Some(source.count() as i64).filter(|scale| matches!(scale, 1 | 2 | 4 | 8))?;
        let (base, wide) = (build.pointer_cast(pointers.operand(0), Type::ptr(0)), pointers.operand(1));
        let narrow = wide.ty().with_scalar(Type::i32());
        let fits =
            |lane| wide.const_member(lane).and_then(Value::as_int).is_some_and(|index| i32::try_from(index).is_ok());
        if (0..wide.ty().count() as u32).all(fits) {
            return Some(Self { base, index: build.sext(wide, narrow), scale });
        }
        let index = (wide.is(LLVMSExt) || wide.is(LLVMZExt)).then(|| wide.operand(0))?;
        Some(match index.ty().scalar().bits() {
            ..=32 if wide.is(LLVMSExt) => Self { base, index: build.sext(index, narrow), scale },
            ..32 => Self { base, index: build.zext(index, narrow), scale },
            // An unsigned index is a signed one from a base 2^31 elements on.
            32 => Self {
                base: build.offset(base, Value::i64(scale << 31)),
                index: build.xor(index, narrow.const_int(i32::MIN.into())),
                scale,
            },
            _ => return None,
        })
    }

    /// Moves one register, of type `ty`. Lanes that are off load zero.
    fn access(&self, build: &Builder, ty: Type, on: Value, stored: Option<Value>) -> Value {
        let (real, suffix) = if ty.element().bits() == 32 { (Type::float(), "ps") } else { (Type::double(), "pd") };
        let register = ty.with_scalar(real);
        // To LLVM these are opaque, so poison in a lane that is off would spoil the others.
        let (base, index) = (self.base, build.freeze(self.index));
        let loaded = match stored {
            Some(stored) => {
                let args =
                    [base, on, index, build.freeze(build.bitcast(stored, register)), Value::i32(self.scale as i32)];
                return build.intrinsic(&format!("llvm.x86.avx512.mask.scatter.d{suffix}.512"), &[], &args);
            }
            None if ty.count() as u32 * real.bits() == 512 => {
                let args = [register.zero(), base, index, on, Value::i32(self.scale as i32)];
                build.intrinsic(&format!("llvm.x86.avx512.mask.gather.d{suffix}.512"), &[], &args)
            }
            None => {
                let on = build.bitcast(build.sext(on, ty.with_scalar(Type::int(real.bits()))), register);
                let args = [register.zero(), base, index, on, Type::i8().const_int(self.scale)];
                build.intrinsic(&format!("llvm.x86.avx2.gather.d.{suffix}.256"), &[], &args)
            }
        };
        build.bitcast(loaded, ty)
    }
}
