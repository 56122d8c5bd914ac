import ctypes
import gc
import weakref

import numpy as np
import pytest

import cuhitch
from cuhitch import Buffer


class ByInterface:
    def __init__(self, buffer, **changes):
        self.buffer = buffer
        self.__cuda_array_interface__ = {**buffer.__cuda_array_interface__, **changes}


class ByDLPack:
    def __init__(self, buffer):
        self.__dlpack__, self.__dlpack_device__ = buffer.__dlpack__, buffer.__dlpack_device__


class ByOldDLPack:
    def __init__(self, buffer):
        self.__dlpack__ = lambda stream=None: buffer.__dlpack__(stream=stream)
        self.__dlpack_device__ = buffer.__dlpack_device__


def test_the_cuda_array_interface_describes_the_buffer():
    buffer = Buffer.from_host(np.ones((2, 3), "f4"))
    assert buffer.__cuda_array_interface__ == {
        "version": 3,
        "shape": (2, 3),
        "typestr": "<f4",
        "strides": None,
        "data": (buffer.address, False),
        "stream": None,
    }


@pytest.mark.parametrize("protocol", [ByInterface, ByDLPack, ByOldDLPack])
def test_a_wrapped_array_shares_its_memory_and_is_kept_alive(protocol):
    original = Buffer.from_host(np.arange(6, dtype="i2").reshape(2, 3))
    # A Buffer's finalizer lets other threads run, so a reference to one can outlast its release.
    address, array = original.address, protocol(original)
    wrapped, watch = Buffer.wrap(array), weakref.ref(array)
    del original, array
    gc.collect()
    assert watch() is not None
    assert (wrapped.address, wrapped.dtype, wrapped.shape) == (address, "int16", (2, 3))
    assert wrapped.to_bytes() == np.arange(6, dtype="i2").tobytes()
    wrapped.close()
    gc.collect()
    assert watch() is None


def test_an_address_is_wrapped_as_an_integer_or_a_pointer():
    buffer = Buffer.from_host(b"abcd")
    assert Buffer.wrap(buffer.address + 1, 2).to_bytes() == b"bc"
    assert Buffer.wrap(ctypes.c_void_p(buffer.address), 4).to_bytes() == b"abcd"
    with pytest.raises(TypeError, match="size"):
        Buffer.wrap(buffer.address)


def test_a_host_array_cannot_be_wrapped():
    host = np.ones(4)
    with pytest.raises(TypeError, match="from_host"):
        Buffer.wrap(host)
    with pytest.raises(cuhitch.Error, match="host"):
        Buffer.wrap(host.ctypes.data, 32)


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [({"strides": (4, 8)}, "contiguous"), ({"mask": 1}, "mask"), ({"stream": 0}, "stream 0")],
)
def test_an_array_that_would_be_misread_is_refused(changes, complaint):
    with pytest.raises(ValueError, match=complaint):
        Buffer.wrap(ByInterface(Buffer.from_host(np.ones((2, 3), "f4")), **changes))


def test_a_read_only_array_stays_read_only():
    original = Buffer.managed(4)
    wrapped = Buffer.wrap(ByInterface(original, data=(original.address, True))).view(1)
    for change in (lambda: wrapped.fill(0), lambda: wrapped.write(b"a")):
        with pytest.raises(ValueError, match="read-only"):
            change()
    assert wrapped.host.readonly
    assert not np.from_dlpack(wrapped).flags.writeable
    with pytest.raises(BufferError, match="read-only"):
        wrapped.__dlpack__()


@pytest.mark.parametrize("make", [Buffer.pinned, Buffer.managed])
@pytest.mark.parametrize("share", [np.from_dlpack, lambda buffer: np.asarray(buffer.host)])
def test_shared_memory_outlives_the_close_and_is_freed_after_its_last_user(
    make, share, is_allocated
):
    with make(24) as buffer:
        address = buffer.address
        array = share(buffer.view(dtype="i4", shape=(3, 2)))
        buffer.fill(0)
        array[2, 1] = 5
        assert buffer.to_bytes(offset=20) == b"\5\0\0\0"
    gc.collect()
    assert buffer.closed
    with pytest.raises(cuhitch.ClosedError):
        buffer.to_bytes()
    assert is_allocated(address)
    assert array.sum() == 5
    del array
    gc.collect()
    assert not is_allocated(address)


