"""Reads src/api/LIBRARY.tsv, which says what each CUDA release declares.

A line is: kind, name, the first and last release that have it ("12.0-" reaches the newest), header,
and then what the kind needs. tools/extract.py writes these files.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from generator.model import (
    Api,
    Constant,
    Enum,
    Field,
    Function,
    GeneratorError,
    HeaderFile,
    Record,
    Typedef,
    Version,
)
from generator.overlay import Overlay
from generator.shape import extend
from generator.syntax import parse_declaration, parse_signature, parse_type

NOTHING = "-"
ANONYMOUS = "_"

T = TypeVar("T")


@dataclass(frozen=True)
class Library:
    """One of NVIDIA's libraries through its releases, oldest first."""

    name: str
    releases: dict[Version, Api]
    shapes: dict[Version, Api]  # The frozen release, then the mirror as each later one leaves it.

    @property
    def shape(self) -> Api:
        """What the mirror declares."""
        return self.shapes[max(self.shapes)]

    def release_for(self, version: Version) -> Version:
        """The described release that stands in for a version whose headers were not read."""
        peers = [known for known in self.releases if known.major == version.major]
        peers = peers or list(self.releases)
        return max((known for known in peers if known <= version), default=min(peers))


def _field(text: str) -> Field:
    declaration, offset = text.split(" @")
    member = parse_declaration(declaration)
    return Field("" if member.name == ANONYMOUS else member.name, member.type, int(offset))


def _add_to_all(tables: Iterable[dict[str, T]], name: str, item: T) -> None:
    for table in tables:
        table[name] = item


def _add(apis: list[Api], kind: str, name: str, header: str, rest: list[str]) -> None:
    words = ["" if word == NOTHING else word for word in rest]
    if kind == "function":
        source_name, suffix, result, params = words
        twin = name + suffix if suffix else ""
        function = Function(name, header, source_name, twin, parse_signature(result, params))
        _add_to_all((api.functions for api in apis), name, function)
    elif kind == "record":
        fields = tuple(map(_field, rest[2].split("; ")))
        record = Record(name, header, int(rest[0]), int(rest[1]), fields)
        _add_to_all((api.records for api in apis), name, record)
    elif kind == "enumerator":
        for api in apis:
            if rest[0] not in api.enums:
                api.enums[rest[0]] = Enum(rest[0], header, {})
            api.enums[rest[0]].values[name] = int(rest[1])
    elif kind == "typedef":
        _add_to_all(
            (api.typedefs for api in apis), name, Typedef(name, header, parse_type(rest[0]))
        )
    elif kind == "header":
        file = HeaderFile(words[0], tuple(words[1].split()))
        _add_to_all((api.headers for api in apis), name, file)
    else:
        _add_to_all((api.constants for api in apis), name, Constant(name, header, words[0]))


def _shapes(name: str, releases: dict[Version, Api], overlay: Overlay) -> dict[Version, Api]:
    frozen = overlay.shapes.get(name, max(releases))
    if frozen not in releases:
        raise GeneratorError(f"'shape {name} {frozen}' names no release of {name}.tsv")
    shapes = {frozen: releases[frozen]}
    for version, api in releases.items():
        if version > frozen:
            shapes[version] = extend(shapes[max(shapes)], api, overlay.grew)
    return shapes


def read_library(folder: Path, name: str, overlay: Overlay) -> Library:
    lines = (folder / f"{name}.tsv").read_text(encoding="utf-8").splitlines()
    heading, *rows = (line.split("\t") for line in lines if not line.startswith("#"))
    labels = heading[1:]
    apis = [Api() for _ in labels]
    for kind, item, span, header, *rest in rows:
        first, last = span.split("-")
        end = labels.index(last) + 1 if last else len(labels)
        _add(apis[labels.index(first) : end], kind, item, header, rest)
    releases = {Version.parse(label): apis[i] for i, label in enumerate(labels)}
    return Library(name, releases, _shapes(name, releases, overlay))
