#!/usr/bin/env python3
"""Adds what is new to src/api/abi.lock and raises the ABI version. Refuses any other change."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from generator.abi import facts
from generator.model import GeneratorError
from generator.plan import make_plan

HEADING = "# Written by tools/lock_abi.py. Lines may be added, and never changed or removed."


def _refuse(problem: str, lines: set[str]) -> None:
    if lines:
        raise GeneratorError("\n  ".join([problem, *sorted(lines)]))


def update(root: Path, *, check: bool, rewrite: bool) -> None:
    lock, version = root / "src/api/abi.lock", root / "src/api/abi_version.txt"
    locked = set(lock.read_text(encoding="utf-8").splitlines()) - {HEADING}
    current = facts(make_plan(root), locked)
    if not rewrite:
        _refuse(
            "these are locked; restore them, give a new shape a new name, and put a new member "
            "after its struct's last size, not into padding:",
            locked - current,
        )
    if check:
        _refuse("these are not in the lock yet; run tools/lock_abi.py:", current - locked)
    elif current != locked:
        lock.write_bytes("\n".join([HEADING, *sorted(current), ""]).encode())
        if not rewrite:
            version.write_bytes(b"%d\n" % (int(version.read_bytes()) + 1))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--root", type=Path, default=Path(__file__).resolve().parent.parent)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--check", action="store_true", help="write nothing; fail on any difference")
    mode.add_argument(
        "--rewrite",
        action="store_true",
        help="accept any change and keep the version; only for what has never been released",
    )
    options = parser.parse_args()
    try:
        update(options.root, check=options.check, rewrite=options.rewrite)
    except GeneratorError as error:
        print(f"lock_abi.py: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
