"""The steps of docs/guide-pytorch.md."""

import torch

import cuhitch

program = cuhitch.compile(
    """
    #include <cuda_bf16.h>
    #include <cuda/std/span>

    template <class T>
    __global__ void leaky_relu(cuda::std::span<const T> x, cuda::std::span<T> y, float slope) {
      const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
      if (i < x.size() && i < y.size()) y[i] = float(x[i]) < 0 ? T(float(x[i]) * slope) : x[i];
    }
    """,
    names=["leaky_relu<float>", "leaky_relu<__nv_bfloat16>"],
)
kernels = {
    torch.float32: program.kernel("leaky_relu<float>"),
    torch.bfloat16: program.kernel("leaky_relu<__nv_bfloat16>"),
}


def leaky_relu(x: torch.Tensor, slope: float) -> torch.Tensor:
    x = x.contiguous()
    y = torch.empty_like(x)
    kernels[x.dtype](x, y, slope, grid=(x.numel() + 255) // 256, block=256)
    return y


x = torch.randn(1000, 1000, device="cuda", dtype=torch.bfloat16)
print(torch.equal(leaky_relu(x, 0.25), torch.nn.functional.leaky_relu(x, 0.25)))  # True

row_maxima = cuhitch.compile(
    """
    #include <cuda/std/mdspan>
    using cuda::std::dextents, cuda::std::layout_stride, cuda::std::mdspan, cuda::std::span;

    __global__ void row_maxima(mdspan<const float, dextents<int, 2>, layout_stride> x,
                               span<float> out) {
      const int row = blockIdx.x * blockDim.x + threadIdx.x;
      if (row >= x.extent(0) || row >= out.size()) return;
      float most = -INFINITY;
      for (int column = 0; column < x.extent(1); ++column) most = fmaxf(most, x(row, column));
      out[row] = most;
    }
    """
).kernel("row_maxima")

part = torch.randn(300, 200, device="cuda").T[::2, 5:]
maxima = part.new_empty(len(part))
row_maxima(part, maxima, grid=(len(part) + 255) // 256, block=256)
print(torch.equal(maxima, part.amax(1)))  # True

try:
    kernels[torch.float32](x, x, 0.25, grid=1, block=1)
except TypeError as mistake:
    print(mistake)
