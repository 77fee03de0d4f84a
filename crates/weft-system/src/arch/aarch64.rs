//! 64-bit Arm.

use std::arch::{asm, is_aarch64_feature_detected, naked_asm};
use std::mem::offset_of;
use std::ops::Range;

use weft_abi::launch::{CpuEntry, CpuLaunch, CpuScratch};

use super::{FloatMode, InstructionSet, Processor};

/// In bytes. Most cores have lines of half this size, so that whole lines of this size are whole there too.
pub const CACHE_LINE: usize = 128;

/// For the message that says why there is no CPU device.
pub const LEAST_INSTRUCTION_SET: &str = "NEON";

/// Round to nearest, no exception traps, denormals and the payloads of NaNs kept, halves in IEEE's format.
const FPCR_IEEE: u64 = 0;
/// Denormal inputs and results are zero, except halves, which have a bit of their own.
const FPCR_FLUSH: u64 = 1 << 24;

/// The names of the vendors, by the implementer's code in the main id register.
const VENDORS: &[(u32, &str)] = &[
    (0x41, "ARM"),
    (0x43, "Cavium"),
    (0x46, "Fujitsu"),
    (0x48, "HiSilicon"),
    (0x4e, "NVIDIA"),
    (0x51, "Qualcomm"),
    (0x61, "Apple"),
    (0x6d, "Microsoft"),
    (0xc0, "Ampere"),
];

/// The names of common cores, by implementer and part number.
const CORES: &[(u32, u32, &str)] = &[
    (0x41, 0xd03, "Cortex-A53"),
    (0x41, 0xd05, "Cortex-A55"),
    (0x41, 0xd07, "Cortex-A57"),
    (0x41, 0xd08, "Cortex-A72"),
    (0x41, 0xd0b, "Cortex-A76"),
    (0x41, 0xd0c, "Neoverse N1"),
    (0x41, 0xd40, "Neoverse V1"),
    (0x41, 0xd41, "Cortex-A78"),
    (0x41, 0xd42, "Cortex-A78AE"),
    (0x41, 0xd49, "Neoverse N2"),
    (0x41, 0xd4f, "Neoverse V2"),
    (0x41, 0xd84, "Neoverse V3"),
    (0x41, 0xd8e, "Neoverse N3"),
    (0x43, 0x0af, "ThunderX2"),
    (0x46, 0x001, "A64FX"),
    (0xc0, 0xac3, "AmpereOne"),
];

/// The signature is the main id register, and the model its part number.
pub fn identify() -> Processor {
    let features = [
        ("asimd", is_aarch64_feature_detected!("neon")),
        ("atomics", is_aarch64_feature_detected!("lse")),
        ("asimdhp", is_aarch64_feature_detected!("fp16")),
        ("asimddp", is_aarch64_feature_detected!("dotprod")),
        ("lrcpc", is_aarch64_feature_detected!("rcpc")),
    ];
    let features = features.into_iter().filter(|&(_, present)| present).map(|(name, _)| name.into()).collect();
    Processor { features, ..named(main_id()) }
}

fn named(signature: u32) -> Processor {
    let (implementer, part) = (signature >> 24, signature >> 4 & 0xfff);
    let vendor = VENDORS.iter().find(|&&(code, _)| code == implementer).map_or("Unknown", |&(_, name)| name);
    let core = CORES.iter().find(|&&(code, number, _)| (code, number) == (implementer, part));
    let brand = match core {
        Some((.., core)) => format!("{vendor} {core}"),
        None => format!("{vendor} AArch64 processor {implementer:02x}:{part:03x}"),
    };
    Processor { vendor: vendor.into(), brand, family: implementer, model: part, signature, features: Vec::new() }
}

/// That of the first core, since cores may differ and the device's identity must not depend on where a thread runs.
/// Without `/sys` it is this core's, and zero if the system does not tell that either.
fn main_id() -> u32 {
    let of_first_core = || {
        let text = std::fs::read_to_string("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1").ok()?;
        u64::from_str_radix(text.trim().strip_prefix("0x")?, 16).ok()
    };
    let of_this_core = || {
        // SAFETY: the call takes no pointer.
        let readable = unsafe { libc::getauxval(libc::AT_HWCAP) } & libc::HWCAP_CPUID != 0;
        readable.then(|| {
            let id: u64;
            // SAFETY: with that capability, Linux answers for the privileged register.
            unsafe { asm!("mrs {}, midr_el1", out(reg) id, options(nomem, nostack, preserves_flags)) };
            id
        })
    };
    of_first_core().or_else(of_this_core).unwrap_or(0) as u32
}

