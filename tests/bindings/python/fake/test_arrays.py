"""Launches on the arrays of stand-ins for PyTorch and CuPy, old and new."""

import ctypes
import gc
import struct
import sys
import time
import weakref
from functools import partial
from types import SimpleNamespace

import frameworks
import pytest
from frameworks import current

import cuhitch
from cuhitch import Buffer, Stream

ONE = {"grid": 1, "block": 1}


@pytest.fixture(params=["oldest", "newest"])
def is_old(request):
    return request.param == "oldest"


@pytest.fixture
def tensor(monkeypatch, is_old):
    monkeypatch.setitem(sys.modules, "torch", frameworks.torch(is_old=is_old))
    return sys.modules["torch"].Tensor


@pytest.fixture
def scale(program, tensor):
    """The extension takes a type once the package has met it."""
    kernel = program.kernel("scale")
    kernel(1.0, tensor(), 1, **ONE)
    return kernel


@pytest.fixture
def side():
    with Stream(non_blocking=True) as stream:
        current.torch = stream.native
        yield stream
        current.torch = current.cupy = 0


def events(fake):
    return [fake.fake_call_count(name) for name in (b"cuEventRecord", b"cuStreamWaitEvent")]


def test_a_launch_on_tensors_alone_is_like_the_frameworks_own(scale, tensor, fake, side):
    for stream in (None, side, side.native):
        array = tensor()
        fake.fake_hold_work(1)
        Buffer(4).fill(1, stream=Stream.default())
        watch, before = weakref.ref(array), events(fake)
        scale(1.0, array, 1, stream=stream, **ONE)
        assert (fake.fake_launch_stream(), events(fake)) == (side.native, before)
        del array
        assert watch() is None


def test_a_buffer_beside_a_tensor_orders_the_default_stream_both_ways(tensor, fake, side):
    two = cuhitch.compile("__global__ void k(float*, float*) {}", names=["k"]).kernel("k")
    array, buffer = tensor(), Buffer(4)
    fake.fake_hold_work(1)
    for _ in range(2):
        buffer.fill(1, stream=Stream.default())
        waits = events(fake)[1]
        two(buffer, array, **ONE)
        assert (fake.fake_launch_stream(), events(fake)[1]) == (side.native, waits + 2)


@pytest.mark.usefixtures("tensor")
def test_an_address_or_a_struct_runs_on_the_frameworks_stream(program, fake, side):
    program.kernel("scale")(1.0, Buffer(4).address, 1, **ONE)
    assert fake.fake_launch_stream() == side.native
    program.kernel("scale")(1.0, None, 1, **ONE)
    assert fake.fake_launch_stream() is None
    program.kernel("paired")(None, struct.pack("if", 1, 2), **ONE)
    assert fake.fake_launch_stream() == side.native


@pytest.mark.usefixtures("tensor")
def test_a_launch_with_no_tensor_joins_the_frameworks_capture(program, fake, side):
    scale, buffer = program.kernel("scale"), Buffer(4)
    scale(1.0, buffer, 1, **ONE)
    assert fake.fake_launch_stream() is None
    with side.capture():
        for array in (buffer, None):
            scale(1.0, array, 1, **ONE)
            assert fake.fake_launch_stream() == side.native


def test_cupys_arrays_run_on_its_current_stream(program, fake, side, monkeypatch, is_old):
    monkeypatch.setitem(sys.modules, "cupy", frameworks.cupy(is_old=is_old))
    current.cupy = side.native
    for _ in range(2):
        program.kernel("scale")(1.0, sys.modules["cupy"].ndarray(), 1, **ONE)
        assert fake.fake_launch_stream() == side.native


def test_only_a_tensor_that_the_kernel_may_write_has_its_version_raised(tensor):
    source = 'extern "C" __global__ void k(const float*, float*) {}'
    kernel, read, written = cuhitch.compile(source).kernel("k"), tensor(), tensor()
    for _ in range(3):
        kernel(read, written, **ONE)
    with pytest.raises(ValueError, match="block"):
        kernel(read, written, grid=1, block=0)
    assert (read.version, written.version) == (0, 3)


@pytest.mark.usefixtures("side")
def test_off_its_stream_an_array_is_kept_until_done_with_no_further_call(scale, tensor, fake):
    array = tensor()
    watch = weakref.ref(array)
    fake.fake_hold_work(1)
    scale(1.0, array, 1, stream=Stream(), **ONE)
    del array
    gc.collect()
    assert watch() is not None
    fake.fake_hold_work(0)
    deadline = time.monotonic() + 30
    while watch() is not None and time.monotonic() < deadline:
        time.sleep(0.001)
    assert watch() is None


def test_temporaries_do_not_pile_up_behind_a_slow_device(scale, tensor, fake):
    fake.fake_hold_work(1)
    stream, runs = Stream(), fake.fake_kernels_run()
    for count in range(1, 21):
        scale(1.0, tensor(count=1 << 26), 1, stream=stream, **ONE)
        assert count - (fake.fake_kernels_run() - runs) <= 5


