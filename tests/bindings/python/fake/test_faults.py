import ctypes
import gc
import sys
import threading
import weakref
from functools import partial

import numpy as np
import pytest

import cuhitch
from cuhitch import Buffer, Device, Event, Linker, Module, Stream, raw

INVALID_VALUE, ILLEGAL_ADDRESS = 1, 700


def test_a_stream_query_raises_a_fault_and_is_false_only_for_unfinished_work(fake):
    stream, buffer = Stream(), Buffer(4)
    fake.fake_hold_work(1)
    buffer.fill(1, stream=stream)
    event = Event().record(stream)
    assert (stream.done, event.done) == (False, False)
    fake.fake_fail_call(b"cuStreamQuery", 1, ILLEGAL_ADDRESS)
    with pytest.raises(cuhitch.Error, match="ILLEGAL_ADDRESS"):
        stream.done  # noqa: B018
    stream.synchronize()
    assert (stream.done, event.done) == (True, True)


@pytest.mark.parametrize("copy", [Buffer.write, Buffer.read_into])
def test_host_memory_lives_until_its_queued_copy_is_done(fake, copy):
    stream, buffer, host = Stream(), Buffer(4), np.asarray(Buffer.pinned(4).host)
    watch = weakref.ref(host)
    fake.fake_hold_work(1)
    copy(buffer, host, stream=stream)
    del host
    gc.collect()
    assert not stream.done
    assert watch() is not None
    stream.synchronize()
    assert watch() is None


def test_a_copy_is_waited_for_if_no_event_can_guard_it(fake):
    owner, buffer, host = Stream(), Buffer(4), Buffer.pinned(4)
    buffer.write(b"abcd")
    fake.fake_hold_work(1)
    fake.fake_fail_call(b"cuEventRecord", 1, INVALID_VALUE)
    buffer.read_into(host, stream=owner.native)
    assert bytes(host.host) == b"abcd"


@pytest.mark.parametrize("make", [Buffer, Buffer.pinned, Buffer.managed, None])
def test_a_finalizer_waits_for_no_kernel_and_close_does(program, fake, make):
    kernel, stream, owner = program.kernel("scale"), Stream(non_blocking=True), Buffer(4)
    dropped, closed = (make(4) if make else Buffer.wrap(owner.address, 4) for _ in range(2))
    before = fake.fake_kernels_run()
    fake.fake_hold_work(1)
    kernel(2.0, dropped, 1, grid=1, block=1, stream=stream)
    del dropped, kernel, stream
    assert fake.fake_kernels_run() == before
    closed.close()
    assert fake.fake_kernels_run() == before + 1


def test_dropped_memory_is_reused_and_can_be_trimmed(fake):
    device = Device.current()
    before = fake.fake_call_count(b"cuMemAlloc")
    kinds = {Buffer(4096).kind for _ in range(10)}
    assert (kinds, device.held_memory) == ({"device"}, 2 << 20)
    assert fake.fake_call_count(b"cuMemAlloc") == before + 1
    device.trim()
    assert device.held_memory == 0


def test_an_export_waits_for_the_context_of_its_buffer(fake):
    context = raw.CUcontext()
    raw.check(raw.cuCtxCreate(ctypes.byref(context), None, 0, 0))
    buffer, stream = Buffer(4), Stream(non_blocking=True)
    raw.check(raw.cuCtxPopCurrent(None))
    fake.fake_hold_work(1)
    buffer.fill(1, stream=stream)
    buffer.__dlpack__()
    assert stream.done
    raw.check(raw.cuCtxDestroy(context))


@pytest.mark.parametrize("export", [lambda it: it.__cuda_array_interface__, Buffer.__dlpack__])
def test_an_export_comes_after_the_work_queued_on_any_stream(fake, export):
    stream, buffer = Stream(non_blocking=True), Buffer(4)
    fake.fake_hold_work(1)
    buffer.fill(1, stream=stream)
    buffer.__dlpack__(stream=-1)
    assert not stream.done
    export(buffer)
    assert stream.done


