"""Says which library it uses, and compiles a kernel. With the argument `gpu` it runs it too.

With `fake` it launches it on the fake driver, and says what arrived there.
"""

import ctypes
import os
import struct
import sys

import cuhitch
from cuhitch._flat import library
from cuhitch._kernel import kernel_type

SOURCE = "template <class T> __global__ void scale(T factor, T* x) { x[threadIdx.x] *= factor; }"
NAME = "scale<float>"
on_gpu = "gpu" in sys.argv

program = cuhitch.compile(SOURCE, names=[NAME], arch=None if on_gpu else "sm_80")
print(library._name)
print("without" if kernel_type is cuhitch.Kernel else "with", "the extension")
print(cuhitch.__version__, program.lowered_name(NAME), program.cubin.startswith(b"\x7fELF"))
if on_gpu:
    x = cuhitch.Buffer.from_host(struct.pack("4f", 1, 2, 3, 4))
    program.kernel(NAME)(2.5, x, grid=1, block=4)
    print(*struct.unpack("4f", x.to_bytes()))
if "fake" in sys.argv:
    x = cuhitch.Buffer.from_host(struct.pack("f", 4))
    kernel, arrived = program.kernel(NAME), ctypes.create_string_buffer(16)
    # The extension may leave a kernel's first launch to Python.
    for factor in (1.5, 2.5):
        kernel(factor, x, grid=1, block=4)
    ctypes.CDLL(os.environ["CUHITCH_DRIVER"]).fake_launch_parameters(arrived, len(arrived))
    factor, address = struct.unpack("fP", arrived)
    print(factor, address == x.address, *struct.unpack("f", x.to_bytes()))
