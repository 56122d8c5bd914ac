"""How the mirror can stand in for each symbol that a program built on NVIDIA's headers links."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from generator.c_text import arguments, export_on_stream
from generator.compatibility import Comparison
from generator.earlier import Form
from generator.model import Api, Function, Param, Record, Signature, Type, Version
from generator.plan import Plan


@dataclass(frozen=True)
class StandIn:
    """A function of the mirror to call as it is, or else the text of an adapter in C."""

    function: Function | None = None
    adapter: str = ""  # Its name is written NAME.


@dataclass
class _Call:
    """An adapter's body."""

    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)


def _pointed_record(api: Api, type_: Type) -> Record | None:
    type_ = api.resolve(type_)
    return api.records.get(type_.base) if len(type_.pointers) == 1 else None


def _keeps_sizes(old: Api, new: Api, type_: Type, seen: set[str]) -> bool:
    """Whether all that is reached through a pointer inside this type has the mirror's size."""
    record = old.records.get(old.resolve(type_).base)
    if record is None or record.name in seen:
        return True
    seen.add(record.name)
    for member in record.fields:
        held = _pointed_record(old, member.type)
        if held and held.size != new.records.get(held.name, held).size:
            return False
        if not _keeps_sizes(old, new, member.type, seen):
            return False
    return True


class Release:
    """One release of a library, beside the mirror."""

    def __init__(self, plan: Plan, library: str, version: Version) -> None:
        self._version, self._earlier = version, plan.earlier[library]
        self._old = plan.libraries[library].releases[version]
        self._new = plan.libraries[library].shape
        self._comparison = Comparison(self._old, self._new, plan.overlay.grew)
        self._renamed = plan.overlay.renamed
        public = [function for function in self._new.functions.values() if function.name]
        self._functions = {f.name: f for f in public} | {f.symbol: f for f in public}
        self._aliases = {
            rule.symbols[0]: rule.function
            for rule in plan.overlay.rules
            if rule.kind == "symbol" and rule.covers(version)
        }
        # nvJitLink's header calls each function by a symbol that names its release.
        numbered = (re.fullmatch(r"__(nvJitLink\w+?)_\d+_\d+", s) for s in self._old.functions)
        self._aliases |= {match[0]: match[1] for match in numbered if match}

    def _copies(self, old: Record, new: Record) -> Iterator[tuple[int, str, str]]:
        """The offset in the old record, the place in the mirror's, and the size."""
        if new.name not in self._earlier.members:
            yield 0, "", str(old.size)
            return
        for member in old.fields:
            if not re.fullmatch(r"reserved\d*", member.name):
                yield member.offset, f".{member.name}", f"sizeof WIDE.{member.name}"

    def _pass(self, call: _Call, old: Param, new: Type) -> bool:
        """A struct that has grown or been rearranged is copied to one of the mirror's."""
        before, now = _pointed_record(self._old, old.type), _pointed_record(self._new, new)
        is_rearranged = now and now.name in self._earlier.members
        if not is_rearranged and self._comparison.types(old.type, new):
            return False
        if not _keeps_sizes(self._old, self._new, old.type, set()):
            return False
        # cuBLASLt's descriptors are set up with the size that the caller has.
        if not (before and now) or before.size == now.size or "Opaque" in now.name:
            call.arguments.append(old.name)
            return True
        wide, is_input = f"wide_{old.name}", self._old.resolve(old.type).const
        call.before += [f"{new.base} {wide};", f"memset(&{wide}, 0, sizeof {wide});"]
        copies = [
            f"memcpy(&WIDE{place}, (const char*){old.name} + {offset}, {size});"
            if is_input
            else f"memcpy((char*){old.name} + {offset}, &WIDE{place}, {size});"
            for offset, place, size in self._copies(before, now)
        ]
        block = " ".join(copies).replace("WIDE", wide)
        if is_input:
            call.before.append(f"if ({old.name}) {{ {block} }}")
        else:
            call.after.append(f"if (code == cudaSuccess && {old.name}) {{ {block} }}")
        call.arguments.append(f"{old.name} ? &{wide} : NULL")
        return True

    def _through(
        self, old: Function, now: Function, passed: list[str], name: str
    ) -> StandIn | None:
        """`passed` holds, for each parameter of `now`, the name of one of `old`, or NULL."""
        params = {param.name: param for param in old.signature.params}
        call, declared = _Call(), {}
        for argument, new in zip(passed, now.signature.params):
            if argument == "NULL":
                call.arguments.append(argument)
            elif self._pass(call, params[argument], new.type):
                is_pointer = params[argument].type.pointers
                declared[argument] = Param(
                    argument, Type("void", pointers=(False,)) if is_pointer else new.type
                )
            else:
                return None
        if not name and call.arguments == list(params):
            return StandIn(now)
        signature = Signature(now.signature.result, tuple(declared[each] for each in params))
        calling = f"{name or export_on_stream(now)}({', '.join(call.arguments)})"
        lines = [*call.before, f"const cudaError_t code = {calling};", *call.after, "return code;"]
        return StandIn(adapter=f"{signature.declare('NAME')} {{ {' '.join(lines)} }}")

    def _form(self, old: Function) -> Form | None:
        forms = (f for f in self._earlier.forms if f.old.symbol == old.symbol)
        later = (f for f in forms if self._version < f.until and f.old.name == old.name)
        return min(later, key=lambda form: form.until, default=None)

    def stand_in(self, old: Function) -> StandIn | None:
        """A symbol that the headers no longer name may take other arguments than they say."""
        own = arguments(old.signature)
        if not old.name and old.symbol not in self._aliases:
            return None
        form = self._form(old)
        if form and form.arguments is None:
            fits = len(own) == len(form.old.signature.params)
            return self._through(old, form.old, own, form.helper) if fits else None
        if form and form.now and form.arguments:
            names = dict(zip(arguments(form.old.signature), own))
            if len(own) == len(form.old.signature.params):
                return self._through(old, form.now, [names.get(a, a) for a in form.arguments], "")
        name = self._aliases.get(old.symbol) or self._renamed.get(old.name, old.name)
        for key in (old.symbol, name, re.sub(r"_v\d+$", "", name)):
            if now := self._functions.get(key):
                fits = len(own) == len(now.signature.params)
                return self._through(old, now, own, "") if fits else None
        return None
