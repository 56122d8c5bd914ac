import copy
import gc
import importlib.util
import io

import numpy as np
import pytest

import cuhitch
from cuhitch import Buffer, Stream

# Long enough that work which failed to wait for it would overtake it.
CYCLES = 50_000_000
WARP = {"grid": 1, "block": 32}


def test_a_kernel_works_in_place_on_a_tensor(program, torch):
    kernel = program.kernel("scale")
    for tensor in (
        torch.ones(32, device="cuda"),
        torch.ones(32, device="cuda", requires_grad=True),
    ):
        kernel(3.0, tensor[16:], 16, **WARP)
        assert tensor.tolist() == [1] * 16 + [3] * 16
    wrapped = Buffer.wrap(torch.ones(2, 3, device="cuda", dtype=torch.bfloat16))
    assert (wrapped.dtype, wrapped.shape) == ("bfloat16", (2, 3))
    assert torch.from_dlpack(wrapped.view(dtype=torch.bfloat16)).tolist() == [1] * 6


def test_a_tensor_that_a_kernel_would_misread_is_refused(program, torch):
    with pytest.raises(TypeError, match="host memory"):
        program.kernel("scale")(3.0, torch.ones(4), 4, **WARP)
    with pytest.raises(ValueError, match="contiguous"):
        program.kernel("scale")(3.0, torch.ones(2, 3, device="cuda").T, 4, **WARP)


def test_a_kernel_runs_in_order_on_pytorchs_stream(program, torch):
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        tensor = torch.zeros(32, device="cuda")
        program.kernel("slow_fill")(tensor, 5.0, CYCLES, stream=stream, **WARP)
        assert (tensor + 1).tolist() == [6] * 32
    assert Stream.wrap(stream).native == stream.cuda_stream


def test_a_launch_waits_for_what_pytorch_queued_on_another_stream(program, torch):
    ours, kernel = Stream(non_blocking=True), program.kernel("scale")
    with torch.cuda.stream(torch.cuda.Stream()):
        tensor = torch.zeros(32, device="cuda")
        tensor.fill_(1)
        torch.cuda._sleep(CYCLES)
        tensor.fill_(2)
        kernel(3.0, tensor, 32, stream=ours, **WARP)
    torch.cuda.synchronize()
    assert tensor.tolist() == [6] * 32


def test_a_launch_can_be_recorded_into_pytorchs_graph(program, torch):
    kernel, graph = program.kernel("scale"), torch.cuda.CUDAGraph()
    tensor = torch.ones(32, device="cuda")
    kernel(1.0, tensor, 32, **WARP)
    with torch.cuda.graph(graph):
        kernel(2.0, tensor, 32, stream=torch.cuda.current_stream(), **WARP)
    graph.replay()
    graph.replay()
    assert tensor.tolist() == [4] * 32


def test_a_kernel_works_in_place_on_a_cupy_array_and_its_stream(program, cupy):
    with cupy.cuda.Stream(non_blocking=True) as stream:
        array = cupy.zeros(32, "f4")
        program.kernel("slow_fill")(array, 5.0, CYCLES, stream=stream, **WARP)
        assert array.get().tolist() == [5] * 32
    program.kernel("scale")(2.0, array, 32, **WARP)
    assert array.get().tolist() == [10] * 32
    assert Buffer.wrap(array).address == array.data.ptr
    with cupy.cuda.Stream.from_external(Stream()) as theirs:
        assert theirs.ptr != 0


def test_the_stream_that_an_array_interface_names_is_its_home(program, cupy):
    ours, slow_fill, scale = Stream(non_blocking=True), *map(program.kernel, ("slow_fill", "scale"))
    with cupy.cuda.Stream(non_blocking=True) as theirs:
        array = cupy.zeros(32, "f4")

        class Interface:
            __cuda_array_interface__ = array.__cuda_array_interface__

        slow_fill(array.data.ptr, 5.0, CYCLES, stream=theirs, **WARP)
        scale(2.0, Interface(), 32, stream=ours, **WARP)
        ours.synchronize()
        assert array.get().tolist() == [10] * 32
        slow_fill(Interface(), 7.0, CYCLES, **WARP)
        assert array.get().tolist() == [7] * 32


def test_both_read_a_buffer_without_a_copy_after_its_work_and_its_close(program, torch, cupy):
    readers = [
        (torch.from_dlpack, torch.Tensor.data_ptr),
        (lambda it: torch.as_tensor(it, device="cuda"), torch.Tensor.data_ptr),
        (cupy.from_dlpack, lambda it: it.data.ptr),
        (cupy.asarray, lambda it: it.data.ptr),
    ]
    stream = Stream(non_blocking=True)
    for share, address_of in readers:
        with Buffer.from_host(np.zeros((4, 8), "f4")) as buffer:
            program.kernel("slow_fill")(buffer, 5.0, CYCLES, stream=stream, **WARP)
            shared = share(buffer)
            assert shared.tolist() == [[5] * 8] * 4
            assert address_of(shared) == buffer.address
        del buffer
        gc.collect()
        Buffer(128).fill(0)
        assert shared.tolist() == [[5] * 8] * 4


