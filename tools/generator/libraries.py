"""Reads src/api/libraries.ini and src/api/cuda.ini, whose heads say what each key means."""

from __future__ import annotations

import re
from configparser import ConfigParser
from configparser import Error as IniError
from dataclasses import dataclass
from pathlib import Path

from generator.model import GeneratorError, Version

FIRST_NUMBER = 2  # 1 is the domain of cuhitch's own statuses.


@dataclass(frozen=True)
class Mirrored:
    """What the mirror needs of a library besides its description."""

    headers: tuple[str, ...]
    status: str
    prefixes: tuple[str, ...]
    absent: tuple[str, str]
    # The package and the version of each wheel that is described; none for CUDA's own headers.
    described: tuple[tuple[str, str], ...]
    defines: tuple[str, ...]
    reveals: tuple[str, ...]


@dataclass(frozen=True)
class VersionCall:
    """How a library tells its version."""

    function: str = ""
    form: str = "none"
    factors: tuple[int, ...] = ()


@dataclass(frozen=True)
class Row:
    """One library."""

    name: str
    number: int
    title: str
    label: str
    requirement: str
    is_core: bool
    stems: tuple[str, str]
    files: dict[int, list[str]]  # By CUDA major; under 0 if they are the same in all.
    wheel: tuple[str, ...]
    is_from_driver: bool
    has_cuda_numbering: bool
    version: VersionCall
    built_for: str
    needs: tuple[str, ...]
    parts: tuple[str, str]
    packages: tuple[str, str]  # Before CUDA 13, and from it on.
    advice: str
    fails: dict[int, tuple[int, int]]  # By its own major; under 0 for any other.
    gives: dict[str, list[str]]  # Patterns, by kind.
    mirrored: Mirrored | None


@dataclass(frozen=True)
class Target:
    """The NVRTCs that compile for an architecture."""

    first: Version
    dropped_in: int | None


@dataclass(frozen=True)
class Cuda:
    """CUDA's releases as a whole."""

    majors: range
    first_drivers: dict[int, int]
    targets: dict[int, Target]


def _sections(path: Path) -> dict[str, dict[str, str]]:
    parser = ConfigParser(interpolation=None)
    try:
        parser.read_string(path.read_text(encoding="utf-8"), path.name)
    except IniError as error:
        raise GeneratorError(str(error)) from None
    return {
        name: {key: " ".join(value.split()) for key, value in parser[name].items()}
        for name in parser.sections()
    }


def _pair(keys: dict[str, str], key: str) -> tuple[str, str]:
    words = keys.pop(key).split()
    if len(words) != 2:
        raise ValueError(f"{key} takes two words")
    return words[0], words[1]


def _choice(keys: dict[str, str], key: str, default: str, other: str) -> bool:
    value = keys.pop(key, default)
    if value not in (default, other):
        raise ValueError(f"{key} is {default} or {other}")
    return value == other


def _version_call(text: str) -> VersionCall:
    if not text:
        return VersionCall()
    if not re.fullmatch(r"\w+ (pair|property|(number|result) [1-9]\d* [1-9]\d*)", text):
        raise ValueError(f"version cannot be '{text}'")
    function, form, *factors = text.split()
    return VersionCall(function, form, tuple(map(int, factors)))


def _files(keys: dict[str, str], majors: range) -> dict[int, list[str]]:
    spellings = {0: "files", **{major: f"files.{major}" for major in majors}}
    files = {major: keys.pop(key).split() for major, key in spellings.items() if key in keys}
    if not files:
        raise KeyError("files")
    return files


def _fails(keys: dict[str, str]) -> dict[int, tuple[int, int]]:
    pairs = {key: _pair(keys, key) for key in list(keys) if key.partition(".")[0] == "fails"}
    return {int(key.partition(".")[2] or 0): (int(a), int(b)) for key, (a, b) in pairs.items()}


def _gives(keys: dict[str, str]) -> dict[str, list[str]]:
    named = [key for key in keys if key.startswith("gives.")]
    return {key.removeprefix("gives."): keys.pop(key).split() for key in named}


