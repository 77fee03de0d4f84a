//! Makes a scalar access for each lane, of the gathers and scatters that the unit lacks.
//!
//! LLVM would compute the addresses as vectors of 64 bits. The integer units are idle in vector code, so here each
//! lane's address is made there, from its narrow index.

use weft_llvm::names::*;
use weft_llvm::{Builder, Slot, Type, Value};
use weft_simd::Unit;

use super::lanes::{Indexed, splat_of};

/// The narrowest element that SVE gathers without wasting its lanes.
const NARROWEST_GATHERED: u32 = 32;
/// The lanes of a mask that move to an integer register together, and the bits of each there.
const MASK_LANES: u32 = 4;
const MASK_LANE_BITS: u32 = 16;

/// Before the optimiser, which can then simplify the addresses. It leaves those whose idle lanes point at a sink:
/// LLVM would keep the sink in a register, and branch on each lane.
pub fn expand_unmasked(function: Value, unit: Unit) {
    expand_where(function, unit, |pointers| !pointers.is(LLVMSelect));
}

pub fn expand_all(function: Value, unit: Unit) {
    expand_where(function, unit, |_| true);
}

fn expand_where(function: Value, unit: Unit, is_wanted: fn(Value) -> bool) {
    for call in function.instructions() {
        let stored = match call.called_intrinsic().as_deref() {
            Some("llvm.masked.gather") => None,
            Some("llvm.masked.scatter") => Some(call.operand(0)),
            _ => continue,
        };
        let (ty, first) = (stored.unwrap_or(call).ty(), u32::from(stored.is_some()));
        let (pointers, mask) = (call.operand(first), call.operand(first + 1));
        let is_native = unit.gathers && ty.element().bits() >= NARROWEST_GATHERED;
        if is_native || mask != mask.ty().ones() || !is_wanted(pointers) {
            continue;
        }
        let align = call.attribute(Slot::Param(first), "align").map_or(1, |align| align.as_number() as u32);
        let build = Builder::before(call);
        let addresses = each_lane(&build, pointers).into_iter();
        if let Some(stored) = stored {
            for (address, lane) in addresses.zip(0..) {
                build.store(build.extract(stored, lane), address).set_alignment(align);
            }
        } else {
            let elements = addresses.map(|address| build.load(ty.element(), address).set_alignment(align));
            call.replace_uses(build.aggregate(ty, elements));
        }
        call.erase();
    }
}

fn each_lane(build: &Builder, pointers: Value) -> Vec<Value> {
    let lanes = 0..pointers.ty().count() as u32;
    if let Some(pointer) = splat_of(pointers) {
        return lanes.map(|_| pointer).collect();
    }
    if pointers.is(LLVMSelect) && pointers.operand(0).ty().is_vector() && lanes.end.is_multiple_of(MASK_LANES) {
        let [chosen, others] = [1, 2].map(|side| each_lane(build, pointers.operand(side)));
        let choose = |(lane, on): (usize, Value)| {
            let address = build.select(on, chosen[lane], others[lane]);
            // Or else LLVM makes a branch of it.
            if address.is_instruction() {
                address.set_metadata("unpredictable", Some(Value::md_node(&[])));
            }
            address
        };
        return conditions(build, pointers.operand(0)).into_iter().enumerate().map(choose).collect();
    }
    let Some(indexed) = Indexed::of(build, pointers) else {
        return lanes.map(|lane| build.extract(pointers, lane)).collect();
    };
    let index = |lane| indexed.extend(build, build.extract(indexed.index, lane), Type::i64());
    lanes.map(|lane| indexed.at(build, index(lane))).collect()
}

/// Each lane of `mask`, as a test of one bit.
fn conditions(build: &Builder, mask: Value) -> Vec<Value> {
    let lanes = mask.ty().count() as u32;
    // Poison in one lane must not spread to the others in its word.
    let spread = build.sext(build.freeze(mask), Type::int(MASK_LANE_BITS).vector(lanes));
    let words = build.bitcast(spread, Type::i64().vector(lanes / MASK_LANES));
    let is_on = |lane: u32| {
        let bit = Value::i64(1 << (lane % MASK_LANES * MASK_LANE_BITS));
        build.icmp(LLVMIntNE, build.and(build.extract(words, lane / MASK_LANES), bit), Value::i64(0))
    };
    (0..lanes).map(is_on).collect()
}
