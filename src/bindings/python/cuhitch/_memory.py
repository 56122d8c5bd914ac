"""Who owns a buffer's memory, and how other libraries come to share it."""

from __future__ import annotations

from cuhitch import _checks, _dlpack, _host, _kept
from cuhitch._array import READ_ONLY, RECORDS, WRAPPED
from cuhitch._device import Device
from cuhitch._fast import drop
from cuhitch._flat import api, constants, create, get_struct, name_of
from cuhitch._layout import Layout
from cuhitch._resource import Resource

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn, Self

KINDS = constants("MEMORY")
_UNREACHABLE = "the host cannot reach device memory: use to_bytes or read_into"


class _Loan(Resource):
    """While one lives, closing a buffer does not free its memory."""

    __slots__ = ()
    _noun = "buffer"

    def __init__(self, buffer: Memory) -> None:
        self._own(create(api.buffer_lend, buffer._handle))


class Memory(Resource):
    """The part of Buffer that describes, lends and frees its memory."""

    __slots__ = ("_loan", "_parent", "_size", "_source", "_traits", "_typed")
    _noun = "buffer"

    _size: int
    # None for plain bytes, which makes an allocation quicker.
    _typed: Layout | None
    # What a launch must know, as _array.py lays it out. 0 for plain bytes.
    _traits: int
    # For a view, the buffer that owns the memory.
    _parent: Memory | None
    # For wrapped or registered memory, a token and what keeps the memory alive.
    _source: tuple[int, object] | None
    # Set once __cuda_array_interface__ has given the memory out.
    _loan: _Loan

    def _set_up(
        self, handle: int, layout: Layout, source: object = None, parent: Memory | None = None
    ) -> Self:
        self._typed, self._size, self._parent = layout, layout.size, parent
        flags = READ_ONLY * layout.read_only | (parent._traits & WRAPPED if parent else 0)
        self._traits = flags | layout.dtype.element << 8 | RECORDS * bool(layout.records)
        self._source = None if source is None else (next(_kept.tokens), source)
        self._own(handle)
        if self._source:
            api.keep_for_buffer(handle, _kept.KEEPER, self._source[0])
        return self

    @property
    def _layout(self) -> Layout:
        return self._typed or Layout.of_bytes(self._size)

    def _info(self) -> Any:
        """Memory whose address has been given out is not reused, so this has none."""
        return get_struct("buffer_info", api.buffer_describe, self._handle)

    def _addresses(self) -> Any:
        return get_struct("buffer_info", api.buffer_get_info, self._handle)

    @property
    def _owner(self) -> Memory:
        return self._parent or self

    @property
    def size(self) -> int:
        """The size in bytes."""
        return self._size

    @property
    def address(self) -> int:
        """The address that a kernel uses or, if it has none, the host."""
        info = self._addresses()
        return info.device_address or info.host_address or 0

    _as_parameter_ = address

    @property
    def kind(self) -> str:
        """One of "device", "managed" and "pinned"."""
        return name_of(self._info().kind, KINDS)

    @property
    def device(self) -> Device:
        return Device(self._info().device)

    @property
    def dtype(self) -> str:
        """The element type that other libraries are told, such as "float32"."""
        return self._layout.dtype.name

    @property
    def shape(self) -> tuple[int, ...]:
        return self._layout.shape

    @property
    def closed(self) -> bool:
        """Whether close() has been called, on this buffer or on the one that it is a view of."""
        return not self._owned or bool(self._parent and self._parent.closed)

    def _hand_over_source(self) -> None:
        # Only now, so that a source which refers to this buffer can be garbage with it.
        source, self._source = self._source, None
        if source:
            _kept.keep(source[0], source)

    def _release(self) -> None:
        self._hand_over_source()
        super()._release()
        self._parent = None
        _kept.collect()

    def __del__(self) -> None:
        try:
            if self._source is None:
                if self._owned:
                    drop(self._owned.pop())
            else:
                self._hand_over_source()
                drop(self._owned.pop())
                _kept.collect()
        except Exception:
            pass

    def _describe(self) -> str:
        shape = ", ".join(map(str, self.shape))
        where = f"{self.kind} memory on device {self._info().device}"
        return f"{self.dtype}[{shape}], {self._size} bytes of {where}"

    def _host_bytes(self) -> memoryview:
        address = self._addresses().host_address
        if not address and self._size:
            raise BufferError(_UNREACHABLE)
        view = _host.view_at(address or 0, self._size, _Loan(self))
        return view.toreadonly() if self._layout.read_only else view

    @property
    def host(self) -> memoryview:
        """Pinned or managed memory, in place. Wait for the kernels that use it.

        For managed memory on a device without concurrent managed access, wait for every kernel.
        """
        view: Any = self._host_bytes()
        try:
            typed: memoryview = view.cast(self._layout.dtype.format, self.shape)
        except (TypeError, ValueError):
            # A memoryview takes no extent of 0, and not every element type.
            typed = view
        return typed

    def __buffer__(self, _flags: int, /) -> memoryview:
        return self.host

    @property
    def __array_interface__(self) -> dict[str, Any]:
        # NumPy before Python 3.12 cannot see __buffer__.
        if self.kind == "device":
            raise AttributeError("device memory has no __array_interface__")
        return self._layout.array_interface(self._host_bytes())

    def __array__(self, *_arguments: object, **_keywords: object) -> NoReturn:
        # NumPy comes here only for device memory, and would otherwise make an array of objects.
        raise TypeError(_UNREACHABLE)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        address = self._addresses().device_address
        if not address and self._size:
            raise AttributeError("the device cannot reach this buffer: pin it with mapped=True")
        # Any stream may have work queued on the memory, so there is no one stream to name.
        api.buffer_synchronize(self._handle)
        # This protocol never says when the consumer is done, but that holds this object.
        self._loan = _Loan(self)
        data = (address if self._size else 0, self._layout.read_only)
        return {**self._layout.array_interface(data), "stream": None}

    def __dlpack_device__(self) -> tuple[int, int]:
        kind = self.kind
        return _dlpack.DEVICE_TYPES[kind], 0 if kind == "pinned" else self._info().device

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        cpu = dl_device is not None and dl_device[0] == _dlpack.CPU and self.kind != "device"
        device = (_dlpack.CPU, 0) if cpu else self.__dlpack_device__()
        if copy or (dl_device is not None and tuple(dl_device) != device):
            raise BufferError("a Buffer is exported only in place: use copy_from or read_into")
        # With -1 the consumer asks for no ordering.
        if stream is None or _checks.integer(stream, "stream", -1) != -1:
            api.buffer_synchronize(self._handle)
        versioned = max_version is not None and max_version[0] >= _dlpack.VERSION[0]
        return _dlpack.export(self._handle, self._layout, cpu=cpu, versioned=versioned)
