"""`weft run --sanitize`. weft-check has a faulty kernel and its mended twin for each kind of fault."""

import json
import sys
from pathlib import Path

from support import WEFT, refusal, weft

PROGRAM = """
import sys
import pyopencl as cl

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
source = "kernel void fill(global int *out) {\\n    out[get_global_id(0)] = 1; // \\x1b[2J\\n}"
fill = cl.Kernel(cl.Program(context, source).build(), "fill")
out = cl.Buffer(context, cl.mem_flags.READ_WRITE, 400)
fill(queue, (int(sys.argv[1]),), None, out).wait()
sys.exit(int(sys.argv[2]))
"""


def fill(items: int, status: int = 0) -> list[str]:
    return ["--", sys.executable, "-c", PROGRAM, str(items), str(status)]


def test_a_sound_program_passes() -> None:
    assert weft("run", "--sanitize", *fill(100)).stderr.endswith("weft: the sanitizer found no faults\n")


def test_a_fault_is_reported_and_fails_the_run(tmp_path: Path) -> None:
    text = weft("run", "--sanitize", "--report", tmp_path / "faults", *fill(101), status=1).stderr
    assert "access out of bounds in kernel fill" in text and "found 1 fault" in text and "\x1b" not in text
    report = json.loads((tmp_path / "faults").read_text())
    assert (report["fault"], report["kernel"], report["work_item"]) == ("out-of-bounds", "fill", [100])
    assert report["location"]["line"] == 2


def test_binaries_kept_from_a_plain_run_do_not_hide_the_line(tmp_path: Path) -> None:
    caching = {"XDG_CACHE_HOME": str(tmp_path), "PYOPENCL_NO_CACHE": "0"}
    weft("run", *fill(100), status=0, **caching)
    assert "program.cl:2:" in weft("run", "--sanitize", *fill(101), status=1, **caching).stderr


def test_the_status_of_a_failed_program_stands() -> None:
    weft("run", "--sanitize", *fill(101, 7), status=7)


def test_an_unwritable_report_is_refused_before_the_run(tmp_path: Path) -> None:
    assert "cannot write" in refusal("run", "--sanitize", "--report", tmp_path / "no" / "faults", "--", "true")


def test_sound_kernels_get_no_report() -> None:
    areas = ["builtins::atomics", "builtins::memory", "builtins::pipes", "builtins::work_groups"]
    assert "found no faults" in weft("run", "--sanitize", "--", WEFT, "check", *areas).stderr
