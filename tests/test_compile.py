"""`weft build`, `weft explain`, and kernels under a debugger."""

import sys
from pathlib import Path

import pytest
from support import refusal, weft, weft_json

SOURCE = """\
kernel void row_sums(const global float *matrix, const global int *lengths, global float *sums, int width) {
    int row = get_global_id(0);
    float sum = 0;
    for (int column = 0; column < lengths[row]; column++)
        sum += matrix[row * width + column];
    sums[row] = sum;
}

kernel void scale(global float *values) { values[get_global_id(0)] *= FACTOR; }
"""

RUN_BINARY = """
import numpy as np, pyopencl as cl, pyopencl.array
context = cl.create_some_context(False)
queue = cl.CommandQueue(context)
program = cl.Program(context, context.devices[:1], [open("sums.bin", "rb").read()]).build()
values = cl.array.to_device(queue, np.arange(3, dtype=np.float32))
program.scale(queue, (3,), None, values.data)
print(values.get().tolist())
"""

DEBUGGED = """\
global int calls = 41;
kernel void mirror(global int *out, int base) {
    local int shared[4];
    int id = get_global_id(0);
    struct { int id; float half_of; } mine = {id, id / 2.0f};
    shared[id] = base + id;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[id] = shared[3 - mine.id] + calls;
}
"""

RUN_DEBUGGED = f"""
import numpy as np, pyopencl as cl, pyopencl.array
context = cl.create_some_context(False)
queue = cl.CommandQueue(context)
out = cl.array.empty(queue, 4, np.int32)
program = cl.Program(context, {DEBUGGED!r}).build("-g -cl-std=CL3.0")
program.mirror(queue, (4,), (4,), out.data, np.int32(10))
print(out.get().tolist())
"""


@pytest.fixture
def source() -> Path:
    path = Path("sums.cl")
    path.write_text(SOURCE)
    return path


def test_a_built_binary_runs(source: Path) -> None:
    weft("build", source, "--", "-D", "FACTOR=3")
    assert weft("run", "--", sys.executable, "-c", RUN_BINARY).stdout == "[0.0, 3.0, 6.0]\n"


@pytest.mark.parametrize(
    ("target", "form", "expected"),
    [
        ("avx2", "assembly", "%ymm"),
        ("avx512", "assembly", "%zmm"),
        ("sse4.2", "llvm", "fmul"),
        ("neon", "assembly", "fmul\tv"),
        ("sve", "assembly", "st1w"),
        ("sm_90", "ptx", "sm_90"),
    ],
)
def test_build_lists_code_for_any_target(source: Path, target: str, form: str, expected: str) -> None:
    text = weft("build", source, "--target", target, "--emit", form, "--kernel", "scale", "--", "-DFACTOR=3").stdout
    assert expected in text
    assert "row_sums" not in text


@pytest.mark.parametrize("target", ["avx2", "neon", "sve"])
def test_a_binary_for_any_processor_runs_here(source: Path, target: str) -> None:
    weft("build", source, "--target", target, "--", "-D", "FACTOR=3")
    assert weft("run", "--", sys.executable, "-c", RUN_BINARY).stdout == "[0.0, 3.0, 6.0]\n"


@pytest.mark.parametrize(("target", "emulated"), [("neon", True), ("sve", False)])
def test_explain_knows_which_arm_gathers(target: str, emulated: bool) -> None:
    path = Path("pick.cl")
    path.write_text("""kernel void pick(global float *out, global const float *table, global const int *index) {
        out[get_global_id(0)] = exp(table[index[get_global_id(0)]]);
    }""")
    (pick,) = weft_json("explain", path, "--target", target, "--local", "64")
    assert pick["lanes"] == 4
    assert [(found["kind"], found["emulated"]) for found in pick["findings"]] == [("gather", emulated)]


def test_build_shows_diagnostics_and_writes_nothing(source: Path) -> None:
    assert "sums.cl:9:71: error: use of undeclared identifier 'FACTOR'" in weft("build", source, status=1).stderr
    assert not Path("sums.bin").exists()


def test_build_refuses_in_one_line(source: Path) -> None:
    assert "cannot read missing.cl" in refusal("build", "missing.cl")
    assert "cannot read" in refusal("explain", ".")
    assert "over the limit" in refusal("build", "/dev/zero")
    assert "GPU target" in refusal("build", source, "--emit", "ptx")
    assert "row_sums, scale" in refusal("build", source, "--kernel", "other", "--", "-DFACTOR=3")
    assert "would replace" in refusal("build", source, "-o", source, "--", "-DFACTOR=3")
    assert source.read_text() == SOURCE


