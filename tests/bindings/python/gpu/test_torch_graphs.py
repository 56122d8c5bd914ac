"""A launch inside torch.compile and torch.export."""

import ctypes
import importlib.util
import struct
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import cuhitch

SOURCE = """
struct Line { float slope; int shift; };
__device__ float offset;
#define AT (((blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x) * blockDim.x \
            + threadIdx.x)
extern "C" __global__ void axpy(float a, const float* x, const float* bias, float* y, int n) {
  const int i = AT;
  if (i < n) y[i] = a * x[i] + (bias ? bias[i] : 0) + offset;
}
extern "C" __global__ void line(Line line, float* y) { y[AT] = y[AT] * line.slope + line.shift; }
extern "C" __global__ void reread(float* y, const volatile float* x) {
  y[AT] = 5;
  y[AT] += x[AT];
}
extern "C" __global__ void set_offset(float value) { offset = value; }
extern "C" __global__ void shared(float* y) {
  extern __shared__ float room[];
  room[16000] = gridDim.x;
  y[0] = room[16000];
}
"""
SCALE = """
def scaled(factor, x):
    y = torch.empty_like(x)
    axpy(factor, x.contiguous(), None, y, 32, grid=1, block=32)
    return y

class Scale(torch.autograd.Function):
    @staticmethod
    def forward(factor, x):
        return (scaled(factor, x),)

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.factor = inputs[0]

    @staticmethod
    def backward(ctx, dy):
        return None, scaled(ctx.factor, dy)

class Model(torch.nn.Module):
    def forward(self, x):
        takes_keywords = torch.__version__ >= (2, 14)
        (y,) = Scale.apply(3.0, x=x) if takes_keywords else Scale.apply(3.0, x)
        return y + x
"""
WARP = {"grid": 1, "block": 32}

pytestmark = [
    pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch"),
    pytest.mark.usefixtures("no_collector"),
]


@pytest.fixture
def torch():
    module = importlib.import_module("torch")
    module.compiler.reset()
    return module


@pytest.fixture(scope="module")
def own():
    return cuhitch.compile(SOURCE)


@pytest.fixture
def x(torch):
    return torch.arange(32.0, device="cuda")


