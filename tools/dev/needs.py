"""Gets what every build with tests needs: Meson and pytest, Python's headers, and CUDA releases."""

from __future__ import annotations

import shutil
import sys
import sysconfig
from contextlib import suppress
from functools import cache
from pathlib import Path

import fetch_cuda
from dev import conda_cuda, install
from dev.places import CUDA_RELEASES, ROOT
from dev.process import attempt, say


@cache
def python_tools() -> Path:
    """Puts Meson, Ninja and pytest on PATH, and returns the Python that has pytest."""
    try:
        programs = install.pip("meson", "ninja", "pytest", "numpy", "libclang")
    except install.MissingError:
        has_pytest = attempt(sys.executable, "-c", "import pytest")[0] == 0
        if not (has_pytest and shutil.which("meson") and shutil.which("ninja")):
            raise
        say("Nothing could be installed, so this machine's own Meson, Ninja and pytest are used")
        return Path(sys.executable)
    install.put_on_path(programs)
    return programs / "python"


def releases_at_hand() -> set[str]:
    folders = [*CUDA_RELEASES.glob("*/lib"), *conda_cuda.FOLDER.glob("*/lib")]
    return {folder.parent.name for folder in folders}


@cache
def fetch_cuda_releases() -> str | None:
    """Returns why some release is missing, if one is."""
    pinned = {p.release for p in fetch_cuda.read_pins() if p.platform == fetch_cuda.host_platform()}
    if not install.is_offline() and python_tools().parent.parent == install.PYTHON_TOOLS:
        if not pinned <= releases_at_hand():
            say(f"Fetching CUDA releases into {CUDA_RELEASES}")
        status, cause = attempt(python_tools(), ROOT / "tools/fetch_cuda.py")
        if status != 0:
            return f"tools/fetch_cuda.py failed: {cause}"
    try:
        conda_cuda.fetch()
    except install.MissingError as error:
        return str(error)
    absent = ", ".join(sorted(pinned - releases_at_hand()))
    return f"CUDA {absent} could not be fetched: run again with a network" if absent else None


def python_headers() -> None:
    """For the Python package's extension, without which one of its tests fails."""
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        with suppress(install.MissingError):
            install.apt("python3-dev")
