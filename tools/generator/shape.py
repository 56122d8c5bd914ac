"""What the mirror declares: one release's shape, and whatever later releases add to it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from generator.compatibility import Comparison
from generator.model import Api, Enum, Record, Type, is_nested


def _extent(api: Api, type_: Type) -> tuple[int, int]:
    """The size and the alignment of a member."""
    type_ = api.resolve(type_)
    size = align = api.element_size(type_)
    if type_.base in api.records and not type_.pointers:
        align = api.records[type_.base].align
    for dim in type_.dims:
        size *= dim
    return size, align


def _family(api: Api, record: Record) -> Iterator[Record]:
    """A record, and those that are defined inside it."""
    yield record
    for member in record.fields:
        if is_nested(member.type.base) and member.type.base in api.records:
            yield from _family(api, api.records[member.type.base])


def _round_up(number: int, step: int) -> int:
    return -(-number // step) * step


def _lay_out(shape: Api, later: Api, name: str, pending: set[str]) -> None:
    """A new record may hold an older one by value, which keeps its size in the mirror."""
    if name not in pending:
        return
    pending.remove(name)
    record = later.records[name]
    for member in record.fields:
        if not (held := shape.resolve(member.type)).pointers:
            _lay_out(shape, later, held.base, pending)
    if all(_extent(shape, m.type) == _extent(later, m.type) for m in record.fields):
        return
    fields, end, align = [], 0, record.align
    for member in record.fields:
        size, step = _extent(shape, member.type)
        offset = 0 if name.startswith("union ") else _round_up(end, step)
        fields.append(replace(member, offset=offset))
        end, align = max(end, offset + size), max(align, step)
    shape.records[name] = Record(name, record.header, _round_up(end, align), align, tuple(fields))


def _add_types(shape: Api, later: Api) -> None:
    taken = {*shape.typedefs, *shape.constants, *(f.name for f in shape.functions.values())}
    taken.update(name for enum in shape.enums.values() for name in enum.values)
    shape.typedefs.update({n: t for n, t in later.typedefs.items() if n not in taken})
    shape.constants.update({n: c for n, c in later.constants.items() if n not in taken})
    for name, enum in later.enums.items():
        if added := {n: value for n, value in enum.values.items() if n not in taken}:
            old = shape.enums.get(name, Enum(name, enum.header, {}))
            shape.enums[name] = replace(old, values=old.values | added)
    records = {n: r for n, r in later.records.items() if n not in shape.records}
    shape.records.update(records)
    pending = set(records)
    for name in records:
        _lay_out(shape, later, name, pending)


def _add_members(shape: Api, later: Api, grew: Iterable[str]) -> None:
    """Takes each record that only put spare bytes to use."""
    losing_none: dict[str, set[str]] = {tag: set() for tag in grew}
    comparison = Comparison(shape, later, losing_none)
    for name, new in later.records.items():
        old = shape.records[name]
        if name.partition(" ")[2] not in losing_none or comparison.records(old, new):
            continue
        family = list(_family(later, new))
        held = [m.type for record in family for m in record.fields if not is_nested(m.type.base)]
        fits = all(_extent(shape, type_) == _extent(later, type_) for type_ in held)
        if fits and (old.size, old.align) == (new.size, new.align):
            shape.records.update({record.name: record for record in family})


def _add_functions(shape: Api, later: Api) -> None:
    """A new symbol for a name that is taken, such as cuFoo_v3 for cuFoo, is its own name."""
    taken = {word for f in shape.functions.values() if f.name for word in (f.name, f.symbol)}
    for symbol, function in later.functions.items():
        if function.name and symbol not in taken:
            name = symbol if function.name in taken else function.name
            shape.functions[symbol] = replace(function, name=name)


def extend(earlier: Api, later: Api, grew: Iterable[str]) -> Api:
    """All of `earlier` as it is, and what only `later` has."""
    shape = Api(
        dict(earlier.functions),
        dict(earlier.records),
        dict(earlier.enums),
        dict(earlier.typedefs),
        dict(earlier.constants),
        later.headers | earlier.headers,
    )
    _add_types(shape, later)
    _add_members(shape, later, grew)
    _add_functions(shape, later)
    return shape
