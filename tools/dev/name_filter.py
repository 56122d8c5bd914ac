"""Narrows the command of a test program to the tests whose names hold some text, in any case.

As a script, it is Meson's wrapper of each test: name_filter.py PATTERN COMMAND...
"""

from __future__ import annotations

import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

LEFT_OUT = "Its name does not match."


def is_valid(pattern: str) -> bool:
    """Whether all three frameworks take it as plain text."""
    is_operator = pattern in ("and", "or", "not")
    return bool(re.fullmatch(r"\w[\w./\[\]-]*", pattern)) and not is_operator


def for_pytest(pattern: str | None) -> list[str]:
    return ["-k", pattern] if pattern else []


def for_minitest(pattern: str | None) -> list[str]:
    """Minitest puts # between a class and its test, where the reports have a dot."""
    return ["--name=/(?i)" + re.escape(pattern).replace(r"\.", "[.#]") + "/"] if pattern else []


def for_meson(pattern: str | None) -> list[str]:
    # With -I, this folder's modules hide none of the standard library.
    return [f'--wrapper="{sys.executable}" -I "{__file__}" {pattern}'] if pattern else []


def _listed(listing: str) -> Iterator[str]:
    suite = ""
    for line in filter(str.strip, listing.splitlines()):
        if line.startswith("  "):
            yield suite + line.split()[0]
        else:
            suite = line.split()[0]


def _for_googletest(pattern: str, command: list[str]) -> list[str]:
    """A second filter replaces the command's own, so it names only tests that the first lets by."""
    asking = [word for word in command if not word.startswith("--gtest_output=")]
    listing = subprocess.check_output([*asking, "--gtest_list_tests"], errors="replace")
    names = [name for name in _listed(listing) if pattern.lower() in name.lower()]
    return ["--gtest_filter=" + (":".join(names) or "-*")]


def main(pattern: str, command: list[str]) -> None:
    if any(word.startswith("--gtest_output=") for word in command):
        command += _for_googletest(pattern, command)
    elif "pytest" in command:
        command += for_pytest(pattern)
    elif not any(pattern.lower() in Path(word).name.lower() for word in command):
        print(LEFT_OUT)
        sys.exit(77)
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execvp(command[0], command)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
