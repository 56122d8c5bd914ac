"""What DLPack does not say of PyTorch and CuPy. Neither is imported: the caller has done that."""

from __future__ import annotations

import ctypes
import sys

from cuhitch import _checks, _dlpack
from cuhitch._layout import BY_TYPESTR, Layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# The array types met so far that the extension can read by itself: for each the address of its
# exchange table or, for CuPy, the function that gives the current stream.
array_types: dict[type, int | Callable[[int], object]] = {}
# CuPy's dtypes met so far, and their CUHITCH_ELEMENT_ numbers.
element_types: dict[object, int] = {}
# Has an item while arrays go by their framework's own rule.
follows_framework: list[None] = []
# Those of the types that are PyTorch's.
tensor_types: set[type] = set()
# PyTorch's streams by device and native stream; None for one that is another library's.
torch_streams: dict[tuple[int, int], Any] = {}
_untraced: dict[object, Callable[..., None]] = {}


def set_array_rule(rule: str) -> None:
    """How a launch treats other libraries' arrays, for the whole process.

    "safe", the default: an array's memory outlasts the kernel, wherever it was allocated, and a
    launch with no stream keeps the default stream's order too. "framework": a launch on an array's
    current stream is like one of its framework's own, and does neither.
    """
    follows_framework[:] = [None] * _checks.choice(rule, "rule", {"safe": 0, "framework": 1})


def _module_of(array: object, name: str, kind: str) -> Any:
    module = sys.modules.get(name)
    return module if isinstance(array, getattr(module, kind, ())) else None


def require_plain_view(array: Any, name: str) -> None:
    if _module_of(array, "torch", "Tensor") and (array.is_conj() or array.is_neg()):
        raise BufferError(
            f"{name} is a conjugated or negated view, which its memory does not show: "
            "pass its resolve_conj().resolve_neg()"
        )


def read_in_place(array: Any) -> tuple[_dlpack.Description, tuple[int, int], int] | None:
    """The array, its device and its current stream, if those can be had without any ordering."""
    kind = type(array)
    if table := _dlpack.table_of(kind):
        found, device = table.read(array)
        if device[0] != _dlpack.DEVICE_TYPES["device"]:
            return None
        if _module_of(array, "torch", "Tensor"):
            tensor_types.add(kind)
        array_types[kind] = ctypes.addressof(table)
        return found, device, table.stream_of(device)
    if cupy := _module_of(array, "cupy", "ndarray"):
        dtype = BY_TYPESTR.get(array.dtype.str)
        if dtype is None:
            return None
        array_types[kind], element_types[array.dtype] = cupy.cuda.get_current_stream, dtype.element
        layout, index = Layout(dtype, array.shape), array.data.device_id
        found = _dlpack.Description(array.data.ptr, layout, array.flags.c_contiguous)
        return found, (2, index), cupy.cuda.get_current_stream(index).ptr
    return None


def current_stream(array: Any) -> int | None:
    if (torch := _module_of(array, "torch", "Tensor")) and array.is_cuda:
        return int(torch.cuda.current_stream(array.device).cuda_stream)
    cupy = _module_of(array, "cupy", "ndarray")
    return int(cupy.cuda.get_current_stream(array.data.device_id).ptr) if cupy else None


def entrust(array: Any, device: int, current: int) -> bool:
    """Has the framework keep the memory for work on its current stream. False if it cannot."""
    torch = _module_of(array, "torch", "Tensor")
    # Memory that PyTorch did not allocate cannot be resized.
    if not torch or not array.untyped_storage().resizable():
        return False
    if (device, current) not in torch_streams:
        stream = torch.cuda.current_stream(device)
        # Another library's stream has its address as its id, and may end before the tensor.
        torch_streams[device, current] = None if current and stream.stream_id == current else stream
    if (stream := torch_streams[device, current]) is not None:
        array.record_stream(stream)
    return stream is not None


def untraced(function: Callable[..., None]) -> Callable[..., None]:
    """torch.compile would step into the function, and cannot follow ctypes."""
    if "torch._dynamo" not in sys.modules:
        return function
    if function not in _untraced:
        _untraced[function] = sys.modules["torch"].compiler.disable(function)
    return _untraced[function]
