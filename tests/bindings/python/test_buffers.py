import array
import gc
import sys
import tracemalloc
import weakref

import numpy as np
import pytest

import cuhitch
from cuhitch import Buffer, Stream

MAKERS = {"device": Buffer, "managed": Buffer.managed, "pinned": Buffer.pinned}


@pytest.mark.parametrize("kind", MAKERS)
@pytest.mark.parametrize("queued", [False, True])
def test_copies_and_fills_reach_the_ranges_that_they_name(kind, queued):
    stream = Stream() if queued else None
    buffer, target = MAKERS[kind](10), bytearray(6)
    assert (buffer.kind, buffer.size, buffer.device) == (kind, 10, cuhitch.Device.current())
    buffer.fill(ord("."), stream=stream)
    buffer.write(b"a\0c", offset=1, stream=stream)
    buffer.copy_from(Buffer.from_host(b"wxyz"), offset=5, source_offset=1, size=2, stream=stream)
    buffer.fill(ord("#"), offset=8, size=1, stream=stream)
    buffer.read_into(target, offset=1, stream=stream)
    cuhitch.synchronize()
    assert target == b"a\0c.xy"
    assert buffer.to_bytes() == b".a\0c.xy.#."
    assert buffer.to_bytes(offset=5, size=2) == b"xy"


@pytest.mark.parametrize(
    "call",
    [
        lambda it: it.write(b"12345"),
        lambda it: it.write(b"1", offset=4, stream=Stream()),
        lambda it: it.read_into(bytearray(5)),
        lambda it: it.to_bytes(offset=5),
        lambda it: it.to_bytes(size=2**60),
        lambda it: it.fill(0, offset=2**64 - 1, size=2),
        lambda it: it.copy_from(Buffer(5)),
        lambda it: it.copy_from(Buffer(2), size=3),
        lambda it: it.view(2, 3),
        lambda it: it.view(1, 2).write(b"123"),
    ],
)
def test_a_range_past_the_end_is_refused_and_nothing_is_touched(call):
    buffer = Buffer.from_host(b"abcd")
    with pytest.raises(ValueError, match="buffer") as caught:
        call(buffer)
    assert caught.value.name == "CUHITCH_ERROR_OUT_OF_RANGE"
    assert buffer.to_bytes() == b"abcd"


def test_an_empty_buffer_is_valid():
    empty = Buffer.from_host(np.zeros((0, 3), "f4"))
    empty.fill(1)
    empty.read_into(bytearray())
    assert (empty.size, empty.shape, empty.to_bytes()) == (0, (0, 3), b"")
    assert empty.__cuda_array_interface__["data"] == (0, False)


def test_copies_take_no_detour_through_a_second_host_copy():
    size = 4 << 20
    writable = np.ones(size, "u1")
    read_only = np.frombuffer(bytes(size), "u1")
    buffer = Buffer(size)
    tracemalloc.start()
    try:
        buffer.write(read_only)
        buffer.write(writable)
        buffer.read_into(writable)
        assert tracemalloc.get_traced_memory()[1] < size / 4
        result = buffer.to_bytes()
        assert tracemalloc.get_traced_memory()[1] < size * 1.25
    finally:
        tracemalloc.stop()
    assert result == b"\1" * size


@pytest.mark.parametrize(
    ("data", "dtype", "shape"),
    [
        (b"abc", "uint8", (3,)),
        (array.array("d", [1, 2]), "float64", (2,)),
        (np.ones((2, 3), "f4"), "float32", (2, 3)),
        (np.ones(2, "i8"), "int64", (2,)),
        (np.ones(2, "?"), "bool", (2,)),
        (np.ones(2, "c8"), "complex64", (2,)),
        (np.float16(2), "float16", ()),
        (np.ones(2, ">i4"), "uint8", (8,)),
        (np.ones(2, [("One", "i4"), ("Other", "f4")]), "uint8", (16,)),
    ],
)
def test_from_host_keeps_the_dtype_and_shape_or_else_the_bytes(data, dtype, shape):
    buffer = Buffer.from_host(data)
    assert (buffer.dtype, buffer.shape, buffer.to_bytes()) == (
        dtype,
        shape,
        bytes(memoryview(data)),
    )


def test_host_memory_that_a_copy_would_misread_is_refused():
    buffer = Buffer(64)
    for copy in (Buffer.from_host, buffer.write, buffer.read_into):
        for scattered in (np.ones((2, 3)).T, memoryview(bytearray(8))[::2]):
            with pytest.raises(ValueError, match="contiguous"):
                copy(scattered)
        for objects in (np.array([None]), np.zeros(1, [("a", "O")])):
            with pytest.raises(TypeError, match="Python objects"):
                copy(objects)
    with pytest.raises(TypeError, match="read-only"):
        buffer.read_into(b"abc")


