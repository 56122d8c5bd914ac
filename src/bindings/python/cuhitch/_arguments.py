"""Says what kind of value each argument of a launch is. The library converts and checks it.

The extension reads the usual values itself, and comes here for each of the others.
"""

from __future__ import annotations

import ctypes
import struct

from cuhitch import _checks, _foreign, _frameworks, _host, _kept
from cuhitch._array import WRAPPED, Array, host_array_error
from cuhitch._buffer import Buffer
from cuhitch._flat import constants, types
from cuhitch._layout import dtype_of
from cuhitch._stream import Stream, native_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias

    from cuhitch._stream import StreamLike

    # A cuhitch_argument, and what it points to.
    Read: TypeAlias = tuple[bytes, object]

PARAMETER_KINDS = constants("PARAMETER")
CONFIG_FLAGS = constants("CONFIG")
_UNKNOWN, _STRUCT, _POINTER = (PARAMETER_KINDS[name] for name in ("unknown", "struct", "pointer"))
_KINDS = constants("ARGUMENT")
_SIGNED, _FLOAT, _BUFFER, _ARRAY = (_KINDS[name] for name in ("signed", "float", "buffer", "array"))
# The kinds of parameter that receive an array's shape.
_MDSPAN = PARAMETER_KINDS["mdspan"]
_VIEWS = PARAMETER_KINDS["span"], _MDSPAN
_SIZE = ctypes.sizeof(types["cuhitch_argument"])
# A cuhitch_argument, with each member of its union that is needed.
_pack_signed, _pack_unsigned, _pack_float = (struct.Struct(f"Ii{code}Q").pack for code in "qQd")

# NumPy's scalar types met so far, and the Python type that each stands for. The extension reads it.
scalar_types: dict[type, type] = {}


def extents(value: Any, name: str) -> tuple[int, ...]:
    if type(value) is int and 0 <= value <= _checks.UINT32_MAX:
        return value, 1, 1
    given = value if isinstance(value, (tuple, list)) else (value,)
    if not 1 <= len(given) <= 3:
        raise ValueError(f"{name} must have 1 to 3 extents, not {len(given)}")
    return (*[count(extent, name) for extent in given], 1, 1)[:3]


def count(value: object, name: str) -> int:
    return _checks.integer(value, name, 0, _checks.UINT32_MAX)


def switch(value: object, name: str) -> bool:
    return _checks.instance(value, name, bool)


def named_stream(stream: StreamLike) -> tuple[int, int]:
    """The stream and the flags for a launch's config."""
    if isinstance(stream, Stream):
        return stream._handle, 0 if stream._handle else CONFIG_FLAGS["native_stream"]
    return native_of(stream), CONFIG_FLAGS["native_stream"]


def _unsigned(kind: str, value: int, size: int = 0) -> bytes:
    return _pack_unsigned(_SIZE, _KINDS[kind], value, size)


def _number(value: Any, name: str) -> Read:
    if isinstance(value, bool):
        return _unsigned("bool", value), None
    if isinstance(value, float):
        return _pack_float(_SIZE, _KINDS["float"], value, 0), None
    number = _checks.integer(value, name, -(2**63))
    if number >= 2**63:
        return _unsigned("unsigned", number), None
    return _pack_signed(_SIZE, _KINDS["signed"], number, 0), None


def _array(array: Array, parameter: int) -> Read:
    if parameter in _VIEWS:
        array.tell_shape()
    return _pack_unsigned(_SIZE, _ARRAY, ctypes.addressof(array), 0), array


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


def _host_data(value: object, view: memoryview, name: str, parameter: int) -> Read:
    # Where the kernel does not tell what it takes, the scalar's own type decides.
    number = None if parameter in (_UNKNOWN, _STRUCT) else _scalar_in(view, name)
    if number is not None:
        if type(value).__module__ == "numpy" and not hasattr(value, "__len__"):
            scalar_types[type(value)] = type(number)
        return _number(number, name)
    is_array = view.ndim > 0 and not isinstance(value, (bytes, bytearray))
    if parameter == _POINTER or (is_array and parameter != _STRUCT):
        raise host_array_error(name, value)
    return _unsigned("bytes", _host.address_of(_host.view_of(view, name)), view.nbytes), view


def read(value: Any, name: str, parameter: int, stream: StreamLike | None) -> Read:
    """`parameter` is the kind that the kernel wants, and `stream` the one that was named."""
    if array := _frameworks.read(value, name):
        return _array(array, parameter)
    if type(value) in (int, float, bool):
        return _number(value, name)
    if isinstance(value, Buffer):
        if value._traits or parameter == _MDSPAN:
            return _array(Array.of_buffer(value._handle, value._traits, value._layout), parameter)
        return _unsigned("buffer", value._handle), None
    if value is None or isinstance(value, ctypes.c_void_p):
        return _unsigned("pointer", 0 if value is None else value.value or 0), None
    # Managed arrays may have the buffer protocol too, but are not host data.
    is_on_device = hasattr(type(value), "__cuda_array_interface__")
    if not is_on_device and (view := _exported_view(value)) is not None:
        return _host_data(value, view, name, parameter)
    if array := _foreign.read(value, name, stream):
        return _array(array, parameter)
    if isinstance(value, float) or hasattr(value, "__index__"):
        return _number(value, name)
    wanted = "a number, a Buffer, a device array, None, or the bytes of a struct"
    raise _checks.wrong_type(name, wanted, value)


def read_all(
    kernel: Any, values: tuple[Any, ...], stream: StreamLike | None
) -> tuple[bytes, dict[int, object], bool]:
    """The packed arguments, what they point to by index, and whether one may be an address."""
    packed, held, has_address, kinds = b"", {}, False, kernel._parameter_kinds
    for index, value in enumerate(values):
        kind = type(value)
        if kind is Buffer and not value._traits and _MDSPAN not in kinds:
            packed += _pack_unsigned(_SIZE, _BUFFER, value._handle, 0)
            continue
        if kind is float:
            packed += _pack_float(_SIZE, _FLOAT, value, 0)
        elif kind is int and value.bit_length() < 64:
            packed += _pack_signed(_SIZE, _SIGNED, value, 0)
        else:
            argument, held[index] = kernel._read(index, value, stream)
            packed += argument
            array = held[index]
            if value is None or (type(array) is Array and not array.flags & WRAPPED):
                continue
        has_address = has_address or kernel._carriers[index : index + 1] == b"\1"
    return packed, held, has_address


def finish(held: dict[int, object], writes: bytes) -> None:
    """After a launch, with what `read` gave by index, and which parameters may be written."""
    written = []
    for index, array in held.items():
        if type(array) is Array:
            if array.is_kept:
                _kept.keep(array.owner, array.owners)
            if array.is_tensor and writes[index]:
                written.append(array.owners[0])
    if written:
        _frameworks.version_raiser()(written)
