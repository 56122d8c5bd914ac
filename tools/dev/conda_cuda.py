"""The real libraries that no wheel holds: CUDA 11.0, two drivers and the driver's stub."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from dev import install
from dev.places import CACHE, CUDA_RELEASES

FOLDER = CUDA_RELEASES / "conda"

# The folder to make, the package on conda-forge, and the files of it that are kept.
Package = tuple[str, str, tuple[str, ...]]
PACKAGES: tuple[Package, ...] = (
    ("11.0", "cudatoolkit=11.0.3=h7761cd4_13", ("lib/libcudart.so*", "lib/libnvrtc*.so*")),
    ("driver-575", "cuda-compat-impl=575.57.08", ("cuda-compat/libcuda.so*",)),
    ("driver-595", "cuda-compat-impl=595.45.04", ("cuda-compat/libcuda.so*",)),
    ("stub", "cuda-driver-dev_linux-64=13.0.96", ("targets/*/lib/stubs/libcuda.so",)),
)


def fetch(wanted: Iterable[Package] = PACKAGES, folder: Path = FOLDER) -> None:
    """Makes folder/NAME/lib for each package, and keeps nothing else of the download."""
    for name, spec, patterns in wanted:
        if (folder / name).exists():
            continue
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE, prefix=".fetch-") as scratch:
            prefix, staged = Path(scratch, "prefix"), Path(scratch, name)
            packages = {"CONDA_PKGS_DIRS": str(Path(scratch, "packages"))}
            install.conda_create(prefix, [spec], "--no-deps", env=packages)
            (staged / "lib").mkdir(parents=True)
            for pattern in patterns:
                for path in prefix.glob(pattern):
                    shutil.copy(path, staged / "lib", follow_symlinks=False)
            folder.mkdir(parents=True, exist_ok=True)
            staged.rename(folder / name)
