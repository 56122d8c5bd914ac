"""The element type and the shape that a Buffer states to other libraries."""

from __future__ import annotations

import sys

from cuhitch import _checks
from cuhitch._flat import constants

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any


ELEMENTS = constants("ELEMENT")
# With a CUHITCH_ELEMENT_ number, says that the array may not be written.
READ_ONLY = 64


class DType:
    """An element type in the words of NumPy, of the struct module and of DLPack."""

    __slots__ = ("dlpack_code", "element", "format", "name", "size", "typestr")

    def __init__(self, name: str, typestr: str, struct_format: str, dlpack_code: int) -> None:
        self.name, self.typestr = name, typestr
        self.format, self.dlpack_code = struct_format, dlpack_code
        self.size, self.element = int(typestr[2:]), ELEMENTS[name]


DTYPES = (
    DType("bool", "|b1", "?", 6),
    DType("int8", "|i1", "b", 0),
    DType("int16", "<i2", "h", 0),
    DType("int32", "<i4", "i", 0),
    DType("int64", "<i8", "q", 0),
    DType("uint8", "|u1", "B", 1),
    DType("uint16", "<u2", "H", 1),
    DType("uint32", "<u4", "I", 1),
    DType("uint64", "<u8", "Q", 1),
    DType("float16", "<f2", "e", 2),
    DType("float32", "<f4", "f", 2),
    DType("float64", "<f8", "d", 2),
    # NumPy lacks this type, so its interfaces can only call it two opaque bytes.
    DType("bfloat16", "|V2", "", 4),
    DType("complex64", "<c8", "Zf", 5),
    DType("complex128", "<c16", "Zd", 5),
)
_BY_NAME = {dtype.name: dtype for dtype in DTYPES}
BY_TYPESTR = {
    order + dtype.typestr[1:]: dtype for dtype in DTYPES if dtype.format for order in ("", *"<=|")
}
_BY_FORMAT = {dtype.format: dtype for dtype in DTYPES if dtype.format}
# The ctypes of Python 3.14 have letters of their own for complex numbers.
_BY_FORMAT |= {"F": _BY_NAME["complex64"], "D": _BY_NAME["complex128"]}
# The struct module's integers whose size depends on the platform.
_KIND_OF_FORMAT = {"l": "i", "n": "i", "L": "u", "N": "u"}
BYTE = _BY_NAME["uint8"]


def dtype_named(dtype: object) -> DType:
    """Takes "float32", "f4", or a dtype of NumPy, CuPy or PyTorch."""
    name = getattr(dtype, "__name__", None) or str(dtype).removeprefix("torch.")
    if found := _BY_NAME.get(name) or BY_TYPESTR.get(name):
        return found
    raise ValueError(f"dtype must be one of {', '.join(_BY_NAME)}; not {dtype!r}")


def dtype_of(view: memoryview) -> DType | None:
    """None for what has no name here: structs, text, and numbers of the other byte order."""
    code = view.format.lstrip("@=<")
    if code in _KIND_OF_FORMAT:
        return BY_TYPESTR[f"{_KIND_OF_FORMAT[code]}{view.itemsize}"]
    return _BY_FORMAT.get(code)


def element_count(shape: Sequence[int]) -> int:
    count = 1
    for extent in shape:
        count *= extent
    return count


def c_strides(shape: Sequence[int], step: int) -> list[int]:
    return [step * element_count(shape[axis + 1 :]) for axis in range(len(shape))]


def is_c_contiguous(shape: Sequence[int], strides: Sequence[int], step: int) -> bool:
    axes = zip(shape, strides, c_strides(shape, step), strict=True)
    return 0 in shape or all(extent == 1 or stride == wanted for extent, stride, wanted in axes)


def fit_shape(shape: Any, dtype: DType, size: int) -> tuple[int, ...]:
    """The shape, checked to cover exactly `size` bytes. None stands for a flat one."""
    if shape is None:
        if size % dtype.size:
            raise ValueError(f"{size} bytes are not a whole number of {dtype.name} elements")
        return (size // dtype.size,)
    extents = [shape] if hasattr(shape, "__index__") else _checks.several(shape, "shape")
    checked = tuple(_checks.integer(extent, "an extent", 0, sys.maxsize) for extent in extents)
    needed = element_count(checked) * dtype.size
    if needed != size:
        raise ValueError(f"the shape {checked} of {dtype.name} takes {needed} bytes, not {size}")
    return checked


class Layout:
    """Contiguous elements, in C order."""

    __slots__ = ("dtype", "read_only", "shape")

    def __init__(self, dtype: DType, shape: tuple[int, ...], read_only: bool = False) -> None:
        self.dtype, self.shape, self.read_only = dtype, shape, read_only

    @staticmethod
    def of_bytes(size: int, read_only: bool = False) -> Layout:
        return Layout(BYTE, (size,), read_only)

    @staticmethod
    def of_view(view: memoryview) -> Layout:
        dtype = dtype_of(view)
        return Layout(dtype, view.shape or ()) if dtype else Layout.of_bytes(view.nbytes)

    @property
    def element(self) -> int:
        return self.dtype.element | READ_ONLY * self.read_only

    @property
    def size(self) -> int:
        return element_count(self.shape) * self.dtype.size

    def array_interface(self, address: int) -> dict[str, Any]:
        """What NumPy's array interface and CUDA's have in common."""
        return {
            "version": 3,
            "shape": self.shape,
            "typestr": self.dtype.typestr,
            "strides": None,
            "data": (address, self.read_only),
        }
