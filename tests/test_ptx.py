"""Without a GPU: what Weft writes for one is valid PTX, by NVIDIA's own assembler."""

import os
import re
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import WEFT, run, weft

SMALL = """
kernel void total(global atomic_int *sum, global const half *x) {
    atomic_fetch_add(sum, work_group_reduce_add(convert_int(exp(vload_half(get_global_id(0), x)))));
}
"""


def assemble(listing: str, target: str, stem: Path) -> int:
    """Assembles each of the listing's modules, and counts them."""
    modules = re.split(r"(?m)^(?=\.version )", listing)[1:]
    for index, module in enumerate(modules):
        path = Path(f"{stem}.{index}.ptx")
        path.write_text(module)
        run("ptxas", "--opt-level", "0", "--gpu-name", target, path, "--output-file", os.devnull)
    return len(modules)


def assemble_program(source: Path) -> int:
    options = shlex.split(source.with_suffix(".options").read_text())
    command = [str(WEFT), "build", str(source), "--target", "sm_70", "--emit", "ptx", "--", *options]
    built = subprocess.run(command, capture_output=True, text=True)
    # The programs were saved from the CPU, which has more sub-group sizes.
    if built.returncode != 0 and "intel_reqd_sub_group_size" in source.read_text(errors="replace"):
        assert "requires sub-groups" in built.stderr
        return 0
    # A program's own headers were not saved with it.
    if built.returncode != 0 and "file not found" in built.stderr:
        return 0
    assert built.returncode == 0, f"{source.name}: {built.stderr}"
    return assemble(built.stdout, "sm_70", source)


def test_every_kernel_of_the_black_box_tests(tmp_path: Path) -> None:
    # The tests of the cache and of a failing compiler build from files that do not outlive them.
    skips = ("--skip", "cache::", "--skip", "compiler_faults::")
    weft("check", "--device", "cpu", *skips, "--timeout", "120", "--save-sources", tmp_path)
    distinct = {(path.read_bytes(), path.with_suffix(".options").read_bytes()): path for path in tmp_path.glob("*.cl")}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        assert sum(pool.map(assemble_program, distinct.values())) > 200


@pytest.mark.parametrize("target", ["sm_70", "sm_75", "sm_80", "sm_89", "sm_90", "sm_100", "sm_120"])
def test_each_generation(tmp_path: Path, target: str) -> None:
    source = tmp_path / "total.cl"
    source.write_text(SMALL)
    listing = weft("build", source, "--target", target, "--emit", "ptx", "--specialised", "--", "-cl-std=CL3.0").stdout
    assert f".target {target}\n" in listing
    assert assemble(listing, target, source) == 1


def test_an_older_card_is_refused(tmp_path: Path) -> None:
    source = tmp_path / "empty.cl"
    source.write_text("kernel void empty() {}")
    assert "sm_70 or later" in weft("build", source, "--target", "sm_61", "--emit", "ptx", status=2).stderr
