"""Gets the compilers, emulators and CUDA releases of the platforms in tools/cross."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from dev import install, old_glibc
from dev.places import CACHE, ROOT
from dev.process import CommandError, attempt, run


@dataclass(frozen=True)
class Platform:
    """Each program is its name, and then the Debian packages that hold it."""

    name: str
    wheel_platform: str
    conda_platform: str
    compiler: tuple[str, ...]
    emulator: tuple[str, ...]

    @property
    def cross_file(self) -> Path:
        return ROOT / f"tools/cross/{self.name}.ini"

    @property
    def releases(self) -> Path:
        return CACHE / f"cuda-{self.wheel_platform}"

    def python(self) -> Path:
        """The folder of its CPython: the oldest that the wheels serve."""
        return install.conda(f"python-{self.name}", "python=3.11", platform=self.conda_platform)

    def machine_files(self) -> list[Path]:
        """Meson's cross files for the build that ships. Gets the compiler that they name."""
        install.program("ccache", "ccache")
        if self is AARCH64:
            return [self.cross_file, old_glibc.machine_file("aarch64")]
        install.program(*self.compiler)
        return [self.cross_file]


WINDOWS = Platform(
    "windows",
    "win_amd64",
    "win-64",
    compiler=("x86_64-w64-mingw32-g++-posix", "g++-mingw-w64-x86-64-posix"),
    emulator=("wine", "wine", "wine64"),
)
AARCH64 = Platform(
    "aarch64",
    "aarch64",
    "linux-aarch64",
    compiler=("aarch64-linux-gnu-g++", "g++-aarch64-linux-gnu"),
    emulator=("qemu-aarch64", "qemu-user"),
)

WINE_RUN = ROOT / "tools/cross/wine-run"
_WINE_PREFIX = CACHE / "wine"


def fetch_releases(platform: Platform, python: Path) -> None:
    if install.is_offline():
        if not platform.releases.is_dir():
            install.announce(f"CUDA for {platform.name}", "pip")
        return
    script = ROOT / "tools/fetch_cuda.py"
    status, cause = attempt(python, script, f"--platform={platform.wheel_platform}")
    if status != 0:
        raise install.MissingError(f"tools/fetch_cuda.py failed: {cause}")


def aarch64_ruby() -> Path:
    """Unpacks Debian's Ruby and ffi for Arm, with all they need, into a root for `qemu -L`."""
    root = CACHE / "ruby-aarch64"
    with install.exclusive("apt"), tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        if root.exists():
            return root
        install.announce("Ruby for aarch64", f"Debian's packages, unpacked into {root}")
        for name in ("lists/partial", "archives/partial"):
            Path(scratch, name).mkdir(parents=True)
        # With a state of its own, apt changes nothing on this machine, and needs no root.
        apt_get = ["apt-get", f"-oDir::State={scratch}", f"-oDir::Cache={scratch}"]
        apt_get += ["-oDir::State::status=/dev/null", "-oDebug::NoLocking=1"]
        apt_get += ["-oAPT::Architecture=arm64", "-oAPT::Architectures=arm64"]
        try:
            run(*apt_get, "update")
            # It is NVRTC that needs libstdc++.
            packages = ["ruby", "ruby-ffi", "libstdc++6"]
            run(*apt_get, "install", "--download-only", "-y", "--no-install-recommends", *packages)
        except CommandError as error:
            raise install.MissingError(f"no Ruby for aarch64: {error.last_line()}") from error
        for package in Path(scratch).glob("archives/*.deb"):
            run("dpkg-deb", "--extract", package, Path(scratch, "root"))
        # Newer releases of Debian leave this link to the package base-files.
        if not Path(scratch, "root/lib").exists():
            Path(scratch, "root/lib").symlink_to("usr/lib")
        return Path(scratch, "root").rename(root)


def _start(*command: str, env: dict[str, str]) -> None:
    """For what leaves processes behind, which would keep a pipe open."""
    quiet = subprocess.DEVNULL
    done = subprocess.run(
        command, env=os.environ | env, stdin=quiet, stdout=quiet, stderr=quiet, check=False
    )
    if done.returncode != 0:
        raise CommandError(" ".join(command), f"It ended with status {done.returncode}.")


@contextmanager
def wine() -> Iterator[dict[str, str]]:
    """Starts a Wine of the project's own, and gives the variables that lead WINE_RUN to it."""
    install.program(*WINDOWS.emulator)
    _WINE_PREFIX.mkdir(parents=True, exist_ok=True)
    env = {
        "WINEPREFIX": str(_WINE_PREFIX),
        "WINEDEBUG": "-all",
        # No offer to install Mono or Gecko, no menu entries, and no debugger that waits on a crash.
        "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=",
        "DISPLAY": "",
        "LC_ALL": "C.UTF-8",
    }
    # Checkouts share the prefix, so only one at a time may start and end its server.
    with install.exclusive("wine"):
        attempt("wineserver", "--kill", env=env)
        # A server that stays saves each program seconds.
        _start("wineserver", "--persistent", env=env)
        try:
            _start("wine", "wineboot", env=env)
            yield env
        finally:
            attempt("wineserver", "--kill", env=env)
            # A test that exits in a child leaves that child's folder.
            for folder in _WINE_PREFIX.glob("drive_c/users/*/Temp/cuhitch-*"):
                shutil.rmtree(folder, ignore_errors=True)
