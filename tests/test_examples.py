"""The examples, and a client of the C++ bindings."""

import ast
import re
import sys

from support import ROOT, run, weft

# What the driver logs for each request that the cache could not answer.
COMPILED = "the compiler took"


def test_tree_sum() -> None:
    assert run(ROOT / "x", "run").stdout.endswith(": right\n")


def test_a_cpp_client() -> None:
    run("g++", "-std=c++17", ROOT / "tests/client.cpp", "-lOpenCL", "-o", "client")
    assert weft("run", "./client").stdout == "Weft: 332833500\n"


def logged_run(example: str, processes: int) -> tuple[str, int]:
    """The example's output from an empty cache, and how often it needed the compiler."""
    command = (sys.executable, ROOT / "examples" / example, str(processes))
    done = weft(
        "run",
        *command,
        PYOPENCL_NO_CACHE="1",
        WEFT_LOG="1",
        WEFT_SPECIALISE="first",
        WEFT_CACHE_DIR=f"cache-{processes}",
    )
    return done.stdout, done.stderr.count(COMPILED)


def test_mpi_ranks_keep_to_their_cores_and_share_their_builds() -> None:
    (_, alone), (output, together) = logged_run("mpi_heat.py", 1), logged_run("mpi_heat.py", 3)
    ranks = re.findall(r"cores (\[.*\]), (\d+) compute units, right", output)
    assert len(ranks) == 3
    assert all(1 <= int(units) <= len(ast.literal_eval(cores)) for cores, units in ranks)
    assert together == alone > 0


def test_dask_workers_share_their_builds() -> None:
    (_, alone), (output, together) = logged_run("dask_collatz.py", 1), logged_run("dask_collatz.py", 2)
    assert output == "2 workers: 837799 takes 524 steps, right\n"
    assert together == alone > 0
