"""The Arm tree under QEMU. `./x test --arch aarch64` runs this, on a tree that has the host's compiler."""

from pathlib import Path

import pytest
from support import ROOT, run, weft_json
from test_mock_gpu import WIDE_GAP, stand_in  # noqa: F401

WITH_ARM_COMPILER = ROOT / "target" / "dist-aarch64"
# QEMU's names for an Armv8.0 core, for one with halves, dot products and the newer atomics, and for one with SVE.
OLDEST, NEON, SVE = "cortex-a72", "neoverse-n1", "max,pauth=off,sve256=on"


@pytest.fixture(autouse=True)
def core(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("QEMU_CPU", NEON)


def check(*arguments: str, **variables: str) -> None:
    summary = weft_json("check", "--timeout", "300", *arguments, status=0, **variables)["summary"]
    assert summary["passed"] > 0
    assert summary["skipped"] == 0


def test_the_example_with_the_arm_compiler() -> None:
    cc = ROOT / "target/toolchain/aarch64/cc"
    run(cc, "-fuse-ld=lld", ROOT / "examples/tree_sum.c", "-lOpenCL", "-o", "example")
    output = run(WITH_ARM_COMPILER / "bin/weft", "run", Path("example").absolute()).stdout
    assert output.endswith(": right\n")


def test_both_architectures_write_the_same_program_binary() -> None:
    Path("k.cl").write_text("kernel void k(global int *out, char c) { *out = c < 0; }")
    for tree, name in ((WITH_ARM_COMPILER, "arm.bin"), (ROOT / "target" / "dist", "host.bin")):
        run(tree / "bin/weft", "build", "k.cl", "-o", name)
    assert Path("arm.bin").read_bytes() == Path("host.bin").read_bytes()


@pytest.mark.parametrize("core_name", [OLDEST, NEON, SVE])
def test_kernels(core_name: str) -> None:
    check(
        "kernels::first",
        "kernels::barriers",
        "kernels::addressing",
        "kernels::bounds",
        "builtins::atomics",
        QEMU_CPU=core_name,
    )


def test_the_host_side() -> None:
    check("floating_point_mode", "kernels::stack", "programs::fixtures", "sanitizer::bounds")


@pytest.mark.parametrize("size", [16 << 10, 64 << 10])
def test_large_pages(size: int) -> None:
    check("kernels::first", "memory::maps", "large_private_arrays", QEMU_PAGESIZE=str(size))


def test_the_gpu_device_on_its_stand_in() -> None:
    check("--device", "gpu", "gpu::order", "gpu::vendor", WEFT_GPU_BATCH_GAP=WIDE_GAP)


def test_generated_kernels() -> None:
    assert weft_json("fuzz", "--count", "40", "--statements", "5", "--sample", "1", QEMU_CPU=SVE)["findings"] == []
