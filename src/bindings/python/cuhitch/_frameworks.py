"""What DLPack does not say of PyTorch and CuPy. Neither is imported: the caller has done that.

It leans on PyTorch 2.1 and CuPy 12 or newer.
"""

from __future__ import annotations

import ctypes
import sys

from cuhitch import _dlpack
from cuhitch._array import ANY_DEVICE, HOMES, Array, host_array_error
from cuhitch._flat import api, get
from cuhitch._layout import BY_TYPESTR, BYTE, OTHER, DType, Layout, dtype_named, odd_strides

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

# The array types met so far that the extension can read by itself. For PyTorch's, the address of
# its exchange table and what raises versions; for CuPy's, 0 and what gives a device's stream.
array_types: dict[type, tuple[int, Callable[[Any], object]]] = {}
# The frameworks' dtypes met so far, and their CUHITCH_ELEMENT_ numbers.
element_types: dict[object, int] = {}
_dtypes: dict[object, DType] = {}
_readers: dict[type, Callable[[Any, str], Array] | None] = {}
_adapters: dict[object, Any] = {}
_FRAMEWORK = HOMES["framework"]


def _dtype_of_tensor(dtype: object) -> DType:
    try:
        _dtypes[dtype] = dtype_named(dtype)
    except ValueError:
        _dtypes[dtype] = OTHER
    return _dtypes[dtype]


def _address_of_tensor(tensor: Any) -> int:
    """0 for one that has no memory. A subclass that wraps others may warn when it is asked."""
    try:
        if type(tensor) not in array_types and tensor.untyped_storage().device.type == "meta":
            return 0
        address: int = tensor.data_ptr()
    except RuntimeError:
        return 0
    return address


def _read_tensor(tensor: Any, name: str) -> Array:
    if tensor.is_neg() or tensor.is_conj():
        raise BufferError(
            f"{name} is a conjugated or negated view, which its memory does not show: "
            "pass its resolve_conj().resolve_neg()"
        )
    if tensor.is_cuda:
        device = tensor.get_device()
        home = _FRAMEWORK, sys.modules["torch"]._C._cuda_getCurrentRawStream(device)
    elif tensor.is_meta or tensor.is_pinned():
        # The host's allocator knows nothing of the kernel, so the tensor is kept.
        cuda = sys.modules["torch"].cuda
        stream = cuda.current_stream().cuda_stream if cuda.is_initialized() else 0
        device, home = ANY_DEVICE, (HOMES["stream"], stream)
    else:
        raise host_array_error(name, tensor)
    dtype = _dtypes.get(tensor.dtype) or _dtype_of_tensor(tensor.dtype)
    shape = tensor.shape
    layout = Layout(dtype, (tensor.numel() * tensor.element_size(),) if dtype is OTHER else shape)
    address = _address_of_tensor(tensor)
    strides = None if not address or tensor.is_contiguous() else tensor.stride()
    array = Array.foreign((tensor,), layout, (shape, strides), (device, address), home)
    array.is_tensor = True
    return array


def _read_cupy_array(array: Any, _name: str) -> Array:
    dtype = BY_TYPESTR.get(array.dtype.str)
    if dtype is None:
        # A record may be what a pointer's type means.
        layout = Layout(BYTE if array.dtype.names else OTHER, (array.nbytes,))
    else:
        layout, element_types[array.dtype] = Layout(dtype, array.shape), dtype.element
    device = array.data.device_id
    home = _FRAMEWORK, _cupy_stream_getter()(device).ptr
    shape, is_contiguous = array.shape, array.flags.c_contiguous
    strides = None if is_contiguous else odd_strides(shape, array.strides, array.dtype.itemsize)
    return Array.foreign((array,), layout, (shape, strides), (device, array.data.ptr), home)


def _cupy_stream_getter() -> Callable[[int], Any]:
    cuda = sys.modules["cupy"].cuda

    def in_cupy_12(device: int) -> Any:
        if is_alone:
            return cuda.get_current_stream()
        with cuda.Device(device):
            return cuda.get_current_stream()

    if cuda not in _adapters.get("cupy", ()):
        is_alone = get(ctypes.c_int32, api.device_count) == 1
        try:
            cuda.get_current_stream(0)
            _adapters["cupy"] = cuda, cuda.get_current_stream
        except TypeError:
            _adapters["cupy"] = cuda, in_cupy_12
    getter: Callable[[int], Any] = _adapters["cupy"][1]
    return getter


def version_raiser() -> Callable[[Sequence[Any]], object]:
    """Tells autograd that tensors were written. The public function takes twice as long."""
    increment: Callable[[Any], object] = sys.modules["torch"]._C._increment_version

    def before_pytorch_2_5(tensors: Sequence[Any]) -> None:
        for tensor in tensors:
            if not tensor.is_inference():
                increment(tensor)

    if increment not in _adapters:
        try:
            increment(())
            _adapters[increment] = increment
        except TypeError:
            _adapters[increment] = before_pytorch_2_5
    raiser: Callable[[Sequence[Any]], object] = _adapters[increment]
    return raiser


def _reader_for(kind: Any) -> Callable[[Any, str], Array] | None:
    tensor: Any = getattr(sys.modules.get("torch"), "Tensor", ())
    if issubclass(kind, tensor) and hasattr(kind, "data_ptr"):
        is_plain = kind.__torch_dispatch__ == tensor.__torch_dispatch__
        if is_plain and (table := _dlpack.table_of(kind)):
            array_types[kind] = table, version_raiser()
        return _read_tensor
    if issubclass(kind, getattr(sys.modules.get("cupy"), "ndarray", ())):
        array_types[kind] = 0, _cupy_stream_getter()
        return _read_cupy_array
    return None


def read(value: object, name: str) -> Array | None:
    """None if it is no array of theirs."""
    kind = type(value)
    if kind not in _readers:
        _readers[kind] = _reader_for(kind)
    reader = _readers[kind]
    return reader(value, name) if reader else None


def current_streams(device: int) -> list[int]:
    """Those of the frameworks that are in use."""
    streams = []
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        streams.append(torch._C._cuda_getCurrentRawStream(device))
    if hasattr(sys.modules.get("cupy"), "cuda"):
        streams.append(_cupy_stream_getter()(device).ptr)
    return streams


def offer_operators() -> None:
    """From now on PyTorch, if it is in use, finds the kernels of an exported program."""
    if hasattr(sys.modules.get("torch"), "ops"):
        __import__("cuhitch.torch")


def may_be_traced() -> bool:
    """Whether torch.compile or torch.export is at work. PyTorch tells from 2.3 on."""
    if "torch._dynamo" not in sys.modules:
        return False
    compiler = sys.modules["torch"].compiler
    return hasattr(compiler, "is_dynamo_compiling") and bool(compiler.is_compiling())


def untraced(function: Callable[..., None]) -> Callable[..., None]:
    """torch.compile would step into the function, and cannot follow ctypes."""
    if "torch._dynamo" not in sys.modules:
        return function
    if function not in _adapters:
        _adapters[function] = sys.modules["torch"].compiler.disable(function)
    disabled: Callable[..., None] = _adapters[function]
    return disabled
