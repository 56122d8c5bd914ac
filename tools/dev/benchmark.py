"""Builds cuhitch, times it beside its peers, checks every result, and prints the ratios.

All parts but search and cache need a GPU. PyTorch, JAX, CuPy and the other peers are timed if this
Python has them.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from dev import builds, install, ratios, ruby
from dev.places import BUILDS, ROOT
from dev.process import CommandError, attempt, run, say
from dev.ratios import Row

_PROGRAMS = "tools/benchmarks"
_SITE = BUILDS / "benchmark/site"

# Resident memory is read in a process that has ctypes and the C runtime loaded already.
_MEMORY_PROBE = """
import ctypes, os, sys
def resident():
    return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
before = resident()
library = ctypes.CDLL(sys.argv[1])
library.cuhitch_version()
library.cuhitch_status_name(0)
print(resident() - before)
"""


def _output(*command: str | Path, env: Mapping[str, str] | None = None) -> str:
    """Standard error is left to the terminal."""
    done = subprocess.run(
        command, env={**os.environ, **(env or {})}, stdout=subprocess.PIPE, text=True, check=False
    )
    if done.returncode != 0:
        raise CommandError(" ".join(map(str, command)), f"It exited with {done.returncode}.")
    return done.stdout


def _built(folder: Path, name: str) -> Path:
    builds.build(folder, f"{_PROGRAMS}/{name}")
    return folder / _PROGRAMS / name


def _shuffled(name: str, folder: Path) -> list[Row]:
    # Google Benchmark 1.7 refuses a unit, and 1.8 warns without one.
    unit = "s" if attempt("pkg-config", "--atleast-version=1.8", "benchmark")[0] == 0 else ""
    options = [
        "format=json",
        "enable_random_interleaving",
        "repetitions=15",
        f"min_time=0.02{unit}",
    ]
    program = _built(folder, f"bench_{name}")
    return ratios.from_google_benchmark(_output(program, *(f"--benchmark_{o}" for o in options)))


def _device(folder: Path) -> list[Row]:
    return ratios.from_google_benchmark(_output(_built(folder, "bench_device")))


def _runtime(folder: Path) -> list[Row]:
    return ratios.from_lines(_output(_built(folder, "bench_runtime")))


def _in_python(folder: Path, name: str, *arguments: Path) -> list[Row]:
    run("meson", "install", "-C", folder, "--tags=python-runtime")
    paths = [str(_SITE), os.environ.get("PYTHONPATH")]
    env = {"PYTHONPATH": os.pathsep.join(filter(None, paths))}
    python = sys.executable if find_spec("numpy") else install.pip("numpy") / "python"
    return ratios.from_lines(_output(python, ROOT / _PROGRAMS / name, *arguments, env=env))


def _python(folder: Path) -> list[Row]:
    return _in_python(folder, "bench_python.py", _built(folder, "libdirect_launch.so"))


def _ruby(folder: Path) -> list[Row]:
    script, loop = ROOT / _PROGRAMS / "bench_ruby.rb", _built(folder, "libdirect_launch.so")
    plain = _output(ruby.interpreter(), script, "--only-launches", loop, env=ruby.gem_env(folder))
    extended = _output(ruby.interpreter(), script, loop, env=ruby.gem_env_with_extension(folder))
    return ratios.from_lines(extended) + ratios.from_lines(plain)


_PARTS: dict[str, Callable[[Path], list[Row]]] = {
    "search": partial(_shuffled, "search"),
    "cache": partial(_shuffled, "cache"),
    "device": _device,
    "runtime": _runtime,
    "python": _python,
    "frameworks": partial(_in_python, name="bench_frameworks.py"),
    "ruby": _ruby,
}


def _build() -> Path:
    if not (shutil.which("meson") and shutil.which("ninja")):
        install.put_on_path(install.pip("meson", "ninja"))
    install.program("pkg-config", "pkg-config")
    if attempt("pkg-config", "--exists", "benchmark")[0] != 0:
        install.apt("libbenchmark-dev")
    site = (f"-Dpython.{kind}libdir={_SITE}" for kind in ("pure", "plat"))
    folder = builds.configure("benchmark", "-Dbuildtype=release", "-Dpython=true", *site)
    builds.build(folder)
    return folder


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/benchmark", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(_PARTS)}; or all")
    parser.add_argument("--save", type=Path, metavar="FILE", help="also write JSON lines here")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.parts if name not in _PARTS]:
        parser.error(f"there is no part {unknown[0]}; choose from {', '.join(_PARTS)}")
    return arguments


def main() -> int:
    arguments = _arguments()
    try:
        folder = _build()
    except (install.MissingError, CommandError) as error:
        say(f"tools/benchmark: {error}")
        return 1
    rows: list[Row] = []
    status = 0
    for name in arguments.parts or _PARTS:
        say(f"Timing: {name}")
        try:
            rows += _PARTS[name](folder)
        except (install.MissingError, CommandError, ratios.WrongResultError) as error:
            say(f"tools/benchmark: the part {name} is left out: {error}")
            status = 1
    print(ratios.table(rows))
    added = int(_output(sys.executable, "-c", _MEMORY_PROBE, folder / "src/libcuhitch.so.1"))
    print(f"\nResident memory that the library adds before it loads CUDA: {added // 1024} KiB")
    if arguments.save:
        arguments.save.write_text("".join(f"{json.dumps(asdict(row))}\n" for row in rows))
    return status
