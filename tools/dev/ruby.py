"""Runs the Ruby gem's tests, straight from the checkout and the native build."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from dev import builds, install, name_filter, needs, results, runners, scope
from dev.places import ROOT
from dev.process import attempt, cores, run
from dev.results import Case, Outcome

_LIB = "src/bindings/ruby/lib"
_FAKES = {
    "CUHITCH_DRIVER": "tests/fakes/libfake_driver.so",
    "CUHITCH_TEST_OLD_DRIVER": "tests/fakes/libfake_old_driver.so",
}


def interpreter() -> str:
    ruby = install.program("ruby", "ruby")
    if attempt(ruby, "-rffi", "-rminitest", "-e", "")[0] != 0:
        install.apt("ruby-ffi", "ruby-minitest")
    return ruby


def header_folders() -> list[str]:
    """Installs what builds an extension, and raises MissingError if that cannot be done."""
    code = 'puts RbConfig::CONFIG.values_at("rubyhdrdir", "rubyarchhdrdir")'
    folders = run(interpreter(), "-rrbconfig", "-e", code).splitlines()
    if not Path(folders[0], "ruby.h").exists():
        install.apt("ruby-dev")
    install.program("make", "make")
    return folders


def gem_env(folder: Path) -> dict[str, str]:
    """Builds the gem's generated files there, and returns what lets Ruby load the gem."""
    builds.build(folder, "ruby")
    return {"RUBYLIB": os.pathsep.join([str(ROOT / _LIB), str(folder / _LIB)])}


def gem_env_with_extension(folder: Path) -> dict[str, str]:
    """The same, with the extension built into a folder of its own."""
    header_folders()
    env, top = gem_env(folder), folder / "ruby-extension"
    code = "exit Cuhitch.const_get(:Extension).build(ARGV.first, Cuhitch.include_dirs.first)"
    shutil.rmtree(top, ignore_errors=True)
    run(interpreter(), "-rcuhitch", "-e", code, top, env=env)
    return {"RUBYLIB": os.pathsep.join([env["RUBYLIB"], str(top)])}


def _run(ruby: str, options: list[str], env: dict[str, str]) -> list[Case]:
    name = " ".join(["ruby", *options])
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch) / "report.xml"
        command = [ruby, "-w", "tests/bindings/ruby/run.rb", *options, f"--junitxml={report}"]
        command += name_filter.for_minitest(scope.current.pattern)
        cache = {"CUHITCH_CACHE_DIR": scratch, "CUHITCH_CACHE_MAX_MB": "0"}
        status, output = attempt(*command, env=env | cache)
        cases = results.from_report(name, report, status, output)
    return [c if c.name == name else replace(c, name=f"{name}: {c.name}") for c in cases]


def _suites(driver: str, folder: Path, env: dict[str, str]) -> Iterator[Case]:
    """The tests without the extension and with it, and then those that compare it with Python.

    Unless the run is short, they are repeated with a collection at every allocation.
    """
    ruby = interpreter()
    env = env | gem_env(folder) | {"RUBY": ruby}
    runs = [([driver], env)]
    try:
        extended = gem_env_with_extension(folder)
    except install.MissingError as error:
        yield Case("Ruby extension", Outcome.SKIPPED, str(error))
    else:
        runs.append(([driver, "--extension"], env | extended))
        env = env | {"CUHITCH_TEST_EXTENDED_RUBYLIB": extended["RUBYLIB"]}
    if not scope.current.is_short:
        runs = [([*options, "--stress"], variables) for options, variables in runs] + runs
    with ThreadPoolExecutor(cores()) as pool:
        for cases in pool.map(lambda each: _run(ruby, *each), runs):
            yield from cases
    if not needs.python_headers():
        yield Case("tests/launch", Outcome.SKIPPED, "the Python extension needs Python.h")
        return
    builds.build(folder, "python")
    package = {"PYTHONPATH": str(folder / "src/bindings/python"), "CUHITCH_CACHE_MAX_MB": "0"}
    yield from runners.pytest("tests/launch", env=env | package)


def with_fake_driver() -> Iterator[Case]:
    folder = builds.native()
    release = needs.releases() / "13.0/lib"
    if not release.is_dir():
        raise install.MissingError(needs.fetch_cuda_releases() or f"there is no {release}")
    builds.build(folder, *_FAKES.values())
    env = {
        **{name: str(folder / file) for name, file in _FAKES.items()},
        **dict.fromkeys(["CUHITCH_PATH", "CUHITCH_CUDA_VERSION", "CUHITCH_LOG"], ""),
        "CUHITCH_RUNTIME": str(release / "libcudart.so.13"),
        "CUHITCH_NVRTC": str(release / "libnvrtc.so.13"),
        "FAKE_CUDA_DEVICES": "2",
    }
    return _suites("fake", folder, env)


def with_gpu() -> Iterator[Case]:
    """The search passes over 13.0 if the driver is too old for it. CUDA 11 has no mdspan."""
    fetched = [str(needs.releases() / release) for release in ("13.0", "12.9")]
    return _suites("gpu", builds.native(), {"CUHITCH_PATH": os.pathsep.join(fetched)})
