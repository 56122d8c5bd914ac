"""`python -m cuhitch`: the doctor, seeing the CUDA that this Python sees."""

from __future__ import annotations

import argparse
import io
import sys

from cuhitch._errors import Error
from cuhitch._flat_declarations import LIBRARIES
from cuhitch._library import Report, __version__, load


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m cuhitch",
        description="Finds and loads CUDA, compiles a kernel, and runs it if there is a GPU.",
    )
    parser.add_argument("command", nargs="?", choices=["doctor", "which"], help="doctor if none")
    parser.add_argument(
        "name",
        nargs="?",
        type=str.lower,
        choices=LIBRARIES,
        metavar="NAME",
        help="for which: the library whose path to print",
    )
    parser.add_argument("--json", action="store_true", help="print the report for programs")
    parser.add_argument(
        "--require",
        action="append",
        default=[],
        type=str.lower,
        choices=["gpu", *LIBRARIES],
        metavar="PART",
        help="exit with 1 unless gpu, or a library such as nvrtc or cudnn, works; may be repeated",
    )
    parser.add_argument("--version", action="version", version=f"cuhitch {__version__}")
    return parser


def main() -> int:
    options = _parser().parse_args()
    if (options.command == "which") != (options.name is not None):
        _parser().error("which takes the name of a library, and doctor takes none")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A path in the report need not fit the terminal's encoding.
        sys.stdout.reconfigure(
            encoding="utf-8" if options.json else None, errors="backslashreplace"
        )
    try:
        if options.name:
            print(load(options.name).path)
            return 0
        with Report(0, options.require) as report:
            print((report.json() if options.json else report.text()).rstrip("\n"))
            return 0 if report.passed() else 1
    except Error as error:
        print(f"cuhitch: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
