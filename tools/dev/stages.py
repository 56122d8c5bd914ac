"""The stages of tools/test. A new one is a function that yields cases, and a row in STAGES.

A stage may raise MissingError, which skips the rest of it, or CommandError, which fails it.
"""

from __future__ import annotations

import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from dev import (
    builds,
    cross,
    install,
    library_wheels,
    needs,
    packages,
    results,
    ruby,
    runners,
    tidy,
)
from dev.places import BUILDS, CACHE, CUDA_RELEASES, ROOT
from dev.process import attempt
from dev.results import Case, Outcome


def _tools() -> Iterable[Case]:
    return runners.pytest("tests/tools", "tests/docs", env={"PYTHONPATH": str(ROOT / "tools")})


def _native() -> Iterable[Case]:
    folder = builds.native()
    # Tests are registered for the releases at hand, so a missing release must not go unnoticed.
    if fault := needs.fetch_cuda_releases():
        yield Case("CUDA releases", Outcome.SKIPPED, fault)
    builds.build(folder)
    yield from runners.meson(folder, "--no-suite=gpu", "--no-suite=python")


def _with_extension_if_built(suite: str) -> Iterable[Case]:
    if needs.python_headers():
        return runners.meson(builds.native(), suite)
    cure = "the Python extension needs Python.h: install python3-dev (Debian's name)"
    skip = Case("Python extension", Outcome.SKIPPED, cure)
    return [skip, *runners.meson(builds.native(), suite, "--no-suite=extension")]


def _python() -> Iterable[Case]:
    if sys.version_info[:2] < (3, 11):
        raise install.MissingError(
            "the package needs Python 3.11 or newer: run tools/test with one"
        )
    return _with_extension_if_built("--suite=python")


def has_gpu() -> bool:
    return attempt("nvidia-smi", "--list-gpus")[1].startswith("GPU ")


def _gpu() -> Iterable[Case]:
    # The tests look for a GPU through cuhitch, whose own fault must not pass for the lack of one.
    is_there = has_gpu()
    for run in (partial(_with_extension_if_built, "--suite=gpu"), ruby.with_gpu):
        for case in run():
            is_blind = is_there and re.search("no GPU|cuhitch_device_count", case.detail)
            yield from results.forbid_skips([case]) if is_blind else [case]


def _places(folder: Path) -> dict[str, str]:
    return {
        "CUHITCH_TEST_BUILD": str(folder),
        "CUHITCH_TEST_RELEASES": str(CUDA_RELEASES),
        "PYTHONPATH": str(ROOT / "tools"),
    }


def _install() -> Iterable[Case]:
    folder = builds.native()
    builds.build(folder)
    install.program("pkg-config", "pkg-config")
    install.program("cmake", "cmake")
    install.program("make", "make")
    install.program("luajit", "luajit")
    install.pip("cffi")
    return runners.pytest("tests/install", env=_places(folder))


def _toolkit() -> Iterable[Case]:
    folder = builds.native()
    builds.build(folder, "src/command/cuhitch", "tests/fakes/libfake_driver.so")
    for name, package in (("cmake",) * 2, ("make",) * 2, ("autoconf",) * 2, ("ld.lld", "lld")):
        install.program(name, package)
    ruby.header_folders()
    conda = install.conda("nvcc-12.9", "cuda-nvcc-impl=12.9", "cuda-driver-dev=12.9")
    wheels = [f"nvidia-{name}" for name in ("cuda-nvcc", "cuda-runtime", "cuda-cccl")]
    env = {
        "CUHITCH_TEST_COMMAND": str(builds.command(folder)),
        "CUHITCH_TEST_CONDA": str(conda),
        "CUHITCH_TEST_PIP": str(install.pip(*wheels, into=CACHE / "nvcc-13.0").parent),
    }
    return runners.pytest("tests/toolkit", env=_places(folder) | env)


def _released() -> Iterable[Case]:
    folder = builds.native()
    builds.build(folder)
    ruby.interpreter()
    return runners.pytest("tests/released", env=_places(folder))


def _mirror() -> Iterable[Case]:
    folder = builds.native()
    builds.build(folder)
    install.program("valgrind", "valgrind")
    for platform in (cross.WINDOWS, cross.AARCH64):
        install.program(*platform.compiler)
    return runners.pytest("tests/mirror", env=_places(folder))


def _libraries() -> Iterable[Case]:
    folder = builds.native()
    builds.build(folder, "all", "python")
    ruby.interpreter()
    library_wheels.fetch()
    paths = os.pathsep.join([str(ROOT / "tools"), str(ROOT / "tests/mirror")])
    return runners.pytest("tests/libraries", env=_places(folder) | {"PYTHONPATH": paths})


def _extension() -> Iterable[Case]:
    folder = builds.native()
    builds.build(folder)
    ruby.interpreter()
    return runners.pytest("tests/extension", env=_places(folder))


