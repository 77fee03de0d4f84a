"""The files that every package holds."""

import json
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DIST = ROOT / "target" / "dist"
# What the compiler links statically, by the Debian package that holds its licence.
STATIC_LIBRARIES = {"LLVM, Clang and lld": "llvm-22-dev", "Zstandard": "libzstd-dev", "libstdc++": "libstdc++-12-dev"}


def files() -> dict[str, Path]:
    """The sources of an installed tree's files, by their names in it."""
    notices = DIST.with_name("THIRD-PARTY-NOTICES")
    notices.write_text(third_party_notices(), encoding="utf-8")
    documents = [ROOT / "LICENSE-APACHE", ROOT / "LICENSE-MIT", notices]
    built = {name: DIST / name for name in ("bin/weft", "bin/weft-compiler", "lib/libweft.so")}
    return built | {f"share/doc/weft/{document.name}": document for document in documents}


def third_party_notices() -> str:
    """Each licence text once, under the names of all that it covers."""
    covered: dict[str, list[str]] = defaultdict(list)
    for name, package in STATIC_LIBRARIES.items():
        copyright_file = Path("/usr/share/doc", package, "copyright")
        text = copyright_file.read_text("utf-8") if copyright_file.exists() else f"See Debian's package {package}."
        covered[text].append(name)
    for name, text in crate_licences():
        covered[text].append(name)
    return "\n".join(f"{'=' * 80}\n{', '.join(names)}\n{'=' * 80}\n{text}" for text, names in covered.items())


def crate_licences() -> Iterator[tuple[str, str]]:
    command = ["cargo", "metadata", "--format-version=1", "--filter-platform=x86_64-unknown-linux-gnu"]
    for crate in json.loads(subprocess.check_output(command, cwd=ROOT))["packages"]:
        if crate["source"]:
            paths = sorted(Path(crate["manifest_path"]).parent.iterdir())
            found = [path for path in paths if path.name.upper().startswith(("LICEN", "COPYING")) and path.is_file()]
            for text in [path.read_text("utf-8", "replace") for path in found] or [f"{crate['license']}\n"]:
                yield f"{crate['name']} {crate['version']}", text
