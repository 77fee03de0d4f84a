"""`weft run --explain` and `--save-sources`."""

import json
import shlex
import sys
from pathlib import Path
from typing import Any

import pytest
from support import refusal, weft, weft_json

PRELUDE = """
import os, shutil, sys
import numpy as np, pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices(cl.device_type.CPU))
queue = cl.CommandQueue(context)
a, b = (cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(1 << 18, np.int32)) for _ in range(2))
SOURCE = '''kernel void pick(global int *to, const global int *from, int n) {
    int id = get_global_id(0);
    to[id] = from[from[id]] + n;
}
kernel void tiny(global int *to) { *to = 0; }
'''
def launch(program, times=3):
    kernel = cl.Kernel(program, "pick")
    for _ in range(times):
        kernel(queue, (1 << 18,), (64,), a, b, np.int32(1 << 18))
    queue.finish()
"""
FROM_SOURCE = "program = cl.Program(context, SOURCE).build()\nlaunch(program)\n"


@pytest.fixture(autouse=True)
def in_vectors(monkeypatch: pytest.MonkeyPatch) -> None:
    """Whatever the cost model thinks of a gather on this processor."""
    monkeypatch.setenv("WEFT_LANES", "8")


def python(script: str) -> tuple[str, ...]:
    return ("--", sys.executable, "-c", PRELUDE + script)


def explained(script: str, *options: str, status: int = 0, **variables: str) -> dict[str, Any]:
    done = weft("run", "--explain", "--json", *options, *python(script), status=status, **variables)
    return {kernel["kernel"]: kernel for kernel in json.loads(done.stderr.splitlines()[-1])["kernels"]}


def gathers(kernel: Any) -> list[tuple[str | None, int | None]]:
    found = kernel["variants"][0]["explanation"]["findings"]
    return [(one.get("file"), one.get("line")) for one in found if one["kind"] == "gather"]


def test_the_hottest_kernel_is_explained_by_line() -> None:
    script = FROM_SOURCE + "program.tiny(queue, (1,), None, a).wait()\nprint('done')"
    done = weft("run", "--explain", "--top", "1", *python(script), WEFT_SPECIALISE="first")
    assert done.stdout == "done\n"
    assert "launch: global 262144, local 64, " in done.stderr
    assert "| to[id] = from[from[id]] + n;" in done.stderr
    assert "1 more, which --top adds" in done.stderr

    kernels = explained(script)
    assert [(name, kernel["launches"]) for name, kernel in kernels.items()] == [("pick", 3), ("tiny", 1)]
    assert sum(kernel["share"] for kernel in kernels.values()) == pytest.approx(1)


def test_a_warm_cache_serves_the_run_and_the_lines_are_still_there() -> None:
    weft("run", *python(FROM_SOURCE), WEFT_SPECIALISE="first")
    done = weft(
        "run", "--explain", *python(FROM_SOURCE + "sys.stderr.write('END')"), WEFT_LOG="1", WEFT_SPECIALISE="first"
    )
    during, after = done.stderr.split("END")
    assert "to generate a kernel" not in during
    assert "program-1.cl:3:" in after


@pytest.mark.parametrize(
    ("ending", "status"), [("os._exit(3)", 3), ("os.abort()", 134), ("os.kill(os.getpid(), 9)", 137)]
)
def test_a_program_that_dies_keeps_its_report_and_its_status(ending: str, status: int) -> None:
    kernel = explained(FROM_SOURCE + "os.write(2, b'half a line')\n" + ending, status=status)["pick"]
    assert (kernel["launches"], gathers(kernel)) == (3, [("program-1.cl", 3)])


def test_forked_and_started_processes_add_up() -> None:
    start = f"import subprocess; subprocess.run([sys.executable, '-c', {PRELUDE + FROM_SOURCE!r}], check=True)\n"
    fork = "if os.fork() == 0:\n    launch(program, 2)\n    os._exit(0)\nos.wait()"
    assert explained(FROM_SOURCE + start + fork)["pick"]["launches"] == 8


def test_a_binary_is_explained_without_lines() -> None:
    weft("run", *python(FROM_SOURCE + "open('pick.bin', 'wb').write(program.binaries[0])"))
    script = "launch(cl.Program(context, context.devices, [open('pick.bin', 'rb').read()]).build())"
    assert gathers(explained(script, "--save-sources", "saved")["pick"]) == [(None, None)]
    assert "came as a binary" in weft("run", "--explain", *python(script)).stderr
    assert [kernel["kernel"] for kernel in weft_json("explain", "saved/program-1.bin")] == ["pick", "tiny"]


def test_a_binary_of_the_same_run_keeps_its_lines() -> None:
    script = "launch(cl.Program(context, context.devices, cl.Program(context, SOURCE).build().binaries).build())"
    assert gathers(explained(script)["pick"]) == [("program-1.cl", 3)]