def test_a_finalizer_never_raises_but_close_does(fake, monkeypatch):
    unraisable = []
    monkeypatch.setattr(sys, "unraisablehook", unraisable.append)
    dropped, closed = Event(), Event()
    fake.fake_fail_call(b"cuEventDestroy", 1, INVALID_VALUE)
    del dropped
    assert fake.fake_failed_call()
    with pytest.raises(TypeError):
        Buffer("half made")
    assert unraisable == []
    fake.fake_fail_call(b"cuEventDestroy", 1, INVALID_VALUE)
    with pytest.raises(cuhitch.Error, match="INVALID_VALUE"):
        closed.close()
    assert closed.closed


def test_a_close_that_fails_does_not_hide_the_failure_in_its_block(fake):
    fake.fake_fail_call(b"cuEventDestroy", 1, INVALID_VALUE)
    with pytest.raises(KeyError), Event():
        raise KeyError
    assert fake.fake_failed_call()


def test_objects_dropped_on_another_thread_leave_nothing_behind(program, fake):
    before = fake.fake_live_objects()
    module, stream = Module(program), Stream()
    objects = [module.kernel("scale"), Buffer.from_host(b"ab", stream=stream).view(1), Event()]
    objects += [module, stream, Linker(), cuhitch.MemoryPool(), Buffer.register(bytearray(64))]
    stream.synchronize()
    del module, stream
    assert fake.fake_live_objects() > before
    thread = threading.Thread(target=objects.clear)
    thread.start()
    thread.join()
    Device.current().trim()
    assert fake.fake_live_objects() == before


@pytest.mark.usefixtures("no_collector")
def test_out_of_memory_collects_garbage_and_tries_once_more():
    size = Device.current().memory[0] * 2 // 3
    cycle = [Buffer(size)]
    cycle.append(cycle)
    watch = weakref.ref(cycle[0])
    del cycle
    assert Buffer(size).size == size
    assert watch() is None
    with pytest.raises(cuhitch.OutOfMemoryError):
        Buffer(2**50)


def test_a_device_block_restores_the_context_and_objects_remember_theirs(program):
    def context():
        current = ctypes.c_void_p()
        raw.check(raw.cuCtxGetCurrent(ctypes.byref(current)))
        return current.value

    first = program.global_variable("counter")
    before = context()
    with Device(1).make_current():
        assert Device.current() == Device(1)
        assert (Device(0).context, Device(1).context) == (before, context())
        buffer, stream, second = Buffer(4), Stream(), program.global_variable("counter")
    assert context() == before
    assert [item.device.index for item in (first, second, buffer, stream)] == [0, 1, 1, 1]
    buffer.write(bytearray(b"abcd"), stream=stream)
    assert buffer.to_bytes() == b"abcd"
    assert context() == before
    assert Device(0).can_access_peer(1)
    Device(0).set_peer_access(Device(1))
    Device(0).set_peer_access(1, False)


def test_a_reset_ends_the_objects_and_a_program_loads_again(program):
    device = Device(1)
    with device.make_current():
        buffer, kernel = Buffer(4), program.kernel("nothing")
        device.reset()
        assert repr(buffer) == "<cuhitch.Buffer unusable: CUHITCH_ERROR_CONTEXT_LOST>"
        with pytest.raises(cuhitch.ClosedError):
            kernel(grid=1, block=1)
        buffer.close()
        program.kernel("nothing")(grid=1, block=1)


@pytest.mark.parametrize(
    "prepare",
    [
        lambda _: lambda: cuhitch.compile("__global__ void k() {}"),
        lambda program: lambda: Module(program),
        lambda program: lambda: Linker().add(program.ptx).link(),
        lambda _: Stream().synchronize,
        lambda _: Event().synchronize,
        lambda _: cuhitch.synchronize,
        lambda _: Buffer(4).to_bytes,
        lambda program: partial(program.kernel("nothing"), grid=1, block=1),
    ],
    ids=["compile", "load", "link", "stream", "event", "device", "copy", "launch"],
)
def test_other_threads_run_during_a_call_that_can_block(program, prepare):
    call, go, ran = prepare(program), threading.Event(), []
    thread = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    # Now this thread keeps the interpreter's lock unless a call lets go of it.
    sys.setswitchinterval(1000)
    try:
        thread.start()
        go.set()
        for _ in range(2_000_000):
            call()
            if released := bool(ran):
                break
    finally:
        sys.setswitchinterval(interval)
        thread.join()
    assert released
