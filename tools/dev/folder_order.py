"""Checks that each folder under src/ includes only the folders before it."""

from __future__ import annotations

import posixpath
import re

ORDER = (
    "api",
    "platform",
    "status",
    "handles",
    "discovery",
    "loader",
    "dispatch",
    "mirror",
    "runtime",
    "image",
    "source",
    "cache",
    "context",
    "lifetime",
    "stream",
    "memory",
    "compiler",
    "kernel",
    "doctor",
    "toolkit",
    "command",
    "bindings",
)
# These lie outside the library, and may include only the public headers and these folders.
_OUTSIDE = {"toolkit": ("api",), "command": ("toolkit",), "bindings": ()}
_INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def _included_folder(path: str, header: str) -> str | None:
    """The folder under src/ that `header` names, whether from src/ or relative to `path`."""
    base = posixpath.dirname(path) if header.startswith(".") else "src"
    parts = posixpath.normpath(posixpath.join(base, header.removeprefix("src/"))).split("/")
    return parts[1] if parts[0] == "src" and len(parts) > 2 and parts[1] in ORDER else None


def _objection(folder: str, included: str) -> str | None:
    if folder in _OUTSIDE and included not in (folder, *_OUTSIDE[folder]):
        return f"src/{folder} may use only the public headers"
    if ORDER.index(included) > ORDER.index(folder):
        return f"src/{included} comes after src/{folder}"
    return None


def violations(path: str, text: str) -> list[str]:
    """What is wrong with the file at `path`, which is relative to the root of the checkout."""
    top, _, rest = path.partition("/")
    folder = rest.partition("/")[0]
    if top != "src":
        return []
    if folder not in ORDER:
        return [f"{path}: src/{folder} has no place in ORDER in tools/dev/folder_order.py"]
    found = []
    for number, line in enumerate(text.splitlines(), start=1):
        include = _INCLUDE.match(line)
        included = _included_folder(path, include[1]) if include else None
        if include and included and (objection := _objection(folder, included)):
            found.append(f"{path}:{number}: may not include {include[1]}: {objection}")
    return found
