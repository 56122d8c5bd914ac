"""The lists that tell a linker what the shared library exports."""

from __future__ import annotations

from generator.c_text import NOTICE
from generator.plan import Plan


def _names(plan: Plan) -> list[str]:
    return sorted([*plan.flat.functions, *(export.name for export in plan.exports)])


def emit_version_script(plan: Plan) -> str:
    # The last is for the library's own use, in src/platform/posix/library.cpp.
    names = "".join(f"    {name};\n" for name in [*_names(plan), "cuhitch_loader_lock"])
    return f"/* {NOTICE} */\nCUHITCH_1 {{\n  global:\n{names}  local:\n    *;\n}};\n"


def emit_module_definition(plan: Plan) -> str:
    return f"; {NOTICE}\nLIBRARY cuhitch.dll\nEXPORTS\n" + "".join(
        f"  {name}\n" for name in _names(plan)
    )
