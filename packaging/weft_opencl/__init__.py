"""Weft, an OpenCL driver. pyopencl finds it without an import; this package holds its files and its command."""

import os
import sys
from pathlib import Path
from typing import NoReturn

LIBRARY = Path(__file__).resolve().parent / "lib" / "libweft.so"


def main() -> NoReturn:
    """Run the `weft` command."""
    os.execv(LIBRARY.parents[1] / "bin" / "weft", ["weft", *sys.argv[1:]])
