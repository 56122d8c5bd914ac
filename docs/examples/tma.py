"""Runs tma.cu on a tensor. It needs a GPU of compute capability 9.0 or later."""

import ctypes
from pathlib import Path

import torch

import cuhitch
from cuhitch import raw

kernel = cuhitch.compile(Path(__file__).with_name("tma.cu").read_text()).kernel("transpose")


def tensor_map(x: torch.Tensor, tile: tuple[int, int]) -> bytes:
    """Describes a matrix of float32 whose rows start at multiples of 16 bytes."""
    if x.dtype != torch.float32 or x.ndim != 2 or x.stride(1) != 1 or not x.is_cuda:
        raise ValueError("x must be a matrix of float32 on the GPU, with contiguous rows")
    # The driver writes the map to a multiple of 64 bytes, and lists the innermost axis first.
    room = ctypes.create_string_buffer(ctypes.sizeof(raw.CUtensorMap) + 64)
    made = raw.CUtensorMap.from_buffer(room, -ctypes.addressof(room) % 64)
    status = raw.cuTensorMapEncodeTiled(
        made,
        raw.CU_TENSOR_MAP_DATA_TYPE_FLOAT32,
        2,
        x.data_ptr(),
        (ctypes.c_uint64 * 2)(x.shape[1], x.shape[0]),
        (ctypes.c_uint64 * 1)(x.stride(0) * x.element_size()),
        (ctypes.c_uint32 * 2)(tile[1], tile[0]),
        (ctypes.c_uint32 * 2)(1, 1),
        raw.CU_TENSOR_MAP_INTERLEAVE_NONE,
        raw.CU_TENSOR_MAP_SWIZZLE_NONE,
        raw.CU_TENSOR_MAP_L2_PROMOTION_NONE,
        raw.CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
    )
    raw.check(status)
    return bytes(made)


def transpose(x: torch.Tensor) -> torch.Tensor:
    rows, columns = x.shape
    out = x.new_empty(columns, rows)
    grid = (columns + 31) // 32, (rows + 31) // 32
    kernel(tensor_map(x, (32, 32)), out, grid=grid, block=(32, 32))
    return out


x = torch.randn(1001, 520, device="cuda")
print(torch.equal(transpose(x), x.T), torch.equal(transpose(x[:, 8:99]), x[:, 8:99].T))  # True True
