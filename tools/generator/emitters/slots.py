"""The mirror's tables and exports. src/dispatch/tables.hpp says what each table is."""

from __future__ import annotations

import re
from collections.abc import Iterator

from generator.c_text import NOTICE, arguments, quoted
from generator.emitters.adapters import adapter_call
from generator.emitters.entry_points import form_rows
from generator.model import GeneratorError, Type, Version
from generator.overlay import LAST_MINOR, LAST_VERSION
from generator.plan import Export, Plan, Route

# These do more than forward, and are written in src/mirror and src/context.
BY_HAND = {
    *("cuGetErrorName", "cuGetErrorString", "cudaGetErrorName", "cudaGetErrorString"),
    *("nvrtcGetErrorString", "cudaGetLastError", "cudaPeekAtLastError", "cudaCreateChannelDesc"),
    *("cudaDeviceReset", "cuDevicePrimaryCtxReset", "cuDevicePrimaryCtxRelease"),
    *("cuCtxDestroy", "cuCtxDetach", "nvrtcCompileProgram"),
}
_RELEASES = re.compile(
    r"(?<!AddMem)Free(?!Node)|Shutdown|Destroy|Unload|Release|Unregister|Close|Detach"
)


def _file(plan: Plan, includes: list[str], lines: list[str]) -> str:
    mirror = [f"#include <{name}>" for row in plan.mirrored.values() for name in row.headers]
    return "\n".join([f"// {NOTICE}", *mirror, *(f'#include "{n}"' for n in includes), *lines, ""])


def _quick(plan: Plan) -> list[Export]:
    """They come first, as the core rows do."""
    return [export for export in plan.exports if plan.rows[export.library.name].is_core]


def emit_ids(plan: Plan) -> str:
    names = "".join(f"  {export.name},\n" for export in plan.exports)
    return (
        f"// {NOTICE}\n#pragma once\n#include <cstddef>\n#include <cstdint>\n"
        f"namespace hitch::dispatch {{\nenum class Slot : std::uint16_t {{\n{names}}};\n"
        f"inline constexpr std::size_t slot_count = {len(plan.exports)};\n"
        f"inline constexpr std::size_t quick_slot_count = {len(_quick(plan))};\n}}\n"
    )


def _body(plan: Plan, export: Export) -> str:
    function = export.function
    call = ", ".join([export.name, *arguments(function.signature)])
    if not plan.rows[export.library.name].is_core:
        if function.signature.result == Type("char", const=True, pointers=(False,)):
            return f"HITCH_NAME_STATUS({str('Name' in function.name).lower()}, {call})"
        return f"HITCH_FORWARD_BY_STUB({call})"
    if not plan.domain_of(export):
        raise GeneratorError(f"{export.symbol} returns no status; write it in src/mirror")
    return f"HITCH_FORWARD({call})"


def _definitions(plan: Plan, exports: list[Export]) -> list[str]:
    return [
        f"{export.function.signature.declare(export.name)} {{ {_body(plan, export)}; }}"
        for export in exports
        if export.function.name not in BY_HAND
    ]


def emit_exports(plan: Plan) -> str:
    return _file(plan, ["mirror/forward.hpp"], _definitions(plan, _quick(plan)))


def emit_stubs(plan: Plan) -> str:
    """Also the exports that have no quick slot, and share these stubs."""
    stubs = [f"  HITCH_STUB({export.name})," for export in _quick(plan)]
    lines = ["hitch::dispatch::Address hitch::dispatch::slots[] = {", *stubs, "};"]
    lines += _definitions(plan, plan.exports[len(stubs) :])
    return _file(plan, ["mirror/forward_by_stub.hpp"], lines)


class _Texts:
    """One array for all, each text once, so that the dynamic loader has nothing to relocate."""

    def __init__(self) -> None:
        self.offsets: dict[str, int] = {}
        self._size = 0

    def add(self, text: str) -> int:
        if text not in self.offsets:
            self.offsets[text] = self._size
            self._size += len(text) + 1
        return self.offsets[text]


