#!/usr/bin/env python3
"""Times cuhitch's Python package beside the driver's own calls, and beside its peers.

Each result is checked. Prints one JSON object a line: the work, the route, its median in seconds,
and the route that is its baseline. Needs a GPU, NumPy, and an optimised build of the package on
Python's path.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from python_launches import time_launches
from python_memory import time_all_copies, time_allocations, time_allocations_under_work
from python_processes import time_first_kernels, time_imports
from timing import PEER_MODULES, is_installed

import cuhitch


def main() -> None:
    parts = ["import", "process", "launch", "allocate", "copy"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("direct_launch", type=Path, help="the library built from direct_launch.c")
    parser.add_argument("--only", action="append", choices=parts, help="time just this part")
    options = parser.parse_args()
    parts = options.only or parts
    if absent := [peer for peer in PEER_MODULES if not is_installed(peer)]:
        print(f"Not installed, and so left out: {', '.join(absent)}", file=sys.stderr)
    # These come first, since a context in this process would speed up the start of another's.
    if "import" in parts:
        time_imports()
    if "process" in parts:
        time_first_kernels()
    if {"launch", "allocate", "copy"}.intersection(parts):
        cuhitch.Device(0).make_current()
    if "launch" in parts:
        time_launches(options.direct_launch)
    if "allocate" in parts:
        time_allocations()
        time_allocations_under_work()
    if "copy" in parts:
        time_all_copies()


if __name__ == "__main__":
    main()
