"""The sizes that each growing struct of the flat API has had. The lock is their only record."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from generator.model import Api, Record

_LINE = re.compile(r"struct_size of (\w+): (\d+), with (\d+) members")


class Size(NamedTuple):
    """What a caller built against one release passes."""

    name: str
    size: int
    members: int

    def __str__(self) -> str:
        return f"struct_size of {self.name}: {self.size}, with {self.members} members"


def grows(record: Record) -> bool:
    return record.fields[0].name == "struct_size"


def _cut(record: Record, size: int) -> Size:
    """A member put into padding changes the count: an older caller leaves anything there."""
    members = sum(member.offset < size for member in record.fields)
    return Size(record.name.removeprefix("struct "), min(size, record.size), members)


def sizes(flat: Api, lock: Iterable[str] = ()) -> set[Size]:
    """Each struct's present size, and those of its locked sizes that still describe its start."""
    found = {_cut(record, record.size) for record in flat.records.values() if grows(record)}
    for match in filter(None, map(_LINE.fullmatch, lock)):
        locked = Size(match[1], int(match[2]), int(match[3]))
        record = flat.records.get(f"struct {locked.name}")
        if record and _cut(record, locked.size) == locked:
            found.add(locked)
    return found
