"""Tests from the outside, on the tree that `./x build` left."""

from pathlib import Path

import pytest
from support import DIST


@pytest.fixture(autouse=True)
def isolate(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    """Each test starts in an empty directory, with an empty cache and with Weft as the only driver."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("OCL_ICD_VENDORS", f"{DIST}/etc/OpenCL/vendors/")
    for name in ("OCL_ICD_FILENAMES", "WEFT_CACHE_DIR", "WEFT_CACHE_SIZE", "WEFT_LOG"):
        monkeypatch.delenv(name, raising=False)
