"""DLPack's capsules, read and made with ctypes."""

from __future__ import annotations

import ctypes
import gc
import sys

from cuhitch._flat import reclaimers
from cuhitch._host import python_function
from cuhitch._layout import (
    DTYPES,
    ELEMENTS,
    READ_ONLY,
    Layout,
    c_strides,
    element_count,
    is_c_contiguous,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

VERSION = (1, 0)
CPU = 1
DEVICE_TYPES = {"device": 2, "pinned": 3, "managed": 13}
_READ_ONLY = 1


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


class _Unversioned(ctypes.Structure):
    capsule_name = b"dltensor"
    flags = 0
    _fields_ = (("tensor", _Tensor), ("context", ctypes.c_void_p), ("deleter", ctypes.c_void_p))


class _Versioned(ctypes.Structure):
    capsule_name = b"dltensor_versioned"
    _fields_ = (
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("context", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", _Tensor),
    )


_new_capsule = python_function(
    "PyCapsule_New", ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
)
_is_capsule = python_function("PyCapsule_IsValid", ctypes.c_int, ctypes.py_object, ctypes.c_char_p)
_capsule_pointer = python_function(
    "PyCapsule_GetPointer", ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p
)
_DTYPES = {(dtype.dlpack_code, dtype.size * 8, 1): dtype for dtype in DTYPES}
# By DLPack's code and bits. A Buffer calls the last three bytes.
ELEMENT_TYPES = {key[:2]: dtype.element for key, dtype in _DTYPES.items()} | {
    (5, 32): ELEMENTS["complex32"],
    (10, 8): ELEMENTS["float8_e4m3"],
    (12, 8): ELEMENTS["float8_e5m2"],
}


def _managed_tensor(capsule: object) -> Any:
    for kind in (_Versioned, _Unversioned):
        if _is_capsule(capsule, kind.capsule_name):
            managed = kind.from_address(_capsule_pointer(capsule, kind.capsule_name))
            if kind is _Versioned and managed.major != VERSION[0]:
                raise BufferError(f"the array has DLPack {managed.major}, and only 1 is known")
            return managed
    raise TypeError("__dlpack__ did not give an unused DLPack capsule")


class Description:
    """Another library's array."""

    __slots__ = ("address", "element", "is_contiguous", "layout")

    def __init__(self, address: int, layout: Layout, is_contiguous: bool) -> None:
        self.address, self.layout, self.is_contiguous = address, layout, is_contiguous
        self.element = layout.element


def _describe(tensor: _Tensor, read_only: bool) -> Description:
    shape = tuple(tensor.shape[: tensor.ndim])
    if dtype := _DTYPES.get((tensor.code, tensor.bits, tensor.lanes)):
        layout = Layout(dtype, shape, read_only)
    else:
        bits = element_count(shape) * tensor.bits * tensor.lanes
        layout = Layout.of_bytes((bits + 7) // 8, read_only)
    contiguous = not tensor.strides or is_c_contiguous(shape, tensor.strides[: tensor.ndim], 1)
    found = Description((tensor.data or 0) + tensor.byte_offset, layout, contiguous)
    found.element = ELEMENT_TYPES.get((tensor.code, tensor.bits), 0) | READ_ONLY * read_only
    return found


def read(capsule: object) -> Description:
    """The capsule is left unconsumed, so the memory lives exactly as long as it does."""
    managed = _managed_tensor(capsule)
    return _describe(managed.tensor, bool(managed.flags & _READ_ONLY))


class _Table(ctypes.Structure):
    """DLPack's C exchange table, which a type offers from version 1.3 on."""

    _fields_ = (
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("unused", ctypes.c_void_p * 4),
        ("describe", ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_void_p)),
        (
            "current_stream",
            ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_int32, ctypes.c_int32, ctypes.c_void_p),
        ),
    )

    def read(self, array: object) -> tuple[Description, tuple[int, int]]:
        """Also gives the type and the index of the array's device."""
        tensor = _Tensor()
        self.describe(array, ctypes.addressof(tensor))
        return _describe(tensor, False), (tensor.device_type, tensor.device_id)

    def stream_of(self, device: tuple[int, int]) -> int:
        stream = ctypes.c_void_p()
        self.current_stream(*device, ctypes.addressof(stream))
        return stream.value or 0


def table_of(kind: type) -> _Table | None:
    capsule, name = getattr(kind, "__dlpack_c_exchange_api__", None), b"dlpack_exchange_api"
    if not _is_capsule(capsule, name):
        return None
    table = _Table.from_address(_capsule_pointer(capsule, name))
    return table if table.major == VERSION[0] and table.describe else None


# A consumer may call the deleter while an exception is in flight, or after Python has shut down,
# and a ctypes callback survives neither. So the deleter is C's time(), which overwrites the first
# word of the struct that it is given, and a sweep looks for that change.
_time = ctypes.CDLL("msvcrt")._time64 if sys.platform == "win32" else ctypes.CDLL(None).time
_DELETER = ctypes.cast(_time, ctypes.c_void_p).value


class _Export:
    """A tensor that another library may be using, and what keeps its memory alive."""

    __slots__ = ("_first_word", "_managed", "_mark", "_owner", "_unshared", "capsule")

    def __init__(self, managed: Any, owner: object) -> None:
        self._managed, self._owner = managed, owner
        self._first_word = ctypes.c_uint64.from_buffer(managed)
        self._mark = self._first_word.value
        self.capsule = _new_capsule(ctypes.addressof(managed), managed.capsule_name, None)
        self._unshared = sys.getrefcount(self.capsule)

    def is_over(self) -> bool:
        if self._first_word.value != self._mark:
            return True
        # A consumer renames the capsule.
        is_dropped = sys.getrefcount(self.capsule) <= self._unshared
        return is_dropped and bool(_is_capsule(self.capsule, self._managed.capsule_name))


class _Exports:
    """Every export that was not over at the last look."""

    _FEW = 8

    def __init__(self) -> None:
        self.has_any = False
        # Most exports end soon, so each look takes in the latest, and a few of the rest in turn.
        self._latest: list[_Export] = []
        self._rest: list[_Export] = []

    def add(self, export: _Export) -> None:
        self.sweep_some()
        self._latest.append(export)
        self.has_any = True

    def sweep_some(self, old_count: int = _FEW) -> None:
        # Each step is atomic, since any thread and any finalizer may be here too.
        try:
            for _ in range(len(self._latest)):
                if not (export := self._latest.pop(0)).is_over():
                    (self._latest if len(self._latest) < self._FEW else self._rest).append(export)
            for _ in range(min(old_count, len(self._rest))):
                if not (export := self._rest.pop(0)).is_over():
                    self._rest.append(export)
        except IndexError:
            return
        self.has_any = bool(self._latest or self._rest)

    def sweep(self) -> None:
        self.sweep_some(sys.maxsize)

    def sweep_after_full_collection(self, phase: str, info: dict[str, int]) -> None:
        if phase == "stop" and info["generation"] == 2:
            self.sweep()


exports = _Exports()
reclaimers.append(exports.sweep)
# Consumers may outlive this module at exit, and still read their structs.
python_function("Py_IncRef", None, ctypes.py_object)(exports)


def export(
    address: int, layout: Layout, device: tuple[int, int], owner: object, *, versioned: bool
) -> object:
    """A capsule whose consumer keeps `owner` alive."""
    if layout.read_only and not versioned:
        raise BufferError("the buffer is read-only, which DLPack can say only from version 1.0")
    managed: Any = _Versioned(*VERSION) if versioned else _Unversioned()
    managed.deleter, managed.flags = _DELETER, _READ_ONLY * layout.read_only
    extents = ctypes.c_int64 * len(layout.shape)
    managed.tensor = _Tensor(
        address,
        *device,
        ndim=len(layout.shape),
        code=layout.dtype.dlpack_code,
        bits=layout.dtype.size * 8,
        lanes=1,
        shape=extents(*layout.shape),
        strides=extents(*c_strides(layout.shape, 1)),
    )
    made = _Export(managed, owner)
    capsule = made.capsule
    if exports.sweep_after_full_collection not in gc.callbacks:
        gc.callbacks.append(exports.sweep_after_full_collection)
    exports.add(made)
    return capsule
