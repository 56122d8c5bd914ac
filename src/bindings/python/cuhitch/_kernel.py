"""Kernels and their launch."""

from __future__ import annotations

import ctypes
import struct
import sys

from cuhitch import _checks, _dlpack, _frameworks, _kept, _stream
from cuhitch._arguments import PARAMETER_KINDS, Arguments, scalar_types
from cuhitch._buffer import Buffer
from cuhitch._context import DeviceScope
from cuhitch._device import Device
from cuhitch._errors import ElementTypeWarning, InvalidTypeError
from cuhitch._fast import extension
from cuhitch._flat import (
    api,
    constants,
    decode,
    function_address,
    get,
    get_struct,
    last_error,
    name_of,
    unchecked,
)
from cuhitch._launch import ArrayLaunch, throttle
from cuhitch._layout import ELEMENTS, READ_ONLY
from cuhitch._resource import Record, Resource
from cuhitch._stream import Stream, as_stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, NoReturn

    from cuhitch._stream import StreamLike

_ATTRIBUTES = constants("KERNEL")
_GO_BETWEENS = ("cuhitch.", "torch._dynamo.")
_WRONG_TYPE = constants("ERROR")["wrong_type"]
_INVALID_ARGUMENT = constants("ERROR")["invalid_argument"]
# A cuhitch_launch_config. Packing it takes a fraction of the time of filling a ctypes struct.
_CONFIG = struct.Struct("8I3Q")
_ATTRIBUTE = struct.Struct("Ii3Q")
_LAUNCH = constants("LAUNCH")
_ACCESS = constants("ACCESS")
# For each parameter, the element types that it accepts in writable arrays, and in others.
_ACCEPTED = struct.Struct("2Q")


class Parameter(Record):
    """A kernel's parameter. The kind is such as "float", "pointer" or "unknown".

    A pointer may know its element type, such as "float32", and whether it points to const.
    """

    __module__ = "cuhitch"

    kind: str
    size: int
    offset: int
    element_type: str | None
    read_only: bool


def _extents(value: Any, name: str) -> tuple[int, ...]:
    if type(value) is int and 0 <= value <= _checks.UINT32_MAX:
        return value, 1, 1
    extents = value if isinstance(value, (tuple, list)) else (value,)
    if not 1 <= len(extents) <= 3:
        raise ValueError(f"{name} must have 1 to 3 extents, not {len(extents)}")
    return (*[_checks.integer(n, name, 0, _checks.UINT32_MAX) for n in extents], 1, 1)[:3]


def _shared_memory(size: int) -> int:
    return _checks.integer(size, "shared_memory", 0, _checks.UINT32_MAX)


def _attributes(cluster: object, cooperative: object, dependent: object) -> list[bytes]:
    values = {} if cluster is None else {"cluster": _extents(cluster, "cluster")}
    for name, value in (("cooperative", cooperative), ("dependent", dependent)):
        if _checks.instance(value, name, bool):
            values[name] = (1, 0, 0)
    return [_ATTRIBUTE.pack(_ATTRIBUTE.size, _LAUNCH[name], *v) for name, v in values.items()]


def _warn(text: str) -> None:
    import warnings

    # At the line of the launch.
    level, frame = 2, sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(_GO_BETWEENS):
        level, frame = level + 1, frame.f_back
    warnings.warn(text, ElementTypeWarning, stacklevel=level)


def _restore(source: Any, name: str, device: int) -> Kernel:
    with DeviceScope(device if device < Device.count() else Device.current().index):
        kernel: Kernel = source.kernel(name)
    return kernel


