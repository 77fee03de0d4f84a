"""`weft fuzz`: a seeded batch, and the kernels that once showed a fault."""

import json
from pathlib import Path

from planted_faults import FAULTS, planted_sources
from support import ROOT, refusal, weft_json


def test_a_seeded_batch_shows_no_difference() -> None:
    report = weft_json("fuzz", "--count", "200", "--shrink", "0")
    assert report["findings"] == []
    tally = report["tally"]
    assert (tally["kernels"], tally["with_peers"], tally["on_gpu"]) == (200, 0, 0)
    assert 300 < tally["with_evaluator"] < tally["comparisons"] <= 400


def test_the_planted_faults_still_have_their_places() -> None:
    assert sum(text.count("PLANTED_FAULT") for text in planted_sources().values()) == len(FAULTS)


def test_past_findings_stay_mended() -> None:
    files = sorted(ROOT.glob("tests/findings/*.cl"))
    assert weft_json("fuzz", "--replay", *files)["tally"]["kernels"] == len(files)


def replay(body: str, exact: bool = False) -> str:
    """What is reported for a kernel with this body. An exact one is compared with the evaluator."""
    sizes = {f"{name}_bytes": 128 for name in ("out", "typed", "shared", "lent")}
    launch = {"range": {"global": [16]}, "n": 1, "launches": [{"u": 2, "w": 3, "twin_is_out": False}]}
    setup = "// weft fuzz " + json.dumps(dict(seed=1, enqueues=False, portable=False, exact=exact) | sizes | launch)
    pointers = ", ".join(f"global uint *{name}" for name in ("out", "twin", "typed", "shared", "in"))
    parameters = f"{pointers}, constant uint *table, local uint *lent, int n, uint u, ulong w"
    Path("case.cl").write_text(f"{setup}\nkernel void k1({parameters}) {{{body}}}")
    (finding,) = weft_json("fuzz", "--replay", "case.cl", status=1, WEFT_THREADS="1")["findings"]
    return str(finding["description"])


def test_a_result_that_depends_on_the_width_is_found() -> None:
    # Work-items that run together all read before any of them writes.
    assert "of out is" in replay("size_t i = get_global_linear_id(); if (i < 8) out[i + 1] = out[i] + 1;")


def test_a_read_past_the_end_meets_the_guard_page() -> None:
    assert "SIGSEGV" in replay("out[0] = table[1024];")


def test_the_evaluator_names_what_is_undefined() -> None:
    description = replay("uint pair[2] = {0, 0}; out[get_global_id(0)] = pair[u];", exact=True)
    assert description == "the evaluator fails with no result\nan access is out of bounds"


def test_a_result_that_differs_from_the_evaluator_is_found() -> None:
    # The evaluator's work-items run together, and the scalar path's one after another.
    assert "on the evaluator" in replay("size_t i = get_global_id(0); out[i + 1] = out[i] + 1;", exact=True)


def test_a_kernel_that_hangs_is_found() -> None:
    assert "has not ended" in replay("while (*(volatile global uint *)in != u);")


def test_a_file_that_is_no_case_is_refused() -> None:
    Path("plain.cl").write_text("kernel void k() {}\n")
    assert "plain.cl" in refusal("fuzz", "--replay", "plain.cl")
    assert "absent.cl" in refusal("fuzz", "--replay", "absent.cl")


def test_a_missing_device_is_refused_and_is_no_finding() -> None:
    Path("peer.icd").write_text("libabsent.so\n")
    assert "cannot compare with peer.icd" in refusal("fuzz", "--peer", "peer.icd")
    assert "cannot fuzz the GPU" in refusal("fuzz", "--gpu", CUDA_VISIBLE_DEVICES="")
    assert not Path("weft-findings").exists()
