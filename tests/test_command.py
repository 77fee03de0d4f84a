"""What all subcommands share, and `weft run`."""

import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, WEFT, refusal, run, weft

DEVICES = "import pyopencl as cl; print([(p.name, len(p.get_devices(cl.device_type.{}))) for p in cl.get_platforms()])"


def test_every_command_has_help_with_an_example_and_a_section_in_the_docs() -> None:
    commands = set(re.findall(r"^  ([a-z]+)  ", weft("--help").stdout, re.MULTILINE)) - {"help"}
    assert {"run", "check", "doctor", "cache", "install", "uninstall", "bench", "fuzz"} <= commands
    docs = (ROOT / "docs/tools.md").read_text()
    for command in commands:
        assert re.search(rf"Examples?:\n.*weft {command}", weft(command, "--help").stdout), command
        assert f"`weft {command}`" in docs


def test_every_variable_is_documented() -> None:
    text = "".join(path.read_text() for path in ROOT.glob("crates/**/*.rs") if "weft-cuda-mock" not in path.parts)
    names = set(
        re.findall(r'"((?:WEFT|OCL|OPENCL|XDG)_[A-Z_]*[A-Z])"', text) + re.findall(r'\bvar(?:_os)?\("(\w+)"', text)
    )
    # Cargo sets these for build scripts, and the last is a macro of the C preprocessor.
    names -= {"CARGO_FEATURE_BUNDLE", "NUM_JOBS", "OUT_DIR", "PROFILE", "WEFT_ABSENT_TARGETS"}
    docs = (ROOT / "docs/environment.md").read_text()
    assert {name for name in names if f"`{name}`" not in docs} == set()


def test_bad_usage_exits_with_2() -> None:
    weft(status=2)
    weft("run", status=2)
    weft("check", "--jobs", "0", status=2)


def test_run_passes_arguments_and_status_through() -> None:
    script = 'printf "[%s]" "$@"; exit 7'
    assert (
        weft("run", "--", "sh", "-c", script, "sh", "a b", "$HOME", "--help", status=7).stdout == "[a b][$HOME][--help]"
    )
    weft("run", "--", "sh", "-c", "kill -KILL $$", status=128 + signal.SIGKILL)


def test_run_refuses_what_cannot_be_run_as_a_shell_does() -> None:
    Path("plain").touch()
    assert "./absent" in refusal("run", "./absent", status=127)
    assert "./plain" in refusal("run", "./plain", status=126)


def test_run_passes_signals_on_and_leaves_no_file(tmp_path: Path) -> None:
    script = "import signal, sys; signal.signal(15, lambda *_: sys.exit(9)); print(flush=True); signal.pause()"
    command = ["env", f"TMPDIR={tmp_path}", str(WEFT), "run", sys.executable, "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout and process.stdout.readline()
        process.terminate()
        assert process.wait(60) == 9
    assert list(tmp_path.iterdir()) == []


def test_run_shows_weft_alone_whatever_the_environment_names() -> None:
    listed = weft("run", sys.executable, "-c", DEVICES.format("CPU"), OCL_ICD_VENDORS="/absent").stdout
    assert listed == "[('Weft', 1)]\n"


def test_run_shows_the_cpu_as_a_gpu() -> None:
    listed = weft("run", "--as-gpu", sys.executable, "-c", DEVICES.format("GPU"), CUDA_VISIBLE_DEVICES="").stdout
    assert listed == "[('Weft', 1)]\n"


def test_a_cpu_shown_as_a_gpu_names_weft_as_its_vendor() -> None:
    vendor = "import pyopencl as cl; d = cl.get_platforms()[0].get_devices()[0]; print(d.vendor, d.vendor_id)"
    assert weft("run", "--as-gpu", sys.executable, "-c", vendor).stdout == "The Weft project 0\n"
    assert "Weft" not in weft("run", sys.executable, "-c", vendor).stdout


def test_run_reveals_devices_to_frameworks_unless_the_user_has_chosen(monkeypatch: pytest.MonkeyPatch) -> None:
    names = ["SYCL_DEVICE_ALLOWLIST", "OPENCV_OPENCL_DEVICE"]
    for name in names:
        monkeypatch.delenv(name, raising=False)
    assert weft("run", "printenv", *names).stdout == "\nWeft::\n"
    assert all(f"export {name}=" in weft("doctor").stdout for name in names)
    assert weft("run", "printenv", *names, OPENCV_OPENCL_DEVICE="disabled").stdout == "\ndisabled\n"


def test_x_explains_itself() -> None:
    assert "usage" in run(ROOT / "x", "help").stdout
    assert "usage" in run(ROOT / "x", "frobnicate", status=2).stderr
