"""What source written for an earlier release says, and the mirror's shape does not have."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from itertools import pairwise

from generator.compatibility import members_in_use
from generator.description import NOTHING, Library
from generator.model import Api, Constant, Field, Function, Param, Record, Type, Version, is_nested
from generator.overlay import Overlay


@dataclass(frozen=True)
class Form:
    """A function as an earlier release declares it."""

    old: Function
    last: Version  # The last release that has it so.
    until: Version  # The next one.
    now: Function | None
    arguments: tuple[str, ...] | None  # Those of `now`; None if it is written by hand.

    @property
    def helper(self) -> str:
        return _helper(self.old, self.last)


@dataclass
class Earlier:
    """All that the headers of one library add for such source."""

    forms: list[Form] = field(default_factory=list)
    macros: dict[str, Constant] = field(default_factory=dict)
    members: dict[str, dict[str, Field]] = field(default_factory=dict)  # By record.
    retired: dict[str, str] = field(default_factory=dict)  # Name -> its header.
    problems: set[str] = field(default_factory=set)


def _helper(old: Function, last: Version) -> str:
    return f"cuhitch_{old.symbol}_of_{last.major}"


def _tag(name: str) -> str:
    return name.partition(" ")[2]


def is_same_parameter(shape: Api, old: Param, new: Param, renamed: dict[str, str]) -> bool:
    """As source code sees them."""

    def spelled(type_: Type) -> tuple[object, ...]:
        name = type_.base.rpartition(" ")[2]
        macro = shape.constants.get(name)
        base = renamed.get(name, macro.expression if macro else name)
        return base, type_.const, type_.pointers, type_.dims

    return spelled(old.type) == spelled(new.type) or (
        shape.resolve(old.type) == shape.resolve(new.type)
    )


class _Finder:
    def __init__(self, library: Library, overlay: Overlay, by_hand: set[str]) -> None:
        self.found = Earlier()
        self._library, self._overlay, self._by_hand = library, overlay, by_hand
        self._shape = shape = library.shape
        public = [function for function in shape.functions.values() if function.name]
        self._functions = {f.symbol: f for f in public} | {f.name: f for f in public}
        self._names = {*self._functions, *shape.constants}
        self._names.update(name for name, t in shape.typedefs.items() if t.header != NOTHING)
        self._names.update(name for enum in shape.enums.values() for name in enum.values)

    def _is_retired(self, name: str, header: str) -> bool:
        if name in self._overlay.retired:
            self.found.retired[name] = header
        return name in self._overlay.retired

    def _arguments(self, old: Function, now: Function) -> tuple[str, ...] | None:
        pending, arguments = list(old.signature.params), []
        for param in now.signature.params:
            if pending and is_same_parameter(self._shape, pending[0], param, self._overlay.renamed):
                arguments.append(pending.pop(0).name)
            elif param.type.pointers:
                arguments.append("NULL")
            else:
                return None
        return None if pending else tuple(arguments)

    def _add_function(self, old: Function, last: Version, until: Version) -> None:
        name = self._overlay.renamed.get(old.name, old.name)
        now = self._functions.get(name) or self._functions.get(re.sub(r"_v\d+$", "", name))
        if _helper(old, last) in self._by_hand:
            self.found.forms.append(Form(old, last, until, now, None))
        elif now and (arguments := self._arguments(old, now)) is not None:
            if "NULL" in arguments or old.symbol not in self._functions:
                self.found.forms.append(Form(old, last, until, now, arguments))
        elif not self._is_retired(old.name, old.header):
            self.found.problems.add(f"source for {last} calls {old.name} ({_helper(old, last)})")

    def add_functions(self) -> None:
        """A form is known by its last release in each major, in which source may differ."""
        newest = max(self._library.shapes)
        releases = self._library.releases
        for version, later in pairwise(v for v in releases if v <= newest):
            for symbol, old in releases[version].functions.items():
                same = releases[later].functions.get(symbol)
                lasts = same and (same.name, same.signature) == (old.name, old.signature)
                ends_major = later.major > version.major and _helper(old, version) in self._by_hand
                if old.name and (ends_major or not lasts):
                    self._add_function(old, version, later)

    def _add_name(self, name: str, header: str, expression: str | None) -> None:
        if name in self._names or header == NOTHING or self._is_retired(name, header):
            return
        if expression := self._overlay.renamed.get(name, expression):
            self.found.macros[name] = Constant(name, header, expression)
        else:
            self.found.problems.add(f"earlier source names {name}")

    def _add_record(self, api: Api, record: Record) -> None:
        now = self._shape.records.get(record.name)
        if now is None or now.header == NOTHING:
            aliases = (n for n, t in api.typedefs.items() if t.type == Type(record.name))
            target = self._shape.resolve(Type(next(aliases, ""))).base
            tag = _tag(target) if target in self._shape.records else None
            self._add_name(_tag(record.name), record.header, tag)
            return
        kept = {member.name for member in members_in_use(self._shape, now)}
        kept.update(self._overlay.grew.get(_tag(record.name), ()))
        for member in members_in_use(api, record):
            if member.name not in kept:
                self.found.members.setdefault(record.name, {})[member.name] = member

    def add_names(self, api: Api, headers: tuple[str, ...]) -> None:
        for enum in (enum for enum in api.enums.values() if enum.header in headers):
            is_kept = enum.name in self._shape.enums
            cast = _tag(enum.name).removeprefix(".") if is_nested(enum.name) else enum.name
            for name, value in enum.values.items():
                self._add_name(name, enum.header, f"(({cast}){value})" if is_kept else None)
        for name, constant in api.constants.items():
            self._add_name(name, constant.header, constant.expression)
        for name, typedef in api.typedefs.items():
            if typedef.header in headers:
                self._add_name(name, typedef.header, None)
        for record in api.records.values():
            if record.header in headers and not is_nested(record.name):
                self._add_record(api, record)


def find_earlier(
    library: Library, overlay: Overlay, headers: tuple[str, ...], by_hand: set[str]
) -> Earlier:
    """`headers` are the library's own, and `by_hand` the helpers that src/mirror/include has."""
    finder = _Finder(library, overlay, by_hand)
    finder.add_functions()
    for version, api in library.releases.items():
        if version < min(library.shapes):
            finder.add_names(api, headers)
    return finder.found
