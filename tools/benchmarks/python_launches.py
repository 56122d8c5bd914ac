"""Times a launch from Python, by cuhitch and by its peers."""

from __future__ import annotations

import ctypes
import importlib
import importlib.util
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from itertools import islice, repeat
from pathlib import Path
from typing import Any

import numpy as np
from timing import (
    BATCH,
    LAUNCH_ROUNDS,
    SOURCE,
    THREADS,
    Route,
    compare,
    driver,
    is_installed,
    require,
    show,
)

import cuhitch

ON_SPANS = """#include <cuda/std/span>
__global__ void saxpy(float a, cuda::std::span<const float> x, cuda::std::span<float> y) {
  size_t i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < y.size()) y[i] += a * x[i];
}"""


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


def launch_on_buffers(work: Saxpy, view: Callable[[Any], Any] = lambda buffer: buffer) -> Route:
    kernel, x, y, threads = work.kernel, view(work.x), view(work.y), THREADS

    def batch() -> None:
        for _ in repeat(None, BATCH):
            kernel(1.0, x, y, threads, grid=1, block=threads)

    return batch


def launch_on_cupy_arrays(work: Saxpy) -> Route:
    return launch_on_buffers(work, importlib.import_module("cupy").asarray)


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


def launch_on_spans(work: Saxpy) -> Route:
    kernel, (x, y), threads = cuhitch.compile(ON_SPANS).kernel("saxpy"), tensors_of(work), THREADS

    def batch() -> None:
        for _ in repeat(None, BATCH):
            kernel(1.0, x, y, grid=1, block=threads)

    return batch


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
        "cuhitch": launch_on_buffers,
        "cuhitch, PyTorch's tensors": launch_on_tensors,
        "cuhitch, PyTorch's tensors as spans": launch_on_spans,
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
