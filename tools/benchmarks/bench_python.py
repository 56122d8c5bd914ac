#!/usr/bin/env python3
"""Times cuhitch's Python package beside the driver's own calls, and beside its peers.

Routes take turns, so that a drift of the machine strikes all alike, and each result is checked.
Prints one JSON object a line: the work, the route, its median in seconds, and the route that is its
baseline. Needs a GPU, NumPy, and an optimised build of the package on Python's path.
"""

from __future__ import annotations

import argparse
import ctypes
import importlib
import importlib.util
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from itertools import islice, repeat
from pathlib import Path
from typing import Any

import numpy as np

import cuhitch

Route = Callable[[], object]

SOURCE = """extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}"""
THREADS = 32
BATCH = 300
LAUNCH_ROUNDS = 101
PROCESS_ROUNDS = 5
IMPORT_ROUNDS = 3
# A copy's name, its bytes, and its rounds.
COPIES = (("1 MB", 1 << 20, 301), ("32 MB", 1 << 25, 41), ("1 GB", 1 << 30, 5))
PEER_MODULES = {
    "cuda.core": "cuda.core",
    "CuPy": "cupy",
    "cuda-bindings": "cuda.bindings",
    "PyTorch": "torch",
    "Triton": "triton",
    "tvm-ffi": "tvm_ffi",
}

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


def require(holds: object, complaint: str) -> None:
    if not holds:
        raise SystemExit(f"bench_python.py: {complaint}")


def is_installed(route: str) -> bool:
    try:
        needed = (module for peer, module in PEER_MODULES.items() if peer in route)
        return all(map(importlib.util.find_spec, needed))
    except ModuleNotFoundError:
        return False


def compare(
    work: str,
    routes: Mapping[str, Route],
    rounds: int,
    *,
    settle: Route = lambda: None,
    count: int = 1,
) -> list[dict[str, object]]:
    """The first route is the baseline. A call of one does the work `count` times."""
    names = list(routes)
    times: dict[str, list[float]] = {name: [] for name in names}
    # The first round only warms up. Each starts with another route.
    for turn in range(rounds + 1):
        for name in names[turn % len(names) :] + names[: turn % len(names)]:
            route = routes[name]
            start = time.perf_counter()
            route()
            times[name].append((time.perf_counter() - start) / count)
            settle()
    medians = {name: statistics.median(times[name][1:]) for name in names}
    return [{"work": work, "route": n, "seconds": medians[n], "baseline": names[0]} for n in names]


def show(rows: list[dict[str, object]]) -> None:
    print(*map(json.dumps, rows), sep="\n", flush=True)


def time_processes(work: str, programs: Mapping[str, str], rounds: int) -> None:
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


class Saxpy:
    """One route's arguments. Each launch adds 1 to every element of y."""

    def __init__(self, stream: cuhitch.Stream) -> None:
        self.stream = stream
        self.kernel = cuhitch.compile(SOURCE).kernel("saxpy")
        self.x = cuhitch.Buffer.from_host(np.ones(THREADS, "f4"))
        self.y = cuhitch.Buffer.from_host(np.zeros(THREADS, "f4"))

    def has_run(self, count: int) -> bool:
        return bool((np.frombuffer(self.y.to_bytes(), "f4") == count).all())


Maker = Callable[[Saxpy], Route]


def driver() -> ctypes.CDLL:
    """The driver that cuhitch has loaded, to be called without it."""
    return ctypes.CDLL(cuhitch.load("driver").path)


def launch_directly(loop_library: Path, work: Saxpy) -> Route:
    loop = ctypes.CDLL(str(loop_library.resolve())).direct_launch
    addresses = map(ctypes.c_void_p, (work.x.address, work.y.address))
    values: list[Any] = [ctypes.c_float(1), *addresses, ctypes.c_int(THREADS)]
    pointers: Any = (ctypes.c_void_p * 4)(*map(ctypes.addressof, values))
    pointers.kept_alive = values
    function, stream = map(ctypes.c_void_p, (work.kernel.native, work.stream.native))
    return partial(loop, driver().cuLaunchKernel, function, 1, THREADS, stream, pointers, BATCH)


def launch_with_cuhitch(work: Saxpy, *, extension: bool) -> Route:
    has_extension = type(work.kernel) is not cuhitch.Kernel
    require(has_extension, "this build of the package lacks the extension")
    kernel = work.kernel if extension else cuhitch.Kernel.__call__.__get__(work.kernel)
    x, y, threads, stream = work.x, work.y, THREADS, work.stream

    def batch() -> None:
        for _ in repeat(None, BATCH):
            kernel(1.0, x, y, threads, grid=1, block=threads, stream=stream)

    return batch