def test_memory_given_by_the_array_interface_lives_as_long_as_its_consumer(is_allocated):
    with Buffer(8) as buffer, buffer.view(4) as view:
        address, consumer = buffer.address, ByInterface(view)
    del buffer, view
    gc.collect()
    assert is_allocated(address)
    del consumer
    assert not is_allocated(address)


@pytest.mark.usefixtures("no_collector")
@pytest.mark.parametrize("version", [None, (1, 0)])
def test_a_capsule_that_nobody_consumes_ends_its_loan_at_once(is_allocated, version):
    buffer, device = Buffer(8), cuhitch.Device.current()
    address, capsule = buffer.address, buffer.__dlpack__(max_version=version)
    del buffer
    device.trim()
    assert is_allocated(address)
    del capsule
    assert device.held_memory > 0
    assert not is_allocated(address)


def test_a_reset_is_refused_while_numpy_could_touch_what_it_frees(python):
    code = """
        import cuhitch, numpy as np
        for share in (np.asarray, np.from_dlpack, lambda buffer: buffer.host):
            with cuhitch.Buffer.pinned(8) as buffer:
                view = share(buffer)
            try:
                cuhitch.Device(0).reset()
            except cuhitch.Error as error:
                view[0] = 1
                print("let go" in error.message)
            del view
            cuhitch.Device(0).reset()
    """
    assert python(code).split() == ["True"] * 3


def test_looking_at_a_buffer_does_not_keep_it_from_reuse():
    cuhitch.Device.current().trim()
    buffer = Buffer.from_host(b"mark" * 1024)
    assert "4096 bytes" in repr(buffer)
    del buffer
    buffer = Buffer(4096)
    assert buffer.to_bytes(size=4) == b"mark"
    assert cuhitch.Device.current().held_memory == 0


def test_a_consumer_that_dies_during_an_exception_leaves_that_exception_alone():
    with pytest.raises(IndexError):
        np.from_dlpack(Buffer.pinned(4))[4]


def test_dlpack_never_copies():
    buffer = Buffer(4)
    assert buffer.__dlpack_device__() == (2, buffer.device.index)
    for request in ({"copy": True}, {"dl_device": (1, 0)}):
        with pytest.raises(BufferError, match="in place"):
            buffer.__dlpack__(**request)
    assert np.from_dlpack(Buffer.pinned(4), device="cpu").shape == (4,)


def test_a_refusal_of_dlpack_stands_unless_it_has_no_word_for_the_type():
    class Refusing(ByInterface):
        def __dlpack_device__(self):
            return 2, 0

        def __dlpack__(self, **_request):
            raise BufferError("the memory does not show this view")

    with pytest.raises(BufferError, match="does not show"):
        Buffer.wrap(Refusing(Buffer(8)))
    assert Buffer.wrap(Refusing(Buffer(8), typestr="|V8", shape=(1,))).size == 8


def test_an_array_that_holds_its_own_wrap_is_still_garbage():
    array = ByInterface(Buffer(8))
    array.wrap, memory = Buffer.wrap(array), weakref.ref(array.buffer)
    del array
    gc.collect()
    assert memory() is None


@pytest.mark.parametrize("dtype", ["bool", "i2", "f2", "c16"])
def test_to_numpy_gives_the_dtype_and_the_shape(dtype):
    for array in (np.arange(6).astype(dtype).reshape(2, 3), np.ones((0, 2), dtype)):
        result = Buffer.from_host(array).to_numpy()
        assert (result.dtype, result.shape) == (array.dtype, array.shape)
        assert result.tolist() == array.tolist()
    with pytest.raises(TypeError, match="uint16"):
        Buffer(2).view(dtype="bfloat16").to_numpy()
