//! Numbers as the source spells them.

use crate::evaluate::number::{Bits, encode, extremes};
use crate::types::{Class, DOUBLE, FLOAT, INT, LONG, Type, WIDE};

pub fn literal(token: &str) -> Option<(Type, Bits)> {
    let token = token.to_ascii_lowercase();
    match token.strip_prefix("0x") {
        Some(digits) if digits.contains('p') => real(digits, hexadecimal),
        Some(digits) => integer(digits, 16),
        None if token.contains(['.', 'e']) => real(&token, |digits| digits.parse().ok()),
        None => integer(&token, 10),
    }
}

/// A named constant. The flags of fences and atomics mean nothing here, where one thing happens at a time.
pub fn named(name: &str) -> Option<(Type, Bits)> {
    match name {
        "INFINITY" => Some((FLOAT, f32::INFINITY.to_bits().into())),
        "NAN" => Some((FLOAT, f32::NAN.to_bits().into())),
        _ => (name.starts_with("CLK_") || name.starts_with("memory_")).then_some((INT, 0)),
    }
}

fn real(token: &str, parse: impl Fn(&str) -> Option<f64>) -> Option<(Type, Bits)> {
    let (digits, ty) = token.strip_suffix('f').map_or((token, DOUBLE), |digits| (digits, FLOAT));
    Some((ty, encode(ty, parse(digits)?)))
}

fn hexadecimal(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once('p')?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let significand = u64::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    Some(significand as f64 * 2f64.powi(exponent.parse::<i32>().ok()? - 4 * fraction.len() as i32))
}

/// Its type is the first that the suffix allows and that holds it.
fn integer(token: &str, radix: u32) -> Option<(Type, Bits)> {
    let digits = token.trim_end_matches(['u', 'l']);
    let (suffix, value) = (&token[digits.len()..], Bits::from_str_radix(digits, radix).ok()?);
    let allows = |ty: &Type| match ty.class {
        Class::Signed => !suffix.contains('u'),
        _ => suffix.contains('u') || radix != 10,
    };
    let types = [INT, LONG, WIDE].into_iter().skip(suffix.matches('l').count()).flat_map(|ty| [ty, ty.unsigned()]);
    Some((types.filter(allows).find(|&ty| value <= extremes(ty).1)?, value))
}
