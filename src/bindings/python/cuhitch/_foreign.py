"""Other libraries' device arrays, through DLPack or __cuda_array_interface__."""

from __future__ import annotations

from cuhitch import _checks, _dlpack, _frameworks
from cuhitch._context import DeviceScope
from cuhitch._flat import api
from cuhitch._layout import BY_TYPESTR, READ_ONLY, Layout, element_count, is_c_contiguous
from cuhitch._stream import LEGACY_STREAM, Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cuhitch._stream import Stream


class ForeignArray:
    """Memory that stays valid for as long as its owners live, of which the array is the first."""

    __slots__ = ("current", "found", "owners", "waits_in_turn")

    def __init__(
        self, owners: tuple[object, ...], found: _dlpack.Description, current: int | None = None
    ) -> None:
        self.owners, self.found = owners, found
        # The native stream on which its library works on it, unless that has seen to the order.
        self.current = 0 if current == LEGACY_STREAM else current
        # Whether the protocol has that stream wait for our work, even on a stream that was named.
        self.waits_in_turn = False

    def require_contiguous(self, name: str, advice: str = "") -> _dlpack.Description:
        if not self.found.is_contiguous:
            raise ValueError(
                f"{name} must be contiguous, in C order: pass a contiguous copy{advice}"
            )
        return self.found


def host_array_error(name: str, value: object) -> TypeError:
    return TypeError(
        f"{name} is a {_checks.type_name(type(value))} in host memory, which a GPU cannot use: "
        "copy it with Buffer.from_host, or pin it with Buffer.register"
    )


def order(first: Stream, second: Stream) -> None:
    """Makes later work on the second stream wait for what is now queued on the first."""
    api.stream_wait_stream(second._handle, first._handle)


def _from_dlpack(array: Any, name: str, stream: Stream, current: int | None) -> ForeignArray:
    device_type = array.__dlpack_device__()[0]
    if device_type not in _dlpack.DEVICE_TYPES.values():
        raise host_array_error(name, array)
    # The producer makes this stream wait for its own, but for -1. Pinned memory has none.
    native: int | None = None
    if device_type != _dlpack.DEVICE_TYPES["pinned"]:
        native = -1 if current is not None or stream.capturing else stream.native or LEGACY_STREAM
    # PyTorch exports no tensor that records gradients, though it has the same memory.
    exported = array.detach() if getattr(array, "requires_grad", False) else array
    try:
        capsule = exported.__dlpack__(stream=native, max_version=_dlpack.VERSION)
    except TypeError:
        capsule = exported.__dlpack__(stream=native)
    found = _dlpack.read(capsule)
    # JAX's arrays never change, which its capsules do not say.
    if type(array).__module__.startswith("jax"):
        found.element |= READ_ONLY
    return ForeignArray((array, capsule), found, current)


def _from_interface(array: object, interface: Any, name: str, current: int | None) -> ForeignArray:
    if interface.get("mask") is not None:
        raise ValueError(f"{name} has a mask, which would be ignored: pass its data")
    (address, read_only), typestr = interface["data"], interface["typestr"]
    shape, strides = tuple(interface["shape"]), interface.get("strides")
    if typestr.startswith(">") and typestr[2:] != "1":
        raise TypeError(f"{name} is big-endian, which a GPU is not: pass a converted copy")
    # A time's typestr ends with its unit, as in "<M8[s]".
    item_size = int(typestr[2:].partition("[")[0])
    if typestr in BY_TYPESTR:
        layout = Layout(BY_TYPESTR[typestr], shape, bool(read_only))
    else:
        layout = Layout.of_bytes(element_count(shape) * item_size, bool(read_only))
    contiguous = strides is None or is_c_contiguous(shape, strides, item_size)
    if (producer := interface.get("stream")) == 0:
        raise ValueError(f"{name} names stream 0, which __cuda_array_interface__ forbids")
    found = _dlpack.Description(address or 0, layout, contiguous)
    foreign = ForeignArray((array,), found, current if producer is None else producer)
    foreign.waits_in_turn = producer is not None
    return foreign


def _by_protocol(array: Any, name: str, stream: Stream, current: int | None) -> ForeignArray | None:
    # DLPack comes first, since the other protocol need not name a stream.
    if hasattr(array, "__dlpack_device__"):
        try:
            return _from_dlpack(array, name, stream, current)
        except BufferError:
            # Only for what DLPack has no word for, such as structs. Any other refusal has a reason.
            interface = getattr(array, "__cuda_array_interface__", None)
            if interface is None or (current is None and interface["typestr"] in BY_TYPESTR):
                raise
    interface = getattr(array, "__cuda_array_interface__", None)
    return None if interface is None else _from_interface(array, interface, name, current)


def borrow(array: Any, name: str, stream: Stream, device: int | None = None) -> ForeignArray | None:
    """None if it is no device array. The caller orders the stream after the array's current one."""
    _frameworks.require_plain_view(array, name)
    in_place = _frameworks.read_in_place(array)
    if in_place is None:
        return _by_protocol(array, name, stream, _frameworks.current_stream(array))
    found, (_, index), current = in_place
    if index == (stream._info().device if device is None else device):
        return ForeignArray((array,), found, current)
    # Stream 0 of another device has no name here.
    with DeviceScope(index):
        event = Event(disable_timing=True).record(current)
    if not stream.capturing:
        stream.wait(event)
    return ForeignArray((array,), found)
