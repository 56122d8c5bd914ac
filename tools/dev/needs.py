"""Gets what every build with tests needs: Meson and pytest, Python's headers, and CUDA releases."""

from __future__ import annotations

import os
import shutil
import sys
import sysconfig
from contextlib import suppress
from functools import cache
from pathlib import Path

import fetch_cuda
from dev import conda_cuda, install, scope
from dev.places import CACHE, CUDA_RELEASES, ROOT
from dev.process import attempt, say


@cache
def python_tools() -> Path:
    """Puts Meson, Ninja and pytest on PATH, and returns the Python that has pytest."""
    for_the_extractor = [] if scope.current.is_short else ["libclang"]
    try:
        programs = install.pip("meson", "ninja", "pytest", "numpy", *for_the_extractor)
    except install.MissingError:
        has_pytest = attempt(sys.executable, "-c", "import pytest")[0] == 0
        if not (has_pytest and shutil.which("meson") and shutil.which("ninja")):
            raise
        say("Nothing could be installed, so this machine's own Meson, Ninja and pytest are used")
        return Path(sys.executable)
    install.put_on_path(programs)
    return programs / "python"


def releases_in(folder: Path) -> set[str]:
    libraries = [*folder.glob("*/lib"), *folder.glob(f"{conda_cuda.FOLDER.name}/*/lib")]
    return {library.parent.name for library in libraries}


def _wanted_releases() -> set[str]:
    if scope.current.is_short:
        return set(fetch_cuda.RELEASE_OF_MAJOR.values())
    return {p.release for p in fetch_cuda.read_pins() if p.platform == fetch_cuda.host_platform()}


@cache
def fetch_cuda_releases() -> str | None:
    """Returns why some release is missing, if one is."""
    wanted = _wanted_releases()
    if not install.is_offline() and python_tools().parent.parent == install.PYTHON_TOOLS:
        if absent := ", ".join(sorted(wanted - releases_in(CUDA_RELEASES))):
            install.announce(f"CUDA {absent}", f"NVIDIA's wheels, with pip, into {CUDA_RELEASES}")
        status, cause = attempt(python_tools(), ROOT / "tools/fetch_cuda.py", *sorted(wanted))
        if status != 0:
            return f"tools/fetch_cuda.py failed: {cause}"
    try:
        if not scope.current.is_short:
            conda_cuda.fetch(folder=conda_cuda.FOLDER)
    except install.MissingError as error:
        return str(error)
    absent = ", ".join(sorted(wanted - releases_in(CUDA_RELEASES)))
    return f"CUDA {absent} could not be fetched: run again with a network" if absent else None


def _stamps(folder: Path) -> dict[str, str]:
    stamps = {name: folder / name / fetch_cuda.STAMP for name in _wanted_releases()}
    return {name: stamp.read_text() for name, stamp in stamps.items() if stamp.exists()}


def releases() -> Path:
    """Fetches the releases that this run's tests see, and returns their folder.

    The short run has a folder of its own, so that it does the same whatever else the cache holds.
    """
    fault = fetch_cuda_releases()
    if not scope.current.is_short:
        CUDA_RELEASES.mkdir(parents=True, exist_ok=True)
        return CUDA_RELEASES
    if fault:
        raise install.MissingError(fault)
    folder = CACHE / "cuda-short"
    with install.exclusive():
        if releases_in(folder) != _wanted_releases() or _stamps(folder) != _stamps(CUDA_RELEASES):
            staged = folder.with_suffix(".new")
            for stale in (folder, staged):
                shutil.rmtree(stale, ignore_errors=True)
            # The search would follow symbolic links back to the other releases.
            for name in _wanted_releases():
                shutil.copytree(CUDA_RELEASES / name, staged / name, copy_function=os.link)
            staged.rename(folder)
    return folder


def python_headers() -> bool:
    """Returns whether they are there afterwards. The Python package's extension needs them."""
    header = Path(sysconfig.get_path("include"), "Python.h")
    if not header.exists():
        with suppress(install.MissingError):
            install.apt("python3-dev")
    return header.exists()
