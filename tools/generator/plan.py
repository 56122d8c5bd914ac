"""Joins the description and the overlay: how each export is served on each version."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from generator.compatibility import Comparison
from generator.description import Library, read_library
from generator.earlier import Earlier, find_earlier
from generator.flat import read_flat_api
from generator.headers import declaring_headers
from generator.libraries import Cuda, Mirrored, Row, mirrored_rows, read_cuda, read_rows
from generator.model import Api, Function, GeneratorError, Type, Version
from generator.overlay import Overlay, Rule, read_overlay

PREFIX = "cuhitch_"


@dataclass(frozen=True)
class Route:
    """A rule of the overlay, for one export."""

    rule: Rule
    symbols: tuple[str, ...]  # Those of the rule, or their per-thread twins.
    release: Version  # Whose declarations of them an adapter gets.


@dataclass(frozen=True)
class Export:
    """A function of the mirror. A per-thread twin is an export of its own."""

    library: Library
    function: Function
    symbol: str
    routes: tuple[Route, ...]
    served_by: dict[Version, Route | str | None]  # A route, the symbol itself, or nothing.

    @property
    def name(self) -> str:
        """The exported name."""
        return PREFIX + self.symbol

    @property
    def since(self) -> Version:
        """The version from which every later one serves this export, until it is removed."""
        removed = self.removed
        versions = [version for version in self.served_by if not removed or version < removed]
        gaps = [i for i, version in enumerate(versions) if not self.is_available(version)]
        return versions[gaps[-1] + 1 if gaps else 0] if versions else min(self.served_by)

    @property
    def removed(self) -> Version | None:
        """The version from which none serves this export."""
        gone = takewhile(lambda version: not self.is_available(version), reversed(self.served_by))
        return min(gone, default=None)

    def is_available(self, version: Version) -> bool:
        way = self.served_by[version]
        return way.rule.kind != "unavailable" if isinstance(way, Route) else way is not None


@dataclass(frozen=True)
class Plan:
    """What every emitter starts from."""

    rows: dict[str, Row]
    cuda: Cuda
    libraries: dict[str, Library]  # Those of the mirror.
    overlay: Overlay
    exports: list[Export]
    earlier: dict[str, Earlier]
    flat: Api
    root: Path

    @cached_property
    def mirrored(self) -> dict[str, Mirrored]:
        return mirrored_rows(self.rows)

    @cached_property
    def entry_points(self) -> Library:
        """The PFN_ types of the driver's functions."""
        return read_library(self.root / "src/api", "entry_points", self.overlay)

    def domain_of(self, export: Export) -> str | None:
        """The library whose status the export returns, if it returns one."""
        name, api = export.library.name, export.library.shape
        status = api.resolve(Type(self.mirrored[name].status))
        return name if api.resolve(export.function.signature.result) == status else None


def supported_versions(library: Library) -> list[Version]:
    """Every minor of every described major, whether or not its headers were read."""
    last_minors = {version.major: version.minor for version in sorted(library.releases)}
    return [Version(major, m) for major, last in last_minors.items() for m in range(last + 1)]


class ShapeComparison:
    """Says how a release differs from the mirror's shape, or returns "" if that can stand in."""

    def __init__(self, library: Library, release: Version, overlay: Overlay) -> None:
        api = library.releases[release]
        self._with_growth = Comparison(api, library.shape, overlay.grew)
        # `grew` excuses what a release does not have yet, and never what it has dropped.
        self._then = library.shapes.get(release, Api())
        self._exact = Comparison(api, self._then, {})

    def function(self, own: Function, mirrored: Function) -> str:
        pair = own.signature, mirrored.signature
        was_there = self._then.functions.get(mirrored.symbol) == mirrored
        return self._with_growth.signatures(*pair) or (
            self._exact.signatures(*pair) if was_there else ""
        )

    def type(self, name: str) -> str:
        pair = Type(name), Type(name)
        was_there = name in self._then.typedefs or name in self._then.records
        return self._with_growth.types(*pair) or (self._exact.types(*pair) if was_there else "")


