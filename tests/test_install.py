"""`weft install`, `weft uninstall`, `weft doctor` and `weft cache`."""

import shutil
import sys
from pathlib import Path
from typing import Any

from support import DIST, refusal, run, weft, weft_json

KERNEL = """
import pyopencl as cl, pyopencl.array
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
assert (pyopencl.array.arange(queue, 5, dtype="i4") * 2).get().tolist() == [0, 2, 4, 6, 8]
"""


def finding(report: Any, subject: str) -> Any:
    return next(finding for finding in report["findings"] if finding["subject"] == subject)


def test_install_and_uninstall_leave_other_vendors_alone() -> None:
    Path("vendors").mkdir()
    Path("vendors/other.icd").write_text("libother.so\n")
    for _ in range(2):
        weft("install", "--vendors", "vendors")
    assert Path("vendors/weft.icd").read_text() == f"{DIST}/lib/libweft.so\n"
    assert Path("vendors/weft.icd").stat().st_mode & 0o777 == 0o644
    for _ in range(2):
        weft("uninstall", "--vendors", "vendors")
    assert {path.name: path.read_text() for path in Path("vendors").iterdir()} == {"other.icd": "libother.so\n"}


def test_a_file_of_the_same_name_that_is_not_ours_is_kept() -> None:
    Path("weft.icd").write_text("libother.so\n")
    for command in ("install", "uninstall"):
        assert "is not Weft" in refusal(command, "--vendors", ".")
    assert Path("weft.icd").read_text() == "libother.so\n"


def test_install_serves_both_loaders_of_an_environment() -> None:
    Path("env/lib/python3.11/site-packages").mkdir(parents=True)
    weft("install", "--prefix", "env")
    written = sorted(str(path.parent) for path in Path("env").rglob("weft.icd"))
    assert written == ["env/etc/OpenCL/vendors", "env/lib/python3.11/site-packages/pyopencl/.libs"]
    weft("uninstall", "--prefix", "env")
    assert list(Path("env").rglob("weft.icd")) == []
    assert "absent" in refusal("install", "--prefix", "absent")


def test_a_moved_tree_works() -> None:
    moved = Path(shutil.copytree(DIST, "some where")).absolute()
    assert str(moved) in run(moved / "bin/weft", "run", "sh", "-c", 'cat "$OCL_ICD_VENDORS"/*').stdout
    run(moved / "bin/weft", "run", sys.executable, "-c", KERNEL)


def test_doctor_finds_a_healthy_tree_healthy() -> None:
    report = weft_json("doctor")
    assert report["healthy"]
    assert [finding(report, subject)["health"] for subject in ("loader", "weft", "registration", "cache")] == ["ok"] * 4


def test_doctor_says_how_to_register() -> None:
    registration = finding(weft_json("doctor", OCL_ICD_VENDORS=str(Path.cwd())), "registration")
    assert f"weft install --vendors {Path.cwd()}" in registration["remedy"]


def test_doctor_names_broken_registrations() -> None:
    Path("weft.icd").write_text("/gone/libweft.so\n")
    Path("other.icd").write_text("libabsent.so\n")
    report = weft_json("doctor", status=1, OCL_ICD_VENDORS=str(Path.cwd()))
    assert "/gone/libweft.so, which is gone" in finding(report, "registration")["text"]
    assert "libabsent.so: cannot open" in finding(report, "other driver")["text"]


def test_doctor_names_a_missing_compiler() -> None:
    shutil.copytree(DIST, "tree", ignore=shutil.ignore_patterns("weft-compiler"))
    assert "tree/bin/weft-compiler" in run("tree/bin/weft", "doctor", status=1).stdout


def test_cache_shows_and_clears_only_its_own_files() -> None:
    assert weft_json("cache")["entries"] == 0
    assert not Path("cache").exists()
    weft("run", sys.executable, "-c", KERNEL)
    Path("cache/weft/notes.txt").write_text("mine")
    filled = weft_json("cache")
    assert filled["directory"] == str(Path("cache/weft").absolute())
    assert 0 < filled["entries"] <= filled["bytes"] <= filled["limit"]
    assert weft_json("cache", "clear")["entries"] == 0
    assert Path("cache/weft/notes.txt").read_text() == "mine"
