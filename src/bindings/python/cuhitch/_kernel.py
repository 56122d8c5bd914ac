"""Kernels and their launch."""

from __future__ import annotations

import ctypes
import struct

from cuhitch import _arguments, _checks, _frameworks, _identity, _kept, _stream
from cuhitch._arguments import CONFIG_FLAGS, PARAMETER_KINDS, count, extents, switch
from cuhitch._device import Device
from cuhitch._errors import InvalidTypeError
from cuhitch._fast import extension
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
from cuhitch._layout import DTYPES, ELEMENTS
from cuhitch._resource import Record, Resource

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, NoReturn

    from cuhitch._stream import StreamLike

_ATTRIBUTES = constants("KERNEL")
_INVALID_ARGUMENT = constants("ERROR")["invalid_argument"]
# A cuhitch_launch_config. Packing it takes a fraction of the time of filling a ctypes struct.
_CONFIG = struct.Struct("8I7Q")
_ATTRIBUTE = struct.Struct("Ii3Q")
_LAUNCH = constants("LAUNCH")
_ACCESS = constants("ACCESS")
_BARE_NUMBERS, _STRIDED = CONFIG_FLAGS["bare_numbers"], CONFIG_FLAGS["strided"]


class Parameter(Record):
    """A kernel's parameter. The kind is such as "float", "pointer", "span" or "mdspan".

    Those last three may know their element type, such as "float32", and whether it is const. A span
    or an mdspan that takes arrays has a rank, and the layout "right", "left" or "stride".
    """

    __module__ = "cuhitch"

    kind: str
    size: int
    offset: int
    element_type: str | None
    read_only: bool
    layout: str | None
    rank: int | None

    @classmethod
    def _of(cls, info: Any) -> Parameter:
        return cls._from_struct(
            info,
            kind=name_of(info.kind, PARAMETER_KINDS),
            element_type=name_of(info.element_type, ELEMENTS) if info.element_type else None,
            read_only=info.access == _ACCESS["read_only"],
            layout=name_of(info.layout, constants("LAYOUT")) if info.layout else None,
            rank=info.rank if info.layout else None,
        )


def _attributes(cluster: object, cooperative: object, dependent: object) -> list[bytes]:
    values = {} if cluster is None else {"cluster": extents(cluster, "cluster")}
    for name, value in (("cooperative", cooperative), ("dependent", dependent)):
        if value is not False and switch(value, name):
            values[name] = (1, 0, 0)
    return [_ATTRIBUTE.pack(_ATTRIBUTE.size, _LAUNCH[name], *v) for name, v in values.items()]


def _restore(
    source: Any,
    name: str,
    device: int,
    signature: str | None = None,
    attributes: Sequence[tuple[int, int]] = (),
) -> Kernel:
    """Pickles hold this function's name."""
    device = device if device < Device.count() else Device.current().index
    kernel: Kernel = source._kernel_on(device, name, signature)
    for attribute, value in attributes:
        kernel.set_attribute(attribute, value)
    return kernel


