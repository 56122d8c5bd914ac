"""Streams, the events that mark them and the graphs that record them."""

from __future__ import annotations

import ctypes
import sys

from cuhitch import _checks, _kept
from cuhitch._device import Device
from cuhitch._errors import Error
from cuhitch._flat import api, constants, create, error_for, get, get_struct, wait
from cuhitch._resource import Resource

TYPE_CHECKING = False
if TYPE_CHECKING:
    from contextlib import AbstractContextManager
    from typing import Any, Protocol, TypeAlias

    class _HasStreamProtocol(Protocol):
        def __cuda_stream__(self) -> tuple[int, int]: ...

    class _TorchStream(Protocol):
        @property
        def cuda_stream(self) -> int: ...

    StreamLike: TypeAlias = "Stream | _HasStreamProtocol | _TorchStream | int"

_STREAM_FLAGS = constants("STREAM")
_EVENT_FLAGS = constants("EVENT")
# How CUDA and the exchange protocols write the default stream where 0 will not do.
LEGACY_STREAM = 1


# Other libraries' stream types met so far, and the attribute that has the native stream. The
# extension reads it.
native_attributes: dict[type, str] = {}


def native_of(foreign: Any) -> int:
    if (protocol := getattr(foreign, "__cuda_stream__", None)) is not None:
        # Early users of the protocol made it an attribute.
        version, native = protocol() if callable(protocol) else protocol
        if version != 0:
            raise ValueError(f"__cuda_stream__ has version {version}, and only 0 is known")
    elif isinstance(foreign, ctypes.c_void_p):
        native = foreign.value or 0
    elif (torch := sys.modules.get("torch")) and type(foreign) is getattr(torch, "Stream", None):
        native = _native_of_any_torch_stream(torch, foreign)
    else:
        native = getattr(foreign, "cuda_stream", foreign)
    if not isinstance(native, int):
        wanted = "a cuhitch.Stream, an object with __cuda_stream__, or a native stream's address"
        raise _checks.wrong_type("stream", wanted, foreign)
    name = {"torch": "cuda_stream", "cupy": "ptr"}.get(type(foreign).__module__.split(".")[0])
    if name and getattr(foreign, name, None) == native:
        native_attributes[type(foreign)] = name
    return _checks.integer(native, "stream")


def _native_of_any_torch_stream(torch: Any, stream: Any) -> object:
    # This is what torch.compile makes of a torch.cuda.Stream.
    if stream.device.type != "cuda":
        raise ValueError(f"the stream is of the device {stream.device}, not of a GPU")
    names = ("stream_id", "device_index", "device_type")
    return torch.cuda.Stream(**{name: getattr(stream, name) for name in names}).cuda_stream


class Stream(Resource):
    """A queue of work for the current device. A lower priority number runs first."""

    __module__ = "cuhitch"
    __slots__ = ("_foreign",)
    _noun = "stream"

    _foreign: object

    def __init__(self, *, non_blocking: bool = False, priority: int = 0) -> None:
        flags = _checks.flags(_STREAM_FLAGS, non_blocking=non_blocking)
        self._foreign = None
        self._own(create(api.stream_create, flags, _checks.int32(priority, "priority")))

    @staticmethod
    def default() -> Stream:
        """The default stream. Closing it does nothing."""
        return _DEFAULT

    @staticmethod
    def wrap(foreign: StreamLike) -> Stream:
        """Another library's stream, which is kept alive. A bare address cannot be checked."""
        native = native_of(foreign)
        if native in (0, LEGACY_STREAM):
            return _DEFAULT
        return _adopt(create(api.stream_wrap, native), foreign)

    def _info(self) -> Any:
        return get_struct("stream_info", api.stream_get_info, self._handle)

    @property
    def device(self) -> Device:
        return Device(self._info().device)

    @property
    def non_blocking(self) -> bool:
        return bool(self._info().flags & _STREAM_FLAGS["non_blocking"])

    @property
    def priority(self) -> int:
        priority: int = self._info().priority
        return priority

    @property
    def capturing(self) -> bool:
        """Whether its work is being recorded into a graph, by this package or by another."""
        return bool(self._info().capturing)

    @property
    def native(self) -> int:
        """The stream as NVIDIA's libraries know it."""
        return get(ctypes.c_void_p, api.stream_get_native, self._handle) or 0

    _as_parameter_ = native

    @property
    def done(self) -> bool:
        """Whether all queued work is done. A fault raises; it is never "not yet"."""
        done = get(ctypes.c_int32, api.stream_query, self._handle)
        _kept.collect()
        return bool(done)

    def synchronize(self) -> None:
        """Waits for all queued work, and raises if a kernel has faulted."""
        wait(api.wait_for, self._handle)
        _kept.collect()

    def wait(self, event: Event) -> None:
        """Makes later work on this stream wait for the event's latest record."""
        api.stream_wait_event(self._handle, _checks.instance(event, "event", Event)._handle)

    def _wait_for_native(self, device: int, native: int | None) -> None:
        with _adopt(create(api.stream_wrap_on, device, native), None) as other:
            api.stream_wait_stream(self._handle, other._handle)

    def capture(self) -> AbstractContextManager[Graph]:
        """In a `with` block, records the stream's work into a Graph instead of running it."""
        return _Capture(self)

    def _release(self) -> None:
        if self._handle:
            super()._release()
            self._foreign = None

    def _describe(self) -> str:
        return f"{self.native:#x} on device {self._info().device}" if self._handle else "default"

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.native


