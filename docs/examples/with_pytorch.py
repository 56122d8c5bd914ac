"""A kernel on PyTorch's memory and stream, and a tensor on a Buffer's memory."""

import torch

import cuhitch

twice = cuhitch.compile("""
    extern "C" __global__ void twice(float* x) { x[blockIdx.x * blockDim.x + threadIdx.x] *= 2; }
""").kernel("twice")

tensor = torch.ones(1024, device="cuda")
twice(tensor, grid=4, block=256)
print(tensor.sum().item())  # 2048.0

buffer = cuhitch.Buffer(24).view(dtype="float32", shape=(2, 3))
print(tuple(torch.from_dlpack(buffer).shape))  # (2, 3), with no copy