class Kernel(Resource):
    """A __global__ function. Calling it queues a launch."""

    __module__ = "cuhitch"
    __slots__ = ("_accepted", "_device", "_name", "_parameter_kinds", "_source")
    _noun = "kernel"

    _name: str
    _device: int
    # A byte for each parameter, or none if they are not known.
    _parameter_kinds: bytes
    _accepted: bytes
    # The Program or Module from which to make it again.
    _source: object

    def __init__(self) -> None:
        raise TypeError("a Kernel comes from Program.kernel or Module.kernel")

    def __call__(
        self,
        *arguments: object,
        grid: int | Sequence[int],
        block: int | Sequence[int],
        shared_memory: int = 0,
        stream: StreamLike | None = None,
        cluster: int | Sequence[int] | None = None,
        cooperative: bool = False,
        dependent: bool = False,
        strided: bool = False,
    ) -> None:
        """Queues a launch. Each argument is converted to its parameter's type, or refused.

        With no stream it runs on the current stream of its PyTorch or CuPy arrays. `cluster` groups
        the blocks, `cooperative` runs them all at once, and `dependent` lets the kernel start
        before the one ahead of it has ended. With `strided`, arrays need not be contiguous.
        """
        sizes, kinds = (grid, block, shared_memory), (cluster, cooperative, dependent)
        _frameworks.untraced(Kernel._launch)(self, arguments, sizes, kinds, stream, strided)

    def _launch(
        self,
        arguments: tuple[object, ...],
        sizes: tuple[object, object, int],
        kinds: tuple[object, object, object],
        stream: StreamLike | None,
        strided: bool,
    ) -> None:
        queue, (grid, block, shared_memory) = as_stream(stream), sizes
        shape = (*_extents(grid, "grid"), *_extents(block, "block"), _shared_memory(shared_memory))
        attributes = _attributes(*kinds)
        listed = ctypes.create_string_buffer(b"".join(attributes)) if attributes else None
        packed = Arguments(arguments, self._parameter_kinds, queue, self._device)
        if not _checks.instance(strided, "strided", bool):
            for index, array in packed.foreign.items():
                array.require_contiguous(f"argument {index + 1}", ", or say strided=True")
        self._check_elements(packed.elements)
        arrays = None
        if packed.foreign:
            arrays = ArrayLaunch(packed.foreign.values(), None if stream is None else queue)
            queue = arrays.queue
        address = ctypes.addressof(listed) if listed else 0
        config = _CONFIG.pack(_CONFIG.size, *shape, queue._handle, address, len(attributes))
        if status := unchecked.kernel_launch(self._handle, config, packed.packed, len(arguments)):
            self._raise_launch_error(status, len(arguments))
        if arrays:
            arrays.finish(self._handle, self._device)

    def _check_elements(self, elements: dict[int, int]) -> None:
        for index, element in elements.items():
            if not element or index >= len(self._parameter_kinds):
                continue
            read_only, kind = divmod(element, READ_ONLY)
            if _ACCEPTED.unpack_from(self._accepted, index * _ACCEPTED.size)[read_only] >> kind & 1:
                continue
            if unchecked.kernel_check_array(self._handle, index, kind, read_only) == _WRONG_TYPE:
                _warn(decode(unchecked.last_error()).removeprefix("cuhitch_kernel_check_array: "))

    def __reduce__(self) -> Any:
        if self.closed:
            self._parameter_count()
        return _restore, (self._source, self._name, self._device)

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
        found = (
            Parameter._from_struct(
                info,
                kind=name_of(info.kind, PARAMETER_KINDS),
                element_type=name_of(info.element_type, ELEMENTS) if info.element_type else None,
                read_only=info.access == _ACCESS["read_only"],
            )
            for info in map(self._parameter, range(count))
        )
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
    if extension is None:
        return Kernel
    elements = bytes(
        _dlpack.ELEMENT_TYPES.get((code, 8 * size), 0) for code in range(16) for size in range(17)
    )
    functions = ("kernel_launch", "stream_wait_stream", "keep_for_work")
    made: type[Kernel] = extension.fast_kernel_type(
        {
            **{name: function_address(name) for name in functions},
            "Kernel": Kernel,
            "Buffer": Buffer,
            "Stream": Stream,
            "wrap_stream": Stream.wrap,
            "native_attributes": _stream.native_attributes,
            "open_captures": _stream.open_captures,
            "scalar_types": scalar_types,
            "dlpack_elements": elements,
            "array_types": _frameworks.array_types,
            "element_types": _frameworks.element_types,
            "follows_framework": _frameworks.follows_framework,
            "tensor_types": _frameworks.tensor_types,
            "torch_streams": _frameworks.torch_streams,
            "kept": _kept.objects,
            "tokens": _kept.tokens,
            "throttle": throttle,
        }
    )
    return made


kernel_type = _fastest_kernel_type()


def adopt(handle: int, name: str, device: int, source: object) -> Kernel:
    kernel = kernel_type.__new__(kernel_type)._own(handle)
    kernel._name, kernel._device, kernel._source = name, device, source
    infos = [kernel._parameter(index) for index in range(kernel._parameter_count())]
    kernel._parameter_kinds = bytes(info.kind for info in infos)
    kernel._accepted = b"".join(
        _ACCEPTED.pack(
            info.accepted_elements, info.accepted_elements * (info.access != _ACCESS["writable"])
        )
        for info in infos
    )
    return kernel
