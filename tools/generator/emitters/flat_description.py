"""The flat API for those who bind it: as data, and as plain C for the parser of an FFI."""

from __future__ import annotations

import json
from dataclasses import asdict
from itertools import takewhile

from generator import tables
from generator.model import Api, Enum, Function, Param, Record
from generator.plan import Plan


def _direction(api: Api, function: Function, param: Param) -> str:
    type_ = api.resolve(param.type)
    # What the outermost pointer points to may be const.
    if not type_.pointers or (type_.const, *type_.pointers)[-2]:
        return "in"
    if type_.base in api.records:
        # The caller sets struct_size.
        return "inout"
    is_address = type_.base == "void" and len(type_.pointers) == 1
    is_written = param.name in ("out", "destination") or "_read" in function.name
    return "in" if is_address and not is_written else "out"


def _function(api: Api, function: Function) -> dict[str, object]:
    return {
        "name": function.name,
        "header": function.header,
        "comment": api.comments[function.name],
        "blocks": function.blocking,
        "result": str(function.signature.result),
        "parameters": [
            {"name": p.name, "type": str(p.type), "direction": _direction(api, function, p)}
            for p in function.signature.params
        ],
    }


def _record(api: Api, record: Record) -> dict[str, object]:
    kind, name = record.name.split()
    fields = [
        {
            "name": field.name,
            "type": str(field.type),
            "offset": field.offset,
            "comment": api.comments.get(f"{name}.{field.name}", ""),
        }
        for field in record.fields
    ]
    sizes = {"size": record.size, "alignment": record.align}
    return {"name": name, "kind": kind, "comment": api.comments[name], **sizes, "fields": fields}


def _prefix(enum: Enum) -> str:
    columns = zip(*(name.split("_")[:-1] for name in enum.values), strict=False)
    return "".join(f"{words[0]}_" for words in takewhile(lambda w: len(set(w)) == 1, columns))


def _group(api: Api, enum: Enum) -> dict[str, object]:
    constants = [
        {"name": name, "value": value, "comment": api.comments.get(name, "")}
        for name, value in enum.values.items()
    ]
    return {
        "prefix": _prefix(enum),
        "header": enum.header,
        "comment": api.comments.get(enum.name, ""),
        "constants": constants,
    }


def _aliases(api: Api) -> dict[str, str]:
    return {n: str(t.type) for n, t in api.typedefs.items() if t.type.base not in api.records}


def emit_json(plan: Plan) -> str:
    api = plan.flat
    description = {
        "format": 1,
        "types": [
            {"name": name, "type": type_, "comment": api.comments[name]}
            for name, type_ in _aliases(api).items()
        ],
        "groups": [_group(api, enum) for enum in api.enums.values()],
        "structs": [_record(api, record) for record in api.records.values()],
        "functions": [_function(api, function) for function in api.functions.values()],
        "elements": [asdict(element) for element in tables.elements(plan)],
        "status_classes": tables.status_classes(plan),
    }
    return json.dumps(description, indent=1) + "\n"


def emit_cdef(plan: Plan) -> str:
    api = plan.flat
    lines = ["/* The flat API of cuhitch, with no macros. The headers and api.json explain it. */"]
    lines += [f"typedef {type_} {name};" for name, type_ in _aliases(api).items()]
    for enum in api.enums.values():
        lines += [
            "enum {",
            ",\n".join(f"  {n} = {value}" for n, value in enum.values.items()),
            "};",
        ]
    for record in api.records.values():
        lines += [f"typedef {record.name} {{"]
        lines += [f"  {field.type.declare(field.name)};" for field in record.fields]
        lines += [f"}} {record.name.split()[1]};"]
    lines += [f"{function.signature.declare(name)};" for name, function in api.functions.items()]
    return "\n".join([*lines, ""])
