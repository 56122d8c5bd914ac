"""Lists what the headers of one release declare, as rows of the description."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from clang.cindex import CursorKind, Diagnostic, Index, TranslationUnit, TypeKind

from generator.description import ANONYMOUS, NOTHING
from generator.model import SCALAR_SIZES, GeneratorError, Param, Signature, Type

Cursor = Any  # libclang's bindings have no type hints.
Row = tuple[str, ...]  # kind, name, header, details

# The compiler's own headers are not in the libclang wheel, and the host's would make the
# description depend on the machine.
_SYSTEM = "/system"
_SYSTEM_HEADERS = ("stdlib.h", "stddef.h", "stdint.h", "limits.h", "stdio.h")
_GRAPHICS_HEADERS = ("GL/gl.h", "EGL/egl.h", "EGL/eglext.h")
_SYSTEM_TEXT = """
#define NULL 0
typedef unsigned long size_t; typedef unsigned long uint64_t; typedef unsigned long uintptr_t;
typedef long int64_t; typedef long intptr_t; typedef unsigned uint32_t; typedef int int32_t;
typedef unsigned short uint16_t; typedef short int16_t;
typedef unsigned char uint8_t; typedef signed char int8_t;
typedef struct file FILE;
"""
# With their types spelled out, the description needs no header of OpenGL or EGL.
_GRAPHICS_TEXT = """
#define GLenum unsigned int
#define GLuint unsigned int
#define EGLint int
#define EGLImageKHR void*
#define EGLStreamKHR void*
#define EGLSyncKHR void*
"""
_KEYWORDS = {
    CursorKind.STRUCT_DECL: "struct",
    CursorKind.UNION_DECL: "union",
    CursorKind.ENUM_DECL: "enum",
}
_PUBLIC_MACRO = re.compile(r"CU_|CUDA_|CUDART_VERSION|cuda[A-Z]|NVRTC_|CUHITCH_|MAX_PLANES")
_DEVICE_SIDE = "cuda_device_runtime_api.h"
_PER_THREAD_SUFFIXES = ("_ptsz", "_ptds")


def translate(text: str, flags: Iterable[str], stand_ins: dict[str, str]) -> Any:
    """`stand_ins` are headers that are given as text."""
    texts = dict.fromkeys(_SYSTEM_HEADERS, _SYSTEM_TEXT) | stand_ins
    files = [("main.c", text), *((f"{_SYSTEM}/{name}", body) for name, body in texts.items())]
    arguments = ["--target=x86_64-linux-gnu", "-nostdinc", f"-isystem{_SYSTEM}", *flags]
    options = TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD
    return Index.create().parse("main.c", arguments, files, options)


def including(headers: Iterable[str]) -> str:
    return "".join(f"#include <{header}>\n" for header in headers)


def require_parsed(unit: Any, include: Path) -> None:
    if errors := [str(found) for found in unit.diagnostics if found.severity >= Diagnostic.Error]:
        raise GeneratorError(f"cannot parse the headers in {include}: {errors[0]}")


def parse(include: Path, headers: tuple[str, ...], *flags: str) -> list[Cursor]:
    defaults = "-D__dv(v)=__attribute__((annotate(#v)))"
    without_inline_code = "-D__CUDA_RUNTIME_H__"
    graphics = dict.fromkeys(_GRAPHICS_HEADERS, _GRAPHICS_TEXT)
    unit = translate(
        including(headers), [f"-I{include}", defaults, without_inline_code, *flags], graphics
    )
    require_parsed(unit, include)
    return [
        cursor
        for cursor in unit.cursor.get_children()
        if cursor.kind != CursorKind.MACRO_INSTANTIATION
        and (file := cursor.location.file)
        and file.name.startswith(str(include))
        and not file.name.endswith(_DEVICE_SIDE)
    ]


def header_of(cursor: Cursor) -> str:
    return str(cursor.location.file.name).rpartition("/")[2]


def _has_tag(cursor: Cursor) -> bool:
    return bool(re.fullmatch(r"(struct|union|enum) \w+", cursor.type.spelling))


def type_of(clang_type: Any, inner: dict[int, str]) -> Type:
    """`inner` names the records and enums that the enclosing declaration defines."""
    dims: list[int] = []
    pointers: list[bool] = []
    if clang_type.kind == TypeKind.INCOMPLETEARRAY:  # A parameter, and so a pointer.
        element = type_of(clang_type.element_type, inner)
        return replace(element, pointers=(*element.pointers, False))
    while clang_type.kind == TypeKind.CONSTANTARRAY:
        dims.append(clang_type.element_count)
        clang_type = clang_type.element_type
    while clang_type.kind == TypeKind.POINTER:
        pointers.insert(0, clang_type.is_const_qualified())
        clang_type = clang_type.get_pointee()
    if clang_type.kind == TypeKind.FUNCTIONPROTO:
        params = tuple(Param("", type_of(param, {})) for param in clang_type.argument_types())
        return Type("", callback=Signature(type_of(clang_type.get_result(), {}), params))
    base = inner.get(clang_type.get_declaration().hash, clang_type.spelling.removeprefix("const "))
    return Type(base, clang_type.is_const_qualified(), tuple(pointers), tuple(dims))


def _innermost(clang_type: Any) -> Cursor:
    while clang_type.kind == TypeKind.CONSTANTARRAY:
        clang_type = clang_type.element_type
    return clang_type.get_declaration()


def _definition(cursor: Cursor, name: str) -> Iterator[Row]:
    full_name = f"{_KEYWORDS[cursor.kind]} {name}"
    header = header_of(cursor)
    if cursor.kind == CursorKind.ENUM_DECL:
        for child in cursor.get_children():
            if child.kind == CursorKind.ENUM_CONSTANT_DECL:
                yield ("enumerator", child.spelling, header, full_name, str(child.enum_value))
        return
    nested = {c.hash for c in cursor.get_children() if c.kind in _KEYWORDS and c.is_definition()}
    inner: dict[int, str] = {}
    fields = []
    for member in cursor.type.get_fields():
        if member.is_bitfield():
            raise GeneratorError(f"{full_name} has a bit-field, which the description cannot hold")
        label = member.spelling if member.spelling.isidentifier() else ANONYMOUS
        offset = member.get_field_offsetof() // 8
        held = _innermost(member.type)
        if held.hash in nested and held.hash not in inner:
            place = f"{ANONYMOUS}{offset}" if label == ANONYMOUS else label
            held_name = f"{name}::{held.spelling}" if _has_tag(held) else f"{name}.{place}"
            inner[held.hash] = f"{_KEYWORDS[held.kind]} {held_name}"
            yield from _definition(held, held_name)
        fields.append(f"{type_of(member.type, inner).declare(label)} @{offset}")
    layout = (str(cursor.type.get_size()), str(cursor.type.get_align()), "; ".join(fields))
    yield ("record", full_name, header, *layout)


def type_rows(cursors: list[Cursor]) -> Iterator[Row]:
    untagged: dict[int, str] = {}
    for cursor in cursors:
        if cursor.kind in _KEYWORDS and cursor.is_definition():
            name = cursor.spelling
            if not _has_tag(cursor):
                name = "." + (name if name.isidentifier() else next(cursor.get_children()).spelling)
                untagged[cursor.hash] = f"{_KEYWORDS[cursor.kind]} {name}"
            yield from _definition(cursor, name)
        elif cursor.kind == CursorKind.TYPEDEF_DECL and cursor.spelling not in SCALAR_SIZES:
            target = type_of(cursor.underlying_typedef_type, untagged)
            yield ("typedef", cursor.spelling, header_of(cursor), str(target))


def _constants(cursors: list[Cursor], symbols: set[str]) -> Iterator[Row]:
    for cursor in cursors:
        if cursor.kind == CursorKind.MACRO_DEFINITION and _PUBLIC_MACRO.match(cursor.spelling):
            tokens = [token.spelling for token in cursor.get_tokens()][1:]
            tokens = [token for token in tokens if not token.startswith(("/*", "//"))]
            if tokens and not any(t in symbols or t.startswith("__") for t in tokens):
                yield ("constant", cursor.spelling, header_of(cursor), "".join(tokens))


def _default(param: Cursor) -> str:
    for child in param.get_children():
        if child.kind == CursorKind.ANNOTATE_ATTR:
            return f" = {child.spelling}"
    tokens = [token.spelling for token in param.get_tokens()]
    return f" = {tokens[-1]}" if "=" in tokens else ""


def params_text(function: Cursor, in_cxx: Cursor | None) -> str:
    texts = [
        type_of(param.type, {}).declare(param.spelling or f"argument{position}")
        for position, param in enumerate(function.get_arguments())
    ]
    for position, param in enumerate(in_cxx.get_arguments() if in_cxx else ()):
        texts[position] += _default(param)
    return ", ".join(texts) or "void"


def declared_functions(cursors: list[Cursor]) -> dict[str, Cursor]:
    declared = (cursor for cursor in cursors if cursor.kind == CursorKind.FUNCTION_DECL)
    return {cursor.spelling: cursor for cursor in declared if not cursor.is_definition()}


def _source_name(cursor: Cursor, texts: dict[str, bytes]) -> str:
    """The name as the header writes it, before a macro turns it into the symbol."""
    path = cursor.location.file.name
    if path not in texts:
        texts[path] = Path(path).read_bytes()
    return texts[path][cursor.location.offset :][:200].split(b"(")[0].strip().decode()


def subject_of(row: Row) -> str:
    """The declaration that a row belongs to."""
    return row[3] if row[0] == "enumerator" else row[1]


def extract(include: Path, headers: tuple[str, ...]) -> set[Row]:
    cursors = parse(include, headers)
    # This macro reveals the per-thread symbols, and those kept for programs built long ago.
    hidden = parse(include, headers, "-D__CUDA_API_VERSION_INTERNAL")
    public = declared_functions(cursors)
    # Only C++ sees default arguments.
    blocks = parse(include, headers, "-xc++", "-std=c++17")
    in_cxx = declared_functions([cursor for block in blocks for cursor in block.get_children()])
    everything = declared_functions(hidden) | public
    rows = {*type_rows(cursors), *_constants(cursors, set(everything))}
    seen = set(map(subject_of, rows))
    rows |= {
        (*row[:2], NOTHING, *row[3:]) for row in type_rows(hidden) if subject_of(row) not in seen
    }
    texts: dict[str, bytes] = {}
    for symbol, cursor in everything.items():
        if symbol.endswith(_PER_THREAD_SUFFIXES):
            continue
        name = _source_name(cursor, texts) if symbol in public else NOTHING
        suffix = next((s for s in _PER_THREAD_SUFFIXES if symbol + s in everything), NOTHING)
        params = params_text(cursor, in_cxx.get(symbol))
        result = str(type_of(cursor.result_type, {}))
        rows.add(("function", symbol, header_of(cursor), name, suffix, result, params))
    return rows
