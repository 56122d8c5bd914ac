"""The kernel that bench_python.py launches, for Triton, which reads annotations in its own way."""

import triton  # type: ignore[import-not-found]
from triton import language as tl


@triton.jit
def saxpy(a, x, y, n):  # type: ignore[no-untyped-def]
    i = tl.arange(0, 32)
    tl.store(y + i, tl.load(y + i) + a * tl.load(x + i), mask=i < n)
