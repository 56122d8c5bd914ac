"""The example of a PyTorch function, in each way in which people run one."""

import gc
import importlib.util
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[4] / "docs/examples/rms_norm.py"
WIDTH = 1000

pytestmark = [
    pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch"),
    pytest.mark.usefixtures("no_collector"),
]


@pytest.fixture(scope="module")
def torch():
    return importlib.import_module("torch")


@pytest.fixture(scope="module")
def example():
    sys.path.append(str(EXAMPLE.parent))
    return vars(importlib.import_module(EXAMPLE.stem))


def inputs(torch, dtype, rows=300):
    x, dy = (torch.randn(rows, WIDTH, device="cuda", dtype=dtype) for _ in range(2))
    weight = torch.rand(WIDTH, device="cuda", dtype=dtype)
    return x.requires_grad_(), weight.requires_grad_(), dy


def results(torch, function, x, weight, dy):
    y = function(x, weight)
    return y.detach(), *torch.autograd.grad(y, (x, weight), dy)


def assert_right(torch, found, x, weight, dy):
    exact = [tensor.detach().double().requires_grad_() for tensor in (x, weight, dy)]
    expected = results(torch, lambda a, b: torch.rms_norm(a, (WIDTH,), b, 1e-6), *exact)
    tolerance = max(1e-4, torch.finfo(x.dtype).eps)
    for ours, theirs in zip(found, expected, strict=True):
        torch.testing.assert_close(ours.double(), theirs, rtol=tolerance, atol=tolerance)


@pytest.fixture(params=["float32", "float16", "bfloat16"])
def dtype(request, torch):
    return getattr(torch, request.param)


def test_it_matches_pytorch(torch, example, dtype):
    given = inputs(torch, dtype)
    assert_right(torch, results(torch, example["rms_norm"], *given), *given)


def test_it_matches_on_a_busy_side_stream(torch, example, dtype):
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(50_000_000)
        given = inputs(torch, dtype)
        assert_right(torch, results(torch, example["rms_norm"], *given), *given)


def test_it_matches_in_a_graph(torch, example, dtype):
    graph, side = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    with torch.cuda.stream(side):
        given = inputs(torch, dtype)
        results(torch, example["rms_norm"], *given)
    with torch.cuda.graph(graph, stream=side):
        found = results(torch, example["rms_norm"], *given)
    with torch.no_grad():
        given[0].normal_()
    graph.replay()
    assert_right(torch, found, *given)


def test_it_matches_under_torch_compile(torch, example, dtype):
    function = example["rms_norm"]
    compiled = torch.compile(lambda x, weight: function(x + 0, weight) + 0)
    with torch.cuda.stream(torch.cuda.Stream()):
        given = inputs(torch, dtype)
        for _ in range(2):
            assert_right(torch, results(torch, compiled, *given), *given)


def test_it_matches_under_autocast(torch, example):
    x, weight, _ = inputs(torch, torch.float32)
    with torch.autocast("cuda", torch.bfloat16):
        hidden = x @ torch.eye(WIDTH, device="cuda")
        found = results(torch, example["rms_norm"], hidden, weight, torch.ones_like(hidden))
    assert_right(torch, found, hidden, weight.bfloat16(), torch.ones_like(hidden))


def test_it_matches_on_an_empty_batch(torch, example):
    given = inputs(torch, torch.float32, rows=0)
    assert_right(torch, results(torch, example["rms_norm"], *given), *given)


def test_it_trains_under_reduce_overhead(torch, example):
    x, weight, _ = inputs(torch, torch.float32)
    layers = [torch.nn.Linear(WIDTH, WIDTH).cuda() for _ in range(3)]

    def loss(norm):
        return layers[2](norm(layers[1](norm(layers[0](x), weight)), weight)).sin().sum()

    (expected,) = torch.autograd.grad(
        loss(lambda a, b: torch.rms_norm(a, (WIDTH,), b, 1e-6)), weight
    )
    step = torch.compile(lambda: loss(example["rms_norm"]), mode="reduce-overhead")
    for _ in range(6):
        torch.compiler.cudagraph_mark_step_begin()
        (found,) = torch.autograd.grad(step(), weight)
        torch.testing.assert_close(found, expected, rtol=1e-3, atol=1e-3)


def test_its_peak_memory_is_that_of_launches_on_addresses(torch, example, monkeypatch):
    def peak():
        gc.collect()
        torch.cuda.empty_cache()
        x, weight, _ = inputs(torch, torch.float32, rows=20000)
        torch.cuda.reset_peak_memory_stats()
        torch.cuda._sleep(200_000_000)
        for _ in range(20):
            y = x
            for _ in range(4):
                y = example["rms_norm"](y, weight)
            y.sum().backward()
        torch.cuda.synchronize()
        return torch.cuda.max_memory_allocated(), torch.cuda.max_memory_reserved()

    def on_addresses(kernel):
        def launch(*arguments, **keywords):
            kernel(*(a.data_ptr() if torch.is_tensor(a) else a for a in arguments), **keywords)

        return launch

    on_tensors = peak()
    for key, kernel in example["kernels"].items():
        monkeypatch.setitem(example["kernels"], key, on_addresses(kernel))
    assert on_tensors == pytest.approx(peak(), rel=0.05)