/// Those that the processor has, the best last. Code for SVE uses 128 bits of a register, however long it is.
pub fn instruction_sets() -> Vec<InstructionSet> {
    [("neon", is_aarch64_feature_detected!("neon")), ("sve", is_aarch64_feature_detected!("sve"))]
        .into_iter()
        .map_while(|(name, present)| present.then_some(InstructionSet { name, vector_bytes: 16 }))
        .collect()
}

/// Copies one cache line past the caches.
///
/// # Safety
/// `from` must be readable for a line, and `to` writable for one and aligned to one.
#[inline]
pub unsafe fn stream_line(from: *const u8, to: *mut u8) {
    const REGISTER_PAIR: usize = 32;
    for offset in (0..CACHE_LINE).step_by(REGISTER_PAIR) {
        // SAFETY: the caller's promise.
        unsafe {
            asm!(
                "ldp {low:q}, {high:q}, [{from}]",
                "stnp {low:q}, {high:q}, [{to}]",
                from = in(reg) from.add(offset),
                to = in(reg) to.add(offset),
                low = out(vreg) _,
                high = out(vreg) _,
                options(nostack, preserves_flags),
            );
        }
    }
}

/// A release orders non-temporal stores like any others, so nothing is left to do.
#[inline]
pub fn finish_streaming() {}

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
    let fpcr = match mode {
        FloatMode::KeepDenormals => FPCR_IEEE,
        FloatMode::FlushDenormals => FPCR_IEEE | FPCR_FLUSH,
    };
    // SAFETY: the caller's promise.
    unsafe { switch(launch, scratch, groups.start, groups.end, &Callee { entry, stack_top, fpcr }) }
}

#[repr(C)]
struct Callee {
    entry: CpuEntry,
    stack_top: *mut u8,
    fpcr: u64,
}

/// Passes the first four arguments on. It is assembly because Rust code must not run in any mode but the default.
///
/// Writing the control register can drain the pipeline, so it is written only where it differs. The status register
/// is restored too, so that the host does not see a kernel's exceptions.
#[unsafe(naked)]
unsafe extern "C" fn switch(launch: &CpuLaunch, scratch: &CpuScratch, first: u64, end: u64, callee: &Callee) {
    naked_asm!(
        ".cfi_startproc",
        "stp x29, x30, [sp, #-32]!",
        ".cfi_def_cfa_offset 32",
        ".cfi_offset x29, -32",
        ".cfi_offset x30, -24",
        "mov x29, sp",
        ".cfi_def_cfa_register x29",
        "mrs x9, fpcr",
        "mrs x10, fpsr",
        "stp x9, x10, [x29, #16]",
        "ldr x10, [x4, #{fpcr}]",
        "cmp x9, x10",
        "b.eq 2f",
        "msr fpcr, x10",
        "2:",
        "ldr x9, [x4, #{stack_top}]",
        "ldr x10, [x4, #{entry}]",
        "mov sp, x9",
        "blr x10",
        "ldp x9, x10, [x29, #16]",
        "msr fpsr, x10",
        "mrs x10, fpcr",
        "cmp x9, x10",
        "b.eq 3f",
        "msr fpcr, x9",
        "3:",
        "mov sp, x29",
        ".cfi_def_cfa_register sp",
        "ldp x29, x30, [sp], #32",
        ".cfi_def_cfa_offset 0",
        ".cfi_restore x29",
        ".cfi_restore x30",
        "ret",
        ".cfi_endproc",
        entry = const offset_of!(Callee, entry),
        stack_top = const offset_of!(Callee, stack_top),
        fpcr = const offset_of!(Callee, fpcr),
    )
}

#[cfg(test)]
mod tests {
    use super::named;

    #[test]
    fn a_core_is_named_by_its_main_id() {
        assert_eq!(named(0x413f_d0c1).brand, "ARM Neoverse N1");
        assert_eq!(named(0x611f_0221).brand, "Apple AArch64 processor 61:022");
        assert_eq!(named(0).vendor, "Unknown");
    }
}
