"""Reads src/api/overlay.txt, which explains each difference between CUDA versions."""

from __future__ import annotations

from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from generator.model import GeneratorError, Version

LAST_MINOR = 99
LAST_VERSION = Version(64, LAST_MINOR)  # Its number fits the 16 bits that the tables have.


@dataclass(frozen=True)
class Rule:
    """How one function is served on a range of versions."""

    place: str  # "overlay.txt:12"
    kind: str  # "symbol", "adapter" or "unavailable"
    function: str
    first: Version
    last: Version
    symbols: tuple[str, ...] = ()
    adapter: str = ""
    reason: str = ""

    def covers(self, version: Version) -> bool:
        return self.first <= version <= self.last


@dataclass
class Overlay:
    """The hand-written part of the description."""

    shapes: dict[str, Version] = field(default_factory=dict)  # Library -> its frozen release.
    rules: list[Rule] = field(default_factory=list)
    grew: dict[str, set[str]] = field(default_factory=dict)  # Record -> members that it lost.
    renumbered: list[str] = field(default_factory=list)  # Patterns, as a shell has them.
    renumbered_in: list[tuple[Version, Version, str]] = field(default_factory=list)  # Locked.
    since: dict[str, Version] = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)
    retired: dict[str, str] = field(default_factory=dict)  # Name -> what to do instead.

    def is_renumbered(self, name: str, version: Version) -> bool:
        here = (pattern for first, last, pattern in self.renumbered_in if first <= version <= last)
        return any(fnmatchcase(name, pattern) for pattern in (*self.renumbered, *here))


def _span(text: str) -> tuple[Version, Version]:
    first, dash, last = text.partition("-")
    last = last or (str(LAST_VERSION) if dash else first)
    return (
        Version.parse(first if "." in first else f"{first}.0"),
        Version.parse(last if "." in last else f"{last}.{LAST_MINOR}"),
    )


def _rule(place: str, kind: str, words: list[str]) -> Rule:
    function, span, word, *more = words
    first, last = _span(span)
    if kind == "adapter":
        return Rule(place, kind, function, first, last, tuple(more), adapter=word)
    if kind == "unavailable":
        return Rule(place, kind, function, first, last, reason=" ".join([word, *more]))
    if kind != "symbol" or more:
        raise ValueError
    return Rule(place, kind, function, first, last, (word,))


def _add(overlay: Overlay, place: str, words: list[str]) -> None:
    kind, subject, *rest = words
    if kind == "shape":
        (release,) = rest
        if subject in overlay.shapes:
            raise GeneratorError(f"{place}: the shape of {subject} is already given")
        overlay.shapes[subject] = Version.parse(release)
    elif kind == "grew":
        overlay.grew.setdefault(subject, set()).update(rest)
    elif kind == "renumbered" and subject[0].isdigit():
        overlay.renumbered_in += [(*_span(subject), pattern) for pattern in rest]
    elif kind == "renumbered":
        overlay.renumbered += [subject, *rest]
    elif kind == "since":
        overlay.since.update(dict.fromkeys(rest, Version.parse(subject)))
    elif kind == "renamed":
        (overlay.renamed[subject],) = rest
    elif kind == "retired":
        colon = rest.index(":")
        overlay.retired.update(dict.fromkeys([subject, *rest[:colon]], " ".join(rest[colon + 1 :])))
    else:
        overlay.rules.append(_rule(place, kind, [subject, *rest]))


def read_overlay(path: Path) -> Overlay:
    overlay = Overlay()
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        place = f"{path.name}:{number}"
        if words := line.partition("#")[0].split():
            try:
                _add(overlay, place, words)
            except ValueError:
                message = f"{place}: cannot read '{line}'; the head of the file lists the forms"
                raise GeneratorError(message) from None
    return overlay
