#!/usr/bin/env python3
"""Unpacks pinned CUDA releases from NVIDIA's wheels into a cache outside the tree.

Each release becomes CACHE/cuda/MAJOR.MINOR/{lib,include}, and the folder that holds them is
printed. CACHE is $CUHITCH_DEV_CACHE, or cuhitch-dev in the user's cache folder. Releases for
another platform go to CACHE/cuda-PLATFORM, with Windows libraries in bin/.
"""

from __future__ import annotations

import argparse
import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path

PINS = Path(__file__).with_name("cuda_wheels.txt")
RELEASE_OF_MAJOR = {"11": "11.8", "12": "12.9", "13": "13.0"}
UNPINNED = "-"
STAMP = ".wheels"
WHEEL_TAGS = {
    "x86_64": ["manylinux1_x86_64", "manylinux2010_x86_64", "manylinux2014_x86_64"],
    "aarch64": ["manylinux2014_aarch64"],
    "win_amd64": ["win_amd64"],
}
# Which members of a wheel are kept, and the folder that each goes to.
KEPT = [
    (re.compile(r"nvidia/\w+/include/(?!.*__init__\.py$)(.*[^/])"), "include"),
    (re.compile(r"nvidia/\w+/lib/(lib(?:cudart|nvrtc|nvrtc-builtins)\.so[.\d]*)"), "lib"),
    (re.compile(r"nvidia/\w+/lib/(libcudadevrt\.a)"), "lib"),
    (re.compile(r"nvidia/\w+/bin/(?:x86_64/)?((?:cudart|nvrtc)[\w-]*\.dll)"), "bin"),
]


class FetchError(Exception):
    """A release could not be made; the message says why and what to do."""


@dataclass(frozen=True)
class Pin:
    """One line of the pin file."""

    platform: str
    release: str
    requirement: str
    sha256: str

    def __str__(self) -> str:
        return f"{self.platform} {self.release} {self.requirement} {self.sha256}"


def read_pins(path: Path | None = None) -> list[Pin]:
    lines = (path or PINS).read_text(encoding="utf-8").splitlines()
    return [Pin(*line.split()) for line in lines if line and not line.startswith("#")]


def host_platform() -> str:
    return "win_amd64" if os.name == "nt" else platform.machine()


def releases_folder(target: str) -> Path:
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    cache = Path(os.environ.get("CUHITCH_DEV_CACHE") or user_cache / "cuhitch-dev")
    return cache.absolute() / ("cuda" if target == host_platform() else f"cuda-{target}")


def wheel_of(pin: Pin, wheels: Path) -> Path | None:
    stem = pin.requirement.replace("-", "_").replace("==", "-")
    return next(wheels.glob(f"{stem}-*.whl"), None)


def download(pins: list[Pin], wheels: Path) -> dict[Pin, Path]:
    wanted = [pin.requirement for pin in pins if wheel_of(pin, wheels) is None]
    if wanted:
        target = pins[0].platform
        tags = WHEEL_TAGS[target] + [f"manylinux_2_{n}_{target}" for n in range(17, 40)]
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--retries=1"]
        command += ["--no-cache-dir", "--only-binary=:all:", f"--dest={wheels}"]
        command += [f"--platform={tag}" for tag in tags] + wanted
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            cause = (done.stderr.strip().splitlines() or ["pip failed"])[-1]
            raise FetchError(f"{cause}; check the network and pip's settings")
    return {pin: wheel for pin in pins if (wheel := wheel_of(pin, wheels))}


def sha256_of(wheel: Path) -> str:
    digest = hashlib.sha256()
    with wheel.open("rb") as file:
        while chunk := file.read(1 << 20):
            digest.update(chunk)
    return digest.hexdigest()


def check_hash(pin: Pin, wheel: Path) -> None:
    if (found := sha256_of(wheel)) != pin.sha256:
        raise FetchError(f"{wheel.name} has SHA-256 {found}, but the pin says {pin.sha256}")


def unpack(wheel: Path, folder: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        for member in archive.namelist():
            for pattern, subfolder in KEPT:
                if match := pattern.fullmatch(member):
                    path = folder / subfolder / match[1]
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with archive.open(member) as source, path.open("wb") as copy:
                        shutil.copyfileobj(source, copy)


def stamp_of(pins: list[Pin]) -> str:
    return "".join(f"{pin}\n" for pin in pins)


def is_current(pins: list[Pin], folder: Path) -> bool:
    stamp = folder / STAMP
    return stamp.is_file() and stamp.read_text(encoding="utf-8") == stamp_of(pins)


def install(pins: list[Pin], folder: Path, scratch: Path) -> None:
    """Builds the release aside and renames it, so that no reader sees half of one."""
    staged = scratch / folder.name
    for pin, wheel in download(pins, scratch).items():
        check_hash(pin, wheel)
        unpack(wheel, staged)
    (staged / STAMP).write_text(stamp_of(pins), encoding="utf-8")
    if is_current(pins, folder):  # Another run finished first.
        return
    if folder.exists():
        folder.rename(scratch / f"{folder.name}.old")
    staged.rename(folder)


def record_hashes(pins: list[Pin], scratch: Path) -> list[Pin]:
    unpinned = [pin for pin in pins if pin.sha256 == UNPINNED]
    wheels = download(unpinned, scratch)
    hashed = {pin: replace(pin, sha256=sha256_of(wheel)) for pin, wheel in wheels.items()}
    text = PINS.read_text(encoding="utf-8")
    for old, new in hashed.items():
        text = text.replace(f"{old}\n", f"{new}\n")
    PINS.write_text(text, encoding="utf-8")
    return [hashed.get(pin, pin) for pin in pins]


def fetch(releases: dict[str, list[Pin]], root: Path, *, pin_new: bool) -> bool:
    """Returns whether every release is there afterwards."""
    stale = {name: pins for name, pins in releases.items() if not is_current(pins, root / name)}
    if not stale:
        return True
    root.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=root.parent, prefix=".fetch-") as scratch:
        for name, pins in stale.items():
            print(f"Fetching CUDA {name} into {root / name}", file=sys.stderr, flush=True)
            try:
                hashed = record_hashes(pins, Path(scratch)) if pin_new else pins
                install(hashed, root / name, Path(scratch))
            except (FetchError, OSError) as error:
                print(f"Could not fetch CUDA {name}: {error}", file=sys.stderr)
    return all((root / name / STAMP).is_file() for name in releases)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("releases", nargs="*", metavar="RELEASE", help="such as 12.9; default all")
    parser.add_argument("--platform", choices=sorted(WHEEL_TAGS), default=host_platform())
    parser.add_argument("--pin", action="store_true", help=f"record hashes given as '{UNPINNED}'")
    options = parser.parse_args()

    pinned: dict[str, list[Pin]] = {}
    for pin in read_pins():
        if pin.platform == options.platform:
            pinned.setdefault(pin.release, []).append(pin)
    if not pinned:
        parser.error(f"{PINS.name} pins no release for {options.platform}")
    if unknown := [name for name in options.releases if name not in pinned]:
        parser.error(f"{PINS.name} pins {', '.join(pinned)}, and not {', '.join(unknown)}")

    root = releases_folder(options.platform)
    chosen = {name: pinned[name] for name in options.releases or pinned}
    complete = fetch(chosen, root, pin_new=options.pin)
    print(root)
    return 0 if complete else 1


if __name__ == "__main__":
    sys.exit(main())
