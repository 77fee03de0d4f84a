"""Shows that `weft fuzz` can fail: plants faults in a copy of the vectoriser, and looks for each in turn.

    python3 tests/planted_faults.py

The copy is built once, with every fault behind a test of the variable PLANTED_FAULT.
"""

import json
import os
import subprocess
import sys
from dataclasses import dataclass

from support import ROOT

COPY = ROOT / "target" / "planted"
MOST_KERNELS = 2000


@dataclass(frozen=True)
class Fault:
    name: str
    file: str
    right: str
    """An expression that stands once in the file."""
    wrong: str


FAULTS = [
    Fault("A phi ignores divergent branches", "analysis/shape.rs", "choice.is_uniform()", "true"),
    Fault("An index never wraps", "widen/values/guess.rs", "self.does_not_wrap(0, signed)", "Value::bool(true)"),
    Fault(
        "The last vector is not masked",
        "plan/mod.rs",
        "options.extents[tile.dim].is_multiple_of(tile.size(tile.dim))",
        "true",
    ),
    Fault("Lanes that are off still load", "widen/memory/moves.rs", "code.or_sink(lanes, pointers)", "pointers"),
    Fault("A load overtakes a store", "analysis/access.rs", "effects::writes(other)", "false"),
    Fault("A pack's lanes are in the wrong order", "widen/values/pack.rs", "at / pack.members.len() as i32", "at % 4"),
    Fault(
        "What differs between rows is saved once a group",
        "regions/save.rs",
        "shapes.of(*inst).sources == Sources::NONE",
        "!shapes.of(*inst).sources.meets(Sources::dim(0))",
    ),
    Fault(
        "Lanes that are off join an atomic",
        "widen/atomic.rs",
        "build.select(values.mask.parts[part], operands, neutral)",
        "operands",
    ),
]


def planted_sources() -> dict[str, str]:
    """The changed files, by their paths in the repository."""
    sources: dict[str, str] = {}
    for number, fault in enumerate(FAULTS):
        path = f"crates/weft-simd/src/{fault.file}"
        text = sources.get(path) or (ROOT / path).read_text()
        assert text.count(fault.right) == 1, f"{path} does not hold `{fault.right}` exactly once"
        chosen = f'std::env::var("PLANTED_FAULT").as_deref() == Ok("{number}")'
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
    options = f"--count {MOST_KERNELS} --batch 5 --jobs 1 --max-findings 1 --shrink 0 --json".split()
    command = [str(COPY / "target/dist/bin/weft"), "fuzz", *options]
    done = subprocess.run(command, cwd=COPY, env=os.environ | {"PLANTED_FAULT": str(number)}, stdout=subprocess.PIPE)
    report = json.loads(done.stdout)
    verdict = "caught" if report["findings"] else "MISSED"
    print(f"{FAULTS[number].name}: {verdict} within {report['tally']['kernels']} kernels", flush=True)
    return bool(report["findings"])


if __name__ == "__main__":
    build_copy()
    caught = [is_caught(number) for number in range(len(FAULTS))]
    sys.exit(0 if all(caught) else 1)
