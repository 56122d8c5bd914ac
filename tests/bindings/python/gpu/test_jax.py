"""A kernel as a function of JAX's arrays."""

import ctypes
import importlib.util
import os
import re
import struct
import sys
from pathlib import Path

import numpy as np
import pytest

import cuhitch

SOURCE = """
#include <cuda/std/mdspan>
struct Line { float slope; int shift; };
using Columns = cuda::std::mdspan<const float, cuda::std::dextents<int, 2>, cuda::std::layout_left>;
extern "C" __global__ void add(const float* x, const float* bias, float* y, Line line) {
  const int i = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
  y[i] += x[i] * line.slope + line.shift + (bias ? bias[i] : 0);
}
extern "C" __global__ void scale(const float* x, float* y, float factor) {
  y[threadIdx.x] = x[threadIdx.x] * factor;
}
extern "C" __global__ void last_row(Columns x, float* y) {
  y[threadIdx.x] = x(x.extent(0) - 1, threadIdx.x);
}
"""
WARP = {"grid": 1, "block": 32}
LINE = struct.pack("fi", 2, 1)

pytestmark = [
    pytest.mark.skipif(not importlib.util.find_spec("jax"), reason="needs JAX"),
    pytest.mark.usefixtures("no_collector"),
]


@pytest.fixture
def jax(request):
    if request.config.getoption("--path") == "ctypes":
        with pytest.raises(ImportError, match="extension"):
            importlib.import_module("cuhitch.jax")
        pytest.skip("cuhitch.jax needs the extension")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    return importlib.import_module("jax")


@pytest.fixture(scope="module")
def own():
    return cuhitch.compile(SOURCE)


@pytest.fixture
def x(jax):
    return jax.numpy.arange(32.0)


def scaled(own, x, factor=2):
    return cuhitch.jax.launch(own.kernel("scale"), x, cuhitch.jax.empty(x), factor, **WARP)


@pytest.mark.parametrize("transform", ["eager", "jit", "vmap", "jit of vmap"])
def test_the_example_gives_the_values_and_gradients_of_plain_jax(jax, transform):
    sys.path.append(str(Path(__file__).parents[4] / "docs/examples"))
    swiglu = importlib.import_module("swiglu_jax").swiglu
    a, b = jax.random.normal(jax.random.key(1), (2, 3, 700))

    def results(function):
        both = jax.value_and_grad(lambda a, b: (function(a, b) ** 2).sum(), argnums=(0, 1))
        both = jax.vmap(both) if "vmap" in transform else both
        return jax.tree.leaves((jax.jit(both) if "jit" in transform else both)(a, b))

    for ours, theirs in zip(results(swiglu), results(lambda a, b: jax.nn.silu(a) * b), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-4)


def test_an_output_starts_as_zeros_or_as_an_array_that_does_not_change(jax, own, x):
    def add(bias, output):
        return cuhitch.jax.launch(own.kernel("add"), x, bias, output, LINE, grid=(2, 2), block=8)

    np.testing.assert_array_equal(add(None, cuhitch.jax.zeros(x)), 2 * x + 1)
    np.testing.assert_array_equal(add(x, cuhitch.jax.donated(x)), 4 * x + 1)
    np.testing.assert_array_equal(x, np.arange(32))
    given = x + 0
    address = given.unsafe_buffer_pointer()
    found = jax.jit(lambda y: add(None, cuhitch.jax.donated(y)), donate_argnums=0)(given)
    np.testing.assert_array_equal(found, 3 * x + 1)
    assert found.unsafe_buffer_pointer() == address


def test_a_chain_long_enough_for_a_command_buffer_follows_new_inputs(jax, own, x):
    def chain(x):
        for _ in range(10):
            x = scaled(own, x)
        return x

    compiled = jax.jit(chain).lower(x).compile()
    for step in range(4):
        np.testing.assert_array_equal(compiled(x + step), (x + step) * 1024)


def test_the_hlo_is_the_same_for_another_handle_of_the_kernel(jax, own, x):
    texts = [jax.jit(lambda x: scaled(own, x)).lower(x).as_text() for _ in range(2)]
    assert texts[0] == texts[1]
    assert re.search(r"scale_[0-9a-f]{16}", texts[0])


def test_an_mdspan_gets_the_shape_and_the_order_that_it_wants(jax, own):
    matrix = jax.numpy.arange(96.0).reshape(3, 32)
    found = cuhitch.jax.launch(own.kernel("last_row"), matrix, cuhitch.jax.empty(matrix[0]), **WARP)
    np.testing.assert_array_equal(found, matrix[2])


def test_mistakes_are_named_when_jax_traces(jax, own, x):
    scale, out = own.kernel("scale"), cuhitch.jax.empty(x)
    mistakes = {
        r"argument 1 of scale.*int32": (x.astype("int32"), out, 2),
        "argument 2 of scale may be written": (x, x, 2),
        "argument 1 of scale must be an array": (ctypes.c_void_p(4096), out, 2),
        "argument 3 of scale is an array": (x, out, x[0]),
        "takes 3 arguments, not 2": (x, out),
        "has no output": (x, None, 2),
    }
    for cause, arguments in mistakes.items():
        with pytest.raises(TypeError, match=cause):
            cuhitch.jax.launch(scale, *arguments, **WARP)


def test_a_launch_that_the_library_refuses_raises_with_its_cause(jax, own, x):
    with pytest.raises((ValueError, RuntimeError), match=r"block.*2048|2048.*block"):
        cuhitch.jax.launch(
            own.kernel("scale"), x, cuhitch.jax.empty(x), 2, grid=1, block=2048
        ).block_until_ready()


def test_a_plain_launch_on_a_tracer_says_what_to_use(jax, own, x):
    with pytest.raises(TypeError, match=r"jax\.jit.*cuhitch\.jax\.launch"):
        jax.jit(lambda x: own.kernel("scale")(x, None, 2, **WARP))(x)
