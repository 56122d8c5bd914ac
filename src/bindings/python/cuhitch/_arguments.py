"""Says what kind of value each argument of a launch is. The library converts and checks it."""

from __future__ import annotations

import ctypes
import struct

from cuhitch import _checks, _foreign, _host
from cuhitch._buffer import Buffer
from cuhitch._flat import constants, types
from cuhitch._layout import dtype_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from cuhitch._foreign import ForeignArray
    from cuhitch._stream import Stream

PARAMETER_KINDS = constants("PARAMETER")
_UNKNOWN, _STRUCT, _POINTER = (PARAMETER_KINDS[name] for name in ("unknown", "struct", "pointer"))
_KINDS = constants("ARGUMENT")
_BUFFER, _FLOAT, _SIGNED = (_KINDS[name] for name in ("buffer", "float", "signed"))
_SIZE = ctypes.sizeof(types["cuhitch_argument"])
# A cuhitch_argument, with each member of its union that is needed.
_pack_signed, _pack_unsigned, _pack_float = (struct.Struct(f"Ii{code}Q").pack for code in "qQd")

# NumPy's scalar types met so far, and the Python type that each stands for. The extension reads it.
scalar_types: dict[type, type] = {}


def _unsigned(kind: str, value: int, size: int = 0) -> bytes:
    return _pack_unsigned(_SIZE, _KINDS[kind], value, size)


def _number(value: Any, name: str) -> bytes:
    if isinstance(value, bool):
        return _unsigned("bool", value)
    if isinstance(value, float):
        return _pack_float(_SIZE, _FLOAT, value, 0)
    number = _checks.integer(value, name, -(2**63))
    if number >= 2**63:
        return _unsigned("unsigned", number)
    return _pack_signed(_SIZE, _SIGNED, number, 0)


def _scalar_in(view: memoryview, name: str) -> bool | int | float | None:
    if view.ndim:
        return None
    # Taken as plain bytes, these could have the right size and would give another number.
    if view.format.lstrip("@=<").startswith(("Z", "F", "D", "G", ">", "!")):
        raise TypeError(f"{name} is complex or big-endian; pass an int or a float")
    if (dtype := dtype_of(view)) is None:
        return None
    number: bool | int | float = struct.unpack(dtype.format, view)[0]
    return number


def _exported_view(value: Any) -> memoryview | None:
    try:
        return memoryview(value)
    except (TypeError, ValueError, BufferError):
        return None


class Arguments:
    """An array of cuhitch_argument, and what must stay alive while it is used."""

    __slots__ = ("_device", "_stream", "_views", "elements", "foreign", "packed")

    def __init__(
        self, values: Sequence[Any], parameter_kinds: bytes, stream: Stream, device: int
    ) -> None:
        self._stream, self._device = stream, device
        self._views: list[memoryview] = []
        # These two are by the argument's index.
        self.foreign: dict[int, ForeignArray] = {}
        self.elements: dict[int, int] = {}
        self.packed = b""
        for index, value in enumerate(values):
            kind = type(value)
            if isinstance(value, Buffer):
                self.elements[index] = value._element
                self.packed += _pack_unsigned(_SIZE, _BUFFER, value._handle, 0)
            elif kind is float:
                self.packed += _pack_float(_SIZE, _FLOAT, value, 0)
            elif kind is int and -(2**63) <= value < 2**63:
                self.packed += _pack_signed(_SIZE, _SIGNED, value, 0)
            else:
                parameter = parameter_kinds[index] if index < len(parameter_kinds) else _UNKNOWN
                self.packed += self._pack(value, index, parameter)

    def _pack(self, value: Any, index: int, parameter: int) -> bytes:
        name = f"argument {index + 1}"
        if type(value) in (int, bool):
            return _number(value, name)
        if value is None:
            return _unsigned("pointer", 0)
        if isinstance(value, ctypes.c_void_p):
            return _unsigned("pointer", value.value or 0)
        # CuPy's managed arrays have the buffer protocol too, but are not host data.
        is_on_device = hasattr(type(value), "__cuda_array_interface__")
        if not is_on_device and (view := _exported_view(value)) is not None:
            return self._pack_host(value, view, name, parameter)
        return self._pack_other(value, index, name)

    def _pack_host(self, value: object, view: memoryview, name: str, parameter: int) -> bytes:
        # Where the kernel does not tell what it takes, the scalar's own type decides.
        number = None if parameter in (_UNKNOWN, _STRUCT) else _scalar_in(view, name)
        if number is not None:
            if type(value).__module__ == "numpy" and not hasattr(value, "__len__"):
                scalar_types[type(value)] = type(number)
            return _number(number, name)
        is_array = view.ndim > 0 and not isinstance(value, (bytes, bytearray))
        if parameter == _POINTER or (is_array and parameter != _STRUCT):
            raise _foreign.host_array_error(name, value)
        self._views.append(_host.view_of(view, name))
        return _unsigned("bytes", _host.address_of(view), view.nbytes)

    def _pack_other(self, value: object, index: int, name: str) -> bytes:
        if array := _foreign.borrow(value, name, self._stream, self._device):
            self.foreign[index], self.elements[index] = array, array.found.element
            return _unsigned("pointer", array.found.address if array.found.layout.size else 0)
        if isinstance(value, float) or hasattr(value, "__index__"):
            return _number(value, name)
        wanted = "a number, a Buffer, a device array, None, or the bytes of a struct"
        raise _checks.wrong_type(name, wanted, value)
