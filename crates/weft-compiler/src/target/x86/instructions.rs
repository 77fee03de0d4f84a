//! Lowers the elementwise primitives: x86 instructions that the maths functions use and that LLVM has no portable name for.
//!
//! A scalar or a short vector takes the same packed instruction as a long one, so every width gives the same bits.

use weft_ir::Primitive;
use weft_ir::primitive::{Shape, calls_where};
use weft_llvm::{Builder, Module, Type, Value};
use weft_simd::Unit;

use crate::target::registers::in_registers;

/// An instruction's operand that asks for the thread's rounding mode.
const CURRENT_ROUNDING: i32 = 4;
/// The operand of `vgetmant` for a result from 1 to 2, and NaN for a negative number.
const FROM_ONE_OR_NAN: i32 = 0b1000;

pub fn lower(module: &Module, unit: Unit) {
    for (call, operation) in calls_where(module, |found| found.shape() == Shape::Elementwise) {
        let build = Builder::before(call);
        let instruction = |args: &[Value]| packed(&build, operation, unit, args);
        call.replace_and_erase(in_registers(&build, &call.args(), unit.bits, &instruction));
    }
}

fn packed(build: &Builder, operation: Primitive, unit: Unit, args: &[Value]) -> Value {
    let ty = args[0].ty();
    let bits = ty.count() as u32 * ty.scalar().bits();
    let (name, mut args) = match operation {
        Primitive::EstimateRsqrt if unit.bits < 512 => {
            let name = if bits == 128 { "llvm.x86.sse.rsqrt.ps" } else { "llvm.x86.avx.rsqrt.ps.256" };
            return build.intrinsic(name, &[], args);
        }
        Primitive::Lookup => return lookup(build, args[0], &args[1..]),
        Primitive::EstimateRsqrt => ("rsqrt14", args.to_vec()),
        Primitive::EstimateReciprocal => ("rcp14", args.to_vec()),
        Primitive::Scale => ("mask.scalef", args.to_vec()),
        Primitive::Exponent => ("mask.getexp", args.to_vec()),
        Primitive::Significand => ("mask.getmant", vec![args[0], Value::i32(FROM_ONE_OR_NAN)]),
        _ => unreachable!("{operation:?} is no instruction of x86"),
    };
    args.extend([ty.zero(), Type::int((ty.count() as u32).max(8)).ones()]);
    if bits == 512 && name.starts_with("mask.") {
        args.push(Value::i32(CURRENT_ROUNDING));
    }
    let kind = if ty.scalar() == Type::float() { "ps" } else { "pd" };
    build.intrinsic(&format!("llvm.x86.avx512.{name}.{kind}.{bits}"), &[], &args)
}

/// Two whole registers hold the table, whatever the width of `index`. Each entry is the same in all its lanes.
fn lookup(build: &Builder, index: Value, entries: &[Value]) -> Value {
    let (lanes, register) = (index.ty().count() as i32, Type::double().vector(8));
    let [low, high] = [&entries[..8], &entries[8..]].map(|half| {
        half.iter().zip(0..).fold(register.poison(), |table, (&entry, at)| {
            build.insert_element(table, build.extract_element(entry, Value::i32(0)), Value::i32(at))
        })
    });
    let index = build.bitcast(build.shuffle(index, index, (0..8).map(|lane| lane % lanes)), Type::i64().vector(8));
    let found = build.intrinsic("llvm.x86.avx512.vpermi2var.pd.512", &[], &[low, index, high]);
    build.shuffle(found, found, 0..lanes)
}