@pytest.fixture
def double(torch, own):
    axpy = own.kernel("axpy")

    def function(x):
        y = torch.empty_like(x)
        axpy(2, x, None, y, x.numel(), grid=(x.numel() + 31) // 32, block=32)
        return y + 1

    return function


def whole(torch, function):
    return torch.compile(function, fullgraph=True, backend="aot_eager")


def module_of(torch, function):
    return type("Model", (torch.nn.Module,), {"forward": lambda _, x: function(x)})()


def test_one_graph_serves_every_length(torch, double):
    compiled = torch.compile(double, fullgraph=True, dynamic=True)
    compiled(torch.ones(40, device="cuda"))
    with torch.compiler.set_stance("fail_on_recompile"):
        for length in (77, 5000):
            x = torch.randn(length, device="cuda")
            assert torch.equal(compiled(x), 2 * x + 1)


def test_a_grid_of_three_extents_a_struct_and_a_write_to_an_input(torch, own, x):
    line = own.kernel("line")

    def function(y):
        line(struct.pack("fi", 0.5, 3), y, grid=(2, 2, 2), block=4)
        return y * 2

    expected = x * 0.5 + 3
    assert torch.equal(torch.compile(function, fullgraph=True)(x), expected * 2)
    assert torch.equal(x, expected)


@pytest.mark.parametrize(
    "keyword", [{}, {"cluster": 2}, {"cooperative": True}, {"dependent": True}]
)
def test_shared_memory_and_each_attribute(torch, own, x, keyword):
    if torch.cuda.get_device_capability() < (9, 0):
        pytest.skip("needs compute capability 9.0")
    shared = own.kernel("shared")
    whole(torch, lambda y: shared(y, grid=2, block=1, shared_memory=65536, **keyword))(x)
    assert x[0] == 2


def test_a_strided_tensor_is_refused_unless_the_launch_allows_it(torch, own, x):
    line, data = own.kernel("line"), struct.pack("fi", 1, 1)
    with pytest.raises(ValueError, match="contiguous"):
        whole(torch, lambda y: line(data, y[1::2], grid=1, block=1))(x)
    whole(torch, lambda y: line(data, y[1::2], grid=1, block=1, strided=True))(x)
    assert x[:3].tolist() == [0, 2, 2]


@pytest.mark.parametrize("is_current", [True, False])
def test_a_named_stream(torch, own, x, is_current):
    axpy, side = own.kernel("axpy"), torch.cuda.Stream()

    def function(x, bias):
        y = torch.empty_like(x)
        axpy(
            1,
            x + 1,
            bias,
            y,
            32,
            stream=torch.cuda.current_stream() if is_current else side,
            **WARP,
        )
        return y + 1

    compiled, bias = torch.compile(function, fullgraph=True), torch.zeros_like(x)
    compiled(x, bias)
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        torch.cuda._sleep(50_000_000)
        bias.fill_(10)
    with torch.cuda.stream(side if is_current else None):
        assert torch.equal(compiled(x, bias), x + 12)


def test_one_tensor_that_is_passed_twice_is_one_memory(torch, own, x):
    reread = own.kernel("reread")

    def function(x):
        y = x + 1
        reread(y, y, **WARP)
        return y

    assert whole(torch, function)(x).tolist() == [10] * 32


def test_the_checks_of_a_launch_apply(torch, own, x):
    axpy = own.kernel("axpy")
    launch = whole(torch, lambda x, y, n: axpy(1, x, None, y, n, **WARP))
    with pytest.raises(TypeError, match=r"argument 2 of axpy.*float64"):
        launch(x.double(), x.clone(), 32)
    with pytest.raises(TypeError, match="argument 5 of axpy"):
        launch(x, x.clone(), 1.5)


def test_autograd_notices_a_write_to_a_tensor_that_it_saved(torch, own, x):
    line = own.kernel("line")

    def function(x):
        y = x.exp()
        line(struct.pack("fi", 2, 0), y, **WARP)
        return y.sum()

    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        whole(torch, function)(x.requires_grad_()).backward()


class Line(ctypes.Structure):
    _fields_ = (("slope", ctypes.c_float), ("shift", ctypes.c_int))


@pytest.mark.parametrize("case", ["structure", "address", "no tensor"])
def test_what_no_graph_can_hold_is_launched_outside_it_and_named(torch, x, case):
    program = cuhitch.compile(SOURCE)
    line, axpy, set_offset = map(program.kernel, ("line", "axpy", "set_offset"))
    structure, ones = Line(1, 1), torch.ones_like(x)
    address = ones.data_ptr()

    def function(x):
        y = x.clone()
        if case == "structure":
            line(structure, y, **WARP)
        elif case == "address":
            axpy(1, x, address, y, 32, **WARP)
        else:
            set_offset(1, grid=1, block=1)
            axpy(1, x, None, y, 32, **WARP)
        return y

    cause = {
        "structure": "struct.pack",
        "address": "3 is not a tensor",
        "no tensor": "to no tensor",
    }
    with pytest.raises(torch._dynamo.exc.Unsupported, match=cause[case]):
        whole(torch, function)(x)
    assert torch.equal(torch.compile(function, backend="aot_eager")(x), x + 1)


def test_a_struct_that_holds_an_address_stays_out_of_the_graph(torch, own, x):
    line, data = own.kernel("line"), struct.pack("P", x.data_ptr())
    with pytest.raises(torch._dynamo.exc.Unsupported, match="hold no address"):
        whole(torch, lambda y: line(data, y, **WARP))(x)


def test_numpy_scalars(torch, own, x):
    axpy, a, n, y = own.kernel("axpy"), np.float32(3), np.int32(32), torch.empty_like(x)
    whole(torch, lambda x, y: axpy(a, x, None, y, n, **WARP))(x, y)
    assert torch.equal(y, 3 * x)


def test_kernels_of_one_name_and_copies_of_one_code_stay_apart(torch, x):
    programs = [cuhitch.compile(text) for text in (SOURCE, SOURCE, SOURCE.replace("a * x", "-x"))]
    programs[1].kernel("set_offset")(100, grid=1, block=1)

    def function(kernel, x):
        y = torch.empty_like(x)
        kernel(1, x, None, y, 32, **WARP)
        return y

    compiled = torch.compile(function, fullgraph=True)
    found = [compiled(program.kernel("axpy"), x)[1].item() for program in programs]
    assert found == [1, 101, -1]


def test_the_operator_passes_opcheck(torch, own, x):
    arguments = 2.0, x.requires_grad_(), None, torch.empty_like(x), 32, 1, 32
    found = torch.library.opcheck(cuhitch.torch.operator(own.kernel("axpy")), arguments)
    assert set(found.values()) == {"SUCCESS"}


@pytest.mark.parametrize("strict", [False, True])
def test_an_export_serves_every_length(torch, double, x, strict):
    shapes = [{0: torch.export.Dim.DYNAMIC}]
    model, longer = module_of(torch, double), torch.randn(500, device="cuda")
    exported = torch.export.export(
        model, (torch.cat([x, x]),), dynamic_shapes=shapes, strict=strict
    )
    for program in (exported, exported.run_decompositions()):
        assert torch.equal(program.module()(longer), 2 * longer + 1)


@pytest.mark.parametrize("strict", [False, True])
def test_an_export_refuses_a_gradient_that_it_would_leave_out(torch, double, x, strict):
    model = module_of(torch, lambda x: double(x) + x)
    exported = torch.export.export(model, (x,), strict=strict)
    for program in (exported, exported.run_decompositions()):
        y = program.module()(x.clone().requires_grad_())
        assert torch.equal(y, 3 * x + 1)
        with pytest.raises(RuntimeError, match=r"no gradient for what axpy wrote.*keep_backward"):
            y.sum().backward()


def test_an_exported_kernel_may_write_to_the_parts_of_a_tensor(torch, own, x):
    axpy = own.kernel("axpy")

    def function(x):
        first, second = x.new_empty(2, 32).unbind()
        axpy(2, x, None, first, 32, **WARP)
        axpy(3, x, None, second, 32, **WARP)
        return first + second

    y = torch.export.export(module_of(torch, function), (x,)).module()(x.requires_grad_())
    assert torch.equal(y, 5 * x)
    with pytest.raises(RuntimeError, match="no gradient for what axpy wrote"):
        y.sum().backward()


def test_an_exported_kernel_on_detached_tensors_gives_a_constant(torch, double, x):
    model = torch.export.export(module_of(torch, lambda x: double(x.detach()) * x), (x,)).module()
    model(x.requires_grad_()).sum().backward()
    assert torch.equal(x.grad, 2 * x + 1)


def test_keep_backward_names_a_function_that_it_cannot_keep(torch, x):
    class Local(torch.autograd.Function):
        forward = staticmethod(lambda _, x: x + 1)

    model = type("Model", (torch.nn.Module,), {"forward": lambda _, x: Local.apply(x)})()
    keep_backward = importlib.import_module("cuhitch.torch").keep_backward
    with pytest.raises(TypeError, match=r"Local: the class must be at the top"), keep_backward():
        torch.export.export(model, (x,))
    assert torch.equal(Local.apply(x), x + 1)


def test_a_saved_export_trains_in_another_process(torch, python, tmp_path):
    (tmp_path / "functions.py").write_text(
        f"import cuhitch, torch\naxpy = cuhitch.compile({SOURCE!r}).kernel('axpy')\n{SCALE}"
    )
    python("""
        import torch, cuhitch.torch, functions
        with cuhitch.torch.keep_backward():
            exported = torch.export.export(functions.Model(), (torch.ones(32, device="cuda"),))
        torch.export.save(exported, "model.pt2")
    """)
    found = python("""
        import torch, cuhitch.torch
        x = torch.ones(32, device="cuda", requires_grad=True)
        y = torch.export.load("model.pt2").module()(x)
        y.sum().backward()
        print(y.shape, y[0].item(), x.grad[0].item())
    """)
    assert found == "torch.Size([32]) 4.0 4.0"


def test_an_export_refuses_a_launch_that_it_would_leave_out(torch, own, x):
    set_offset = own.kernel("set_offset")
    model = module_of(torch, lambda x: set_offset(0, grid=1, block=1) or x + 1)
    with pytest.raises(TypeError, match="set_offset cannot be part of a graph"):
        torch.export.export(model, (x,), strict=False)


def test_another_thread_launches_for_real_during_an_export(torch, own, x):
    line = own.kernel("line")

    def function(fake):
        thread = threading.Thread(target=line, args=(struct.pack("fi", 0, 7), x), kwargs=WARP)
        thread.start()
        thread.join()
        return fake + 1

    torch.export.export(module_of(torch, function), (x.clone(),), strict=False)
    assert x.tolist() == [7] * 32


def test_an_export_runs_in_another_process_once_its_kernels_are_loaded(
    torch, own, double, x, python, tmp_path
):
    torch.export.save(torch.export.export(module_of(torch, double), (x,)), tmp_path / "model.pt2")
    own.save(tmp_path / "kernels.fatbin")
    found = python("""
        import torch, cuhitch, cuhitch.torch
        model, x = torch.export.load("model.pt2").module(), torch.ones(32, device="cuda")
        try:
            model(x)
        except LookupError as error:
            print(error)
        kernel = cuhitch.Program.load("kernels.fatbin").kernel("axpy")
        print(model(x).sum().item())
    """)
    assert "kernels that are not loaded: axpy_" in found
    assert found.endswith("96.0")


@pytest.mark.parametrize("mode", ["eager", "whole", "dynamic", "reduce-overhead", "export"])
def test_a_transformer_trains_to_the_losses_of_plain_pytorch(torch, mode):
    sys.path.append(str(Path(__file__).parents[4] / "docs/examples"))
    example = importlib.import_module("transformer")
    lengths = [64, 48, 80] * 2 if mode == "dynamic" else [64] * 6
    batches = [torch.randint(256, (4, length), device="cuda") for length in lengths]
    plain = example.transformer(
        lambda x, gain: torch.rms_norm(x, gain.shape, gain, 1e-6),
        lambda a, b: torch.nn.functional.silu(a) * b,
    )
    model = example.transformer()
    options = {"whole": {}, "dynamic": {"dynamic": True}, "reduce-overhead": {"mode": mode}}
    if mode == "export":
        forward = torch.export.export(model, (batches[0],)).module()
        torch.testing.assert_close(forward(batches[1]), plain(batches[1]), atol=1e-3, rtol=1e-3)
        model = example.exported(model, batches[0])
    elif mode != "eager":
        model = torch.compile(model, fullgraph=True, **options[mode])
    expected = example.train(plain, batches)
    assert expected[-1] < expected[0] - 0.5
    assert example.train(model, batches) == pytest.approx(expected, abs=2e-3)