def test_a_buffer_is_freed_after_the_array_that_shared_it(torch, cupy, is_allocated):
    for share in (torch.from_dlpack, cupy.from_dlpack):
        with Buffer(1 << 22) as buffer:
            address, shared = buffer.address, share(buffer)
        gc.collect()
        assert is_allocated(address)
        del shared
        gc.collect()
        assert not is_allocated(address)


@pytest.mark.parametrize("first", ["cuhitch", "the frameworks"])
def test_either_import_order_works(python, first):
    if not all(map(importlib.util.find_spec, ["torch", "cupy"])):
        pytest.skip("needs PyTorch and CuPy")
    ours = """
import cuhitch
source = 'extern "C" __global__ void k(float* x) { x[threadIdx.x] += 1; }'
kernel = cuhitch.compile(source).kernel("k")
"""
    theirs = """
import cupy, torch
tensor, array = torch.ones(2, device="cuda"), cupy.asarray([2, 2], "f4")
"""
    use = """
for both in (tensor, array):
    kernel(both, grid=1, block=2)
kept = torch.from_dlpack(cuhitch.Buffer(4)), cupy.from_dlpack(cuhitch.Buffer(4))
print(tensor.tolist(), array.tolist())
"""
    code = (ours + theirs if first == "cuhitch" else theirs + ours) + use
    assert python(code, PYTHONWARNINGS="ignore") == "[2.0, 2.0] [3.0, 3.0]"


def test_the_example_with_pytorch_computes_what_the_manual_says(python, examples):
    if not importlib.util.find_spec("torch"):
        pytest.skip("needs PyTorch")
    assert python(examples / "with_pytorch.py", PYTHONWARNINGS="ignore") == "2048.0\n(2, 3)"
    *right, mistake = python(examples / "leaky_relu.py", PYTHONWARNINGS="ignore").splitlines()
    assert right == ["True", "True"]
    assert "bfloat16" in mistake
    assert "float32" in mistake


def test_the_example_with_a_tensor_map_transposes(python, examples, torch):
    if torch.cuda.get_device_capability() < (9, 0):
        pytest.skip("needs compute capability 9.0")
    assert python(examples / "tma.py", PYTHONWARNINGS="ignore") == "True True"


def test_a_launch_with_no_stream_keeps_the_order_of_each_home(program, torch):
    slow_fill, scale = map(program.kernel, ("slow_fill", "scale"))
    for _ in range(3):
        with torch.cuda.stream(torch.cuda.Stream()):
            tensor = torch.zeros(32, device="cuda")
            slow_fill(tensor, 5.0, CYCLES, **WARP)
            assert tensor.sum().item() == 160
            slow_fill(tensor.data_ptr(), 6.0, CYCLES, **WARP)
            scale(2.0, tensor, 32, **WARP)
            assert tensor.sum().item() == 384
            buffer = Buffer.wrap(tensor)
            slow_fill(tensor.data_ptr(), 7.0, CYCLES, **WARP)
            assert buffer.to_numpy().sum() == 224
            slow_fill(buffer, 8.0, CYCLES, **WARP)
            assert tensor.sum().item() == 256


def test_a_launch_with_no_stream_runs_on_cupys_current_one(program, cupy):
    for stream in (cupy.cuda.Stream(non_blocking=True), cupy.cuda.Stream.ptds):
        with stream:
            for value in (5.0, 6.0):
                array = cupy.zeros(32, "f4")
                program.kernel("slow_fill")(array, value, CYCLES, **WARP)
                assert array.get().tolist() == [value] * 32


