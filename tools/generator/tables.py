"""The element types and the classes of statuses, from src/api/tables.ini."""

from __future__ import annotations

from configparser import ConfigParser
from dataclasses import dataclass

from generator.c_text import NOTICE
from generator.plan import Plan


@dataclass(frozen=True)
class Element:
    name: str
    value: int
    size: int
    dlpack_code: int | None
    numpy_kind: str | None


def _section(plan: Plan, name: str) -> dict[str, list[str]]:
    parser = ConfigParser()
    parser.read(plan.root / "src/api/tables.ini", encoding="utf-8")
    return {key: text.split() for key, text in parser[name].items()}


def elements(plan: Plan) -> list[Element]:
    """In the order of their numbers."""
    numbers = plan.flat.numbers()
    rows = (
        Element(
            name,
            numbers[f"CUHITCH_ELEMENT_{name.upper()}"],
            int(size),
            None if code == "-" else int(code),
            None if kind == "-" else kind,
        )
        for name, (size, code, kind) in _section(plan, "elements").items()
    )
    return sorted(rows, key=lambda row: row.value)


def status_classes(plan: Plan) -> dict[str, list[str]]:
    return {f"CUHITCH_CLASS_{k.upper()}": v for k, v in _section(plan, "status classes").items()}


def emit_elements(plan: Plan) -> str:
    rows = (f'{{"{row.name}", {row.size}, {row.dlpack_code or 0}}},' for row in elements(plan))
    return "\n".join([f"// {NOTICE}", *rows, ""])


def emit_status_classes(plan: Plan) -> str:
    classes = status_classes(plan)
    rows = (f'{{"{name}", {kind}}},' for kind, names in classes.items() for name in names)
    return "\n".join([f"// {NOTICE}", *rows, ""])
