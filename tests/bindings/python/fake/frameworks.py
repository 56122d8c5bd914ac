"""Stand-ins for PyTorch and CuPy, with all of them that cuhitch leans on.

tests/libraries/test_oldest_frameworks.py checks that against the real sources.
"""

import ctypes
from types import ModuleType, SimpleNamespace

import numpy as np

from cuhitch import Buffer, _dlpack

_NAME = b"dlpack_exchange_api"
current = SimpleNamespace(torch=0, cupy=0)


@ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_void_p)
def _describe(array, out):
    tensor = _dlpack._Tensor.from_address(out)
    tensor.data, tensor.device_type, tensor.device_id = array.data_ptr(), 2, array.get_device()
    tensor.ndim, tensor.code, tensor.bits, tensor.lanes = 1, 2, array.element_size() * 8, 1
    tensor.shape, tensor.strides, tensor.byte_offset = array.extents, array.strides, 0
    return 0


@ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_int32, ctypes.c_int32, ctypes.c_void_p)
def _current_stream(_kind, _device, out):
    ctypes.c_void_p.from_address(out).value = current.torch
    return 0


_TABLE = (ctypes.c_void_p * 7)(
    1, 0, 0, 0, 0, *(ctypes.cast(it, ctypes.c_void_p) for it in (_describe, _current_stream))
)


class OldTensor:
    """As in PyTorch 2.1, which has no exchange table."""

    is_cuda, negated, __torch_dispatch__ = True, False, None

    def __init__(self, stride=1, dtype="float32", count=2, has_memory=True):
        self.buffer, self.dtype, self.shape, self.version = Buffer(64), dtype, (count,), 0
        self.address, self.device = self.buffer.address * has_memory, self.buffer.device.index
        self.extents, self.strides = (ctypes.c_int64 * 1)(count), (ctypes.c_int64 * 1)(stride)

    def data_ptr(self):
        return self.address

    def get_device(self):
        return self.device

    def element_size(self):
        return np.dtype(self.dtype).itemsize

    def is_contiguous(self):
        return self.strides[0] == 1

    def stride(self):
        return tuple(self.strides)

    def is_neg(self):
        return self.negated

    def is_conj(self):
        return False

    is_inference = is_conj

    def untyped_storage(self):
        return SimpleNamespace(device=SimpleNamespace(type="cuda"))


class Tensor(OldTensor):
    __dlpack_c_exchange_api__ = _dlpack._new_capsule(ctypes.addressof(_TABLE), _NAME, None)


def _increment_one(tensor):
    if not isinstance(tensor, OldTensor):
        raise TypeError("incompatible function arguments")
    tensor.version += 1


def _increment_several(tensors):
    for tensor in tensors:
        _increment_one(tensor)


def torch(*, is_old):
    module = ModuleType("torch")
    module.Tensor = OldTensor if is_old else Tensor
    module.cuda = SimpleNamespace(is_initialized=lambda: True)
    module._C = SimpleNamespace(
        _cuda_getCurrentRawStream=lambda _device: current.torch,
        _increment_version=_increment_one if is_old else _increment_several,
    )
    return module


def cupy(*, is_old):
    class ndarray:
        dtype, shape, nbytes, _c_contiguous = np.dtype("f4"), (2,), 8, True
        flags = SimpleNamespace(c_contiguous=True)

        def __init__(self):
            self.buffer = Buffer(8)
            self.data = SimpleNamespace(ptr=self.buffer.address, device_id=0)

    def stream():
        return SimpleNamespace(ptr=current.cupy)

    module = ModuleType("cupy")
    module.ndarray, module.cuda = ndarray, ModuleType("cuda")
    module.cuda.get_current_stream = stream if is_old else lambda _device: stream()
    module.cuda.Device = lambda _index: memoryview(b"")
    return module