def test_temporaries_are_reused(program, torch, cupy):
    scale, size = program.kernel("scale"), 1 << 28
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_reserved()
    program.kernel("slow_fill")(Buffer(128), 0.0, 4 * CYCLES, **WARP)
    for _ in range(100):
        scale(2.0, torch.ones(size // 4, device="cuda"), 32, **WARP)
    assert torch.cuda.max_memory_reserved() - before <= size
    for _ in range(100):
        scale(2.0, cupy.ones(size // 4, "f4"), 32, **WARP)
    assert cupy.get_default_memory_pool().total_bytes() <= 8 * size


@pytest.mark.parametrize("origin", ["torch", "cupy", "torch from cupy"])
def test_an_array_outlasts_a_kernel_on_another_stream(program, torch, cupy, origin):
    def zeros():
        if origin == "torch":
            return torch.zeros(32, device="cuda")
        return cupy.zeros(32, "f4") if origin == "cupy" else torch.from_dlpack(cupy.zeros(32, "f4"))

    slow_fill, side = program.kernel("slow_fill"), torch.cuda.Stream()
    for _ in range(3):
        array = zeros()
        torch.cuda.synchronize()
        slow_fill(array, 5.0, CYCLES, stream=side, **WARP)
        del array
        successor = zeros()
        torch.cuda.synchronize()
        assert successor.tolist() == [0] * 32


def test_a_view_that_the_memory_does_not_show_is_refused(program, torch):
    numbers, scale = torch.tensor([1 + 2j], device="cuda"), program.kernel("scale")
    scale(1.0, numbers, 1, **WARP)
    for view in (numbers.conj(), numbers.conj().imag):
        with pytest.raises(BufferError, match="resolve_conj"):
            scale(1.0, view, 1, **WARP)
        with pytest.raises(BufferError, match="resolve_conj"):
            Buffer.wrap(view)


def test_element_types_and_strides_of_each_framework(program, torch, cupy):
    scale = program.kernel("scale")
    for array in (torch.ones(4, 2, device="cuda"), cupy.ones((4, 2), "f4")):
        scale(3.0, array[1:, 1], 1, strided=True, **WARP)
        assert array[1].tolist() == [1, 3]
        with pytest.raises(ValueError, match="contiguous"):
            scale(3.0, array[1:, 1], 1, **WARP)
    for array in (torch.ones(4, device="cuda", dtype=torch.bfloat16), cupy.ones(4)):
        with pytest.raises(TypeError, match=r"bfloat16|float64"):
            scale(1.0, array, 1, **WARP)


def test_an_array_of_jax_is_read_only_and_can_be_recorded(python):
    if not importlib.util.find_spec("jax"):
        pytest.skip("needs JAX")
    code = """
        import cuhitch, jax.numpy
        source = 'extern "C" __global__ void k(const float* x, float* y) { *y += x[1]; }'
        kernel, array = cuhitch.compile(source).kernel("k"), jax.numpy.arange(2.0) + 2
        out = cuhitch.Buffer.from_host(bytes(4)).view(dtype="f4")
        kernel(array, out, grid=1, block=1)
        for stream in (cuhitch.Stream(non_blocking=True), cuhitch.Stream()):
            with stream.capture() as graph:
                kernel(array, out, grid=1, block=1, stream=stream)
            graph.launch()
        try:
            kernel(array, array + 1, grid=1, block=1)
        except TypeError as error:
            print(out.to_numpy(), "argument 2 of k(pointer, pointer) is a read-only" in str(error))
    """
    assert (
        python(code, XLA_PYTHON_CLIENT_PREALLOCATE="false", TF_CPP_MIN_LOG_LEVEL=3) == "[9.] True"
    )


def test_arrays_are_recorded_by_a_capture_of_cuhitch(program, torch, cupy):
    stream, scale = Stream(), program.kernel("scale")
    arrays = torch.ones(32, device="cuda"), cupy.ones(32, "f4")
    with stream.capture() as graph:
        for array in arrays:
            scale(2.0, array, 32, stream=stream, **WARP)
    graph.launch()
    graph.launch()
    assert [array.tolist() for array in arrays] == [[4] * 32] * 2


def test_pytorchs_graph_keeps_a_kernel_and_a_buffer_that_were_collected(torch):
    def kernel(step):
        body = f"*y = {step}; x[threadIdx.x] += *y;"
        source = f'extern "C" __global__ void k(float* x, volatile float* y) {{ {body} }}'
        return cuhitch.compile(source).kernel("k")

    tensor, graph, add = torch.zeros(32, device="cuda"), torch.cuda.CUDAGraph(), kernel(1)
    with torch.cuda.graph(graph):
        add(tensor, Buffer(4), **WARP)
        Buffer.pinned(4)
    del add
    cuhitch.Device.current().trim()
    others = [kernel(1000) for _ in range(3)], Buffer.from_host(bytes(4))
    graph.replay()
    graph.replay()
    assert (tensor.tolist(), others[1].to_bytes()) == ([2] * 32, bytes(4))


def test_dropped_memory_does_not_starve_pytorch(program, torch):
    torch.cuda.empty_cache()
    size = torch.cuda.mem_get_info()[0] * 6 // 10
    program.kernel("slow_fill")(Buffer(size), 1.0, CYCLES, **WARP)
    assert torch.empty(size, dtype=torch.uint8, device="cuda").numel() == size
    torch.cuda.empty_cache()


def test_a_launch_on_the_current_stream_works_under_torch_compile(program, torch):
    gc.disable()
    scale = program.kernel("scale")

    @torch.compile(backend="eager")
    def step(x):
        x = x + 1
        scale(2.0, x, 32, stream=torch.cuda.current_stream(), **WARP)
        return x + 1

    with torch.cuda.stream(torch.cuda.Stream()):
        assert step(step(torch.ones(32, device="cuda"))).tolist() == [13] * 32
        assert Stream.wrap(torch.accelerator.current_stream()).native != 0


def test_a_module_of_pytorch_that_holds_a_kernel_is_copied_and_saved(program, torch):
    module, file = torch.nn.Linear(1, 1), io.BytesIO()
    module.scale = program.kernel("scale")
    torch.save(copy.deepcopy(module), file)
    file.seek(0)
    tensor = torch.ones(32, device="cuda")
    torch.load(file, weights_only=False).scale(2.0, tensor, 32, **WARP)
    assert tensor.tolist() == [2] * 32
