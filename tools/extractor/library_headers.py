"""Lists what one release of a library such as cuBLAS declares, as rows of the description.

Such a library stands on CUDA's headers. Of the types that it borrows from others, the rows have
those that it uses, so that its description is whole.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from clang.cindex import CursorKind

from extractor.headers import (
    Cursor,
    Row,
    declared_functions,
    header_of,
    including,
    params_text,
    require_parsed,
    subject_of,
    translate,
    type_of,
    type_rows,
)
from generator.description import NOTHING
from generator.libraries import Mirrored
from generator.model import value_of

# In place of headers that are long, and have nothing else that a library's interface uses.
_STAND_INS = {
    "cuda_fp16.h": "typedef struct __half __half;",
    "cuda_bf16.h": "typedef struct __nv_bfloat16 __nv_bfloat16;",
    "cuda_runtime.h": including(["driver_types.h", "library_types.h"]),
    "math.h": "float fabsf(float), sqrtf(float); double fabs(double), sqrt(double);",
}
_IN_CXX = ("-xc++", "-std=c++17")
_SUFFIXES = {"int": "", "unsigned int": "u", "long long": "ll", "unsigned long long": "ull"}
_SUFFIXES |= {"long": "ll", "unsigned long": "ull"}
_TYPE_NAME = re.compile(r"(?:(?:struct|union|enum) )?[\w.:]+")


class _Release:
    def __init__(self, include: Path, cuda: Path, row: Mirrored) -> None:
        self._include, self._row = include, row
        self._flags = [f"-I{include}", f"-isystem{cuda}", *(f"-D{name}" for name in row.defines)]

    def _translate(self, text: str, *flags: str) -> Any:
        return translate(including(self._row.headers) + text, [*self._flags, *flags], _STAND_INS)

    def parse(self, *flags: str) -> list[Cursor]:
        unit = self._translate("", *flags)
        require_parsed(unit, self._include)
        cursors = unit.cursor.get_children()
        return [c for c in cursors if c.kind != CursorKind.MACRO_INSTANTIATION and c.location.file]

    def own(self, cursors: list[Cursor]) -> list[Cursor]:
        return [cursor for cursor in cursors if header_of(cursor) in self._row.headers]

    def evaluate(self, macros: list[str]) -> dict[str, str]:
        """Those that stand for an integer, each as a literal of its type."""
        text = "".join(f"enum : decltype(+({m})) {{ value_of_{m} = ({m}) }};\n" for m in macros)
        unit = self._translate(text, *_IN_CXX, "-ferror-limit=0")
        failed = {found.location.line for found in unit.diagnostics}
        literals = {}
        for enum in unit.cursor.get_children():
            if enum.kind == CursorKind.ENUM_DECL and header_of(enum) == "main.c":
                suffix = _SUFFIXES.get(enum.enum_type.get_canonical().spelling)
                for child in enum.get_children():
                    is_value = child.kind == CursorKind.ENUM_CONSTANT_DECL
                    if is_value and suffix is not None and enum.location.line not in failed:
                        number = child.enum_value % 2**64 if "u" in suffix else child.enum_value
                        literal = f"({number}{suffix})" if number < 0 else f"{number}{suffix}"
                        literals[child.spelling.removeprefix("value_of_")] = literal
        return literals


def _macros(cursors: list[Cursor]) -> dict[str, tuple[str, list[str]]]:
    """The header and the tokens of each one that takes no arguments."""
    macros = {}
    for cursor in cursors:
        if cursor.kind == CursorKind.MACRO_DEFINITION:
            name, *rest = (t for t in cursor.get_tokens() if t.kind.name != "COMMENT")
            if not rest or rest[0].extent.start.offset != name.extent.end.offset:
                macros[cursor.spelling] = header_of(cursor), [token.spelling for token in rest]
    return macros


def _constants(
    release: _Release, macros: dict[str, tuple[str, list[str]]], declared: set[str]
) -> Iterator[Row]:
    """An expression becomes its value, so that the bindings have it too."""
    pending = {}
    for name, (header, tokens) in macros.items():
        text = "".join(tokens)
        if name.endswith("API"):  # A calling convention, which other headers use.
            yield ("constant", name, header, NOTHING)
        elif text in declared or text.startswith('"') or value_of(text, {}) is not None:
            yield ("constant", name, header, text)
        elif tokens and not name.startswith("_"):
            pending[name] = header
    for name, literal in release.evaluate(list(pending)).items() if pending else ():
        yield ("constant", name, pending[name], literal)


def _header_rows(row: Mirrored, cursors: list[Cursor], macros: dict[str, Any]) -> Iterator[Row]:
    inclusions = [c for c in cursors if c.kind == CursorKind.INCLUSION_DIRECTIVE]
    for header in row.headers:
        first = next((name for name, (place, _) in macros.items() if place == header), "API")
        is_guard = not first.endswith("API") and not macros[first][1]
        includes = dict.fromkeys(c.spelling for c in inclusions if header_of(c) == header)
        guard = first if is_guard else NOTHING
        yield ("header", header, header, guard, " ".join(includes) or NOTHING)


def _borrowed(own: set[Row], foreign: list[Row], status: str) -> Iterator[Row]:
    """An enum is left without its enumerators, unless it is the library's status."""
    by_subject: dict[str, list[Row]] = {}
    for row in foreign:
        if row[0] != "enumerator":
            by_subject.setdefault(subject_of(row), []).append(row)
    for typedef in by_subject.get(status, []):
        yield from (row for row in foreign if row[0] == "enumerator" and row[3] == typedef[3])
    pending = [row for row in own if row[0] in ("function", "record", "typedef")]
    while pending:
        for name in _TYPE_NAME.findall(" ".join(pending.pop()[3:])):
            found = by_subject.pop(name, [])
            pending += found
            yield from found


def _function_row(symbol: str, name: str, cursor: Cursor) -> Row:
    result, params = str(type_of(cursor.result_type, {})), params_text(cursor, None)
    return ("function", symbol, header_of(cursor), name, NOTHING, result, params)


def extract_library(include: Path, cuda: Path, row: Mirrored) -> set[Row]:
    release = _Release(include, cuda, row)
    everything = release.parse()
    cursors = release.own(everything)
    # Functions of half-precision numbers are declared for C++ alone.
    in_cxx = release.own(release.parse(*_IN_CXX))
    in_c_blocks = [c for b in in_cxx if b.kind == CursorKind.LINKAGE_SPEC for c in b.get_children()]
    public = declared_functions(in_c_blocks) | declared_functions(cursors)
    macros = _macros(cursors)

    # `#define cublasSgemm_64 cublasSgemm_v2_64` gives a symbol its name in source code.
    names = {symbol: NOTHING if symbol.startswith("__") else symbol for symbol in public}
    for name, (_, tokens) in list(macros.items()):
        if (target := "".join(tokens)) in public and re.sub(r"_v\d+", "", target) == name:
            names[target] = name
            del macros[name]

    rows = set(type_rows(cursors))
    declared = {*public, *macros, *(found[1] for found in rows)}
    rows.update(_function_row(symbol, names[symbol], cursor) for symbol, cursor in public.items())
    rows.update(_constants(release, macros, declared))
    rows.update(_header_rows(row, in_cxx, macros))
    if row.reveals:
        hidden = declared_functions(release.own(release.parse(*(f"-D{m}" for m in row.reveals))))
        rows.update(_function_row(s, NOTHING, c) for s, c in hidden.items() if s not in public)
    foreign = [cursor for cursor in everything if header_of(cursor) not in row.headers]
    return rows | set(_borrowed(rows, list(type_rows(foreign)), row.status))
