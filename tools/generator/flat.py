"""Describes the flat API by reading include/cuhitch/*.h, which keep to a plain form of C."""

from __future__ import annotations

import math
import re
from dataclasses import replace
from pathlib import Path

from generator.model import Api, Enum, Field, Function, GeneratorError, Record, Type, Typedef
from generator.syntax import parse_declaration, parse_signature

_NOISE = re.compile(r"/\*.*?\*/|^\s*#(?:[^\n]*\\\n)*[^\n]*|CUHITCH_\w+_DECLARATIONS", re.S | re.M)
_STATEMENT = re.compile(r"\s*((?:[^;{]|\{[^}]*\})+);")
_FUNCTION = re.compile(r"CUHITCH_API (.+?) ?(\w+)\( ?(.*)\)")
_ENUM = re.compile(r"enum (?:CUHITCH_INT32 )?\{ (.*?),? \}")
_RECORD = re.compile(r"typedef (struct|union) (\w+) \{ (.*); \} \2")
_COMMENT = r"/\*\*((?:(?!\*/).)*)\*/\s*"
_COMMENTED = tuple(
    re.compile(_COMMENT + declaration, re.S)
    for declaration in (
        r"CUHITCH_API [^(]*?(\w+)\(",
        r"typedef (?:struct|union|\w+) (\w+)",
        r"(CUHITCH_\w+) =",
    )
)
_FILE_COMMENT = re.compile(r"/\*\* @file(.*?)\*/", re.S)
_COMMENTED_ENUM = re.compile(_COMMENT + r"enum [^{]*\{(?:\s*/\*.*?\*/)?\s*(\w+)", re.S)
_COMMENTED_FIELD = re.compile(_COMMENT + r"[^;]*?(\w+)(?:\[\w+\])?;", re.S)
# The last sentence of a function's comment.
BLOCKING = {
    "Never blocks.": "never",
    "Blocks only if the queue is full.": "queue",
    "May block.": "maybe",
    "Blocks.": "always",
}


def _comments(file_name: str, header: str) -> dict[str, str]:
    """By name; a member's is "struct.member", and an enum's that of its Enum."""
    found = {name: text for pattern in _COMMENTED for text, name in pattern.findall(header)}
    found[file_name] = "".join(_FILE_COMMENT.findall(header))
    found |= {f"enum .{first}": text for text, first in _COMMENTED_ENUM.findall(header)}
    for name, body in re.findall(r"typedef (?:struct|union) (\w+) \{(.*?)\n\}", header, re.S):
        found |= {f"{name}.{field}": text for text, field in _COMMENTED_FIELD.findall(body)}
    return {
        name: " ".join(text.replace("\n *", " ").replace("\n   *", " ").split())
        for name, text in found.items()
    }


def _blocking(comment: str) -> str:
    return next((kind for ending, kind in BLOCKING.items() if comment.endswith(ending)), "maybe")


def _alignment(api: Api, type_: Type) -> int:
    type_ = api.resolve(type_)
    if type_.base in api.records and not type_.pointers:
        return api.records[type_.base].align
    return api.element_size(type_)


def _round_up(size: int, align: int) -> int:
    return -(-size // align) * align


def _record(api: Api, name: str, header: str, members: str) -> Record:
    fields, size, align = [], 0, 1
    for member in map(parse_declaration, members.split("; ")):
        needed = _alignment(api, member.type)
        offset = 0 if name.startswith("union") else _round_up(size, needed)
        fields.append(Field(member.name, member.type, offset))
        size = max(size, offset + api.element_size(member.type) * math.prod(member.type.dims))
        align = max(align, needed)
    return Record(name, header, _round_up(size, align), align, tuple(fields))


def _add(api: Api, header: str, statement: str) -> None:
    if match := _FUNCTION.fullmatch(statement):
        signature = parse_signature(match[1], match[3])
        api.functions[match[2]] = Function(match[2], header, match[2], "", signature, "maybe")
    elif match := _ENUM.fullmatch(statement):
        pairs = [item.split(" = ") for item in match[1].split(", ")]
        name = f"enum .{pairs[0][0]}"
        api.enums[name] = Enum(name, header, {key: int(value, 0) for key, value in pairs})
    elif match := _RECORD.fullmatch(statement):
        name = f"{match[1]} {match[2]}"
        api.records[name] = _record(api, name, header, match[3])
        api.typedefs[match[2]] = Typedef(match[2], header, Type(name))
    elif statement.startswith("typedef "):
        alias = parse_declaration(statement.removeprefix("typedef "))
        api.typedefs[alias.name] = Typedef(alias.name, header, alias.type)
    else:
        raise ValueError


def _read(api: Api, path: Path, seen: set[Path]) -> None:
    seen.add(path)
    text = path.read_text(encoding="utf-8")
    for included in re.findall(r"#include <cuhitch/(\w+\.h)>", text):
        if path.with_name(included) not in seen:
            _read(api, path.with_name(included), seen)
    for statement in _STATEMENT.findall(" ".join(_NOISE.sub(" ", text).split())):
        try:
            _add(api, path.name, statement)
        except (ValueError, KeyError):
            raise GeneratorError(
                f"{path.name}: cannot describe '{statement}'; a flat header holds functions, "
                "typedefs, plain structs and unions, and enums whose values are literals"
            ) from None
    api.comments |= _comments(path.name, text)
    for name, function in api.functions.items():
        api.functions[name] = replace(function, blocking=_blocking(api.comments.get(name, "")))


def read_flat_api(folder: Path) -> Api:
    """Records come in the order of their definition, so each follows those that it holds."""
    api = Api()
    _read(api, folder / "cuhitch.h", set())
    return api
