"""A row for every code that any release of NVIDIA's libraries has, for src/status/names.cpp."""

from __future__ import annotations

import re

from generator.c_text import NOTICE
from generator.plan import Plan

_STATUS_TYPES = {"driver": "CUresult", "runtime": "cudaError_t", "nvrtc": "nvrtcResult"}


def _words(name: str) -> str:
    """Both "cudaErrorArrayIsMapped" and "CUDA_ERROR_ARRAY_IS_MAPPED" give "array is mapped"."""
    stem = re.sub(r"^(cudaError|cuda|CUDA_ERROR_|CUDA_|NVRTC_ERROR_|NVRTC_)", "", name)
    return " ".join(re.findall(r"[A-Z][a-z]+|[A-Z]+(?![a-z])", stem)).lower()


def emit(plan: Plan) -> str:
    lines = [f"// {NOTICE}"]
    for library, status_type in _STATUS_TYPES.items():
        names: dict[int, str] = {}
        for api in (*plan.libraries[library].releases.values(), plan.libraries[library].shape):
            enum = api.enums[api.resolve(api.typedefs[status_type].type).base]
            names.update({code: name for name, code in enum.values.items()})
        domain = f"CUHITCH_DOMAIN_{library.upper()}"
        for code, name in sorted(names.items()):
            lines.append(f'{{{domain}, {code}, {{"{name}", "{_words(name)}"}}}},')
    return "\n".join([*lines, ""])
