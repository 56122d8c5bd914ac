"""The kernel that bench_python.py launches, for Triton."""

import triton
from triton import language as tl


@triton.jit
def saxpy(a, x, y, n):
    i = tl.arange(0, 32)
    tl.store(y + i, tl.load(y + i) + a * tl.load(x + i), mask=i < n)
