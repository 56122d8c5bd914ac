"""What reaches the driver. tests/bindings/python/gpu has what kernels then make of it."""

import ctypes
import enum
import gc
import struct
import weakref

import numpy as np
import pytest

import cuhitch
from cuhitch import Buffer, Stream

ONE = {"grid": 1, "block": 1}


class Pair(ctypes.Structure):
    _fields_ = (("count", ctypes.c_int), ("weight", ctypes.c_float))


class Array:
    def __init__(self, stream=None):
        self.buffer = Buffer(4).view(dtype="f4")
        self.__cuda_array_interface__ = {**self.buffer.__cuda_array_interface__, "stream": stream}


def parameters(fake):
    out = ctypes.create_string_buffer(4096)
    size = fake.fake_launch_parameters(out, len(out))
    return out.raw[:size]


@pytest.mark.parametrize(
    "types",
    [
        (int, int, int, int, float, float, bool, float),
        (np.int8, np.uint16, np.int32, np.uint64, np.float32, np.float64, np.bool_, np.float16),
        (np.int64, np.int64, np.int64, np.uint64, np.float64, np.float32, np.int8, np.float32),
        tuple(
            getattr(ctypes, f"c_{name}")
            for name in ("byte", "ushort", "int", "uint64", "float", "double", "bool", "float")
        ),
    ],
)
def test_the_signature_decides_the_conversion_of_every_kind_of_number(program, fake, types):
    values = (-1, 65535, -(2**31), 2**64 - 1, -1.0, 0.5, True, 1.5)
    kernel, out = program.kernel("mixed"), Buffer(64)
    for _ in range(2):
        kernel(out, *(kind(value) for kind, value in zip(types, values, strict=True)), **ONE)
        assert parameters(fake) == struct.pack("PbHiQfd?e", out.address, *values)


def test_an_integer_serves_for_a_float_and_an_enum_for_an_integer(program, fake):
    program.kernel("scale")(3, None, enum.IntEnum("Size", {"TEN": 10}).TEN, **ONE)
    assert parameters(fake) == struct.pack("fPi", 3.0, 0, 10)


@pytest.mark.parametrize(
    "pair",
    [
        struct.pack("if", 3, 0.5),
        bytearray(struct.pack("if", 3, 0.5)),
        Pair(3, 0.5),
        np.array([(3, 0.5)], "i4,f4"),
        np.array([(3, 0.5)], "i4,f4")[0],
    ],
)
def test_a_struct_is_passed_as_its_bytes(program, fake, pair):
    program.kernel("paired")(None, pair, **ONE)
    assert parameters(fake) == struct.pack("Pif", 0, 3, 0.5)


def test_a_pointer_is_a_buffer_a_view_an_address_or_a_foreign_array(program, fake):
    kernel, array = program.kernel("scale"), Array()
    address = array.buffer.address
    for pointer in (array.buffer, array.buffer.view(), address, ctypes.c_void_p(address), array):
        kernel(1.0, pointer, 1, **ONE)
        assert parameters(fake) == struct.pack("fPi", 1.0, address, 1)


def test_where_only_sizes_are_known_a_typed_scalar_must_have_the_right_one(program, fake):
    kernel = cuhitch.Module(program.cubin.rpartition(b"\n// cuhitch note")[0]).kernel("scale")
    program.kernel("scale")(np.float64(2), None, np.int32(1), **ONE)
    kernel(np.float32(2), None, np.int32(1), **ONE)
    assert parameters(fake) == struct.pack("fPi", 2.0, 0, 1)
    with pytest.raises(TypeError, match="8 bytes"):
        kernel(np.float64(2), None, np.int32(1), **ONE)
    with pytest.raises(TypeError, match="host memory"):
        kernel(np.float32(2), np.ones(2, "f4"), np.int32(1), **ONE)


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({"grid": 2, "block": 3}, [2, 1, 1, 3, 1, 1, 0]),
        ({"block": (4, 5), "shared_memory": 64, "grid": (1, 2, 3)}, [1, 2, 3, 4, 5, 1, 64]),
        ({"grid": [2, np.int64(3)], "block": np.int32(4)}, [2, 3, 1, 4, 1, 1, 0]),
    ],
)
def test_the_shape_and_the_stream_reach_the_driver(program, fake, config, expected):
    stream, shape = Stream(), (ctypes.c_uint * 7)()
    for given in (stream, stream.native):
        program.kernel("nothing")(**config, stream=given)
        fake.fake_launch_shape(shape)
        assert (list(shape), fake.fake_launch_stream()) == (expected, stream.native)


def test_calls_with_other_keywords_can_take_turns(program, fake):
    kernel, shape = program.kernel("nothing"), (ctypes.c_uint * 7)()

    def launched():
        fake.fake_launch_shape(shape)
        return shape[0], shape[3], shape[6]

    for _ in range(2):
        kernel(shared_memory=8, block=2, grid=3)
        assert launched() == (3, 2, 8)
        with pytest.raises(TypeError, match="grid"):
            kernel(block=4)
        kernel(shared_memory=16, block=5, grid=6)
        assert launched() == (6, 5, 16)
        kernel(grid=7, block=9)
        assert launched() == (7, 9, 0)


def test_a_foreign_array_lives_until_its_kernel_is_done(program, fake):
    kernel, stream, array = program.kernel("scale"), Stream(), Array()
    watch = weakref.ref(array)
    fake.fake_hold_work(1)
    kernel(1.0, array, 1, stream=stream, **ONE)
    del array
    assert not stream.done
    gc.collect()
    assert watch() is not None
    stream.synchronize()
    assert watch() is None


def test_a_launch_waits_for_the_stream_that_an_array_names(program, fake):
    kernel, theirs, ours = program.kernel("scale"), Stream(), Stream()
    elsewhere, here = Array(theirs.native), Array(ours.native)
    fake.fake_hold_work(1)
    elsewhere.buffer.fill(0, stream=theirs)
    before = fake.fake_call_count(b"cuStreamWaitEvent")
    kernel(1.0, here, 1, stream=ours, **ONE)
    assert fake.fake_call_count(b"cuStreamWaitEvent") == before
    kernel(1.0, elsewhere, 1, stream=ours, **ONE)
    assert fake.fake_call_count(b"cuStreamWaitEvent") == before + 1


def test_a_dlpack_producer_is_told_the_stream_of_the_launch(program):
    buffer, stream, told = Buffer(4).view(dtype="f4"), Stream(), []

    class Producer:
        __dlpack_device__ = buffer.__dlpack_device__

        def __dlpack__(self, **request):
            told.append(request["stream"])
            return buffer.__dlpack__(**request)

    for queue in (None, stream):
        program.kernel("scale")(1.0, Producer(), 1, stream=queue, **ONE)
    assert told == [1, stream.native]
