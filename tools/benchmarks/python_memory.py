"""Times allocations and copies from Python, by cuhitch and by its peers."""

from __future__ import annotations

import ctypes
import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from itertools import repeat
from typing import Any

import numpy as np
from timing import (
    BATCH,
    LAUNCH_ROUNDS,
    SOURCE,
    Route,
    compare,
    driver,
    peers,
    require,
    show,
)

import cuhitch

# A copy's name, its bytes, and its rounds.
COPIES = (("1 MB", 1 << 20, 301), ("32 MB", 1 << 25, 41), ("1 GB", 1 << 30, 5))


def time_allocations() -> None:
    def batch(allocate: Callable[..., object], *arguments: object) -> Route:
        def run() -> None:
            for _ in repeat(None, BATCH):
                allocate(*arguments)

        return run

    routes = peers(
        CuPy=lambda cupy: batch(cupy.empty, 1 << 20, cupy.uint8),
        PyTorch=lambda torch: batch(partial(torch.empty, dtype=torch.uint8, device=0), 1 << 20),
    )
    routes["cuhitch"] = batch(cuhitch.Buffer, 1 << 20)
    show(compare("Python: allocate and drop 1 MB", routes, LAUNCH_ROUNDS, count=BATCH))

    stream = cuhitch.Stream()

    def on_a_stream() -> None:
        for _ in repeat(None, BATCH):
            cuhitch.Buffer(1 << 20, stream=stream)

    routes = peers(CuPy=lambda cupy: batch(cupy.cuda.alloc, 1 << 20)) | {"cuhitch": on_a_stream}
    show(compare("Python: allocate and drop 1 MB on a stream", routes, LAUNCH_ROUNDS, count=BATCH))


def time_allocations_under_work() -> None:
    """Each batch begins with a kernel of a few milliseconds, so the device stays behind."""
    source = (
        SOURCE
        + 'extern "C" __global__ void nap() { for (int i = 0; i < 3; ++i) __nanosleep(1e6); }'
    )
    kernel, nap = map(cuhitch.compile(source).kernel, ("saxpy", "nap"))

    def with_cuhitch() -> None:
        nap(grid=1, block=1)
        for _ in repeat(None, BATCH):
            x = cuhitch.Buffer(1 << 20)
            kernel(1.0, x, x, 1, grid=1, block=1)

    def with_cupy(cupy: Any) -> None:
        nap(grid=1, block=1)
        for _ in repeat(None, BATCH):
            x = cupy.empty(1 << 18, cupy.float32)
            theirs((1,), (1,), (a, x, x, n))

    a, n = np.float32(1), np.int32(1)
    theirs: Any = peers(CuPy=lambda cupy: cupy.RawKernel(SOURCE, "saxpy")).get("CuPy")
    routes = peers(CuPy=lambda cupy: partial(with_cupy, cupy)) | {"cuhitch": with_cuhitch}
    work = "Python: allocate, launch and drop 1 MB behind the device"
    show(compare(work, routes, LAUNCH_ROUNDS, settle=cuhitch.synchronize, count=BATCH))


def time_copies_on_busy_cores() -> None:
    spin = [sys.executable, "-c", "while True: pass"]
    spinners = [subprocess.Popen(spin) for _ in os.sched_getaffinity(0)]
    try:
        time_copies("32 MB, pageable, with every core busy,", np.empty(1 << 25, "u1"), 41)
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def time_new_arrays() -> None:
    host = np.arange(1 << 26, dtype="i4")
    ups = peers(
        CuPy=lambda cupy: partial(cupy.asarray, host, blocking=True),
        PyTorch=lambda torch: torch.from_numpy(host).cuda,
    )
    ups["cuhitch"] = partial(cuhitch.Buffer.from_host, host)
    reads = {"CuPy": "get", "PyTorch": "cpu", "cuhitch": "to_numpy"}
    downs: dict[str, Route] = {name: getattr(up(), reads[name]) for name, up in ups.items()}
    for name, down in downs.items():
        require((np.asarray(down()) == host).all(), f"the copies by {name} went wrong")
    show(compare("Python: 256 MB from NumPy to a new device array", ups, 7))
    show(compare("Python: 256 MB to a new NumPy array", downs, 7))


def time_copies(label: str, host: Any, rounds: int) -> None:
    cuda, buffer = driver(), cuhitch.Buffer(host.nbytes)
    on_host, on_device = ctypes.c_void_p(host.ctypes.data), ctypes.c_void_p(buffer.address)
    size = ctypes.c_size_t(host.nbytes)
    to_device, to_host, wait = cuda.cuMemcpyHtoD_v2, cuda.cuMemcpyDtoH_v2, cuda.cuStreamSynchronize
    # From pageable memory, the driver's copy returns before the last bytes have arrived.
    writes: dict[str, Route] = {
        "the driver": lambda: to_device(on_device, on_host, size) or wait(None),
        "cuhitch": lambda: buffer.write(host),
    }
    reads: dict[str, Route] = {
        "the driver": lambda: to_host(on_host, on_device, size),
        "cuhitch": lambda: buffer.read_into(host),
    }
    for mark, name in enumerate(writes, 1):
        host.fill(mark)
        writes[name]()
        host.fill(0)
        reads[name]()
        require(host.min() == host.max() == mark, f"the copies of {label} by {name} went wrong")
    show(compare(f"Python: copy {label} to the device", writes, rounds))
    show(compare(f"Python: copy {label} to the host", reads, rounds))


def time_all_copies() -> None:
    time_new_arrays()
    for label, size, rounds in COPIES:
        time_copies(f"{label}, pageable,", np.empty(size, "u1"), rounds)
        time_copies(f"{label}, pinned,", np.asarray(cuhitch.Buffer.pinned(size).host), rounds)
    time_copies_on_busy_cores()
