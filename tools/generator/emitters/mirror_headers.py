"""The headers that stand in for NVIDIA's. Those with inline code are in src/mirror/include."""

from __future__ import annotations

from collections.abc import Iterator

from generator.c_text import NOTICE, declaration, enum_text, parameters, parts, record_text
from generator.emitters import entry_points
from generator.emitters.earlier_source import EarlierSource
from generator.headers import OF_ENTRY_POINTS, WRAPPED, Header, declaring_headers
from generator.model import Api, Enum, Function, Type, is_nested
from generator.plan import PREFIX, Plan

# A program that needs what these declare has them, and the mirror needs none.
_OPTIONAL = ("GL/", "EGL/")
# The driver and the runtime both define these.
_SHARED = ("struct CUuuid_st", "CUuuid")
_SHARED_GUARD = "CU_UUID_HAS_BEEN_DEFINED"
# With no toolkit, these have types of our own.
_HALVES = ("cuda_fp16.h", "cuda_bf16.h")


class _Types:
    """Puts the types of one header in an order in which each follows what it needs."""

    def __init__(self, api: Api, header: str, earlier: EarlierSource) -> None:
        self._api, self._earlier = api, earlier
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
                extension = "CUHITCH_MIRROR_EXTENSION " * (target.base in self._api.enums)
                yield f"{extension}typedef {declaration(self._api, target, name)};"
            if complete and not target.callback:
                yield from self._needs(target, complete=True)
        elif name in self._records and complete and name not in self._done:
            self._done.add(name)
            for member in self._records[name].fields:
                yield from self._needs(member.type, complete=True)
            if not is_nested(name):
                yield f"{self._earlier.record(self._records[name])};"

    def lines(self) -> Iterator[str]:
        yield from (f"{name};" for name in self._records if not is_nested(name))
        if _SHARED[0] in self._records:
            record = record_text(self._api, self._records[_SHARED[0]])
            yield f"#ifndef {_SHARED_GUARD}\n#define {_SHARED_GUARD}"
            yield f"typedef {record} {_SHARED[1]};\n#endif"
        for name in (*self._typedefs, *self._records):
            yield from self._define(name, complete=True)


def _function(function: Function, earlier: EarlierSource) -> Iterator[str]:
    result, params = function.signature.result, parameters(function.signature)
    for symbol in filter(None, (function.symbol, function.per_thread)):
        yield f"CUHITCH_MIRROR_API {result} {PREFIX}{symbol}({params});"
        until = earlier.takes_name_until(symbol)
        yield f"#if CUHITCH_MIRROR_RENAMES\n#define {symbol} {PREFIX}{symbol}"
        yield f"#elif CUHITCH_MIRROR_SOURCE >= {until}" if until else "#else"
        yield f'CUHITCH_MIRROR_API {result} {symbol}({params}) __asm__("{PREFIX}{symbol}");\n#endif'
    if function.per_thread:
        yield f"#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM\n#undef {function.symbol}"
        yield f"#define {function.symbol} {function.per_thread}\n#endif"
    if function.name != function.symbol:
        yield f"#define {function.name} {function.symbol}"


def _include(name: str, plan: Plan) -> str:
    if name.startswith(_OPTIONAL):
        guard = "#if defined(__has_include) && !defined(CUHITCH_MIRROR_INTERNAL)"
        return f"{guard}\n#if __has_include(<{name}>)\n#include <{name}>\n#endif\n#endif"
    if name in WRAPPED:
        return '#include "cuhitch_halves.h"'
    is_ours = (
        name in declaring_headers(plan.rows) or (plan.root / "src/mirror/include" / name).exists()
    )
    return f'#include "{name}"' if is_ours else f"#include <{name}>"


def _described(name: str, header: Header, api: Api) -> Header:
    if header.guard:
        return header
    guard = api.headers[name].guard or f"CUHITCH_{name.upper().replace('.', '_')}"
    return header._replace(guard=guard, includes=api.headers[name].includes)


def _declaring(name: str, plan: Plan) -> str:
    header = declaring_headers(plan.rows)[name]
    api = plan.libraries[header.library].shape
    header, earlier = _described(name, header, api), EarlierSource(plan, header.library, name)
    enums = [e for e in api.enums.values() if e.header == name and not is_nested(e.name)]
    constants = [constant for constant in api.constants.values() if constant.header == name]
    functions = [f for f in api.functions.values() if f.header == name and f.name]
    inline_part = f"cuhitch_{name.lower().removesuffix('.h')}_inline.h"
    has_inline_part = (plan.root / "src/mirror/include" / inline_part).exists()
    lines = [
        f"/* cuhitch's {name}. {NOTICE} */",
        '#include "cuhitch_mirror.h"',
        f"#ifndef {header.guard}\n#define {header.guard}",
        *([f"#undef {header.tripwire}"] if header.tripwire else []),
        *dict.fromkeys(_include(included, plan) for included in header.includes),
        "CUHITCH_MIRROR_BEGIN",
        *(_constant(constant.name, constant.expression) for constant in constants),
        *map(_enum, enums),
        *_Types(api, name, earlier).lines(),
        *(line for function in functions for line in _function(function, earlier)),
        "CUHITCH_MIRROR_END",
        "CUHITCH_MIRROR_BEGIN_CXX",
        *earlier.lines(),
        *([f'#include "{inline_part}"'] if has_inline_part else []),
        "CUHITCH_MIRROR_END",
        "#endif\n",
    ]
    return "\n".join(lines)


def _enum(enum: Enum) -> str:
    is_beyond_c = max(enum.values.values()) >= 2**31
    return f"{'CUHITCH_MIRROR_EXTENSION ' * is_beyond_c}{enum_text(enum)};"


def _constant(name: str, expression: str) -> str:
    if name not in ("CUDA_VERSION", "CUDART_VERSION"):
        return f"#define {name} {expression}"
    chosen = f"#ifdef CUHITCH_SOURCE_VERSION\n#define {name} CUHITCH_SOURCE_VERSION"
    return f"{chosen}\n#else\n#define {name} {expression}\n#endif"


def _wrapping(name: str) -> str:
    """MSVC has no #include_next, but a toolkit's folder is named include, and ours is not."""
    ours = "".join(f'#include "{header}"\n' for header in WRAPPED[name])
    lacking = (
        f'#error "cuhitch does not mirror {name}: build with `cuhitch toolkit DIR --from TOOLKIT`, '
        "or put a toolkit's headers on the path after cuhitch's\""
    )
    if name in _HALVES:
        lacking = f"#ifndef __{name.upper().replace('.', '_')}__\n"
        lacking += f"#define CUHITCH_HALF_IS_BFLOAT {_HALVES.index(name)}\n"
        lacking += '#include "cuhitch_half_type.h"\n#endif'
    return f"""/* cuhitch's headers, and then NVIDIA's {name}. {NOTICE} */
{ours}#ifdef __GNUC__
#pragma GCC system_header
#if __has_include_next(<{name}>)
#include_next <{name}>
#else
{lacking}
#endif
#elif __has_include(<../include/{name}>)
#include <../include/{name}>
#else
{lacking}
#endif
"""


def emit(name: str, plan: Plan) -> str:
    if name in OF_ENTRY_POINTS:
        return entry_points.emit_header(name, OF_ENTRY_POINTS[name], plan)
    return _wrapping(name) if name in WRAPPED else _declaring(name, plan)