def _export_row(export: Export, texts: _Texts) -> str:
    function = export.function
    parts = (export.symbol, function.name, " ".join(arguments(function.signature)))
    offsets = ", ".join(str(texts.add(part)) for part in parts)
    releases = str(bool(_RELEASES.search(function.name))).lower()
    versions = f"{export.since.number}, {export.removed.number if export.removed else 0}"
    return f"  {{{offsets}, {versions}, Component::{export.library.name}, {releases}}},"


def _bounds(export: Export, route: Route) -> tuple[int, int]:
    """A range that reaches the oldest or newest version, or a major's last one, is open there."""
    first, last = route.rule.first, route.rule.last
    versions = list(export.served_by)
    if last >= versions[-1]:
        last = LAST_VERSION
    elif Version(last.major, last.minor + 1) not in versions:
        last = Version(last.major, LAST_MINOR)
    return 0 if first <= versions[0] else first.number, last.number


def _routes(plan: Plan) -> tuple[list[str], list[str], list[str]]:
    thunks: list[str] = []
    rows: list[str] = []
    symbols: list[str] = []
    for export in plan.exports:
        for route in export.routes:
            adapter = "nullptr"
            if route.rule.adapter:
                thunk = f"adapt_{len(rows)}"
                call = adapter_call(export, route, len(symbols))
                thunks.append(
                    f"{export.function.signature.declare(thunk)} {{\n"
                    f"  const Adapting adapting(Slot::{export.name});\n  return {call};\n}}"
                )
                adapter = f"reinterpret_cast<Address>(&{thunk})"
            reason = quoted(route.rule.reason) if route.rule.reason else "nullptr"
            numbers = ", ".join(
                map(str, (*_bounds(export, route), len(symbols), len(route.symbols)))
            )
            rows.append(f"  {{Slot::{export.name}, {numbers}, {adapter}, {reason}}},")
            symbols += route.symbols
    return thunks, rows, symbols


def _markers(plan: Plan) -> Iterator[str]:
    """cudart's oldest major cannot tell its minor, so each is known by a symbol that it adds."""
    runtime = plan.libraries["runtime"]
    major = min(runtime.releases).major
    first_seen: dict[str, Version] = {}
    for version, api in runtime.releases.items():
        for symbol in api.functions if version.major == major else ():
            default = Version(major, 0) if version == min(runtime.releases) else version
            first_seen.setdefault(symbol, plan.overlay.since.get(symbol, default))
    markers = {version: symbol for symbol, version in first_seen.items() if version.minor}
    yield from (f'  {{"{markers[version]}", {version.number}}},' for version in sorted(markers))


def emit_tables(plan: Plan) -> str:
    thunks, routes, symbols = _routes(plan)
    texts = _Texts()
    exports = [_export_row(export, texts) for export in plan.exports]
    lines = [
        '#pragma GCC diagnostic ignored "-Woverlength-strings"',
        "namespace hitch::dispatch {\nnamespace {",
        *thunks,
        *("const Route route_rows[] = {", *routes, "};"),
        *("const Marker marker_rows[] = {", *_markers(plan), "};"),
        *("const Marker form_rows[] = {", *form_rows(plan), "};"),
        "}",
        *("const char export_texts[] =", *(f'  "{text}\\0"' for text in texts.offsets), ";"),
        *("const Export exports[] = {", *exports, "};"),
        *("const char* const route_symbols[] = {", *(f'  "{s}",' for s in symbols), "};"),
        f"Address route_addresses[{len(symbols)}];",
        "std::span<const Route> routes() { return route_rows; }",
        "std::span<const Marker> runtime_markers() { return marker_rows; }",
        "std::span<const Marker> later_forms() { return form_rows; }",
        "}",
    ]
    return _file(plan, ["api/adapters.hpp", "dispatch/tables.hpp"], lines)
