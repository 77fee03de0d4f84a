//! Expands `memcpy` and `memset` of known size into loads and stores, which widen like any others.

use weft_ir::edit::CountedLoop;
use weft_ir::effects;
use weft_llvm::names::*;
use weft_llvm::{Builder, Module, Slot, Type, Value};

/// Longer copies become loops.
const MAX_UNROLLED: u64 = 64;

pub fn expand(module: &Module, function: Value) {
    for call in function.instructions() {
        let name = call.callee().and_then(Value::intrinsic_name);
        let Some(name @ ("llvm.memcpy" | "llvm.memset")) = name.as_deref() else { continue };
        let Some(size) = call.operand(2).as_uint().filter(|_| call.operand(3).is_zero()) else { continue };
        let pointers = if name == "llvm.memcpy" { 2 } else { 1 };
        let unit = unit(module, call, pointers, size);
        let (ty, build) = (Type::int(unit as u32 * 8), Builder::before(call));
        let move_one = |build: &Builder, index: Value| {
            let at = |operand| build.inbounds_gep(ty, call.operand(operand), &[index]);
            let value = match pointers {
                2 => build.load(ty, at(1)),
                _ => build.mul(build.zext(call.operand(1), ty), ty.const_int(0x0101_0101_0101_0101)),
            };
            (value, at(0))
        };
        if size / unit <= MAX_UNROLLED {
            // Loads first, so that they are bundled.
            let moves: Vec<_> = (0..size / unit).map(|index| move_one(&build, Value::i64(index as i64))).collect();
            moves.into_iter().for_each(|(value, to)| _ = build.store(value, to));
        } else {
            let rest = call.block();
            let head = rest.split_off_head(call);
            head.terminator().into_iter().for_each(Value::erase);
            build.seek_end(head);
            let each = CountedLoop::open(&build, Type::i64());
            let (value, to) = move_one(&build, each.index);
            build.store(value, to);
            each.close(&build, Value::i64((size / unit) as i64));
            build.br(rest);
        }
        call.erase();
    }
}

/// The bytes to move at once: a private array's own element if possible, as that decides its layout.
fn unit(module: &Module, call: Value, pointers: u32, size: u64) -> u64 {
    let align = |index| call.attribute(Slot::Param(index), "align").map_or(1, |align| align.as_number());
    let element = |index| {
        let pointer = effects::root(call.operand(index));
        let mut ty = pointer.is(LLVMAlloca).then(|| pointer.allocated_type())?;
        while ty.bits() == 0 && ty.count() > 0 {
            ty = ty.member(0);
        }
        Some(module.layout().size(ty))
    };
    let wanted = (0..pointers).find_map(element).unwrap_or(4).clamp(4, 8);
    1 << (0..pointers).map(align).fold(size | wanted, |all, align| all | align).trailing_zeros()
}
