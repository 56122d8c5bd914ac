"""The part of a header that serves source written for an earlier release.

Each old form of a function is a static function that calls today's. With CUHITCH_SOURCE_VERSION the
usual name stands for that form. Without it, a macro sends each call to the form that its arguments
fit, and leaves a call of today's form as it is.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from generator.c_text import arguments, export_on_stream, parameters, record_text
from generator.earlier import Form, is_same_parameter
from generator.model import SCALAR_SIZES, Api, Function, GeneratorError, Param, Record, Type
from generator.plan import PREFIX, Plan

_MOST_ARGUMENTS = 20  # As CUHITCH_MIRROR_BY_COUNT has it.


def _function(name: str, like: Function, call: str) -> str:
    head = f"CUHITCH_MIRROR_INLINE {like.signature.result} {name}({parameters(like.signature)})"
    return f"{head} {{ return {call}; }}" if call else f"{head};"


def _helper(form: Form) -> str:
    if form.now is None or form.arguments is None:
        return _function(form.helper, form.old, "")
    call = f"{export_on_stream(form.now)}({', '.join(form.arguments)})"
    return _function(form.helper, form.old, call)


def _under_its_symbol(form: Form) -> str:
    call = f"{form.helper}({', '.join(arguments(form.old.signature))})"
    return _function(form.old.symbol, form.old, call)


def _for_a_source_version(name: str, forms: list[Form]) -> Iterator[str]:
    for index, form in enumerate(forms):
        yield f"#{'elif' if index else 'if'} CUHITCH_MIRROR_SOURCE < {form.until.number}"
        yield f"#undef {name}"
        is_plain = form.old.symbol == name
        yield _under_its_symbol(form) if is_plain else f"#define {name} {form.old.symbol}"
    yield "#endif"


def _counts(function: Function) -> range:
    """How many arguments C++ may give it."""
    params = function.signature.params
    return range(sum(not param.default for param in params), len(params) + 1)


def _first_difference(api: Api, old: Function, now: Function) -> int:
    pairs = enumerate(zip(old.signature.params, now.signature.params))
    differing = (index for index, pair in pairs if not is_same_parameter(api, *pair, {}))
    return next(differing, min(len(old.signature.params), len(now.signature.params)))


def _picker(name: str, choices: dict[int, str]) -> str:
    slots = ", ".join(choices.get(count, "now") for count in range(_MOST_ARGUMENTS, 0, -1))
    chosen = f"CUHITCH_MIRROR_BY_COUNT((__VA_ARGS__, {slots}, ~))"
    return f"#define CUHITCH_PICK_{name}(now, ...) {chosen}(__VA_ARGS__)"


def _second_choice(form: Form, start: int, either: str) -> str:
    """An overload that loses wherever today's form fits too."""

    def weakened(index: int, param: Param) -> Param:
        if index < start or param.type.pointers or param.type.base not in SCALAR_SIZES:
            return param
        return replace(param, type=Type(f"cuhitch_second_choice<{param.type}>"))

    old = form.old.signature
    signature = replace(old, params=tuple(weakened(*pair) for pair in enumerate(old.params)))
    call = f"{form.helper}({', '.join(arguments(old))})"
    return (
        f"template <class = void> {_function(either, replace(form.old, signature=signature), call)}"
    )


def _pick_in_cxx(api: Api, now: Function, forms: list[Form]) -> Iterator[str]:
    either = f"cuhitch_either_{now.name}"
    choices: dict[int, str] = {}
    for form in forms:
        start = _first_difference(api, form.old, now)
        shared = [count for count in _counts(form.old) if count in _counts(now) and count > start]
        choices |= {count: form.helper for count in _counts(form.old) if count not in _counts(now)}
        choices |= dict.fromkeys(shared, either)
        if shared:
            call = f"{export_on_stream(now)}({', '.join(arguments(now.signature))})"
            yield from (_function(either, now, call), _second_choice(form, start, either))
    yield _picker(now.name, choices)


def _pick_in_c(api: Api, now: Function, forms: list[Form]) -> Iterator[str]:
    choices = {}
    for form in forms:
        count, start = len(form.old.signature.params), _first_difference(api, form.old, now)
        if count != len(now.signature.params):
            choices[count] = form.helper
        elif start < count:
            choices[count] = f"cuhitch_either_{now.name}"
            names, telling = ", ".join(arguments(now.signature)), now.signature.params[start]
            ways = f"{telling.name}, {telling.type}, {export_on_stream(now)}, {form.helper}"
            yield f"#define {choices[count]}({names}) CUHITCH_MIRROR_BY_TYPE({ways})({names})"
    yield _picker(now.name, choices)


