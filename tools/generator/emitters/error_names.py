"""A row for every code that any release of NVIDIA's libraries has, for src/status/names.cpp."""

from __future__ import annotations

import re

from generator.c_text import NOTICE
from generator.plan import Plan


def _words(name: str, prefixes: tuple[str, ...]) -> str:
    """Both "cudaErrorArrayIsMapped" and "CUDA_ERROR_ARRAY_IS_MAPPED" give "array is mapped"."""
    stem = re.sub(f"^({'|'.join(prefixes)})", "", name)
    return " ".join(re.findall(r"[A-Z][a-z]+|[A-Z]+(?![a-z])", stem)).lower()


def emit(plan: Plan) -> str:
    lines = [f"// {NOTICE}"]
    for library, row in plan.mirrored.items():
        names: dict[int, str] = {}
        for api in (*plan.libraries[library].releases.values(), plan.libraries[library].shape):
            enum = api.enums[api.resolve(api.typedefs[row.status].type).base]
            names.update({code: name for name, code in enum.values.items()})
        domain = plan.rows[library].number
        for code, name in sorted(names.items()):
            lines.append(f'{{{domain}, {code}, {{"{name}", "{_words(name, row.prefixes)}"}}}},')
    return "\n".join([*lines, ""])