def launch_on_cupy_arrays(work: Saxpy) -> Route:
    cupy = importlib.import_module("cupy")
    kernel, x, y, threads = work.kernel, cupy.asarray(work.x), cupy.asarray(work.y), THREADS

    def batch() -> None:
        for _ in repeat(None, BATCH):
            kernel(1.0, x, y, threads, grid=1, block=threads)

    return batch


def tensors_of(work: Saxpy) -> tuple[Any, Any]:
    """In PyTorch's own memory. The result is read from there."""
    torch = importlib.import_module("torch")
    x, y = torch.ones(THREADS, device="cuda"), torch.zeros(THREADS, device="cuda")
    work.y = cuhitch.Buffer.wrap(y)
    return x, y


def launch_on_tensors(
    work: Saxpy, *, side: bool = False, named: bool = False, grid: Any = 1, extension: bool = True
) -> Route:
    torch, (x, y) = importlib.import_module("torch"), tensors_of(work)
    kernel = work.kernel if extension else cuhitch.Kernel.__call__.__get__(work.kernel)
    current = torch.cuda.Stream() if side else None
    stream, threads = current if named else None, THREADS
    grid = torch.Size([1]) if grid == "torch.Size" else grid

    def batch() -> None:
        for _ in repeat(None, BATCH):
            kernel(1.0, x, y, threads, grid=grid, block=threads, stream=stream)

    return partial(within, torch.cuda.stream(current), batch)


def within(scope: Any, batch: Route) -> None:
    with scope:
        batch()


def views_of(*tensors: Any) -> Iterator[list[Any]]:
    return iter([[it[:] for it in tensors] for _ in range((LAUNCH_ROUNDS + 1) * BATCH)])


def launch_on_new_tensors(work: Saxpy) -> Route:
    kernel, views, threads = work.kernel, views_of(*tensors_of(work)), THREADS

    def batch() -> None:
        for x, y in islice(views, BATCH):
            kernel(1.0, x, y, threads, grid=1, block=threads)

    return batch


@cache
def tvm_ffi_saxpy() -> Any:
    source = f"""{SOURCE}
    void launch(double a, tvm::ffi::TensorView x, tvm::ffi::TensorView y, int64_t n) {{
      auto stream = TVMFFIEnvGetStream(x.device().device_type, x.device().device_id);
      saxpy<<<1, n, 0, (cudaStream_t)stream>>>(a, (float*)x.data_ptr(), (float*)y.data_ptr(), n);
    }}"""
    build = importlib.import_module("tvm_ffi.cpp").load_inline
    module = build("saxpy", cuda_sources=source, functions=["launch"])
    return module, module.launch


def launch_with_tvm_ffi(work: Saxpy, *, new: bool = False) -> Route:
    launch, tensors, threads = tvm_ffi_saxpy()[1], tensors_of(work), THREADS
    views = views_of(*tensors) if new else repeat(tensors)

    def batch() -> None:
        for x, y in islice(views, BATCH):
            launch(1.0, x, y, threads)

    return batch


def launch_with_pytorch(work: Saxpy) -> Route:
    x, y = tensors_of(work)

    def batch() -> None:
        for _ in repeat(None, BATCH):
            y.add_(x)

    return batch


def launch_with_triton(work: Saxpy) -> Route:
    kernel, (x, y) = importlib.import_module("triton_saxpy").saxpy, tensors_of(work)

    def batch() -> None:
        for _ in repeat(None, BATCH):
            kernel[(1,)](1.0, x, y, THREADS, num_warps=1)

    return batch


def launch_with_cuda_core(work: Saxpy) -> Route:
    core = importlib.import_module("cuda.core")
    device = core.Device()
    device.set_current()
    program = core.Program(SOURCE, "c++", core.ProgramOptions(arch=f"sm_{device.arch}"))
    kernel, launch = program.compile("cubin").get_kernel("saxpy"), core.launch
    stream = core.Stream.from_handle(work.stream.native)
    config = core.LaunchConfig(grid=1, block=THREADS)
    a, x, y, n = np.float32(1), work.x.address, work.y.address, np.int32(THREADS)

    def batch() -> None:
        for _ in repeat(None, BATCH):
            launch(stream, config, kernel, a, x, y, n)

    return batch


def launch_with_cupy(work: Saxpy) -> Route:
    cupy = importlib.import_module("cupy")
    kernel, stream = cupy.RawKernel(SOURCE, "saxpy"), cupy.cuda.Stream.from_external(work.stream)
    a, x, y, n = np.float32(1), cupy.asarray(work.x), cupy.asarray(work.y), np.int32(THREADS)
    block = (THREADS,)

    def batch() -> None:
        with stream:
            for _ in repeat(None, BATCH):
                kernel((1,), block, (a, x, y, n))

    return batch


