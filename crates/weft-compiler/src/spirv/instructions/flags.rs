//! What an operation's decorations and the build options let LLVM assume, and what they demand.

use rspirv::spirv::{Capability, Decoration, FPFastMathMode, Op, OpenclStd100Op};

use super::Operation;
use crate::spirv::Result;

/// The loosest bound that OpenCL gives a full-precision function, in ulps.
const LOOSEST_ERROR: f32 = 16.0;

/// LLVM's `operation`, with its flags.
pub fn with_flags(operation: &str, inst: &Operation) -> String {
    let flags = match operation {
        "add" | "sub" | "mul" | "shl" => vec![
            (inst.is_decorated(Decoration::NoSignedWrap), "nsw"),
            (inst.is_decorated(Decoration::NoUnsignedWrap), "nuw"),
        ],
        "fadd" | "fsub" | "fmul" | "fdiv" => fast_math_flags(inst),
        _ => Vec::new(),
    };
    flags.iter().filter(|(on, _)| *on).fold(operation.into(), |text, (_, flag)| text + " " + flag)
}

fn fast_math_flags(inst: &Operation) -> Vec<(bool, &'static str)> {
    let stated = inst.decoration(Decoration::FPFastMathMode).map(FPFastMathMode::from_bits_truncate);
    let (mode, options) = (stated.unwrap_or(FPFastMathMode::NONE), inst.module.options);
    let fast = mode.contains(FPFastMathMode::FAST) || options.fast_relaxed_math;
    let (finite, inexact) = (fast || options.finite_math_only, fast || options.unsafe_math);
    vec![
        (finite || mode.contains(FPFastMathMode::NOT_NAN), "nnan"),
        (finite || mode.contains(FPFastMathMode::NOT_INF), "ninf"),
        (inexact || options.no_signed_zeros || mode.contains(FPFastMathMode::NSZ), "nsz"),
        (inexact || mode.contains(FPFastMathMode::ALLOW_RECIP), "arcp"),
        (inexact, "reassoc afn"),
        (inexact || contracts(inst, stated), "contract"),
    ]
}

fn contracts(inst: &Operation, stated: Option<FPFastMathMode>) -> bool {
    match stated {
        _ if inst.is_decorated(Decoration::NoContraction) => false,
        Some(mode) if mode.contains(FPFastMathMode::ALLOW_CONTRACT) => true,
        // With this capability a stated mode is all that the operation allows.
        Some(_) if inst.module.preamble.has_capability(Capability::FloatControls2) => false,
        _ => inst.module.contracts,
    }
}

/// Refuses a bound on the error that is tighter than Weft promises. Arithmetic and `sqrt` are correctly rounded.
pub fn check_accuracy(inst: &Operation) -> Result<()> {
    if inst.op != Op::ExtInst || inst.word(1)? == OpenclStd100Op::sqrt as u32 {
        return Ok(());
    }
    match inst.decoration(Decoration::FPMaxErrorDecorationINTEL).map(f32::from_bits) {
        Some(bound) if bound < LOOSEST_ERROR => Err(format!("an error of at most {bound} ulps cannot be promised")),
        _ => Ok(()),
    }
}
