"""The libraries and CUDA's releases as C++ tables. src/api/rows.hpp says what their rows hold."""

from __future__ import annotations

from collections.abc import Iterable

from generator.c_text import NOTICE, quoted
from generator.libraries import Row
from generator.model import GeneratorError
from generator.plan import Plan

_NEVER = 1000


def _table(type_name: str, name: str, rows: Iterable[str]) -> str:
    lines = [f"  {{{row}}},\n" for row in rows]
    return (
        f"inline constexpr std::array<{type_name}, {len(lines)}> {name}{{{{\n{''.join(lines)}}}}};"
    )


def absent_codes(plan: Plan, row: Row) -> list[int]:
    if not row.mirrored:
        return [0, 0]
    numbers = plan.libraries[row.name].shape.numbers()
    if unknown := [name for name in row.mirrored.absent if name not in numbers]:
        raise GeneratorError(f"libraries.ini: [{row.name}]: it has no code {unknown[0]}")
    return [numbers[name] for name in row.mirrored.absent]


def _library(plan: Plan, row: Row) -> str:
    texts = [row.name, row.title, row.label, row.requirement, f"CUHITCH_{row.name.upper()}"]
    texts += [*row.stems, *row.parts, row.built_for, *row.packages, row.advice]
    flags = (row.is_core, row.is_from_driver, row.has_cuda_numbering)
    call = row.version
    version = [quoted(call.function), f"VersionForm::{call.form}", *map(str, call.factors)]
    return ", ".join(
        [
            f"Component::{row.name}",
            *(str(flag).lower() for flag in flags),
            *map(quoted, texts),
            f"{{{', '.join(version)}}}",
            *map(str, absent_codes(plan, row)),
        ]
    )


def emit(plan: Plan) -> str:
    rows, cuda = plan.rows.values(), plan.cuda
    files = (
        f"Component::{row.name}, {major}, {quoted(name)}"
        for row in rows
        for major, names in row.files.items()
        for name in names
    )
    needs = (f"Component::{row.name}, Component::{need}" for row in rows for need in row.needs)
    wheels = (f"Component::{row.name}, {quoted(folder)}" for row in rows for folder in row.wheel)
    drivers = sorted(cuda.first_drivers.items(), reverse=True)
    targets = (
        f"{number}, {{{t.first.major}, {t.first.minor}}}, {t.dropped_in or _NEVER}"
        for number, t in sorted(cuda.targets.items())
    )
    newest = max(plan.libraries["nvrtc"].releases)
    return "\n".join(
        [
            f'// {NOTICE}\n#pragma once\n#include <array>\n#include "api/rows.hpp"',
            "namespace hitch {\nenum class Component : std::uint8_t {",
            *(f"  {row.name} = {row.number}," for row in rows),
            "};",
            _table("LibraryRow", "library_rows", (_library(plan, row) for row in rows)),
            _table("LibraryFileName", "library_file_names", files),
            _table("WheelFolder", "wheel_folders", wheels),
            _table("LibraryNeed", "library_needs", needs),
            f"inline constexpr int oldest_major = {cuda.majors[0]};",
            f"inline constexpr int newest_major = {cuda.majors[-1]};",
            _table("DriverBranch", "driver_branches", (f"{r}, {major}" for major, r in drivers)),
            _table("Reach", "reaches", targets),
            f"inline constexpr Version newest_described{{{newest.major}, {newest.minor}}};",
            "}\n",
        ]
    )
