import gc
import weakref

import numpy as np
import pytest

import cuhitch
from cuhitch import Buffer, Event, Stream


def test_a_graph_records_work_and_replays_it():
    stream, source, target = Stream(), Buffer.from_host(b"ab"), Buffer.from_host(b"..")
    with stream.capture() as graph:
        target.copy_from(source, stream=stream)
        assert stream.capturing
        with pytest.raises(cuhitch.Error, match="not complete"):
            graph.launch()
    assert not stream.capturing
    assert target.to_bytes() == b".."
    for content in (b"cd", b"ef"):
        source.write(content)
        graph.launch(stream)
        assert target.to_bytes() == content


def test_a_graph_keeps_its_buffers_and_host_memory_until_it_is_closed(program):
    stream, argument, middle, out = Stream(), Buffer(4), Buffer(4), Buffer.pinned(4)
    host = np.from_dlpack(Buffer.pinned(4))
    host[:] = 7
    with stream.capture() as graph:
        program.kernel("scale")(2.0, argument, 1, grid=1, block=1, stream=stream)
        middle.write(host, stream=stream)
        middle.read_into(out, stream=stream)
    middle.close()
    watch = weakref.ref(host)
    del argument, middle, host
    gc.collect()
    cuhitch.Device.current().trim()
    assert watch() is not None
    graph.launch(stream)
    graph.close()
    stream.synchronize()
    assert out.to_bytes() == b"\7\7\7\7"
    assert watch() is None


def test_a_graph_keeps_what_was_launched_on_its_stream_by_address(program, is_allocated):
    stream, argument = Stream(), Buffer(4)
    with stream.capture() as graph:
        program.kernel("scale")(2.0, argument, 1, grid=1, block=1, stream=stream.native)
    address = argument.address
    del argument
    assert is_allocated(address)
    assert cuhitch.raw.cuGraphLaunch(graph, stream) == 0
    graph.close()
    assert not is_allocated(address)


def test_a_failure_in_the_block_ends_the_capture_and_is_the_one_raised():
    stream, buffer = Stream(), Buffer(1)
    with pytest.raises(ZeroDivisionError), stream.capture() as graph:
        buffer.fill(1 // 0, stream=stream)
    assert graph.closed
    buffer.fill(3, stream=stream)
    assert buffer.to_bytes() == b"\3"


def test_garbage_that_is_collected_during_a_capture_does_not_spoil_it(program):
    stream, buffer = Stream(), Buffer(1)
    garbage = [Buffer(64), Buffer.pinned(64), Stream(), Event(), cuhitch.Module(program)]
    with stream.capture() as graph:
        garbage.clear()
        buffer.fill(5, stream=stream)
    graph.launch()
    assert buffer.to_bytes() == b"\5"


def test_describing_a_stream_does_not_spoil_its_capture():
    stream, buffer = Stream(non_blocking=True, priority=-1), Buffer(1)
    with stream.capture() as graph:
        assert (stream.non_blocking, stream.priority) == (True, -1)
        assert Stream.wrap(stream.native).capturing
        assert "unusable" not in repr(stream)
        buffer.fill(5, stream=stream)
    graph.launch()
    assert buffer.to_bytes() == b"\5"


def test_the_default_stream_cannot_be_captured():
    with pytest.raises(cuhitch.Error, match="default stream"), Stream.default().capture():
        pass
