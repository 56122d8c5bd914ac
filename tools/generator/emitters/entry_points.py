"""The types of the driver's entry points, and the versions at which a name gains another."""

from __future__ import annotations

import re
from collections.abc import Iterator

from generator.c_text import NOTICE
from generator.model import Typedef
from generator.plan import Plan

_VERSIONED = re.compile(r"PFN_(\w+)_v(\d+)")


def _typedefs(plan: Plan) -> dict[str, Typedef]:
    return {n: t for api in plan.entry_points.releases.values() for n, t in api.typedefs.items()}


def _versions(plan: Plan) -> dict[str, list[int]]:
    versions: dict[str, list[int]] = {}
    for match in filter(None, map(_VERSIONED.fullmatch, _typedefs(plan))):
        versions.setdefault(match[1], []).append(int(match[2]))
    return {name: sorted(numbers) for name, numbers in sorted(versions.items())}


def form_rows(plan: Plan) -> Iterator[str]:
    """Each form but a name's first, as far as a supported driver may lack it."""
    for name, versions in _versions(plan).items():
        later = (version for version in versions[1:] if version > plan.cuda.majors[0] * 1000)
        yield from (f'  {{"{name}", {version}}},' for version in later)


def _plain_name(plan: Plan, name: str, newest: str) -> Iterator[str]:
    """It is what the source's release makes of it, and otherwise goes with today's version."""
    releases = plan.entry_points.releases
    targets = {
        v: api.constants[name].expression for v, api in releases.items() if name in api.constants
    }
    last_of = {target: version for version, target in targets.items() if target != newest}
    for index, (target, last) in enumerate(last_of.items()):
        until = min(version for version in releases if version > last)
        yield f"#{'elif' if index else 'if'} CUHITCH_MIRROR_SOURCE < {until.number}"
        yield f"#define {name} {target}"
    today = f"#define {name} {newest}"
    yield f"#else\n{today}\n#endif" if last_of else today


def emit_header(header: str, functions_header: str, plan: Plan) -> str:
    guard = header.upper().replace(".", "_")
    lines = [f"/* cuhitch's {header}. {NOTICE} */", f'#include "{functions_header}"']
    lines.append(f"#ifndef {guard}\n#define {guard}\nCUHITCH_MIRROR_BEGIN")
    typedefs = {name: t for name, t in _typedefs(plan).items() if t.header == header}
    lines += [f"typedef {typedef.type.declare(name)};" for name, typedef in typedefs.items()]
    lines.append("CUHITCH_MIRROR_END\n#if CUHITCH_MIRROR_HAS_EARLIER")
    newest = {f"PFN_{name}": f"PFN_{name}_v{max(v)}" for name, v in _versions(plan).items()}
    for api in plan.entry_points.releases.values():
        newest = {name: constant.expression for name, constant in api.constants.items()} | newest
    for name, target in sorted(newest.items()):
        if target in typedefs:
            lines += _plain_name(plan, name, target)
    return "\n".join([*lines, "#endif", "#endif\n"])
