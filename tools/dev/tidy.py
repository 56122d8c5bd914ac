"""Runs clang-tidy on the units of the native build, which is far faster than file by file."""

from __future__ import annotations

import json
import os
import re
import shlex
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

from dev import builds, cross, install, ruby
from dev.places import ROOT
from dev.process import attempt, cores, run

# From version 21 on, clang-tidy skips system headers, which makes it much faster.
_VERSION = "22.1.0"
_GENERATED_SOURCE = (".h", ".hpp", ".inc", ".def", ".c", ".cpp")
_MINGW = "x86_64-w64-mingw32"


def clang_program(name: str) -> Path:
    specs = (f"clang-tools={_VERSION}", f"clang-22={_VERSION}")
    return install.conda("clang-tools", *specs) / "bin" / name


def _generate_headers(folder: Path) -> None:
    outputs = [
        str(Path(output).relative_to(folder))
        for target in builds.introspect(folder, "targets")
        for output in target["filename"]
        if output.endswith(_GENERATED_SOURCE)
    ]
    if outputs:
        builds.build(folder, *outputs)


@cache
def _windows_options() -> list[str]:
    compiler = install.program(*cross.WINDOWS.compiler)
    library = Path(run(compiler, "-print-file-name=include").strip()) / "c++"
    folders = (library, library / _MINGW, Path("/usr") / _MINGW / "include")
    options = [f"--target={_MINGW}", "-nostdinc++", *(f"-isystem{path}" for path in folders)]
    # GoogleTest is in the host's folder, which must not hide any header of Windows.
    return [*options, "-idirafter/usr/include"]


@dataclass(frozen=True)
class _Group:
    """Source files that are compiled as one unit, and their compiler's options."""

    files: list[Path]
    options: list[str]


def _native_groups(folder: Path) -> list[_Group]:
    groups = []
    for entry in json.loads((folder / "compile_commands.json").read_text()):
        unit = folder / entry["file"]
        names = re.findall("#include<(.*)>", unit.read_text()) if "-unity" in unit.name else [unit]
        words = shlex.split(entry["command"])
        options = [
            word
            for before, word in pairwise(words)
            if before == "-isystem" or word.startswith(("-I", "-isystem", "-D", "-std="))
        ]
        groups.append(_Group([Path(name).resolve() for name in names], options))
    return groups


def _alone(file: Path, groups: list[_Group]) -> _Group:
    """A file that the native build leaves out borrows the options of its nearest neighbour."""
    alike = [group for group in groups if group.files[-1].suffix in (file.suffix, ".cpp")]
    neighbour = max(alike, key=lambda group: len(os.path.commonpath([group.files[-1], file])))
    options = [word for word in neighbour.options if not word.startswith("-std=")]
    if "windows" in str(file.relative_to(ROOT)):
        options += _windows_options()
    is_for_a_root = file.is_relative_to(ROOT / "tests/toolkit")
    if is_for_a_root:
        release = 13000 if file.parent.name == "fakes" else 12090
        options += ["-D_GNU_SOURCE", "-DMAJOR=1", f"-DCUHITCH_SOURCE_VERSION={release}"]
    is_users = is_for_a_root or file.parent.name == "mirror" or file.is_relative_to(ROOT / "docs")
    if is_users:
        options = [word for word in options if word != "-DCUHITCH_MIRROR_INTERNAL"]
    if "windows" in str(file.relative_to(ROOT)) or file.parent.name == "extension" or is_users:
        # The last is in the build folder.
        folders = (ROOT / "include", ROOT / "src/mirror/include", "src/mirror/include")
        options += [f"-I{folder}" for folder in folders]
    if file.parent.name == "port":
        options.append("-DCUHITCH_SOURCE_VERSION=12000")
    if "#include <ruby.h>" in file.read_text():
        options += [f"-I{ROOT}/include", *(f"-isystem{path}" for path in ruby.header_folders())]
    if "bindings/python" in str(file):
        options.append(f"-isystem{sysconfig.get_path('include')}")
    return _Group([file], ["-std=c99" if file.suffix == ".c" else "-std=c++20", *options])


def _groups_of(files: list[Path], folder: Path) -> list[_Group]:
    """Has each file once, though the fakes are compiled many times over."""
    native = _native_groups(folder)
    waiting = set(files)
    groups = []
    for group in native:
        if members := [file for file in group.files if file in waiting]:
            groups.append(_Group(members, group.options))
            waiting -= set(members)
    groups += [_alone(file, native) for file in sorted(waiting)]
    return sorted(groups, key=lambda group: -len(group.files))


def _unit(group: _Group, path: Path) -> list[str | Path]:
    """The file to check. The analyzer enters included sources only from a file so named."""
    first = group.files[0]
    if len(group.files) == 1:
        return [first]
    unit = path.with_name(f"UnifiedSource{path.name}{first.suffix}")
    unit.write_text("".join(f'#include "{file}"  // NOLINT\n' for file in group.files))
    settings = next(path for folder in first.parents if (path := folder / ".clang-tidy").exists())
    return [f"--config-file={settings}", unit]


def check(files: list[str]) -> list[str]:
    """Checks source files, and through them the project's headers that they include."""
    sources = [ROOT / file for file in files if file.endswith((".c", ".cpp"))]
    if not sources:
        return []
    install.apt("libbenchmark-dev")
    folder = builds.native()
    _generate_headers(folder)
    (folder / "tidy").mkdir(exist_ok=True)
    ours = rf"^(\.\./\.\.|{re.escape(str(ROOT))})/(include|src|tests|tools|docs)/"
    tidy: list[str | Path] = [clang_program("clang-tidy"), "--quiet", f"--header-filter={ours}"]
    commands = [
        [*tidy, *_unit(group, folder / f"tidy/{number}"), "--", "-Wall", "-Wextra", *group.options]
        for number, group in enumerate(_groups_of(sources, folder))
    ]
    with ThreadPoolExecutor(cores()) as pool:
        results = list(pool.map(lambda command: attempt(*command, cwd=folder), commands))
    return [output for status, output in results if status != 0]
