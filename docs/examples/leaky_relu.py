"""The steps of docs/guide-pytorch.md."""

import torch

import cuhitch

program = cuhitch.compile(
    """
    #include <cuda_bf16.h>

    template <class T>
    __global__ void leaky_relu(const T* x, T* y, long long count, float slope) {
      const long long i = 1LL * blockIdx.x * blockDim.x + threadIdx.x;
      if (i < count) y[i] = float(x[i]) < 0 ? T(float(x[i]) * slope) : x[i];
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
    kernels[x.dtype](x, y, x.numel(), slope, grid=(x.numel() + 255) // 256, block=256)
    return y


x = torch.randn(1000, 1000, device="cuda", dtype=torch.bfloat16)
print(torch.equal(leaky_relu(x, 0.25), torch.nn.functional.leaky_relu(x, 0.25)))  # True

try:
    kernels[torch.float32](x, x, 1, 0.25, grid=1, block=1)
except TypeError as mistake:
    print(mistake)
