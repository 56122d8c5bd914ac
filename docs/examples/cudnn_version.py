"""Calls a library that the mirror does not have."""

import ctypes

import cuhitch

cudnn = cuhitch.load("cudnn", major=9)  # with cuBLASLt, NVRTC and its own parts, all for one CUDA
get_version = ctypes.CFUNCTYPE(ctypes.c_size_t)(cuhitch.symbol("cudnn", "cudnnGetVersion"))
print(cudnn.path, get_version())
