"""The addresses of Python's own memory, taken without a copy."""

from __future__ import annotations

import ctypes

from cuhitch import _checks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias

    # An object with the buffer protocol. Before Python 3.12, NumPy's types do not declare it.
    HostData: TypeAlias = Any


def python_function(name: str, result: Any, *parameters: Any) -> Any:
    """A function of Python's C API. Those on ctypes.pythonapi share their types with everyone."""
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))


# A Py_buffer, of which only the first word, the address, is read.
_Export = ctypes.c_void_p * 10
_export = python_function(
    "PyObject_GetBuffer", ctypes.c_int, ctypes.py_object, ctypes.c_void_p, ctypes.c_int
)
_end_export = python_function("PyBuffer_Release", None, ctypes.c_void_p)
_new_bytes = python_function(
    "PyBytes_FromStringAndSize", ctypes.py_object, ctypes.c_void_p, ctypes.c_ssize_t
)
_first_byte = ctypes.c_char.from_buffer


def view_of(data: HostData, name: str, *, writable: bool = False) -> memoryview:
    """While the view lives, the memory can be neither freed nor moved."""
    try:
        view = memoryview(data)
    except TypeError:
        raise _checks.wrong_type(name, "host memory, such as bytes or an array", data) from None
    if not view.c_contiguous:
        raise ValueError(f"{name} must be contiguous, in C order: pass a contiguous copy")
    if writable and view.readonly:
        raise TypeError(f"{name} is read-only: pass a bytearray or a writable array")
    # In a struct's format, the names of the fields stand between colons.
    if "O" in view.format and "O" in "".join(view.format.split(":")[::2]):
        raise TypeError(f"{name} holds Python objects, which mean nothing to a GPU")
    return view


def image_view(image: object, name: str) -> memoryview:
    """Device code in memory. PTX may be given as text."""
    return view_of(
        image.encode("utf-8", "surrogateescape") if isinstance(image, str) else image, name
    )


def address_of(view: memoryview) -> int:
    if not view.nbytes:
        return 0
    if not view.readonly:
        return ctypes.addressof(_first_byte(view))
    export = _Export()
    _export(view, export, 0)
    address = export[0] or 0
    _end_export(export)
    return address


def unfilled_bytes(size: int) -> bytes:
    """A bytes object for C to fill before anyone else sees it."""
    made: bytes = _new_bytes(None, size)
    return made


def view_at(address: int, size: int, owner: object) -> memoryview:
    """A view of memory that stays valid for as long as `owner` lives."""
    array: Any = (ctypes.c_uint8 * size).from_address(address)
    array.owner = owner
    return memoryview(array).cast("B")