def test_a_blocking_copy_takes_the_path_that_the_run_asks_for(pytestconfig):
    buffer, target, python_calls = Buffer(4), np.zeros(2, "u1"), []
    sys.setprofile(lambda frame, *_: python_calls.append(frame.f_code.co_name))
    try:
        buffer.write(bytearray(b"abc"), offset=1)
        buffer.read_into(target, offset=2)
    finally:
        sys.setprofile(None)
    assert target.tobytes() == b"bc"
    assert ("view_of" in python_calls) == (pytestconfig.getoption("--path") == "ctypes")


@pytest.mark.parametrize("copy", [Buffer.write, Buffer.read_into])
def test_a_copy_that_fails_names_its_call_and_lets_go_of_the_host_memory(copy):
    host = bytearray(5)
    with pytest.raises(cuhitch.Error, match="5 bytes at offset 0") as caught:
        copy(Buffer(4), host)
    assert caught.value.operation in ("cuhitch_buffer_write", "cuhitch_buffer_read")
    del caught
    gc.collect()
    host.clear()
    for offset, kind in ((-1, ValueError), (True, TypeError), (1.0, TypeError)):
        with pytest.raises(kind, match="offset"):
            copy(Buffer(4), bytearray(1), offset=offset)


@pytest.mark.parametrize("dtype", ["float32", "f4", "<f4", np.float32, np.dtype("f4")])
def test_a_view_states_a_dtype_and_a_shape(dtype):
    view = Buffer(32).view(8, dtype=dtype, shape=(2, 3))
    assert (view.dtype, view.shape, view.size) == ("float32", (2, 3), 24)
    assert "float32[2, 3], 24 bytes of device memory" in repr(view)
    assert (view.view().shape, view.view(4).shape, view.view(1).dtype) == ((2, 3), (5,), "uint8")


@pytest.mark.parametrize(
    "layout",
    [
        {"dtype": "f8", "size": 12},
        {"dtype": "f4", "offset": 2, "size": 4},
        {"dtype": "f4", "shape": 3},
        {"dtype": ">f4"},
        {"shape": (-4, -4)},
    ],
)
def test_a_layout_that_does_not_fit_is_refused(layout):
    with pytest.raises(ValueError, match=r"elements|takes|must be"):
        Buffer(16).view(**layout)


def test_a_view_keeps_its_buffer_alive_until_that_is_closed():
    view = Buffer.from_host(b"abcd").view(1).view(1)
    gc.collect()
    assert view.to_bytes() == b"cd"
    buffer = Buffer(4)
    view = buffer.view(1)
    assert view.address == buffer.address + 1
    buffer.close()
    assert view.closed
    with pytest.raises(cuhitch.ClosedError):
        view.to_bytes()


@pytest.mark.parametrize("make", [Buffer.pinned, Buffer.managed])
def test_the_host_uses_pinned_and_managed_memory_in_place(make):
    buffer = make(24).view(dtype="f4", shape=(2, 3))
    np.asarray(buffer)[:] = 2
    buffer.host[1, 2] = 5
    assert np.frombuffer(buffer.to_bytes(), "f4").tolist() == [2, 2, 2, 2, 2, 5]
    assert Buffer.from_host(buffer).shape == (2, 3)
    if sys.version_info >= (3, 12):
        assert memoryview(buffer).format == "f"


def test_the_host_is_refused_device_memory():
    with pytest.raises(BufferError, match="to_bytes"):
        Buffer(4).host  # noqa: B018
    with pytest.raises(TypeError, match="to_bytes"):
        np.asarray(Buffer(4))


def test_registered_memory_is_held_in_place_until_the_buffer_is_closed():
    host = bytearray(8192)
    with Buffer.register(host, mapped=True) as buffer:
        assert buffer.kind == "pinned"
        buffer.fill(9)
        assert host == b"\t" * 8192
        with pytest.raises(BufferError):
            host.clear()
    host.clear()


def test_host_memory_is_let_go_once_its_copy_is_known_to_be_done():
    stream, data = Stream(), np.arange(1000)
    watch = weakref.ref(data)
    buffer = Buffer.from_host(data, stream=stream)
    del data
    stream.synchronize()
    assert watch() is None
    assert buffer.to_bytes() == np.arange(1000).tobytes()


def test_only_pool_memory_is_closed_on_a_stream_and_the_rest_stays_usable():
    buffer = Buffer.from_host(b"ab")
    with pytest.raises(cuhitch.Error, match="cuhitch_buffer_write"):
        buffer.write(b"abc")
    for refused in (Buffer.wrap(buffer), buffer.view(0, 1), buffer):
        with pytest.raises(cuhitch.Error, match=r"^cuhitch_buffer_destroy_async: only .* a pool"):
            refused.close(stream=Stream())
    assert buffer.to_bytes() == b"ab"
