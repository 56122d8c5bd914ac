"""Gets what a command needs from PyPI, Debian or conda-forge, or says how to get it."""

from __future__ import annotations

import fcntl
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from dev import scope
from dev.places import CACHE, ROOT
from dev.process import CommandError, attempt, in_ci, run, say

PINS = ROOT / "tools/pins.txt"
PYTHON_TOOLS = CACHE / f"python-{sys.version_info.major}.{sys.version_info.minor}"


class MissingError(Exception):
    """Something needed is absent and could not be installed. The message gives the cure."""


@contextmanager
def exclusive(purpose: str = "install") -> Iterator[None]:
    """Checkouts share the cache, so only one at a time may use it for this purpose."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{purpose}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def is_offline() -> bool:
    return os.environ.get("CUHITCH_DEV_OFFLINE") == "1"


def announce(what: str, how: str) -> None:
    if is_offline():
        raise MissingError(f"needs {what}: run again with a network, without CUHITCH_DEV_OFFLINE")
    say(f"Installing {what}: {how}")


def put_on_path(folder: Path) -> None:
    if str(folder) not in os.get_exec_path():
        os.environ["PATH"] = os.pathsep.join([str(folder), *os.get_exec_path()])


def _has_debian_package(name: str) -> bool:
    return attempt("dpkg-query", "-W", "-f=${db:Status-Status}", name) == (0, "installed")


def apt(*packages: str) -> None:
    """Installs Debian packages as root or in CI, unless the run is short: else says to do so."""
    absent = [name for name in packages if not _has_debian_package(name)]
    if not absent:
        return
    cure = f"install {' '.join(absent)} (Debian's names) with the system's package manager"
    is_root = os.geteuid() == 0
    if scope.current.is_short or not shutil.which("apt-get") or not (is_root or in_ci()):
        raise MissingError(cure)
    announce(" ".join(absent), "apt")
    apt_get = [] if is_root else ["sudo", "-n"]
    apt_get += ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-oDPkg::Lock::Timeout=300"]
    try:
        # apt's own timeout covers no update.
        with exclusive("apt"):
            attempt(*apt_get, "update")
            run(*apt_get, "install", "-y", "--no-install-recommends", *absent)
    except CommandError as error:
        raise MissingError(f"{cure}; apt said: {error.last_line()}") from error


def program(name: str, *debian_packages: str) -> str:
    """The path of a program: any copy on PATH, or else the one in these Debian packages."""
    if not shutil.which(name):
        try:
            apt(*debian_packages)
        except MissingError as error:
            raise MissingError(f"no {name}: {error}") from error
    path = shutil.which(name)
    if not path:
        raise MissingError(f"no {name} on PATH, though {debian_packages[0]} is installed")
    return path


def _make_environment(folder: Path) -> None:
    if attempt(sys.executable, "-c", "import ensurepip")[0] != 0:
        apt("python3-venv")
    run(sys.executable, "-m", "venv", folder)


def _by_name(requirements: Iterable[str]) -> dict[str, str]:
    return {re.split("[=;]", line)[0]: line for line in requirements}


def pip(*packages: str, into: Path = PYTHON_TOOLS) -> Path:
    """Installs packages, at the versions in tools/pins.txt, and returns the folder of programs."""
    pins = _by_name(PINS.read_text().splitlines())
    wanted = _by_name(pins.get(package, package) for package in packages)
    record = into / "installed.txt"
    python = into / "bin/python"
    with exclusive():
        is_usable = python.exists() and record.exists()
        installed = _by_name(record.read_text().splitlines() if is_usable else [])
        if wanted.items() <= installed.items():
            return python.parent
        announce(" ".join(packages), f"pip into {into}")
        try:
            if not (python.exists() and (into / "bin/pip").exists()):
                _make_environment(into)
            options = ["--retries=1", "--timeout=20", f"--constraint={PINS}"]
            run(python, "-m", "pip", "install", *options, *packages)
        except CommandError as error:
            raise MissingError(
                f"pip could not install {' '.join(packages)}; run again with a network. "
                f"It said: {error.last_line()}"
            ) from error
        record.write_text("\n".join({**installed, **wanted}.values()))
    return python.parent


def conda_create(
    folder: Path, specs: Sequence[str], *options: str, env: Mapping[str, str] | None = None
) -> None:
    """Makes a new environment of conda-forge packages in the folder."""
    client = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if not client:
        raise MissingError(f"{' '.join(specs)} come from conda-forge: put micromamba on PATH")
    announce(" ".join(specs), f"{Path(client).name} into {folder}")
    shutil.rmtree(folder, ignore_errors=True)
    channel = ["--override-channels", "-c", "conda-forge"]
    try:
        run(client, "create", "-q", "-y", "-p", folder, *channel, *options, *specs, env=env)
    except CommandError as error:
        raise MissingError(
            f"could not install {' '.join(specs)}; run again with a network. "
            f"{Path(client).name} said: {error.last_line()}"
        ) from error


def conda(name: str, *specs: str, platform: str | None = None) -> Path:
    """Makes the conda-forge environment `name` in the cache, and returns its folder."""
    folder = CACHE / name
    record = folder / "installed.txt"
    with exclusive():
        if not (record.exists() and record.read_text() == "\n".join(specs)):
            conda_create(folder, specs, *(["--platform", platform] if platform else []))
            record.write_text("\n".join(specs))
    return folder
