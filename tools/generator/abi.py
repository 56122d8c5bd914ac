"""The facts that a program built against cuhitch relies on, one a line."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from generator.c_text import parts, signature_parts
from generator.compatibility import members_in_use
from generator.description import NOTHING
from generator.model import Api, Signature, is_nested
from generator.plan import Plan
from generator.struct_sizes import grows, sizes


def _function(name: str, signature: Signature) -> str:
    params = ", ".join(str(param.type) for param in signature.params)
    return f"function {name}: {signature.result} ({params})"


def _passed_records(api: Api) -> set[str]:
    """Those whose size a caller fixes. One that only lies inside another may grow there."""
    public = (function for function in api.functions.values() if function.name)
    types = [part for function in public for part in signature_parts(function.signature)]
    members = (member.type for record in api.records.values() for member in record.fields)
    types += [type_ for type_ in members if api.resolve(type_).pointers or type_.dims]
    return {api.resolve(part).base for type_ in types for part in parts(api.resolve(type_))}


def _types(api: Api, unstable: Iterable[str]) -> Iterator[str]:
    passed = _passed_records(api)
    for name, record in api.records.items():
        if record.header == NOTHING or (is_nested(name) and " ." not in name):
            continue
        if name in passed and not grows(record):
            yield f"size {name}: {record.size}, aligned to {record.align}"
        for member in members_in_use(api, record):
            yield f"member {name}.{member.name}: {member.type} at {member.offset}"
    for name, typedef in api.typedefs.items():
        if typedef.header != NOTHING:
            yield f"typedef {name}: {typedef.type}"
    for name, value in api.numbers().items():
        if not any(fnmatchcase(name, pattern) for pattern in unstable):
            yield f"constant {name}: {value}"


def facts(plan: Plan, lock: Iterable[str]) -> set[str]:
    found = {_function(export.name, export.function.signature) for export in plan.exports}
    found |= {_function(name, f.signature) for name, f in plan.flat.functions.items()}
    found |= {str(size) for size in sizes(plan.flat, lock)}
    for api in (plan.flat, *(library.shape for library in plan.libraries.values())):
        found.update(_types(api, plan.overlay.renumbered))
    found |= {f"library {name}: {row.number}" for name, row in plan.rows.items()}
    return found
