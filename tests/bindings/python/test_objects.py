import copy
import ctypes
import pickle
import threading
import uuid

import pytest

import cuhitch
from cuhitch import Buffer, Device, Event, Linker, MemoryPool, Module, Stream, raw


def record_graph(program):
    stream = Stream()
    with stream.capture() as graph:
        program.kernel("nothing")(grid=1, block=1, stream=stream)
    return graph


# How to make each kind of object, and a use of it.
KINDS = {
    "Buffer": (lambda _: Buffer(8), lambda it: it.to_bytes()),
    "Event": (lambda _: Event(), lambda it: it.record()),
    "Graph": (record_graph, lambda it: it.launch()),
    "Kernel": (lambda program: program.kernel("nothing"), lambda it: it(grid=1, block=1)),
    "Linker": (lambda _: Linker(), lambda it: it.link()),
    "MemoryPool": (lambda _: MemoryPool(), lambda it: it.allocate(8)),
    "Module": (Module, lambda it: it.kernel("nothing")),
    "Program": (lambda _: cuhitch.compile("__global__ void k() {}"), lambda it: it.kernel("k")),
    "Stream": (lambda _: Stream(), lambda it: it.synchronize()),
}


@pytest.mark.parametrize("kind", KINDS)
def test_an_object_closes_with_its_block_and_then_refuses_use(kind, program):
    make, use = KINDS[kind]
    with make(program) as made:
        assert isinstance(made, getattr(cuhitch, kind))
        assert not made.closed
        assert repr(made).startswith(f"<cuhitch.{kind} ")
        assert "closed" not in repr(made)
    assert made.closed
    made.close()
    assert repr(made) == f"<cuhitch.{kind} closed>"
    with pytest.raises(cuhitch.ClosedError):
        use(made)


def test_an_owner_cannot_be_copied_into_a_second_owner():
    for duplicate in (copy.copy, copy.deepcopy, pickle.dumps):
        with pytest.raises(TypeError, match="cannot be copied"):
            duplicate(Buffer(8))


@pytest.mark.parametrize("kind", ["Graph", "Kernel", "Program"])
def test_a_class_with_no_constructor_says_where_its_objects_come_from(kind):
    with pytest.raises(TypeError, match="comes from"):
        getattr(cuhitch, kind)()


def test_a_made_up_handle_raises():
    with Stream() as real:
        forged = Stream.wrap(real)
        forged._handle = 0xDEADBEEF
        with pytest.raises(cuhitch.ClosedError):
            forged.synchronize()