def _adopt(handle: int, foreign: object) -> Stream:
    stream = Stream.__new__(Stream)
    stream._foreign = foreign
    return stream._own(handle)


_DEFAULT = _adopt(0, None)


def as_stream(stream: StreamLike | None) -> Stream:
    if stream is None:
        return _DEFAULT
    return stream if isinstance(stream, Stream) else Stream.wrap(stream)


class Event(Resource):
    """A mark in a stream, to wait for and to time. With `blocking`, a waiting thread sleeps."""

    __module__ = "cuhitch"
    __slots__ = ()
    _noun = "event"

    def __init__(self, *, blocking: bool = False, disable_timing: bool = False) -> None:
        flags = _checks.flags(_EVENT_FLAGS, blocking=blocking, disable_timing=disable_timing)
        self._own(create(api.event_create, flags))

    def record(self, stream: StreamLike | None = None) -> Event:
        """Marks the work queued on the stream so far, and returns this event."""
        queue = as_stream(stream)
        api.event_record(self._handle, queue._handle)
        return self

    @property
    def native(self) -> int:
        """The event as NVIDIA's libraries know it."""
        native: int = get(ctypes.c_void_p, api.event_get_native, self._handle)
        return native

    _as_parameter_ = native

    @property
    def done(self) -> bool:
        """Whether the marked work is done, or none was marked."""
        return bool(get(ctypes.c_int32, api.event_query, self._handle))

    def synchronize(self) -> None:
        """Waits for the marked work, and raises if a kernel has faulted."""
        wait(api.wait_for, self._handle)
        _kept.collect()

    def elapsed_time(self, later: Event) -> float:
        """The milliseconds from this event to a later one. Both must be done."""
        end = _checks.instance(later, "later", Event)._handle
        milliseconds: float = get(ctypes.c_float, api.event_elapsed_time, self._handle, end)
        return milliseconds

    def _describe(self) -> str:
        return f"{self.native:#x}"


class Graph(Resource):
    """What `with stream.capture() as graph` recorded. It keeps the memory that it uses alive."""

    __module__ = "cuhitch"
    __slots__ = ("_device",)
    _noun = "graph"

    _device: int

    def __init__(self) -> None:
        raise TypeError("a Graph comes from `with stream.capture() as graph`")

    def _complete_handle(self, operation: str) -> int:
        if not self._handle:
            why = "the graph is not complete: use it after a capture block that has succeeded"
            raise error_for(constants("ERROR")["invalid_state"], operation, why)
        return self._handle

    def launch(self, stream: StreamLike | None = None) -> None:
        """Queues the recorded work."""
        queue = as_stream(stream)
        api.graph_launch(self._complete_handle("cuhitch_graph_launch"), queue._handle)

    @property
    def native(self) -> int:
        """The executable graph as NVIDIA's driver knows it."""
        handle = self._complete_handle("cuhitch_graph_get_native")
        native: int = get(ctypes.c_void_p, api.graph_get_native, handle)
        return native

    _as_parameter_ = native

    def _release(self) -> None:
        super()._release()
        _kept.collect()

    def _describe(self) -> str:
        return f"on device {self._device}"


class _Capture:
    """The `with` block in which a stream, and those that come to wait for it, are recorded."""

    __slots__ = ("_graph", "_origin")

    _graph: Graph

    def __init__(self, origin: Stream) -> None:
        self._origin = origin

    def __enter__(self) -> Graph:
        graph = self._graph = Graph.__new__(Graph)._own(0)
        graph._device = self._origin._info().device
        api.graph_begin_capture(self._origin._handle)
        return graph

    def __exit__(self, kind: type[BaseException] | None, *_details: object) -> None:
        graph = self._graph
        del self._graph
        try:
            graph._own(get(ctypes.c_uint64, api.graph_end_capture, self._origin._handle))
        except Error:
            graph.close()
            if kind is None:
                raise
        if kind is not None:
            graph.close()
