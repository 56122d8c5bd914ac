"""An array as the library takes it, and what Python knows of it besides."""

from __future__ import annotations

import ctypes

from cuhitch import _checks, _kept
from cuhitch._flat import constants, types

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from cuhitch._layout import Layout

HOMES = constants("HOME")
READ_ONLY, STRIDED, WRAPPED = (constants("ARRAY")[it] for it in ("read_only", "strided", "wrapped"))
# A Buffer's traits are one number, which the extension reads too. Its first byte has the flags
# above, the second the CUHITCH_ELEMENT_ number, and the third whether it holds records.
FLAGS, ELEMENT, RECORDS = 0xFF, 0xFF00, 0x10000
# For an array whose device the driver must tell.
ANY_DEVICE = -1
_Struct: Any = types["cuhitch_array"]
_SIZE = ctypes.sizeof(_Struct)


class Array(_Struct):  # type: ignore[misc]
    """A cuhitch_array. Its memory stays valid while its owners live, the array itself first."""

    __slots__ = ("axes", "is_tensor", "layout", "numbers", "owners")

    # The array's own shape, and its strides in elements if it has gaps or another order than C's.
    axes: tuple[Sequence[int], Sequence[int] | None]
    is_tensor: bool
    layout: Layout
    numbers: object
    owners: tuple[Any, ...]

    @staticmethod
    def of_buffer(handle: int, traits: int, layout: Layout) -> Array:
        array = Array(_SIZE, layout.dtype.element, traits & FLAGS, 0, handle)
        array.axes, array.is_tensor = (layout.records or layout.shape, None), False
        return array

    @staticmethod
    def foreign(
        owners: tuple[object, ...],
        layout: Layout,
        axes: tuple[Sequence[int], Sequence[int] | None],
        place: tuple[int, int],
        home: tuple[int, int],
    ) -> Array:
        """`place` is a device and an address, and `home` a kind and a native stream."""
        flags = READ_ONLY * layout.read_only + STRIDED * (axes[1] is not None)
        (device, address), (kind, stream), token = place, home, next(_kept.tokens)
        element, size = layout.dtype.element, layout.size
        array = Array(_SIZE, element, flags, device, 0, address, size, stream, token, kind)
        array.owners, array.layout, array.is_tensor = owners, layout, False
        array.axes = axes
        return array

    def tell_shape(self) -> None:
        """Only a span or an mdspan needs it."""
        shape, strides = self.axes
        numbers = (ctypes.c_int64 * (2 * len(shape)))(*shape, *(strides or ()))
        flat: Any = self
        self.numbers, flat.rank, flat.shape = numbers, len(shape), ctypes.addressof(numbers)
        if strides:
            flat.strides = flat.shape + ctypes.sizeof(numbers) // 2


def host_array_error(name: str, value: object) -> TypeError:
    return TypeError(
        f"{name} is a {_checks.type_name(type(value))} in host memory, which a GPU cannot use: "
        "copy it with Buffer.from_host, or pin it with Buffer.register"
    )