def test_threads_that_close_at_once_free_once():
    buffers = [Buffer(8) for _ in range(50)]
    failures = []

    def close_all():
        try:
            for buffer in buffers:
                buffer.close()
        except cuhitch.Error as error:
            failures.append(error)

    threads = [threading.Thread(target=close_all) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert failures == []
    assert all(buffer.closed for buffer in buffers)


@pytest.mark.parametrize(
    "call",
    [
        lambda: Buffer("8"),
        lambda: Buffer(8.0),
        lambda: Buffer(True),
        lambda: Buffer(8, stream="default"),
        lambda: Buffer(8, pool=Stream()),
        lambda: Buffer(8).write("text"),
        lambda: Buffer(8).copy_from(b"bytes"),
        lambda: Buffer.wrap([1, 2]),
        lambda: Device("0"),
        lambda: Event().record(Event()),
        lambda: Event().elapsed_time(Stream()),
        lambda: Stream().wait(Stream()),
        lambda: Stream(priority=None),
        lambda: Module(5),
        lambda: Module.load_file(5),
        lambda: cuhitch.compile(None),
        lambda: cuhitch.compile("", options="-G"),
        lambda: cuhitch.compile("", headers=["a.h"]),
        lambda: cuhitch.load(1),
    ],
)
def test_an_argument_of_the_wrong_type_raises_type_error(call):
    with pytest.raises(TypeError, match="must be"):
        call()


@pytest.mark.parametrize(
    "call",
    [
        lambda: Buffer(-1),
        lambda: Buffer(2**64 + 8),
        lambda: Buffer(8).fill(256),
        lambda: Buffer(8).write(b"x", offset=2**64),
        lambda: Device(2**32),
        lambda: Device(Device.count()),
        lambda: Device(-1),
        lambda: Stream(priority=2**32),
        lambda: MemoryPool().attribute("colour"),
        lambda: cuhitch.compile("", options=["-G\0-DHIDDEN"]),
        lambda: cuhitch.load("cublah"),
    ],
)
def test_a_value_that_c_would_cut_short_raises_value_error(call):
    with pytest.raises(ValueError, match=r"must|device"):
        call()


def test_an_error_has_its_operation_name_message_domain_and_code():
    with pytest.raises(cuhitch.OutOfMemoryError) as caught:
        Buffer(2**50)
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert isinstance(error, MemoryError)
        assert (error.operation, error.name) == (
            "cuhitch_buffer_create",
            "CUDA_ERROR_OUT_OF_MEMORY",
        )
        assert (error.domain, error.code, error.log) == ("driver", 2, "")
        assert error.message == str(error)
        assert str(error).startswith("cuhitch_buffer_create: ")


def test_a_device_describes_itself():
    device = Device.current()
    info = device.info
    assert Device.all()[device.index] == device
    assert {device: 1}[Device(device.index)] == 1
    assert repr(device) == f"cuhitch.Device({device.index})"
    assert device.name == info.name != ""
    assert device.compute_capability == (info.compute_major, info.compute_minor) >= (5, 0)
    assert device.attribute(raw.cudaDevAttrWarpSize) == info.warp_size == 32
    assert (info.max_block[0], info.supports_pools) == (1024, True)
    native = raw.CUuuid()
    raw.check(raw.cuDeviceGetUuid(native, device.index))
    assert info.uuid == str(uuid.UUID(bytes=bytes(native)))
    free, total = device.memory
    assert 0 < free <= total == device.total_memory
    assert not device.can_access_peer(device)


def test_device_info_has_every_field_of_the_c_struct():
    from cuhitch._flat import types

    fields = [name for name, _ in types["cuhitch_device_info"]._fields_]
    assert ["struct_size", *vars(Device().info)] == fields


def test_device_flags_are_set_by_name():
    device = Device.current()
    before = device.flags
    device.flags = ["schedule_blocking_sync"]
    assert "schedule_blocking_sync" in device.flags
    device.flags = before
    assert "schedule_blocking_sync" not in device.flags
    with pytest.raises(ValueError, match="choose one"):
        device.flags = ["schedule_spin", "schedule_yield"]


def test_a_stream_has_the_flags_that_it_was_given():
    stream = Stream(non_blocking=True, priority=-1)
    assert (stream.non_blocking, stream.priority, stream.device) == (True, -1, Device.current())
    assert stream.__cuda_stream__() == (0, stream.native)
    assert not Stream().non_blocking


def test_closing_the_default_stream_does_nothing():
    with Stream.default() as stream:
        assert repr(stream) == "<cuhitch.Stream default>"
    stream.synchronize()
    assert stream.done
    assert not stream.closed


def test_a_stream_is_accepted_as_an_address_a_pointer_or_by_protocol():
    stream = Stream(non_blocking=True)

    class ByProtocol:
        def __cuda_stream__(self):
            return 0, stream.native

    class LikePyTorch:
        cuda_stream = stream.native

    for foreign in (stream.native, ctypes.c_void_p(stream.native), ByProtocol(), LikePyTorch()):
        with Stream.wrap(foreign) as wrapped:
            assert (wrapped.native, wrapped.non_blocking) == (stream.native, True)
        Event().record(foreign).synchronize()
    stream.synchronize()
    assert Stream.wrap(0) is Stream.wrap(1) is Stream.default()
    Stream.wrap(2).synchronize()


def test_events_time_the_work_between_them():
    stream = Stream()
    start = Event().record(stream)
    Buffer(1 << 20).fill(1, stream=stream)
    end = Event(blocking=True).record(stream=stream)
    end.synchronize()
    assert end.done
    assert end.native != start.native
    assert 0 <= start.elapsed_time(end) < 10_000
    with pytest.raises(cuhitch.Error, match="timing"):
        start.elapsed_time(Event(disable_timing=True).record())


def test_a_pool_counts_what_is_allocated_from_it():
    with MemoryPool(Device.current()) as pool, Stream() as stream:
        pool.set_attribute("release_threshold", 1 << 30)
        pool.set_attribute("reuse_allow_opportunistic", False)
        assert pool.attribute("release_threshold") == 1 << 30
        buffer = pool.allocate(4096, stream=stream)
        assert pool.attribute("used_current") >= 4096
        buffer.close(stream=stream)
        assert buffer.closed
        stream.synchronize()
        pool.trim()
        assert pool.attribute("used_current") == pool.attribute("reserved_current") == 0


def test_the_current_pool_serves_stream_ordered_buffers_though_nothing_names_it():
    default = Device.current().default_pool
    before = default.attribute("used_current")
    MemoryPool().make_current()
    with Buffer(4096, stream=Stream.default()):
        assert default.attribute("used_current") == before
    default.make_current()
    with Buffer(4096, stream=Stream.default()):
        assert default.attribute("used_current") > before
