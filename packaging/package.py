"""Packs the tree that WEFT_DIST names. `./x package` calls this with the kinds to make."""

import gzip
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from email.utils import formatdate
from pathlib import Path

import contents
from hatchling.builders.wheel import WheelBuilder

OUT = contents.ROOT / "target" / "packages"
VERSION = tomllib.loads((contents.ROOT / "Cargo.toml").read_text("utf-8"))["workspace"]["package"]["version"]
SIZE_LIMIT = 45_000_000
ARCHITECTURE = contents.architecture()
DEBIAN_ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}[ARCHITECTURE]
# Debian's tools demand an address. Whoever publishes a package sets these variables, as for those tools.
MAINTAINER = (
    f"{os.environ.get('DEBFULLNAME', 'The Weft project')} <{os.environ.get('DEBEMAIL', 'nobody@weft.invalid')}>"
)
DESCRIPTION = """OpenCL 3.1 driver for processors and NVIDIA GPUs
 Weft is a driver that the system's ICD loader finds, with a compiler of its
 own. Its command checks, profiles and explains OpenCL programs."""


def lay_out(tree: Path) -> None:
    for name, source in contents.files().items():
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, tree / name)
        (tree / name).chmod(0o755 if name.startswith("bin/") else 0o644)


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def wheel(_stage: Path) -> Path:
    (built,) = WheelBuilder(str(contents.ROOT)).build(directory=str(OUT), versions=["standard"])
    return Path(built)


def deb(stage: Path) -> Path:
    lay_out(stage / "usr/lib/weft")
    (stage / "usr/lib/weft/share").rename(stage / "usr/share")
    (stage / "usr/bin").mkdir()
    (stage / "usr/bin/weft").symlink_to("../lib/weft/bin/weft")
    shutil.copyfile(contents.ROOT / "packaging/debian/copyright", stage / "usr/share/doc/weft/copyright")
    changelog = (
        f"weft ({VERSION}) unstable; urgency=medium\n\n  * Release {VERSION}.\n\n -- {MAINTAINER}  {formatdate()}\n"
    )
    (stage / "usr/share/doc/weft/changelog.gz").write_bytes(gzip.compress(changelog.encode(), mtime=0))
    write(stage / "DEBIAN/conffiles", "/etc/OpenCL/vendors/weft.icd\n")
    write(stage / "etc/OpenCL/vendors/weft.icd", "/usr/lib/weft/lib/libweft.so\n")
    glibc = ".".join(map(str, contents.glibc()))
    control = {
        "Package": "weft",
        "Version": VERSION,
        "Architecture": DEBIAN_ARCHITECTURE,
        "Maintainer": MAINTAINER,
        "Section": "libs",
        "Priority": "optional",
        "Installed-Size": sum(path.lstat().st_size for path in stage.rglob("*")) // 1024,
        "Depends": f"libc6 (>= {glibc}), libgcc-s1 | libgcc1, zlib1g, ocl-icd-libopencl1 | libopencl1",
        "Provides": "opencl-icd",
        "Description": DESCRIPTION,
    }
    write(stage / "DEBIAN/control", "".join(f"{field}: {value}\n" for field, value in control.items()))
    stage.chmod(0o755)
    package = OUT / f"weft_{VERSION}_{DEBIAN_ARCHITECTURE}.deb"
    subprocess.run(["dpkg-deb", "--root-owner-group", "-Zxz", "--build", stage, package], check=True, stdout=sys.stderr)
    return package


def tarball(stage: Path) -> Path:
    name = f"weft-{VERSION}"
    lay_out(stage / name)
    package = OUT / f"{name}-{ARCHITECTURE}-linux.tar.xz"
    subprocess.run(["tar", "-C", stage, "--owner=0", "--group=0", "-I", "xz -T0", "-cf", package, name], check=True)
    return package


def main() -> None:
    os.umask(0o022)
    OUT.mkdir(parents=True, exist_ok=True)
    for kind in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as stage:
            package = {"wheel": wheel, "deb": deb, "tarball": tarball}[kind](Path(stage))
        if package.stat().st_size > SIZE_LIMIT:
            sys.exit(f"{package} is over the limit of {SIZE_LIMIT // 10**6} MB")
        print(package)


if __name__ == "__main__":
    main()