def test_a_large_array_that_lives_on_makes_no_launch_wait(scale, tensor, fake):
    array, stream, runs = tensor(count=1 << 30), Stream(), fake.fake_kernels_run()
    fake.fake_hold_work(1)
    for _ in range(10):
        scale(1.0, array, 1, stream=stream, **ONE)
    assert fake.fake_kernels_run() == runs


def test_a_capture_records_arrays_and_keeps_them(scale, tensor, fake):
    stream, array, runs = Stream(), tensor(), fake.fake_kernels_run()
    watch = weakref.ref(array)
    with stream.capture() as graph:
        scale(1.0, array, 1, stream=stream, **ONE)
    del array
    graph.launch()
    cuhitch.synchronize()
    assert (watch() is not None, fake.fake_kernels_run()) == (True, runs + 1)
    graph.close()
    assert watch() is None


def test_a_tensor_that_would_be_misread_is_refused(scale, tensor, fake):
    runs, negated = fake.fake_kernels_run(), tensor()
    negated.negated = True
    with cuhitch.Device(1).make_current():
        far = tensor()
    for array, kind, cause in [
        (tensor(stride=2), ValueError, "strided=True"),
        (tensor(dtype="float64"), TypeError, "float64"),
        (tensor(has_memory=False), TypeError, "no memory of its own"),
        (negated, BufferError, "resolve_neg"),
        (far, ValueError, "device 0 cannot reach"),
    ]:
        with pytest.raises(kind, match=f"argument 2 of scale.*{cause}"):
            scale(1.0, array, 1, **ONE)
    scale(1.0, tensor(count=0), 0, grid=0, block=1)
    assert fake.fake_kernels_run() == runs
    scale(1.0, tensor(stride=2), 1, strided=True, **ONE)
    assert fake.fake_kernels_run() == runs + 1


@pytest.mark.parametrize(
    ("keywords", "seen"),
    [
        ({"cluster": (2, 1)}, [2, 1, 1, 0, 0]),
        ({"cooperative": True, "cluster": None}, [0, 0, 0, 1, 0]),
        ({"dependent": True, "cooperative": False}, [0, 0, 0, 0, 1]),
    ],
)
def test_launch_attributes_reach_the_driver(program, fake, keywords, seen):
    program.kernel("nothing")(grid=2, block=1, **keywords)
    attributes = (ctypes.c_uint * 5)()
    fake.fake_launch_attributes(attributes)
    assert list(attributes) == seen


def test_wrong_launch_attributes_are_named(program):
    with pytest.raises(ValueError, match="cluster"):
        program.kernel("nothing")(grid=3, block=1, cluster=2)
    with pytest.raises(TypeError, match="cooperative"):
        program.kernel("nothing")(cooperative="yes", **ONE)


@pytest.fixture(scope="module")
def copy():
    source = """
    #include <cuda/std/mdspan>
    using namespace cuda::std;
    __global__ void k(mdspan<const float, dextents<int, 1>, layout_stride>, span<float>) {}"""
    return cuhitch.compile(source).kernel("k")


def received(fake):
    seen = ctypes.create_string_buffer(32)
    fake.fake_launch_parameters(seen, len(seen))
    return struct.unpack("PiiPQ", seen)


def test_a_tensor_for_a_span_or_an_mdspan_is_treated_as_for_a_pointer(copy, tensor, fake, side):
    read, written = tensor(stride=3, count=4), tensor(count=5)
    for _ in range(2):
        copy(read, written, **ONE)
        assert received(fake) == (read.address, 4, 3, written.address, 5)
        assert fake.fake_launch_stream() == side.native
    with pytest.raises(ValueError, match=r"argument 2 of k.*contiguous"):
        copy(read, read, **ONE)
    assert (read.version, written.version) == (0, 2)
    watch = weakref.ref(read)
    fake.fake_hold_work(1)
    copy(read, written, stream=Stream(), **ONE)
    del read
    gc.collect()
    assert watch() is not None


def test_cupys_array_gives_an_mdspan_its_strides(copy, fake, monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", frameworks.cupy(is_old=False))
    read, written = sys.modules["cupy"].ndarray(), sys.modules["cupy"].ndarray()
    read.flags, read._c_contiguous, read.strides = SimpleNamespace(c_contiguous=False), False, (0,)
    for _ in range(2):
        copy(read, written, **ONE)
        assert received(fake) == (read.data.ptr, 2, 0, written.data.ptr, 2)


@pytest.mark.parametrize("dtype", ["float32", "bytes"])
def test_wrapped_memory_is_ordered_as_a_bare_address_is(copy, scale, tensor, fake, side, dtype):
    array = tensor()
    whole = Buffer.wrap(array) if dtype == "float32" else Buffer.wrap(array.address, 8)
    fake.fake_hold_work(1)
    for wrapped in (whole, whole.view(4)):
        for launch in (
            partial(scale, 1.0, wrapped, 1, **ONE),
            partial(copy, wrapped, None, **ONE),
            partial(copy, None, wrapped, **ONE),
        ):
            launch()
            assert fake.fake_launch_stream() == side.native
            waits = events(fake)[1]
            launch(stream=Stream(non_blocking=True))
            assert events(fake)[1] == waits + 1
