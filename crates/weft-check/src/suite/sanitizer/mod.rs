//! Weft's sanitizer: each kind of fault in a faulty kernel, and nothing in its mended twin.

mod bounds;
mod copies;
mod handoffs;
mod lifetimes;
mod ordering;

use crate::prelude::*;

/// Runs `scenario` under the sanitizer in two further processes, mended and with `faulty` set.
///
/// The faulty one must make exactly one report, which holds each of `expected`.
fn twins(expected: &[&str], scenario: impl FnOnce(&Cl, bool)) {
    let cl = open();
    if let Some(role) = role() {
        return scenario(&cl, role == "faulty");
    }
    cl.require_weft();
    cl.require_cpu();
    let reports = |role| {
        // With one worker, the first faulty work-item is always the same.
        let mut twin = rerun(role);
        twin.env("WEFT_SANITIZE", "1").env("WEFT_THREADS", "1");
        // The planted faults are no finding of a sanitizer that runs these tests.
        let output = twin.env_remove("WEFT_SANITIZE_REPORT").output().unwrap();
        let text = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "the {role} twin ended with {}:\n{text}", output.status);
        text
    };
    assert_eq!(reports("mended"), "");
    let text = reports("faulty");
    assert_eq!(text.matches("weft: ").count(), 1, "{text}");
    for part in expected {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

/// Builds the kernel `k`, in which `FAULTY` is 1 or 0.
fn build(cl: &Cl, source: &str, faulty: bool) -> Kernel {
    cl.build(source, &format!("{} -DFAULTY={}", cl.newest_standard(), u8::from(faulty))).kernel("k")
}

/// [`twins`] for a kernel with a `global` and a `local` argument of 64 and 16 integers, in four groups of 16.
fn kernel_twins(source: &str, expected: &[&str]) {
    twins(expected, |cl, faulty| {
        let data = cl.buffer(&(0..64).collect::<Vec<i32>>());
        cl.run(&build(cl, source, faulty), Range::new([64]).local([16]), &[&data, &Local(16 * 4)]);
    });
}
