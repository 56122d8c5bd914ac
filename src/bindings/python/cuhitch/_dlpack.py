"""DLPack's capsules, read and made with ctypes."""

from __future__ import annotations

import ctypes
from math import prod

from cuhitch import _checks
from cuhitch._flat import api, constants, get
from cuhitch._host import python_function
from cuhitch._layout import DTYPES, OTHER, Layout, odd_strides

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

VERSION = (1, 0)
CPU = 1
DEVICE_TYPES = {"device": 2, "pinned": 3, "managed": 13}
_FLAGS = constants("DLPACK")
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
_DESTRUCTOR = get(ctypes.c_void_p, api.dlpack_get_capsule_destructor, _is_capsule, _capsule_pointer)
_DTYPES = {(dtype.dlpack_code, dtype.size * 8): dtype for dtype in DTYPES}
# A capsule refers to its name, and may outlive this module at exit.
python_function("Py_IncRef", None, ctypes.py_object)(
    (_Versioned.capsule_name, _Unversioned.capsule_name)
)


def _managed_tensor(capsule: object) -> Any:
    for kind in (_Versioned, _Unversioned):
        if _is_capsule(capsule, kind.capsule_name):
            managed = kind.from_address(_capsule_pointer(capsule, kind.capsule_name))
            if kind is _Versioned and managed.major != VERSION[0]:
                raise BufferError(f"the array has DLPack {managed.major}, and only 1 is known")
            return managed
    raise TypeError("__dlpack__ did not give an unused DLPack capsule")


def read(capsule: object) -> tuple[int, Layout, tuple[tuple[int, ...], list[int] | None]]:
    """The address, the layout, and the axes of an Array.

    The capsule is left unconsumed, so the memory lives exactly as long as it does.
    """
    managed = _managed_tensor(capsule)
    tensor, read_only = managed.tensor, bool(managed.flags & _READ_ONLY)
    shape = tuple(tensor.shape[: tensor.ndim])
    if dtype := _DTYPES.get((tensor.code, tensor.bits)):
        layout = Layout(dtype, shape + (tensor.lanes,) * (tensor.lanes > 1), read_only)
    else:
        bits = prod(shape) * tensor.bits * tensor.lanes
        layout = Layout(OTHER, ((bits + 7) // 8,), read_only)
    strides = odd_strides(shape, tensor.strides[: tensor.ndim], 1) if tensor.strides else None
    if dtype and tensor.lanes > 1:
        shape, strides = layout.shape, strides and [*(it * tensor.lanes for it in strides), 1]
    return tensor.data + tensor.byte_offset if tensor.data else 0, layout, (shape, strides)


def table_of(kind: type) -> int:
    """The address of the C exchange table, which a type offers from DLPack 1.3 on; or 0."""
    capsule, name = getattr(kind, "__dlpack_c_exchange_api__", None), b"dlpack_exchange_api"
    address: int = _capsule_pointer(capsule, name) if _is_capsule(capsule, name) else 0
    return address if address and ctypes.c_uint32.from_address(address).value == VERSION[0] else 0


def export(handle: int, layout: Layout, *, cpu: bool, versioned: bool) -> object:
    """A capsule whose consumer keeps the buffer's memory alive."""
    if layout.read_only and not versioned:
        raise BufferError("the buffer is read-only, which DLPack can say only from version 1.0")
    flags = _checks.flags(_FLAGS, read_only=layout.read_only, unversioned=not versioned, cpu=cpu)
    shape = (ctypes.c_int64 * len(layout.shape))(*layout.shape)
    element = _DTYPES[layout.dtype.dlpack_code, layout.dtype.size * 8].element
    arguments = (handle, element, shape, len(shape), flags)
    tensor = get(ctypes.c_void_p, api.buffer_export_dlpack, *arguments)
    name = (_Versioned if versioned else _Unversioned).capsule_name
    return _new_capsule(tensor, name, _DESTRUCTOR)
