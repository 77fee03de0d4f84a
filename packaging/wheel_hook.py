"""Builds Weft and puts it in the wheel."""

import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

sys.path.insert(0, str(Path(__file__).parent))
import contents


class WeftHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if not contents.PREBUILT:
            subprocess.run([contents.ROOT / "x", "build"], check=True)
        # pyopencl's own loader lies in this directory, reads its `.icd` files, and lets `dlopen` expand $ORIGIN.
        icd = contents.DIST.with_name("wheel.icd")
        icd.write_text("$ORIGIN/../../weft_opencl/lib/libweft.so\n")
        files = {str(source): f"weft_opencl/{name}" for name, source in contents.files().items()}
        build_data["force_include"].update(files | {str(icd): "pyopencl/.libs/weft.icd"})
        build_data["pure_python"] = False
        major, minor = contents.glibc()
        build_data["tag"] = f"py3-none-manylinux_{major}_{minor}_{contents.architecture()}"
