//! Fits values of any length to the instructions of a vector unit.

use weft_llvm::{Builder, Value};

/// Applies `instruction` to arguments of any one type, by padding or halving them until they fit a register.
pub fn in_registers(build: &Builder, args: &[Value], widest: u32, instruction: &dyn Fn(&[Value]) -> Value) -> Value {
    let ty = args[0].ty();
    let (lanes, fewest) = (if ty.is_vector() { ty.count() as i32 } else { 1 }, 128 / ty.scalar().bits() as i32);
    let each = |change: &dyn Fn(Value) -> Value| {
        in_registers(build, &args.iter().map(|&arg| change(arg)).collect::<Vec<_>>(), widest, instruction)
    };
    if !ty.is_vector() {
        build.extract_element(each(&|arg| build.splat(arg, fewest as u32)), Value::i32(0))
    } else if lanes < fewest {
        let padded = each(&|arg| build.shuffle(arg, arg, (0..fewest).map(|lane| lane % lanes)));
        build.shuffle(padded, padded, 0..lanes)
    } else if lanes as u32 * ty.scalar().bits() > widest {
        let [low, high] = [0, lanes / 2].map(|first| each(&|arg| build.shuffle(arg, arg, first..first + lanes / 2)));
        build.shuffle(low, high, 0..lanes)
    } else {
        instruction(args)
    }
}