def test_spirv_is_explained_and_saved() -> None:
    def op(code: int, *words: int) -> list[int]:
        return [len(words) + 1 << 16 | code, *words]

    # `kernel void inc(global int *p) { atomic_inc(p + atomic_inc(p)); }`, where the outer call is at k.c:2:7.
    words = [0x07230203, 0x10000, 0, 20, 0, *op(17, 4), *op(17, 6), *op(14, 2, 2), *op(15, 6, 3, 0x636E69)]
    words += [*op(7, 5, 0x632E6B), *op(19, 1), *op(21, 6, 32, 0), *op(32, 7, 5, 6), *op(33, 2, 1, 7)]
    words += [*op(43, 6, 8, 1), *op(43, 6, 9, 0), *op(54, 1, 3, 0, 2), *op(55, 7, 10), *op(248, 4)]
    words += [*op(232, 6, 11, 10, 8, 9), *op(70, 7, 12, 10, 11), *op(8, 5, 2, 7), *op(232, 6, 13, 12, 8, 9)]
    words += [*op(253), *op(56)]
    module = b"".join(word.to_bytes(4, "little") for word in words)
    script = f"cl.Program(context, {module!r}).build().inc(queue, (8,), None, a).wait()"
    kernel = explained(script, "--save-sources", "saved")["inc"]
    found = kernel["variants"][0]["explanation"]["findings"]
    assert ("scalar_access", "k.c", 2) in [(one["kind"], one.get("file"), one.get("line")) for one in found]
    assert Path("saved", kernel["program"]).read_bytes() == module


def test_a_linked_program_names_the_part_and_its_header() -> None:
    script = """
header = cl.Program(context, "int at(const global int *from, int id) {\\n return from[from[id]]; }")
part = cl.Program(context, '#include "at.h"\\n').compile(headers=[("at.h", header)])
main = "int at(const global int *, int);\\n" + SOURCE.replace("from[from[id]]", "at(from, id)")
launch(cl.link_program(context, [part, cl.Program(context, main).compile()]))
"""
    (found,) = explained(script)["pick"]["variants"][0]["explanation"]["findings"]
    assert (Path(found["file"]).name, found["source"]) == ("at.h", "return from[from[id]]; }")


def test_saved_sources_outlast_their_headers_and_the_printed_command_works() -> None:
    Path("my headers").mkdir()
    Path("my headers/at.h").write_text("int at(const global int *from, int id) {\n return from[from[id + STEP]]; }")
    script = """
source = '#include "at.h"\\n' + SOURCE.replace("from[from[id]]", "at(from, id)")
launch(cl.Program(context, source).build(['-I "my headers" -DSTEP="1 - 1"']))
shutil.rmtree("my headers")
"""
    report = weft("run", "--explain", "--save-sources", "kept here", *python(script)).stderr
    assert "| return from[from[id + STEP]]; }" in report
    again = shlex.split(report.split("again: weft ")[1])
    assert "| return from[from[id + STEP]]; }" in weft(*again).stdout


def test_groups_of_one_get_no_all_clear() -> None:
    script = """
source = "kernel void alone(global int *to) { to[get_group_id(0) + get_local_id(0)] += 1; }"
cl.Program(context, source).build().alone(queue, (16,), (1,), a).wait()
"""
    report = weft("run", "--explain", *python(script)).stderr
    assert "code: one work-item at a time, in vectors of 8" in report
    assert "idle lanes" in report
    assert "no gather" not in report


def test_blocks_are_kernels_of_their_own() -> None:
    script = """
flags = cl.command_queue_properties
default = flags.OUT_OF_ORDER_EXEC_MODE_ENABLE | flags.ON_DEVICE | flags.ON_DEVICE_DEFAULT
on_device = cl.CommandQueue(context, properties=default)
source = '''kernel void root(global int *to, global int *from) {
    enqueue_kernel(get_default_queue(), 0, ndrange_1D(4096), ^{
        to[get_global_id(0)] = from[from[get_global_id(0)]]; }); }'''
cl.Program(context, source).build("-cl-std=CL3.0").root(queue, (2,), None, a, b).wait()
"""
    kernels = explained(script)
    assert kernels.pop("root")["total_ns"] > 0
    (block,) = kernels.values()
    assert (block["launches"], gathers(block)) == (2, [("program-1.cl", 3)])


def test_the_race_is_shown_and_a_later_run_starts_from_it(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv("WEFT_LANES")
    # It launches until the driver's log has a verdict.
    script = """
program = cl.Program(context, SOURCE).build()
os.dup2(os.open("log", os.O_WRONLY | os.O_CREAT), 2)
while "challenger 1 of" not in open("log").read():
    launch(program, 20)
"""
    (hot,) = (one for one in explained(script, WEFT_LOG="1")["pick"]["variants"] if one["kind"] == "hot")
    assert hot["assumes"]["arguments"] == [{"name": "n", "value": 1 << 18}]
    first, challenger, *_ = hot["candidates"]
    assert challenger["trial"]["against"] == 0
    assert challenger["launches"] > 0
    assert challenger["tile"] != first["tile"]

    (later,) = explained(FROM_SOURCE)["pick"]["variants"]
    assert (later["kind"], later["holder"]) == ("hot", hot["holder"])
    assert later["race"]["tried_in_earlier_runs"] == hot["race"]["challengers"] - hot["race"]["untried"]


def test_a_secret_argument_is_named_but_not_shown() -> None:
    script = "cl.Program(context, SOURCE).build().pick(queue, (64,), None, a, b, np.int32(-987654321)).wait()"
    for setting, value in [("sizes", None), ("all", -987654321)]:
        (variant,) = explained(script, WEFT_SPECIALISE="always", WEFT_CACHE_ARGUMENTS=setting)["pick"]["variants"]
        assert variant["assumes"]["arguments"] == [{"name": "n", "value": value}]


def test_bad_usage_is_refused_before_the_run() -> None:
    assert "ran no kernel" in weft("run", "--explain", "--", "false", status=1).stderr
    assert "/dev/null/saved" in refusal("run", "--save-sources", "/dev/null/saved", "--", "touch", "ran")
    for options in (["--json"], ["--top", "3"], ["--explain", "--top", "0"], ["--explain", "--sanitize"]):
        weft("run", *options, "--", "touch", "ran", status=2)
    assert not Path("ran").exists()
