"""Shows that `weft fuzz` can fail: plants faults in a copy of the compiler, and looks for each in turn.

    python3 tests/planted_faults.py

The copy is built once, with every fault behind a test of the variable PLANTED_FAULT. Its verifiers are off, so that
the results alone must show each fault.
"""

import json
import os
import subprocess
import sys
from dataclasses import dataclass

from support import ROOT

COPY = ROOT / "target" / "planted"
MOST_KERNELS = 2000
OPTIONS = "--statements 6 --sample 1 --batch 5 --jobs 1 --max-findings 1 --shrink 0 --json"
SIMD = "crates/weft-simd/src/"
COMPILER = "crates/weft-compiler/src/"


@dataclass(frozen=True)
class Fault:
    name: str
    file: str
    right: str
    """An expression that stands once in the file."""
    wrong: str


NO_VERIFIERS = Fault("The verifiers are off", COMPILER + "server.rs", 'value == "1"', "value.is_empty()")
FAULTS = [
    Fault("Operations keep LLVM's poison", COMPILER + "lower/isolate.rs", "undefined::define(&unit.module)", "()"),
    Fault(
        "A member's store writes the whole vector",
        COMPILER + "lower/isolate.rs",
        "members::narrow_stores(&unit.module)",
        "()",
    ),
    Fault(
        "Loaded pointers reach no buffer argument",
        COMPILER + "lower/disjoint.rs",
        "is_accounted_for(origin, &images)",
        "true",
    ),
    Fault(
        "Sub-group calls may leave their iteration",
        COMPILER + "lower/together/iterations.rs",
        "calls(inst, &self.act_on_lanes)",
        "false",
    ),
    Fault("A phi ignores divergent branches", SIMD + "analysis/shape.rs", "choice.is_uniform()", "true"),
    Fault("An index never wraps", SIMD + "widen/values/guess.rs", "self.does_not_wrap(0, signed)", "Value::bool(true)"),
    Fault(
        "The last vector is not masked",
        SIMD + "plan/mod.rs",
        "options.extents[tile.dim].is_multiple_of(tile.size(tile.dim))",
        "true",
    ),
    Fault("Lanes that are off still load", SIMD + "widen/memory/moves.rs", "code.or_sink(lanes, pointers)", "pointers"),
    Fault("A load overtakes a store", SIMD + "analysis/access.rs", "effects::writes(other)", "false"),
    Fault(
        "A pack's lanes are in the wrong order",
        SIMD + "widen/values/pack.rs",
        "at / pack.members.len() as i32",
        "at % 4",
    ),
    Fault(
        "What differs between rows is saved once a group",
        SIMD + "regions/save.rs",
        "shapes.of(*inst).sources == Sources::NONE",
        "!shapes.of(*inst).sources.meets(Sources::dim(0))",
    ),
    Fault(
        "Lanes that are off join an atomic",
        SIMD + "widen/atomic.rs",
        "build.select(values.mask.parts[part], operands, neutral)",
        "operands",
    ),
]


def planted_sources() -> dict[str, str]:
    """The changed files, by their paths in the repository."""
    sources: dict[str, str] = {}
    conditions = [f'std::env::var("PLANTED_FAULT").as_deref() == Ok("{number}")' for number in range(len(FAULTS))]
    for fault, chosen in [*zip(FAULTS, conditions, strict=True), (NO_VERIFIERS, "true")]:
        path = fault.file
        text = sources.get(path) or (ROOT / path).read_text()
        assert text.count(fault.right) == 1, f"{path} does not hold `{fault.right}` exactly once"
        either = f"if {chosen} {{ {fault.wrong} }} else {{ {fault.right} }}"
        sources[path] = text.replace(fault.right, f"std::convert::identity({either})")
    return sources


def build_copy() -> None:
    planted = planted_sources()
    for path in subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines():
        contents = planted[path].encode() if path in planted else (ROOT / path).read_bytes()
        if not (COPY / path).exists() or (COPY / path).read_bytes() != contents:
            (COPY / path).parent.mkdir(parents=True, exist_ok=True)
            (COPY / path).write_bytes(contents)
    subprocess.run(["bash", COPY / "x", "build", "--dev"], check=True)


def is_caught(number: int) -> bool:
    command = [str(COPY / "target/dist/bin/weft"), "fuzz", "--count", str(MOST_KERNELS), *OPTIONS.split()]
    done = subprocess.run(command, cwd=COPY, env=os.environ | {"PLANTED_FAULT": str(number)}, stdout=subprocess.PIPE)
    report = json.loads(done.stdout)
    verdict = "caught" if report["findings"] else "MISSED"
    print(f"{FAULTS[number].name}: {verdict} within {report['tally']['kernels']} kernels", flush=True)
    for finding in report["findings"][:1]:
        print("   ", finding["description"].splitlines()[0], flush=True)
    return bool(report["findings"])


if __name__ == "__main__":
    build_copy()
    caught = [is_caught(number) for number in range(len(FAULTS))]
    sys.exit(0 if all(caught) else 1)
