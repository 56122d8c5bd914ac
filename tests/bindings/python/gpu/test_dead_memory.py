"""What dead objects hold, as the driver counts it. Each test compares the whole device's memory."""

import ctypes
import gc
import random
import threading
import time

import pytest

import cuhitch
from cuhitch import Buffer, Stream, raw

BOUND = 1 << 30
SLACK = 64 << 20
pytestmark = pytest.mark.usefixtures("no_collector")


def free_memory():
    """Device.memory would give idle blocks back first."""
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    raw.check(raw.cuMemGetInfo(ctypes.byref(free), ctypes.byref(total)))
    return free.value


@pytest.fixture
def device():
    gc.collect()
    cuhitch.Device.current().trim()
    return cuhitch.Device.current()


def missing_at_rest(before):
    deadline = time.monotonic() + 5
    while before - free_memory() > BOUND and time.monotonic() < deadline:
        time.sleep(0.01)
    return before - free_memory()


@pytest.mark.parametrize("share", [0.05, 0.6])
def test_a_finished_export_goes_with_no_further_call(torch, device, share):
    torch.zeros(1, device="cuda")
    before = free_memory()
    tensor = torch.from_dlpack(Buffer(int(before * share)))
    del tensor
    assert missing_at_rest(before) <= device.held_memory + SLACK <= BOUND + SLACK


def test_small_idle_blocks_stay_within_the_bound_and_are_reported(device):
    before = free_memory()
    buffers = [Buffer(65536) for _ in range(40000)]
    random.Random(1).shuffle(buffers)
    buffers.clear()
    assert missing_at_rest(before) <= device.held_memory + SLACK <= BOUND + SLACK


def test_a_collected_registration_breaks_no_copy():
    data = bytearray(64 << 20)
    Buffer.register(memoryview(data)[: 1 << 20])
    assert Buffer.from_host(data).size == len(data)


def test_a_large_copy_waits_for_no_unrelated_stream(program):
    host, large, small, pinned = (
        bytearray(32 << 20),
        Buffer(32 << 20),
        Buffer(128),
        Buffer.pinned(128),
    )
    for _ in range(4):
        large.read_into(host)
    for stream in [Stream(non_blocking=True) for _ in range(3)]:
        program.kernel("slow_fill")(small, 1.0, 600_000_000, grid=1, block=32, stream=stream)
        small.read_into(pinned, stream=stream)
        large.read_into(host)
        assert not stream.done
        stream.synchronize()


def test_no_call_spoils_another_threads_capture(program, torch):
    stream, buffer, nothing = Stream(non_blocking=True), Buffer(8), program.kernel("nothing")
    x, graph, done = torch.zeros(1, device="cuda"), torch.cuda.CUDAGraph(), []

    def meddle():
        stream.synchronize()
        with stream.capture():
            nothing(grid=1, block=1, stream=stream)
        done.extend([stream.done, hasattr(buffer, "__cuda_array_interface__")])

    with torch.cuda.graph(graph):
        x += 1
        thread = threading.Thread(target=meddle)
        thread.start()
        thread.join()
    graph.replay()
    assert (done, x.item()) == ([True, True], 1)
