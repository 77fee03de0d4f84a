"""The GPU device, on the stand-in for NVIDIA's libraries in `crates/weft-cuda-mock`."""

import json
import os
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import pytest
from support import DIST, ROOT, run, weft, weft_json

# Microseconds. Launches are then combined however slow the machine is.
WIDE_GAP = "50000"
UNLIKE = "Slow:128:256,Fast:4096:256"


@pytest.fixture(autouse=True)
def stand_in(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    for name in ("libcuda.so.1", "libnvidia-ml.so.1"):
        (tmp_path / name).symlink_to(DIST / "test" / "libweft_cuda_mock.so")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path), prepend=":")
    for name in ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"):
        monkeypatch.delenv(name, raising=False)


def client(name: str, **variables: str) -> Any:
    script = ROOT / "tests" / "mock_gpu_clients.py"
    return json.loads(run(sys.executable, script, name, status=0, MOCK_CUDA_LOG="calls", **variables).stdout)


def calls() -> Counter[tuple[str, ...]]:
    """How often each function was called from each kind of thread."""
    return Counter(tuple(line.split()) for line in Path("calls").read_text().splitlines())


def check(*filters: str, **variables: str) -> None:
    report = weft_json("check", "--device", "gpu", *filters, status=0, **variables)
    assert report["summary"]["passed"] > 0
    assert report["summary"]["skipped"] == 0


@pytest.mark.parametrize("spin", ["0", "1000"])
def test_commands_keep_their_order(spin: str) -> None:
    check("gpu::order", WEFT_GPU_SPIN=spin, WEFT_GPU_BATCH_GAP=WIDE_GAP)


def test_the_cache_keeps_no_code_with_a_secret_argument() -> None:
    check("privacy::nothing_on_disk")


def test_transfers_faults_and_vendor_extensions() -> None:
    check("gpu::transfers::large", "gpu::transfers::fills", "gpu::faults::a_wild", "gpu::faults::a_f", "gpu::vendor")


def test_a_texture_is_copied_once_for_each_change() -> None:
    check("gpu::textures::every_change", MOCK_CUDA_LOG=str(Path("calls").absolute()))
    count = Counter(name for name, _ in calls().elements())
    assert count["cuArray3DCreate_v2"] == count["cuArrayDestroy"] == 1
    assert count["cuMemcpy3DAsync_v2"] == 40


def test_candidates_race_in_a_stream() -> None:
    assert client("race", WEFT_LOG="1")


def test_repeated_sequences_become_graphs() -> None:
    check("gpu::order::repeated_sequences", MOCK_CUDA_LOG=str(Path("calls").absolute()), WEFT_GPU_BATCH_GAP=WIDE_GAP)
    count = Counter(name for name, _ in calls().elements())
    assert count["cuGraphAddKernelNode_v2"] > count["cuGraphInstantiateWithFlags"] > 0
    assert count["cuGraphLaunch"] > 0
    assert count["cuGraphExecKernelNodeSetParams_v2"] > 0


@pytest.mark.parametrize(
    ("variables", "names", "starts_cuda"),
    [
        ({}, ["Slow", "Fast"], False),
        ({"CUDA_VISIBLE_DEVICES": "0"}, ["Fast"], True),
        ({"CUDA_VISIBLE_DEVICES": "1,0"}, ["Slow", "Fast"], True),
        ({"CUDA_VISIBLE_DEVICES": "0", "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}, ["Slow"], False),
        ({"CUDA_VISIBLE_DEVICES": "GPU-00000000-0000-0000-0000-000000000002"}, ["Fast"], False),
        ({"CUDA_VISIBLE_DEVICES": "-1"}, [], False),
        ({"CUDA_VISIBLE_DEVICES": "1", "MOCK_CUDA_CARDS": "Twin:128:256,Twin:128:256"}, ["Twin"], False),
    ],
)
def test_visible_devices_count_as_cuda_does(variables: dict[str, str], names: list[str], starts_cuda: bool) -> None:
    assert client("cards", **{"MOCK_CUDA_CARDS": UNLIKE} | variables) == [names, starts_cuda]


def test_shared_memory_is_charged_to_every_card() -> None:
    assert client("shared_memory", MOCK_CUDA_CARDS="A:128:64") == 2
    assert client("shared_memory", MOCK_CUDA_CARDS="A:128:64,B:128:64") == 4


def test_a_card_without_managed_memory_only_lacks_that() -> None:
    assert client("all_devices", MOCK_CUDA_CARDS="Old:128:256:unmanaged") == [1, [False]]
    assert client("all_devices", MOCK_CUDA_CARDS="Old:128:256:unmanaged,New:128:256") == [1, [False, True]]


def test_another_librarys_capture_is_left_alone() -> None:
    assert client("beside_a_capture") == [0, 0]


def test_a_run_on_the_card_is_explained() -> None:
    program = ("--", sys.executable, ROOT / "tests" / "mock_gpu_clients.py", "three_launches")
    done = weft("run", "--explain", "--json", *program)
    (kernel,) = json.loads(done.stderr.splitlines()[-1])["kernels"]
    assert (done.stdout, kernel["kernel"], kernel["device"], kernel["launches"]) == ("27\n", "affine", "gpu", 3)
    assert kernel["total_ns"] > 0
    assert kernel["variants"][0]["shapes"][0]["local_size"] == [64, 1, 1]
    assert " registers" in weft("run", "--explain", *program).stderr


def test_copying_threads_take_no_signals() -> None:
    assert client("large_copy")
    assert not [call for call in calls() if call[1] == "open"]
    assert calls()["cuMemcpyAsync", "deaf"] > 0 or len(os.sched_getaffinity(0)) == 1