def _described(text: str) -> tuple[tuple[str, str], ...]:
    package, wheels = "", []
    for word in text.split():
        if not word[0].isdigit():
            package = word
        elif package and re.fullmatch(r"\d+(\.\d+)+", word):
            wheels.append((package, word))
        else:
            raise ValueError(f"described takes packages, each followed by versions, not '{word}'")
    return tuple(wheels)


def _mirrored(keys: dict[str, str]) -> Mirrored | None:
    if "status" not in keys:
        return None
    headers, prefixes = (tuple(keys.pop(key).split()) for key in ("headers", "prefixes"))
    described = _described(keys.pop("described", ""))
    macros = (tuple(keys.pop(key, "").split()) for key in ("defines", "reveals"))
    return Mirrored(
        headers, keys.pop("status"), prefixes, _pair(keys, "absent"), described, *macros
    )


def _packages(keys: dict[str, str], wheel: tuple[str, ...]) -> tuple[str, str]:
    if wheel and "advice" not in keys:
        package = re.sub("[/_]", "-", wheel[0])
        keys["advice"] = "Install the CUDA Toolkit."
        keys.setdefault("package", f"{package}-cuN {package}")
    names = keys.pop("package", "").split() or [""]
    return names[0], names[-1]


def _with_model(name: str, sections: dict[str, dict[str, str]]) -> dict[str, str]:
    keys = dict(sections[name])
    if not (model := keys.pop("like", "")):
        return keys
    if model not in sections:
        raise ValueError(f"it is like {model}, which is no row")
    return {key: value.replace(model, name) for key, value in sections[model].items()} | keys


def _row(name: str, keys: dict[str, str], earlier: dict[str, Row], majors: range) -> Row:
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise ValueError("a name is a word in lower case")
    title, wheel = keys.pop("title"), tuple(keys.pop("wheel", "").split())
    row = Row(
        name=name,
        number=FIRST_NUMBER + len(earlier),
        title=title,
        label=keys.pop("label", title),
        requirement=keys.pop("requirement", title),
        is_core=_choice(keys, "core", "no", "yes"),
        stems=_pair(keys, "stems"),
        files=_files(keys, majors),
        wheel=wheel,
        is_from_driver=_choice(keys, "from", "toolkit", "driver"),
        has_cuda_numbering=_choice(keys, "numbering", "own", "cuda"),
        version=_version_call(keys.pop("version", "")),
        built_for=keys.pop("built_for", ""),
        needs=tuple(keys.pop("needs", "").split()),
        parts=_pair(keys, "parts") if "parts" in keys else ("", ""),
        packages=_packages(keys, wheel),
        advice=keys.pop("advice"),
        fails=_fails(keys),
        gives=_gives(keys),
        mirrored=_mirrored(keys),
    )
    if keys:
        raise ValueError(f"{next(iter(keys))} is no key, or names a major that cuda.ini lacks")
    # This rules out a circle.
    if later := [need for need in row.needs if need not in earlier]:
        raise ValueError(f"it needs {later[0]}, which is no earlier row")
    return row


def read_cuda(folder: Path) -> Cuda:
    sections = _sections(folder / "cuda.ini")
    targets = {}
    for name, text in sections["targets"].items():
        first, *dropped = text.split()
        target = Target(Version.parse(first), int(dropped[0]) if dropped else None)
        targets[int(name.removeprefix("sm_"))] = target
    majors = range(int(sections["majors"]["oldest"]), int(sections["majors"]["newest"]) + 1)
    drivers = {int(major): int(release) for major, release in sections["drivers"].items()}
    return Cuda(majors, drivers, targets)


def read_rows(folder: Path) -> dict[str, Row]:
    majors = read_cuda(folder).majors
    rows: dict[str, Row] = {}
    sections = _sections(folder / "libraries.ini")
    for name in sections:
        try:
            rows[name] = _row(name, _with_model(name, sections), rows, majors)
        except KeyError as error:
            raise GeneratorError(f"libraries.ini: [{name}] lacks {error.args[0]}") from None
        except ValueError as error:
            raise GeneratorError(f"libraries.ini: [{name}]: {error}") from None
    return rows


def mirrored_rows(rows: dict[str, Row]) -> dict[str, Mirrored]:
    return {name: row.mirrored for name, row in rows.items() if row.mirrored}
