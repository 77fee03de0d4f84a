"""`weft fuzz`: a seeded batch, and the kernels that once showed a fault."""

from pathlib import Path

from planted_faults import FAULTS, planted_sources
from support import ROOT, refusal, weft, weft_json


def test_a_seeded_batch_shows_no_difference() -> None:
    report = weft_json("fuzz", "--count", "200", "--shrink", "0")
    assert report == {"tally": {"kernels": 200, "comparisons": 400, "with_peers": 0}, "findings": []}


def test_the_planted_faults_still_have_their_places() -> None:
    assert sum(text.count("PLANTED_FAULT") for text in planted_sources().values()) == len(FAULTS)


def test_past_findings_stay_mended() -> None:
    files = sorted(ROOT.glob("tests/findings/*.cl"))
    assert weft_json("fuzz", "--replay", *files)["tally"]["kernels"] == len(files)


def replay(body: str) -> str:
    """What is reported for a kernel with this body."""
    setup = weft("fuzz", "--print", "--seed", "1").stdout.splitlines()[0]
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


def test_a_file_that_is_no_case_is_refused() -> None:
    Path("plain.cl").write_text("kernel void k() {}\n")
    assert "plain.cl" in refusal("fuzz", "--replay", "plain.cl")
    assert "absent.cl" in refusal("fuzz", "--replay", "absent.cl")


def test_a_missing_device_is_refused_and_is_no_finding() -> None:
    Path("peer.icd").write_text("libabsent.so\n")
    assert "cannot compare with peer.icd" in refusal("fuzz", "--peer", "peer.icd")
    assert "cannot fuzz the GPU" in refusal("fuzz", "--gpu", CUDA_VISIBLE_DEVICES="")
    assert not Path("weft-findings").exists()
