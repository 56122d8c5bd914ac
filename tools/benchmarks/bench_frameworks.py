#!/usr/bin/env python3
"""Times a kernel as an operation of PyTorch and of JAX, as bench_python.py times a launch."""

from __future__ import annotations

import importlib.util
import os
import sys
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import Any

from timing import BATCH, LAUNCH_ROUNDS, SOURCE, THREADS, Route, compare, require, show

import cuhitch

STEP_ROUNDS = 301
CHAIN = 100
STEP = """extern "C" __global__ void step(const float* x, float* y) {
  y[threadIdx.x] = x[threadIdx.x] + 1;
}"""


def by_hand(torch: Any, kernel: cuhitch.Kernel, name: str) -> Any:
    """The same launch in a torch.library.custom_op, for a grid of one or two extents."""
    kinds = {"pointer": "Tensor", "float": "float"}
    parameters = list(enumerate(kernel.parameters or ()))
    written = [at for at, it in parameters if it.kind == "pointer" and not it.read_only]
    types = [
        f"Tensor(a{at}!)" if at in written else kinds.get(it.kind, "SymInt")
        for at, it in parameters
    ]
    declared = "".join(f"{kind} p{at}, " for at, kind in enumerate(types))

    def launch(*given: Any) -> None:
        kernel(*given[:-3], grid=given[-3:-1], block=given[-1])

    schema = f"({declared}SymInt columns, SymInt rows, SymInt block) -> ()"
    mutated = [f"p{at}" for at in written]
    torch.library.custom_op(f"by_hand::{name}", launch, mutates_args=mutated, schema=schema)
    return getattr(torch.ops.by_hand, name).default


def time_operator(torch: Any) -> None:
    kernel = cuhitch.compile(SOURCE).kernel("saxpy")
    x, y = torch.ones(THREADS, device="cuda"), torch.zeros(THREADS, device="cuda")

    def launch(a: float, x: Any, y: Any, n: int, grid: int, block: int) -> None:
        kernel(a, x, y, n, grid=grid, block=block)

    schema = "(float a, Tensor x, Tensor(a!) y, SymInt n, SymInt grid, SymInt block) -> ()"
    torch.library.custom_op("by_hand::saxpy", launch, mutates_args=["y"], schema=schema)

    def batch(operator: Any) -> None:
        for _ in repeat(None, BATCH):
            operator(1.0, x, y, THREADS, 1, THREADS)

    routes: dict[str, Route] = {
        "torch.library.custom_op": partial(batch, torch.ops.by_hand.saxpy.default),
        "cuhitch": partial(batch, importlib.import_module("cuhitch.torch").operator(kernel)),
    }
    work = "PyTorch: call of an operator"
    show(compare(work, routes, LAUNCH_ROUNDS, settle=torch.cuda.synchronize, count=BATCH))
    require(y[0].item() == 2 * (LAUNCH_ROUNDS + 1) * BATCH, "an operator went wrong")


def copy_of_example(name: str) -> Any:
    """Under a name of its own, since Dynamo finds a function's globals by its module's name."""
    spec: Any = importlib.util.spec_from_file_location(f"{name}_copy", sys.modules[name].__file__)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def through(operator: Any, *arguments: Any, grid: Any, block: int) -> None:
    operator(*arguments, *(grid if isinstance(grid, tuple) else (grid, 1)), block)


def time_transformer(torch: Any) -> None:
    sys.path.append(str(Path(__file__).parents[2] / "docs/examples"))
    example = importlib.import_module("transformer")
    norm, gate = copy_of_example("rms_norm"), copy_of_example("swiglu_torch")
    for module in (norm, gate):
        for number, (key, kernel) in enumerate(module.kernels.items()):
            operator = by_hand(torch, kernel, f"{module.__name__}_{number}")
            module.kernels[key] = partial(through, operator)
    models = {"eager": example.transformer()}
    for name, mode in (("compiled", None), ("reduce-overhead", "reduce-overhead")):
        compiled = partial(torch.compile, fullgraph=True, mode=mode)
        models[name] = compiled(example.transformer())
        # PyTorch 2.11 cannot trace an `apply` that a module holds.
        theirs = example.transformer(norm.rms_norm, lambda a, b: gate.SwiGLU.apply(a, b))  # noqa: PLW0108
        models[f"{name}, with operators written by hand"] = compiled(theirs)
    tokens, losses = torch.randint(example.TOKENS, (8, 64), device="cuda"), {}

    def step(name: str) -> None:
        loss = models[name](tokens).square().mean()
        torch.autograd.grad(loss, list(models[name].parameters()))
        losses[name] = loss.item()

    routes = {name: partial(step, name) for name in models}
    rows = compare("PyTorch: a small transformer, forward and backward", routes, STEP_ROUNDS)
    require(max(losses.values()) - min(losses.values()) < 1e-3, "the losses differ")
    show(rows)


def time_jit(jax: Any) -> None:
    kernel, ours = cuhitch.compile(STEP).kernel("step"), importlib.import_module("cuhitch.jax")

    def chain(step: Any, x: Any) -> Any:
        for _ in range(CHAIN):
            x = step(x)
        return x

    def run(name: str) -> None:
        results[name] = chains[name](start).block_until_ready()

    steps = {
        # Without the barrier XLA would make one kernel of them all.
        "XLA's own kernel": lambda x: jax.lax.optimization_barrier(x + 1),
        "cuhitch": lambda x: ours.launch(kernel, x, ours.empty(x), grid=1, block=THREADS),
    }
    chains = {name: jax.jit(partial(chain, step)) for name, step in steps.items()}
    start, results = jax.numpy.zeros(THREADS), dict[str, Any]()
    routes = {name: partial(run, name) for name in steps}
    rows = compare("JAX: a kernel in a jit of 100", routes, LAUNCH_ROUNDS, count=CHAIN)
    require(all((found == CHAIN).all() for found in results.values()), "a chain went wrong")
    show(rows)


def main() -> None:
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    parts = {"torch": (time_operator, time_transformer), "jax": (time_jit,)}
    for framework in sys.argv[1:] or parts:
        if importlib.util.find_spec(framework) is None:
            print(f"Not installed, and so left out: {framework}", file=sys.stderr)
            continue
        for part in parts[framework]:
            part(importlib.import_module(framework))


if __name__ == "__main__":
    main()
