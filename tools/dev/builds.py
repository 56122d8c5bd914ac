"""Configures and builds the project with Meson, one folder under build/ for each purpose."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from dev import cross, googletest, install, needs, scope
from dev.places import BUILDS, ROOT
from dev.process import cores, run


def configure(name: str, *options: str, depends_on: Sequence[str] = ()) -> Path:
    """Returns build/NAME, set up anew if its options, its Meson or `depends_on` have changed."""
    # With this, folders that compile alike share their objects.
    os.environ.setdefault("CCACHE_BASEDIR", str(ROOT))
    # So do the later builds of the same source, made as a user makes them.
    os.environ.setdefault("CCACHE_IGNOREOPTIONS", "-Werror")
    folder = BUILDS / name
    record = folder / "configured.txt"
    wanted = "\n".join([str(ROOT), shutil.which("meson") or "", *options, *depends_on])
    if not (record.exists() and record.read_text() == wanted):
        shutil.rmtree(folder, ignore_errors=True)
        run("meson", "setup", folder, *options)
        record.write_text(wanted)
    return folder


def build(folder: Path, *targets: str) -> None:
    """Builds these Ninja targets, or everything."""
    run("ninja", "-C", folder, "--quiet", f"-j{cores()}", *targets)


def introspect(folder: Path, subject: str) -> list[dict[str, Any]]:
    """Meson's description of the "targets" or the "tests" of a build folder."""
    build(folder, "build.ninja")
    items: list[dict[str, Any]] = json.loads(
        (folder / f"meson-info/intro-{subject}.json").read_text()
    )
    return items


def command(folder: Path) -> Path:
    """The `cuhitch` program of a build folder."""
    programs = (t for t in introspect(folder, "targets") if t["type"] == "executable")
    return next(Path(t["filename"][0]) for t in programs if t["name"] == "cuhitch")


def configure_with_tests(name: str, *options: str) -> Path:
    """Like configure, after getting all that the tests need to be built."""
    needs.python_tools()
    releases = needs.releases()
    if not any(option.startswith("-Dgoogletest_source=") for option in options):
        options = (*googletest.options(), *options)
    options = ("-Dtests=true", f"-Dtest_releases={releases}", *options)
    return configure(name, *options, depends_on=sorted(needs.releases_in(releases)))


def native() -> Path:
    needs.python_headers()
    name = "short" if scope.current.is_short else "native"
    return configure_with_tests(name, "-Dbuildtype=plain", "-Dwerror=true")


def _configure_cross(platform: cross.Platform, *options: str) -> Path:
    with ThreadPoolExecutor() as pool:
        fetching = pool.submit(cross.fetch_releases, platform, needs.python_tools())
        files = platform.machine_files()
        fetching.result()
    return configure(
        platform.name,
        *(f"--cross-file={file}" for file in files),
        "-Dwerror=true",
        "-Dtests=true",
        f"-Dtest_releases={platform.releases}",
        f"-Dgoogletest_source={googletest.source()}",
        *options,
        depends_on=[*map(Path.read_text, files), *sorted(os.listdir(platform.releases))],
    )


def windows() -> Path:
    """The library and the command in this folder are fit to ship. Building them needs no Wine."""
    return _configure_cross(cross.WINDOWS, "-Dbuildtype=release", "--libdir=lib")


def aarch64() -> Path:
    """Compiles as the packages do, so through ccache the two share one compilation."""
    install.program(*cross.AARCH64.emulator)
    # Debian's compiler brings the C and C++ libraries that qemu runs the tests on.
    install.program(*cross.AARCH64.compiler)
    return _configure_cross(cross.AARCH64, "-Dbuildtype=release")
