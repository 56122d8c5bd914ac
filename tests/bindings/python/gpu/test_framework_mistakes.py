"""What goes wrong in silence unless a launch behaves as the frameworks' own operations do."""

import gc
import struct
import time
import weakref

import pytest

import cuhitch
from cuhitch import Buffer, Stream

CYCLES = 50_000_000
WARP = {"grid": 1, "block": 32}
pytestmark = pytest.mark.usefixtures("no_collector")


def kernel_of(parameters, body=""):
    source = (
        f'struct View {{ float* at; }}; extern "C" __global__ void k({parameters}) {{ {body} }}'
    )
    return cuhitch.compile(source).kernel("k")


def test_autograd_notices_a_tensor_that_a_kernel_wrote(program, torch):
    weight, x = torch.ones(32, device="cuda", requires_grad=True), torch.ones(32, device="cuda")
    for _ in range(2):
        loss = (weight * x).sum()
        kernel_of("const float*")(x, **WARP)
        loss.backward(retain_graph=True)
        program.kernel("scale")(2.0, x, 32, **WARP)
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            loss.backward()
    with torch.inference_mode():
        x = torch.ones(32, device="cuda")
    program.kernel("scale")(2.0, x, 32, **WARP)
    assert x.sum().item() == 64


def test_a_side_stream_overlaps_with_the_default_one(program, torch):
    scale, x, side = program.kernel("scale"), torch.ones(32, device="cuda"), torch.cuda.Stream()
    scale(2.0, x, 32, **WARP)
    torch.cuda.synchronize()
    torch.cuda._sleep(20 * CYCLES)
    with torch.cuda.stream(side):
        scale(2.0, x, 32, **WARP)
    side.synchronize()
    assert not torch.cuda.default_stream().query()


