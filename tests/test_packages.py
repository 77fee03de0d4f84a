"""The wheel, installed into an environment of its own."""

import sys
from pathlib import Path

import pytest
from support import ROOT, run

CLIENT = """
import numpy as np, pyopencl as cl, pyopencl.array, pyopencl.algorithm, pyopencl.clmath, pyopencl.scan
(platform,) = [platform for platform in cl.get_platforms() if platform.name == "Weft"]
context = cl.Context(platform.get_devices(cl.device_type.CPU))
queue = cl.CommandQueue(context)
host = np.random.default_rng(1).integers(0, 1000, 10_000, np.int32)
array = pyopencl.array.to_device(queue, host)
assert pyopencl.array.sum(array).get() == host.sum()
assert np.allclose(pyopencl.clmath.sin(array.astype(np.float32)).get(), np.sin(host), atol=1e-6)
assert (pyopencl.array.cumsum(array).get() == host.cumsum()).all()
(ordered,), _ = pyopencl.algorithm.RadixSort(context, "int *keys", "keys[i]", ["keys"])(array, key_bits=10)
assert (ordered.get() == np.sort(host)).all()
print(*{line.split()[-1] for line in open("/proc/self/maps") if "libweft" in line})
"""


def test_pyopencl_finds_the_installed_wheel_with_no_variable_set(monkeypatch: pytest.MonkeyPatch) -> None:
    wheel = run(ROOT / "x", "package", "wheel").stdout.strip()
    monkeypatch.delenv("OCL_ICD_VENDORS")
    run(sys.executable, "-m", "venv", "--without-pip", "env")
    pip = (sys.executable, "-m", "pip", "--python", "env", "--quiet")
    run(*pip, "install", "--no-compile", wheel, "pyopencl", "mako")
    assert Path(run("env/bin/python", "-c", CLIENT).stdout.strip()).is_relative_to(Path("env").absolute())
    assert "passed, 0 failed" in run("env/bin/weft", "run", "env/bin/weft", "check", "adds_vectors").stdout
    run(*pip, "uninstall", "--yes", "weft-opencl")
    assert list(Path("env").rglob("*weft*")) == []
