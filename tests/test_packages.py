"""The wheel, the Debian package and the tarball, outside the checkout."""

import platform
import shutil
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

KINDS = ("wheel", "deb", "tarball")
TOOLS = ROOT / "target" / "toolchain" / platform.machine()
# What a system has beside its C library, in builds that need no newer one.
OLD_LIBRARIES = {"libgcc": "libgcc_s.so.1", "libzlib": "libz.so.1", "ocl-icd": "libOpenCL.so.1"}


@pytest.fixture(scope="module")
def packages() -> dict[str, str]:
    # The usual level of compression takes minutes.
    done = run(ROOT / "x", "package", *KINDS, XZ_OPT="-1", DPKG_DEB_COMPRESSOR_LEVEL="1")
    return dict(zip(KINDS, done.stdout.splitlines(), strict=True))


@pytest.fixture(scope="module")
def old_system(packages: dict[str, str], tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A root directory with glibc 2.28, the example, and each package unpacked into a folder named for its kind."""
    root, fetched = tmp_path_factory.mktemp("root"), tmp_path_factory.mktemp("conda")
    shutil.copytree(TOOLS / "glibc/lib64", root / "lib64", symlinks=True)
    (root / "lib").symlink_to("lib64")
    run(sys.executable, ROOT / "packaging/fetch_conda.py", fetched, *OLD_LIBRARIES)
    for library in OLD_LIBRARIES.values():
        shutil.copy(fetched / "lib" / library, root / "lib64")
    run("cc", "-c", ROOT / "examples/tree_sum.c", "-o", fetched / "example.o")
    run(TOOLS / "old-glibc-clang", fetched / "example.o", root / "lib64/libOpenCL.so.1", "-o", root / "example")

    run(sys.executable, "-m", "pip", "install", "--quiet", "--target", root / "wheel", packages["wheel"])
    run("dpkg-deb", "--extract", packages["deb"], root / "deb")
    (root / "tarball").mkdir()
    run("tar", "-C", root / "tarball", "-xf", packages["tarball"])
    return root


def tree_of(root: Path, kind: str) -> Path:
    (library,) = (root / kind).rglob("libweft.so")
    return library.parents[1]


@pytest.mark.parametrize("kind", KINDS)
def test_the_example_runs_on_glibc_2_28(old_system: Path, kind: str) -> None:
    inside = ("bwrap", "--bind", old_system, "/", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--clearenv")
    assert "version 2.28" in run(*inside, "/lib64/libc.so.6").stdout
    command = "/" / tree_of(old_system, kind).relative_to(old_system) / "bin/weft"
    assert run(*inside, command, "run", "/example").stdout.endswith(": right\n")


def test_all_hold_the_same_binaries_and_their_licences(old_system: Path) -> None:
    for name in ("bin/weft", "bin/weft-compiler", "lib/libweft.so"):
        assert len({(tree_of(old_system, kind) / name).read_bytes() for kind in KINDS}) == 1
    for kind in KINDS:
        (notices,) = (old_system / kind).rglob("THIRD-PARTY-NOTICES")
        for text in ("LLVM Exceptions to the Apache 2.0 License", "GCC RUNTIME LIBRARY EXCEPTION", "serde", "blake3"):
            assert text in notices.read_text()
        assert notices.with_name("LICENSE-APACHE").exists()


def test_the_wheel_is_what_its_tag_says(packages: dict[str, str]) -> None:
    tag = f"manylinux_2_28_{platform.machine()}"
    assert packages["wheel"].endswith(f"{tag}.whl")
    verdict = " ".join(run(sys.executable, "-m", "auditwheel", "show", packages["wheel"]).stdout.split())
    assert f'is consistent with the following platform tag: "{tag}"' in verdict


def test_lintian_finds_no_error(packages: dict[str, str]) -> None:
    run("lintian", "--fail-on=error", packages["deb"])


def test_pyopencl_finds_the_installed_wheel_with_no_variable_set(
    packages: dict[str, str], monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.delenv("OCL_ICD_VENDORS")
    run(sys.executable, "-m", "venv", "--without-pip", "env")
    pip = (sys.executable, "-m", "pip", "--python", "env", "--quiet")
    run(*pip, "install", "--no-compile", packages["wheel"], "pyopencl", "mako")
    assert Path(run("env/bin/python", "-c", CLIENT).stdout.strip()).is_relative_to(Path("env").absolute())
    assert "passed, 0 failed" in run("env/bin/weft", "run", "env/bin/weft", "check", "adds_vectors").stdout
    run(*pip, "uninstall", "--yes", "weft-opencl")
    assert list(Path("env").rglob("*weft*")) == []
