"""The headers that stand in for NVIDIA's. Those with inline code are in src/mirror/include."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from generator.c_text import NOTICE, declaration, enum_text, parts, record_text
from generator.model import Api, Function, Type, is_nested
from generator.plan import PREFIX, Plan


class Header(NamedTuple):
    """What a header has besides its declarations."""

    library: str
    guard: str  # NVIDIA's, since other headers test for it.
    includes: tuple[str, ...] = ()
    tripwire: str = ""  # See cuhitch_mirror.h.
    inline_part: str = ""


HEADERS = {
    "cuda.h": Header(
        "driver", "__cuda_cuda_h__", ("<stdlib.h>",), "cuuint32_t", "cuhitch_driver_inline.h"
    ),
    "cuda_profiler_api.h": Header(
        "runtime", "__CUDA_PROFILER_API_H__", ('"driver_types.h"',), "cudaProfilerStart"
    ),
    "cuda_runtime_api.h": Header(
        "runtime",
        "__CUDA_RUNTIME_API_H__",
        ("<stdlib.h>", '"builtin_types.h"'),
        "cudaGetExportTable",
    ),
    "device_types.h": Header("runtime", "__DEVICE_TYPES_H__"),
    "driver_types.h": Header(
        "runtime",
        "__DRIVER_TYPES_H__",
        ("<limits.h>", '"vector_types.h"'),
        "cudaErrorMissingConfiguration",
    ),
    "library_types.h": Header("runtime", "__LIBRARY_TYPES_H__"),
    "nvrtc.h": Header(
        "nvrtc",
        "__NVRTC_H__",
        ("<stdlib.h>",),
        "NVRTC_ERROR_PROGRAM_CREATION_FAILURE",
        "cuhitch_nvrtc_inline.h",
    ),
    "surface_types.h": Header("runtime", "__SURFACE_TYPES_H__", ('"driver_types.h"',)),
    "texture_types.h": Header("runtime", "__TEXTURE_TYPES_H__", ('"driver_types.h"',)),
}
# The driver and the runtime both define these.
_SHARED = ("struct CUuuid_st", "CUuuid")
_SHARED_GUARD = "CU_UUID_HAS_BEEN_DEFINED"


class _Types:
    """Puts the types of one header in an order in which each follows what it needs."""

    def __init__(self, api: Api, header: str) -> None:
        self._api = api
        self._records = {n: r for n, r in api.records.items() if r.header == header}
        self._typedefs = {n: t for n, t in api.typedefs.items() if t.header == header}
        self._done = set(_SHARED)

    def _needs(self, type_: Type, *, complete: bool) -> Iterator[str]:
        for part in parts(type_):
            yield from self._define(part.base, complete=complete and not part.pointers)

    def _define(self, name: str, *, complete: bool) -> Iterator[str]:
        if name in self._typedefs:
            target = self._typedefs[name].type
            if name not in self._done:
                self._done.add(name)
                yield from self._needs(target, complete=is_nested(target.base))
                yield f"typedef {declaration(self._api, target, name)};"
            if complete and not target.callback:
                yield from self._needs(target, complete=True)
        elif name in self._records and complete and name not in self._done:
            self._done.add(name)
            for member in self._records[name].fields:
                yield from self._needs(member.type, complete=True)
            if not is_nested(name):
                yield f"{record_text(self._api, self._records[name])};"

    def lines(self) -> Iterator[str]:
        yield from (f"{name};" for name in self._records if not is_nested(name))
        if _SHARED[0] in self._records:
            record = record_text(self._api, self._records[_SHARED[0]])
            yield f"#ifndef {_SHARED_GUARD}\n#define {_SHARED_GUARD}"
            yield f"typedef {record} {_SHARED[1]};\n#endif"
        for name in (*self._typedefs, *self._records):
            yield from self._define(name, complete=True)


def _prototype(function: Function, symbol: str) -> str:
    params = ", ".join(
        param.type.declare(param.name)
        + (f" CUHITCH_MIRROR_DEFAULT({param.default})" if param.default else "")
        for param in function.signature.params
    )
    return f"CUHITCH_MIRROR_API {function.signature.result} {PREFIX}{symbol}({params or 'void'});"


def _functions(functions: list[Function]) -> Iterator[str]:
    for function in functions:
        symbols = [symbol for symbol in (function.symbol, function.per_thread) if symbol]
        exports = ", ".join(PREFIX + symbol for symbol in symbols)
        chosen = f"CUHITCH_MIRROR_STREAM({exports})" if function.per_thread else exports
        yield from (_prototype(function, symbol) for symbol in symbols)
        for name in dict.fromkeys((function.name, function.symbol)):
            yield f"#define {name} {chosen}"
        if function.per_thread:
            yield f"#define {function.per_thread} {PREFIX}{function.per_thread}"


def emit(name: str, plan: Plan) -> str:
    header = HEADERS[name]
    api = plan.libraries[header.library].shape
    enums = [e for e in api.enums.values() if e.header == name and not is_nested(e.name)]
    constants = [constant for constant in api.constants.values() if constant.header == name]
    lines = [
        f"/* cuhitch's {name}. {NOTICE} */",
        '#include "cuhitch_mirror.h"',
        f"#ifndef {header.guard}\n#define {header.guard}",
        *([f"#undef {header.tripwire}"] if header.tripwire else []),
        *(f"#include {included}" for included in header.includes),
        "CUHITCH_MIRROR_BEGIN",
        *(f"#define {constant.name} {constant.expression}" for constant in constants),
        *(f"{enum_text(enum)};" for enum in enums),
        *_Types(api, name).lines(),
        *_functions([f for f in api.functions.values() if f.header == name and f.name]),
        "CUHITCH_MIRROR_END",
        *([f'#include "{header.inline_part}"'] if header.inline_part else []),
        "#endif\n",
    ]
    return "\n".join(lines)
