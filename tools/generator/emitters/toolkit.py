"""What `cuhitch toolkit` holds. src/toolkit/catalogue.hpp says what each table is."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from generator.c_text import NOTICE, quoted
from generator.emitters import mirror_headers
from generator.emitters.library_tables import absent_codes
from generator.emitters.slots import BY_HAND
from generator.headers import generated_headers
from generator.linked import Release, StandIn
from generator.model import Function, Type, Version
from generator.plan import PREFIX, Plan


class _Way(NamedTuple):
    way: str
    result: str
    stand_in: str = ""
    adapter: str = ""


def _result(function: Function, status: str) -> str:
    result = function.signature.result
    if result == Type("char", const=True, pointers=(False,)):
        return "text"
    if function.name in ("cuGetErrorName", "cuGetErrorString"):
        return "text_pointer"
    return "status" if result == Type(status) else "zero"


def _ways(old: Function, stand_in: StandIn | None, status: str) -> Iterator[tuple[str, _Way]]:
    """For the symbol, and for its per-thread twin."""
    result = _result(old, status)
    for symbol in filter(None, (old.symbol, old.per_thread)):
        is_twin = symbol != old.symbol
        if stand_in and (now := stand_in.function):
            target = (now.per_thread or now.symbol) if is_twin else now.symbol
            way = "mirrored" if target == symbol else "renamed"
            yield symbol, _Way("export" if now.name in BY_HAND else way, result, PREFIX + target)
        elif stand_in and status == "cudaError_t":
            # The other libraries with earlier forms keep their sonames.
            name = f"cuhitch_jump_to_{symbol}"
            guard = f"#if{'' if is_twin else 'n'}def CUDA_API_PER_THREAD_DEFAULT_STREAM"
            text = f"{guard}\nHIDDEN {stand_in.adapter.replace('NAME', name, 1)}\n#endif"
            yield symbol, _Way("adapter", result, name, text)
        else:
            yield symbol, _Way("nothing", result)


def _release(plan: Plan, name: str, version: Version) -> dict[str, _Way]:
    release, status = Release(plan, name, version), plan.mirrored[name].status
    functions = plan.libraries[name].releases[version].functions.values()
    ways = dict(w for f in functions for w in _ways(f, release.stand_in(f), status))
    # A probe links the name that source code has.
    return {f.name: _Way("nothing", _result(f, status)) for f in functions if f.name} | ways


def _periods(plan: Plan, name: str) -> Iterator[tuple[int, int, dict[str, _Way]]]:
    """Only a toolkit's own minor can be known. Of other libraries, a whole major must agree."""
    versions = plan.libraries[name].releases
    for major, group in groupby(versions, key=lambda version: version.major):
        releases = {version: _release(plan, name, version) for version in group}
        starts = [major * 1000, *(version.number for version in list(releases)[1:])]
        ends = [*(start - 1 for start in starts[1:]), major * 1000 + 999]
        if name == "runtime" or plan.rows[name].is_from_driver:
            yield from zip(starts, ends, releases.values())
            continue
        agreed: dict[str, _Way] = {}
        for symbol, way in (pair for ways in releases.values() for pair in ways.items()):
            if agreed.setdefault(symbol, way) != way:
                agreed[symbol] = _Way("nothing", way.result)
        yield starts[0], ends[-1], agreed


def _spans(plan: Plan, name: str) -> Iterator[tuple[int, int, str, _Way]]:
    """Each symbol's way, over as many releases as it holds."""
    oldest = min(plan.libraries[name].releases).number
    spans: dict[tuple[str, _Way], list[list[int]]] = {}
    for first, last, ways in _periods(plan, name):
        for symbol, way in ways.items():
            known = spans.setdefault((symbol, way), [])
            if known and known[-1][1] + 1 == first:
                known[-1][1] = last
            elif first < oldest and "memcpy(" in way.adapter:
                # The layouts of the releases before the description are not known.
                known.append([oldest, last])
            else:
                known.append([first, last])
    yield from ((a, b, symbol, way) for (symbol, way), known in spans.items() for a, b in known)


def _row(component: str, first: int, last: int, symbol: str, way: _Way) -> str:
    kinds = f"way_{way.way}, gives_{way.result}"
    return f'{component}, {first}, {last}, "{symbol}", {kinds}, "{way.stand_in}"'


def _exports(plan: Plan) -> Iterator[str]:
    for name, function in plan.flat.functions.items():
        yield _row("{}", 0, 0, name, _Way("export", _result(function, "cuhitch_status")))
    for export in plan.exports:
        library = export.library.name
        way = _Way("export", _result(export.function, plan.mirrored[library].status))
        yield _row(f"Component::{library}", 0, 0, export.name, way)


def _codes(plan: Plan) -> Iterator[str]:
    for row in plan.rows.values():
        fails = dict(row.fails)
        if row.mirrored:
            library, function = absent_codes(plan, row)
            fails[0] = library, function
        for major, (library, function) in sorted(fails.items()):
            yield f"Component::{row.name}, {major}, {library}, {function}"


def _files(plan: Plan, adapters: str) -> Iterator[str]:
    texts = {f"mirror/{n}": mirror_headers.emit(n, plan) for n in generated_headers(plan.rows)}
    texts["program/adapters.c"] = adapters
    for kind, name in (
        ("mirror", "src/mirror/include"),
        ("flat", "include"),
        ("program", "src/toolkit/program"),
    ):
        for path in sorted((plan.root / name).rglob("*")):
            if path.is_file() and path.name != "meson.build":
                inside = path.relative_to(plan.root / name).as_posix()
                texts[f"{kind}/{inside}"] = path.read_text(encoding="utf-8")
    for name, text in texts.items():
        yield f'{quoted(name)}, {{R"end_of_file({text})end_of_file", {len(text.encode())}}}'


def _table(type_name: str, name: str, rows: Iterable[str]) -> str:
    lines = "".join(f"  {{{row}}},\n" for row in rows)
    return f"const {type_name} {name}[] = {{\n{lines}}};"


def emit(plan: Plan) -> str:
    spans = [(name, *span) for name in plan.libraries for span in _spans(plan, name)]
    adapters = [
        "#include <cuda_runtime_api.h>\n#include <string.h>",
        '#define HIDDEN __attribute__((visibility("hidden")))',
        *(
            f"#if CUHITCH_SOURCE_VERSION >= {first} && CUHITCH_SOURCE_VERSION <= {last}\n"
            f"{way.adapter}\n#endif\n"
            for _, first, last, _, way in spans
            if way.adapter
        ),
    ]
    patterns = (
        f"Component::{row.name}, {quoted(pattern)}, gives_{kind}"
        for row in plan.rows.values()
        for kind, each in row.gives.items()
        for pattern in each
    )
    described = (_row(f"Component::{name}", a, b, symbol, way) for name, a, b, symbol, way in spans)
    return "\n".join(
        [
            f'// {NOTICE}\n#pragma GCC diagnostic ignored "-Woverlength-strings"',
            _table("Described", "described_rows", described),
            _table("Described", "export_rows", _exports(plan)),
            _table("ResultPattern", "result_patterns", patterns),
            _table("Codes", "code_rows", _codes(plan)),
            _table("File", "file_rows", _files(plan, "\n".join(adapters))),
            "",
        ]
    )
