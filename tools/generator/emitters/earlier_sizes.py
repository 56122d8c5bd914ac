"""The earlier sizes of each flat struct that has grown, for src/status/arguments.hpp."""

from __future__ import annotations

from generator.c_text import NOTICE
from generator.plan import Plan
from generator.struct_sizes import sizes


def emit(plan: Plan) -> str:
    lock = (plan.root / "src/api/abi.lock").read_text(encoding="utf-8").splitlines()
    earlier: dict[str, list[str]] = {}
    for name, size, _ in sorted(sizes(plan.flat, lock) - sizes(plan.flat)):
        earlier.setdefault(name, []).append(str(size))
    lines = [f"// {NOTICE}"]
    for name, numbers in earlier.items():
        sequence = f"std::index_sequence<{', '.join(numbers)}>"
        lines.append(f"template <> inline constexpr {sequence} earlier_sizes<{name}>{{}};")
    return "\n".join([*lines, ""])