def test_explain_points_at_lines(source: Path) -> None:
    Path("sums.cl").write_text("#define FACTOR 2\n" + SOURCE)
    sums, scale = weft_json("explain", source, "--target", "avx2")
    assert {(found["kind"], found["line"]) for found in sums["findings"]} == {("divergent_loop", 5), ("gather", 6)}
    assert (scale["kernel"], scale["dimension"], scale["findings"]) == ("scale", 0, [])
    assert scale["lanes"] >= 8
    assert "| sum += matrix[row * width + column];" in weft("explain", source).stdout


def test_explain_says_when_the_scalar_path_was_asked_for(source: Path) -> None:
    scale = ("explain", source, "--kernel", "scale", "--", "-DFACTOR=2")
    assert "as -cl-opt-disable asks" in weft(*scale, "-cl-opt-disable").stdout
    assert "as WEFT_LANES asks" in weft(*scale, WEFT_LANES="1").stdout


@pytest.mark.parametrize("command", ["build", "explain"])
@pytest.mark.parametrize("target", ["NONSENSE", "", "sm_60", "sm_x"])
def test_an_unknown_target_is_bad_usage(source: Path, command: str, target: str) -> None:
    assert "invalid value" in weft(command, source, "--target", target, "--", "-DFACTOR=3", status=2).stderr


@pytest.mark.parametrize(
    "words",
    [
        ["-I", "my headers", "-DSUM=1 + 2"],
        ["-I", '"my headers"', "-D", "SUM=1 + 2"],
        ['-I"my', 'headers"', "-DSUM=3"],
        ['-I "my headers" -DSUM="1 + 2"'],
        ['-I "my headers"', "", '-DSUM=sizeof("ab")'],
    ],
)
def test_explain_takes_options_however_the_shell_cut_them(words: list[str]) -> None:
    Path("my headers").mkdir()
    Path("my headers/k.h").write_text("typedef char check[SUM == 3 ? 1 : -1]; kernel void k() {}")
    Path("k.cl").write_text('#include "k.h"')
    assert weft("explain", "k.cl", "--", *words).stdout.startswith("k: ")


def test_explain_reads_options_from_a_file(source: Path) -> None:
    Path("options").write_bytes(b'\xef\xbb\xbf-w\r\n-DFACTOR="1 + 2"\r\n')
    assert "scale: " in weft("explain", source, "--options-file", "options").stdout
    assert "over the limit" in refusal("explain", source, "--options-file", "/dev/zero")
    assert "cannot read missing" in refusal("explain", source, "--options-file", "missing")


def test_explain_gives_an_all_clear_only_for_a_launch_that_fills_vectors() -> None:
    Path("k.cl").write_text("kernel void k(global int *to) { to[get_group_id(0) * 64 + get_local_id(0)] += 1; }")
    explain = ("explain", "k.cl", "--target", "avx2")
    assert "no gather" in weft(*explain, "--local", "64").stdout
    assert "k: one work-item at a time, since a group has only one" in weft(*explain, "--local", "1").stdout
    assert "idle lanes" in weft(*explain, "--local", "2", WEFT_LANES="8").stdout
    for shape in ([], ["--local", "1"], ["--local", "2"]):
        assert "no gather" not in weft(*explain, *shape).stdout


@pytest.mark.parametrize("target", ["avx2", "neon"])
def test_explain_finds_spills_and_gathers_by_hand(target: str) -> None:
    Path("k.cl").write_text("""\
kernel void sums(global float *io, int n) {
    float sum[48] = {0};
    for (int i = 0; i < n; i++)
        _Pragma("unroll") for (int j = 0; j < 48; j++) sum[j] = sum[j] * io[i * 64 + get_global_id(0)] + j;
    _Pragma("unroll") for (int j = 0; j < 48; j++) io[j * 64 + get_global_id(0)] = sum[j];
}
kernel void bytes(global uchar *to, global uchar *table) { to[get_global_id(0)] = table[to[get_global_id(0)]]; }
""")
    sums, table = weft_json("explain", "k.cl", "--target", target, "--local", "64", WEFT_LANES="8")
    (spill,) = (found for found in sums["findings"] if found["kind"] == "spill" and found["line"] == 4)
    assert 48 <= spill["moves"] < spill["instructions"]
    assert [(found["kind"], found["emulated"]) for found in table["findings"]] == [("gather", True)]


def test_gdb_stops_at_a_line_and_prints_variables() -> None:
    steps = ["set breakpoint pending on", "break program.cl:8 if id == 1", "run"]
    steps += ["print mine", "print base", "print shared", "print calls", "delete", "continue"]
    options = [word for step in steps for word in ("-ex", step)]
    output = weft("run", "--", "gdb", "-nx", "-batch", *options, "--args", sys.executable, "-c", RUN_DEBUGGED).stdout
    assert "mirror (out=" in output
    assert "out[id] = shared[3 - mine.id] + calls;" in output
    assert "$1 = {id = 1, half_of = 0.5}\n$2 = 10\n$3 = {10, 11, 12, 13}\n$4 = 41\n" in output
    assert "[54, 53, 52, 51]" in output
