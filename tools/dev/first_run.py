"""Builds cuhitch and runs `cuhitch doctor`, to which any arguments are passed.

Meson and Ninja are installed into .venv if they are missing, and so is NVRTC.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import fetch_cuda
from dev import builds, install
from dev.places import ROOT
from dev.process import CommandError, attempt, say

LOCAL_ENVIRONMENT = ROOT / ".venv"
_WHEEL_NAMES = ("nvidia-cuda-nvrtc", "nvidia-cuda-runtime")


def _version(text: str, pattern: str) -> tuple[int, ...]:
    found = re.search(pattern + r"(\d+)\.(\d+)", text)
    return tuple(map(int, found.groups())) if found else ()


def _has_build_tools() -> bool:
    needed = _version((ROOT / "meson.build").read_text(), r"meson_version\s*:\s*'>=\s*")
    status, output = attempt("meson", "--version")
    return status == 0 and _version(output, "^") >= needed and bool(shutil.which("ninja"))


def _build() -> Path:
    if not _has_build_tools():
        install.put_on_path(install.pip("meson", "ninja", into=LOCAL_ENVIRONMENT))
    say("Building in build/run")
    folder = builds.configure("run", "-Dbuildtype=release", "-Dtests=false")
    builds.build(folder)
    return builds.command(folder)


def release_to_fetch(driver_version: str | None, wanted_version: str | None) -> str:
    """NVRTC 12 knows more GPUs than 11 or 13, and only a driver of 11 cannot run its output."""
    if wanted_version:
        return fetch_cuda.RELEASE_OF_MAJOR.get(wanted_version, wanted_version)
    return fetch_cuda.RELEASE_OF_MAJOR["11" if (driver_version or "").startswith("11") else "12"]


def _wheels(release: str) -> list[str]:
    return [
        pin.requirement
        for pin in fetch_cuda.read_pins()
        if (pin.platform, pin.release) == ("x86_64", release)
        and pin.requirement.startswith(_WHEEL_NAMES)
    ]


def _provide_nvrtc(command: Path, environment: Path) -> dict[str, str]:
    """Returns the variables that show the doctor an NVRTC, if it finds none by itself."""
    probe = subprocess.run([command, "doctor", "--json"], capture_output=True, check=False)
    if not probe.stdout or os.environ.get("CUHITCH_NVRTC"):
        return {}
    report = json.loads(probe.stdout)
    if report["nvrtc"]["loaded"]:
        return {}
    release = release_to_fetch(report["driver"]["version"], os.environ.get("CUHITCH_CUDA_VERSION"))
    if not (wheels := _wheels(release)):
        return {}
    say(f"This machine has no NVRTC, so NVIDIA's wheels of CUDA {release} are used")
    try:
        install.pip(*wheels, into=environment)
    except install.MissingError as error:
        say(f"Going on without NVRTC: {error}")
        return {}
    return {"VIRTUAL_ENV": str(environment)}


def doctor(command: Path, environment: Path, arguments: Sequence[str]) -> int:
    env = {**os.environ, **_provide_nvrtc(command, environment)}
    return subprocess.run([command, "doctor", *arguments], env=env, check=False).returncode


def main() -> int:
    if {"-h", "--help"} & set(sys.argv):
        print(f"usage: tools/run [--json] [--require gpu|runtime|nvrtc]\n\n{__doc__}", end="")
        return 0
    try:
        return doctor(_build(), LOCAL_ENVIRONMENT, sys.argv[1:])
    except (install.MissingError, CommandError) as error:
        say(f"tools/run: {error}")
        return 1
