//! x86-64.

use std::arch::x86_64::{__cpuid, __m128i, _mm_loadu_si128, _mm_sfence, _mm_stream_si128};
use std::mem::offset_of;
use std::ops::Range;

use weft_abi::launch::{CpuEntry, CpuLaunch, CpuScratch};

use super::{FloatMode, InstructionSet, Processor};

/// In bytes.
pub const CACHE_LINE: usize = 64;

/// For the message that says why there is no CPU device.
pub const LEAST_INSTRUCTION_SET: &str = "SSE4.2";

/// Round to nearest, no exception traps, denormals kept.
const MXCSR_IEEE: u32 = 0x1f80;
/// Denormal inputs and results are zero.
const MXCSR_FLUSH: u32 = 0x8040;

/// The signature is the family, the model and the stepping.
pub fn identify() -> Processor {
    let text = |words: &[u32]| {
        let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        String::from_utf8_lossy(&bytes).trim_matches([' ', '\0']).to_owned()
    };
    let vendor = __cpuid(0);
    let brand =
        [0x8000_0002, 0x8000_0003, 0x8000_0004].map(__cpuid).map(|part| [part.eax, part.ebx, part.ecx, part.edx]);
    let signature = __cpuid(1).eax;
    let (family, model) = family_and_model(signature);
    Processor {
        vendor: text(&[vendor.ebx, vendor.edx, vendor.ecx]),
        brand: text(brand.as_flattened()),
        family,
        model,
        signature,
        features: Vec::new(),
    }
}

/// Each has an extended field, which counts only for some values of the base family.
fn family_and_model(signature: u32) -> (u32, u32) {
    let (family, extended_family) = (signature >> 8 & 0xf, signature >> 20 & 0xff);
    let (model, extended_model) = (signature >> 4 & 0xf, signature >> 16 & 0xf);
    match family {
        0xf => (family + extended_family, extended_model << 4 | model),
        0x6 => (family, extended_model << 4 | model),
        _ => (family, model),
    }
}

/// Those that the processor has, the best last. None below x86-64-v2.
pub fn instruction_sets() -> Vec<InstructionSet> {
    macro_rules! has {
        ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* };
    }
    let levels = [
        ("sse4.2", 16, has!("sse3" "ssse3" "sse4.1" "sse4.2" "popcnt" "cmpxchg16b")),
        ("avx2", 32, has!("avx" "avx2" "bmi1" "bmi2" "f16c" "fma" "lzcnt" "movbe")),
        ("avx512", 64, has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl")),
    ];
    levels
        .into_iter()
        .map_while(|(name, vector_bytes, present)| present.then_some(InstructionSet { name, vector_bytes }))
        .collect()
}

/// Copies one cache line past the caches. Other threads see it only after [`finish_streaming`].
///
/// # Safety
/// `from` must be readable for a line, and `to` writable for one and aligned to one.
#[inline]
pub unsafe fn stream_line(from: *const u8, to: *mut u8) {
    for part in 0..CACHE_LINE / size_of::<__m128i>() {
        // SAFETY: the caller's promise.
        unsafe { _mm_stream_si128(to.cast::<__m128i>().add(part), _mm_loadu_si128(from.cast::<__m128i>().add(part))) };
    }
}

#[inline]
pub fn finish_streaming() {
    // SAFETY: SSE2 is part of x86-64.
    unsafe { _mm_sfence() };
}

/// Runs `groups` of a kernel on the stack below `stack_top`, in `mode`, and restores the caller's stack and mode.
///
/// # Safety
/// `launch`, `scratch` and `groups` are what `entry` asks for. `stack_top` is aligned to 16 bytes, and ends memory
/// that is deep enough for the kernel and that nothing else uses.
#[inline]
pub unsafe fn call_on_stack(
    entry: CpuEntry,
    launch: &CpuLaunch,
    scratch: &CpuScratch,
    groups: Range<u64>,
    stack_top: *mut u8,
    mode: FloatMode,
) {
    let mxcsr = match mode {
        FloatMode::KeepDenormals => MXCSR_IEEE,
        FloatMode::FlushDenormals => MXCSR_IEEE | MXCSR_FLUSH,
    };
    // SAFETY: the caller's promise.
    unsafe { switch(launch, scratch, groups.start, groups.end, &Callee { entry, stack_top, mxcsr }) }
}

#[repr(C)]
struct Callee {
    entry: CpuEntry,
    stack_top: *mut u8,
    mxcsr: u32,
}

/// Passes the first four arguments on. It is assembly because Rust code must not run in any mode but the default.
#[unsafe(naked)]
unsafe extern "C" fn switch(launch: &CpuLaunch, scratch: &CpuScratch, first: u64, end: u64, callee: &Callee) {
    std::arch::naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "sub rsp, 16",
        "stmxcsr [rbp - 8]",
        "ldmxcsr [r8 + {mxcsr}]",
        "mov rsp, [r8 + {stack_top}]",
        "call [r8 + {entry}]",
        "ldmxcsr [rbp - 8]",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
        entry = const offset_of!(Callee, entry),
        stack_top = const offset_of!(Callee, stack_top),
        mxcsr = const offset_of!(Callee, mxcsr),
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_family_and_the_model_are_those_that_linux_shows() {
        let (processor, shown) = (super::identify(), std::fs::read_to_string("/proc/cpuinfo").unwrap());
        let field =
            |name| shown.lines().find_map(|line| line.strip_prefix(name)?.split_once(':')?.1.trim().parse().ok());
        assert_eq!([field("cpu family\t"), field("model\t")], [Some(processor.family), Some(processor.model)]);
    }
}
