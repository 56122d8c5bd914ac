"""Buffers: memory that knows its size, and the copies to and from it."""

from __future__ import annotations

import ctypes

from cuhitch import _checks, _fast, _foreign, _host, _kept
from cuhitch._array import ELEMENT, HOMES, READ_ONLY, STRIDED, WRAPPED
from cuhitch._checks import integer
from cuhitch._flat import api, constants, create, error_for, get, unchecked, wait
from cuhitch._layout import BYTE, Layout, dtype_named, fit_shape
from cuhitch._memory import KINDS, Memory
from cuhitch._resource import Resource
from cuhitch._stream import Stream, as_stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from cuhitch._host import HostData
    from cuhitch._pool import MemoryPool
    from cuhitch._stream import StreamLike

_allocate_fast = _fast.allocate
_PINNED_FLAGS = constants("PINNED")
_NOT_FROM_A_POOL = (
    "cuhitch_buffer_destroy_async: only a buffer that was allocated with a stream or a pool can be "
    "closed on a stream; call close() without one"
)
_write_fast = _fast.blocking_copy("buffer_write", fills_host=False)
_read_fast = _fast.blocking_copy("buffer_read", fills_host=True)


def _adopt(handle: int, layout: Layout, source: object = None) -> Buffer:
    return Buffer.__new__(Buffer)._set_up(handle, layout, source)


def _wrap(address: int, layout: Layout, source: object = None) -> Buffer:
    buffer = _adopt(create(api.buffer_wrap, address, layout.size), layout, source)
    buffer._traits |= WRAPPED
    return buffer


def _allocate(kind: str, size: int, flags: int = 0) -> int:
    return create(api.buffer_create, KINDS[kind], size, flags)


def _allocate_in_order(size: int, stream: StreamLike | None, pool: MemoryPool | None) -> int:
    if pool is not None and not (isinstance(pool, Resource) and pool._noun == "pool"):
        raise _checks.wrong_type("pool", "a cuhitch.MemoryPool", pool)
    handle = 0 if pool is None else pool._handle
    queue = as_stream(stream)
    return create(api.buffer_create_async, handle, size, queue._handle)


def _host_view(data: HostData, name: str, *, writable: bool = False) -> memoryview:
    # Before Python 3.12 a class cannot offer the buffer protocol.
    return _host.view_of(data.host if isinstance(data, Buffer) else data, name, writable=writable)


