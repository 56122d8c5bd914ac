"""Kernels and their launch."""

from __future__ import annotations

import ctypes
import struct

from cuhitch import _checks
from cuhitch._arguments import PARAMETER_KINDS, Arguments, scalar_types
from cuhitch._buffer import Buffer
from cuhitch._errors import InvalidTypeError
from cuhitch._flat import (
    api,
    constants,
    function_address,
    get,
    get_struct,
    last_error,
    name_of,
    unchecked,
)
from cuhitch._resource import Record, Resource
from cuhitch._stream import Stream, as_stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, NoReturn

    from cuhitch._stream import StreamLike

_ATTRIBUTES = constants("KERNEL")
_INVALID_ARGUMENT = constants("ERROR")["invalid_argument"]
# A cuhitch_launch_config. Packing it takes a fraction of the time of filling a ctypes struct.
_CONFIG = struct.Struct("8IQ")


class Parameter(Record):
    """A kernel's parameter. The kind is such as "float", "pointer" or "unknown"."""

    __module__ = "cuhitch"

    kind: str
    size: int
    offset: int


def _extents(value: Any, name: str) -> tuple[int, ...]:
    if type(value) is int and 0 <= value <= _checks.UINT32_MAX:
        return value, 1, 1
    extents = value if isinstance(value, (tuple, list)) else (value,)
    if not 1 <= len(extents) <= 3:
        raise ValueError(f"{name} must have 1 to 3 extents, not {len(extents)}")
    return (*[_checks.integer(n, name, 0, _checks.UINT32_MAX) for n in extents], 1, 1)[:3]


def _shared_memory(size: int) -> int:
    return _checks.integer(size, "shared_memory", 0, _checks.UINT32_MAX)


class Kernel(Resource):
    """A __global__ function. Calling it queues a launch."""

    __module__ = "cuhitch"
    __slots__ = ("_device", "_name", "_parameter_kinds")
    _noun = "kernel"

    _name: str
    _device: int
    # A byte for each parameter, or none if they are not known.
    _parameter_kinds: bytes

    def __init__(self) -> None:
        raise TypeError("a Kernel comes from Program.kernel or Module.kernel")

    def __call__(
        self,
        *arguments: object,
        grid: int | Sequence[int],
        block: int | Sequence[int],
        shared_memory: int = 0,
        stream: StreamLike | None = None,
    ) -> None:
        """Queues a launch. Each argument is converted to its parameter's type, or refused."""
        queue = as_stream(stream)
        shape = _extents(grid, "grid") + _extents(block, "block")
        config = _CONFIG.pack(_CONFIG.size, *shape, _shared_memory(shared_memory), queue._handle)
        packed = Arguments(arguments, self._parameter_kinds, queue)
        count = len(arguments)
        status = unchecked.kernel_launch(self._handle, config, packed.packed, count)
        if status:
            self._raise_launch_error(status, count)
        if packed.foreign:
            packed.after_launch(self._device)
        if queue._capture is not None:
            for argument in arguments:
                if isinstance(argument, Buffer):
                    argument._keep_for_graph(queue)

    def _raise_launch_error(self, status: int, count: int) -> NoReturn:
        # To Python, a wrong count is a TypeError.
        is_count = status == _INVALID_ARGUMENT and self._parameter_count() not in (-1, count)
        raise last_error(status, "cuhitch_kernel_launch", InvalidTypeError if is_count else None)

    def _parameter_count(self) -> int:
        count: int = get(ctypes.c_int32, api.kernel_get_parameter_count, self._handle)
        return count

    def _parameter(self, index: int) -> Any:
        return get_struct("parameter_info", api.kernel_get_parameter_info, self._handle, index)

    @property
    def name(self) -> str:
        return self._name

    @property
    def native(self) -> int:
        """The function as NVIDIA's driver knows it."""
        native: int = get(ctypes.c_void_p, api.kernel_get_native, self._handle)
        return native

    _as_parameter_ = native

    @property
    def parameters(self) -> tuple[Parameter, ...] | None:
        """The parameters, or None if neither the image nor the driver tells."""
        count = self._parameter_count()
        infos = map(self._parameter, range(count))
        found = (Parameter._from_struct(i, kind=name_of(i.kind, PARAMETER_KINDS)) for i in infos)
        return None if count < 0 else tuple(found)

    def attribute(self, attribute: str | int, /) -> int:
        """An attribute, by a name such as "registers" or by NVIDIA's number."""
        number = _checks.choice_or_number(attribute, "attribute", _ATTRIBUTES)
        value: int = get(ctypes.c_int32, api.kernel_get_attribute, self._handle, number)
        return value

    def set_attribute(self, attribute: str | int, value: int, /) -> None:
        number = _checks.choice_or_number(attribute, "attribute", _ATTRIBUTES)
        api.kernel_set_attribute(self._handle, number, _checks.int32(value, "value"))

    def suggest_block_size(self, *, shared_memory: int = 0) -> tuple[int, int]:
        """The block size that fills the device best, and the least number of blocks that does."""
        block = ctypes.c_uint32()
        arguments = (self._handle, _shared_memory(shared_memory), ctypes.byref(block))
        grid = get(ctypes.c_uint32, api.kernel_suggest_block_size, *arguments)
        return block.value, grid

    def _describe(self) -> str:
        parameters = self.parameters
        words = ["..."] if parameters is None else [f"{p.kind}:{p.size}" for p in parameters]
        return f"{self._name}({', '.join(words)}) on device {self._device}"


def _fastest_kernel_type() -> type[Kernel]:
    """The extension's subclass makes the usual launches itself, and leaves the rest to Kernel."""
    try:
        from cuhitch._extension import fast_kernel_type
    except ImportError:
        return Kernel
    launch = function_address("kernel_launch")
    return fast_kernel_type(Kernel, Buffer, Stream, scalar_types, launch)


kernel_type = _fastest_kernel_type()


def adopt(handle: int, name: str, device: int) -> Kernel:
    kernel = kernel_type.__new__(kernel_type)._own(handle)
    kernel._name, kernel._device = name, device
    kinds = (kernel._parameter(index).kind for index in range(kernel._parameter_count()))
    kernel._parameter_kinds = bytes(kinds)
    return kernel
