"""The mirror: NVIDIA's own functions, constants and structs, in the shape of CUDA 13.

Functions return their status, as in C, and `check` turns a failure into an exception. Each name is
attached when it is first used.
"""

from __future__ import annotations

import ctypes as _ctypes

from cuhitch import _errors, _flat
from cuhitch import _mirror_declarations as _mirror
from cuhitch._checks import type_name as _type_name
from cuhitch._declarations import Types as _Types

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_types = _Types(_mirror.RECORDS)


class _Failure(int):
    """A status other than success. It knows its call, since the libraries' numbers overlap."""

    function: str
    domain: str
    # Why the function could not be called at all, if that is the failure.
    absence: str


class _Pointer:
    """A pointer parameter: as c_void_p, but it takes a struct, and takes no text."""

    @staticmethod
    def from_param(value: Any) -> Any:
        if isinstance(value, str):
            raise TypeError
        if isinstance(value, (_ctypes.Structure, _ctypes.Union)):
            return _ctypes.byref(value)
        return _ctypes.c_void_p.from_param(value)


class _Text:
    """A `const char*` parameter, which also takes a str."""

    @staticmethod
    def from_param(value: Any) -> Any:
        return _ctypes.c_char_p.from_param(value.encode() if isinstance(value, str) else value)


_PARAMETER_TYPES: dict[object, type] = {"c_void_p": _Pointer, "c_char_p": _Text}


def _require_fit(function: str, declaration: str, kind: Any, value: int) -> None:
    """ctypes would cut it short. As in C, the bits of either sign will do."""
    bits = 8 * _ctypes.sizeof(kind)
    if not -(1 << bits - 1) <= value < 1 << bits:
        raise ValueError(f"{value} does not fit `{declaration}` of {function}, of {bits} bits")


def _failure(code: int, function: str, domain: str) -> _Failure:
    failure = _Failure(code)
    failure.function, failure.domain, failure.absence = function, domain, ""
    if not _flat.unchecked.has_function(function.encode()):
        failure.absence = _flat.decode(_flat.unchecked.last_error())
    return failure


def _wrong_argument(
    function: str, declarations: list[str], arguments: tuple[object, ...], error: Exception
) -> TypeError:
    # ctypes says "argument 2: TypeError: ...", in the words of its own types.
    number = int(str(error).split()[1].rstrip(":"))
    subject = f"argument {number} of {function}, `{declarations[number - 1]}`,"
    return TypeError(f"{subject} cannot take the {_type_name(type(arguments[number - 1]))} given")


def _attach(name: str) -> Callable[..., Any]:
    export, domain = _mirror.EXPORTS[name]
    result, *parameters = _mirror.FUNCTIONS[name]
    function: Any = _flat.library[export]
    function.restype = _types[result]
    function.argtypes = [_PARAMETER_TYPES.get(kind) or _types[kind] for kind in parameters]
    returned, *described = _mirror.PROTOTYPES[name].split(";")
    declarations = dict(entry.split(":", 1) for entry in described)
    prototype = f"{returned} {name}({', '.join(declarations.values()) or 'void'})"
    count = len(parameters)
    integers = [
        (index, declaration, _types[kind])
        for index, (kind, declaration) in enumerate(
            zip(parameters, declarations.values(), strict=True)
        )
        if str(kind).startswith("c_") and kind not in ("c_float", "c_double")
    ]
    _flat.share_sys_path()

    def call(*arguments: Any) -> Any:
        # ctypes lets surplus arguments pass, and has an exception of its own for a wrong type.
        if len(arguments) != count:
            raise TypeError(f"{name} takes {count} arguments, not {len(arguments)}: {prototype}")
        for index, declaration, kind in integers:
            if hasattr(type(arguments[index]), "__index__"):
                _require_fit(name, declaration, kind, arguments[index].__index__())
        try:
            value = function(*arguments)
        except _ctypes.ArgumentError as error:
            for argument in arguments:
                # Raises if it is one of this package's objects, and closed.
                getattr(argument, "_as_parameter_", None)
            raise _wrong_argument(name, [*declarations.values()], arguments, error) from None
        return _failure(value, name, domain) if value and domain else value

    call.__name__ = call.__qualname__ = name
    call.__doc__ = prototype
    # Unlike __signature__, this needs no import of `inspect`, which is slow.
    vars(call)["__text_signature__"] = f"({', '.join([*declarations, '/']) if count else ''})"
    return call


def check(status: int) -> None:
    """Raises cuhitch.Error unless the status, as a function of this module returned it, is 0."""
    if isinstance(status, _Failure):
        whole = _flat.unchecked.status_make(_flat.DOMAINS[status.domain], status)
        kind = _errors.NotAvailableError if status.absence else None
        raise _flat.error_for(whole, status.function, status.absence, kind)
    if type(status) is not int or status != 0:
        raise TypeError(f"check takes the result of a call that returns a status, not {status!r}")


def _declared(name: str) -> Any:
    if name in _mirror.EXPORTS:
        return _attach(name)
    if name in _mirror.CONSTANTS:
        return _mirror.CONSTANTS[name]
    if name in _mirror.RECORDS:
        return _types[name]
    if name in _mirror.ALIASES:
        return _types[_mirror.ALIASES[name]]
    if name in _mirror.CALLBACKS:
        return _ctypes.CFUNCTYPE(*(_types[kind] for kind in _mirror.CALLBACKS[name]))
    raise AttributeError(f"the mirror has no function, constant or type named {name!r}")


def __getattr__(name: str) -> Any:
    return globals().setdefault(name, _declared(name))


def __dir__() -> list[str]:
    names = {*_mirror.EXPORTS, *_mirror.CONSTANTS, *_mirror.ALIASES, *_mirror.CALLBACKS, "check"}
    return sorted(names.union(filter(str.isidentifier, _mirror.RECORDS)))
