"""The vectoriser's strategies give the right values, in every width and variant."""

import sys

import pytest
from support import ROOT, run

CASES = [
    "calls",
    "wide_division",
    "item_loops",
    "private_rows",
    "wrapping_index",
    "ordered_sums",
    "local_structs",
    "borders",
    "strided_loops",
    "local_neighbours",
    "broadcasts",
    "narrow_gathers",
    "written_rows",
]
SETTINGS = [
    {"WEFT_SPECIALISE": "always"},
    {"WEFT_SPECIALISE": "always", "WEFT_TILE_SEED": "1"},
    {"WEFT_SPECIALISE": "always", "WEFT_TEST_SWITCHES": "word-gathers"},
    {"WEFT_SPECIALISE": "never", "WEFT_LANES": "4"},
    {"WEFT_SPECIALISE": "first", "WEFT_LANES": "32"},
]


@pytest.mark.parametrize("settings", SETTINGS, ids=lambda settings: "-".join(settings.values()))
@pytest.mark.parametrize("case", CASES)
def test_strategy(case: str, settings: dict[str, str]) -> None:
    run(sys.executable, ROOT / "tests" / "vectoriser_cases.py", case, status=0, **settings)
