"""Runs programs and checks their exit status."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
DIST = Path(os.environ.get("WEFT_DIST", ROOT / "target" / "dist"))
WEFT = DIST / "bin" / "weft"


def run(*command: str | Path, status: int = 0, **variables: str) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=1200)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def weft(*arguments: str | Path, status: int = 0, **variables: str) -> subprocess.CompletedProcess[str]:
    return run(WEFT, *arguments, status=status, **variables)


def weft_json(*arguments: str | Path, status: int = 0, **variables: str) -> Any:
    return json.loads(weft(*arguments, "--json", status=status, **variables).stdout)


def refusal(*arguments: str | Path, status: int = 1, **variables: str) -> str:
    """The one line with which the command refuses."""
    (line,) = weft(*arguments, status=status, **variables).stderr.splitlines()
    assert line.startswith("weft: ")
    return line
