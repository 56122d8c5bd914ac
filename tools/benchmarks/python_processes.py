"""Times a Python process to its import, and to its first kernel."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from functools import partial

from timing import (
    SOURCE,
    compare,
    is_installed,
    show,
)

PROCESS_ROUNDS = 5
IMPORT_ROUNDS = 3

IMPORTS = {
    "bare start": "pass",
    "cuhitch": "import cuhitch",
    "cuhitch, with its library": "from cuhitch import Buffer, Kernel, Module, compile",
    "cuda-bindings": "from cuda.bindings import driver, nvrtc, runtime",
    "cuda.core": "import cuda.core",
    "CuPy": "import cupy",
}

# Each is given the source and a folder for its cache. The kernel makes 1 + 2 * 1 of every element.
FIRST_KERNELS = {
    "bare context": """
import ctypes
driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
assert driver.cuInit(0) == driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
""",
    "cuhitch": """
import cuhitch, struct, sys
cuhitch.cache.set_dir(sys.argv[2])
cuhitch.cache.set_max_mb(100)
y = cuhitch.Buffer.from_host(struct.pack("32f", *[1] * 32))
cuhitch.compile(sys.argv[1]).kernel("saxpy")(2.0, y, y, 32, grid=1, block=32)
assert struct.unpack("32f", y.to_bytes()) == (3,) * 32
""",
    "cuda.core": """
import ctypes, sys
from cuda import core
from cuda.bindings import driver
from cuda.core.utils import FileStreamProgramCache
device = core.Device()
device.set_current()
program = core.Program(sys.argv[1], "c++", core.ProgramOptions(arch=f"sm_{device.arch}"))
kernel = program.compile("cubin", cache=FileStreamProgramCache(sys.argv[2])).get_kernel("saxpy")
stream, host = device.default_stream, (ctypes.c_float * 32)(*[1] * 32)
y = driver.cuMemAlloc(128)[1]
driver.cuMemcpyHtoD(y, host, 128)
config = core.LaunchConfig(grid=1, block=32)
core.launch(stream, config, kernel, ctypes.c_float(2), int(y), int(y), ctypes.c_int(32))
driver.cuMemcpyDtoH(host, y, 128)
assert list(host) == [3] * 32
""",
    "CuPy": """
import os, sys
os.environ["CUPY_CACHE_DIR"] = sys.argv[2]
import cupy, numpy
y = cupy.asarray(numpy.ones(32, "f4"))
cupy.RawKernel(sys.argv[1], "saxpy")((1,), (32,), (numpy.float32(2), y, y, numpy.int32(32)))
assert y.get().tolist() == [3] * 32
""",
}


def time_programs(work: str, programs: Mapping[str, str], rounds: int) -> None:
    # An installed package has its bytecode, so one in a build folder may write it.
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryDirectory() as caches:
        routes = {
            name: partial(
                subprocess.run,
                [sys.executable, "-c", code, SOURCE, f"{caches}/{number}"],
                env=env,
                check=True,
            )
            for number, (name, code) in enumerate(programs.items())
            if is_installed(name)
        }
        show(compare(work, routes, rounds))


def time_imports() -> None:
    time_programs("Python: import", IMPORTS, IMPORT_ROUNDS)


def time_first_kernels() -> None:
    time_programs("Python: process to first kernel", FIRST_KERNELS, PROCESS_ROUNDS)
