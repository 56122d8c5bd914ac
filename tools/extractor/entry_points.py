"""Lists the PFN_ types of cudaTypedefs.h and its kin, whose names tell when each form came."""

from __future__ import annotations

import re
from pathlib import Path

from extractor.headers import Row, parse, type_rows
from extractor.ranges import merge
from generator.model import Version

HEADERS = ("cudaTypedefs.h", "cudaProfilerTypedefs.h", "cudaGLTypedefs.h", "cudaEGLTypedefs.h")
# A name without a version stands for one with, or chooses between it and its per-thread twin.
_ALIAS = re.compile(r"^#define (PFN_\w+) +(?:(PFN_\w+)|\w+\((PFN_\w+), *(\d+),)", re.MULTILINE)


def _rows(include: Path) -> set[Row]:
    cursors = [cursor for cursor in parse(include, HEADERS) if cursor.spelling.startswith("PFN_")]
    rows = set(type_rows(cursors))
    for header in HEADERS:
        text = (include / header).read_text(encoding="utf-8")
        for name, plain, stem, version in _ALIAS.findall(text):
            rows.add(("constant", name, header, plain or f"{stem}_v{version}"))
    return rows


def describe_entry_points(driver: str, releases: Path) -> str:
    """For the releases that head `driver`, which is the driver's description."""
    heading = next(line for line in driver.splitlines() if line.startswith("releases"))
    return merge({Version.parse(n): _rows(releases / n / "include") for n in heading.split()[1:]})
