"""Other libraries' device arrays, through DLPack or __cuda_array_interface__."""

from __future__ import annotations

import sys
from math import prod

from cuhitch import _dlpack, _frameworks
from cuhitch._array import ANY_DEVICE, HOMES, Array, host_array_error
from cuhitch._layout import BY_TYPESTR, BYTE, OTHER, Layout, odd_strides
from cuhitch._stream import LEGACY_STREAM, as_stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cuhitch._stream import StreamLike


def _from_dlpack(array: Any, name: str, stream: StreamLike | None) -> Array:
    device_type, device = array.__dlpack_device__()
    if device_type not in _dlpack.DEVICE_TYPES.values():
        raise host_array_error(name, array)
    # JAX's arrays never change, which its capsules do not say.
    is_jax = type(array).__module__.startswith("jax")
    # The producer makes this stream wait for its own. Recorded work can wait for nothing outside:
    # -1 asks for no order, and JAX, which refuses that, waits on the host for None.
    queue, native = as_stream(stream), None
    if device_type == _dlpack.DEVICE_TYPES["pinned"]:
        device = ANY_DEVICE
    elif not queue.capturing:
        native = queue.native or LEGACY_STREAM
    elif not is_jax:
        native = -1
    try:
        capsule = array.__dlpack__(stream=native, max_version=_dlpack.VERSION)
    except TypeError:
        capsule = array.__dlpack__(stream=native)
    address, layout, axes = _dlpack.read(capsule)
    layout.read_only |= is_jax
    home = HOMES["stream" if stream is None else "none"], 0
    return Array.foreign((array, capsule), layout, axes, (device, address), home)


def _from_interface(array: object, interface: Any, name: str) -> Array:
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
        size = prod(shape) * item_size
        layout = Layout(BYTE if typestr[1] == "V" else OTHER, (size,), bool(read_only))
    axes = shape, None if strides is None else odd_strides(shape, strides, item_size)
    if (producer := interface.get("stream")) == 0:
        raise ValueError(f"{name} names stream 0, which __cuda_array_interface__ forbids")
    home = HOMES["stream"], producer or 0
    return Array.foreign((array,), layout, axes, (ANY_DEVICE, address or 0), home)


def read(array: Any, name: str, stream: StreamLike | None) -> Array | None:
    """None if it is no device array. `stream` is the one that the caller named."""
    if found := _frameworks.read(array, name):
        return found
    if isinstance(array, getattr(sys.modules.get("jax.core"), "Tracer", ())):
        raise TypeError(
            f"{name} has no memory yet, as under jax.jit, vmap or grad: use cuhitch.jax.launch"
        )
    # DLPack comes first, since the other protocol need not name a stream.
    if hasattr(array, "__dlpack_device__"):
        try:
            return _from_dlpack(array, name, stream)
        except BufferError:
            # Only for what DLPack has no word for, such as structs. Any other refusal has a reason.
            interface = getattr(array, "__cuda_array_interface__", None)
            if interface is None or interface["typestr"] in BY_TYPESTR:
                raise
    interface = getattr(array, "__cuda_array_interface__", None)
    return None if interface is None else _from_interface(array, interface, name)