def _for_either_form(api: Api, now: Function, forms: list[Form]) -> Iterator[str]:
    yield from ("#ifdef __cplusplus", *_pick_in_cxx(api, now, forms))
    yield from ("#else", *_pick_in_c(api, now, forms), "#endif")
    for mode, prefix in (("#if CUHITCH_MIRROR_RENAMES", PREFIX), ("#else", "")):
        yield mode
        for stream, symbol in (
            ("#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM", now.per_thread or now.symbol),
            ("#else", now.symbol),
        ):
            yield stream
            name = prefix + symbol
            yield f"#define {name}(...) CUHITCH_PICK_{now.name}({name}, __VA_ARGS__)"
        yield "#endif"
    yield "#endif"


def _differs(api: Api, old: Function, now: Function) -> bool:
    longest = max(len(old.signature.params), len(now.signature.params))
    return _first_difference(api, old, now) < longest


class EarlierSource:
    """For one header."""

    def __init__(self, plan: Plan, library: str, header: str) -> None:
        self._api, self._header = plan.libraries[library].shape, header
        self._earlier, self._advice = plan.earlier[library], plan.overlay.retired
        self._is_cudas = plan.rows[library].is_core
        forms = (form for form in self._earlier.forms if form.old.header == header)
        self._forms = list({form.helper: form for form in forms}.values())
        # Only CUDA's own releases are those that CUHITCH_SOURCE_VERSION names.
        self._by_name: dict[str, list[Form]] = {}
        for form in self._forms if self._is_cudas else ():
            if form.now and form.now.name == form.old.name:
                self._by_name.setdefault(form.old.name, []).append(form)

    def takes_name_until(self, symbol: str) -> int:
        """Below this CUHITCH_SOURCE_VERSION, an old form has that name; 0 if none has."""
        return max((form.until.number for form in self._by_name.get(symbol, ())), default=0)

    def record(self, record: Record) -> str:
        """Members that it has lost lie in its spare bytes, so that its layout is the same."""
        text = record_text(self._api, record)
        lost = self._earlier.members.get(record.name)
        if not lost or not self._is_cudas:
            return text
        spare = record.fields[-1]
        if spare.name != "reserved" or any(m.type != Type(spare.type.base) for m in lost.values()):
            raise GeneratorError(f"{record.name} has no room for {', '.join(lost)}")
        fewer = replace(spare.type, dims=(spare.type.dims[0] - len(lost),))
        members = [fewer.declare(spare.name), *(m.type.declare(m.name) for m in lost.values())]
        today = f"  {spare.type.declare(spare.name)};\n"
        then = "".join(f"  {member};\n" for member in members)
        return text.replace(
            today, f"#if CUHITCH_MIRROR_SOURCE < 13000\n{then}#else\n{today}#endif\n"
        )

    def _names(self) -> Iterator[str]:
        for macro in self._earlier.macros.values():
            if macro.header == self._header:
                yield f"#define {macro.name} {macro.expression}"
        for name, header in self._earlier.retired.items():
            if header == self._header:
                message = f'\\"{name} is not in cuhitch: {self._advice[name]}\\"'
                yield f'#define {name} CUHITCH_MIRROR_REFUSE("GCC error {message}", {name})'

    def lines(self) -> Iterator[str]:
        yield from ("#if CUHITCH_MIRROR_HAS_EARLIER", *self._names(), *map(_helper, self._forms))
        public = [function for function in self._api.functions.values() if function.name]
        taken = {word for function in public for word in (function.name, function.symbol)}
        by_symbol = {form.old.symbol: form for form in self._forms}
        yield from (_under_its_symbol(by_symbol[s]) for s in by_symbol if s not in taken)
        for name, forms in self._by_name.items():
            yield from _for_a_source_version(name, forms)
        yield "#if CUHITCH_MIRROR_TAKES_EITHER"
        for forms in self._by_name.values():
            now = forms[0].now
            if now and (others := [form for form in forms if _differs(self._api, form.old, now)]):
                yield from _for_either_form(self._api, now, others)
        yield from ("#endif", "#endif")
