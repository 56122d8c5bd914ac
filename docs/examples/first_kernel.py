"""The example of the README."""

import numpy as np

import cuhitch

scale = cuhitch.compile("""
    extern "C" __global__ void scale(float factor, float* x, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) x[i] *= factor;
    }
""").kernel("scale")

x = cuhitch.Buffer.from_host(np.arange(4, dtype="float32"))
scale(2.0, x, 4, grid=1, block=256)  # 2.0 becomes a float because the kernel says so
print(x.to_numpy())  # [0. 2. 4. 6.]
