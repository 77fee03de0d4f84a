"""`weft check` and `weft bench`."""

from pathlib import Path
from xml.etree import ElementTree

from support import DIST, refusal, run, weft, weft_json

ONE = "kernels::first::adds_vectors"

HANG = """
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((constructor)) static void hang(void) {
    sigset_t all;
    if (!getenv(VARIABLE)) return;
    setpgid(0, getpgid(getppid()));
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    pause();
}
"""


def test_check_filters_and_lists() -> None:
    assert weft("check", "--list", "kernels::first", "--skip", "re", "--skip", "second").stdout == f"{ONE}\n"
    assert f"{ONE}@scalar" in weft("check", "--list", "--all-targets", ONE).stdout
    assert "no test matches" in refusal("check", "nothing of the kind")


def test_check_reports_a_pass() -> None:
    report = weft_json("check", ONE, "--junit", "results.xml", "--save-sources", "sources")
    assert report["summary"] == {"passed": 1, "failed": 0, "skipped": 0}
    assert report["device"]["platform"] == "Weft"
    (case,) = ElementTree.parse("results.xml").iter("testcase")
    assert (case.get("classname"), case.get("name"), list(case)) == ("kernels::first", "adds_vectors", [])
    assert [path.read_text()[:15] for path in Path("sources").glob("*.cl")] == ["kernel void add"]


def test_check_finds_a_weft_that_is_not_registered() -> None:
    assert weft_json("check", ONE, OCL_ICD_VENDORS="")["device"]["platform"] == "Weft"


def hanging_library(variable: str) -> str:
    """A library that hangs a process that has `variable`, outside its process group and deaf to signals."""
    Path("hang.c").write_text(HANG)
    run("cc", "-shared", "-fPIC", f'-DVARIABLE="{variable}"', "hang.c", "-o", "hang.so")
    return str(Path("hang.so").absolute())


def test_the_time_limit_holds_for_a_test_that_resists_it() -> None:
    report = weft_json("check", ONE, "--timeout", "1", status=1, LD_PRELOAD=hanging_library("WEFT_CHECK_ORDERS"))
    assert [test["verdict"] for test in report["tests"]] == ["timed_out"]


def test_check_outlives_a_driver_that_hangs_as_it_loads() -> None:
    Path("hang.icd").write_text(hanging_library("OCL_ICD_VENDORS") + "\n")
    assert "no end after 5 s" in refusal("check", "--timeout", "1", OCL_ICD_VENDORS=str(Path.cwd()))


def test_check_counts_skips_by_their_reason() -> None:
    assert "\nskipped 2: needs a GPU device\n" in weft("check", "--device", "cpu", "gpu::with_cpu").stdout


def test_the_example_in_the_help_names_tests() -> None:
    assert weft("check", "--list", weft("check", "--help").stdout.split()[-1]).stdout


def test_check_reports_a_failure_with_its_output_as_text() -> None:
    # Without the compiler beside it, the driver can build nothing.
    library = Path("<a&b>/libweft.so").absolute()
    library.parent.mkdir()
    library.write_bytes((DIST / "lib/libweft.so").read_bytes())
    printed = weft("check", ONE, "--junit", "results.xml", status=1, OCL_ICD_VENDORS=str(library)).stdout
    assert f"FAILED  {ONE}" in printed
    (failure,) = ElementTree.parse("results.xml").iter("failure")
    assert "weft-compiler" in (failure.text or "")


def test_check_refuses_before_it_runs() -> None:
    assert "there are: " in refusal("check", "--platform", "absent")
    assert "weft doctor" in refusal("check", OCL_ICD_VENDORS=str(Path.cwd()))
    assert "absent/results.xml" in refusal("check", "--junit", "absent/results.xml")


def test_every_benchmark_gives_right_results() -> None:
    (driver,) = weft_json("bench", "--rounds", "1", "--milliseconds", "0")["drivers"]
    assert [cell["kernel"] for cell in driver["results"] if cell["timing"]] == weft("bench", "--list").stdout.split()


def test_bench_compares_with_a_peer() -> None:
    Path("other.icd").write_text(f"{DIST}/lib/libweft.so\n")
    report = weft_json("bench", "fft", "--peer", "other.icd", "--rounds", "1", "--milliseconds", "0")
    first, other = (driver["results"][0]["timing"]["run_seconds"] for driver in report["drivers"])
    assert abs(report["ratios"][0] * first / other - 1) < 1e-9
    assert "absent.icd" in refusal("bench", "--peer", "absent.icd")
