"""The files that every package holds, and the systems that they run on."""

from __future__ import annotations

import json
import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# `./x package` names the tree that it has built. Otherwise this is pip, which builds for its own machine.
PREBUILT = os.environ.get("WEFT_DIST")
DIST = Path(PREBUILT or ROOT / "target" / "dist")
BINARIES = ("bin/weft", "bin/weft-compiler", "lib/libweft.so")
OLDEST_GLIBC = (2, 28)
# What the compiler links statically, by the Debian package that holds its licence.
STATIC_LIBRARIES = {"LLVM, Clang and lld": "llvm-22-dev", "Zstandard": "libzstd-dev", "libstdc++": "libstdc++-12-dev"}
# Debian's files only refer to these texts. The Apache licence is in the packages already.
REFERRED_TO = {"libstdc++, with the runtime library exception above": Path("/usr/share/common-licenses/GPL-3")}


def files() -> dict[str, Path]:
    """The sources of an installed tree's files, by their names in it."""
    notices = DIST.with_name("THIRD-PARTY-NOTICES")
    notices.write_text(third_party_notices(), encoding="utf-8")
    documents = {path.name: path for path in (ROOT / "LICENSE-APACHE", ROOT / "LICENSE-MIT", notices)}
    rust = Path(output("rustc", "--print=sysroot").strip(), "share/doc/rust/COPYRIGHT-library.html")
    if rust.exists():
        documents["RUST-LIBRARY-NOTICES.html"] = rust
    return {name: DIST / name for name in BINARIES} | {
        f"share/doc/weft/{name}": path for name, path in documents.items()
    }


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, cwd=ROOT, env=os.environ | {"LC_ALL": "C"}, text=True)


def architecture() -> str:
    return "aarch64" if "AArch64" in output("readelf", "--file-header", DIST / BINARIES[0]) else "x86_64"


def glibc() -> tuple[int, int]:
    """The oldest version that the binaries run on."""
    versions = output("readelf", "--version-info", *(DIST / name for name in BINARIES))
    return max(
        OLDEST_GLIBC, *((int(major), int(minor)) for major, minor in re.findall(r"GLIBC_(\d+)\.(\d+)", versions))
    )


def third_party_notices() -> str:
    """Each licence text once, under the names of all that it covers."""
    covered: dict[str, list[str]] = defaultdict(list)
    paths = {name: Path("/usr/share/doc", package, "copyright") for name, package in STATIC_LIBRARIES.items()}
    for name, path in (paths | REFERRED_TO).items():
        covered[path.read_text("utf-8") if path.exists() else f"See {path} on Debian."].append(name)
    covered["MIT OR Apache-2.0\n"].append("Rust's standard library")
    for name, text in crate_licences():
        covered[text].append(name)
    return "\n".join(f"{'=' * 80}\n{', '.join(names)}\n{'=' * 80}\n{text}" for text, names in covered.items())


def crate_licences() -> Iterator[tuple[str, str]]:
    platform = f"--filter-platform={architecture()}-unknown-linux-gnu"
    for crate in json.loads(output("cargo", "metadata", "--format-version=1", platform))["packages"]:
        if crate["source"]:
            paths = sorted(Path(crate["manifest_path"]).parent.iterdir())
            found = [path for path in paths if path.name.upper().startswith(("LICEN", "COPYING")) and path.is_file()]
            for text in [path.read_text("utf-8", "replace") for path in found] or [f"{crate['license']}\n"]:
                yield f"{crate['name']} {crate['version']}", text