class _Planner:
    def __init__(self, library: Library, overlay: Overlay) -> None:
        self.problems: dict[str, list[Version]] = {}
        self._library, self._overlay = library, overlay
        self._versions = supported_versions(library)
        self._comparisons: dict[tuple[Version, Version], Comparison] = {}
        self._to_shape = {v: ShapeComparison(library, v, overlay) for v in library.releases}
        self._symbols_by_name = {
            version: {function.name: symbol for symbol, function in api.functions.items()}
            for version, api in library.releases.items()
        }

    def _report(self, problem: str, version: Version) -> None:
        self.problems.setdefault(problem, []).append(version)

    def _declaring(self, symbol: str, version: Version) -> Version | None:
        """The release that declares a symbol as `version` has it, if it does."""
        releases, release = self._library.releases, self._library.release_for(version)
        since = self._overlay.since.get(symbol)
        if since is None or version in releases:
            return release if symbol in releases[release].functions else None
        later = (v for v in releases if v >= release and symbol in releases[v].functions)
        return next(later, None) if version >= since else None

    def _function(self, symbol: str, release: Version) -> Function:
        return self._library.releases[release].functions[symbol]

    def _difference(self, symbol: str, release: Version, like: Version) -> str:
        if (release, like) not in self._comparisons:
            apis = self._library.releases[release], self._library.releases[like]
            self._comparisons[release, like] = Comparison(*apis, self._overlay.grew)
        old, new = self._function(symbol, release), self._function(symbol, like)
        return self._comparisons[release, like].signatures(old.signature, new.signature)

    def _misfit(self, symbol: str, release: Version, mirrored: Function) -> str:
        return self._to_shape[release].function(self._function(symbol, release), mirrored)

    def _usable(self, rule: Rule) -> list[Version]:
        covered = filter(rule.covers, self._versions)
        return [v for v in covered if all(self._declaring(s, v) for s in rule.symbols)]

    def _route(self, rule: Rule, function: Function, *, per_thread: bool) -> Route | None:
        usable = self._usable(rule)
        if not usable:
            symbols = " and ".join(rule.symbols) or "anything"
            raise GeneratorError(f"{rule.place}: no version in that range declares {symbols}")
        release = self._library.release_for(usable[-1])
        for symbol in rule.symbols:
            if symbol not in self._library.releases[release].functions:
                raise GeneratorError(f"{rule.place}: extend the range to headers with {symbol}")
            for version in usable:
                declaring = self._declaring(symbol, version) or release
                if difference := (
                    self._misfit(symbol, declaring, function)
                    if rule.kind == "symbol"
                    else self._difference(symbol, declaring, release)
                ):
                    self._report(f"{rule.place}: {symbol} does not fit ({difference})", version)
        olds = [self._function(symbol, release) for symbol in rule.symbols]
        if not per_thread:
            return Route(rule, rule.symbols, release)
        if olds and not any(old.per_thread for old in olds):
            return None
        return Route(rule, tuple(old.per_thread or old.symbol for old in olds), release)

    def _origin(self, function: Function) -> Version:
        """The release that gave a function of the mirror its shape."""
        shapes = self._library.shapes.items()
        return next(v for v, api in shapes if api.functions.get(function.symbol) == function)

    def _direct(self, function: Function, symbol: str, version: Version) -> str | None:
        release = self._declaring(function.symbol, version)
        if release is None:
            other = self._symbols_by_name[self._library.release_for(version)].get(function.name)
            if other and self._declaring(other, version):
                self._report(f"{function.name} is {other}, not {function.symbol}", version)
            return None
        if difference := self._misfit(function.symbol, release, function):
            self._report(f"{function.name} differs ({difference})", version)
        current = self._symbols_by_name[release].get(function.name, function.symbol)
        if current != function.symbol and release > self._origin(function):
            self._report(f"{function.name} is {current}, not {function.symbol}", version)
        old = self._function(function.symbol, release)
        too_early = version < self._overlay.since.get(symbol, version)
        return symbol if symbol in (old.symbol, old.per_thread) and not too_early else None

    def _export(self, function: Function, symbol: str, rules: list[Rule]) -> Export:
        found = (self._route(r, function, per_thread=symbol != function.symbol) for r in rules)
        routes = tuple(route for route in found if route)
        usable = [(route, self._usable(route.rule)) for route in routes]
        served_by: dict[Version, Route | str | None] = {}
        origin = self._origin(function)
        for version in self._versions:
            if any(rule.covers(version) for rule in rules):
                served_by[version] = next((r for r, on in usable if version in on), None)
            else:
                served_by[version] = self._direct(function, symbol, version)
            if served_by[version] is None and version > origin:
                self._report(f"{symbol} is gone", version)
        return Export(self._library, function, symbol, routes, served_by)

    def exports(self) -> Iterator[Export]:
        for function in self._library.shape.functions.values():
            if function.name:
                names = (function.name, function.symbol)
                rules = [rule for rule in self._overlay.rules if rule.function in names]
                for symbol in filter(None, (function.symbol, function.per_thread)):
                    yield self._export(function, symbol, rules)

    def check_numbers(self) -> None:
        mirrored = self._library.shape.numbers()
        for version, api in self._library.releases.items():
            for name, value in api.numbers().items():
                changed = mirrored.get(name, value) != value
                if changed and not self._overlay.is_renumbered(name, version):
                    self._report(f"{name} is not {mirrored[name]}", version)