class Buffer(Memory):
    """Device memory of `size` bytes, whose content is undefined.

    With a stream or a pool it is allocated in that stream's order. Offsets and sizes are in bytes.
    A copy or a fill returns when it is done or, given a stream, when it is queued.
    """

    __module__ = "cuhitch"
    __slots__ = ()

    def __init__(
        self, size: int, *, stream: StreamLike | None = None, pool: MemoryPool | None = None
    ) -> None:
        queue = stream._handle if type(stream) is Stream else None
        is_usual = pool is None and (stream is None or queue is not None)
        if is_usual and (handle := _allocate_fast(size, queue)):
            # As _set_up does, in a third of its time.
            self._handle, self._owned, self._size = handle, [handle], size
            self._typed = self._parent = self._source = None
            self._traits = 0
            return
        layout = Layout.of_bytes(size := integer(size, "size"))
        if stream is None and pool is None:
            self._set_up(_allocate("device", size), layout)
        else:
            self._set_up(_allocate_in_order(size, stream, pool), layout)

    @staticmethod
    def managed(size: int) -> Buffer:
        """Memory that moves between the host and the device on demand."""
        size = integer(size, "size")
        return _adopt(_allocate("managed", size), Layout.of_bytes(size))

    @staticmethod
    def pinned(
        size: int, *, portable: bool = False, mapped: bool = False, write_combined: bool = False
    ) -> Buffer:
        """Host memory that is locked in place, for copies that are fast and truly asynchronous."""
        size = integer(size, "size")
        flags = _checks.flags(
            _PINNED_FLAGS, portable=portable, mapped=mapped, write_combined=write_combined
        )
        return _adopt(_allocate("pinned", size, flags), Layout.of_bytes(size))

    @staticmethod
    def register(host: HostData, *, portable: bool = False, mapped: bool = False) -> Buffer:
        """Pins existing host memory, and keeps it alive, until the buffer is closed."""
        view = _host.view_of(host, "host", writable=True)
        flags = _checks.flags(_PINNED_FLAGS, portable=portable, mapped=mapped)
        handle = create(api.buffer_register, _host.address_of(view), view.nbytes, flags)
        return _adopt(handle, Layout.of_view(view), view)

    @staticmethod
    def from_host(data: HostData, *, stream: StreamLike | None = None) -> Buffer:
        """A copy of host memory on the device, with the same dtype and shape."""
        view = _host_view(data, "data")
        layout = data._layout if isinstance(data, Buffer) else Layout.of_view(view)
        writable = Layout(layout.dtype, layout.shape, records=layout.records)
        buffer = _adopt(_allocate("device", view.nbytes), writable)
        buffer.write(view, stream=stream)
        return buffer

    @staticmethod
    def wrap(
        foreign: object, /, size: int | None = None, *, stream: StreamLike | None = None
    ) -> Buffer:
        """Another library's array, which is kept alive; or an address and a size.

        Work on `stream` comes after what that library has queued for the array.
        """
        if isinstance(foreign, (int, ctypes.c_void_p)):
            address = foreign if isinstance(foreign, int) else foreign.value or 0
            size = integer(size, "with an address, size")
            return _wrap(integer(address, "address"), Layout.of_bytes(size))
        if size is not None:
            raise TypeError("an array knows its size: wrap it whole, and then take a view")
        if isinstance(foreign, Buffer):
            return foreign.view()
        array = _foreign.read(foreign, "the array", stream)
        if array is None:
            wanted = "an address, or an array with __dlpack__ or __cuda_array_interface__"
            raise _checks.wrong_type("foreign", wanted, foreign)
        if array.flags & STRIDED:
            raise ValueError("the array must be contiguous, in C order: pass a contiguous copy")
        array.layout.shape = tuple(array.layout.shape)
        if array.layout.dtype is BYTE:
            array.layout.records = tuple(array.axes[0]) or (1,)
        buffer = _wrap(array.address, array.layout, array.owners)
        if array.home_kind != HOMES["none"]:
            as_stream(stream)._wait_for_native(buffer._info().device, array.home)
        return buffer

    def _range(self, offset: int, size: int | None) -> tuple[int, int]:
        # The library refuses a range that does not fit.
        offset = integer(offset, "offset")
        return offset, max(self._size - offset, 0) if size is None else integer(size, "size")

    def _wait_for_default_stream(self) -> None:
        # A copy would too, but cannot be interrupted. It is left to refuse a closed buffer.
        if not self.closed:
            wait(api.wait_for, self._handle)

    def _require_writable(self) -> None:
        if self._traits & READ_ONLY:
            raise ValueError("the buffer wraps an array that is read-only")

    def _require_like(self, other: HostData, *, is_source: bool) -> None:
        """Refuses a copy between elements of different types."""
        if isinstance(other, Buffer):
            theirs = other._layout.dtype
        else:
            theirs = Layout.of_view(_host_view(other, "data" if is_source else "target")).dtype
        ends = self._layout.dtype.element, theirs.element
        api.check_copy(*(ends if is_source else reversed(ends)))

    def _queue_host_copy(
        self, function: Any, offset: int, view: memoryview, stream: StreamLike
    ) -> None:
        queue = as_stream(stream)
        function(self._handle, offset, _host.address_of(view), view.nbytes, queue._handle)
        _kept.for_work((view,), self._handle, queue._handle)

    def view(
        self,
        offset: int = 0,
        size: int | None = None,
        *,
        dtype: object = None,
        shape: int | Sequence[int] | None = None,
    ) -> Buffer:
        """A part of this buffer, or the whole under another dtype or shape. It shares the memory.

        By default the view is flat, and keeps the dtype if its range holds whole elements.
        """
        offset, size = self._range(offset, size)
        element = self._layout.dtype
        records = self._layout.records_in(offset, size) if dtype is None and shape is None else ()
        if dtype is not None:
            element = dtype_named(dtype)
        elif offset % element.size or size % element.size:
            element = BYTE
        elif shape is None and size == self._size:
            shape = self.shape
        if offset % element.size:
            raise ValueError(f"offset {offset} is not a whole number of {element.name} elements")
        layout = Layout(element, fit_shape(shape, element, size), self._layout.read_only, records)
        handle = get(ctypes.c_uint64, api.buffer_view, self._handle, offset, size)
        return Buffer.__new__(Buffer)._set_up(handle, layout, parent=self._owner)

    def write(self, data: HostData, *, offset: int = 0, stream: StreamLike | None = None) -> None:
        """Copies host memory into the buffer. It is kept alive until a queued copy is done."""
        self._require_writable()
        if self._traits & ELEMENT:
            self._require_like(data, is_source=True)
        if stream is None and _write_fast(self._handle, offset, data):
            return
        offset = integer(offset, "offset")
        if stream is not None:
            self._queue_host_copy(api.buffer_write_async, offset, _host_view(data, "data"), stream)
        elif type(data) is bytes:
            api.buffer_write(self._handle, offset, data, len(data))
        else:
            view = _host_view(data, "data")
            api.buffer_write(self._handle, offset, _host.address_of(view), view.nbytes)

    def read_into(
        self, target: HostData, *, offset: int = 0, stream: StreamLike | None = None
    ) -> None:
        """Fills host memory from the buffer. It is kept alive until a queued copy is done."""
        if self._traits & ELEMENT:
            self._require_like(target, is_source=False)
        if stream is None and _read_fast(self._handle, offset, target):
            return
        offset = integer(offset, "offset")
        view = _host_view(target, "target", writable=True)
        if stream is None:
            api.buffer_read(self._handle, offset, _host.address_of(view), view.nbytes)
        else:
            self._queue_host_copy(api.buffer_read_async, offset, view, stream)

    def to_bytes(self, *, offset: int = 0, size: int | None = None) -> bytes:
        """The content, once the default stream's work is done."""
        offset, size = self._range(offset, size)
        # A size past the buffer's is refused before anything is written.
        result = _host.unfilled_bytes(min(size, self._size))
        self._wait_for_default_stream()
        api.buffer_read(self._handle, offset, result, size)
        return result

    def to_numpy(self) -> Any:
        """A new NumPy array with this dtype and shape, once the default stream's work is done."""
        import numpy as np

        if not self._layout.dtype.format:
            raise TypeError(f'NumPy has no {self.dtype}: read its bits with view(dtype="uint16")')
        array = np.empty(self.shape, self.dtype)
        self._wait_for_default_stream()
        self.read_into(array)
        return array

    def copy_from(
        self,
        source: Buffer,
        *,
        offset: int = 0,
        source_offset: int = 0,
        size: int | None = None,
        stream: StreamLike | None = None,
    ) -> None:
        """Copies from another buffer: by default, all of it from source_offset on."""
        self._require_writable()
        start, size = _checks.instance(source, "source", Buffer)._range(source_offset, size)
        if self._traits & ELEMENT and source._traits & ELEMENT:
            self._require_like(source, is_source=True)
        arguments = (self._handle, integer(offset, "offset"), source._handle, start, size)
        if stream is None:
            api.buffer_copy(*arguments)
            return
        queue = as_stream(stream)
        api.buffer_copy_async(*arguments, queue._handle)

    def fill(
        self,
        byte: int,
        *,
        offset: int = 0,
        size: int | None = None,
        stream: StreamLike | None = None,
    ) -> None:
        """Sets every byte of a range: by default, to the end."""
        self._require_writable()
        offset, size = self._range(offset, size)
        arguments = (self._handle, offset, integer(byte, "byte", 0, 255), size)
        if stream is None:
            api.buffer_fill(*arguments)
            return
        queue = as_stream(stream)
        api.buffer_fill_async(*arguments, queue._handle)

    def close(self, *, stream: StreamLike | None = None) -> None:
        """Frees the memory, once no queued work, graph or other library is using it.

        With a stream, memory from a pool is freed in that stream's order, without waiting.
        """
        if stream is None or self.closed:
            self._release()
        else:
            queue = as_stream(stream)
            # A release leaves the last error as it was.
            if status := unchecked.buffer_destroy_async(self._handle, queue._handle):
                why = _NOT_FROM_A_POOL if status == constants("ERROR")["invalid_argument"] else ""
                raise error_for(status, "cuhitch_buffer_destroy_async", why)
            self._owned.clear()
