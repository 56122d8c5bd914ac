"""`python -m cuhitch`: the doctor, `which` and `run`, seeing the CUDA that this Python sees."""

from __future__ import annotations

import argparse
import io
import os
import shlex
import signal
import sys

from cuhitch._errors import Error
from cuhitch._flat import api, get_bytes, share_sys_path
from cuhitch._flat_declarations import LIBRARIES
from cuhitch._library import Report, __version__, load


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m cuhitch",
        description="Finds and loads CUDA, compiles a kernel, and runs it if there is a GPU.",
        epilog='To start another program on these libraries, see "python -m cuhitch run --help".',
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


def _run(words: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m cuhitch run",
        description="Runs a program so that it finds NVIDIA's libraries wherever they are.",
    )
    parser.add_argument("--print", action="store_true", help="only print the setting for a shell")
    parser.add_argument("--dockerfile", action="store_true", help="the same for a Dockerfile")
    parser.add_argument("--links", metavar="DIR", type=os.fsencode, help="keep the links there")
    parser.add_argument("command", nargs=argparse.REMAINDER, help="-- PROGRAM ARGUMENT...")
    options = parser.parse_args(words)
    command = options.command[options.command[:1] == ["--"] :]
    prints = options.print or options.dockerfile
    if not command and not prints:
        parser.error("missing PROGRAM")
    try:
        share_sys_path()
        program = os.fsencode(command[0]) if command else None
        value = os.fsdecode(get_bytes(api.search_make_links, program, options.links))
        if prints:
            print(
                "ENV" if options.dockerfile else "export", f"LD_LIBRARY_PATH={shlex.quote(value)}"
            )
            return 0
        # Python ignores these, and the program would inherit that.
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        os.execvpe(command[0], command, {**os.environ, "LD_LIBRARY_PATH": value})
    except Error as error:
        print(f"cuhitch: {error}", file=sys.stderr)
        return 1
    except OSError as error:
        print(f"cuhitch: cannot run {shlex.join(command[:1])}: {error.strerror}", file=sys.stderr)
        return 127 if isinstance(error, FileNotFoundError) else 126


def main() -> int:
    if sys.argv[1:2] == ["run"]:
        return _run(sys.argv[2:])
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
