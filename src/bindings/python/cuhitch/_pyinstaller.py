"""What PyInstaller cannot find by reading imports. pyproject.toml leads it here."""

from __future__ import annotations

from importlib import metadata
from pathlib import Path, PurePath

from cuhitch._flat import library


def hook_folders() -> list[str]:
    return [str(Path(__file__).parent)]


def _is_needed(file: PurePath) -> bool:
    is_library = "nvrtc" in file.name or "cudart" in file.name
    return "include" in file.parts or (is_library and file.suffix not in (".a", ".lib"))


def _files_of_extras() -> list[metadata.PackagePath]:
    """NVRTC, the runtime and the headers, from this package's installed extras."""
    wanted = {
        line.split(";")[0].split("=")[0].strip() for line in metadata.requires("cuhitch") or ()
    }
    wheels = (wheel for name in sorted(wanted) for wheel in metadata.distributions(name=name))
    return [file for wheel in wheels for file in wheel.files or () if _is_needed(file)]


def files_to_bundle() -> list[tuple[str, str]]:
    """Each file, and its folder in the bundle, which is on sys.path and so is searched."""
    extras = [(str(file.locate()), str(file.parent)) for file in _files_of_extras()]
    return [(library._name, "cuhitch"), *extras]