def test_a_launch_with_only_a_struct_or_an_address_is_in_pytorchs_graph(torch):
    by_struct, by_address = kernel_of("View v", "*v.at += 1;"), kernel_of("float* x", "*x += 10;")
    x, graph = torch.zeros(1, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        by_struct(struct.pack("Q", x.data_ptr()), grid=1, block=1)
        by_address(x.data_ptr(), grid=1, block=1)
    graph.replay()
    graph.replay()
    assert x.item() == 22


def test_a_launch_with_only_buffers_is_in_pytorchs_graph(torch):
    add, graph = kernel_of("float* x", "*x += 1;"), torch.cuda.CUDAGraph()
    x = torch.zeros(1, device="cuda")
    wrapped, own = Buffer.wrap(x), Buffer.from_host(bytes(4))
    with torch.cuda.graph(graph):
        add(wrapped, grid=1, block=1)
        add(own, grid=1, block=1)
    for _ in range(3):
        graph.replay()
    assert (x.item(), *struct.unpack("f", own.to_bytes())) == (3, 3)


def test_an_array_is_let_go_when_its_kernel_is_done(program, cupy):
    for stream in (None, Stream(non_blocking=True)):
        array = cupy.zeros(32, "f4")
        watch = weakref.ref(array)
        program.kernel("slow_fill")(array, 1.0, CYCLES, stream=stream, **WARP)
        del array
        assert (watch() is None) == (stream is None)
        deadline = time.monotonic() + 30
        while watch() is not None and time.monotonic() < deadline:
            time.sleep(0.001)
        assert watch() is None


def test_tensors_that_would_end_the_context_are_refused(program, torch):
    class Wrapper(torch.Tensor):
        @staticmethod
        def __new__(cls):
            make = torch.Tensor._make_wrapper_subclass
            return make(cls, (32,), strides=(1,), storage_offset=4096, device="cuda")

        @classmethod
        def __torch_dispatch__(cls, *_arguments):
            raise NotImplementedError

    scale, x = program.kernel("scale"), torch.zeros(64, device="cuda")
    with torch._subclasses.FakeTensorMode():
        fake = torch.zeros(32, device="cuda")
    emptied = torch.zeros(1 << 16, device="cuda")[4096:]
    emptied.untyped_storage().resize_(0)
    for tensor in (fake, Wrapper(), emptied, torch.zeros(32, device="meta")):
        with pytest.raises(TypeError, match="no memory of its own"):
            scale(2.0, tensor, 32, **WARP)
    with pytest.raises(TypeError, match="no memory of its own"):
        torch.vmap(lambda row: scale(2.0, row, 32, **WARP))(x.view(2, 32))
    with pytest.raises(ValueError, match="misaligned"):
        kernel_of("float4*")(x[1:], **WARP)
    with pytest.raises(TypeError, match="uint8"):
        scale(2.0, x.to(torch.uint8), 1, **WARP)
    kernel_of("const uint4*")(x.bfloat16(), **WARP)
    pinned = torch.ones(32).pin_memory()
    scale(2.0, pinned, 32, **WARP)
    cuhitch.synchronize()
    assert pinned.sum().item() == 64


def test_only_the_guilty_kernel_is_named_after_a_fault(python):
    code = """
        import cuhitch
        program = cuhitch.compile('extern "C" { __global__ void innocent() {} '
                                  '__global__ void guilty(int* p) { *p = 1; } }')
        innocent, guilty = program.kernel("innocent"), program.kernel("guilty")
        for step in (lambda: guilty(None, grid=1, block=1), cuhitch.synchronize,
                     lambda: innocent(grid=1, block=1), lambda: program.kernel("innocent")):
            try:
                step()
            except cuhitch.Error as error:
                print(*[it for it in ("innocent", "guilty has", "BLOCKING") if it in str(error)])
    """
    assert set(python(code).splitlines()) == {"BLOCKING"}
    first, *later = python(code, CUDA_LAUNCH_BLOCKING=1).splitlines()
    assert (first, set(later)) == ("guilty has", {"BLOCKING"})


def test_dropped_memory_is_not_reused_under_a_kernel_on_pytorchs_stream(torch):
    program = cuhitch.compile("""
        __device__ int* scratch;
        extern "C" __global__ void remember(int* p) { scratch = p; }
        extern "C" __global__ void work(float*) {
          for (long long start = clock64(); clock64() - start < 100000000;) {}
          *scratch = 666;
        }""")
    remember, work = map(program.kernel, ("remember", "work"))
    x, side, other = torch.zeros(8, device="cuda"), torch.cuda.Stream(), Stream(non_blocking=True)
    for _ in range(3):
        scratch = Buffer(4)
        remember(scratch, grid=1, block=1)
        cuhitch.synchronize()
        with torch.cuda.stream(side):
            work(x, grid=1, block=1, stream=side)
        del scratch
        unrelated = Buffer(4)
        unrelated.fill(0, stream=other)
        cuhitch.synchronize()
        assert unrelated.to_bytes() == bytes(4)


def test_running_out_beside_a_frameworks_cache_names_the_cure(torch):
    gc.collect()
    with pytest.raises(cuhitch.OutOfMemoryError, match=r"torch.cuda.empty_cache\(\)"):
        Buffer(2 * torch.cuda.mem_get_info()[1])


def test_a_pinned_tensor_is_in_order_with_the_current_stream(torch):
    copy = kernel_of("const float* x, float* y", "*y = *x;")
    pinned, out = torch.zeros(1).pin_memory(), Buffer(4)
    ones = torch.ones(1, device="cuda")
    copy(pinned, out, **WARP)
    cuhitch.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(CYCLES)
        pinned.copy_(ones, non_blocking=True)
        copy(pinned, out, **WARP)
    assert out.to_bytes() == struct.pack("f", 1)


def test_a_launch_that_ctrl_c_ends_has_still_told_autograd(python):
    code = """
        import os, signal, threading, torch, cuhitch
        k = cuhitch.compile('extern "C" __global__ void k(float* x, long long cycles) {'
          'for (long long t = clock64(); clock64() - t < cycles;) {} *x += 1; }').kernel("k")
        x = torch.zeros(1, device="cuda")
        k(x, 0, grid=1, block=1)
        k(x, 2_000_000_000, grid=1, block=1)
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            while True:
                k(x, 0, grid=1, block=1)
        except KeyboardInterrupt:
            print(x.item() == x._version)
    """
    assert python(code) == "True"
