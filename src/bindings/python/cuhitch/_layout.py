"""The element type and the shape that a Buffer states to other libraries."""

from __future__ import annotations

import sys
from math import prod

from cuhitch import _checks, _flat_declarations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any


ELEMENTS = {name: row[0] for name, row in _flat_declarations.ELEMENTS.items()}
# The struct module's letter for each of NumPy's types.
_FORMATS = {"b1": "?", "f2": "e", "f4": "f", "f8": "d", "c8": "Zf", "c16": "Zd"} | {
    f"{kind}{2**power}": letter
    for kind, letters in (("i", "bhiq"), ("u", "BHIQ"))
    for power, letter in enumerate(letters)
}


class DType:
    """An element type in the words of NumPy, of the struct module and of DLPack."""

    __slots__ = ("dlpack_code", "element", "format", "name", "size", "typestr")

    def __init__(self, name: str) -> None:
        self.name = name
        self.element, self.size, self.dlpack_code, kind = _flat_declarations.ELEMENTS[name]
        # NumPy's interfaces can only call a type that it lacks opaque bytes.
        self.typestr = f"{'<' if kind and self.size > 1 else '|'}{kind or 'V'}{self.size}"
        self.format = _FORMATS.get(self.typestr[1:], "")


DTYPES = [DType(name) for name, row in _flat_declarations.ELEMENTS.items() if row[1]]
_BY_NAME = {dtype.name: dtype for dtype in DTYPES}
BY_TYPESTR = {
    order + dtype.typestr[1:]: dtype for dtype in DTYPES if dtype.format for order in ("", *"<=|")
}
_BY_FORMAT = {dtype.format: dtype for dtype in DTYPES if dtype.format}
# The ctypes of Python 3.14 have letters of their own for complex numbers.
_BY_FORMAT |= {"F": _BY_NAME["complex64"], "D": _BY_NAME["complex128"]}
# The struct module's integers whose size depends on the platform.
_KIND_OF_FORMAT = {"l": "i", "n": "i", "L": "u", "N": "u"}
# Plain bytes. Other libraries are told that they are uint8, but a kernel may take them as anything.
BYTE = DType("uint8")
BYTE.element = ELEMENTS["unknown"]
# Numbers of a type that has no name here.
OTHER = DType("uint8")
OTHER.element = ELEMENTS["other"]


def dtype_named(dtype: object) -> DType:
    """Takes "float32", "f4", or a dtype of NumPy, CuPy or PyTorch."""
    name = getattr(dtype, "__name__", None) or str(dtype).removeprefix("torch.")
    # PyTorch's and JAX's name for the first float8 ends with "fn".
    if found := _BY_NAME.get(name.removesuffix("fn")) or BY_TYPESTR.get(name):
        return found
    raise ValueError(f"dtype must be one of {', '.join(_BY_NAME)}; not {dtype!r}")


def dtype_of(view: memoryview) -> DType | None:
    """None for what has no name here: structs, text, and numbers of the other byte order."""
    code = view.format.lstrip("@=<")
    if code in _KIND_OF_FORMAT:
        return BY_TYPESTR[f"{_KIND_OF_FORMAT[code]}{view.itemsize}"]
    return _BY_FORMAT.get(code)


def c_strides(shape: Sequence[int], step: int) -> list[int]:
    return [step * prod(shape[axis + 1 :]) for axis in range(len(shape))]


def odd_strides(shape: Sequence[int], strides: Sequence[int], step: int) -> list[int] | None:
    """The strides in units of `step`, or none if they are not whole; None if they are C's."""
    axes = zip(shape, strides, c_strides(shape, step), strict=True)
    if 0 in shape or all(extent == 1 or stride == wanted for extent, stride, wanted in axes):
        return None
    return [] if any(stride % step for stride in strides) else [it // step for it in strides]


def fit_shape(shape: Any, dtype: DType, size: int) -> tuple[int, ...]:
    """The shape, checked to cover exactly `size` bytes. None stands for a flat one."""
    if shape is None:
        if size % dtype.size:
            raise ValueError(f"{size} bytes are not a whole number of {dtype.name} elements")
        return (size // dtype.size,)
    extents = [shape] if hasattr(shape, "__index__") else _checks.several(shape, "shape")
    checked = tuple(_checks.integer(extent, "an extent", 0, sys.maxsize) for extent in extents)
    needed = prod(checked) * dtype.size
    if needed != size:
        raise ValueError(f"the shape {checked} of {dtype.name} takes {needed} bytes, not {size}")
    return checked


class Layout:
    """Contiguous elements, in C order. If they are the bytes of records, those have a shape too."""

    __slots__ = ("dtype", "read_only", "records", "shape")

    def __init__(
        self,
        dtype: DType,
        shape: tuple[int, ...],
        read_only: bool = False,
        records: tuple[int, ...] = (),
    ) -> None:
        self.dtype, self.shape, self.read_only, self.records = dtype, shape, read_only, records

    @staticmethod
    def of_bytes(size: int, read_only: bool = False) -> Layout:
        return Layout(BYTE, (size,), read_only)

    @staticmethod
    def of_view(view: memoryview) -> Layout:
        # Bytes, a bytearray and a mapped file have no element type. An array of uint8 has.
        is_plain = view.format == "B" and not hasattr(view.obj, "dtype")
        dtype = BYTE if is_plain else dtype_of(view)
        # ctypes calls a union or a packed struct a byte, whatever its size.
        if dtype and dtype.size == view.itemsize:
            return Layout(dtype, view.shape or ())
        # A record may be what a pointer's type means. Big-endian numbers and long doubles are not.
        if view.format.lstrip("@=<>!Z") in tuple("hHiIlLqQefdgFDG"):
            return Layout(OTHER, (view.nbytes,))
        return Layout(BYTE, (view.nbytes,), records=view.shape or (1,))

    @property
    def size(self) -> int:
        return prod(self.shape) * self.dtype.size

    def records_in(self, offset: int, size: int) -> tuple[int, ...]:
        """The shape of the records in these bytes, or () unless they are whole ones."""
        if not self.records or size == self.size:
            return self.records
        each = self.size // prod(self.records) if self.size else 0
        return (size // each,) if each and offset % each == size % each == 0 else ()

    def array_interface(self, data: object) -> dict[str, Any]:
        """What NumPy's array interface and CUDA's have in common."""
        return {
            "version": 3,
            "shape": self.shape,
            "typestr": self.dtype.typestr,
            "strides": None,
            "data": data,
        }
