"""Decides whether a call written for one release is safe to make on another."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from generator.model import Api, Field, Record, Signature, Type, is_nested

_SPARE = re.compile(r"(^|\.)_*(reserved|pad|padding|internal_padding|oversize)\d*$", re.IGNORECASE)


def members_in_use(api: Api, record: Record, prefix: str = "", start: int = 0) -> Iterator[Field]:
    """The members in use, with those of nested records under dotted names."""
    for member in record.fields:
        name, offset = prefix + member.name, start + member.offset
        if is_nested(member.type.base) and not member.type.dims:
            nested = api.records[member.type.base]
            yield from members_in_use(api, nested, name + "." if member.name else prefix, offset)
        elif not _SPARE.search(name):
            yield Field(name, member.type, offset)


def _tag(name: str) -> str:
    return name.partition(" ")[2]


class Comparison:
    """Each method says how the old differs from the new, or returns "" if the new can stand in."""

    def __init__(self, old: Api, new: Api, grew: dict[str, set[str]]) -> None:
        self._old, self._new, self._grew = old, new, grew
        self._records: dict[tuple[str, str], str] = {}
        self._types: dict[tuple[Type, Type], str] = {}
        self._open_records = 0

    def signatures(self, old: Signature, new: Signature) -> str:
        if len(old.params) != len(new.params):
            return f"it takes {len(old.params)} arguments, not {len(new.params)}"
        for position, old_param in enumerate(old.params):
            if difference := self.types(old_param.type, new.params[position].type):
                return f"argument {position + 1}: {difference}"
        return self.types(old.result, new.result)

    def types(self, old: Type, new: Type) -> str:
        difference = self._types.get((old, new))
        if difference is None:
            difference = self._compare_types(old, new)
            # Inside a record, the answer may rest on that record's, which is still to come.
            if not self._open_records:
                self._types[old, new] = difference
        return difference

    def _compare_types(self, old: Type, new: Type) -> str:
        mismatch = f"{old} is not {new}"
        old, new = self._old.resolve(old), self._new.resolve(new)
        if (len(old.pointers), old.dims) != (len(new.pointers), new.dims):
            return mismatch
        if old.callback and new.callback:
            return self.signatures(old.callback, new.callback)
        if old.base in self._old.records and new.base in self._new.records:
            old_record, new_record = self._old.records[old.base], self._new.records[new.base]
            if old.dims and old_record.size != new_record.size:
                return f"the elements of {new} changed size"
            return self.records(old_record, new_record)
        return "" if _scalar(self._old, old) == _scalar(self._new, new) else mismatch

    def records(self, old: Record, new: Record) -> str:
        key = (old.name, new.name)
        if key not in self._records:
            self._records[key] = ""  # A record may point to itself.
            self._open_records += 1
            self._records[key] = self._compare_records(old, new)
            self._open_records -= 1
        return self._records[key]

    def _compare_records(self, old: Record, new: Record) -> str:
        may_grow = _tag(new.name) in self._grew
        lost = self._grew.get(_tag(new.name), set())
        if old.size > new.size or (old.size < new.size and not may_grow):
            return f"{new.name} has {old.size} bytes, not {new.size}"
        unmatched = {member.name: member for member in members_in_use(self._new, new)}
        for member in members_in_use(self._old, old):
            successor = unmatched.pop(member.name, None)
            if member.name in lost:
                continue
            if successor is None or successor.offset != member.offset:
                return f"{new.name} has {member.name} at offset {member.offset}"
            if difference := self.types(member.type, successor.type):
                return difference
        if unmatched and not may_grow:
            return f"{new.name} lacks {next(iter(unmatched))}"
        return ""


def _scalar(api: Api, type_: Type) -> str:
    """What matters about a type without members: integers and enums of one size are alike."""
    if type_.callback or type_.base.startswith(("struct ", "union ", "float", "double", "void")):
        return type_.base
    return f"{api.element_size(replace(type_, pointers=()))} bytes"
