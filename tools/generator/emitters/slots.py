"""The mirror's tables and exports. src/dispatch/tables.hpp says what each table is."""

from __future__ import annotations

import re
from collections.abc import Iterator

from generator.c_text import NOTICE, arguments, quoted
from generator.emitters.adapters import adapter_call
from generator.model import GeneratorError, Version
from generator.overlay import LAST_MINOR, LAST_VERSION
from generator.plan import Export, Plan, Route

# These do more than forward, and are written in src/mirror and src/device.
_BY_HAND = {
    *("cuGetErrorName", "cuGetErrorString", "cudaGetErrorName", "cudaGetErrorString"),
    *("nvrtcGetErrorString", "cudaGetLastError", "cudaPeekAtLastError", "cudaCreateChannelDesc"),
    *("cudaDeviceReset", "cuDevicePrimaryCtxReset", "cuDevicePrimaryCtxRelease"),
    *("cuCtxDestroy", "cuCtxDetach"),
}
_RELEASES = re.compile(r"(?<!AddMem)Free(?!Node)|Destroy|Unload|Release|Unregister|Close|Detach")


def _file(plan: Plan, includes: list[str], lines: list[str]) -> str:
    mirror = [f"#include <{name}>" for row in plan.mirrored.values() for name in row.headers]
    return "\n".join([f"// {NOTICE}", *mirror, *(f'#include "{n}"' for n in includes), *lines, ""])


def emit_ids(plan: Plan) -> str:
    names = "".join(f"  {export.name},\n" for export in plan.exports)
    return (
        f"// {NOTICE}\n#pragma once\n#include <cstddef>\n#include <cstdint>\n"
        f"namespace hitch::dispatch {{\nenum class Slot : std::uint16_t {{\n{names}}};\n"
        f"inline constexpr std::size_t slot_count = {len(plan.exports)};\n}}\n"
    )


def emit_exports(plan: Plan) -> str:
    lines = []
    for export in plan.exports:
        signature = export.function.signature
        if export.function.name in _BY_HAND:
            continue
        if signature.result.base not in plan.domains:
            raise GeneratorError(f"{export.symbol} returns no status; write it in src/mirror")
        call = ", ".join([export.name, *arguments(signature)])
        lines.append(f"{signature.declare(export.name)} {{ HITCH_FORWARD({call}); }}")
    return _file(plan, ["mirror/forward.hpp"], lines)


def emit_stubs(plan: Plan) -> str:
    stubs = [f"  HITCH_STUB({export.name})," for export in plan.exports]
    lines = ["hitch::dispatch::Address hitch::dispatch::slots[] = {", *stubs, "};"]
    return _file(plan, ["dispatch/stub.hpp"], lines)


def _export_row(export: Export) -> str:
    function = export.function
    name = function.name if function.name != export.symbol else ""
    text = r"\0".join([export.symbol, name, " ".join(arguments(function.signature))])
    releases = str(bool(_RELEASES.search(function.name))).lower()
    versions = f"{export.since.number}, {export.removed.number if export.removed else 0}"
    return f'  {{"{text}", {versions}, Component::{export.library.name}, {releases}}},'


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
    lines = [
        "namespace hitch::dispatch {\nnamespace {",
        *thunks,
        *("const Route route_rows[] = {", *routes, "};"),
        *("const Marker marker_rows[] = {", *_markers(plan), "};"),
        "}",
        *("const Export exports[] = {", *map(_export_row, plan.exports), "};"),
        *("const char* const route_symbols[] = {", *(f'  "{s}",' for s in symbols), "};"),
        f"Address route_addresses[{len(symbols)}];",
        "std::span<const Route> routes() { return route_rows; }",
        "std::span<const Marker> runtime_markers() { return marker_rows; }",
        "}",
    ]
    return _file(plan, ["api/adapters.hpp", "dispatch/tables.hpp"], lines)
