"""How the Python benchmarks time their routes, and the kernel that they share.

Routes take turns, so that a drift of the machine strikes all alike.
"""

from __future__ import annotations

import ctypes
import importlib
import importlib.util
import json
import statistics
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import cuhitch

Route = Callable[[], object]

SOURCE = """extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}"""
THREADS = 32
BATCH = 300
LAUNCH_ROUNDS = 101
PEER_MODULES = {
    "cuda.core": "cuda.core",
    "CuPy": "cupy",
    "cuda-bindings": "cuda.bindings",
    "PyTorch": "torch",
    "Triton": "triton",
    "tvm-ffi": "tvm_ffi",
}


def require(holds: object, complaint: str) -> None:
    if not holds:
        raise SystemExit(f"{Path(sys.argv[0]).name}: {complaint}")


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


def peers(**routes: Callable[[Any], Route]) -> dict[str, Route]:
    """Each is given its module."""
    modules = {name: PEER_MODULES[name] for name in routes if is_installed(name)}
    return {name: routes[name](importlib.import_module(modules[name])) for name in modules}


def driver() -> ctypes.CDLL:
    """The driver that cuhitch has loaded, to be called without it."""
    return ctypes.CDLL(cuhitch.load("driver").path)
