"""Real copies of NVIDIA's other libraries: wheels of CUDA 11, 12 and 13, and NVML's stubs."""

from __future__ import annotations

import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fetch_cuda
from dev import conda_cuda, install
from dev.places import CACHE, ROOT
from dev.process import cores

FOLDER = CACHE / "cuda-libraries"
PINS = ROOT / "tools/library_wheels.txt"

# NVML itself comes only with a driver. A stub has the same exports as its release.
_STUB = ("targets/*/lib/stubs/libnvidia-ml.so",)
NVML_STUBS = (
    ("nvml-stub-12.1", "cuda-nvml-dev=12.1.105", _STUB),
    ("nvml-stub-12.9", "cuda-nvml-dev=12.9.79", _STUB),
    ("nvml-stub-13.1", "cuda-nvml-dev=13.1.115", _STUB),
)


def folder_of(pin: fetch_cuda.Pin) -> Path:
    """Holds what pip would put into site-packages."""
    return FOLDER / pin.release / pin.requirement.replace("==", "-")


def _unpack(pin: fetch_cuda.Pin) -> None:
    with tempfile.TemporaryDirectory(dir=CACHE, prefix=".fetch-") as scratch:
        wheel = fetch_cuda.download([pin], Path(scratch))[pin]
        fetch_cuda.check_hash(pin, wheel)
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(Path(scratch, "staged"))
        folder_of(pin).parent.mkdir(parents=True, exist_ok=True)
        Path(scratch, "staged").rename(folder_of(pin))


def fetch() -> Path:
    """Makes FOLDER/SET/WHEEL for each pin and FOLDER/nvml-stub-RELEASE/lib; returns FOLDER."""
    pins = [pin for pin in fetch_cuda.read_pins(PINS) if pin.platform == fetch_cuda.host_platform()]
    if not pins:
        raise install.MissingError(f"{PINS.name} pins nothing for this processor")
    with install.exclusive("libraries"):
        if absent := [pin for pin in pins if not folder_of(pin).exists()]:
            install.announce(f"{len(absent)} wheels of NVIDIA's libraries", f"pip into {FOLDER}")
            try:
                with ThreadPoolExecutor(cores() + 1) as pool:
                    list(pool.map(_unpack, absent))
            except fetch_cuda.FetchError as error:
                raise install.MissingError(str(error)) from error
        conda_cuda.fetch(NVML_STUBS, FOLDER)
    return FOLDER
