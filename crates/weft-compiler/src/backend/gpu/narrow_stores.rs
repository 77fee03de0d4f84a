//! Makes a store of part of a register keep the bits.
//!
//! LLVM leaves registers untyped, and writes the low part of one with a narrower store. If floating-point arithmetic
//! made the value, NVIDIA's assembler (12.9 and 13.0 at least) converts it to an integer instead. A copy in a register
//! of an integer type prevents that, and costs no instruction.

use std::fmt::Write;

pub fn keep_bits(ptx: &str) -> String {
    ptx.lines().map(|line| through_integers(line).unwrap_or_else(|| line.to_owned()) + "\n").collect()
}

/// The width of one of LLVM's registers.
fn register_bits(operand: &str) -> Option<u32> {
    let class = operand.strip_prefix('%')?.trim_end_matches(|character: char| character.is_ascii_digit());
    [("rs", 16), ("r", 32), ("rd", 64)].into_iter().find(|&(name, _)| name == class).map(|(_, bits)| bits)
}

/// `None` unless the line is one store, of values from registers that are wider.
fn through_integers(line: &str) -> Option<String> {
    let statement = line.trim().strip_suffix(';').filter(|text| text.starts_with("st.") && !text.contains(';'))?;
    let (target, source) = statement.split_once("], ")?;
    let stored: u32 = target.split_whitespace().next()?.rsplit_once(".b")?.1.parse().ok()?;
    let vector = source.strip_prefix('{').and_then(|list| list.strip_suffix('}'));
    let mut operands: Vec<_> = vector.map_or(vec![source], |list| list.split(", ").collect());
    let names: Vec<_> = (0..operands.len()).map(|index| format!("%bits{index}")).collect();
    let mut copies = String::new();
    for (operand, name) in operands.iter_mut().zip(&names) {
        if let Some(bits) = register_bits(operand).filter(|&bits| bits > stored) {
            write!(copies, ".reg .u{bits} {name}; mov.b{bits} {name}, {operand}; ").ok()?;
            *operand = name;
        }
    }
    let source = if vector.is_some() { format!("{{{}}}", operands.join(", ")) } else { operands.concat() };
    (!copies.is_empty()).then(|| format!("\t{{ {copies}{target}], {source}; }}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_wide_register_is_copied() {
        assert_eq!(
            keep_bits("\tst.shared.v2.b16 \t[%rd1+4], {%r7, 0};"),
            "\t{ .reg .u32 %bits0; mov.b32 %bits0, %r7; st.shared.v2.b16 \t[%rd1+4], {%bits0, 0}; }\n"
        );
    }

    #[test]
    fn whole_registers_and_constants_are_stored_as_they_are() {
        let ptx = "\tst.global.b32 \t[%rd1], %r2;\n\tst.global.b8 \t[%rd1], 7;\n\tld.global.b8 \t%r1, [%rd1];\n";
        assert_eq!(keep_bits(ptx), ptx);
    }
}
