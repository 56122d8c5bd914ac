"""A fused RMSNorm as a PyTorch function, with forward and backward in three kernels."""

from __future__ import annotations

from typing import Any

import torch

import cuhitch

SOURCE = """
#include <cuda_bf16.h>
#include <cuda_fp16.h>

// The sum over a block of whole warps, for every thread.
__device__ float block_sum(float value) {
  __shared__ float sums[32];
  for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(~0u, value, step);
  if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = value;
  __syncthreads();
  float total = 0;
  for (int warp = 0; warp < blockDim.x / 32; ++warp) total += sums[warp];
  return total;
}

// A block for each row.
template <class T>
__global__ void forward(const T* x, const T* weight, T* y, float* scales, int width, float eps) {
  const size_t row = size_t(blockIdx.x) * width;
  float squares = 0;
  for (int i = threadIdx.x; i < width; i += blockDim.x) {
    squares += float(x[row + i]) * float(x[row + i]);
  }
  const float scale = rsqrtf(block_sum(squares) / width + eps);
  if (threadIdx.x == 0) scales[blockIdx.x] = scale;
  for (int i = threadIdx.x; i < width; i += blockDim.x) {
    y[row + i] = T(float(x[row + i]) * scale * float(weight[i]));
  }
}

template <class T>
__global__ void backward_x(const T* dy, const T* x, const T* weight, const float* scales, T* dx,
                           int width) {
  const size_t row = size_t(blockIdx.x) * width;
  const float scale = scales[blockIdx.x];
  float dot = 0;
  for (int i = threadIdx.x; i < width; i += blockDim.x) {
    dot += float(dy[row + i]) * float(weight[i]) * float(x[row + i]);
  }
  const float pull = block_sum(dot) * scale * scale / width;
  for (int i = threadIdx.x; i < width; i += blockDim.x) {
    dx[row + i] = T(scale * (float(dy[row + i]) * float(weight[i]) - float(x[row + i]) * pull));
  }
}

// A thread for each column and share of the rows.
template <class T>
__global__ void backward_weight(const T* dy, const T* x, const float* scales, float* shares,
                                int rows, int width) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  if (column >= width) return;
  float sum = 0;
  for (size_t row = blockIdx.y; row < rows; row += gridDim.y) {
    sum += float(dy[row * width + column]) * float(x[row * width + column]) * scales[row];
  }
  shares[blockIdx.y * width + column] = sum;
}
"""
TYPES = {torch.float32: "float", torch.float16: "__half", torch.bfloat16: "__nv_bfloat16"}
NAMES = {
    (name, dtype): f"{name}<{type_name}>"
    for name in ("forward", "backward_x", "backward_weight")
    for dtype, type_name in TYPES.items()
}
program = cuhitch.compile(SOURCE, names=NAMES.values())
kernels = {key: program.kernel(name) for key, name in NAMES.items()}
BLOCK, SHARES = 256, 64


class RMSNorm(torch.autograd.Function):
    """Each launch runs on PyTorch's current stream, as its own operations do."""

    @staticmethod
    def forward(ctx: Any, x: torch.Tensor, weight: torch.Tensor, eps: float) -> torch.Tensor:
        x, width = x.contiguous(), x.shape[-1]
        y, scales = torch.empty_like(x), x.new_empty(x.shape[:-1], dtype=torch.float32)
        kernel = kernels["forward", x.dtype]
        kernel(x, weight, y, scales, width, eps, grid=scales.numel(), block=BLOCK)
        ctx.save_for_backward(x, weight, scales)
        return y

    @staticmethod
    def backward(ctx: Any, dy: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, None]:
        x, weight, scales = ctx.saved_tensors
        dy, rows, width = dy.contiguous(), scales.numel(), x.shape[-1]
        dx, shares = torch.empty_like(x), scales.new_empty(SHARES, width)
        kernels["backward_x", x.dtype](dy, x, weight, scales, dx, width, grid=rows, block=BLOCK)
        grid = (-(-width // BLOCK), SHARES)
        kernel = kernels["backward_weight", x.dtype]
        kernel(dy, x, scales, shares, rows, width, grid=grid, block=BLOCK)
        return dx, shares.sum(0).to(weight.dtype), None


def rms_norm(x: torch.Tensor, weight: torch.Tensor, eps: float = 1e-6) -> torch.Tensor:
    """As torch.nn.functional.rms_norm over the last axis."""
    # Under autocast, x has another type than the weight.
    return RMSNorm.apply(x, weight.to(x.dtype).contiguous(), eps)


if __name__ == "__main__":
    values, gain = torch.randn(64, 1000, device="cuda"), torch.rand(1000, device="cuda")
    expected = torch.nn.functional.rms_norm(values, (1000,), gain, 1e-6)
    print(torch.allclose(rms_norm(values, gain), expected, atol=1e-5))  # True
