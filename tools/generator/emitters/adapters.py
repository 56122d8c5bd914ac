"""What adapters are written against: their prototypes, and other releases' symbols and layouts.

Those are in a namespace for their release, such as hitch::cuda_11_8. A type that the mirror's can
stand in for is not repeated there.
"""

from __future__ import annotations

from generator.c_text import NOTICE, arguments, enum_text, parts, record_text, signature_parts
from generator.model import Version, is_nested
from generator.plan import Export, Plan, Route, ShapeComparison


def _namespace(release: Version) -> str:
    return f"cuda_{release.major}_{release.minor}"


def _old_types(route: Route) -> list[str]:
    return [f"{_namespace(route.release)}::{symbol}_fn*" for symbol in route.rule.symbols]


def adapter_call(export: Export, route: Route, first_symbol: int) -> str:
    """The call of a route's adapter, whose symbols start there in route_addresses."""
    olds = [f"route_address<{old}>({i})" for i, old in enumerate(_old_types(route), first_symbol)]
    passed = ", ".join([*olds, *arguments(export.function.signature)])
    return f"adapters::{route.rule.adapter}({passed})"


class _OldDeclarations:
    def __init__(self, plan: Plan, library: str, release: Version) -> None:
        self._old, self._new = (
            plan.libraries[library].releases[release],
            plan.libraries[library].shape,
        )
        self._comparison = ShapeComparison(plan.libraries[library], release, plan.overlay)
        self._done: set[str] = set()
        self.lines: list[str] = []

    def _is_current(self, name: str) -> bool:
        new = self._new
        found = new.typedefs.get(name) or new.records.get(name) or new.enums.get(name)
        if found is None or found.header == "-":
            return False
        return not self._comparison.type(name)

    def _declare(self, name: str) -> None:
        if name in self._done or (not is_nested(name) and self._is_current(name)):
            return
        self._done.add(name)
        if name in self._old.typedefs:
            target = self._old.typedefs[name].type
            for part in parts(target):
                self._declare(part.base)
            self.lines.append(f"using {name} = {target};")
        elif name in self._old.records:
            for member in self._old.records[name].fields:
                for part in parts(member.type):
                    self._declare(part.base)
            if not is_nested(name):
                self.lines.append(f"{record_text(self._old, self._old.records[name])};")
        elif name in self._old.enums and not is_nested(name):
            self.lines.append(f"{enum_text(self._old.enums[name])};")

    def add(self, symbol: str) -> None:
        signature = self._old.functions[symbol].signature
        for part in signature_parts(signature):
            self._declare(part.base)
        self.lines.append(f"using {symbol}_fn = {signature.declare('')};")


def _prototype(export: Export, route: Route) -> str:
    signature = export.function.signature
    params = [*_old_types(route), *(str(param.type) for param in signature.params)]
    return f"{signature.result} {route.rule.adapter}({', '.join(params)});"


def emit(plan: Plan) -> str:
    used: dict[tuple[str, Version], set[str]] = {}
    prototypes = set()
    for export in plan.exports:
        for route in export.routes:
            if route.rule.adapter:
                key = (export.library.name, route.release)
                used.setdefault(key, set()).update(route.rule.symbols)
                prototypes.add(_prototype(export, route))
    lines = [f"// {NOTICE}", "#pragma once"]
    lines += [f"#include <{name}>" for row in plan.mirrored.values() for name in row.headers]
    for (library, release), symbols in sorted(used.items()):
        declarations = _OldDeclarations(plan, library, release)
        for symbol in sorted(symbols):
            declarations.add(symbol)
        lines += [f"namespace hitch::{_namespace(release)} {{", *declarations.lines, "}"]
    return "\n".join([*lines, "namespace hitch::adapters {", *sorted(prototypes), "}\n"])