def _spelled_out(rules: list[Rule], libraries: list[Library]) -> Iterator[Rule]:
    """A line for `*` is one for each function for which some release declares that symbol."""
    for rule in rules:
        found = []
        for library in libraries if rule.function == "*" else ():
            declared = {symbol for api in library.releases.values() for symbol in api.functions}
            for name in (function.name for function in library.shape.functions.values()):
                symbols = tuple(symbol.replace("*", name) for symbol in rule.symbols)
                if name and symbols and declared.issuperset(symbols):
                    found.append(replace(rule, function=name, symbols=symbols))
        yield from found or [rule]


def _strangers(libraries: list[Library], overlay: Overlay) -> Iterator[str]:
    """Lines of the overlay that name nothing, and so would silently do nothing."""
    public = [f for library in libraries for f in library.shape.functions.values() if f.name]
    names = {name for function in public for name in (function.name, function.symbol)}
    for rule in overlay.rules:
        if rule.function not in names:
            yield f"{rule.place}: the mirror has no function {rule.function}"
    records = {name.partition(" ")[2] for lib in libraries for name in lib.shape.records}
    yield from (f"'grew {name}' names no record" for name in overlay.grew.keys() - records)
    unknown = overlay.shapes.keys() - {library.name for library in libraries}
    yield from (f"'shape {name}' names no library" for name in unknown)
    apis = [api for library in libraries for api in library.releases.values()]
    symbols = {s for api in apis for f in api.functions.values() for s in (f.symbol, f.per_thread)}
    yield from (f"'since' names no symbol {name}" for name in overlay.since.keys() - symbols)


def _earlier(
    root: Path, rows: dict[str, Row], libraries: list[Library], overlay: Overlay
) -> dict[str, Earlier]:
    text = "".join(path.read_text("utf-8") for path in root.glob("src/mirror/include/*.h"))
    by_hand = set(re.findall(r"\bcuhitch_\w+_of_\d+\b", text))
    headers = declaring_headers(rows).items()
    return {
        library.name: find_earlier(
            library, overlay, tuple(n for n, h in headers if h.library == library.name), by_hand
        )
        for library in libraries
    }


def make_plan(root: Path) -> Plan:
    """Reads a source tree, and fails on any difference that its overlay leaves open."""
    folder = root / "src" / "api"
    rows = read_rows(folder)
    overlay = read_overlay(folder / "overlay.txt")
    libraries = [read_library(folder, name, overlay) for name in mirrored_rows(rows)]
    overlay.rules = list(_spelled_out(overlay.rules, libraries))
    problems = sorted(_strangers(libraries, overlay))
    exports: list[Export] = []
    for library in libraries:
        planner = _Planner(library, overlay)
        exports += planner.exports()
        planner.check_numbers()
        for problem, versions in planner.problems.items():
            problems.append(f"{library.name} {min(versions)}-{max(versions)}: {problem}")
    earlier = _earlier(root, rows, libraries, overlay)
    problems += (f"{name}: {one}" for name, e in earlier.items() for one in sorted(e.problems))
    if problems:
        advice = "explain each of these in overlay.txt, whose head lists the forms:"
        raise GeneratorError("\n  ".join([advice, *problems]))
    flat = read_flat_api(root / "include" / "cuhitch")
    by_name = {library.name: library for library in libraries}
    return Plan(rows, read_cuda(folder), by_name, overlay, exports, earlier, flat, root)