def _sanitizers() -> Iterable[Case]:
    for suite, sanitizers in (("asan", "address,undefined"), ("tsan", "thread")):
        options = ["-Dbuildtype=plain", f"-Db_sanitize={sanitizers}", "-Db_lundef=false"]
        folder = builds.configure_with_tests(suite, *options, "-Dc_args=-g1", "-Dcpp_args=-g1")
        yield from runners.meson(
            folder, f"--suite={suite}", "--no-suite=gpu", "--timeout-multiplier=4"
        )


_EMULATED = ("--no-suite=gpu", "--timeout-multiplier=4")


def _windows() -> Iterable[Case]:
    folder = builds.windows()
    with ThreadPoolExecutor() as pool:
        building = pool.submit(builds.build, folder)
        with cross.wine() as env:
            building.result()
            yield from runners.meson(folder, *_EMULATED, env=env)
            install.program("cmake", "cmake")
            env |= {
                **_places(folder),
                "CUHITCH_TEST_CLANG": str(tidy.clang_program("clang-22")),
                "CUHITCH_TEST_LINKER": install.program("lld-link", "lld"),
            }
            yield from runners.pytest("tests/windows", env=env)


def _aarch64() -> Iterable[Case]:
    folder = builds.aarch64()
    yield from runners.meson(folder, *_EMULATED)
    builds.build(folder, "src/command/cuhitch")
    command = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", str(builds.command(folder))]
    env = {"CUHITCH_TEST_COMMAND": "\n".join(command)}
    yield from runners.pytest("tests/toolkit/aarch64.py", env=env)


def _fake_driver(folder: Path, name: str) -> dict[str, str]:
    builds.build(folder, f"tests/fakes/{name}")
    return {"CUHITCH_TEST_FAKE_DRIVER": str(folder / "tests/fakes" / name)}


def _package() -> Iterable[Case]:
    needs.python_tools()
    if fault := needs.fetch_cuda_releases():
        raise install.MissingError(fault)
    ruby.header_folders()
    for name in ("ccache", "cmake", "make", "pkg-config"):
        install.program(name, name)
    dist = BUILDS / "packages"
    shutil.rmtree(dist, ignore_errors=True)
    packages.write(dist)
    env = {"CUHITCH_TEST_DIST": str(dist), "PYTHONPATH": str(ROOT / "tools")}
    with ThreadPoolExecutor() as pool:
        slowest = pool.submit(runners.pytest, "tests/package/test_from_source.py", env=env)
        files = [f"tests/package/test_{name}.py" for name in ("linux", "carried", "guides")]
        yield from runners.pytest(*files, env=env)
        fake = _fake_driver(builds.windows(), "libfake_driver.dll")
        with cross.wine() as wine:
            yield from runners.pytest("tests/package/test_windows.py", env=env | fake | wine)
        fake = _fake_driver(builds.aarch64(), "libfake_driver.so")
        cross.aarch64_ruby()
        yield from runners.pytest("tests/package/test_aarch64.py", env=env | fake)
        yield from runners.pytest("tests/package/test_manual.py", env=env)
        yield from slowest.result()


@dataclass(frozen=True)
class Stage:
    name: str
    summary: str
    run: Callable[[], Iterable[Case]]
    may_skip_in_ci: bool = False
    # Slow work of its own, which a core can do early if the stages before it leave one idle.
    early: Callable[[], object] | None = None


STAGES = (
    Stage("tools", "the scripts under tools/, and the docs' snippets and links", _tools),
    Stage("native", "the library and the command, with real CUDA libraries and fakes", _native),
    Stage("python", "the Python package, with and without its extension", _python),
    Stage("ruby", "the gem, with the fake driver and real NVRTC", ruby.with_fake_driver),
    Stage("gpu", "real kernels on a real GPU", _gpu, may_skip_in_ci=True),
    Stage("install", "the installed files, and each way to build against them", _install),
    Stage("toolkit", "toolkit roots, with real nvcc and each build system", _toolkit),
    Stage("released", "what earlier releases promised, on today's build", _released),
    Stage("mirror", "the mirror against NVIDIA's headers and libraries, and its cost", _mirror),
    Stage(
        "libraries",
        "cuBLAS, cuDNN and the rest, from 6 GB of real wheels",
        _libraries,
        early=library_wheels.fetch,
    ),
    Stage("extension", "a copy of the tree that gains a CUDA release and a library", _extension),
    Stage("sanitizers", "the suite asan under ASan and UBSan, and tsan under TSan", _sanitizers),
    Stage(
        "windows",
        "the DLL and the command, built with mingw-w64, under Wine",
        _windows,
        early=lambda: builds.build(builds.windows()),
    ),
    Stage(
        "aarch64",
        "the library, built for Arm, under qemu-user",
        _aarch64,
        early=lambda: builds.build(builds.aarch64()),
    ),
    Stage("package", "the archives, wheels and gems, installed outside the checkout", _package),
)
