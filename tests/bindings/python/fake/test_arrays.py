"""Arrays of a made-up framework that offers DLPack's C exchange table."""

import ctypes
import gc
import weakref

import pytest

import cuhitch
from cuhitch import Buffer, Stream, _dlpack

ONE = {"grid": 1, "block": 1}
FIELDS = dict(_dlpack._Table._fields_)
current = [0]


@FIELDS["describe"]
def describe(array, out):
    tensor = _dlpack._Tensor.from_address(out)
    tensor.data, tensor.device_type, tensor.device_id = array.buffer.address, 2, 0
    tensor.ndim, tensor.code, tensor.bits, tensor.lanes = 1, 2, array.bits, 1
    tensor.shape, tensor.strides, tensor.byte_offset = array.shape, array.strides, 0
    return 0


@FIELDS["current_stream"]
def current_stream(_kind, _device, out):
    ctypes.c_void_p.from_address(out).value = current[0]
    return 0


TABLE = _dlpack._Table(1, 3, describe=describe, current_stream=current_stream)
NAME = b"dlpack_exchange_api"


class Array:
    __dlpack_c_exchange_api__ = _dlpack._new_capsule(ctypes.addressof(TABLE), NAME, None)

    def __init__(self, stride=1, bits=32, count=2):
        self.buffer, self.bits, self.nbytes = Buffer(64), bits, count * bits // 8
        self.shape, self.strides = (ctypes.c_int64 * 1)(count), (ctypes.c_int64 * 1)(stride)


@pytest.fixture
def scale(program):
    """The extension takes a type once the package has met it."""
    kernel = program.kernel("scale")
    kernel(1.0, Array(), 1, **ONE)
    return kernel


@pytest.fixture
def side():
    with Stream(non_blocking=True) as stream:
        current[0] = stream.native
        yield stream
        current[0] = 0
        cuhitch.set_array_rule("safe")


def test_a_launch_runs_on_the_current_stream_in_the_default_streams_order(scale, fake, side):
    array, other = Array(), Buffer(4)
    fake.fake_hold_work(1)
    other.fill(1, stream=Stream.default())
    waits = fake.fake_call_count(b"cuStreamWaitEvent")
    scale(1.0, array, 1, **ONE)
    assert fake.fake_launch_stream() == side.native
    assert fake.fake_call_count(b"cuStreamWaitEvent") == waits + 2


def test_by_the_frameworks_rule_a_launch_orders_and_keeps_nothing(scale, fake, side):
    cuhitch.set_array_rule("framework")
    array = Array()
    watch, waits = weakref.ref(array), fake.fake_call_count(b"cuStreamWaitEvent")
    fake.fake_hold_work(1)
    scale(1.0, array, 1, **ONE)
    del array
    assert (watch(), fake.fake_launch_stream()) == (None, side.native)
    assert fake.fake_call_count(b"cuStreamWaitEvent") == waits


def test_an_array_outlasts_its_kernel_and_no_more(scale, fake, side):
    for stream in (None, side, side.native, Stream()):
        array = Array()
        watch = weakref.ref(array)
        fake.fake_hold_work(1)
        scale(1.0, array, 1, stream=stream, **ONE)
        del array
        gc.collect()
        assert watch() is not None
        cuhitch.synchronize()
        assert watch() is None


def test_temporaries_do_not_pile_up_behind_a_slow_device(scale, fake):
    fake.fake_hold_work(1)
    watches = []
    for _ in range(40):
        array = Array(count=1 << 26)
        watches.append(weakref.ref(array))
        scale(1.0, array, 1, **ONE)
        assert sum(watch() is not None for watch in watches) <= 6


def test_a_large_array_that_lives_on_makes_no_launch_wait(scale, fake):
    array, runs = Array(count=1 << 30), fake.fake_kernels_run()
    fake.fake_hold_work(1)
    for _ in range(10):
        scale(1.0, array, 1, **ONE)
    assert fake.fake_kernels_run() == runs


def test_a_capture_records_arrays_and_keeps_them(scale, fake):
    stream, array, runs = Stream(), Array(), fake.fake_kernels_run()
    watch = weakref.ref(array)
    with stream.capture() as graph:
        scale(1.0, array, 1, stream=stream, **ONE)
    del array
    graph.launch()
    cuhitch.synchronize()
    assert (watch() is not None, fake.fake_kernels_run()) == (True, runs + 1)
    graph.close()
    assert watch() is None


def test_strides_need_asking_for_and_other_elements_are_warned_of(scale, fake):
    runs = fake.fake_kernels_run()
    with pytest.raises(ValueError, match="strided=True"):
        scale(1.0, Array(stride=2), 1, **ONE)
    scale(1.0, Array(stride=2), 1, strided=True, **ONE)
    with pytest.warns(cuhitch.ElementTypeWarning, match="float64"):
        scale(1.0, Array(bits=64), 1, **ONE)
    assert fake.fake_kernels_run() == runs + 2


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
