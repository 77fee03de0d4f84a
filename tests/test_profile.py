"""`weft run --profile` and `--trace`."""

import json
import sys
from pathlib import Path

from support import refusal, weft

PROGRAM = """
import numpy as np, pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices(cl.device_type.CPU))
queue = cl.CommandQueue(context)
flags = cl.command_queue_properties
on_device = flags.OUT_OF_ORDER_EXEC_MODE_ENABLE | flags.ON_DEVICE | flags.ON_DEVICE_DEFAULT
device_queue = cl.CommandQueue(context, properties=on_device)
kernel = cl.Program(context, '''
    void spawn(global int *n, int depth) {
        atomic_inc(n);
        if (depth) enqueue_kernel(get_default_queue(), 0, ndrange_1D(2), ^{ spawn(n, depth - 1); });
    }
    kernel void tree(global int *n) { spawn(n, 2); }
''').build("-cl-std=CL3.0").tree
count = np.zeros(1000, np.int32)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=count)
for _ in range(5):
    kernel(queue, (1,), None, buffer)
cl.enqueue_copy(queue, count, buffer)
print(count[0], flush=True)
"""


def test_the_profile_counts_each_kind_of_work() -> None:
    done = weft("run", "--profile", "--json", "--", sys.executable, "-c", PROGRAM)
    assert done.stdout == "35\n"
    rows = json.loads(done.stderr.splitlines()[-1])
    by_name = {row["name"]: (row["kind"], row["calls"], row["bytes"]) for row in rows}
    assert by_name["tree"] == ("kernel", 5, 0)
    assert by_name["read buffer"] == ("transfer", 1, 4000)
    assert by_name["program"] == ("build", 1, 0)
    assert sum(row["calls"] for row in rows if row["kind"] == "child") == 15
    assert all(0 < row["min_ns"] <= row["max_ns"] <= row["total_ns"] for row in rows)


def test_a_program_that_dies_keeps_its_profile_and_its_status() -> None:
    done = weft("run", "--profile", "--", sys.executable, "-c", PROGRAM + "import os; os._exit(3)", status=3)
    (line,) = (line.split() for line in done.stderr.splitlines() if line.endswith("kernel    tree"))
    assert line[2] == "5"


def test_the_trace_links_children_to_their_parents() -> None:
    weft("run", "--trace", "trace.json", "--", sys.executable, "-c", PROGRAM)
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    spans = [event for event in events if event["ph"] == "X"]

    def kinds_at(phase: str) -> list[str]:
        ends = (event for event in events if event["ph"] == phase)
        return sorted(
            span["cat"]
            for end in ends
            for span in spans
            if span["tid"] == end["tid"] and span["ts"] <= end["ts"] <= span["ts"] + span["dur"]
        )

    assert kinds_at("s") == ["child"] * 10 + ["kernel"] * 5
    assert kinds_at("f") == ["child"] * 15


def test_a_trace_that_cannot_be_written_is_refused_before_the_run() -> None:
    assert "missing/trace.json" in refusal("run", "--trace", "missing/trace.json", "--", "touch", "ran")
    assert not Path("ran").exists()