class Kernel(Resource):
    """A __global__ function. Calling it queues a launch."""

    __module__ = "cuhitch"
    __slots__ = (
        "_attributes",
        "_carriers",
        "_device",
        "_name",
        "_parameter_kinds",
        "_signature",
        "_source",
        "_token",
        "_writes",
    )
    _noun = "kernel"

    _name: str
    _device: int
    # These have a byte for each parameter: its kind, whether it may hold an address, and whether
    # the kernel may write through it.
    _parameter_kinds: bytes
    _carriers: bytes
    _writes: bytes
    # What a copy is made from.
    _source: Any
    _signature: str | None
    _attributes: dict[int, int]
    # The handle as text, which torch.compile never takes for a number that may vary.
    _token: str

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
        if _frameworks.may_be_traced():
            from cuhitch.torch import record

            if record(self, arguments, (*sizes, *kinds, strided, stream)):
                return
        _frameworks.untraced(Kernel._launch)(self, arguments, sizes, kinds, stream, strided)

    def _launch(
        self,
        arguments: tuple[object, ...],
        sizes: tuple[object, object, object],
        kinds: tuple[object, object, object],
        stream: StreamLike | None,
        strided: bool,
    ) -> None:
        grid, block, shared = sizes
        if type(shared) is not int or shared:
            shared = count(shared, "shared_memory")
        shape = (*extents(grid, "grid"), *extents(block, "block"), shared)
        is_plain = kinds[0] is None and kinds[1] is kinds[2] is False
        attributes = [] if is_plain else _attributes(*kinds)
        queue, flags = (0, 0) if stream is None else _arguments.named_stream(stream)
        flags += _BARE_NUMBERS + (strided is not False and switch(strided, "strided")) * _STRIDED
        packed, held, has_address = _arguments.read_all(self, arguments, stream)
        streams = _frameworks.current_streams(self._device) if has_address or stream is None else []
        start = middle = 0
        if attributes or streams:
            lists = b"".join([*attributes, struct.pack(f"{len(streams)}P", *streams)])
            listed = ctypes.create_string_buffer(lists)
            start = ctypes.addressof(listed)
            middle = start + len(attributes) * _ATTRIBUTE.size
        rest = queue, start, len(attributes), flags, _kept.KEEPER, middle, len(streams)
        config = _CONFIG.pack(_CONFIG.size, *shape, *rest)
        try:
            status = unchecked.kernel_launch(self._handle, config, packed, len(arguments))
        except BaseException:
            # A signal's handler runs as the call returns, when the kernel has been queued.
            _arguments.finish(held, self._writes)
            raise
        if status:
            self._raise_launch_error(status, len(arguments))
        if held:
            _arguments.finish(held, self._writes)

    def _read(self, index: int, value: object, stream: StreamLike | None) -> _arguments.Read:
        kinds = self._parameter_kinds
        kind = kinds[index] if index < len(kinds) else PARAMETER_KINDS["unknown"]
        return _arguments.read(value, f"argument {index + 1} of {self._name}", kind, stream)

    def __reduce__(self) -> Any:
        if self.closed:
            self._parameter_count()
        attributes = [*self._attributes.items()]
        return _restore, (self._source, self._name, self._device, self._signature, attributes)

    def _raise_launch_error(self, status: int, given: int) -> NoReturn:
        # To Python, a wrong count is a TypeError.
        is_count = status == _INVALID_ARGUMENT and self._parameter_count() not in (-1, given)
        raise last_error(status, "cuhitch_kernel_launch", InvalidTypeError if is_count else None)

    def _parameter_count(self) -> int:
        known: int = get(ctypes.c_int32, api.kernel_get_parameter_count, self._handle)
        return known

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
        known = self._parameter_count()
        found = (Parameter._of(self._parameter(index)) for index in range(known))
        return None if known < 0 else tuple(found)

    def attribute(self, attribute: str | int, /) -> int:
        """An attribute, by a name such as "registers" or by NVIDIA's number."""
        number = _checks.choice_or_number(attribute, "attribute", _ATTRIBUTES)
        value: int = get(ctypes.c_int32, api.kernel_get_attribute, self._handle, number)
        return value

    def set_attribute(self, attribute: str | int, value: int, /) -> None:
        number = _checks.choice_or_number(attribute, "attribute", _ATTRIBUTES)
        api.kernel_set_attribute(self._handle, number, _checks.int32(value, "value"))
        self._attributes[number] = value

    def suggest_block_size(self, *, shared_memory: int = 0) -> tuple[int, int]:
        """The block size that fills the device best, and the least number of blocks that does."""
        block = ctypes.c_uint32()
        arguments = (self._handle, count(shared_memory, "shared_memory"), ctypes.byref(block))
        grid = get(ctypes.c_uint32, api.kernel_suggest_block_size, *arguments)
        return block.value, grid

    def _describe(self) -> str:
        parameters = self.parameters
        words = ["..."] if parameters is None else [f"{p.kind}:{p.size}" for p in parameters]
        return f"{self._name}({', '.join(words)}) on device {self._device}"


def _fastest_kernel_type() -> type[Kernel]:
    """The extension's subclass reads the arguments in C, for the same launch."""
    if extension is None:
        return Kernel
    by_dlpack = {(dtype.dlpack_code, dtype.size): dtype.element for dtype in DTYPES}
    keys = ((code, size) for code in range(16) for size in range(17))
    made: type[Kernel] = extension.fast_kernel_type(
        {
            **vars(_arguments),
            **vars(_frameworks),
            "Kernel": Kernel,
            "launch": function_address("kernel_launch"),
            "keeper": _kept.KEEPER,
            "keep": _kept.keep,
            "native_attributes": _stream.native_attributes,
            "dlpack_elements": bytes(by_dlpack.get(key, ELEMENTS["other"]) for key in keys),
        }
    )
    return made


kernel_type = _fastest_kernel_type()


def adopt(handle: int, name: str, signature: str | None, device: int, source: object) -> Kernel:
    kernel = kernel_type.__new__(kernel_type)._own(handle)
    kernel._name, kernel._signature, kernel._attributes = name, signature, {}
    kernel._device, kernel._source = device, source
    infos = [kernel._parameter(index) for index in range(kernel._parameter_count())]
    kernel._parameter_kinds = bytes(info.kind for info in infos)
    kernel._carriers = bytes(info.may_hold_address for info in infos)
    kernel._writes = bytes(info.access != _ACCESS["read_only"] for info in infos)
    _identity.enlist(kernel)
    _frameworks.offer_operators()
    return kernel