def launch_with_cuda_bindings(work: Saxpy) -> Route:
    bindings = importlib.import_module("cuda.bindings.driver")
    function, launch = bindings.CUfunction(work.kernel.native), bindings.cuLaunchKernel
    stream = bindings.CUstream(work.stream.native)
    x, y, threads = work.x.address, work.y.address, THREADS
    types = (ctypes.c_float, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int)

    def batch() -> None:
        for _ in repeat(None, BATCH):
            launch(function, 1, 1, 1, threads, 1, 1, 0, stream, ((1.0, x, y, threads), types), 0)

    return batch


def time_routes(label: str, stream: cuhitch.Stream, makers: Mapping[str, Maker]) -> None:
    works = {name: Saxpy(stream) for name in makers if is_installed(name)}
    routes = {name: makers[name](work) for name, work in works.items()}
    cuhitch.synchronize()
    rows = compare(label, routes, LAUNCH_ROUNDS, settle=cuhitch.synchronize, count=BATCH)
    for name, work in works.items():
        require(work.has_run((LAUNCH_ROUNDS + 1) * BATCH), f"the launches by {name} went wrong")
    show(rows)


def time_launches(loop_library: Path) -> None:
    direct: dict[str, Maker] = {"cuLaunchKernel from C": partial(launch_directly, loop_library)}
    on_a_stream: dict[str, Maker] = {
        "cuhitch": partial(launch_with_cuhitch, extension=True),
        "cuhitch, ctypes alone": partial(launch_with_cuhitch, extension=False),
        "cuhitch, PyTorch's tensors": partial(launch_on_tensors, side=True, named=True),
        "cuhitch, PyTorch's tensors, stream not named": partial(launch_on_tensors, side=True),
        "cuda.core": launch_with_cuda_core,
        "CuPy": launch_with_cupy,
        "cuda-bindings": launch_with_cuda_bindings,
    }
    time_routes("Python: launch", cuhitch.Stream(non_blocking=True), direct | on_a_stream)
    on_the_default: dict[str, Maker] = {
        "cuhitch, PyTorch's tensors": launch_on_tensors,
        "cuhitch, PyTorch's tensors, grid a list": partial(launch_on_tensors, grid=[1]),
        "cuhitch, PyTorch's tensors, grid a Size": partial(launch_on_tensors, grid="torch.Size"),
        "cuhitch, PyTorch's tensors, ctypes alone": partial(launch_on_tensors, extension=False),
        "cuhitch, new PyTorch tensors each time": launch_on_new_tensors,
        "tvm-ffi, PyTorch's tensors": launch_with_tvm_ffi,
        "tvm-ffi, new PyTorch tensors each time": partial(launch_with_tvm_ffi, new=True),
        "cuhitch, CuPy's arrays": launch_on_cupy_arrays,
        "PyTorch's add_": launch_with_pytorch,
        "Triton": launch_with_triton,
    }
    label = "Python: launch on the default stream"
    time_routes(label, cuhitch.Stream.default(), direct | on_the_default)


def peers(**routes: Callable[[Any], Route]) -> dict[str, Route]:
    """Each is given its module."""
    modules = {name: PEER_MODULES[name] for name in routes if is_installed(name)}
    return {name: routes[name](importlib.import_module(modules[name])) for name in modules}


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


def main() -> None:
    parts = ["import", "process", "launch", "allocate", "copy"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("direct_launch", type=Path, help="the library built from direct_launch.c")
    parser.add_argument("--only", action="append", choices=parts, help="time just this part")
    options = parser.parse_args()
    parts = options.only or parts
    if absent := [peer for peer in PEER_MODULES if not is_installed(peer)]:
        print(f"Not installed, and so left out: {', '.join(absent)}", file=sys.stderr)
    # These come first, since a context in this process would speed up the start of another's.
    if "import" in parts:
        time_processes("Python: import", IMPORTS, IMPORT_ROUNDS)
    if "process" in parts:
        time_processes("Python: process to first kernel", FIRST_KERNELS, PROCESS_ROUNDS)
    if {"launch", "allocate", "copy"}.intersection(parts):
        cuhitch.Device(0).make_current()
    if "launch" in parts:
        time_launches(options.direct_launch)
    if "allocate" in parts:
        time_allocations()
        time_allocations_under_work()
    if "copy" in parts:
        time_new_arrays()
        for label, size, rounds in COPIES:
            time_copies(f"{label}, pageable,", np.empty(size, "u1"), rounds)
            time_copies(f"{label}, pinned,", np.asarray(cuhitch.Buffer.pinned(size).host), rounds)
        time_copies_on_busy_cores()


if __name__ == "__main__":
    main()
